//! Write a message-passing algorithm once, as a plain state machine, and run it in every engine.
//!
//! ```
//! let run = "chang-roberts ring:8 --ids descending".parse()?;
//! let report = jeton::Workbench::new().run(&run)?;
//! assert_eq!((report.verdict, report.messages), (jeton::Verdict::Holds, 44));
//! # Ok::<(), jeton::Error>(())
//! ```
//!
//! To write an algorithm, start at [`Node`] and [`Algorithm`]. `Cargo.toml` lists the features, all
//! on by default but `mpi`.

pub mod cli;

pub use jeton_algorithms as algorithms;
pub use jeton_check as check;
pub use jeton_core::*;
#[cfg(feature = "judge")]
pub use jeton_judge as judge;
pub use jeton_mpi as mpi;
#[cfg(feature = "net")]
pub use jeton_net as net;
pub use jeton_sim as sim;
#[cfg(feature = "sweep")]
pub use jeton_sweep as sweep;
pub use jeton_topology::{self as topology, HugePages};
#[cfg(feature = "pages")]
pub use jeton_view as view;
pub use jeton_workbench::*;
