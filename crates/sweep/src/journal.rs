//! Finished jobs on disk, so that an interrupted sweep goes on where it stopped.

use crate::plan::Cell;
use crate::{Merger, Plan, Tally};
use jeton_core::trace::Wiring;
use jeton_core::{Error, Result, refuse};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

const HEADER: &str = "{\"jeton_journal\":1}\n";

/// A file of JSON lines: a header, then a line for each finished job. It is only ever added to.
pub struct Journal<'a> {
    plan: &'a Plan<'a>,
    path: PathBuf,
    file: File,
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
        let failure = |cause: std::io::Error| unusable(path, cause);
        let file = File::options().read(true).append(true).create(true).open(path);
        let file = file.map_err(failure)?;
        if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            refuse!("another sweep is writing {}", path.display());
        }
        let mut start = Vec::new();
        (&file).take(HEADER.len() as u64).read_to_end(&mut start).map_err(failure)?;
        if !HEADER.as_bytes().starts_with(&start) {
            refuse!("{} is no journal of this version of Jeton; name another", path.display());
        }
        (&file).write_all(&HEADER.as_bytes()[start.len()..]).map_err(failure)?;
        let rows = plan.cells.iter().map(|cell| fingerprint(cell, build)).collect();
        let journal = Self { plan, path: path.into(), file, rows };
        journal.restore(merger).map_err(failure)?;
        Ok(journal)
    }

    fn restore(&self, merger: &mut Merger) -> std::io::Result<()> {
        let cells: HashMap<u64, &Cell> = self.rows.iter().copied().zip(&self.plan.cells).collect();
        let (mut reader, mut text) = (BufReader::new(&self.file), Vec::new());
        while reader.read_until(b'\n', &mut text)? > 0 {
            // A line that an interruption tore is skipped, and its job done again.
            if let Ok(Line::<Tally> { row, first_run, tally }) = serde_json::from_slice(&text)
                && let Some(cell) = cells.get(&row)
                && let Some(job) = cell.jobs.clone().nth((first_run / cell.runs_per_job) as usize)
                && self.plan.locate(job).1 == (first_run..first_run.saturating_add(tally.runs))
            {
                merger.add(job, tally);
            }
            if !text.ends_with(b"\n") {
                (&self.file).write_all(b"\n")?;
                break;
            }
            text.clear();
        }
        Ok(())
    }

    /// Adds the result of `job`.
    pub fn record(&mut self, job: usize, tally: &Tally) -> Result<()> {
        let (row, runs) = self.plan.locate(job);
        let line = Line { row: self.rows[row], first_run: runs.start, tally };
        let text = serde_json::to_string(&line).expect("a tally is plain data") + "\n";
        self.file.write_all(text.as_bytes()).map_err(|cause| unusable(&self.path, cause))
    }

    /// Deletes the file.
    pub fn remove(self) -> Result<()> {
        std::fs::remove_file(&self.path).map_err(|cause| unusable(&self.path, cause))
    }
}

fn unusable(path: &Path, cause: std::io::Error) -> Error {
    Error(format!("cannot use the journal {}: {cause}", path.display()))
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
