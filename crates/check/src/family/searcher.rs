//! Answering the jobs of a [`Coordinator`](super::Coordinator).

use super::Family;
use super::part::{Answer, End, Sum};
use crate::{Options, budget::Budget};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

/// One process's means of checking instances of a family.
pub struct Searcher<'a> {
    family: &'a Family,
    lanes: usize,
    budget: Budget<'a>,
    /// Set it when the jobs under way are no longer wanted.
    pub dismissed: AtomicBool,
}

impl<'a> Searcher<'a> {
    /// The searcher of one of so many `processes`, which has all that `options` allow.
    pub fn new(family: &'a Family, options: &'a Options, processes: usize) -> Self {
        let (lanes, budget) = family.lanes(family.len() / processes as u64, options);
        Self { family, lanes, budget, dismissed: AtomicBool::new(false) }
    }

    /// How many jobs it should be given at once, each on a thread.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// Checks the instances of `job`, up to the first that does not hold.
    pub fn answer(&self, job: Range<u64>) -> Answer {
        let (started, program) = (Instant::now(), &self.family.program);
        let budget = Budget { is_abandoned: &|| self.dismissed.load(Relaxed), ..self.budget };
        let (mut sum, mut held, mut end) = (Sum::default(), job.start..job.start, None);
        while held.end < job.end && end.is_none() {
            let index = held.end;
            match self.family.check_one(index, budget) {
                Ok(tally) if tally.last.is_none() => {
                    sum.merge(Sum { tally, dearest: Some(index) });
                    held.end += 1;
                }
                Ok(tally) if tally.checked.counterexample.is_some() => end = Some(End::Violated),
                Ok(mut tally) => {
                    let limit = tally.checked.stopped.take().unwrap_or_default();
                    let begun = Sum { tally, dearest: None }.part(index..index, program);
                    end = Some(End::Stopped(limit, begun));
                }
                Err(error) => end = Some(End::Refused(error.0)),
            }
        }
        Answer { held: sum.part(held, program), end, seconds: started.elapsed().as_secs_f64() }
    }
}
