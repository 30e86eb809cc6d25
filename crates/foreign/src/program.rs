//! From a file's declaration to its catalogue entry and its program.

use crate::application::Application;
use crate::durable::Durable;
use crate::node::{Algorithm, Foreign, Instance};
use crate::oracle::Oracle;
use crate::problems::ProblemSpec;
use crate::properties::Properties;
use crate::protocol::Declaration;
use crate::text::intern;
use jeton_core::{Entry, Knows, Param, Parts, Problem, Program, Result, choice};
use jeton_core::{Rounds, Timing, Topology, refuse};
use serde::de::DeserializeOwned;
use std::sync::Arc;

const FACTS: &[(&str, Knows)] = &[
    ("n", Knows::SIZE),
    ("rank", Knows::RANK),
    ("diameter", Knows::DIAMETER),
    ("neighbours", Knows::NEIGHBOURS),
    ("weights", Knows::WEIGHTS),
    ("designated", Knows::DESIGNATED),
];

/// The fact that a declaration or an exercise calls `name`.
pub fn fact(name: &str) -> Result<Knows> {
    let found = FACTS.iter().find(|it| it.0 == name).map(|it| it.1);
    found.ok_or_else(|| {
        jeton_core::Error::unknown("fact to know", name, FACTS.iter().map(|it| it.0))
    })
}

/// The program that `declaration` describes, whose steps `oracle` answers, under `properties`.
pub(crate) fn declared(
    declaration: &Declaration,
    oracle: Oracle,
    properties: Option<&Properties>,
) -> Result<Program> {
    let oracle = Arc::new(oracle);
    let own = oracle.launch.options.heeds_own_properties;
    let own = own.then(|| Properties::beside(&oracle, declaration)).transpose()?;
    let files: Vec<_> = own.iter().chain(properties).cloned().collect();
    let spec = ProblemSpec::of(declaration.problem.as_deref(), &files)?;
    let requests = files.iter().find_map(Properties::application).cloned();
    let asked = requests.iter().flat_map(|requests| &requests.stated).map(|it| &it.name);
    let outputs = declaration.outputs.iter().chain(asked).map(|name| &*name.clone().leak());
    let entry =
        Entry { outputs: Vec::from_iter(outputs).leak(), ..entry(declaration, spec, &oracle)? };
    let in_rounds = entry.timing == Timing::Rounds;
    let algorithm = Arc::new(Algorithm {
        oracle: oracle.clone(),
        codec: spec.codec,
        durable: declaration.durable.clone().map(Durable),
        requests,
    });
    let is_durable = declaration.durable.iter().flatten().next().is_some();
    if spec.observer.is_some() && (in_rounds || is_durable || entry.detector.is_some()) {
        refuse!(
            "an algorithm for {} takes no rounds, durable state or failure detector",
            spec.name
        );
    }
    let mut program = spec.program_with(entry, &files, move |scenario, problem| {
        let instance = Instance::new(&algorithm, scenario)?;
        let any_first_state = instance.has_first_choices();
        if let Some(parts) = spec.observer {
            return parts(instance, scenario);
        }
        let new = if in_rounds { Parts::new::<Rounds<Foreign>> } else { Parts::new::<Foreign> };
        // `Parts::new` wraps the erased problem a second time, which would slow each call.
        Ok(Parts { problem: problem.clone(), any_first_state, ..new(instance, problem) })
    });
    add_params(declaration, &mut program.params)?;
    let mut program = program.audited_by(move || oracle.verify());
    program.has_slow_steps = true;
    Ok(program)
}

/// Adds the declared settings to those of the problem, or gives these other defaults.
fn add_params(declaration: &Declaration, params: &mut Vec<Param>) -> Result<()> {
    for (name, value) in &declaration.params {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let own = Param::new(intern(name)?, intern(&text)?, "a setting of this algorithm");
        if let Some(param) = params.iter_mut().find(|param| param.name == name) {
            *param = Param { about: param.about, ..own };
            continue;
        }
        // A misspelt `winner` would silently promise less.
        let is_meant = |param: &&Param| {
            let edits = strsim::damerau_levenshtein(&name.to_lowercase(), param.name);
            edits <= param.name.len() / 5 && !declaration.params.contains_key(param.name)
        };
        if let Some(meant) = params.iter().find(is_meant) {
            refuse!("its problem has no setting {name:?}; did you mean {}?", meant.name);
        }
        params.push(own);
    }
    Ok(())
}

fn entry(declaration: &Declaration, spec: &ProblemSpec, oracle: &Oracle) -> Result<Entry> {
    fn or<T: DeserializeOwned>(what: &str, given: &Option<String>, usual: T) -> Result<T> {
        given.as_ref().map_or(Ok(usual), |name| choice(what, name))
    }
    let Entry { mut needs, ending, .. } = spec.entry;
    let declared = or("topology", &declaration.topology, needs.topology)?;
    needs.topology = oracle.launch.options.topology.unwrap_or(declared);
    needs.initiators = or("initiators", &declaration.initiators, needs.initiators)?;
    needs.fifo = declaration.fifo;
    for name in &declaration.knows {
        needs.knows |= fact(name)?;
    }
    let timing = or("timing", &declaration.timing, Timing::Asynchronous)?;
    let period = match declaration.period {
        Some(_) if timing != Timing::Rounds => refuse!("a period needs timing = \"rounds\""),
        Some(period @ ..=0) => refuse!("its period must be 1 or more, not {period}"),
        period => period.map(i64::cast_unsigned),
    };
    let idea = declaration.idea.as_deref().unwrap_or("An algorithm that a file defines.");
    Ok(Entry {
        // Not interned: one submission that exhausts the names must not keep the next from loading.
        name: oracle.launch.path.clone().leak(),
        idea: idea.to_owned().leak(),
        source: "a file",
        needs,
        ending: or("ending", &declaration.ending, ending)?,
        timing,
        period,
        detector: declaration.detector.as_ref().map(|name| choice("detector", name)).transpose()?,
        tolerates_crashes: declaration.tolerates_crashes,
        // An application that a file defines counts its requests, so its states are never finite.
        check_requests: (!declaration.finite || spec.name == Application::NAME).then_some(1),
        // Small enough to check.
        example: match needs.topology {
            Topology::Any => spec.entry.example,
            Topology::Tree | Topology::Star => "star:3",
            Topology::Grid => "grid:2x2",
            Topology::Complete => "complete:3",
            _ => "ring:3",
        },
        ..spec.entry
    })
}
