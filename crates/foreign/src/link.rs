//! The connection to a child process.

use std::io::{Read, Result, Write};
use std::process::Command;
use std::time::Duration;

pub(crate) trait Link: Read + Write + Send {}
impl<T: Read + Write + Send> Link for T {}

/// Gives `command` a socket for its input and output, since a pipe cannot time out.
#[cfg(unix)]
pub(crate) fn connect(command: &mut Command, timeout: Duration) -> Result<Box<dyn Link>> {
    use std::os::{fd::OwnedFd, unix::net::UnixStream};
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(timeout))?;
    ours.set_write_timeout(Some(timeout))?;
    command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs));
    Ok(Box::new(eager::Eager::new(ours)))
}

#[cfg(not(unix))]
pub(crate) fn connect(_: &mut Command, _: Duration) -> Result<Box<dyn Link>> {
    Err(std::io::Error::other("algorithms in other languages need Unix"))
}

#[cfg(unix)]
mod eager {
    use std::io::{ErrorKind, Read, Result, Write};
    use std::os::unix::net::UnixStream;
    use std::time::{Duration, Instant};

    /// A socket that polls before it sleeps, since waking a core takes longer than most steps.
    pub struct Eager {
        stream: UnixStream,
        polls_from: Instant,
        /// Polls in a row that were in vain, or lost the core to other work.
        failures: u32,
    }

    impl Eager {
        const POLL: Duration = Duration::from_millis(1);
        const MOST_FAILURES: u32 = 3;
        /// Polling then stops for so many times as long as the last failure took.
        const PAUSE: u32 = 32;

        pub fn new(stream: UnixStream) -> Self {
            Self { stream, polls_from: Instant::now(), failures: 0 }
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

    impl Read for Eager {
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

    impl Write for Eager {
        fn write(&mut self, bytes: &[u8]) -> Result<usize> {
            self.stream.write(bytes)
        }

        fn flush(&mut self) -> Result<()> {
            Ok(())
        }
    }
}
