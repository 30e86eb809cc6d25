//! Leader election.

mod anonymous;
pub mod bully;
pub mod chang_roberts;
pub mod chang_roberts_initiators;
pub mod franklin;
pub mod grid_election;
pub mod hirschberg_sinclair;
pub mod itai_rodeh;
pub mod phase;
mod problem;
mod repeated;
pub mod tree_election;

pub use anonymous::{AT_MOST_ONE_WINS, AnonymousElection, SOME_NODE_WINS, Victory, Victory::Won};
pub use problem::Decision::Elected;
pub use problem::{Ballot, Decision, Election, KNOWN_TO_ALL, ONE_LEADER, RIGHT_LEADER, Winner};
pub use repeated::{ALL_FOLLOW, NONE_OUTRANKS, ONE_AT_A_TIME, RepeatedElection};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<chang_roberts::ChangRoberts>();
    catalogue.algorithm::<chang_roberts_initiators::ChangRobertsInitiators>();
    catalogue.algorithm::<franklin::Franklin>();
    catalogue.algorithm::<hirschberg_sinclair::HirschbergSinclair>();
    catalogue.algorithm::<tree_election::TreeElection>();
    catalogue.algorithm::<grid_election::GridElection>();
    catalogue.algorithm::<phase::Phase>();
    catalogue.algorithm::<bully::Bully>();
    catalogue.algorithm::<itai_rodeh::ItaiRodeh>();
}
