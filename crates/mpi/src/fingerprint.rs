//! Telling one piece of work from another.

use foldhash::quality::FixedState;
use jeton_core::network::Weights;
use jeton_core::{Program, Scenario};
use std::hash::{BuildHasher, Hash};

/// The same in every process of one build.
pub(crate) fn of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Covers all that the nodes of `program` can see of `scenario`.
pub(crate) fn of_system(program: &Program, scenario: &Scenario) -> u64 {
    let Scenario { network, ids, initiators, channels, requests, params, anonymous, .. } = scenario;
    let weights = match &network.weights {
        Weights::Listed(weights) => weights.iter().fold(0, |sum, one| of((sum, one.to_bits()))),
        rule => of(format!("{rule:?}")),
    };
    let settings = (*channels as u8, requests, params, anonymous);
    of((program.name(), network.adjacency(), weights, ids, initiators, settings))
}
