//! Consensus: nodes decide on one of the values that they propose, although some crash.

pub mod ben_or;
pub mod floodset;
pub mod paxos;
mod problem;

pub use problem::Indication::{Decide, Propose};
pub use problem::{AGREEMENT, Consensus, Indication, TERMINATION, VALIDITY, propose_any};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<floodset::FloodSet>();
    catalogue.algorithm::<paxos::Paxos>();
    catalogue.algorithm::<ben_or::BenOr>();
}
