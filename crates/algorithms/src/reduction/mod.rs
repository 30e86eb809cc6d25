//! Reductions: one problem solved by an algorithm for another, with the cost of each part.
//!
//! [`Then`] runs any two stages in turn, and [`Adopting`] makes a tree out of a broadcast. The
//! reduction of termination to an extremum is the layer [`max_wave`](crate::termination::max_wave).

mod adopting;
mod convergecast;
mod downcast;
mod elect;
mod entries;
pub mod flood;
mod then;

pub use crate::learning::{
    Broadcast, Census, Extremum, LEARNT_BY_ALL, Learning, Learnt, Query, RIGHT_VALUE, Topic,
};
pub use adopting::Adopting;
pub use convergecast::Convergecast;
pub use downcast::Downcast;
pub use elect::Crown;
pub use entries::{BroadcastToTree, ElectionToTree, ExtremumToElection};
pub use entries::{TreeToBroadcast, TreeToElection, TreeToExtremum};
pub use then::{Sequel, Then};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<flood::Flood>();
    catalogue.algorithm::<ElectionToTree>();
    catalogue.algorithm::<TreeToElection>();
    catalogue.algorithm::<TreeToExtremum>();
    catalogue.algorithm::<ExtremumToElection>();
    catalogue.algorithm::<BroadcastToTree>();
    catalogue.algorithm::<TreeToBroadcast>();
}
