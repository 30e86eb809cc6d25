//! `jeton cluster`, and the hidden command that is each of its nodes.

use super::Exit;
use super::files::Guard;
use super::output::{Outputs, ProgressLine, counted};
use crate::net::{Timing, local};
use crate::report::Report;
use crate::{FaultOptions, Setup, System, Workbench};
use anyhow::Context;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

/// Run one process for each node over TCP on this machine, and judge the run
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  jeton cluster ricart-agrawala complete:4 --requests 20 --trace run.jsonl\n  \
    jeton cluster paxos complete:5 --crash 2@1.5..4"
)]
pub struct Cluster {
    /// An algorithm from `jeton list`
    algorithm: String,
    /// A file, or ring:8, path:5, star:6, tree:20, complete:5, grid:4x3, ...
    network: String,
    /// How long one largest delay lasts, for timers, faults and the application's pauses [default: 0.01]
    #[arg(long, value_name = "S", value_parser = seconds)]
    delay_seconds: Option<Duration>,
    /// Stop as inconclusive after so many seconds
    #[arg(long, value_name = "S", default_value = "60", value_parser = seconds)]
    max_seconds: Duration,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    faults: FaultOptions,
    #[command(flatten)]
    outputs: Outputs,
}

impl Cluster {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let properties = self.setup.properties.as_deref();
        let files = self
            .outputs
            .claim(&mut Guard::new([&*self.algorithm], [&self.network]).reading(properties))?;
        let workbench = &workbench.with_properties(properties)?.with_file(Some(&self.algorithm))?;
        let program = workbench.resolve(&self.algorithm, &self.setup.layers)?;
        let mut loaded = self.setup.load(&program, &self.network, false)?;
        let notes = std::mem::take(&mut loaded.notes);
        let system = System::new(&program, self.setup.scenario(&program, loaded)?)?;
        // This very program, so that the nodes know the algorithms that it has added.
        let executable = std::env::current_exe().context("cannot find this program's own file")?;
        let launch = || {
            let mut command = Command::new(&executable);
            command.arg("cluster-node");
            command
        };
        let make_folder = || {
            let mut handler = super::interrupt::handler().map_err(std::io::Error::other)?;
            tempfile::tempdir().inspect(|folder| handler.folders.push(folder.path().into()))
        };
        let options = local::Options {
            launch: &launch,
            make_folder: &make_folder,
            seed: self.setup.seed,
            delay: self.delay_seconds.unwrap_or(Timing::default().delay),
            limit: self.max_seconds,
            faults: &self.faults.faults(&system.scenario)?,
        };
        let (line, started) = (ProgressLine::new(), Instant::now());
        let mut progress = |events| line.show(|| counted(events, "event"));
        let (report, saved) = files.tracing(workbench, |trace| {
            let run = local::run(&system, &options, trace, &mut progress)?;
            Ok(Report { seconds: started.elapsed().as_secs_f64(), ..Report::new(&system, &run)? })
        })?;
        drop(line);
        let (network, json) = (&self.network, self.outputs.json);
        saved.and(super::report::conclude(&report, &system.scenario, network, &notes, json))
    }
}

pub fn work(workbench: &Workbench) -> Exit {
    // The header comes from the command that started this process, where the user named any file.
    local::work(&|header| {
        workbench
            .with_properties(header.properties.as_deref())?
            .with_file(Some(&header.algorithm))?
            .system_of(header)
    })?;
    Ok(ExitCode::SUCCESS)
}

/// A length of time, typed in seconds.
pub fn seconds(text: &str) -> Result<Duration, String> {
    const LONGEST: f64 = 1e8;
    match text.trim().parse() {
        Ok(seconds @ 0.0..=LONGEST) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("give a number of seconds from 0 to {LONGEST}")),
    }
}
