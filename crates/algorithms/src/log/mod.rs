//! A replicated log: nodes commit the same commands in the same order, although some crash.

mod problem;
pub mod raft;

pub use problem::Indication::{Commit, Follow, Lead};
pub use problem::{Indication, NO_GAPS, ONE_LEADER_A_TERM, ONLY_SUBMITTED, PROGRESS};
pub use problem::{ReplicatedLog, Request, SAME_ORDER};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<raft::Raft>();
}
