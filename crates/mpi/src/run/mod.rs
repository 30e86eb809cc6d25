//! One network on many ranks.
//!
//! A rank holds the states, records and messages of one block of consecutive nodes. It tells
//! rank 0 what the problem must see of them, and rank 0 judges the run as it goes.

mod block;
mod detector;
mod exchange;
mod judge;
mod letter;
mod log;
mod monitor;
mod share;
mod tuned;
mod world;

pub use letter::Traffic;

use crate::Ranks;
use jeton_core::{System, Timing, refuse};
use jeton_sim::Options;
use share::{Ran, Share};

/// Runs `system` over all ranks, with the seed and limits of `options`. Rank 0 gets the report.
pub fn run(ranks: &Ranks, system: &System, options: &Options) -> Ran {
    if cfg!(not(feature = "mpi")) {
        unreachable!("{}", crate::NO_RANKS);
    }
    if options.faults.any() {
        refuse!("a run over ranks has no faults; simulate them without mpirun");
    }
    if system.scenario.timing() == Timing::Bounded {
        refuse!("ranks have no common clock for bounded timing; simulate it without mpirun");
    }
    tuned::fastest(system)(Share { ranks, system, options })
}
