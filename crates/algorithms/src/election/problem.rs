//! The problem: all nodes come to know one leader.

use jeton_core::{Activity, Debts, Id, Judged, NoRequest, Observation, Outcome, Place, Problem};
use jeton_core::{Property, Scenario, View};
use serde::{Deserialize, Serialize};

/// There is one leader.
pub const ONE_LEADER: Property = Property::new(
    "exactly one leader",
    "No two nodes name different leaders, none changes its mind, and the leader is one node.",
);
/// It is the one promised.
pub const RIGHT_LEADER: Property =
    Property::new("the right leader", "The leader is the node that the algorithm promises.");
/// Everyone learns it.
pub const KNOWN_TO_ALL: Property =
    Property::new("known to all", "In the end every node knows the leader.");

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Decision {
    /// The node with this id is the leader.
    Elected(Id),
}

/// Who an algorithm promises will win.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Winner {
    /// Any node.
    Any,
    /// The node with this id.
    Is(Id),
    /// The largest id among the nodes that started before a message reached them.
    LargestStarter,
    /// The smallest id among those nodes.
    SmallestStarter,
}

/// Leader election.
#[derive(Clone, Debug)]
pub struct Election {
    /// Who must win.
    pub winner: Winner,
}

/// What an election remembers of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Ballot {
    /// The leader that it named.
    pub leader: Option<Id>,
    /// Whether its first event was its start. Kept only if the winner depends on it.
    started_first: Option<bool>,
}

impl Election {
    /// The election that the largest id of `scenario` must win.
    pub fn of_largest(scenario: &Scenario) -> Self {
        Self::of_largest_among(scenario, |_| true)
    }

    /// The election that the largest id among the `eligible` positions must win.
    pub fn of_largest_among(scenario: &Scenario, eligible: impl Fn(usize) -> bool) -> Self {
        let ids = (0..scenario.nodes()).filter(|&node| eligible(node));
        let largest = ids.map(|node| scenario.visible_id(node)).max();
        Self { winner: largest.map_or(Winner::Any, Winner::Is) }
    }

    fn best_starter(&self, view: &View<Self>) -> Option<Id> {
        let nodes = 0..view.scenario.nodes();
        let starters = nodes.filter(|&node| view.record(node).started_first == Some(true));
        let ids = starters.map(|node| view.scenario.visible_id(node));
        match self.winner {
            Winner::LargestStarter => ids.max(),
            Winner::SmallestStarter => ids.min(),
            Winner::Any | Winner::Is(_) => None,
        }
    }

    fn decide(&self, place: &Place, leader: Id, ballot: &mut Ballot) -> Judged {
        let node = || place.scenario().ids[place.position()];
        match (ballot.leader.replace(leader), self.winner) {
            (Some(earlier), _) if earlier != leader => {
                Err(ONE_LEADER.broken(format!("{} named {earlier}, then {leader}", node())))
            }
            (_, Winner::Is(winner)) if winner != leader => {
                Err(RIGHT_LEADER
                    .broken(format!("{} names {leader}, but {winner} should win", node())))
            }
            _ => Ok(()),
        }
    }
}

/// Each node that has named a leader, with that leader.
fn votes(view: &View<Election>) -> impl Iterator<Item = (usize, Id)> {
    (0..view.scenario.nodes()).filter_map(|node| Some((node, view.record(node).leader?)))
}

impl Problem for Election {
    const NAME: &'static str = "election";
    type Request = NoRequest;
    type Indication = Decision;
    type Record = Ballot;
    // Decisions are final, so comparing them at the end misses nothing and needs no monitor.
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        let right = (self.winner != Winner::Any).then_some(RIGHT_LEADER);
        [ONE_LEADER].into_iter().chain(right).chain([KNOWN_TO_ALL]).collect()
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, ballot: &mut Ballot) -> Judged {
        match seen {
            Observation::Indicated(&Decision::Elected(leader)) => {
                return self.decide(place, leader, ballot);
            }
            Observation::Did(first @ (Activity::Started | Activity::Delivered(_)))
                if matches!(self.winner, Winner::LargestStarter | Winner::SmallestStarter) =>
            {
                ballot.started_first.get_or_insert(first == Activity::Started);
            }
            _ => {}
        }
        Ok(())
    }

    fn heeds_only_indications(&self) -> bool {
        matches!(self.winner, Winner::Any | Winner::Is(_))
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (scenario, ids) = (view.scenario, &view.scenario.ids);
        if let Some((first, leader)) = votes(view).next() {
            let bearers = (0..scenario.nodes()).filter(|&node| scenario.visible_id(node) == leader);
            if let Some((other, rival)) = votes(view).find(|&(_, named)| named != leader) {
                debts.owe(ONE_LEADER, 0, || {
                    format!("{} names {leader}, but {} names {rival}", ids[first], ids[other])
                });
            } else if let count @ (0 | 2..) = bearers.count() {
                debts.owe(ONE_LEADER, 0, || {
                    format!("{count} nodes have the id {leader} that {} names", ids[first])
                });
            } else if let Some(best) = self.best_starter(view).filter(|&best| best != leader) {
                debts.owe(RIGHT_LEADER, 0, || {
                    format!("{leader} is elected, but {best} started and should win")
                });
            }
        } else if view.survivors().next().is_some() {
            debts.owe(ONE_LEADER, 0, || "nobody is elected".to_owned());
        }
        for (node, _) in view.survivors().filter(|(_, ballot)| ballot.leader.is_none()) {
            debts.owe(KNOWN_TO_ALL, node, || format!("{} never learns the leader", ids[node]));
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        let leader = votes(view).next().map(|(_, leader)| leader);
        Outcome::from_iter([("leader".to_owned(), leader.into())])
    }
}
