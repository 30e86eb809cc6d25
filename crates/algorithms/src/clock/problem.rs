//! The problem: the times that a clock gives agree with happened-before.
//!
//! Happened-before is made of two kinds of step: from an event to the next at its node, and from
//! a send to its receipt. A law that holds on each step holds on every chain of them, so each
//! node is judged alone.

use jeton_core::{Debts, Json, Judged, NoRequest, Observation, Outcome, Place, Problem, Property};
use jeton_core::{View, Wire};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// A kind of logical time. Its default is the time before any event.
pub trait Time: Wire + Default {
    /// The law that clocks of this kind obey.
    const LAW: Property;

    /// Whether an event of `node` may have this time, given those of its direct `causes`.
    fn may_follow(&self, node: usize, causes: &[&Self]) -> bool;

    /// What a report says of the nodes' final `times`.
    fn outcome<'a>(times: impl Iterator<Item = &'a Self>) -> Outcome;
}

/// A clock gives the current event its time.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tick<T> {
    /// That time.
    pub time: T,
    /// The time on the message that the event receives, if it does.
    pub received: Option<T>,
}

/// Giving each event a time of the kind `T`.
#[derive(Clone, Debug, Default)]
pub struct LogicalTime<T>(PhantomData<T>);

impl<T: Time> Problem for LogicalTime<T> {
    const NAME: &'static str = "logical-time";
    type Request = NoRequest;
    type Indication = Tick<T>;
    /// The time of the node's latest event.
    type Record = T;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        vec![T::LAW]
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, latest: &mut T) -> Judged {
        let Observation::Indicated(Tick { time, received }) = seen else { return Ok(()) };
        let before = std::mem::replace(latest, time.clone());
        if time.may_follow(place.position(), &[&before, received.as_ref().unwrap_or(&before)]) {
            return Ok(());
        }
        let id = place.scenario().ids[place.position()];
        let cause = received.as_ref().map(|stamp| format!(" on a message stamped {stamp:?}"));
        let cause = cause.unwrap_or_default();
        Err(T::LAW
            .broken(format!("the clock of node {id} goes from {before:?} to {time:?}{cause}")))
    }

    fn debts(&self, _: &View<Self>, _: &mut Debts) {}

    fn outcome(&self, view: &View<Self>) -> Outcome {
        T::outcome((0..view.scenario.nodes()).map(|node| view.record(node)))
    }

    /// A trace already shows the clock in each state and on each message.
    fn show_indication(&self, _: &Tick<T>) -> Option<Json> {
        None
    }
}
