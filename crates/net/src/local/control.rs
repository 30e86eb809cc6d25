//! What the parent and its workers tell each other: JSON lines on a socket that is the worker's
//! standard input, so that an algorithm may still print.

use crate::workload::Step;
use crate::{Key, Timing};
use jeton_core::trace::Header;
use jeton_core::{Error, Id, Json};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::Command;
use std::time::{Duration, Instant};

/// A worker says where it listens, and is then given its position and this.
#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub header: Header,
    pub addresses: Vec<String>,
    pub key: Key,
    pub timing: Timing,
    pub seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Answer with a [`Report`].
    Report,
    /// Make this request.
    Call(Json),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    /// The steps since the last report.
    pub steps: Vec<Step>,
    /// Every later step comes after this time.
    pub at: u64,
    /// Whether only a message can make the node act again.
    pub is_idle: bool,
    pub failure: Option<String>,
}

pub(super) fn send(mut socket: &UnixStream, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    socket.write_all(&line)
}

pub(super) fn receive<T: DeserializeOwned>(socket: &mut impl BufRead) -> io::Result<T> {
    let mut line = String::new();
    socket.read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

/// A worker's process, which ends when this is dropped.
pub(super) struct Child {
    id: Id,
    process: std::process::Child,
    socket: BufReader<UnixStream>,
    deadline: Instant,
}

impl Child {
    pub fn spawn(mut command: Command, id: Id, deadline: Instant) -> Result<Self, Error> {
        let spawned = UnixStream::pair().and_then(|(ours, theirs)| {
            let process = command.stdin(OwnedFd::from(theirs)).stdout(io::stderr()).spawn()?;
            Ok(Self { id, process, socket: BufReader::new(ours), deadline })
        });
        spawned.map_err(|cause| Error(format!("cannot start the process of node {id}: {cause}")))
    }

    pub fn send(&mut self, value: &impl Serialize) -> Result<(), String> {
        let socket = self.socket.get_ref();
        let timed = self.time_left().and_then(|left| socket.set_write_timeout(Some(left)));
        timed.and_then(|()| send(socket, value)).map_err(|_| self.lost())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        let socket = self.socket.get_ref();
        let timed = self.time_left().and_then(|left| socket.set_read_timeout(Some(left)));
        timed.and_then(|()| receive(&mut self.socket)).map_err(|_| self.lost())
    }

    fn time_left(&self) -> io::Result<Duration> {
        // The margin keeps a timeout from coming just before the deadline.
        let left = self.deadline.checked_duration_since(Instant::now());
        Ok(left.ok_or(ErrorKind::TimedOut)? + Duration::from_millis(20))
    }

    fn lost(&mut self) -> String {
        self.kill();
        let status =
            self.process.wait().map_or_else(|cause| cause.to_string(), |it| it.to_string());
        format!("the process of node {} ended ({status})", self.id)
    }

    pub fn kill(&mut self) {
        // It fails only if the process has ended already.
        self.process.kill().ok();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
        self.process.wait().ok();
    }
}
