//! A replicated database: every node applies the same updates in the same order.

mod problem;
pub mod replica;

pub use problem::{ALL_APPLIED, Indication, Replication, Request, SAME_ORDER};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<replica::Acked>();
    catalogue.program(replica::causal());
}
