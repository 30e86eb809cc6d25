//! Merging the results of numbered jobs in their own order, whatever the order in which threads or
//! machines finish them. The total is then the same on any number of either.

use std::collections::BTreeMap;
use std::ops::Range;

/// Results that wait for those of earlier jobs. A job covers a range of numbers.
pub struct InOrder<T> {
    next: u64,
    waiting: BTreeMap<u64, (u64, T)>,
}

impl<T> InOrder<T> {
    /// Before any result, of jobs that begin at `first`.
    pub fn new(first: u64) -> Self {
        Self { next: first, waiting: BTreeMap::new() }
    }

    /// Takes the `result` of `job`.
    pub fn push(&mut self, job: Range<u64>, result: T) {
        self.waiting.insert(job.start, (job.end, result));
    }

    /// The next result, if it has come.
    pub fn pop(&mut self) -> Option<T> {
        let (end, result) = self.waiting.remove(&self.next)?;
        self.next = end;
        Some(result)
    }

    /// The first number whose result has not been popped.
    pub fn merged(&self) -> u64 {
        self.next
    }

    /// Whether the result of the job that begins at `first` has come.
    pub fn has(&self, first: u64) -> bool {
        first < self.next || self.waiting.contains_key(&first)
    }

    /// The results that have come too early, in order.
    pub fn waiting(&self) -> impl Iterator<Item = &T> {
        self.waiting.values().map(|(_, result)| result)
    }
}
