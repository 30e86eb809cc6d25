//! Rank 0's books on a family: what is handed out, what is saved and what it adds up to.

use super::part::{Answer, End, Part, Sum};
use crate::farm::{Finished, Foreman, Job};
use jeton_check::{Family, Options};
use jeton_core::{Error, Result};
use jeton_sweep::Ledger;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

#[derive(Serialize, Deserialize)]
struct Line<P> {
    family: u64,
    held: P,
}

pub(super) struct Gathering<'a> {
    family: &'a Family,
    options: &'a Options,
    started: Instant,
    journal: Option<(Ledger, u64)>,
    /// The ends of the ranges that the journal holds, by their starts.
    saved: BTreeMap<u64, u64>,
    /// The instances still to hand out, with the saved ones among them.
    unsent: Job,
    job_size: u64,
    /// Answers that wait for earlier ones, by their first instance.
    early: BTreeMap<u64, Answer>,
    merged: u64,
    /// How many instances came from the journal.
    pub resumed: u64,
    pub sum: Sum,
    /// The instance at which the check ends, if it ends early.
    pub end: Option<(u64, End)>,
    /// What stopped the check as a whole.
    pub stopped: Option<String>,
}

impl<'a> Gathering<'a> {
    pub fn new(family: &'a Family, options: &'a Options) -> Self {
        Self {
            family,
            options,
            started: Instant::now(),
            journal: None,
            saved: BTreeMap::new(),
            unsent: 0..family.len(),
            job_size: 1,
            early: BTreeMap::new(),
            merged: 0,
            resumed: 0,
            sum: Sum::default(),
            end: None,
            stopped: None,
        }
    }

    /// Takes what the journal at `path` holds under this `fingerprint`, and adds to it from now on.
    pub fn resume(&mut self, path: &Path, fingerprint: u64) -> Result<()> {
        let journal = Ledger::open(path, |Line::<Part> { family, held }| {
            if family == fingerprint && !held.indices.is_empty() {
                self.saved.insert(held.indices.start, held.indices.end);
                self.resumed += held.indices.end - held.indices.start;
                self.add(Answer { held, end: None });
            }
        })?;
        self.journal = Some((journal, fingerprint));
        Ok(())
    }

    /// The first instance known to break a property, even if earlier ones are undecided.
    pub fn violated(&self) -> Option<u64> {
        let merged = self.end.iter().map(|(index, end)| (*index, end));
        let early = self.early.values().filter(|_| self.end.is_none());
        let early =
            early.filter_map(|answer| Some((answer.held.indices.end, answer.end.as_ref()?)));
        merged.chain(early).find(|(_, end)| matches!(end, End::Violated)).map(|(index, _)| index)
    }

    /// Whether every instance is accounted for.
    pub fn is_whole(&self) -> bool {
        self.merged == self.family.len()
    }

    fn add(&mut self, answer: Answer) {
        if answer.end.is_some() {
            self.unsent.end = self.unsent.end.min(answer.held.indices.end);
        }
        self.early.insert(answer.held.indices.start, answer);
        while self.end.is_none()
            && let Some(Answer { held, end }) = self.early.remove(&self.merged)
        {
            self.merged = held.indices.end;
            self.sum.merge(held.sum(&self.family.program));
            self.end = end.map(|end| (self.merged, end));
        }
        self.options.progress.instances.store(self.merged, Relaxed);
        self.options.progress.states.store(self.sum.tally.checked.states, Relaxed);
    }

    /// Instances take from microseconds to hours, so jobs are cut by time. They grow with the
    /// check's age, which keeps the letters few and the journal short.
    fn size_jobs(&mut self, Finished { job, seconds, .. }: &Finished<Answer>) {
        let aim_seconds = (self.started.elapsed().as_secs_f64() / 200.0).clamp(0.02, 5.0);
        let growth = (aim_seconds / seconds).min(4.0);
        self.job_size = (((job.end - job.start) as f64 * growth) as u64).max(1);
    }
}

impl Foreman<Answer> for Gathering<'_> {
    type Error = Error;

    fn left(&self) -> u64 {
        self.unsent.end.saturating_sub(self.unsent.start)
    }

    fn next(&mut self, numbers: u64) -> Option<Job> {
        while let Some(end) = self.saved.remove(&self.unsent.start) {
            self.unsent.start = end;
        }
        let start = self.unsent.start;
        let next_saved = self.saved.range(start..).next().map_or(u64::MAX, |(&start, _)| start);
        let end = (start + self.job_size.min(numbers)).min(next_saved).min(self.unsent.end);
        self.unsent.start = start.max(end);
        (start < end).then_some(start..end)
    }

    fn receive(&mut self, finished: Option<Finished<Answer>>) -> Result<bool> {
        if let Some(finished) = finished {
            self.size_jobs(&finished);
            let held = &finished.result.held;
            if let Some((journal, family)) = &mut self.journal
                && !held.indices.is_empty()
            {
                journal.append(&Line { family: *family, held })?;
            }
            self.add(finished.result);
        }
        if self.end.is_some() || self.is_whole() {
            return Ok(false);
        }
        let (elapsed, limit) = (self.started.elapsed().as_secs_f64(), self.options.limits.seconds);
        self.stopped = match limit.filter(|&seconds| elapsed >= seconds) {
            Some(seconds) => Some(format!("the time limit of {seconds} s was reached")),
            None => self.options.progress.interrupted.load(Relaxed).then(|| "interrupted".into()),
        };
        Ok(self.stopped.is_none())
    }
}
