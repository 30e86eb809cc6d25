//! Logical clocks, as layers over any algorithm. One run of a handler is one event.

mod lamport;
mod problem;
mod vector;

pub use lamport::{CLOCK_CONDITION, LamportClock};
pub use problem::{LogicalTime, Tick, Time};
pub use vector::{STRONG_CLOCK_CONDITION, Vector, VectorClock};

use jeton_core::{Bound, Ending, Entry, Needs, Relation};
use serde::{Deserialize, Serialize};

/// A message of the wrapped node, with the time of the event that sent it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamped<T, M> {
    /// The sender's clock, after its tick.
    pub time: T,
    /// The message.
    pub message: M,
}

/// What the entries of both clocks share.
const CLOCK: Entry = Entry {
    needs: Needs { reliable: false, ids: false, ..Needs::NOTHING },
    ending: Ending::FallsSilent,
    bounds: &[Bound::messages(Relation::Exactly, "0", |_| Some(0.0))],
    ..Entry::BLANK
};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.layer::<LamportClock>();
    catalogue.layer::<VectorClock>();
}
