//! The problem: one node wins, though it has no id for the others to name.

use crate::application::{blame, id_at, outcome};
use jeton_core::{Debts, Interest, Judged, NoRequest, Observation, Outcome, Place, Problem};
use jeton_core::{Property, Result, Scenario, View};
use serde::{Deserialize, Serialize};

/// Safety.
pub const AT_MOST_ONE_WINS: Property =
    Property::safety("at most one wins", "No two nodes win, dead ones included.");
/// Liveness.
pub const SOME_NODE_WINS: Property = Property::new("some node wins", "In the end a node has won.");

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Victory {
    /// This node is the leader.
    Won,
}

/// An election that is won with no id.
#[derive(Clone, Copy, Debug)]
pub struct AnonymousElection;

impl Problem for AnonymousElection {
    const NAME: &'static str = "anonymous-election";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self);
    type Request = NoRequest;
    type Indication = Victory;
    type Record = ();
    /// The winner's position.
    type Monitor = Option<usize>;

    fn properties(&self) -> Vec<Property> {
        vec![AT_MOST_ONE_WINS, SOME_NODE_WINS]
    }

    fn note(&self, _: &Place, _: Observation<Self>, _: &mut ()) -> Judged {
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, winner: &mut Option<usize>) -> Judged {
        let Observation::Indicated(Victory::Won) = seen else { return Ok(()) };
        let first = *winner.get_or_insert(place.position());
        if first != place.position() {
            let first = id_at(place, first);
            return blame(place, AT_MOST_ONE_WINS, format!("wins, but node {first} has won"));
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        if let Observation::Indicated(_) = seen { Interest::MayHasten } else { Interest::None }
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        if view.monitor.is_none() && view.survivors().next().is_some() {
            debts.owe(SOME_NODE_WINS, 0, || "nobody is elected".to_owned());
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        outcome([("leader", view.monitor.map(|node| view.scenario.ids[node]).into())])
    }
}
