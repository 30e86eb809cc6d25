//! Jeton's algorithms between processes and machines. It knows no other engine.
//!
//! A [`Cluster`] gives each node a [`Seat`], and a service takes the seat to join. Links are
//! encrypted, FIFO and exactly-once across broken connections. The services are **fail-stop**:
//! when one node is lost, every call at every node fails, and nothing is ever granted twice. An
//! algorithm that tolerates crashes goes on under [`Workload::start_durable`].
//!
//! | service | algorithm |
//! |---|---|
//! | [`elect`] | any election |
//! | [`Mutex`] | any for mutual exclusion |
//! | [`Sender`] and [`Receiver`] | `producer-consumer` or `static-credits` |
//! | [`Rendezvous`] | `rendezvous` |
//! | [`Causal`] | `causal-matrix` |
//! | [`Peer`] | any, through its own requests and indications |
//!
//! The nodes run as tasks of the caller's tokio runtime, which needs its I/O and time drivers.

mod clock;
mod cluster;
#[cfg(unix)]
pub mod daemon;
mod error;
mod file;
mod key;
#[cfg(unix)]
pub mod local;
#[cfg(unix)]
pub mod lock;
mod runtime;
mod services;
mod store;
mod transport;
mod workload;

pub use cluster::{Cluster, Seat, Timing};
pub use error::{Error, Result};
pub use file::ClusterFile;
pub use key::Key;
pub use services::{Causal, Meeting, Mutex, MutexGuard, Peer, Receiver, Rendezvous, Sender, elect};
pub use transport::MAX_MESSAGE;
pub use workload::Workload;

/// Runs `future` on a new runtime of one thread, for programs that have none of their own.
pub fn block_on<T>(future: impl Future<Output = T>) -> jeton_core::Result<T> {
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => Ok(runtime.block_on(future)),
        Err(cause) => jeton_core::refuse!("cannot start the runtime: {cause}"),
    }
}
