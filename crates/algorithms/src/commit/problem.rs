//! The problem: all commit or all abort, and any node can make them abort.

use crate::application::{blame, outcome, owe_each};
use crate::consensus::{AGREEMENT, TERMINATION};
use jeton_core::{Activity, Debts, Interest, Judged, NoRequest, Observation, Outcome, Place};
use jeton_core::{Problem, Property, Result, Scenario, View};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What each decision needs.
pub const VALIDITY: Property = Property::safety(
    "validity",
    "No node changes its vote. Commit needs every node's yes, and abort needs a no or a crash.",
);

/// What a node tells its application. It may repeat itself, as after a restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// Whether it is able to commit.
    Vote(bool),
    /// It decides to commit.
    Commit,
    /// It decides to abort.
    Abort,
}

/// Committing a transaction.
#[derive(Clone, Copy, Debug, Default)]
pub struct AtomicCommit {
    /// How many nodes, from the last, must vote no, while the others vote yes. With `None`, each
    /// votes as it likes.
    pub against: Option<usize>,
}

/// What the problem remembers of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Participant {
    vote: Option<bool>,
    has_decided: bool,
}

/// What it remembers across nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Transaction {
    /// The positions of the nodes that voted yes.
    willing: BTreeSet<usize>,
    may_abort: bool,
    is_committed: Option<bool>,
}

impl Transaction {
    fn decide(&mut self, place: &Place, commits: bool) -> Judged {
        let (scenario, verb) = (place.scenario(), if commits { "commits" } else { "aborts" });
        let but = |property, fault: &str| blame(place, property, format!("{verb}, but {fault}"));
        if *self.is_committed.get_or_insert(commits) != commits {
            let fault = if commits { "a node has aborted" } else { "a node has committed" };
            scenario.sift(but(AGREEMENT, fault))?;
        }
        if !commits && !self.may_abort {
            return but(VALIDITY, "no node has voted no or crashed");
        }
        if commits
            && self.willing.len() < scenario.nodes()
            && let Some(other) = (0..scenario.nodes()).find(|node| !self.willing.contains(node))
        {
            return but(VALIDITY, &format!("node {} has not voted yes", scenario.ids[other]));
        }
        Ok(())
    }
}

impl Problem for AtomicCommit {
    const NAME: &'static str = "atomic-commit";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self::default());
    const JUDGES_APART: bool = true;
    type Request = NoRequest;
    type Indication = Indication;
    type Record = Participant;
    type Monitor = Transaction;

    fn properties(&self) -> Vec<Property> {
        vec![AGREEMENT, VALIDITY, TERMINATION]
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, node: &mut Participant) -> Judged {
        match seen {
            Observation::Indicated(&Indication::Vote(vote)) => {
                let first = *node.vote.get_or_insert(vote);
                let (me, nodes) = (place.position(), place.scenario().nodes());
                let fault = match self.against.map(|against| nodes - me > against) {
                    _ if first != vote => "changes its vote",
                    Some(true) if !vote => "votes no, though it is able to commit",
                    Some(false) if vote => "votes yes, though it is unable to commit",
                    _ => return Ok(()),
                };
                return blame(place, VALIDITY, fault);
            }
            Observation::Indicated(_) => node.has_decided = true,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, all: &mut Transaction) -> Judged {
        match seen {
            Observation::Indicated(Indication::Vote(true)) => {
                all.willing.insert(place.position());
            }
            Observation::Indicated(Indication::Vote(false))
            | Observation::Did(Activity::Crashed) => all.may_abort = true,
            Observation::Indicated(&decision) => {
                all.decide(place, decision == Indication::Commit)?
            }
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Indicated(Indication::Vote(_)) | Observation::Did(Activity::Crashed) => {
                Interest::Ordered
            }
            Observation::Indicated(_) => Interest::MayHasten,
            _ => Interest::None,
        }
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        owe_each(view, debts, TERMINATION, "never decides", |node| !node.has_decided);
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        let word = |is_committed| if is_committed { "commit" } else { "abort" };
        outcome([("decision", view.monitor.is_committed.map(word).into())])
    }
}
