//! Checking the instances of a family, and adding up what they gave.

use super::Family;
use crate::budget::in_parallel;
use crate::instance::{Checked, Costs, check_within};
use crate::{Options, budget::Budget};
use jeton_core::schedule::InOrder;
use jeton_core::{Result, Scenario, System, Verdict};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What consecutive instances gave, up to the first that does not hold. Tallies merged in order
/// give the same result however the instances were shared out.
#[derive(Clone, Default)]
pub struct Tally {
    /// The instances searched.
    pub instances: u64,
    /// The instances that a symmetry made needless.
    pub skipped: u64,
    /// The sum of their results.
    pub checked: Checked,
    /// The number of the instance that gave the counterexample or reached the limit.
    pub last: Option<u64>,
}

impl Tally {
    /// Adds the tally of the instances that come next.
    pub fn merge(&mut self, next: Tally) {
        if self.last.is_some() {
            return;
        }
        self.instances += next.instances;
        self.skipped += next.skipped;
        self.last = next.last;
        let (sum, next) = (&mut self.checked, next.checked);
        sum.states += next.states;
        sum.transitions += next.transitions;
        sum.reduced |= next.reduced;
        sum.reductions
            .extend_from_slice(next.reductions.get(sum.reductions.len()..).unwrap_or_default());
        for (known, next) in sum.reductions.iter_mut().zip(next.reductions) {
            if next.applied && !known.applied {
                *known = next;
            }
        }
        sum.grows = next.grows;
        sum.left_out += next.left_out;
        for unjudged in next.unjudged {
            sum.unjudged.extend((!sum.unjudged.contains(&unjudged)).then_some(unjudged));
        }
        sum.unreached = next.unreached;
        (sum.stopped, sum.counterexample) = (next.stopped, next.counterexample);
        match (&mut sum.costs, next.costs) {
            (Some(costs), Some(next)) => costs.merge(next),
            (costs @ None, next) => *costs = next,
            (Some(_), None) => {}
        }
    }
}

impl Costs {
    fn merge(&mut self, next: Costs) {
        // Where some run ends, no most means that there is no bound.
        let top = |costs: &Costs| costs.min.map(|_| costs.max.unwrap_or(u64::MAX));
        if top(&next) > top(self) {
            (self.max, self.dearest) = (next.max, next.dearest);
        }
        self.min = self.min.into_iter().chain(next.min).min();
        self.note_bounds(next.bounds);
    }
}

/// Results that wait for those of earlier instances.
struct Merging {
    tally: Result<Tally>,
    waiting: InOrder<Result<Tally>>,
}

impl Merging {
    fn add(&mut self, index: u64, result: Result<Tally>) {
        self.waiting.push(index..index + 1, result);
        while let Some(result) = self.waiting.pop() {
            match (&mut self.tally, result) {
                (Ok(tally), Ok(next)) => tally.merge(next),
                (Ok(Tally { last: None, .. }), Err(error)) => self.tally = Err(error),
                _ => {}
            }
        }
    }
}

impl Family {
    /// Checks the instances numbered `indices`, up to the first that does not hold.
    pub fn check(&self, indices: Range<u64>, options: &Options) -> Result<Tally> {
        let (lanes, share) = self.lanes(indices.end - indices.start, options);
        let (next, end) = (AtomicU64::new(indices.start), AtomicU64::new(indices.end));
        let tally = Ok(Tally::default());
        let merging = Mutex::new(Merging { tally, waiting: InOrder::new(indices.start) });
        in_parallel(&mut vec![(); lanes], |()| {
            loop {
                let index = next.fetch_add(1, Relaxed);
                let is_abandoned = || index >= end.load(Relaxed);
                if is_abandoned() {
                    break;
                }
                let result = self.check_one(index, Budget { is_abandoned: &is_abandoned, ..share });
                if !matches!(result, Ok(Tally { last: None, .. })) {
                    end.fetch_min(index + 1, Relaxed);
                }
                options.progress.instances.fetch_add(1, Relaxed);
                merging.lock().expect("no thread panics while it merges").add(index, result);
            }
        });
        merging.into_inner().expect("no thread panics while it merges").tally
    }

    /// How many of so many `instances` to search at once, and the budget of each.
    pub(super) fn lanes<'a>(&self, instances: u64, options: &'a Options) -> (usize, Budget<'a>) {
        /// With fewer instances than this for each thread, all threads work on one at a time.
        const INSTANCES_PER_THREAD: u64 = 4;
        let whole = Budget { is_one_of_many: self.len() > 1, ..Budget::new(options) };
        let is_many = instances >= INSTANCES_PER_THREAD * whole.threads as u64;
        let lanes = if is_many { whole.threads } else { 1 };
        (
            lanes,
            Budget { threads: whole.threads / lanes, bytes: whole.bytes / lanes as u64, ..whole },
        )
    }

    pub(super) fn check_one(&self, index: u64, budget: Budget) -> Result<Tally> {
        let Some(system) = self.instance(index)? else {
            return Ok(Tally { skipped: 1, ..Tally::default() });
        };
        let checked = match self.endless_failure(&system, budget)? {
            Some(failed) => failed,
            None => check_within(&system, budget)?,
        };
        let last = (checked.verdict() != Verdict::Holds).then_some(index);
        Ok(Tally { instances: 1, skipped: 0, checked, last })
    }

    /// What `system` gives with requests for ever, if that is asked for and does not hold.
    fn endless_failure(&self, system: &System, budget: Budget) -> Result<Option<Checked>> {
        if !self.varying.endless_first {
            return Ok(None);
        }
        let mut scenario = Scenario::clone(&system.scenario);
        scenario.requests = None;
        let options = Options { costs: false, ..budget.options.clone() };
        let checked = check_within(&system.on(scenario)?, Budget { options: &options, ..budget })?;
        Ok((checked.verdict() != Verdict::Holds).then_some(checked))
    }
}
