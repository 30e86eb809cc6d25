//! From a form to a system, with nothing but the catalogue and the files named at the start.

use super::form::{Form, Link, Source, admit, family, header, listed, numbers};
use super::watch::{Code, Watch};
use jeton_core::network::Weights;
use jeton_core::{Error, Network, Problem, Program, Result, System, refuse};
use jeton_topology::Loaded;
use jeton_workbench::{Ids, Requests, Setup};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The most steps in one run.
pub const MAX_MOVES: usize = 2000;

/// The algorithms and network files that the page can choose from.
pub struct Registry<'a> {
    pub watch: Watch<'a>,
    /// Read once, before any request.
    files: Vec<(String, Loaded)>,
}

impl<'a> Registry<'a> {
    pub fn new(watch: Watch<'a>, networks: &[String]) -> Result<Self> {
        let read = |name: &String| {
            let loaded = jeton_topology::load(name, &Default::default())?;
            admit(loaded.network.nodes() as u64)
                .map_err(|cause| Error(format!("{name}: {cause}")))?;
            Ok((name.clone(), loaded))
        };
        let files = networks.iter().filter(|name| family(name).is_none()).map(read);
        Ok(Self { watch, files: files.collect::<Result<_>>()? })
    }

    /// The `Menu` of `web/src/studio/api.ts`.
    pub fn menu(&self, first: Form) -> impl Serialize + use<> {
        let offer = |program: &Program| {
            let param = |param: &jeton_core::Param| {
                format!("{}={}", param.name, param.default.unwrap_or_default())
            };
            json!({
                "name": program.entry.name,
                "problem": program.problem,
                "summary": program.entry.summary(),
                "is_wrong": program.entry.fault.is_some(),
                "setup": Form::usual(program),
                "params": Vec::from_iter(program.params.iter().map(param)),
            })
        };
        let workbench = &self.watch.last().workbench;
        json!({
            "algorithms": Vec::from_iter(workbench.programs().iter().map(offer)),
            "layers": Vec::from_iter(workbench.layers().map(|layer| layer.name)),
            "files": Vec::from_iter(self.files.iter().map(|(name, _)| name)),
            "setup": first,
            "watched": Vec::from_iter(self.watch.files()),
            "max_moves": MAX_MOVES,
        })
    }

    pub fn system(&self, code: &Code, form: &Form) -> Result<System> {
        code.admit(&form.algorithm)?;
        let mut setup = form.setup()?;
        let program = listed(&code.workbench, &form.algorithm, &setup.layers)?;
        let requests = setup.requests.take();
        // A check is the likely next step, so the defaults are a check's. A saved run keeps its own.
        let mut has_check_params = true;
        let mut scenario = match &form.network {
            Source::Named(name) => {
                setup.scenario(&program, self.load(name.trim(), &setup, &program)?)?
            }
            Source::Drawn { points, links } => {
                setup.scenario_on(&program, &Arc::new(drawn(points, links)?), &Ids::Ascending)?
            }
            Source::Saved { header: line } => {
                let header = header(line)?;
                let ran = code.workbench.resolve_stored(&header.algorithm, &[]);
                has_check_params = !ran.is_ok_and(|ran| ran.entry.name == form.algorithm);
                let saved = header.scenario()?;
                setup.anonymous = saved.anonymous;
                let mut scenario =
                    setup.scenario_on(&program, &saved.network, &Ids::List(saved.ids))?;
                scenario.selection = saved.selection;
                scenario
            }
        };
        if program.has_application {
            scenario.requests = requests.map_or(program.check_requests, |Requests(given)| given);
        }
        if has_check_params {
            jeton_workbench::add_check_defaults(&program, &mut scenario);
        }
        let system = System::new(&program, scenario.clone())?;
        let least = system.problem.least_requests();
        if program.has_application
            && requests.is_none()
            && scenario.requests.is_some_and(|it| it < least)
        {
            scenario.requests = Some(least);
            return System::new(&program, scenario);
        }
        Ok(system)
    }

    fn load(&self, name: &str, setup: &Setup, program: &Program) -> Result<Loaded> {
        if let Some((_, loaded)) = self.files.iter().find(|(file, _)| file == name) {
            return match &loaded.weights_refused {
                Some(cause) if program.needs.knows.contains(jeton_core::Knows::WEIGHTS) => {
                    Err(cause.clone())
                }
                _ => Ok(loaded.clone()),
            };
        }
        // Sized from its name, before any memory goes into it.
        let first = numbers(name).next().unwrap_or(0);
        admit(match family(name) {
            Some("hypercube") => 1 << first.min(32),
            Some("random") => first,
            Some(_) => numbers(name).fold(1, u64::saturating_mul),
            None => refuse!(
                "{name:?} is no network such as ring:5; to use a file, name it when you start: \
                 jeton studio ALGO FILE"
            ),
        })?;
        setup.load(program, name, false)
    }
}

fn drawn(points: &[[f64; 2]], links: &[Link]) -> Result<Network> {
    admit(points.len() as u64)?;
    let is_weighted = links.iter().any(|link| link.weight.is_some());
    let weighed = |&Link { ends: (a, b), weight }| ((a.min(b), a.max(b)), weight.unwrap_or(1.0));
    let links: BTreeMap<_, _> = links.iter().map(weighed).collect();
    if points.is_empty() || links.keys().any(|&(a, b)| a == b || b as usize >= points.len()) {
        refuse!("a drawing needs a node, and each link must join two of its nodes");
    }
    let mut network = Network::from_links(points.len(), links.keys().copied());
    if network.components().sizes.len() > 1 {
        refuse!("the drawing is in several pieces; link them");
    }
    network.coordinates = Some(points.iter().map(|&[x, y]| Some([x, -y])).collect());
    if is_weighted {
        let ends = |a| network.neighbours(a).map(move |b| (a.min(b) as u32, a.max(b) as u32));
        let by_slot = (0..points.len()).flat_map(ends).map(|link| links[&link]);
        network.weights = Weights::Listed(by_slot.collect());
    }
    Ok(network)
}
