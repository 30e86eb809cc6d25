//! An exercise file: what a submission may assume, and the tests that it must pass.

use crate::log::script::Script;
use jeton_core::{
    Ending, Entry, Error, Initiators, Knows, Needs, Program, Result, Topology, refuse,
};
use jeton_foreign::ProblemSpec;
use jeton_workbench::{CheckSpec, RunSpec, parse_words};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    title: String,
    problem: String,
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
}

/// An exercise, read and found to be sound.
pub struct Exercise {
    /// What it is called.
    pub title: String,
    pub(super) seconds: f64,
    pub(super) tests: Vec<Test>,
    /// A program that does nothing, with the assumptions and settings of the exercise.
    pub(super) model: Program,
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

    /// `program` with no more to rely on than the exercise gives, whatever it declared.
    pub(super) fn constrain(&self, mut program: Program) -> Result<Program> {
        let model = &self.model;
        if program.problem != model.problem {
            refuse!(
                "it declares the problem {}, but the exercise is {}",
                program.problem,
                model.problem
            );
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
}

impl std::str::FromStr for Exercise {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let file: File = toml::from_str(text).map_err(|cause| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            Error(format!("line {}: {}", before.matches('\n').count() + 1, cause.message()))
        })?;
        let model = file.model()?;
        let checks = file.check.iter().map(|listed| ("check", listed));
        let test = |(command, listed): (&str, &Listed)| {
            let name = format!("{command} {}", listed.on);
            let trial = file
                .trial(&model, command, listed)
                .map_err(|cause| Error(format!("{name}: {cause}")))?;
            let points = listed.points.unwrap_or(1.0);
            if !(0.0..=Self::MOST_POINTS).contains(&points) {
                refuse!("{name}: points must be a number from 0 to {}", Self::MOST_POINTS);
            }
            Ok(Test { name, trial, budget: listed.messages, points })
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
        Ok(Self { title: file.title, seconds, tests, model })
    }
}

impl File {
    fn model(&self) -> Result<Program> {
        let posed = ProblemSpec::named(&self.problem)?;
        let usual = posed.entry;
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
            ..usual
        };
        Ok(posed.program(entry, |_, problem| Ok(Script::default().parts(problem))))
    }

    /// The trial that `listed` describes. Setting it up for `model` blames a mistake on the
    /// exercise, not on the class.
    fn trial(&self, model: &Program, command: &str, listed: &Listed) -> Result<Trial> {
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
                .filter(|_| !listed.on.contains("--channels"))
                .map(|kind| format!("--channels={kind}")),
        );
        words.extend(listed.on.split_whitespace().map(str::to_owned));
        if listed.on.contains("--with") {
            refuse!("a submission is graded without layers");
        }
        if command == "run" {
            let spec: RunSpec = parse_words(words)?;
            spec.prepare(model)?;
            return Ok(Trial::Runs(spec, listed.seeds.map_or(Exercise::DEFAULT_SEEDS, u64::from)));
        }
        if listed.seeds.is_some() {
            refuse!("a check tries every schedule, so it takes no seeds");
        }
        let mut spec: CheckSpec = parse_words(words)?;
        spec.options.costs |= listed.messages.is_some();
        for scenario in &spec.prepare(model)?.family.scenarios {
            jeton_core::System::new(model, scenario.clone())?;
        }
        Ok(Trial::Check(spec))
    }
}
