//! A sweep's jobs on many ranks.

use crate::Ranks;
use crate::farm::{Dispatcher, Farm, Job};
use jeton_core::{Error, Result};
use jeton_sweep::{Plan, Tally};
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;

/// At rank 0: has `jobs` of `plan` done by all ranks, and tells `receive` as
/// [`on_threads`](jeton_sweep::on_threads) would. The other ranks call [`serve`].
pub fn lead<E: From<Error>>(
    ranks: &Ranks,
    plan: &Plan,
    threads: NonZeroUsize,
    jobs: &[usize],
    receive: impl FnMut(Option<(usize, Result<Tally>)>) -> Result<(), E>,
) -> Result<(), E> {
    on_farm(ranks, plan, threads, |farm| farm.lead(&mut Listed { jobs: jobs.iter(), receive }))
}

/// Does the jobs of `plan` that rank 0 asks for.
pub fn serve(ranks: &Ranks, plan: &Plan, threads: NonZeroUsize) -> Result<()> {
    on_farm(ranks, plan, threads, |farm| farm.serve())
}

fn on_farm<R>(
    ranks: &Ranks,
    plan: &Plan,
    threads: NonZeroUsize,
    act: impl FnOnce(&Farm<Tally>) -> R,
) -> R {
    const MOST_THREADS: usize = 1024;
    if cfg!(not(feature = "mpi")) {
        unreachable!("{}", crate::NO_RANKS);
    }
    act(&Farm {
        ranks,
        fingerprint: crate::fingerprint::of((plan.fingerprints(""), plan.runs())),
        threads: threads.get().min(MOST_THREADS),
        work: &|job| plan.run_job(job.start as usize),
        dismissed: &AtomicBool::new(false),
    })
}

struct Listed<'a, F> {
    jobs: std::slice::Iter<'a, usize>,
    receive: F,
}

impl<E, F> Dispatcher<Tally> for Listed<'_, F>
where
    E: From<Error>,
    F: FnMut(Option<(usize, Result<Tally>)>) -> Result<(), E>,
{
    type Error = E;
    const MOST_JOBS_AHEAD: u64 = 16;

    fn left(&self) -> u64 {
        self.jobs.len() as u64
    }

    fn next(&mut self, _: u64) -> Option<Job> {
        self.jobs.next().map(|&job| job as u64..job as u64 + 1)
    }

    fn receive(&mut self, finished: Option<(Job, Tally)>) -> Result<bool, E> {
        (self.receive)(finished.map(|(job, tally)| (job.start as usize, Ok(tally))))?;
        Ok(true)
    }
}
