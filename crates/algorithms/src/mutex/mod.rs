//! Mutual exclusion: one node at a time in the critical section.

pub mod carvalho_roucairol;
pub mod central;
pub mod lamport;
pub mod naimi_trehel;
pub mod on_built_tree;
mod problem;
pub mod ricart_agrawala;
mod statistics;
pub mod token_ring;
mod workload;

pub use problem::{AT_MOST_ONE_INSIDE, EVERY_REQUEST_SERVED, ONLY_ON_REQUEST};
pub use problem::{Enter, Mode, MutualExclusion};
pub use workload::Request;

use crate::tree::{dfs::Dfs, echo::Echo, ghs::Ghs};
use jeton_core::{Facts, Initiators, Knows, Needs, Topology};

/// What the algorithms that ask everyone for permission assume.
const PERMISSION_NEEDS: Needs = Needs {
    topology: Topology::Complete,
    initiators: Initiators::None,
    knows: Knows::NEIGHBOURS,
    ..Needs::NOTHING
};

/// The cost of a run in which each entry costs `messages`.
fn per_entry(facts: &Facts, messages: f64) -> Option<f64> {
    Some(facts.served("entries")? * messages)
}

/// Whether uniformly random nodes ask in turn, which is what the known averages assume.
fn is_random_order(facts: &Facts) -> bool {
    facts.scenario.params.get("order").is_some_and(|order| order.trim() == "random")
}

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<lamport::Lamport>();
    catalogue.algorithm::<ricart_agrawala::RicartAgrawala>();
    catalogue.algorithm::<carvalho_roucairol::CarvalhoRoucairol>();
    catalogue.algorithm::<naimi_trehel::NaimiTrehel>();
    catalogue.algorithm::<on_built_tree::OnBuiltTree<Echo>>();
    catalogue.algorithm::<on_built_tree::OnBuiltTree<Dfs>>();
    catalogue.algorithm::<on_built_tree::OnBuiltTree<Ghs>>();
    catalogue.algorithm::<token_ring::TokenRing>();
    catalogue.algorithm::<central::Central>();
}
