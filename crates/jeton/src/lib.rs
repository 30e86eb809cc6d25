//! Write a message-passing algorithm once, as a plain state machine, and run it in every engine.
//!
//! ```
//! let run = "chang-roberts ring:8 --ids descending".parse()?;
//! let report = jeton::Workbench::new().run(&run)?;
//! assert_eq!((report.verdict, report.messages), (jeton::Verdict::Holds, 44));
//! # Ok::<(), jeton::Error>(())
//! ```
//!
//! To write an algorithm, start at [`Node`] and [`Algorithm`].

mod allocator;
pub mod cli;

pub use allocator::HugePages;
pub use jeton_algorithms as algorithms;
pub use jeton_check as check;
pub use jeton_core::*;
pub use jeton_foreign as foreign;
pub use jeton_judge as judge;
pub use jeton_mpi as mpi;
pub use jeton_net as net;
pub use jeton_sim as sim;
pub use jeton_sweep as sweep;
pub use jeton_topology as topology;
pub use jeton_view as view;
pub use jeton_workbench::*;
