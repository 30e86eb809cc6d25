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
use std::{io::ErrorKind, path::PathBuf, time::Duration, time::Instant};

/// Even a free lock takes a round trip or a few, so `-n` waits this long.
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// `EX_TEMPFAIL` of sysexits.h.
const LOST: u8 = 75;

/// Hold the cluster's lock while a command runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton lock -w 30 -- ./migrate.sh --all\n\n\
    The command finds its fencing number in JETON_FENCE.\n\
    Exit codes: the command's own; 1 or that of -E if the wait ran out; 2 bad input or no local\n\
    node; 75 if the cluster stopped, which kills the command; 126 or 127 if it could not start.")]
pub struct Lock {
    /// Give up after so many seconds; 0 is the same as -n
    #[arg(short, long, visible_alias = "timeout", value_name = "S", value_parser = seconds)]
    wait: Option<Duration>,
    /// Give up after one second
    #[arg(short, long, aliases = ["nb", "nonblocking"])]
    nonblock: bool,
    /// The exit code on giving up
    #[arg(short = 'E', long, value_name = "CODE", default_value_t = 1)]
    conflict_exit_code: u8,
    /// Has no effect, since the lock is always exclusive
    #[arg(short = 'x', long, short_alias = 'e')]
    exclusive: bool,
    /// Do not let the command inherit the connection to the node
    #[arg(short = 'o', long)]
    close: bool,
    /// Say how long the wait took, or that it ran out
    #[arg(long)]
    verbose: bool,
    /// Run this text with $SHELL -c
    #[arg(short = 'c', long = "command", value_name = "TEXT", conflicts_with = "words")]
    script: Option<OsString>,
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
    #[arg(value_name = "COMMAND", required_unless_present = "script", trailing_var_arg = true)]
    words: Vec<OsString>,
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
        let (wait, started) = (if is_short { Some(SHORT_WAIT) } else { self.wait }, Instant::now());
        let fence = client.lock(wait)?;
        if self.verbose {
            let outcome = if fence.is_some() { "got the lock" } else { "gave up on the lock" };
            log(&format!("jeton: {outcome} after {:.6} seconds", started.elapsed().as_secs_f64()));
        }
        let Some(fence) = fence else { return Ok(self.conflict_exit_code) };
        let words = match &self.script {
            Some(script) => {
                let shell = std::env::var_os("SHELL").filter(|shell| !shell.is_empty());
                &vec![shell.unwrap_or("/bin/sh".into()), "-c".into(), script.clone()]
            }
            None => &self.words,
        };
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env("JETON_FENCE", fence.to_string());
        let client = if self.close { client.without_inheritance() } else { client };
        Ok(client.run(command)?.unwrap_or_else(|cause| {
            log(&format!("error: cannot run {}: {cause}", words[0].display()));
            if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }
        }))
    }
}
