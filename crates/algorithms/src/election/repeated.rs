//! The problem: an election that may be held again, so that nodes may change their minds.

use super::{Decision, Elected};
use crate::application::{blame, id_at, outcome};
use jeton_core::{Activity, Debts, Id, Interest, Judged, NoRequest, Observation, Outcome, Place};
use jeton_core::{Problem, Property, Result, Scenario, View};
use serde::Serialize;

/// Safety.
pub const ONE_AT_A_TIME: Property =
    Property::safety("one leader at a time", "At most one living node holds itself leader.");
/// Liveness.
pub const ALL_FOLLOW: Property = Property::new(
    "all name one leader",
    "In the end the living nodes name one leader, which has led and may have died since.",
);
/// Who wins.
pub const NONE_OUTRANKS: Property =
    Property::new("none outranks the leader", "In the end no living node has a larger id.");

/// An election that the largest living id wins, as often as it is held.
#[derive(Clone, Copy, Debug)]
pub struct RepeatedElection;

/// What the problem remembers of a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Voter {
    /// The leader that it last named, unless it has crashed since.
    named: Option<Id>,
    has_led: bool,
}

/// A living node that names a leader, and that leader.
fn first_named(view: &View<RepeatedElection>) -> Option<(usize, Id)> {
    view.survivors().find_map(|(node, voter)| Some((node, voter.named?)))
}

impl Problem for RepeatedElection {
    const NAME: &'static str = "repeated-election";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self);
    type Request = NoRequest;
    type Indication = Decision;
    type Record = Voter;
    /// The position of the living node that names itself.
    type Monitor = Option<usize>;

    fn properties(&self) -> Vec<Property> {
        vec![ONE_AT_A_TIME, ALL_FOLLOW, NONE_OUTRANKS]
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, voter: &mut Voter) -> Judged {
        match seen {
            Observation::Indicated(&Elected(leader)) => {
                voter.named = Some(leader);
                voter.has_led |= leader == place.id();
            }
            Observation::Did(Activity::Crashed) => voter.named = None,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, leader: &mut Option<usize>) -> Judged {
        let me = place.position();
        match seen {
            Observation::Indicated(&Elected(id)) if id == place.id() => {
                if let Some(other) = leader.replace(me).filter(|&other| other != me) {
                    let what =
                        format!("takes the lead while node {} holds it", id_at(place, other));
                    return blame(place, ONE_AT_A_TIME, what);
                }
            }
            Observation::Indicated(_) | Observation::Did(Activity::Crashed) => {
                leader.take_if(|leader| *leader == me);
            }
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Indicated(_) | Observation::Did(Activity::Crashed) => Interest::Ordered,
            _ => Interest::None,
        }
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (scenario, ids) = (view.scenario, &view.scenario.ids);
        // One debt for all nodes, so that they cannot take turns to disagree.
        let first = first_named(view);
        let dissent = view.survivors().find_map(|(node, voter)| match (voter.named, first) {
            (Some(named), Some((other, leader))) => (named != leader).then(|| {
                format!(
                    "node {} names {named} as leader, but node {} names {leader}",
                    ids[node], ids[other]
                )
            }),
            _ => Some(format!("node {} never learns the leader", ids[node])),
        });
        if let Some(dissent) = dissent {
            debts.owe(ALL_FOLLOW, 0, || dissent);
        }
        let Some((_, leader)) = first else { return };
        match (0..ids.len()).find(|&node| scenario.visible_id(node) == leader) {
            None => {
                debts.owe(ALL_FOLLOW, 1, || format!("{leader} is named, but no node has that id"))
            }
            // Nothing tells of a death after the election, but one before it must be found out.
            Some(node) if view.status(node).is_crashed() && !view.record(node).has_led => debts
                .owe(ALL_FOLLOW, 1, || {
                    format!("node {leader} is named, but it died without ever leading")
                }),
            Some(_) => {}
        }
        if let Some((node, _)) = view.survivors().find(|it| scenario.visible_id(it.0) > leader) {
            debts.owe(NONE_OUTRANKS, 0, || {
                format!("node {leader} leads, but node {} lives", ids[node])
            });
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        outcome([("leader", first_named(view).map(|(_, leader)| leader).into())])
    }
}
