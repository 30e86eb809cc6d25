//! Rendezvous: a node waits until it meets one of the partners that it names.

pub mod bagrodia;
mod problem;

pub use problem::{BOTH_MEET, Indication, MATCHED, PROGRESS, Rendezvous, Request};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<bagrodia::Bagrodia>();
}
