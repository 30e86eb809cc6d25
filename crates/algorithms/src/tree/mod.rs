//! Spanning trees.

pub mod ac1;
pub mod ac1_lean;
pub mod acx;
pub mod awerbuch;
pub mod dfs;
pub mod echo;
mod elected;
pub mod extinction;
pub mod ghs;
mod minimum;
pub mod parallel_trees;
mod problem;
mod several;
pub mod sync_bfs;

pub use elected::{ElectedTree, LEADER_IS_ROOT};
pub use minimum::{LIGHTEST_TREE, MinimumTree};
pub use problem::{ALL_JOIN, BOTH_ENDS_AGREE, Branch, Joined, ONE_TREE, SpanningTree};
pub use several::{JoinedOne, TreePerInitiator};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<ac1::Ac1>();
    catalogue.algorithm::<ac1_lean::Ac1Lean>();
    catalogue.algorithm::<echo::Echo>();
    catalogue.algorithm::<sync_bfs::SyncBfs>();
    catalogue.algorithm::<dfs::Dfs>();
    catalogue.algorithm::<parallel_trees::ParallelTrees>();
    catalogue.algorithm::<extinction::Extinction>();
    catalogue.algorithm::<acx::Acx>();
    catalogue.algorithm::<awerbuch::Awerbuch>();
    catalogue.algorithm::<ghs::Ghs>();
}
