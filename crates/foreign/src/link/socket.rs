//! The link on Unix: one socket, which is polled before each blocking read, since waking a
//! sleeping core takes longer than most steps.

use std::io::{ErrorKind, Read, Result, Write};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::Command;
use std::time::{Duration, Instant};

pub(crate) struct Link {
    stream: UnixStream,
    polls_from: Instant,
    /// How many polls in a row ended with nothing to read.
    failures: u32,
}

impl Link {
    const POLL: Duration = Duration::from_millis(1);
    /// So many failures mean slow handlers or a busy machine, where polling only wastes time.
    const MOST_FAILURES: u32 = 3;
    /// Polling then stops for so many times as long as the last failure took.
    const PAUSE: u32 = 32;

    /// Gives `command` the other end.
    pub fn connect(command: &mut Command, timeout: Duration) -> Result<Self> {
        let (stream, theirs) = UnixStream::pair()?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
        Ok(Self { stream, polls_from: Instant::now(), failures: 0 })
    }

    fn poll(&mut self, buffer: &mut [u8], since: Instant) -> Option<Result<usize>> {
        loop {
            match self.stream.read(buffer) {
                // The child may be waiting for this very core.
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => std::thread::yield_now(),
                read => {
                    self.failures = 0;
                    return Some(read);
                }
            }
            let spent = since.elapsed();
            if spent > Self::POLL {
                self.failures += 1;
                if self.failures >= Self::MOST_FAILURES {
                    self.polls_from = since + spent * Self::PAUSE;
                }
                return None;
            }
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let now = Instant::now();
        if now >= self.polls_from {
            self.stream.set_nonblocking(true)?;
            let polled = self.poll(buffer, now);
            self.stream.set_nonblocking(false)?;
            if let Some(read) = polled {
                return read;
            }
        }
        self.stream.read(buffer)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}
