//! Times the release binary beside its peers, and prints each figure beside its target.

mod catalogue;
mod checker;
mod commands;
mod communication;
mod etcd;
mod faults;
mod files;
mod harness;
mod mpi;
mod mutex;
#[cfg(unix)]
mod network;
mod protocols;
mod python;
mod raft;
mod simulator;
mod sweep;
mod trees;
mod viewer;

use anyhow::Result;
use clap::Parser;
use harness::Bench;
use std::{path::PathBuf, process::ExitCode};

type Suite = fn(&Bench) -> Result<()>;

const SUITES: &[(&str, Suite)] = &[
    ("simulator", simulator::run),
    ("runs", catalogue::runs),
    ("layers", catalogue::layers),
    ("traces", catalogue::traces),
    ("checks", catalogue::checks),
    ("ghs", trees::beside_echo),
    ("degrees", trees::at_high_degree),
    ("checker", checker::full),
    ("reduction", checker::reduced),
    ("reach", checker::reach),
    ("faults", faults::run),
    ("protocols", protocols::run),
    ("sweep", sweep::sweeps),
    ("search", sweep::searches),
    ("mutex", mutex::run),
    ("communication", communication::run),
    #[cfg(unix)]
    ("network", network::run),
    ("long-runs", raft::long_runs),
    ("figure-8", raft::searches),
    ("etcd", raft::beside_etcd),
    ("python", python::run),
    ("python-sizes", python::small_and_dense),
    ("properties", python::properties),
    ("files", files::beside_peers),
    ("large-files", files::at_ten_times),
    ("commands", commands::run),
    ("viewer", viewer::run),
    ("mpi", mpi::run),
];

/// Time Jeton beside its peers. Exits with 1 if a target is missed.
#[derive(Parser)]
#[command(
    after_help = "Example:\n  cargo build --release && cargo run -p jeton-bench -- simulator --peers DIR"
)]
struct Arguments {
    /// The suites to run [default: all]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(SUITES.iter().map(|(name, _)| name)))]
    suites: Vec<String>,
    /// The folder with the peers' simulators/run, checkers/run, faults/run and locks/run
    #[arg(long, value_name = "DIR")]
    peers: Option<PathBuf>,
    /// The binary to time
    #[arg(long, value_name = "FILE", default_value = "target/release/jeton")]
    jeton: PathBuf,
}

fn main() -> Result<ExitCode> {
    let Arguments { suites, peers, jeton } = Arguments::parse();
    let bench = Bench::new(jeton, peers)?;
    for (name, run) in SUITES
        .iter()
        .filter(|(name, _)| suites.is_empty() || suites.iter().any(|suite| suite == name))
    {
        println!("\n## {name}\n");
        run(&bench)?;
    }
    Ok(if bench.all_met() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
