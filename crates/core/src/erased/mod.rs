//! One type-erased form of a node and its problem, for everything but the hot loops.

mod node;
mod problem;

pub use node::{AnyNode, AnyParams};
pub use problem::AnyProblem;
