//! Sweeps, searches, checks and runs, shared among the ranks of an MPI job. It prints no result.
//!
//! Every rank prepares the same work and calls the same function. Rank 0 *leads*: it hands out
//! jobs, works like the others, and alone gets the result. Only `library.rs` knows MPI, and only
//! with the `mpi` feature.

#![cfg_attr(not(feature = "engines"), allow(unused, reason = "only the engines send letters"))]

#[cfg(feature = "engines")]
pub mod check;
#[cfg(feature = "engines")]
mod farm;
mod fingerprint;
mod launch;
#[cfg(feature = "mpi")]
mod library;
mod ranks;
#[cfg(feature = "engines")]
pub mod run;
#[cfg(feature = "sweep")]
mod search;
#[cfg(feature = "sweep")]
pub mod sweep;

pub use launch::Launch;
pub use ranks::Ranks;

/// Without MPI, each engine's first line is `unreachable!` with this, so the rest is never compiled.
const NO_RANKS: &str = "a build without MPI has no ranks";
