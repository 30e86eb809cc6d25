//! Putting the jobs' results together.

use crate::{Plan, Results, Row, Tally};
use std::collections::BTreeMap;

/// Merges each row's jobs in their own order, whatever the order in which they come, so that even
/// the rounding is the same.
pub struct Merger<'a> {
    plan: &'a Plan<'a>,
    /// For each row, its next job and the tally of those before.
    rows: Vec<(usize, Tally)>,
    early: BTreeMap<usize, Tally>,
    runs: u64,
}

impl<'a> Merger<'a> {
    /// Before any job of `plan`.
    pub fn new(plan: &'a Plan<'a>) -> Self {
        let rows = plan.cells.iter().map(|cell| (cell.jobs.start, Tally::default())).collect();
        Self { plan, rows, early: BTreeMap::new(), runs: 0 }
    }

    /// Takes the result of `job`, unless it has it already. Tells whether that finished a row.
    pub fn add(&mut self, job: usize, tally: Tally) -> bool {
        if self.has(job) {
            return false;
        }
        self.runs += tally.runs;
        self.early.insert(job, tally);
        let (row, _) = self.plan.locate(job);
        let ((next, merged), end) = (&mut self.rows[row], self.plan.cells[row].jobs.end);
        while *next < end
            && let Some(tally) = self.early.remove(next)
        {
            merged.merge(tally);
            *next += 1;
        }
        *next == end
    }

    fn has(&self, job: usize) -> bool {
        job < self.rows[self.plan.locate(job).0].0 || self.early.contains_key(&job)
    }

    /// The jobs that are still to do.
    pub fn missing(&self) -> Vec<usize> {
        (0..self.plan.jobs()).filter(|&job| !self.has(job)).collect()
    }

    /// How many runs it has.
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The rows that are finished.
    pub fn results(&self) -> Results {
        let rows = self.plan.cells.iter().zip(&self.rows);
        let finished = rows.filter(|(cell, (next, _))| *next == cell.jobs.end);
        Results::new(self.plan, finished.map(|(cell, (_, tally))| Row::new(cell, tally)).collect())
    }
}
