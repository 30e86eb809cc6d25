//! A worker's process, as its parent sees it.

use super::control::{Line, receive, send};
use jeton_core::{Error, Id};
use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, BufReader, ErrorKind};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::Command;
use std::time::{Duration, Instant};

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

    pub fn send(&mut self, value: &impl Serialize) -> crate::Result<()> {
        let socket = self.socket.get_ref();
        let timed = self.time_left().and_then(|left| socket.set_write_timeout(Some(left)));
        timed.and_then(|()| send(socket, value)).map_err(|_| self.lost())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> crate::Result<T> {
        let socket = self.socket.get_ref();
        let timed = self.time_left().and_then(|left| socket.set_read_timeout(Some(left)));
        timed.and_then(|()| receive(&mut self.socket)).map_err(|_| self.lost())
    }

    fn time_left(&self) -> io::Result<Duration> {
        // The margin keeps a timeout from coming just before the deadline.
        let left = self.deadline.checked_duration_since(Instant::now());
        Ok(left.ok_or(ErrorKind::TimedOut)? + Duration::from_millis(20))
    }

    fn lost(&mut self) -> crate::Error {
        self.kill();
        let status =
            self.process.wait().map_or_else(|cause| cause.to_string(), |it| it.to_string());
        crate::Error::Stopped(format!("the process of node {} ended ({status})", self.id))
    }

    /// Kills the process, and returns the whole lines that it had written.
    pub fn last_words(mut self) -> Vec<Line> {
        self.lost();
        // Not to the end of the stream: a process that it has started may hold that open.
        self.socket.get_ref().set_nonblocking(true).ok();
        std::iter::from_fn(|| receive(&mut self.socket).ok()).collect()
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
