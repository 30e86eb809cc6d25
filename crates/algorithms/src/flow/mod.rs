//! Flow control: producers fill the bounded buffer of one consumer, the first node.

mod arrivals;
mod buffer;
pub mod credit_ring;
pub mod credits;
mod problem;
mod settings;

pub use buffer::Buffer;
pub use problem::{FlowControl, Indication, Request};
pub use problem::{IN_ORDER, NO_OVERFLOW, NO_REPEAT, NO_STARVATION};

use jeton_core::Property;

/// The rank of the consumer.
pub const CONSUMER: usize = 0;

/// What every algorithm with credits claims of its states.
pub const CREDITS_CONSERVED: Property = Property::safety(
    "credits are conserved",
    "Each cell of the buffer is at all times one credit or one item, at a node or in transit.",
);

fn conserved(counted: u64, capacity: u32) -> Result<(), String> {
    if counted == u64::from(capacity) {
        Ok(())
    } else {
        Err(format!("credits and items make {counted}, but the buffer has {capacity} cells"))
    }
}

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<credits::ProducerConsumer>();
    catalogue.algorithm::<credits::StaticCredits>();
    catalogue.algorithm::<credit_ring::CreditRing>();
}
