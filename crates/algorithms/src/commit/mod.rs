//! Atomic commit: a transaction takes effect at all nodes or at none.

mod problem;
pub mod two_phase;

pub use problem::Indication::{Abort, Commit, Vote};
pub use problem::{AtomicCommit, Indication, VALIDITY};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<two_phase::TwoPhaseCommit>();
}
