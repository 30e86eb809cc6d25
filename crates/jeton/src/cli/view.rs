//! `jeton view`.

use super::Exit;
use super::files::Guard;
use super::output::print;
use crate::Workbench;
use crate::view::{Recording, Window};
use anyhow::Context;
use std::io::{BufReader, IsTerminal, Write};
use std::{ffi::OsStr, fs::File, path::PathBuf, process::ExitCode};

/// Watch a saved run in the browser, or export it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  jeton run echo grid:4x3 --trace echo.jsonl\n  jeton view echo.jsonl"
)]
pub struct View {
    /// A file that --trace wrote
    trace: PathBuf,
    /// Run this file for a trace of an algorithm in Python or another language
    #[arg(long, value_name = "FILE")]
    algorithm: Option<String>,
    /// Take only these steps, counted from 1, such as 5000..9000
    #[arg(long, value_name = "FROM..TO")]
    window: Option<Window>,
    /// Save the page here, and open no browser
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save a log for ShiViz, and open no browser
    #[arg(long, value_name = "FILE")]
    shiviz: Option<PathBuf>,
    /// Save a Mermaid sequence diagram, and open no browser
    #[arg(long, value_name = "FILE")]
    mermaid: Option<PathBuf>,
}

impl View {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let mut guard = Guard::new(self.algorithm.as_deref(), [&self.trace]);
        type Export = fn(&Recording) -> crate::Result<String>;
        let exports: [(_, Export); 3] = [
            (guard.claim_if(&self.html)?, |recording| Ok(recording.page())),
            (guard.claim_if(&self.shiviz)?, Recording::shiviz),
            (guard.claim_if(&self.mermaid)?, Recording::mermaid),
        ];
        let workbench = &workbench.with_file(self.algorithm.as_deref())?;
        let name = self.trace.display().to_string();
        let file = File::open(&self.trace).with_context(|| format!("cannot open {name}"))?;
        let window = self.window.unwrap_or(Window::ALL);
        let recording = Recording::read(workbench, BufReader::new(file), window).context(name)?;
        let mut files = Vec::new();
        for (output, export) in exports {
            let Some(output) = output else { continue };
            files.push((output, export(&recording)?));
        }
        for (output, text) in &files {
            output.write_text(text)?;
        }
        if files.is_empty() {
            // The browser reads the page after this process has ended, so it has to stay.
            let draft = tempfile::Builder::new().prefix("jeton-").suffix(".html").tempfile();
            let (mut page, path) = draft.context("cannot write a temporary file")?.keep()?;
            page.write_all(recording.page().as_bytes()).context("cannot write the page")?;
            print(&format!("{}\n", path.display()))?;
            browse(path);
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Opens the browser, unless a script is reading the output. The address is printed in any case.
pub fn browse(address: impl AsRef<OsStr>) {
    if std::io::stdout().is_terminal() && open::that_detached(address).is_err() {
        eprintln!("No browser could be started: open the address above.");
    }
}
