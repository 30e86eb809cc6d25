//! The problem: all nodes come to know one leader.

use crate::application::{blame, owe_each};
use jeton_core::{Activity, Debts, Id, Interest, Judged, NoRequest, Observation, Outcome, Place};
use jeton_core::{Problem, Property, Result, Scenario, View};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// There is one leader.
pub const ONE_LEADER: Property = Property::safety(
    "exactly one leader",
    "No two nodes name different leaders, none changes its mind, and the leader is one node.",
);
/// It is the one promised.
pub const RIGHT_LEADER: Property =
    Property::safety("the right leader", "The leader is the node that the algorithm promises.");
/// Everyone learns it.
pub const KNOWN_TO_ALL: Property =
    Property::new("known to all", "In the end every node knows the leader.");

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Decision {
    /// The node with this id is the leader.
    Elected(Id),
}

/// Who an algorithm promises will win. A node that has ever crashed may be passed over, and one
/// that has been dead from the outset must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Winner {
    /// Any node.
    Any,
    /// The node with this id.
    #[serde(skip)]
    Is(Id),
    /// The largest id.
    Largest,
    /// The smallest id.
    Smallest,
    /// The largest id among the nodes that started before a message reached them.
    LargestStarter,
    /// The smallest id among those nodes.
    SmallestStarter,
}

impl Winner {
    fn depends_on_starts(self) -> bool {
        matches!(self, Winner::LargestStarter | Winner::SmallestStarter)
    }

    /// Whether a candidate with this `id` has a better claim than `other`.
    fn prefers(self, id: Id, other: Id) -> bool {
        match self {
            Winner::Any => false,
            Winner::Is(winner) => id == winner && other != winner,
            Winner::Largest | Winner::LargestStarter => id > other,
            Winner::Smallest | Winner::SmallestStarter => id < other,
        }
    }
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
    first: Option<First>,
    crashed: bool,
}

/// The first thing that happened to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum First {
    /// It started, restarted or, where the winner does not depend on starts, took any step.
    Started,
    /// A message reached it.
    Woken,
    /// It was dead from the outset.
    Crashed,
}

/// What an election remembers across nodes. It follows from their records.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Poll {
    /// The leader that some node has named.
    leader: Option<Id>,
    /// The positions of the nodes that have crashed.
    dead: BTreeSet<usize>,
}

impl Election {
    /// The election that the largest id must win.
    pub fn of_largest(_: &Scenario) -> Self {
        Self { winner: Winner::Largest }
    }

    /// The election that the largest id among the `eligible` positions must win.
    pub fn of_largest_among(scenario: &Scenario, eligible: impl Fn(usize) -> bool) -> Self {
        let ids = (0..scenario.nodes()).filter(|&node| eligible(node));
        let largest = ids.map(|node| scenario.visible_id(node)).max();
        Self { winner: largest.map_or(Winner::Any, Winner::Is) }
    }

    /// Judges a `leader` that no node has named before. It reads every id, once in a run.
    #[cold]
    fn judge_new_leader(&self, place: &Place, leader: Id, poll: &Poll) -> Judged {
        let scenario = place.scenario();
        let (nodes, id) = (0..scenario.nodes(), |node| scenario.visible_id(node));
        let living = nodes.clone().filter(|node| !poll.dead.contains(node)).map(id);
        let better = |best, other| if self.winner.prefers(other, best) { other } else { best };
        let best =
            if self.winner.depends_on_starts() { leader } else { living.fold(leader, better) };
        let broken = |property: Property, fault| {
            let what = format!("names {leader} as leader, but {fault}");
            scenario.sift(blame(place, property, what))
        };
        if best != leader {
            broken(RIGHT_LEADER, format!("node {best} should win"))?;
        }
        if let Some(rival) = poll.leader {
            broken(ONE_LEADER, format!("another node names {rival}"))
        } else if let count @ (0 | 2..) = nodes.filter(|&node| id(node) == leader).count() {
            broken(ONE_LEADER, format!("{count} nodes have that id"))
        } else {
            Ok(())
        }
    }

    /// Whether the way in which the node with this `id` began lets `leader` win.
    #[inline]
    fn judge_first_event(&self, leader: Id, id: Id, ballot: &Ballot) -> Judged {
        let is_candidate = self.winner.depends_on_starts() && !ballot.crashed;
        let fault = match ballot.first {
            Some(First::Started) if is_candidate && self.winner.prefers(id, leader) => {
                format!("node {id} started and should win")
            }
            Some(First::Woken) if id == leader => "a message reached it before it started".into(),
            Some(First::Crashed) if id == leader => "it was dead from the outset".into(),
            _ => return Ok(()),
        };
        let property = if self.winner == Winner::Any { ONE_LEADER } else { RIGHT_LEADER };
        Err(property.broken(format!("node {leader} is elected, but {fault}")))
    }
}

fn leader(view: &View<Election>) -> Option<Id> {
    (0..view.scenario.nodes()).find_map(|node| view.record(node).leader)
}

impl Problem for Election {
    const NAME: &'static str = "election";
    const SET_UP: fn(&Scenario) -> Result<Self> = |scenario| Ok(Self::of_largest(scenario));
    const JUDGES_APART: bool = true;
    type Request = NoRequest;
    type Indication = Decision;
    type Record = Ballot;
    type Monitor = Poll;

    fn properties(&self) -> Vec<Property> {
        let right = (self.winner != Winner::Any).then_some(RIGHT_LEADER);
        [ONE_LEADER].into_iter().chain(right).chain([KNOWN_TO_ALL]).collect()
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, ballot: &mut Ballot) -> Judged {
        match seen {
            Observation::Indicated(&Decision::Elected(leader)) => {
                if let Some(earlier) = ballot.leader.replace(leader).filter(|&id| id != leader) {
                    let what = format!("names {earlier} as leader, and then {leader}");
                    return blame(place, ONE_LEADER, what);
                }
            }
            Observation::Did(Activity::Delivered(_)) if ballot.first.is_none() => {
                let is_late = self.winner.depends_on_starts();
                ballot.first = Some(if is_late { First::Woken } else { First::Started });
            }
            Observation::Did(Activity::Started) => _ = ballot.first.get_or_insert(First::Started),
            Observation::Did(Activity::Crashed) => {
                ballot.first.get_or_insert(First::Crashed);
                ballot.crashed = true;
            }
            Observation::Did(Activity::Restarted) => ballot.first = Some(First::Started),
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn watch(&self, place: &Place, seen: Observation<Self>, poll: &mut Poll) -> Judged {
        match seen {
            Observation::Indicated(&Decision::Elected(leader)) if poll.leader != Some(leader) => {
                self.judge_new_leader(place, leader, poll)?;
                poll.leader = Some(leader);
            }
            Observation::Did(Activity::Crashed) => _ = poll.dead.insert(place.position()),
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Indicated(_) => Interest::MayHasten,
            Observation::Did(Activity::Crashed) => Interest::Ordered,
            _ => Interest::None,
        }
    }

    #[inline(always)]
    fn cross_check<'a>(
        &self,
        place: &Place,
        told: Option<&Decision>,
        records: &dyn Fn(usize) -> &'a Ballot,
    ) -> Judged {
        let (me, n) = (place.position(), place.scenario().nodes());
        let leader = match records(me) {
            Ballot { first: Some(First::Crashed), .. } => {
                (0..n).find_map(|node| records(node).leader)
            }
            ballot => ballot.leader,
        };
        let Some(leader) = leader else { return Ok(()) };
        // The first node to name the leader answers for all, and each later one for itself.
        // Looking outwards for an earlier one takes n log n steps in a whole run.
        let is_silent =
            |node: usize| records(if node < n { node } else { node - n }).leader != Some(leader);
        let is_first = match told {
            Some(_) => (1..n / 2 + 1).all(|away| is_silent(me + away) && is_silent(me + n - away)),
            None => (0..me).rev().all(is_silent),
        };
        let judge =
            |node| self.judge_first_event(leader, place.scenario().visible_id(node), records(node));
        if is_first { (0..n).try_for_each(judge) } else { judge(me) }
    }

    fn heeds_only_indications(&self) -> bool {
        !self.winner.depends_on_starts()
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        if leader(view).is_none() && view.survivors().next().is_some() {
            debts.owe(KNOWN_TO_ALL, view.scenario.nodes(), || "nobody is elected".to_owned());
        }
        owe_each(view, debts, KNOWN_TO_ALL, "never learns the leader", |it| it.leader.is_none());
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        Outcome::from_iter([("leader".to_owned(), leader(view).into())])
    }
}
