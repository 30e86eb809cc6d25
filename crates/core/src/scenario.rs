//! Everything about a run except its algorithm and its schedule.

use crate::{Judged, Knows, Network, Result, Selection, Timing, refuse};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};
use std::{fmt::Display, ops::RangeInclusive, str::FromStr};

/// A node's identifier.
pub type Id = i64;

pub(crate) const ANONYMOUS: Id = 0;

/// In what order a link delivers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Channels {
    /// In the order sent.
    #[default]
    Fifo,
    /// In any order.
    Unordered,
}

/// A network with ids, initiators and settings. Nodes are named by position throughout.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The nodes and links.
    pub network: Arc<Network>,
    /// One distinct id for each node. Reports call nodes by these.
    pub ids: Vec<Id>,
    /// The positions of the nodes that start, in increasing order.
    pub initiators: Vec<u32>,
    /// In what order links deliver.
    pub channels: Channels,
    /// How often each node's application asks; `None` is for ever.
    pub requests: Option<u32>,
    /// The settings of the algorithm, its problem and its layers, as typed.
    pub params: BTreeMap<String, String>,
    /// Whether nodes all see the same id in place of their own.
    pub anonymous: bool,
    /// Whether the outcome of a tree lists every node's parent, which costs memory.
    pub lists_parents: bool,
    /// What is assumed of time, in place of what the algorithm declares.
    pub timing: Option<Timing>,
    /// Which properties are judged.
    pub selection: Selection,
    /// The names of the properties that `selection` leaves out.
    pub(crate) left_out: Vec<&'static str>,
    /// Whether all of the problem's properties are left out.
    pub(crate) ignores_problem: bool,
    pub(crate) period: Option<u64>,
    pub(crate) knows: Knows,
    /// Whether the algorithm declares a one-way ring.
    pub(crate) is_one_way: bool,
    pub(crate) diameter: OnceLock<u32>,
}

/// Hashes the fields that can change a run, and no others.
impl Hash for Scenario {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { network, ids, initiators, channels, requests, params, anonymous, .. } = self;
        (network, ids, initiators, *channels as u8, requests, params, anonymous).hash(hasher);
        (self.timing, &self.selection).hash(hasher);
    }
}

impl Scenario {
    /// `network` with ids 1 to n in order, FIFO links, one request each, and every node starting.
    pub fn new(network: impl Into<Arc<Network>>) -> Self {
        let network = network.into();
        let nodes = network.nodes();
        Self::with(network, (1..=nodes as Id).collect(), (0..nodes as u32).collect())
    }

    /// Like [`Scenario::new`], with these ids and these positions starting.
    pub fn with(network: impl Into<Arc<Network>>, ids: Vec<Id>, initiators: Vec<u32>) -> Self {
        Self {
            network: network.into(),
            ids,
            initiators,
            channels: Channels::Fifo,
            requests: Some(1),
            params: BTreeMap::new(),
            anonymous: false,
            lists_parents: false,
            timing: None,
            selection: Selection::default(),
            left_out: Vec::new(),
            ignores_problem: false,
            period: None,
            knows: Knows::empty(),
            is_one_way: false,
            diameter: OnceLock::new(),
        }
    }

    /// The number of nodes.
    #[inline]
    pub fn nodes(&self) -> usize {
        self.network.nodes()
    }

    /// What is assumed of time, once a program has been put on it.
    #[inline]
    pub fn timing(&self) -> Timing {
        self.timing.unwrap_or_default()
    }

    /// Whether the property called `name` is judged.
    pub fn judges(&self, name: &str) -> bool {
        !self.left_out.contains(&name)
    }

    /// `judged`, unless it breaks a property that is left out.
    #[inline]
    pub fn sift(&self, judged: Judged) -> Judged {
        judged.or_else(|broken| if self.judges(&broken.property) { Err(broken) } else { Ok(()) })
    }

    /// Refuses a run that has ended with `broken`, if that property is left out.
    pub fn admit(&self, broken: &crate::Violation) -> Result<()> {
        let crate::Violation { property, detail } = broken;
        if !self.judges(property) {
            crate::refuse!(
                "\"{property}\" is left out, but a step breaks it ({detail}), and the problem cannot \
                 judge its other properties beyond that; judge it too, or leave them all out"
            );
        }
        Ok(())
    }

    /// The id that the algorithm sees at `node`.
    #[inline]
    pub fn visible_id(&self, node: usize) -> Id {
        if self.anonymous {
            std::hint::cold_path();
            return ANONYMOUS;
        }
        self.ids[node]
    }

    /// The position of the node with this id. Searches the whole list.
    pub fn position_of(&self, id: Id) -> Result<usize> {
        match self.ids.iter().position(|&other| other == id) {
            Some(position) => Ok(position),
            None => refuse!("no node has the id {id}"),
        }
    }

    /// Whether `node` starts by itself.
    #[inline]
    pub fn is_initiator(&self, node: usize) -> bool {
        self.initiators.len() == self.nodes()
            || self.initiators.binary_search(&(node as u32)).is_ok()
    }

    /// What its nodes may read from their [`Place`](crate::Place), once a program has been put on it.
    pub fn knows(&self) -> Knows {
        self.knows
    }

    /// The network's diameter, computed once.
    pub fn diameter(&self) -> u32 {
        *self.diameter.get_or_init(|| self.network.diameter())
    }

    /// [`diameter`](Self::diameter), or the range that it lies in if finding it would take
    /// minutes, as on a random network with millions of links.
    pub fn affordable_diameter(&self) -> Result<u32, RangeInclusive<u32>> {
        const LINK_VISITS: u64 = 200_000_000;
        const LEAST_SEARCHES: u64 = 32;
        if let Some(&known) = self.diameter.get() {
            return Ok(known);
        }
        let mut searches = 0..LEAST_SEARCHES.max(LINK_VISITS / self.network.links().max(1));
        match self.network.diameter_bounds(|_| searches.next().is_some()) {
            range if range.start() == range.end() => {
                Ok(*self.diameter.get_or_init(|| *range.end()))
            }
            range => Err(range),
        }
    }

    /// The setting `name`, unless it was neither given nor has a default.
    pub fn optional_param<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        let Some(text) = self.params.get(name) else { return Ok(None) };
        match text.trim().parse() {
            Ok(value) => Ok(Some(value)),
            Err(cause) => refuse!("--param {name}={text}: {cause}"),
        }
    }

    /// The setting `name`, as given or by its [`Param`](crate::Param)'s default.
    pub fn param<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T> {
        match self.optional_param(name)? {
            Some(value) => Ok(value),
            None => refuse!("--param {name}=VALUE is needed"),
        }
    }
}
