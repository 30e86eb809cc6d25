//! Termination detection, and two computations that end without knowing it.
//!
//! A detector is a layer. The algorithm that it wraps is called *basic*. A node is *passive* when
//! only a basic message can make it act again, and the basic algorithm has *terminated* when all
//! nodes are passive and none of its messages is in flight.

pub mod bellman_ford;
pub mod chatter;
pub mod dijkstra_scholten;
pub mod max_wave;
mod paths;
mod problem;
pub mod safra;
pub mod shavit_francez;
pub mod stop_flood;
pub mod tree_wave;

pub use paths::{NONE_TOO_SHORT, Reached, SHORTEST, ShortestPaths};
pub use problem::{ALL_ARRIVE, ANNOUNCED, Announcement, NEVER_EARLY, Termination, UNDISTURBED};

use jeton_core::{Ending, Needs, Program, Result, refuse};

/// What every detector but Dijkstra-Scholten assumes: the first initiator leads it.
const LED_BY_FIRST_INITIATOR: Needs =
    Needs { ids: false, knows: jeton_core::Knows::DESIGNATED, ..Needs::NOTHING };

/// Refuses a `basic` program that has no end for `detector` to find.
fn must_end(basic: &Program, detector: &str) -> Result<()> {
    let name = basic.name();
    if basic.has_application {
        refuse!("{detector} cannot wrap {name}: its application may wake a node at any time");
    }
    if basic.ending == Ending::Forever {
        refuse!("{detector} cannot wrap {name}, which never ends");
    }
    Ok(())
}

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<stop_flood::StopFlood>();
    catalogue.layer::<dijkstra_scholten::DijkstraScholten>();
    catalogue.layer::<shavit_francez::ShavitFrancez>();
    catalogue.layer::<safra::Safra>();
    catalogue.layer::<max_wave::MaxWave>();
    catalogue.layer::<tree_wave::TreeWave>();
    catalogue.algorithm::<bellman_ford::BellmanFord>();
    catalogue.algorithm::<chatter::Chatter>();
}
