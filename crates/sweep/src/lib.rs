//! Many runs: what they cost, how that grows, and how bad it can get. It prints nothing.
//!
//! A sweep is a [`Plan`] of numbered jobs. Each gives a [`Tally`], on any thread or machine, and a
//! [`Merger`] turns the tallies into the same [`Results`] in whatever order they come.
//!
//! ```
//! let spec = "chang-roberts ring --sizes 4,8 --ids descending".parse()?;
//! let results = jeton_sweep::sweep(&jeton_workbench::Workbench::new(), &spec)?;
//! assert_eq!(results.rows[1].measure("messages").map(|messages| messages.mean), Some(44.0));
//! # Ok::<(), jeton_core::Error>(())
//! ```

mod fit;
mod journal;
mod merger;
mod networks;
mod options;
mod plan;
mod results;
pub mod search;
pub mod show;
mod spec;
mod statistics;
mod tally;
mod theory;
mod threads;

pub use fit::Fit;
pub use journal::Journal;
pub use merger::Merger;
pub use options::TypedOptions;
pub use plan::Plan;
pub use results::{Failure, Growth, Results, Row};
pub use spec::{Sizes, SweepSpec, Varied};
pub use statistics::Summary;
pub use tally::Tally;
pub use theory::{Claim, ClaimKind};
pub use threads::{every_core, on_threads};

use jeton_core::Result;
use jeton_workbench::Workbench;

/// Makes the whole sweep of `spec`, on every core.
pub fn sweep(workbench: &Workbench, spec: &SweepSpec) -> Result<Results> {
    let plan = Plan::new(workbench, spec)?;
    let mut merger = Merger::new(&plan);
    let merge = |done: Option<(usize, Result<Tally>)>| -> Result<()> {
        if let Some((job, tally)) = done {
            merger.add(job, tally?);
        }
        Ok(())
    };
    on_threads(&Vec::from_iter(0..plan.jobs()), every_core(), |job| plan.run_job(job), merge)?;
    Ok(merger.results())
}
