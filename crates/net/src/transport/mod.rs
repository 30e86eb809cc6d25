//! Encrypted links that are FIFO and exactly-once across broken connections. It knows no algorithm.
//!
//! A link is a stream of records, cut into numbered frames that are kept until acknowledged. One
//! task for each link moves frames between a connection and the [`Mesh`], which shares a lock with
//! the node. So a call from the application steps the node directly, and whatever it sends before
//! it next yields leaves in one frame.

mod barrier;
mod hello;
mod hub;
mod link;
mod listener;
mod mesh;
mod noise;
mod reconnect;
mod supervisor;

#[cfg(unix)]
pub(crate) use hub::State;
pub(crate) use hub::{Handler, Hub};
pub use link::MAX_MESSAGE;
pub(crate) use link::Tag;
pub(crate) use mesh::Mesh;
