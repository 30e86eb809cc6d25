//! Spanning trees.

pub mod echo;
mod problem;

pub use problem::{BOTH_ENDS_AGREE, Branch, Joined, ONE_TREE, SpanningTree};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<echo::Echo>();
}
