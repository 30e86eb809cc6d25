//! Each reduction, applied to one algorithm that runs on any network.

use super::adopting::ADOPTION;
use super::flood::Flood;
use super::{Adopting, Broadcast, Convergecast, Crown, Downcast, Extremum, Query, Then};
use crate::both::Both;
use crate::election::{Election, phase::Phase};
use crate::tree::{ElectedTree, SpanningTree, ac1_lean::Ac1Lean, echo::Echo};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Entry, Facts, Needs, Result, Scenario};

const REDUCTION: Entry = Entry {
    source: "Butelle, Algorithmes distribués, 2022",
    needs: Echo::ENTRY.needs,
    example: "all:3 --ids all --initiators any",
    ..Entry::BLANK
};

const fn both_ways_on_each_link(part: &'static str) -> Bound {
    Bound::part(part, Exactly, "2m", |f| Some(2.0 * f.m))
}

fn tree_links(facts: &Facts) -> Option<f64> {
    Some(facts.n - 1.0)
}

/// The phase election, then AC1 from the winner.
pub type ElectionToTree = Then<Phase, Ac1Lean>;

impl Algorithm for ElectionToTree {
    const ENTRY: Entry = Entry {
        name: "election-to-tree",
        idea: "An election gives a tree: the winner of phase starts ac1-lean. That adds 2m \
               messages, and the winner's eccentricity plus one to the time.",
        needs: Phase::ENTRY.needs,
        bounds: &[
            Bound::part("phase", Exactly, "2mD", |f| Some(2.0 * f.m * f.diameter())),
            both_ways_on_each_link("ac1-lean"),
            Bound::time(AtMost, "3D + 1", |f| Some(3.0 * f.diameter() + 1.0)),
        ],
        ..REDUCTION
    };

    fn problem(scenario: &Scenario) -> Result<ElectedTree> {
        Ok(ElectedTree::rooted_at(Phase::problem(scenario)?.winner, SpanningTree))
    }
}

/// Echo, then the root's id down its tree.
pub type TreeToBroadcast = Then<Echo, Downcast>;

impl Algorithm for TreeToBroadcast {
    const ENTRY: Entry = Entry {
        name: "tree-to-broadcast",
        idea: "A tree gives a broadcast: the root of echo sends its id down. That adds n - 1 \
               messages, and the tree's height to the time.",
        bounds: &[
            both_ways_on_each_link("echo"),
            Bound::part("downcast", Exactly, "n - 1", tree_links),
        ],
        ..REDUCTION
    };

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        Ok(Both::new(SpanningTree, Broadcast::new(scenario)?))
    }
}

/// [`TreeToBroadcast`], whose news is the leader.
pub type TreeToElection = Then<TreeToBroadcast, Crown>;

impl Algorithm for TreeToElection {
    const ENTRY: Entry = Entry {
        name: "tree-to-election",
        idea: "A rooted tree gives an election: the root of echo sends its id down, and is the \
               leader. That adds n - 1 messages, and the tree's height to the time. On a tree \
               without a root, tree-election does the job.",
        needs: Needs { ids: true, ..REDUCTION.needs },
        ..TreeToBroadcast::ENTRY
    };

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        let root = Election::of_largest_among(scenario, |node| scenario.is_initiator(node));
        Ok(Both::new(TreeToBroadcast::problem(scenario)?, root))
    }
}

/// AC1, then an extremum over its tree.
pub type TreeToExtremum = Then<Ac1Lean, Convergecast>;

impl Algorithm for TreeToExtremum {
    const ENTRY: Entry = Entry {
        name: "tree-to-extremum",
        idea: "A tree gives an extremum: each node of ac1-lean sends its parent the best value of \
               its subtree. The root knows after n - 1 messages, and n - 1 more tell everyone.",
        params: Query::PARAMS,
        bounds: &[
            both_ways_on_each_link("ac1-lean"),
            Bound::kind("Up", Exactly, "n - 1", tree_links),
            Bound::kind("Down", Exactly, "n - 1", tree_links),
        ],
        ..REDUCTION
    };

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        Ok(Both::new(SpanningTree, Extremum::new(scenario)?))
    }
}

/// [`TreeToExtremum`] over the ids, whose result is the leader.
pub type ExtremumToElection = Then<TreeToExtremum, Crown>;

impl Algorithm for ExtremumToElection {
    const ENTRY: Entry = Entry {
        name: "extremum-to-election",
        idea: "An extremum gives an election: the largest id, which tree-to-extremum tells \
               everyone, is the leader. That adds no message.",
        needs: Needs { ids: true, ..REDUCTION.needs },
        params: &[],
        ..TreeToExtremum::ENTRY
    };

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        let largest = Election::of_largest(scenario);
        Ok(Both::new(TreeToExtremum::problem(scenario)?, largest))
    }
}

/// A flood, whose first copies make a tree.
pub type BroadcastToTree = Adopting<Flood>;

impl Algorithm for BroadcastToTree {
    const ENTRY: Entry = Entry {
        name: "broadcast-to-tree",
        idea: "A broadcast gives a tree: a node's parent is whoever brought it the first copy of \
               flood. That costs nothing, and n - 1 messages tell the parents.",
        needs: Needs { fifo: true, ..Flood::ENTRY.needs },
        bounds: &[
            both_ways_on_each_link("flood"),
            Bound::part(ADOPTION, Exactly, "n - 1", tree_links),
            Bound::time(AtMost, "ecc + 1", |f| Some(f.eccentricity() + 1.0)),
        ],
        ..REDUCTION
    };

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        Ok(Both::new(Flood::problem(scenario)?, SpanningTree))
    }
}
