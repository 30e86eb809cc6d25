//! Which reductions one pass of a search uses.

use crate::reduction::SharedIndependence;

/// The default is no reduction.
#[derive(Clone, Default)]
pub struct Pruning {
    /// The moves of a node that has a message on every link stand for all. The hot loop can do this.
    pub is_persistent: bool,
    /// Persistent sets with safe steps too.
    pub commuting: Option<Commuting>,
    /// A dead message is delivered at once.
    pub purges: bool,
    pub is_symmetric: bool,
    pub is_late: bool,
    /// Whether late steps may lose the states at rest.
    pub is_safety_only: bool,
    /// Whether covered states are left out, which takes that too.
    pub covers: bool,
}

#[derive(Clone)]
pub struct Commuting {
    pub independence: SharedIndependence,
    pub used_links: Vec<bool>,
    pub counts_receives: bool,
}

impl Pruning {
    pub fn follows_persistent_sets(&self) -> bool {
        self.is_persistent || self.commuting.is_some()
    }

    /// Whether properties must be judged on more states than are stored.
    pub fn stands_for_others(&self) -> bool {
        self.is_symmetric || self.is_late
    }
}
