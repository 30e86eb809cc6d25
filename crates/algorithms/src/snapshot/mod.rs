//! Snapshots: recording a consistent global state while a computation goes on.

pub mod chandy_lamport;
mod problem;

pub use problem::{EXACT_LINKS, NO_ORPHAN, RECORDING_ENDS, Recorded, Snapshot};

use jeton_core::{AnyNode, AnyValue};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.layer::<chandy_lamport::ChandyLamport<AnyNode, AnyValue>>();
}
