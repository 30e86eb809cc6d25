//! What the algorithms that outlive a minority of their nodes share.

use jeton_core::{Knows, Needs, Place, PortSet, Rng, Topology};

/// A complete network whose nodes know its size and their ranks.
pub(crate) const PEERS: Needs = Needs {
    topology: Topology::Complete,
    ids: false,
    knows: Knows::SIZE.union(Knows::RANK),
    ..Needs::NOTHING
};

/// Whether the node at `place` and these `others` are a majority. Any two majorities share a node.
pub(crate) fn is_quorum(others: &PortSet, place: &Place) -> bool {
    others.len() + 1 > place.n() / 2
}

/// A random time from `least` to twice that, so that rivals seldom time out together.
///
/// The node and its `attempt` seed the draw. A choice would make a check try each length, although
/// under asynchronous timing all lengths are alike.
pub(crate) fn random_timeout(least: f64, attempt: u64, place: &Place) -> f64 {
    let seed = (attempt * place.n() as u64 + place.rank() as u64) ^ (place.id() as u64) << 32;
    least * (1.0 + Rng::new(seed, "").fraction())
}
