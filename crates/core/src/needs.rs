//! What an algorithm assumes.

use crate::Topology;

/// Who may start.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Initiators {
    /// Any nodes, at least one.
    Any,
    /// Exactly one node.
    One,
    /// The first node listed, alone.
    First,
    /// Nobody: requests drive it.
    None,
}

bitflags::bitflags! {
    /// What a node may read from its [`Place`](crate::Place) beyond its id and ports.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Knows: u8 {
        /// The number of nodes.
        const SIZE = 1;
        /// Its own and its neighbours' numbers in `0..n`.
        const RANK = 2;
        /// The diameter.
        const DIAMETER = 4;
        /// The id behind each port.
        const NEIGHBOURS = 8;
        /// The weights of its links.
        const WEIGHTS = 16;
        /// Whether it is the first initiator.
        const DESIGNATED = 32;
    }
}

impl Knows {
    /// Each fact in words.
    pub fn describe(self) -> Vec<&'static str> {
        let words = [
            (Self::SIZE, "the number of nodes"),
            (Self::RANK, "its own and its neighbours' ranks"),
            (Self::DIAMETER, "the diameter"),
            (Self::NEIGHBOURS, "its neighbours' ids"),
            (Self::WEIGHTS, "the weights of its links"),
            (Self::DESIGNATED, "whether it is the first initiator"),
        ];
        words.into_iter().filter(|(fact, _)| self.contains(*fact)).map(|(_, text)| text).collect()
    }
}

/// An algorithm's assumptions. A wrong topology or set of initiators is refused. The others may
/// be broken on purpose, to see what fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The networks that it runs on.
    pub topology: Topology,
    /// Who may start.
    pub initiators: Initiators,
    /// Whether links must be FIFO.
    pub fifo: bool,
    /// Whether links must neither lose nor duplicate.
    pub reliable: bool,
    /// Whether every initiator must start before its first delivery.
    pub early_starts: bool,
    /// Whether nodes use their ids.
    pub ids: bool,
    /// What else nodes know.
    pub knows: Knows,
}

impl Needs {
    /// Any connected network with reliable links and distinct ids, and any initiators.
    pub const NOTHING: Needs = Needs {
        topology: Topology::Any,
        initiators: Initiators::Any,
        fifo: false,
        reliable: true,
        early_starts: false,
        ids: true,
        knows: Knows::empty(),
    };

    /// Both sets of assumptions at once, unless no network suits both.
    pub fn and(self, other: Needs) -> Option<Needs> {
        Some(Needs {
            topology: self.topology.and(other.topology)?,
            initiators: self.initiators.max(other.initiators),
            fifo: self.fifo || other.fifo,
            reliable: self.reliable || other.reliable,
            early_starts: self.early_starts || other.early_starts,
            ids: self.ids || other.ids,
            knows: self.knows | other.knows,
        })
    }

    /// Each assumption in words.
    pub fn describe(&self) -> Vec<String> {
        let links = match (self.fifo, self.reliable) {
            (true, true) => "reliable FIFO links",
            (false, true) => "reliable links, in any order",
            (true, false) => "FIFO links, which may lose and duplicate",
            (false, false) => "links that may lose, duplicate and reorder",
        };
        let initiators = match self.initiators {
            Initiators::Any => "any initiators",
            Initiators::One => "exactly one initiator",
            Initiators::First => "the first node starts",
            Initiators::None => "no initiator: requests drive it",
        };
        let ids = if self.ids { "distinct ids" } else { "no ids" };
        let early = self.early_starts.then_some("initiators start before they receive");
        let plain = [self.topology.describe(), links, initiators, ids].into_iter().chain(early);
        let known = self.knows.describe().into_iter().map(|fact| format!("a node knows {fact}"));
        plain.map(str::to_owned).chain(known).collect()
    }
}

/// How an algorithm's runs end, the strongest promise first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Every node halts.
    Halts,
    /// The links empty, though nodes need not know it.
    FallsSilent,
    /// Messages may flow for ever, as with a circulating token.
    Forever,
}

/// What is assumed of time.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Timing {
    /// A message takes any time, and a timer may fire at any moment.
    #[default]
    Asynchronous,
    /// A message takes from 0 to 1 delay, a timer fires on time, and initiators start at 0.
    Bounded,
    /// Lock step: see [`Node::round`](crate::Node::round).
    Rounds,
}

/// A failure detector (Chandra and Toueg 1996).
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detector {
    /// It suspects a neighbour some time after that has crashed, and never before.
    Perfect,
    /// It may also suspect a living neighbour, finitely often, and then restores it.
    EventuallyPerfect,
}
