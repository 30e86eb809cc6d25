//! Versions that are wrong on purpose: as the lectures print them, designs that they reject,
//! and classic mistakes.
//!
//! Each reuses the right algorithm and replaces only the faulty handler.

mod election;
mod flawed;
mod flow;
mod lamport;
mod late_wakeup;
mod order;
mod permissions;
mod rendezvous;
mod replication;
mod termination;
mod tolerance;
mod trees;
mod withdraw;

pub use flawed::{Flaw, Flawed};

use crate::rendezvous::bagrodia::Bagrodia;
use jeton_core::{Algorithm, Entry};

/// What the entries of the wrong rendezvous algorithms share.
const REJECTED: Entry =
    Entry { source: "El Haddad, La Communication (lecture)", bounds: &[], ..Bagrodia::ENTRY };

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    election::register(catalogue);
    trees::register(catalogue);
    termination::register(catalogue);
    flow::register(catalogue);
    rendezvous::register(catalogue);
    order::register(catalogue);
    replication::register(catalogue);
    lamport::register(catalogue);
    permissions::register(catalogue);
    tolerance::register(catalogue);
}

/// The entry of a version of `right` that Butelle's lecture prints with this `fault`.
const fn wrong(
    right: Entry,
    name: &'static str,
    idea: &'static str,
    fault: &'static str,
    example: &'static str,
) -> Entry {
    let source = "Butelle, Algorithmes distribués, 2022";
    Entry { name, idea, source, fault: Some(fault), bounds: &[], example, ..right }
}

/// The entry of a version of `right` with this `fault`, which no lecture prints.
const fn mistaken(
    right: Entry,
    name: &'static str,
    idea: &'static str,
    fault: &'static str,
    example: &'static str,
) -> Entry {
    Entry { source: right.source, ..wrong(right, name, idea, fault, example) }
}
