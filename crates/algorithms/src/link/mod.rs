//! Layers that make links better than they are.

mod by_port;
pub mod fifo;
pub mod reliable;
mod sequence;

use by_port::ByPort;
pub use sequence::{Incoming, Outgoing};

use jeton_core::{AnyValue, Entry, Needs, NoRequest};
use jeton_core::{Ending, Program};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.layer::<fifo::Fifo<AnyValue>>();
    catalogue.layer::<reliable::Reliable<AnyValue>>();
}

jeton_core::empty_problem! {
    /// The problem of a layer that only carries messages. It adds no property: the wrapped algorithm
    /// shows whether they came as it needs them. Wrap `direct-delivery` to judge the layer alone.
    pub Carriage, "links", requests: NoRequest
}

/// What the entries of layers that number messages share. The numbers grow, so a check is bounded.
pub(crate) const NUMBERING: Entry = Entry {
    needs: Needs { ids: false, ..Needs::NOTHING },
    ending: Ending::FallsSilent,
    check_requests: Some(2),
    ..Entry::BLANK
};

/// Adapts a program to a layer that numbers its messages and hands them over in order.
pub(crate) fn put_in_order(stacked: &mut Program) {
    stacked.needs.fifo = false;
    stacked.bound_counters();
}
