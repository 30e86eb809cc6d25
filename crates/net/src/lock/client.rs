//! A client's side of the socket. Its calls block.

use super::GREETING;
use crate::{Error, Result};
use jeton_core::refuse;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{MsgFlags, recv};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How long a node may take to greet, before it has told its own timeout.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);
/// A poll rounds its timeout down to these.
const MILLISECOND: Duration = Duration::from_millis(1);
/// A client waits so long for its grant before it sleeps. Waking an idle processor takes longer than
/// a hand-off.
const SPIN: Duration = Duration::from_micros(200);
const LONGEST_LINE: u64 = 4096;

/// A connection to the local node. Dropping it releases the lock.
pub struct Client {
    stream: BufReader<UnixStream>,
    pub(super) path: PathBuf,
    /// Whether a command that it runs shares the connection.
    pub(super) is_inherited: bool,
    /// A node that is silent for this long is lost.
    timeout: Duration,
    line: String,
}

impl Client {
    /// Connects to the node that serves the lock at `path`.
    pub fn connect(path: &Path) -> Result<Self> {
        // The timeout only bounds a line that stops halfway.
        let timed = |it: UnixStream| it.set_read_timeout(Some(GREETING_TIMEOUT)).map(|()| it);
        match UnixStream::connect(path).and_then(timed) {
            Ok(stream) => Ok(Self {
                stream: BufReader::new(stream),
                path: path.to_owned(),
                is_inherited: true,
                timeout: GREETING_TIMEOUT,
                line: String::new(),
            }),
            Err(cause) => refuse!("no node serves the lock at {}: {cause}", path.display()),
        }
    }

    /// Keeps the connection from a command that it [runs](Self::run), as `flock -o` does.
    pub fn without_inheritance(self) -> Self {
        Self { is_inherited: false, ..self }
    }

    /// Waits for the lock and returns its [fence](crate::MutexGuard::fence). After `wait`, if that
    /// is given, it returns `None` and the connection is closed.
    pub fn lock(&mut self, wait: Option<Duration>) -> Result<Option<u64>> {
        let deadline = wait.and_then(|wait| Instant::now().checked_add(wait));
        // If the node has hung up, the line that it left says why.
        self.socket().write_all(b"lock\n").ok();
        let asked = Instant::now();
        while self.is_quiet() && asked.elapsed() < SPIN {
            std::thread::yield_now();
        }
        let fence = loop {
            match self.next_line(deadline)? {
                Some("alive") => {}
                Some(line) => match line.strip_prefix("held ").map(str::parse) {
                    Some(Ok(fence)) => break fence,
                    _ => refuse!(
                        "the socket is not served by a node of this release: it says {line:?}"
                    ),
                },
                None => {
                    self.socket().shutdown(Shutdown::Both).ok();
                    return Ok(None);
                }
            }
        };
        // If this process was suspended, news of the lock's loss may lie behind the grant.
        self.catch_up()?;
        Ok(Some(fence))
    }

    /// Fails unless the node says now that this client still holds the lock.
    pub(super) fn confirm(&mut self) -> Result<()> {
        self.catch_up()?;
        self.socket().write_all(b"ping\n").ok();
        self.next_line(None).map(drop)
    }

    /// Reads every line that has arrived already.
    fn catch_up(&mut self) -> Result<()> {
        while !self.is_quiet() {
            self.next_line(None)?;
        }
        Ok(())
    }

    /// Whether there is nothing to read.
    fn is_quiet(&self) -> bool {
        let flags = MsgFlags::MSG_PEEK | MsgFlags::MSG_DONTWAIT;
        self.stream.buffer().is_empty()
            && recv(self.socket().as_raw_fd(), &mut [0], flags) == Err(Errno::EAGAIN)
    }

    /// Releases the lock.
    pub fn unlock(&mut self) -> Result<()> {
        self.socket().write_all(b"unlock\n").map_err(|_| ended())
    }

    /// Blocks until the lock that this client holds is lost.
    pub fn failure(&mut self) -> Error {
        loop {
            if let Err(failure) = self.next_line(None) {
                return failure;
            }
        }
    }

    pub(super) fn socket(&self) -> &UnixStream {
        self.stream.get_ref()
    }

    /// The next line after the greeting, unless `deadline` comes first.
    fn next_line(&mut self, deadline: Option<Instant>) -> Result<Option<&str>> {
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let patience = left.map_or(self.timeout, |left| left.min(self.timeout));
            if patience.is_zero() {
                return Ok(None);
            }
            // A blocked read would also wake whenever the node takes a line of this client's.
            let mut socket = [PollFd::new(self.socket().as_fd(), PollFlags::POLLIN)];
            let wait = PollTimeout::try_from(patience + MILLISECOND).unwrap_or(PollTimeout::MAX);
            match if self.stream.buffer().is_empty() { poll(&mut socket, wait) } else { Ok(1) } {
                Ok(0) if patience == self.timeout => {
                    return Err(Error::Stopped(format!(
                        "the local node is silent for {patience:?}"
                    )));
                }
                Ok(0) | Err(Errno::EINTR) => continue,
                _ => {}
            }
            self.line.clear();
            if !matches!((&mut self.stream).take(LONGEST_LINE).read_line(&mut self.line), Ok(1..)) {
                return Err(ended());
            }
            let line = self.line.trim_end();
            if let Some(cause) = line.strip_prefix("lost ") {
                return Err(Error::Stopped(cause.to_owned()));
            }
            match line.strip_prefix(GREETING).and_then(|rest| rest.strip_prefix(' ')?.parse().ok())
            {
                Some(timeout_ms) => self.timeout = Duration::from_millis(timeout_ms),
                None => return Ok(Some(self.line.trim_end())),
            }
        }
    }
}

fn ended() -> Error {
    Error::Stopped("the local node has ended".to_owned())
}
