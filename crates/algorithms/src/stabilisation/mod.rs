//! Self-stabilisation: a system that puts itself right from any state.

pub mod dijkstra;
mod problem;

pub use problem::{CIRCULATION, CLOSURE, CONVERGENCE, Stabilisation};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<dijkstra::DijkstraRing>();
}
