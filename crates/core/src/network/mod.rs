//! Nodes and the two-way links between their ports.
//!
//! A node is its position, `0..nodes()`. Ids belong to a scenario, not to the network.

mod diameter;
mod labels;
mod measures;
mod regular;
mod spanning;
mod topology;
mod wiring;

pub use labels::Labels;
pub use measures::UNREACHED;
pub use regular::Regular;
pub use spanning::Components;
pub use topology::Topology;

use crate::Port;
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::hint::cold_path;

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(align(8))]
pub struct End {
    /// The node's position.
    pub node: u32,
    /// That node's port for the link.
    pub port: Port,
}

/// A message on its way.
#[derive(Clone, Debug)]
pub struct Transit<M> {
    /// Where it will arrive.
    pub to: End,
    /// The message.
    pub message: M,
}

/// What a generator promises of a network, with nodes in its order. Viewers lay it out by this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Shape {
    #[default]
    Unknown,
    Ring,
    Path,
    Star,
    Tree,
    Complete,
    Grid {
        rows: u32,
        columns: u32,
    },
    Torus {
        rows: u32,
        columns: u32,
    },
    Hypercube,
}

/// What the links weigh.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weights {
    /// Every link weighs 1.
    #[default]
    Unit,
    /// Whole numbers up to [`Weights::HEAVIEST_DRAWN`], computed from this seed and the two ends.
    Drawn(u64),
    /// One finite weight for each [`Network::slot`], the same at both ends of a link.
    Listed(Vec<f64>),
}

impl Weights {
    /// Drawn weights lie between 1 and this.
    pub const HEAVIEST_DRAWN: u64 = 1000;
}

/// A network in compressed adjacency form. A complete one stores no links, nor does one that is
/// [computed](Network::computed).
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    nodes: usize,
    /// Node `i` owns `ends[offsets[i]..offsets[i + 1]]`. Empty if no link is stored.
    offsets: Vec<u32>,
    ends: Vec<End>,
    /// What gives the links, if they are not stored and the network is not complete.
    rule: Option<Regular>,
    /// What the links weigh.
    pub weights: Weights,
    /// What its generator promises.
    pub shape: Shape,
    /// What people call each node.
    pub labels: Option<Labels>,
    /// Where each node lies, as x (east) and y (north).
    pub coordinates: Option<Vec<Option<[f64; 2]>>>,
}

/// Covers what nodes can see: the links, as they are held, and their weights.
impl Hash for Network {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.nodes, &self.offsets, &self.ends, self.rule).hash(hasher);
        match &self.weights {
            Weights::Unit => {}
            Weights::Drawn(seed) => seed.hash(hasher),
            Weights::Listed(weights) => weights.iter().for_each(|one| one.to_bits().hash(hasher)),
        }
    }
}

impl Network {
    /// Ends are counted in 32 bits, which bounds the links of a stored network.
    pub const MAX_LINKS: u64 = u32::MAX as u64 / 2;

    /// The number of nodes, n.
    #[inline]
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The number of links, m.
    pub fn links(&self) -> u64 {
        self.slots() / 2
    }

    /// Whether this is a complete network whose links are computed, not stored.
    #[inline]
    pub fn is_implicit(&self) -> bool {
        self.offsets.is_empty() && self.rule.is_none()
    }

    /// Out of line in the simulator's loops, which meet only stored and complete networks.
    #[inline(always)]
    fn by_rule<T>(&self, ask: impl FnOnce(&Regular) -> T) -> Option<T> {
        let rule = self.rule.as_ref()?;
        cold_path();
        Some(ask(rule))
    }

    /// The number of ports of `node`.
    #[inline]
    pub fn degree(&self, node: usize) -> usize {
        match self.offsets.get(node..node + 2) {
            Some(range) => (range[1] - range[0]) as usize,
            None => self.by_rule(|rule| rule.degree(node)).unwrap_or(self.nodes - 1),
        }
    }

    /// The number of ports in the whole network, 2m.
    pub fn slots(&self) -> u64 {
        let nodes = self.nodes as u64;
        match &self.rule {
            Some(rule) => rule.first_slot(self.nodes) as u64,
            None if self.is_implicit() => nodes * (nodes - 1),
            None => self.ends.len() as u64,
        }
    }

    /// A number in `0..slots()` for the direction of a link that leaves `node` by `port`.
    #[inline]
    pub fn slot(&self, node: usize, port: Port) -> usize {
        let first = match self.offsets.get(node) {
            Some(&first) => first as usize,
            None => self.by_rule(|rule| rule.first_slot(node)).unwrap_or(node * (self.nodes - 1)),
        };
        first + port.index()
    }

    /// Where the link that leaves `node` by `port` arrives. The port must exist.
    #[inline]
    pub fn far_end(&self, node: usize, port: Port) -> End {
        if port == Port::OWN {
            return End { node: node as u32, port };
        }
        if let Some(&first) = self.offsets.get(node) {
            return self.ends[first as usize + port.index()];
        }
        if let Some(end) = self.by_rule(|rule| rule.far_end(node, port)) {
            return end;
        }
        let other = port.index() + usize::from(port.index() >= node);
        End { node: other as u32, port: Port::new(node - usize::from(node > other)) }
    }

    /// The ports of `node`, in order.
    #[inline]
    pub fn ports(&self, node: usize) -> impl ExactSizeIterator<Item = Port> + Clone + use<> {
        (0..self.degree(node)).map(Port::new)
    }

    /// The neighbours of `node`, in port order.
    #[inline]
    pub fn neighbours(&self, node: usize) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.ports(node).map(move |port| self.far_end(node, port).node as usize)
    }

    /// The lowest port of `node` that leads to `other`. Takes constant time in a complete network
    /// with sorted ports.
    #[inline]
    pub fn port_to(&self, node: usize, other: usize) -> Option<Port> {
        let leads = |port: &Port| self.far_end(node, *port).node as usize == other;
        let likely = other - usize::from(other > node);
        if self.degree(node) == self.nodes - 1 && self.nodes > 3 && likely < self.nodes - 1 {
            let port = Port::new(likely);
            if leads(&port) {
                return Some(port);
            }
        }
        self.ports(node).find(leads)
    }

    /// Each link once, as its two ends, the earlier one first.
    pub fn all_links(&self) -> impl Iterator<Item = (End, End)> + '_ {
        let from = move |node: usize| {
            let near = move |port| End { node: node as u32, port };
            self.ports(node).map(move |port| (near(port), self.far_end(node, port)))
        };
        let is_first = |(a, b): &(End, End)| (a.node, a.port) < (b.node, b.port);
        (0..self.nodes).flat_map(from).filter(is_first)
    }

    /// The weight of the link at `port` of `node`.
    #[inline]
    pub fn weight(&self, node: usize, port: Port) -> f64 {
        match &self.weights {
            Weights::Unit => 1.0,
            Weights::Listed(weights) => weights[self.slot(node, port)],
            Weights::Drawn(seed) => {
                let (a, b) = (node as u64, u64::from(self.far_end(node, port).node));
                let word = crate::rng::mix(seed ^ (a.min(b) << 32 | a.max(b)));
                (1 + word % Weights::HEAVIEST_DRAWN) as f64
            }
        }
    }

    /// The stored adjacency, if any, for hot loops: row offsets and far ends by slot.
    #[inline]
    pub fn adjacency(&self) -> (&[u32], &[End]) {
        (&self.offsets, &self.ends)
    }
}
