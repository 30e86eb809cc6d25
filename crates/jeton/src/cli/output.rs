//! Where commands write: standard output, traces and pages, and the progress line.

use super::files::{Guard, Output, is_broken_pipe};
use crate::Workbench;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use jeton_core::text::printable;
use std::io::Write;
use std::path::PathBuf;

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
    pub fn claim(&self, guard: &mut Guard) -> Result<RunFiles> {
        Ok(RunFiles { trace: guard.claim_if(&self.trace)?, page: claim_page(guard, &self.html)? })
    }
}

/// The file of `--html`, if that is given.
pub fn claim_page(guard: &mut Guard, page: &Option<PathBuf>) -> Result<Option<Output>> {
    if page.is_some() && !cfg!(feature = "pages") {
        return Err(crate::Error::left_out("--html", "pages").into());
    }
    guard.claim_if(page)
}

/// Where a run is saved.
#[derive(Default)]
pub struct RunFiles {
    trace: Option<Output>,
    page: Option<Output>,
}

/// Whether the files were written. A command prints its verdict first, and then fails with this.
pub type Saved = Result<()>;

impl RunFiles {
    pub fn are_wanted(&self) -> bool {
        self.trace.is_some() || self.page.is_some()
    }

    /// Calls `make` with somewhere to write a trace, if one is wanted, and saves what it wrote.
    pub fn tracing<T>(
        &self,
        workbench: &Workbench,
        make: impl FnOnce(Option<&mut dyn Write>) -> Result<T>,
    ) -> Result<(T, Saved)> {
        let mut trace = self.trace.as_ref().map(Output::open);
        let (made, drawn) = match &self.page {
            #[cfg(feature = "pages")]
            Some(page) => {
                let mut capture = crate::view::Capture::new(trace.as_mut());
                let made = make(Some(&mut capture))?;
                let text = capture.page(workbench);
                // The two may share a stream, in which the trace comes first.
                trace.iter_mut().try_for_each(Write::flush)?;
                (made, text.map_err(Into::into).and_then(|text| page.write_text(&text)))
            }
            _ => (make(trace.as_mut().map(|trace| trace as _))?, Ok(())),
        };
        Ok((made, trace.map_or(Ok(()), |trace| trace.finish()).and(drawn)))
    }

    /// Saves a run that is judged already, which `record` writes as a trace.
    pub fn save(
        &self,
        workbench: &Workbench,
        record: impl FnOnce(&mut dyn Write) -> crate::Result<()>,
    ) -> Saved {
        self.tracing(workbench, |trace| Ok(trace.map_or(Ok(()), record)?))?.1
    }
}

/// Writes `text` to standard output, made [`printable`]. A reader that has gone away is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(printable(text).as_bytes()).and_then(|()| stdout.flush()) {
        Err(cause) if is_broken_pipe(&cause) => Ok(()),
        printed => printed.context("cannot write the output"),
    }
}

/// Writes `text` to standard error, made [`printable`]. If that is closed, there is nobody to tell.
pub fn eprint(text: &str) {
    let _ = std::io::stderr().write_all(printable(text).as_bytes());
}

/// Writes `value` to standard output as JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Writes `answer` to standard output: as JSON with any `notes`, or else as its `text`. The Python
/// package needs both from one command, and sets a variable to get the text under the key `text`.
pub fn print_answer<A: serde::Serialize>(
    answer: &A,
    notes: Option<&[String]>,
    json: bool,
    text: impl FnOnce() -> String,
) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Whole<'a, A> {
        #[serde(flatten)]
        answer: &'a A,
        #[serde(skip_serializing_if = "Option::is_none")]
        notes: Option<&'a [String]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
    }
    if !json {
        return print(&text());
    }
    let text = std::env::var_os("JETON_TEXT_IN_JSON").map(|_| printable(&text()));
    print_json(&Whole { answer, notes, text })
}

/// A line for each of `notes`.
pub fn note_lines(notes: &[String]) -> String {
    notes.iter().map(|note| format!("note: {note}\n")).collect()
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
            self.0.set_message(printable(&text()));
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// `value` with thousands separated, and at most two decimals unless two digits need more.
pub fn figure(value: f64) -> String {
    let decimals = if value.is_normal() { 1.0 - value.abs().log10().floor() } else { 0.0 };
    match decimals as usize {
        10.. => format!("{value:.1e}"),
        decimals => format!("{:.*}", decimals.max(2), indicatif::HumanFloatCount(value)),
    }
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
        format!("{indent}{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
