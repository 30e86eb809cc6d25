//! Where commands write: standard output, files and the progress line.

use crate::{Workbench, view::Capture};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// The outputs of a command that judges a run.
#[derive(clap::Args)]
#[command(next_help_heading = "Output", about = None, long_about = None)]
pub struct Outputs {
    /// Print one JSON object and nothing else
    #[arg(long)]
    pub json: bool,
    /// Save the run as a trace, for replay and view
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Save the run as one page to watch in a browser
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

impl Outputs {
    /// Refuses to write over any of `inputs`.
    pub fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let outputs = || self.trace.iter().chain(&self.html);
        inputs.into_iter().try_for_each(|input| {
            outputs().try_for_each(|output| keep_apart(input.as_ref(), output))
        })
    }

    /// Calls `make` with somewhere to write a trace, if one is wanted, and saves what it wrote.
    pub fn tracing<T>(
        &self,
        workbench: &Workbench,
        make: impl FnOnce(Option<&mut dyn Write>) -> Result<T>,
    ) -> Result<T> {
        let Some(html) = &self.html else { return self.saving_trace(make) };
        self.trace.iter().try_for_each(|trace| keep_apart(trace, html))?;
        let (made, page) = self.saving_trace(|file| {
            let mut capture = Capture::new(file);
            Ok((make(Some(&mut capture))?, capture.page(workbench)))
        })?;
        page?.iter().try_for_each(|page| write_text(html, page))?;
        Ok(made)
    }

    fn saving_trace<T>(&self, make: impl FnOnce(Option<&mut dyn Write>) -> Result<T>) -> Result<T> {
        match &self.trace {
            Some(path) => write_file(path, |file| make(Some(file))),
            None => make(None),
        }
    }
}

/// Refuses an `output` that would replace `other`, an input or another output.
pub fn keep_apart(other: &Path, output: &Path) -> Result<()> {
    let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let name = output.display();
    ensure!(
        place(other) != place(output),
        "{name} is named twice and would be lost; choose another name"
    );
    Ok(())
}

/// Saves `text` as [`write_file`] would.
pub fn write_text(path: &Path, text: &str) -> Result<()> {
    let failure = || format!("cannot write {}", path.display());
    write_file(path, |file| file.write_all(text.as_bytes()).with_context(failure))
}

/// Writes `text` to standard output. A reader that has gone away is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = Pipe(std::io::stdout().lock());
    stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
        .context("cannot write the output")
}

/// An output that takes everything once its reader has gone away.
struct Pipe<W>(W);

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(done: std::io::Result<T>, otherwise: T) -> std::io::Result<T> {
    done.or_else(|error| (error.kind() == ErrorKind::BrokenPipe).then_some(otherwise).ok_or(error))
}

/// Writes `value` to standard output as JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Writes `report` to standard output: as JSON with its `notes`, or else as its `text`.
pub fn print_report<R: serde::Serialize>(
    report: &R,
    notes: &[String],
    json: bool,
    text: impl FnOnce() -> String,
) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Noted<'a, R> {
        #[serde(flatten)]
        report: &'a R,
        notes: &'a [String],
    }
    if json { print_json(&Noted { report, notes }) } else { print(&printable(&text())) }
}

/// Lets `write` fill the file at `path`, which keeps its old contents unless all goes well.
pub fn write_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let failure = || format!("cannot write {}", path.display());
    let fill = |file: &File| -> Result<T> {
        let mut buffered = BufWriter::with_capacity(1 << 16, Pipe(file));
        let made = write(&mut buffered)?;
        buffered.flush().with_context(failure)?;
        Ok(made)
    };
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A pipe or a device cannot be replaced.
        return fill(&File::create(path).with_context(failure)?);
    }
    let target =
        path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(failure)?;
    let folder = target.parent().unwrap_or(&target);
    let draft =
        tempfile::Builder::new().prefix(".jeton-").make_in(folder, |path| File::create_new(path));
    let draft = draft.with_context(failure)?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions()).with_context(failure)?;
    }
    let made = fill(draft.as_file())?;
    draft.persist(&target).with_context(failure)?;
    Ok(made)
}

/// A line on standard error that shows, on a terminal only, once the work has taken a while.
pub struct ProgressLine(ProgressBar);

impl ProgressLine {
    const QUIET_SECONDS: f64 = 0.5;

    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{elapsed} {wide_msg}").expect("a valid template");
        Self(ProgressBar::no_length().with_style(style))
    }

    pub fn show(&self, text: impl FnOnce() -> String) {
        if !self.0.is_hidden() && self.0.elapsed().as_secs_f64() > Self::QUIET_SECONDS {
            self.0.set_message(text());
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// `text` without the control characters that could drive a terminal. Lines and tabs stay.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// `value` with thousands separated and at most two decimals.
pub fn figure(value: f64) -> String {
    format!("{:.2}", indicatif::HumanFloatCount(value))
}

/// "1 node", "2 nodes".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// `rows` with each column but the last padded to one width.
pub fn columns(indent: &str, rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let padded = rows.iter().filter(|row| column + 1 < row.len());
        padded.map(|row| row[column].chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<String> =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        format!("{indent}{}\n", printable(cells.join("  ").trim_end()))
    };
    rows.iter().map(line).collect()
}
