//! `jeton node`.

use super::Exit;
use super::output::{eprint, print};
use crate::algorithms::mutex::MutualExclusion;
use crate::net::lock::socket_path;
use crate::net::{self, Cluster, daemon};
use crate::{Error, Id, Problem, Workbench};
use anyhow::ensure;
use std::path::PathBuf;
use std::process::ExitCode;

pub const CLUSTER_FILE: &str = "cluster.toml";

/// Run one node of a cluster file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton node 2 --cluster cluster.toml\n\n\
    A node for mutual exclusion serves `jeton lock`. Any other prints its indications and outputs as JSON lines.\n\
    Exit codes: 0 all have halted or it was told to end, 1 a property is violated, 2 bad input,\n\
    3 the cluster stopped or never formed.")]
pub struct Node {
    /// The node's id in the cluster file
    #[arg(allow_negative_numbers = true)]
    id: Id,
    /// The file that `jeton init` wrote
    #[arg(long, value_name = "FILE", default_value = CLUSTER_FILE)]
    cluster: PathBuf,
    /// Run this file for a cluster of an algorithm in Python or another language
    #[arg(long, value_name = "FILE")]
    algorithm: Option<String>,
    /// Where to listen, such as 0.0.0.0:7100 [default: the node's address]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// Where to serve `jeton lock` [default: beside the cluster file]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Where an algorithm that tolerates crashes keeps its state [default: beside the cluster file]
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
}

impl Node {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let workbench = &workbench.with_file(self.algorithm.as_deref())?;
        let resolve = |name: &str, layers: &[String]| workbench.resolve_stored(name, layers);
        let cluster = Cluster::load_with(&self.cluster, &resolve)?;
        let serves_lock = cluster.system.program.problem == MutualExclusion::NAME
            && cluster.system.scenario.requests.is_none();
        ensure!(
            serves_lock || self.socket.is_none(),
            "--socket is for a node that serves the lock"
        );
        let is_durable = cluster.tolerates_crashes() && !serves_lock;
        ensure!(
            is_durable || self.store.is_none(),
            "--store is for a node that goes on after a crash, and this one stops"
        );
        let beside = || self.cluster.with_extension(format!("{}.store", self.id));
        let store = is_durable.then(|| self.store.clone().unwrap_or_else(beside));
        let seat = match &self.listen {
            Some(address) => cluster.seat_at(self.id, address)?,
            None => cluster.seat(self.id)?,
        };
        let seat = seat.with_notices(log);
        let socket = self.socket.unwrap_or_else(|| socket_path(&self.cluster, self.id));
        let print = |text: &str| print(text).map_err(|cause| Error(format!("{cause:#}")));
        let ended = match serves_lock {
            true => daemon::serve_lock(seat, &socket, log),
            false => daemon::run_workload(seat, store.as_deref(), &print),
        };
        let Err(error) = ended else { return Ok(ExitCode::SUCCESS) };
        let code = match error {
            net::Error::Broken(_) => 1,
            net::Error::Stopped(_) => 3,
            _ => return Err(error.into()),
        };
        log(&format!("error: {error}"));
        Ok(ExitCode::from(code))
    }
}

/// Writes a line to standard error, if that is still open.
pub fn log(line: &str) {
    eprint(&format!("{line}\n"));
}
