//! The catalogue: each problem, then one file for each algorithm. It knows no engine.

mod application;
pub mod both;
pub mod broadcast;
pub mod clock;
pub mod commit;
pub mod consensus;
pub mod election;
pub mod errata;
pub mod flow;
mod learning;
pub mod link;
pub mod log;
pub mod mutex;
pub mod order;
mod quorum;
pub mod reduction;
pub mod register;
pub mod rendezvous;
pub mod replication;
pub mod snapshot;
pub mod stabilisation;
pub mod termination;
pub mod tree;
pub mod weight;

use jeton_core::Catalogue;

/// Shows every algorithm and layer to `catalogue`, in the order that they are listed.
pub fn register(catalogue: &mut impl Catalogue) {
    election::register(catalogue);
    tree::register(catalogue);
    termination::register(catalogue);
    reduction::register(catalogue);
    flow::register(catalogue);
    rendezvous::register(catalogue);
    order::register(catalogue);
    replication::register(catalogue);
    link::register(catalogue);
    clock::register(catalogue);
    mutex::register(catalogue);
    snapshot::register(catalogue);
    broadcast::register(catalogue);
    consensus::register(catalogue);
    commit::register(catalogue);
    register::register(catalogue);
    log::register(catalogue);
    stabilisation::register(catalogue);
    errata::register(catalogue);
}
