//! `jeton replay`.

use super::Exit;
use super::files::Guard;
use crate::Workbench;
use anyhow::Context;
use std::{fs::File, io::BufReader, path::PathBuf};

/// Repeat a saved run on today's code and judge it, or say where it diverges
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  jeton run echo grid:4x3 --trace echo.jsonl\n  jeton replay echo.jsonl"
)]
pub struct Replay {
    /// A file that --trace wrote
    trace: PathBuf,
    /// Run this file for a trace of an algorithm in Python or another language
    #[arg(long, value_name = "FILE")]
    algorithm: Option<String>,
    /// Run this file of properties, which judges the run
    #[arg(long, value_name = "FILE.py")]
    properties: Option<String>,
    /// Print one JSON object and nothing else
    #[arg(long)]
    json: bool,
    /// Save the run as one page to watch in a browser
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Replay {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let mut guard = Guard::new(self.algorithm.as_deref(), [&self.trace])
            .reading(self.properties.as_deref());
        let page = super::output::claim_page(&mut guard, &self.html)?;
        let workbench = &workbench
            .with_properties(self.properties.as_deref())?
            .with_file(self.algorithm.as_deref())?;
        let name = self.trace.display().to_string();
        let open = || {
            File::open(&self.trace)
                .map(BufReader::new)
                .with_context(|| format!("cannot open {name}"))
        };
        let (system, report) = workbench.replay(open()?).with_context(|| name.clone())?;
        let saved = page.map_or(anyhow::Ok(()), |page| {
            #[cfg(feature = "pages")]
            page.write_text(&crate::view::page(workbench, open()?)?)?;
            Ok(())
        });
        saved.and(super::report::conclude(&report, &system.scenario, &name, &[], self.json))
    }
}
