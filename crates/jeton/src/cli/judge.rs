//! `jeton judge`.

use super::Exit;
use super::files::Guard;
use super::output::Outputs;
use crate::judge::{Log, Merged};
use crate::{Workbench, name_and_value};
use anyhow::{Context, ensure};
use std::{collections::HashSet, fs::File, path::PathBuf};

/// Judge another program's logs with a problem's properties
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  jeton judge mutual-exclusion node-0.jsonl node-1.jsonl --html run.html"
)]
pub struct Judge {
    /// election, spanning-tree, mutual-exclusion, flow-control, rendezvous, order, replication,
    /// consensus, atomic-commit, reliable-broadcast, replicated-log, register, snapshot,
    /// self-stabilisation or repeated-election
    problem: String,
    /// One JSON object a line, in one file or several
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// A setting of the problem, such as winner=largest; may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    params: Vec<(String, String)>,
    #[command(flatten)]
    outputs: Outputs,
}

impl Judge {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let files = self.outputs.claim(&mut Guard::new([], &self.logs))?;
        let mut log = Log::default();
        let mut seen = HashSet::new();
        for path in &self.logs {
            let name = path.display().to_string();
            ensure!(!path.is_dir(), "{name} is a folder; give its files, as {name}/*");
            let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
            let is_new = seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()));
            ensure!(is_new, "{name} is given twice");
            log.read(&name, file)?;
        }
        let notes = log.notes();
        let (params, started) = (self.params.into_iter().collect(), std::time::Instant::now());
        let (Merged { system, mut report }, saved) =
            files.tracing(workbench, |trace| Ok(log.judge(&self.problem, params, trace)?))?;
        report.seconds = started.elapsed().as_secs_f64();
        saved.and(super::report::conclude(
            &report,
            &system.scenario,
            "its logged network",
            &notes,
            self.outputs.json,
        ))
    }
}
