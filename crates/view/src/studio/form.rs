//! What the user fills in.

use jeton_core::trace::{Header, Reader};
use jeton_core::{Channels, Entry, Error, Initiators, Program, Result, Timing, refuse};
use jeton_workbench::{Setup, Workbench, parse_words};
use serde::{Deserialize, Serialize};

/// The largest number in a parameter, which may size a buffer or a burst of messages.
const MAX_PARAMETER: u64 = 1000;
const FIRST_ALGORITHM: &str = "chang-roberts";

/// The page's fields, as typed. An empty one means the default.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Form {
    pub algorithm: String,
    pub network: Source,
    ids: String,
    initiators: String,
    channels: String,
    timing: String,
    requests: String,
    layers: String,
    params: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Source {
    Named(String),
    /// On the screen, where y grows downwards.
    Drawn {
        points: Vec<[f64; 2]>,
        links: Vec<Link>,
    },
    /// The first line of a trace, as text, since JavaScript would round its large numbers.
    Saved {
        header: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Link {
    pub ends: (u32, u32),
    pub weight: Option<f64>,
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
    pub fn usual(program: &Program) -> Self {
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
            timing: given("--timing"),
            requests: given("--requests"),
            layers: given("--with"),
            params: given("--param"),
        }
    }

    /// The scenario of the trace whose first line is `line`.
    pub fn saved(workbench: &Workbench, line: String) -> Result<Self> {
        let header = header(&line)?;
        let system = workbench.system_of(&header)?;
        let (program, scenario) = (&system.program, &system.scenario);
        let ids = |nodes: &mut dyn Iterator<Item = usize>| {
            Vec::from_iter(nodes.map(|node| scenario.ids[node].to_string())).join(",")
        };
        let initiators = match program.needs.initiators {
            Initiators::None => String::new(),
            _ => ids(&mut scenario.initiators.iter().map(|&node| node as usize)),
        };
        let params =
            header.params.iter().map(|(name, value)| format!("{name}={}", value.replace(' ', "")));
        Ok(Self {
            algorithm: program.entry.name.to_owned(),
            network: Source::Saved { header: line },
            ids: ids(&mut (0..scenario.nodes())),
            initiators,
            channels: if header.channels == Channels::Fifo { "fifo" } else { "unordered" }.into(),
            timing: match header.timing {
                Some(Timing::Asynchronous) => "asynchronous",
                Some(Timing::Bounded) => "bounded",
                Some(Timing::Rounds) | None => "",
            }
            .into(),
            requests: match header.requests {
                _ if !program.has_application => String::new(),
                Some(requests) => requests.to_string(),
                None => "forever".to_owned(),
            },
            layers: header.layers.join(" "),
            params: Vec::from_iter(params).join(" "),
        })
    }

    /// The same options that the command line would take.
    pub fn setup(&self) -> Result<Setup> {
        let whole = [
            ("ids", &self.ids),
            ("initiators", &self.initiators),
            ("channels", &self.channels),
            ("timing", &self.timing),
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

/// What the first `line` of a trace holds, if the studio can take its network.
pub fn header(line: &str) -> Result<Header> {
    let (header, _) = Reader::new(line.as_bytes())?;
    admit(header.ids.len() as u64).map(|()| header)
}

/// The whole numbers written in `text`.
pub fn numbers(text: &str) -> impl Iterator<Item = u64> {
    let runs =
        text.split(|c: char| !c.is_ascii_digit() && c != '_').map(|run| run.replace('_', ""));
    runs.filter(|run| !run.is_empty()).map(|run| run.parse().unwrap_or(u64::MAX))
}

/// A program of the catalogue. No name that the page sends may reach a file.
pub fn listed(workbench: &Workbench, name: &str, layers: &[String]) -> Result<Program> {
    let names = || workbench.programs().iter().map(|program| program.entry.name);
    if names().all(|known| known != name) {
        return Err(Error::unknown("algorithm", name, names()));
    }
    workbench.resolve(name, layers)
}

/// The generator that `name` calls for, if it is no file.
pub fn family(name: &str) -> Option<&'static str> {
    jeton_topology::family(name.split_once(':')?.0)
}

/// The most nodes that anyone would drive by hand.
pub const MAX_NODES: usize = 64;

pub fn admit(nodes: u64) -> Result<()> {
    if nodes > MAX_NODES as u64 {
        refuse!("the studio takes at most {MAX_NODES} nodes; for more, use jeton run --html FILE");
    }
    Ok(())
}

/// What the studio opens with.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The algorithm first shown. If it names a file, that is run, and loaded again as it changes.
    pub algorithm: Option<String>,
    /// Generators' names, and the only files that it will read. The first is the one first shown.
    pub networks: Vec<String>,
    /// A file of properties that judges every algorithm, which is also loaded again as it changes.
    pub properties: Option<String>,
    /// The port on the loopback address; 0 for any free one.
    pub port: u16,
}
