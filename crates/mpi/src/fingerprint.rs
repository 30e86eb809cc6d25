//! Telling one piece of work from another.

use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash};

/// The same in every process of one build.
pub(crate) fn of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
