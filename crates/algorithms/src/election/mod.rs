//! Leader election.

pub mod chang_roberts;
pub mod chang_roberts_initiators;
pub mod franklin;
pub mod grid_election;
pub mod hirschberg_sinclair;
pub mod phase;
mod problem;
pub mod tree_election;

pub use problem::Decision::Elected;
pub use problem::{Ballot, Decision, Election, KNOWN_TO_ALL, ONE_LEADER, RIGHT_LEADER, Winner};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<chang_roberts::ChangRoberts>();
    catalogue.algorithm::<chang_roberts_initiators::ChangRobertsInitiators>();
    catalogue.algorithm::<franklin::Franklin>();
    catalogue.algorithm::<hirschberg_sinclair::HirschbergSinclair>();
    catalogue.algorithm::<tree_election::TreeElection>();
    catalogue.algorithm::<grid_election::GridElection>();
    catalogue.algorithm::<phase::Phase>();
}
