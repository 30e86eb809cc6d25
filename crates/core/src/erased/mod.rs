//! One type-erased form of a node and its problem, for everything but the hot loops.

mod cell;
mod node;
mod problem;

pub(crate) use cell::Cell;
pub use node::{AnyContext, AnyNode, AnyParams, Handler};
pub use problem::AnyProblem;
