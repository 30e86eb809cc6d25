//! Delivery order: as it comes, FIFO or causal.

pub mod causal_history;
pub mod causal_matrix;
pub mod direct_delivery;
pub mod fifo_delivery;
pub mod layers;
mod monitor;
mod problem;

pub use monitor::{AT_MOST_ONCE, CAUSAL_ORDER, FIFO_ORDER};
pub use problem::{EXACTLY_ONCE, Indication, Order, Request};

use jeton_core::Relation::Exactly;
use jeton_core::{AnyValue, Bound, Ending, Entry, Initiators, Knows, Needs, Param, Topology};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<direct_delivery::DirectDelivery>();
    catalogue.algorithm::<fifo_delivery::FifoDelivery>();
    catalogue.algorithm::<causal_history::CausalHistory>();
    catalogue.algorithm::<causal_matrix::CausalMatrix>();
    catalogue.layer::<layers::ByMatrix<AnyValue>>();
    catalogue.layer::<layers::ByHistory<AnyValue>>();
}

/// The setting of an algorithm that promises only FIFO order.
const JUDGED_ORDER: Param = Param::new("order", "fifo", "the order to judge: fifo or causal");

/// What the entries of the algorithms share.
const DELIVERY: Entry = Entry {
    source: "El Haddad, La Communication (lecture)",
    needs: Needs {
        topology: Topology::Complete,
        initiators: Initiators::None,
        ids: false,
        knows: Knows::RANK.union(Knows::SIZE),
        ..Needs::NOTHING
    },
    ending: Ending::FallsSilent,
    bounds: &[Bound::messages(Exactly, "1 per Send", |f| f.served("delivered"))],
    example: "complete:3 --param to=later",
    ..Entry::BLANK
};
