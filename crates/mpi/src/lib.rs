//! Sweeps, checks and runs, shared among the ranks of an MPI job. It prints no result.
//!
//! Every rank prepares the same work and calls the same function. Rank 0 *leads*: it hands out
//! jobs, works like the others, and alone gets the result. Only `library.rs` knows MPI, and only
//! with the `mpi` feature.

pub mod check;
mod farm;
mod fingerprint;
mod launch;
#[cfg(feature = "mpi")]
mod library;
mod ranks;
pub mod run;
pub mod sweep;

pub use launch::Launch;
pub use ranks::Ranks;
