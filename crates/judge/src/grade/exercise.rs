//! An exercise file: what a submission may assume, and the tests that it must pass.

use crate::log::script::Script;
use jeton_core::{Detector, NoProblem, Param, Problem, System, Timing};
use jeton_core::{
    Ending, Entry, Error, Initiators, Knows, Needs, Program, Result, Topology, refuse,
};
use jeton_foreign::{ProblemSpec, Properties};
use jeton_workbench::{CheckSpec, RunSpec, parse_words};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    title: String,
    problem: Option<String>,
    properties: Option<String>,
    timing: Option<Timing>,
    detector: Option<Detector>,
    #[serde(default)]
    assume: bool,
    topology: Option<Topology>,
    initiators: Option<Initiators>,
    ending: Option<Ending>,
    #[serde(default)]
    knows: Vec<String>,
    channels: Option<String>,
    seconds: Option<f64>,
    #[serde(default)]
    params: BTreeMap<String, toml::Value>,
    #[serde(default)]
    check: Vec<Listed>,
    #[serde(default)]
    run: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listed {
    on: String,
    messages: Option<u64>,
    points: Option<f64>,
    seeds: Option<std::num::NonZeroU64>,
}

pub(super) enum Trial {
    Check(CheckSpec),
    Runs(RunSpec, u64),
}

pub(super) struct Test {
    pub name: String,
    pub trial: Trial,
    pub budget: Option<u64>,
    pub points: f64,
    /// The properties that must be judged: all but those that its own options leave out.
    pub required: Vec<&'static str>,
}

/// An exercise, read and found to be sound.
pub struct Exercise {
    /// What it is called.
    pub title: String,
    pub(super) seconds: f64,
    pub(super) tests: Vec<Test>,
    /// A program that does nothing, with the assumptions and settings of the exercise.
    pub(super) model: Program,
    /// Their process never loads a submission.
    pub(super) properties: Option<Properties>,
    pub(super) allows_assume: bool,
}

impl Exercise {
    const DEFAULT_SECONDS: f64 = 60.0;
    const DEFAULT_SEEDS: u64 = 5;
    const MOST_POINTS: f64 = 1e6;

    /// The network of each test: a file, or a name such as `ring:4`.
    pub fn networks(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().map(|test| match &test.trial {
            Trial::Check(spec) => &*spec.network,
            Trial::Runs(spec, _) => &*spec.network,
        })
    }

    /// Its file of properties.
    pub fn properties_file(&self) -> Option<&str> {
        self.properties.as_ref().map(Properties::path)
    }

    /// `program` with no more to rely on than the exercise gives, whatever it declared.
    pub(super) fn constrain(&self, mut program: Program) -> Result<Program> {
        let model = &self.model;
        if program.problem != model.problem {
            match (program.problem, model.problem) {
                (NoProblem::NAME, set) => refuse!("it names no problem, but the exercise is {set}"),
                (own, NoProblem::NAME) => {
                    refuse!("it declares the problem {own}, but the exercise has none")
                }
                (own, set) => refuse!("it declares the problem {own}, but the exercise is {set}"),
            }
        }
        let (own, set) = (&mut program.entry, &model.entry);
        match (own.timing, set.timing) {
            (Timing::Rounds, Timing::Rounds) => {}
            (Timing::Rounds, _) => refuse!("it works in rounds, which the exercise does not give"),
            (_, Timing::Rounds) => {
                refuse!("the exercise is in rounds, and needs timing = \"rounds\"")
            }
            (_, given) => own.timing = given,
        }
        if own.detector.is_some() {
            let missing =
                || Error("it uses a failure detector, which the exercise does not give".into());
            own.detector = Some(set.detector.ok_or_else(missing)?);
        }
        if let [fact, ..] = (program.needs.knows - model.needs.knows).describe()[..] {
            refuse!("it declares that it knows {fact}, which the exercise does not give");
        }
        (program.needs, program.check_requests) = (model.needs, model.check_requests);
        program.ending = program.ending.min(model.ending);
        program.params.retain(|own| model.params.iter().all(|set| set.name != own.name));
        program.params.extend(&model.params);
        Ok(program)
    }

    /// The exercise whose file has this `text` and lies in `folder`. It runs its file of properties.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let file: File = toml::from_str(text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            Error(format!("line {}: {}", before.matches('\n').count() + 1, cause.message()))
        })?;
        let load =
            |name| Properties::load(&folder.join(name).to_string_lossy(), Default::default());
        let properties = file.properties.as_ref().map(load).transpose()?;
        let model = file.model(properties.as_slice())?;
        let checks = file.check.iter().map(|listed| ("check", listed));
        let test = |(command, listed): (&str, &Listed)| {
            let name = format!("{command} {}", listed.on);
            let (trial, required) = file
                .trial(&model, command, listed)
                .map_err(|cause| Error(format!("{name}: {cause}")))?;
            let points = listed.points.unwrap_or(1.0);
            if !(0.0..=Self::MOST_POINTS).contains(&points) {
                refuse!("{name}: points must be a number from 0 to {}", Self::MOST_POINTS);
            }
            Ok(Test { name, trial, budget: listed.messages, points, required })
        };
        let tests: Vec<Test> = checks
            .chain(file.run.iter().map(|listed| ("run", listed)))
            .map(test)
            .collect::<Result<_>>()?;
        let seconds = file.seconds.unwrap_or(Self::DEFAULT_SECONDS);
        if tests.is_empty() {
            refuse!("an exercise needs a [[check]] or a [[run]]");
        } else if !(seconds > 0.0 && seconds < 1e9) {
            refuse!("seconds must be a positive number");
        }
        Ok(Self {
            title: file.title,
            seconds,
            tests,
            model,
            properties,
            allows_assume: file.assume,
        })
    }
}

impl File {
    fn model(&self, properties: &[Properties]) -> Result<Program> {
        if self.problem.is_none() && properties.is_empty() {
            refuse!("an exercise needs a problem, a file of properties, or both");
        }
        let problem_spec = ProblemSpec::of(self.problem.as_deref(), properties)?;
        let usual = problem_spec.entry;
        let given: Result<Knows> =
            self.knows.iter().map(|fact| jeton_foreign::fact(fact)).collect();
        let needs = Needs {
            topology: self.topology.unwrap_or(usual.needs.topology),
            initiators: self.initiators.unwrap_or(usual.needs.initiators),
            knows: usual.needs.knows | given?,
            ..usual.needs
        };
        let entry = Entry {
            name: "the exercise",
            needs,
            ending: self.ending.unwrap_or(usual.ending),
            timing: self.timing.unwrap_or_default(),
            detector: self.detector,
            ..usual
        };
        let mut model = problem_spec
            .program_with(entry, properties, |_, problem| Ok(Script::default().parts(problem)));
        // A file of properties may read settings that no problem has.
        for name in self.params.keys().filter(|_| !properties.is_empty()) {
            if model.params.iter().all(|known| known.name != name) {
                model
                    .params
                    .push(Param::optional(name.clone().leak(), "a setting of the exercise"));
            }
        }
        Ok(model)
    }

    /// The trial that `listed` describes, and the properties that it requires. Setting it up for
    /// `model` blames a mistake on the exercise, not on the class.
    fn trial(
        &self,
        model: &Program,
        command: &str,
        listed: &Listed,
    ) -> Result<(Trial, Vec<&'static str>)> {
        let on = shell_words::split(&listed.on).map_err(|cause| Error(cause.to_string()))?;
        let gives = |option| on.iter().any(|word| word.starts_with(option));
        let mut words = vec!["submission".to_owned()];
        words.extend(self.params.iter().map(|(name, value)| {
            format!(
                "--param={name}={}",
                value.as_str().map_or_else(|| value.to_string(), str::to_owned)
            )
        }));
        words.extend(
            self.channels
                .iter()
                .filter(|_| !gives("--channels"))
                .map(|kind| format!("--channels={kind}")),
        );
        words.extend(on.iter().cloned());
        if gives("--with") {
            refuse!("a submission is graded without layers");
        }
        if gives("--properties") {
            refuse!("name the file with properties = \"FILE.py\", above the tests");
        }
        if command == "run" {
            let spec: RunSpec = parse_words(words)?;
            let required = selected(&spec.prepare(model)?.system, false);
            let seeds = listed.seeds.map_or(Exercise::DEFAULT_SEEDS, u64::from);
            return Ok((Trial::Runs(spec, seeds), required));
        }
        if listed.seeds.is_some() {
            refuse!("a check tries every schedule, so it takes no seeds");
        }
        let mut spec: CheckSpec = parse_words(words)?;
        spec.options.costs |= listed.messages.is_some();
        let mut required = Vec::new();
        for scenario in &spec.prepare(model)?.family.scenarios {
            let system = System::new(model, scenario.clone())?;
            required = selected(&system, spec.options.safety_only);
        }
        Ok((Trial::Check(spec), required))
    }
}

/// The properties of `system` that `--only`, `--except` and `--safety-only` leave in.
fn selected(system: &System, safety_only: bool) -> Vec<&'static str> {
    let kept = system.properties().into_iter().filter(|it| it.is_safety || !safety_only);
    kept.map(|it| it.name).filter(|name| system.scenario.judges(name)).collect()
}
