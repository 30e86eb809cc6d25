//! Logical clocks, as layers over any algorithm. One run of a handler is one event.

mod lamport;
mod layer;
mod problem;
mod vector;

pub use lamport::{CLOCK_CONDITION, LamportClock};
pub use layer::{Clock, Stamped, Ticking};
pub use problem::{LogicalTime, Tick, Time};
pub use vector::{STRONG_CLOCK_CONDITION, Vector, VectorClock};

use jeton_core::{Bound, Ending, Entry, Needs, Relation};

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
