//! One simulated run, from its options to its report, and the replay of a trace.

use crate::words::{non_negative, parse_words};
use crate::{FaultOptions, Setup, Workbench};
use jeton_core::network::{End, Labels};
use jeton_core::report::Report;
use jeton_core::trace::{Disconnection, Header, Reader, Recorder, replay};
use jeton_core::{Error, Json, Move, Port, Program, Result, Scenario, System};
use jeton_sim::{Delay, Limits, Options, Progress, Watchers};
use std::io::{BufRead, Write};
use std::time::Instant;

/// What `jeton run` takes. It parses from the same words: `"echo grid:4x3 --delay unit".parse()`.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct RunSpec {
    /// An algorithm from `jeton list`, or your own .py file or ./executable
    pub algorithm: String,
    /// A file, or ring:8, path:5, star:6, tree:20, complete:5, grid:4x3, torus:9x9, hypercube:4,
    /// random:100,400
    pub network: String,
    /// The scenario.
    #[command(flatten)]
    pub setup: Setup,
    /// The schedule.
    #[command(flatten)]
    pub options: RunOptions,
}

/// The options that schedule a simulated run.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Schedule", about = None, long_about = None)]
pub struct RunOptions {
    /// How long messages take: uniform:A..B, unit or weight
    #[arg(long, default_value_t)]
    pub delay: Delay,
    /// Stop as inconclusive after so many events [default: 1,000,000 + 8n(n+m)(1 + requests)]
    #[arg(long, value_name = "N")]
    pub max_events: Option<u64>,
    /// Stop as inconclusive after so many seconds
    #[arg(long, value_name = "S", default_value_t = Limits::DEFAULT_SECONDS, value_parser = non_negative)]
    pub max_seconds: f64,
    /// What goes wrong.
    #[command(flatten)]
    pub faults: FaultOptions,
}

impl std::str::FromStr for RunSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_words(text.split_whitespace())
    }
}

impl RunSpec {
    /// The run of `program`, in place of the algorithm and layers that are named.
    pub fn prepare(&self, program: &Program) -> Result<Prepared> {
        let RunSpec { network, setup, options, .. } = self;
        let mut loaded = setup.load(program, network, options.delay == Delay::Weight)?;
        let notes = std::mem::take(&mut loaded.notes);
        let names = loaded.names.take().filter(|_| setup.lists_parents);
        let system = System::new(program, setup.scenario(program, loaded)?)?;
        let options = options.for_scenario(&system.scenario, setup.seed)?;
        Ok(Prepared { system, options, notes, names })
    }
}

impl RunOptions {
    /// The simulator's options for the run of `scenario` with this `seed`.
    pub fn for_scenario(&self, scenario: &Scenario, seed: u64) -> Result<Options> {
        let limits = Limits { events: self.max_events, seconds: self.max_seconds };
        Ok(Options { seed, delay: self.delay, faults: self.faults.faults(scenario)?, limits })
    }
}

/// A run that is ready to be made.
pub struct Prepared {
    /// What runs, and where.
    pub system: System,
    /// How it is scheduled.
    pub options: Options,
    /// What the user should know about the network, a line each.
    pub notes: Vec<String>,
    /// What a file calls its nodes, kept only for a run that lists its tree.
    pub names: Option<Labels>,
}

impl Prepared {
    /// The names of its nodes, or else their ids, and the links that `parent_ports` make a tree of.
    pub fn take_tree(&mut self, parent_ports: &[Json]) -> (Labels, Vec<End>) {
        let upwards = |(node, port): (u32, &Json)| {
            Some(End { node, port: Port::new(port.as_u64()? as usize) })
        };
        let ids = || self.system.scenario.ids.iter().map(ToString::to_string).collect();
        let names = self.names.take().unwrap_or_else(ids);
        (names, (0..).zip(parent_ports).filter_map(upwards).collect())
    }
}

impl Workbench {
    /// Simulates and judges the run that `spec` describes.
    pub fn run(&self, spec: &RunSpec) -> Result<Report> {
        self.run_prepared(&self.prepare(spec)?, None, &mut |_| {})
    }

    /// Builds the network and the system of `spec`, or says what is wrong with it.
    pub fn prepare(&self, spec: &RunSpec) -> Result<Prepared> {
        spec.prepare(&self.program_for(&spec.algorithm, &spec.setup)?)
    }

    /// Simulates and judges a prepared run, writing its trace to `trace` if there is one.
    pub fn run_prepared(
        &self,
        Prepared { system, options, .. }: &Prepared,
        trace: Option<&mut dyn Write>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Report> {
        let started = Instant::now();
        let run = if let Some(output) = trace {
            let origin =
                format!("simulated with seed {} and delay {}", options.seed, options.delay);
            let mut header = Header::new(system, options.conditions(), origin);
            header.disconnections = Disconnection::all(&options.faults);
            let mut recorder = Recorder::new(system, &header, output)?;
            let mut record = |step: &Move, time| recorder.record(step, Some(time));
            let watchers = Watchers { moves: Some(&mut record), progress: Some(progress) };
            let run = self.simulate(system, options, watchers)?;
            recorder.end(run.finish.clone())?;
            run
        } else {
            self.simulate(system, options, Watchers { moves: None, progress: Some(progress) })?
        };
        let seconds = started.elapsed().as_secs_f64();
        Ok(Report { seconds, ..Report::new(system, &run)? })
    }

    /// Repeats `trace` on today's code and judges it afresh, or says where it diverges.
    pub fn replay(&self, mut trace: impl BufRead) -> Result<(System, Report)> {
        self.replay_from(&mut trace)
    }

    fn replay_from(&self, trace: &mut dyn BufRead) -> Result<(System, Report)> {
        let (header, lines) = Reader::new(trace)?;
        let system = self.system_of(&header).map_err(|cause| {
            Error(format!("{cause} (jeton view shows a trace without running it)"))
        })?;
        let started = Instant::now();
        let run = replay(&system, header.conditions, lines)
            .map_err(|cause| crate::foreign::explain_divergence(&system.program, cause))?;
        let seconds = started.elapsed().as_secs_f64();
        let report = Report { seconds, ..Report::new(&system, &run)? };
        Ok((system, report))
    }
}
