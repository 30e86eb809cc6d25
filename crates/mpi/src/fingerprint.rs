//! A hash of a job, by which ranks verify that all were given the same one.

use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash};

/// The same in every process of one build.
pub(crate) fn of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
