//! `jeton replay`.

use super::Exit;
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
    /// Print one JSON object and nothing else
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let name = self.trace.display().to_string();
        let file = File::open(&self.trace).with_context(|| format!("cannot open {name}"))?;
        let (system, report) =
            workbench.replay(BufReader::new(file)).with_context(|| name.clone())?;
        super::report::conclude(&report, &system.scenario, &name, &[], self.json)
    }
}
