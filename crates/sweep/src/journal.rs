//! Finished jobs on disk, so that an interrupted sweep goes on where it stopped.

use crate::plan::Cell;
use crate::{Merger, Plan, Tally};
use jeton_check::JournalFile;
use jeton_core::Result;
use jeton_core::trace::Wiring;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// A [`JournalFile`] with a line for each finished job of a sweep.
pub struct Journal<'a> {
    plan: &'a Plan<'a>,
    file: JournalFile,
    /// The fingerprint of each row.
    rows: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
struct Line<T> {
    row: u64,
    first_run: u64,
    tally: T,
}

impl<'a> Journal<'a> {
    /// Opens or starts the journal at `path`, and gives `merger` the jobs of `plan` that it holds.
    /// Jobs count only if their options, their network and the `build` of the program are the same.
    pub fn open(path: &Path, plan: &'a Plan, build: &str, merger: &mut Merger) -> Result<Self> {
        let rows = plan.fingerprints(build);
        let cells: HashMap<u64, &Cell> = rows.iter().copied().zip(&plan.cells).collect();
        let file = JournalFile::open(path, |Line::<Tally> { row, first_run, tally }| {
            if let Some(cell) = cells.get(&row)
                && let Some(job) = cell.jobs.clone().nth((first_run / cell.runs_per_job) as usize)
                && plan.locate(job).1 == (first_run..first_run.saturating_add(tally.runs))
            {
                merger.add(job, tally);
            }
        })?;
        Ok(Self { plan, file, rows })
    }

    /// Adds the result of `job`.
    pub fn record(&mut self, job: usize, tally: &Tally) -> Result<()> {
        let (row, runs) = self.plan.locate(job);
        self.file.append(&Line { row: self.rows[row], first_run: runs.start, tally })
    }

    /// Deletes the file.
    pub fn remove(self) -> Result<()> {
        self.file.remove()
    }
}

impl Plan<'_> {
    /// For each row, a number that covers its options, its network and the `build` of the program.
    pub fn fingerprints(&self, build: &str) -> Vec<u64> {
        self.cells.iter().map(|cell| fingerprint(cell, build)).collect()
    }
}

fn fingerprint(cell: &Cell, build: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (build, cell.command(cell.seed(0))).hash(&mut hasher);
    if !cell.source.generated {
        let contents = (Wiring::of(&cell.source.network), &cell.source.own_ids);
        format!("{contents:?}").hash(&mut hasher);
    }
    hasher.finish()
}
