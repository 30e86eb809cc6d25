//! Versions that are wrong on purpose: as the lectures print them, designs that they reject,
//! and classic mistakes.
//!
//! Each reuses the right algorithm and replaces only the faulty handler.

mod changed;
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

pub use changed::{Change, Changed};
pub use flawed::{Flaw, Flawed};

use crate::rendezvous::bagrodia::Bagrodia;
use changed::wrong;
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
