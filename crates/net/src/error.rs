//! What can go wrong on a real network.

use jeton_core::Violation;

/// Why a call failed. After [`Stopped`](Error::Stopped) or [`Broken`](Error::Broken) the node is
/// out of its cluster for good, and every later call fails in the same way.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A setting or an argument is wrong. Nothing was sent.
    #[error(transparent)]
    Input(#[from] jeton_core::Error),
    /// The cluster has stopped, or never formed: a node was lost, stopped or restarted.
    #[error("{0}")]
    Stopped(String),
    /// The algorithm broke a property at this node.
    #[error("\"{}\" is violated: {}", .0.property, .0.detail)]
    Broken(Violation),
    /// This node, or every node that the call needs, has closed the service.
    #[error("the service is closed")]
    Closed,
}

/// The result of a call on a real network.
pub type Result<T, E = Error> = std::result::Result<T, E>;
