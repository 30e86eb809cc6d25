//! Putting the jobs' results together.

use crate::{Plan, Results, Row, Tally};
use jeton_core::schedule::InOrder;

/// Merges each row's jobs in their own order, whatever the order in which they come, so that even
/// the rounding is the same.
pub struct Merger<'a> {
    plan: &'a Plan<'a>,
    /// For each row, the jobs that have come too early, and the tally of the others.
    rows: Vec<(InOrder<Tally>, Tally)>,
    runs: u64,
}

impl<'a> Merger<'a> {
    /// Before any job of `plan`.
    pub fn new(plan: &'a Plan<'a>) -> Self {
        let rows = plan
            .cells
            .iter()
            .map(|cell| (InOrder::new(cell.jobs.start as u64), Tally::default()))
            .collect();
        Self { plan, rows, runs: 0 }
    }

    /// Takes the result of `job`, unless it has it already. Tells whether that finished a row.
    pub fn add(&mut self, job: usize, tally: Tally) -> bool {
        if self.has(job) {
            return false;
        }
        self.runs += tally.runs;
        let (row, _) = self.plan.locate(job);
        let (jobs, merged) = &mut self.rows[row];
        jobs.push(job as u64..job as u64 + 1, tally);
        while let Some(tally) = jobs.pop() {
            merged.merge(tally);
        }
        jobs.merged() == self.plan.cells[row].jobs.end as u64
    }

    fn has(&self, job: usize) -> bool {
        self.rows[self.plan.locate(job).0].0.has(job as u64)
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
        let finished = rows.filter(|(cell, (jobs, _))| jobs.merged() == cell.jobs.end as u64);
        Results::new(self.plan, finished.map(|(cell, (_, tally))| Row::new(cell, tally)).collect())
    }
}
