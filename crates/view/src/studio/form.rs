//! From what the user fills in to a system, within the studio's limits.

use super::Options;
use jeton_core::{Entry, Error, Network, Program, Result, System, refuse};
use jeton_topology::{FAMILIES, Loaded};
use jeton_workbench::{Ids, Requests, Setup, Workbench, parse_words};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The most nodes that anyone would drive by hand.
pub const MAX_NODES: usize = 64;
/// The largest number in a parameter, which may size a buffer or a burst of messages.
const MAX_PARAMETER: u64 = 1000;
const FIRST_ALGORITHM: &str = "chang-roberts";

/// The page's fields, as typed. An empty one means the default.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Form {
    algorithm: String,
    network: Source,
    ids: String,
    initiators: String,
    channels: String,
    requests: String,
    layers: String,
    params: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Source {
    Named(String),
    /// On the screen, where y grows downwards.
    Drawn {
        points: Vec<[f64; 2]>,
        links: Vec<(u32, u32)>,
    },
}

impl Default for Source {
    fn default() -> Self {
        Self::Named(String::new())
    }
}

impl Form {
    /// What the page opens with.
    pub fn first(workbench: &Workbench, options: &Options) -> Result<Self> {
        let algorithm = options.algorithm.as_deref().unwrap_or(FIRST_ALGORITHM);
        let usual = Self::usual(&listed(workbench, algorithm, &[])?);
        Ok(match options.networks.first() {
            Some(name) => Self {
                network: Source::Named(name.clone()),
                ids: String::new(),
                initiators: String::new(),
                ..usual
            },
            None => usual,
        })
    }

    /// A small scenario for `program`. Where a check is to refute it or its workload needs
    /// settings, that is its entry's example, less the options that stand for many runs.
    fn usual(program: &Program) -> Self {
        let Entry { name, example, fault, .. } = program.entry;
        let words = Vec::from_iter(example.split(' '));
        let follows_example =
            family(words[0]).is_some() && (fault.is_some() || program.has_application);
        let given = |option: &str| {
            let values = words.windows(2).filter(|pair| pair[0] == option).map(|pair| pair[1]);
            Vec::from_iter(
                values.filter(|value| follows_example && !["all", "any"].contains(value)),
            )
            .join(" ")
        };
        let general = program.needs.topology.example();
        let network = match family(general) {
            _ if follows_example => words[0],
            Some("random") => "random:6,8",
            Some("ring") => "ring:5",
            Some("tree") => "tree:7",
            Some("grid") => "grid:2x3",
            _ => general,
        };
        Self {
            algorithm: name.to_owned(),
            network: Source::Named(network.to_owned()),
            ids: given("--ids"),
            initiators: given("--initiators"),
            channels: given("--channels"),
            requests: given("--requests"),
            layers: given("--with"),
            params: given("--param"),
        }
    }

    /// The same options that the command line would take.
    fn setup(&self) -> Result<Setup> {
        let whole = [
            ("ids", &self.ids),
            ("initiators", &self.initiators),
            ("channels", &self.channels),
            ("requests", &self.requests),
        ];
        let whole = whole.into_iter().map(|(option, text)| (option, text.trim()));
        let layers = self.layers.split([',', ' ']).map(|layer| ("with", layer));
        let params = self.params.split(' ').map(|param| ("param", param));
        let given = whole.chain(layers).chain(params).filter(|(_, text)| !text.is_empty());
        let setup: Setup = parse_words(given.map(|(option, text)| format!("--{option}={text}")))?;
        match setup.params.iter().find(|(_, value)| numbers(value).any(|n| n > MAX_PARAMETER)) {
            Some((name, _)) => refuse!("in the studio, {name} is at most {MAX_PARAMETER}"),
            None => Ok(setup),
        }
    }
}

/// The whole numbers written in `text`.
fn numbers(text: &str) -> impl Iterator<Item = u64> {
    let runs =
        text.split(|c: char| !c.is_ascii_digit() && c != '_').map(|run| run.replace('_', ""));
    runs.filter(|run| !run.is_empty()).map(|run| run.parse().unwrap_or(u64::MAX))
}

/// A program of the catalogue. No name that the page sends may reach a file.
fn listed(workbench: &Workbench, name: &str, layers: &[String]) -> Result<Program> {
    let names = || workbench.programs().iter().map(|program| program.entry.name);
    if names().all(|known| known != name) {
        return Err(Error::unknown("algorithm", name, names()));
    }
    workbench.resolve(name, layers)
}

/// The generator that `name` calls for, if it is no file.
fn family(name: &str) -> Option<&'static str> {
    let (family, _) = name.split_once(':')?;
    FAMILIES.into_iter().map(|(known, _)| known).find(|known| known.eq_ignore_ascii_case(family))
}

fn admit(nodes: u64) -> Result<()> {
    if nodes > MAX_NODES as u64 {
        refuse!("the studio takes at most {MAX_NODES} nodes; for more, use jeton run --html FILE");
    }
    Ok(())
}

/// All that the page can choose from.
pub struct Shelf<'a> {
    pub workbench: &'a Workbench,
    /// Read once, before any request.
    files: Vec<(String, Loaded)>,
}

impl<'a> Shelf<'a> {
    pub fn new(workbench: &'a Workbench, networks: &[String]) -> Result<Self> {
        let read = |name: &String| {
            let loaded = jeton_topology::load(name, &Default::default())?;
            admit(loaded.network.nodes() as u64)
                .map_err(|cause| Error(format!("{name}: {cause}")))?;
            Ok((name.clone(), loaded))
        };
        let files = networks.iter().filter(|name| family(name).is_none()).map(read);
        Ok(Self { workbench, files: files.collect::<Result<_>>()? })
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
        json!({
            "algorithms": Vec::from_iter(self.workbench.programs().iter().map(offer)),
            "layers": Vec::from_iter(self.workbench.layers().map(|layer| layer.name)),
            "files": Vec::from_iter(self.files.iter().map(|(name, _)| name)),
            "setup": first,
        })
    }

    pub fn system(&self, form: &Form) -> Result<System> {
        let mut setup = form.setup()?;
        let program = listed(self.workbench, &form.algorithm, &setup.layers)?;
        // A check is the likely next step, so the workload is a check's unless the user says otherwise.
        let Requests(requests) = setup.requests.take().unwrap_or(Requests(program.check_requests));
        let mut scenario = match &form.network {
            Source::Named(name) => {
                setup.scenario(&program, self.load(name.trim(), &setup, &program)?)?
            }
            Source::Drawn { points, links } => {
                setup.scenario_on(&program, &Arc::new(drawn(points, links)?), &Ids::Ascending)?
            }
        };
        if program.has_application {
            scenario.requests = requests;
        }
        for param in &program.params {
            if let Some(small) = param.check_default {
                scenario.params.entry(param.name.to_owned()).or_insert_with(|| small.to_owned());
            }
        }
        System::new(&program, scenario)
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

fn drawn(points: &[[f64; 2]], links: &[(u32, u32)]) -> Result<Network> {
    admit(points.len() as u64)?;
    let links: BTreeSet<_> = links.iter().map(|&(a, b)| (a.min(b), a.max(b))).collect();
    if points.is_empty() || links.iter().any(|&(a, b)| a == b || b as usize >= points.len()) {
        refuse!("a drawing needs a node, and each link must join two of its nodes");
    }
    let mut network = Network::from_links(points.len(), links.iter().copied());
    if network.components().sizes.len() > 1 {
        refuse!("the drawing is in several pieces; link them");
    }
    network.coordinates = Some(points.iter().map(|&[x, y]| Some([x, -y])).collect());
    network.weights = jeton_core::network::Weights::Drawn(0);
    Ok(network)
}
