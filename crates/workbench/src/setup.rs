//! The options that make a scenario, which every command shares.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jeton_core::{
    Channels, Error, Id, Initiators, Knows, Network, Program, Result, Rng, Scenario, Timing, refuse,
};
use jeton_core::{NoProblem, Problem};
use jeton_topology::Loaded;
use std::{collections::HashMap, str::FromStr, sync::Arc};

/// Which ids the nodes get.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ids {
    /// 1 to n, in a seeded order.
    Random,
    /// 1 to n.
    Ascending,
    /// n to 1.
    Descending,
    /// These.
    List(Vec<Id>),
    /// In a check, every order of 1 to n.
    All,
}

/// Which nodes start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Starters {
    /// Every node.
    All,
    /// The first node.
    One,
    /// The nodes with these ids.
    List(Vec<Id>),
    /// So many seeded nodes; without a number, that is seeded too.
    Random(Option<usize>),
    /// In a check, every set that the algorithm allows.
    Any,
}

/// How each node's ports are numbered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Ports {
    /// In the order that the neighbours are listed; a ring is oriented
    #[default]
    Sorted,
    /// In a seeded order
    Random,
    /// In a check, every order
    All,
}

/// What a generated network's links weigh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DrawWeights {
    /// Seeded whole numbers
    #[default]
    Random,
    /// 1
    Equal,
    /// In a check, every order
    All,
}

/// How often each node's application asks; `None` is for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requests(pub Option<u32>);

/// The options that turn an algorithm's name and a network's into a scenario.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Scenario", about = None, long_about = None)]
pub struct Setup {
    /// random, ascending, descending or a list such as 16,4,12; in check also all [default: a
    /// file's own, or random]
    #[arg(long, allow_hyphen_values = true)]
    pub ids: Option<Ids>,
    /// all, one (the first node), random, random:K or a list of ids; in check also any [default:
    /// all that may]
    #[arg(long, allow_hyphen_values = true)]
    pub initiators: Option<Starters>,
    /// How each node's ports are numbered
    #[arg(long, value_enum, default_value_t)]
    pub ports: Ports,
    /// The weights of a generated network; equal also overrides a file's
    #[arg(long, value_enum, default_value_t, value_name = "HOW")]
    pub draw_weights: DrawWeights,
    /// A setting of the algorithm or its problem, as listed by explain; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub params: Vec<(String, String)>,
    /// The order in which links deliver
    #[arg(long, default_value = "fifo", value_parser = channels())]
    pub channels: Channels,
    /// How often each node's application asks; in check also forever [default: 10 in a run]
    #[arg(long, value_name = "K")]
    pub requests: Option<Requests>,
    /// Wrap the algorithm in a layer; may be repeated, innermost first
    #[arg(long = "with", value_name = "LAYER", value_delimiter = ',')]
    pub layers: Vec<String>,
    /// What is assumed of time [default: what the algorithm declares]
    #[arg(long, value_parser = timing())]
    pub timing: Option<Timing>,
    /// Also judge the properties in this Python file
    #[arg(long, value_name = "FILE.py")]
    pub properties: Option<String>,
    /// Judge only this property; may be repeated
    #[arg(long, value_name = "NAME")]
    pub only: Vec<String>,
    /// Do not judge this property; may be repeated
    #[arg(long, value_name = "NAME")]
    pub except: Vec<String>,
    /// Give all nodes the same id
    #[arg(long)]
    pub anonymous: bool,
    /// See [`Scenario::lists_parents`].
    #[arg(skip)]
    pub lists_parents: bool,
    /// See [`jeton_topology::Options::computes_links`].
    #[arg(skip)]
    pub computes_links: bool,
    /// The link attribute that holds a file's weights [default: weight]
    #[arg(long, value_name = "ATTR")]
    pub weight: Option<String>,
    /// Use only the largest component of a disconnected file
    #[arg(long)]
    pub largest_component: bool,
    /// Fixes everything that is drawn at random
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

impl Setup {
    /// How often each application asks in a run, unless told.
    pub const DEFAULT_REQUESTS: u32 = 10;

    /// Makes or reads `network`. `weights_matter` is for uses that `program` does not declare.
    pub fn load(&self, program: &Program, network: &str, weights_matter: bool) -> Result<Loaded> {
        let options = jeton_topology::Options {
            seed: self.seed,
            weight: self.weight.clone(),
            weights_matter: weights_matter || program.needs.knows.contains(Knows::WEIGHTS),
            equal_weights: self.draw_weights == DrawWeights::Equal,
            largest_component: self.largest_component,
            computes_links: self.computes_links,
        };
        let mut loaded = jeton_topology::load(network, &options)?;
        loaded.notes.extend(general_only(program));
        Ok(loaded)
    }

    /// The one scenario of `program` that these options give on a `loaded` network.
    pub fn scenario(&self, program: &Program, mut loaded: Loaded) -> Result<Scenario> {
        let own_ids = Ids::take(&mut loaded);
        self.scenario_on(program, &Arc::new(loaded.network), &own_ids)
    }

    /// The same on a shared `network`, whose nodes get `own_ids` unless the options give others.
    pub fn scenario_on(
        &self,
        program: &Program,
        network: &Arc<Network>,
        own_ids: &Ids,
    ) -> Result<Scenario> {
        let nodes = network.nodes();
        jeton_topology::ensure_fits("this network", nodes as u128 * 3 * size_of::<Id>() as u128)?;
        if self.draw_weights == DrawWeights::All {
            return Err(only_in_check("--draw-weights all"));
        }
        let ids = self.ids.as_ref().unwrap_or(own_ids).draw(nodes, self.seed)?;
        let initiators = self.initiators(program, &ids)?;
        let mut scenario = Scenario::with(self.wire(program, network)?, ids, initiators);
        scenario.channels = self.channels;
        scenario.anonymous = self.anonymous;
        scenario.timing = self.timing;
        (scenario.selection.only, scenario.selection.except) =
            (self.only.clone(), self.except.clone());
        scenario.lists_parents = self.lists_parents;
        scenario.params = self.params.iter().cloned().collect();
        scenario.requests = match self.requests {
            Some(Requests(None)) => return Err(only_in_check("--requests forever")),
            _ if !program.has_application => Some(0),
            Some(Requests(requests)) => requests,
            None => Some(Self::DEFAULT_REQUESTS),
        };
        Ok(scenario)
    }

    fn wire(&self, program: &Program, network: &Arc<Network>) -> Result<Arc<Network>> {
        match self.ports {
            Ports::All => Err(only_in_check("--ports all")),
            Ports::Random if !program.needs.topology.is_oriented() => {
                const BYTES_PER_PORT: u128 = 16;
                let network = program.fit(network)?;
                jeton_topology::ensure_fits(
                    "--ports random",
                    u128::from(network.slots()) * BYTES_PER_PORT,
                )?;
                if network.links() > Network::MAX_LINKS {
                    refuse!(
                        "--ports random stores every link, and is limited to {}",
                        Network::MAX_LINKS
                    );
                }
                Ok(Arc::new(network.with_random_ports(&mut Rng::new(self.seed, "ports"))))
            }
            Ports::Random | Ports::Sorted => Ok(network.clone()),
        }
    }

    fn initiators(&self, program: &Program, ids: &[Id]) -> Result<Vec<u32>> {
        match (&self.initiators, program.needs.initiators) {
            (Some(Starters::Any), _) => Err(only_in_check("--initiators any")),
            (Some(Starters::List(_)), Initiators::None) => {
                refuse!("{} has no initiators: its application's requests drive it", program.name())
            }
            (Some(Starters::All), _) | (None, Initiators::Any) => {
                Ok((0..ids.len() as u32).collect())
            }
            (Some(Starters::One) | None, _) | (Some(Starters::Random(None)), Initiators::First) => {
                Ok(vec![0])
            }
            (Some(Starters::Random(count)), allowed) => {
                let (nodes, mut rng) = (ids.len(), Rng::new(self.seed, "initiators"));
                let most = if allowed == Initiators::Any { nodes } else { 1 };
                let count = count.unwrap_or_else(|| 1 + rng.below(most as u64) as usize);
                if count > nodes {
                    refuse!("--initiators random:{count}: the network has only {nodes} nodes");
                }
                let mut positions: Vec<u32> = (0..nodes as u32).collect();
                rng.shuffle(&mut positions);
                positions.truncate(count);
                Ok(positions)
            }
            (Some(Starters::List(listed)), _) => {
                let mut positions: HashMap<Id, Option<u32>> =
                    listed.iter().map(|&id| (id, None)).collect();
                for (position, id) in ids.iter().enumerate() {
                    positions.entry(*id).and_modify(|found| *found = Some(position as u32));
                }
                let position = |id| {
                    positions[id]
                        .ok_or_else(|| Error(format!("--initiators: no node has the id {id}")))
                };
                listed.iter().map(position).collect()
            }
        }
    }
}

/// The note for a file that says nothing of what must be true.
pub(crate) fn general_only(program: &Program) -> Option<String> {
    let is_bare = program.problem == NoProblem::NAME && !program.has_formulas;
    (is_bare && crate::foreign::is_file_name(program.entry.name)).then(|| {
        "it names no problem and states no property, so only the general ones are judged".to_owned()
    })
}

fn timing() -> impl TypedValueParser<Value = Timing> {
    let named =
        |name: String| if name == "bounded" { Timing::Bounded } else { Timing::Asynchronous };
    PossibleValuesParser::new(["asynchronous", "bounded"]).map(named)
}

fn only_in_check(option: &str) -> Error {
    Error(format!("{option} stands for many runs, so only check takes it"))
}

impl Ids {
    /// The ids that the nodes of `loaded` get unless the options give others.
    pub fn take(loaded: &mut Loaded) -> Self {
        match loaded.ids.take() {
            Some(ids) => Ids::List(ids),
            None if loaded.generated => Ids::Random,
            None => Ids::Ascending,
        }
    }

    /// The ids of so many nodes.
    pub fn draw(&self, nodes: usize, seed: u64) -> Result<Vec<Id>> {
        let ascending = 1..nodes as Id + 1;
        Ok(match self {
            Ids::Ascending => ascending.collect(),
            Ids::Descending => ascending.rev().collect(),
            Ids::Random => {
                let mut ids: Vec<Id> = ascending.collect();
                Rng::new(seed, "ids").shuffle(&mut ids);
                ids
            }
            Ids::List(ids) if ids.len() != nodes => {
                refuse!("--ids lists {} ids, but the network has {nodes} nodes", ids.len())
            }
            Ids::List(ids) => ids.clone(),
            Ids::All => return Err(only_in_check("--ids all")),
        })
    }
}

/// One of the `named` values, or else a list of ids.
fn word_or_ids<T: Clone>(text: &str, named: &[(&str, T)], list: fn(Vec<Id>) -> T) -> Result<T> {
    if let Some((_, value)) = named.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        return Ok(value.clone());
    }
    if text.starts_with(char::is_alphabetic) {
        return Err(Error::unknown("value", text, named.iter().map(|(name, _)| *name)));
    }
    text.split([',', ' '])
        .filter(|id| !id.is_empty())
        .map(parse_id)
        .collect::<Result<_>>()
        .map(list)
}

pub(crate) fn parse_id(text: &str) -> Result<Id> {
    text.trim()
        .parse()
        .map_err(|_| Error(format!("{text:?} is not an id, which is a whole number of 64 bits")))
}

impl FromStr for Ids {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = [
            ("random", Ids::Random),
            ("ascending", Ids::Ascending),
            ("descending", Ids::Descending),
            ("all", Ids::All),
        ];
        word_or_ids(text, &named, Ids::List)
    }
}

impl FromStr for Starters {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(count) = text.strip_prefix("random:") {
            let count = count.parse().map_err(|_| Error("write a count, as in random:3".into()))?;
            return Ok(Starters::Random(Some(count)));
        }
        let named = [
            ("all", Starters::All),
            ("one", Starters::One),
            ("random", Starters::Random(None)),
            ("any", Starters::Any),
        ];
        word_or_ids(text, &named, Starters::List)
    }
}

impl FromStr for Requests {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(count) => Ok(Requests(Some(count))),
            Err(_) if text == "forever" => Ok(Requests(None)),
            Err(_) => refuse!("write a whole number up to {}, or forever", u32::MAX),
        }
    }
}

/// The two halves of a `--param`.
pub fn name_and_value(text: &str) -> Result<(String, String)> {
    match text.split_once('=') {
        Some((name, value)) => Ok((name.trim().to_owned(), value.trim().to_owned())),
        None => refuse!("write NAME=VALUE"),
    }
}

fn channels() -> impl TypedValueParser<Value = Channels> {
    PossibleValuesParser::new(["fifo", "unordered"])
        .map(|name| if name == "fifo" { Channels::Fifo } else { Channels::Unordered })
}
