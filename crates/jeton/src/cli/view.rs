//! `jeton view`.

use super::Exit;
use super::files::Guard;
use super::output::print;
use crate::Workbench;
use crate::view::{Recording, Window};
use anyhow::Context;
use std::io::{BufReader, IsTerminal, Write};
use std::{ffi::OsStr, fs::File, path::Path, path::PathBuf, process::ExitCode};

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
    /// Run this file of properties, which judges the run
    #[arg(long, value_name = "FILE.py")]
    properties: Option<String>,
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
        let mut guard = Guard::new(self.algorithm.as_deref(), [&self.trace])
            .reading(self.properties.as_deref());
        type Export = fn(&Recording) -> crate::Result<String>;
        let exports: [(_, Export); 3] = [
            (guard.claim_if(&self.html)?, |recording| Ok(recording.page())),
            (guard.claim_if(&self.shiviz)?, Recording::shiviz),
            (guard.claim_if(&self.mermaid)?, Recording::mermaid),
        ];
        let workbench = &workbench
            .with_properties(self.properties.as_deref())?
            .with_file(self.algorithm.as_deref())?;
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
            let path = keep(&self.trace, &recording.page()).context("cannot write the page")?;
            print(&format!("{}\n", path.display()))?;
            browse(path);
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Puts the `page` of `trace` where a browser can read it after this process has ended.
fn keep(trace: &Path, page: &str) -> std::io::Result<PathBuf> {
    let mut draft = tempfile::Builder::new();
    draft.prefix("jeton-").suffix(".html");
    // A browser that is a snap, as on Ubuntu, sees neither /tmp nor any hidden folder of the home.
    let Some(home) = std::env::home_dir().filter(|home| home.join("snap").is_dir()) else {
        let (mut file, path) = draft.tempfile()?.keep()?;
        return file.write_all(page.as_bytes()).map(|()| path);
    };
    let folder = home.join("jeton-pages");
    std::fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{}.html", trace.file_name().unwrap_or_default().display()));
    let mut file = draft.tempfile_in(folder)?;
    file.write_all(page.as_bytes())?;
    file.persist(&path)?;
    Ok(path)
}

/// Opens the browser, unless a script is reading the output. The address is printed in any case.
pub fn browse(address: impl AsRef<OsStr>) {
    if std::io::stdout().is_terminal() && open::that_detached(address).is_err() {
        eprintln!("No browser could be started: open the address above.");
    }
}
