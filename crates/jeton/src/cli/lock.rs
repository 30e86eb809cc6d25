//! `jeton lock`.

use super::Exit;
use super::cluster::seconds;
use super::node::{CLUSTER_FILE, log};
use crate::Id;
use crate::net::lock::{Client, socket_path};
use crate::net::{self, ClusterFile};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::process::{Command, ExitCode};
use std::{io::ErrorKind, path::PathBuf, time::Duration};

/// Even a free lock takes a round trip or a few, so `-n` waits this long.
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// `EX_TEMPFAIL` of sysexits.h.
const LOST: u8 = 75;

/// Hold the cluster's lock while a command runs
#[derive(clap::Args)]
#[command(
    about = "Hold the cluster's lock while a command runs",
    after_help = "Example:\n  jeton lock -w 30 -- ./migrate.sh --all\n\n\
    The command finds its fencing number in JETON_FENCE.\n\
    Exit codes: the command's own; 1 or that of -E if the wait ran out; 2 bad input or no local\n\
    node; 75 if the cluster stopped, which kills the command; 126 or 127 if it could not start."
)]
pub struct Lock {
    /// Give up after so many seconds; 0 is the same as -n
    #[arg(short, long, visible_alias = "timeout", value_name = "S", value_parser = seconds)]
    wait: Option<Duration>,
    /// Give up after one second
    #[arg(short, long, alias = "nb", conflicts_with = "wait")]
    nonblock: bool,
    /// The exit code on giving up
    #[arg(short = 'E', long, value_name = "CODE", default_value_t = 1)]
    conflict_exit_code: u8,
    /// The file that the local node runs
    #[arg(long, value_name = "FILE", default_value = CLUSTER_FILE)]
    cluster: PathBuf,
    /// The local node's id [default: the first that runs on this machine]
    #[arg(long, value_name = "ID", allow_negative_numbers = true)]
    node: Option<Id>,
    /// The local node's socket, if it was given one
    #[arg(long, value_name = "PATH", conflicts_with_all = ["cluster", "node"])]
    socket: Option<PathBuf>,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Lock {
    pub fn execute(self) -> Exit {
        match self.run(self.connect()?) {
            Ok(code) => Ok(ExitCode::from(code)),
            Err(net::Error::Input(error)) => Err(error.into()),
            Err(lost) => {
                log(&format!("error: the lock is lost: {lost}"));
                Ok(ExitCode::from(LOST))
            }
        }
    }

    fn connect(&self) -> Result<Client> {
        let of_node = |id| socket_path(&self.cluster, id);
        if let Some(socket) = self.socket.clone().or(self.node.map(of_node)) {
            return Ok(Client::connect(&socket)?);
        }
        let sockets: Vec<_> =
            ClusterFile::read(&self.cluster)?.ids().into_iter().map(of_node).collect();
        // A socket that exists and refuses says more than those of other machines, which are absent.
        let tried = sockets.iter().filter(|path| path.exists()).map(|path| Client::connect(path));
        let best = tried.reduce(Result::or).with_context(|| {
            let file = self.cluster.display();
            format!(
                "no node of {file} serves the lock on this machine; start one with `jeton node`"
            )
        });
        Ok(best??)
    }

    fn run(&self, mut client: Client) -> net::Result<u8> {
        let is_short = self.nonblock || self.wait == Some(Duration::ZERO);
        let Some(fence) = client.lock(if is_short { Some(SHORT_WAIT) } else { self.wait })? else {
            return Ok(self.conflict_exit_code);
        };
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env("JETON_FENCE", fence.to_string());
        Ok(client.run(command)?.unwrap_or_else(|cause| {
            log(&format!("error: cannot run {}: {cause}", self.command[0].display()));
            if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }
        }))
    }
}
