//! The node's side of the socket.

use super::GREETING;
use crate::{Error, Mutex, Result, Seat};
use jeton_core::refuse;
use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, send};
use std::fs::{self, Permissions};
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{UnixListener, UnixStream, unix::pipe::Receiver};
use tokio::time::sleep;

/// Longer than any line of the protocol.
const LONGEST_LINE: u64 = 64;
const RETRY: Duration = Duration::from_millis(50);

/// A node that lends its end of the cluster's [`Mutex`] to local clients.
pub struct Server {
    mutex: Arc<Mutex>,
    listener: UnixListener,
    path: PathBuf,
    timeout: Duration,
}

impl Server {
    /// Starts the node in `seat`, with a socket at `path` that only this user can reach. It first
    /// waits for any command that held the lock through an earlier node at `path`.
    pub fn start(seat: Seat, path: &Path) -> Result<Self> {
        if fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket())
            && std::os::unix::net::UnixStream::connect(path)
                .is_err_and(|cause| cause.kind() == io::ErrorKind::ConnectionRefused)
        {
            // Left by a node that was killed. If it cannot be removed, binding says so.
            fs::remove_file(path).ok();
        }
        let timeout = seat.cluster.timing.timeout;
        super::holders::outwait(path, timeout)?;
        let mutex = Arc::new(Mutex::start(seat)?);
        let bound = UnixListener::bind(path).and_then(|listener| {
            fs::set_permissions(path, Permissions::from_mode(0o600)).map(|()| listener)
        });
        match bound {
            Ok(listener) => Ok(Self { mutex, listener, path: path.to_owned(), timeout }),
            Err(cause) => {
                refuse!(
                    "cannot serve the lock at {}: {cause}; give another --socket",
                    path.display()
                )
            }
        }
    }

    /// Serves clients until the cluster stops, and calls `ready` once every node is present.
    pub async fn serve(&self, ready: impl FnOnce()) -> Error {
        let accept = async {
            loop {
                match self.listener.accept().await.and_then(|(stream, _)| for_reading(stream)) {
                    Ok(stream) => {
                        _ = tokio::spawn(attend(self.mutex.clone(), stream, self.timeout))
                    }
                    // Out of file descriptors, most likely. Clients that leave will free some.
                    Err(_) => sleep(RETRY).await,
                }
            }
        };
        let watch = async {
            if self.mutex.member.opened().await.is_ok() {
                ready();
            }
            self.mutex.failure().await
        };
        let failure = tokio::select! { failure = watch => failure, never = accept => never };
        self.stop(&failure.to_string()).await;
        failure
    }

    /// Stops the whole cluster, giving the other nodes and all clients `cause`.
    pub async fn stop(&self, cause: &str) {
        self.mutex.member.stop(cause).await;
        tokio::task::yield_now().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

/// `stream`, polled for reading alone. Otherwise the node would wake each time that its client takes
/// a line, only to learn that there is room to write.
fn for_reading(stream: UnixStream) -> io::Result<Receiver> {
    Receiver::from_owned_fd_unchecked(stream.into_std()?.into())
}

async fn attend(mutex: Arc<Mutex>, stream: Receiver, timeout: Duration) {
    let (writer, mut reader) = (stream.as_raw_fd(), BufReader::new(stream));
    let is_engaged = AtomicBool::new(false);
    say(writer, &format!("{GREETING} {}", timeout.as_millis()));
    let heartbeats = async {
        loop {
            sleep(timeout / 4).await;
            if is_engaged.load(Relaxed) {
                say(writer, "alive");
            }
        }
    };
    let failure = tokio::select! {
        biased;
        failure = mutex.failure() => Some(failure),
        ended = converse(&mutex, &mut reader, writer, &is_engaged) => ended.err(),
        never = heartbeats => never,
    };
    if let Some(failure) = failure {
        say(writer, &format!("lost {}", failure.to_string().replace('\n', " ")));
    }
}

/// Never waits: the line is dropped if the client's buffer is full.
fn say(writer: RawFd, line: &str) -> bool {
    send(writer, format!("{line}\n").as_bytes(), MsgFlags::empty()) != Err(Errno::EAGAIN)
}

async fn converse(
    mutex: &Mutex,
    reader: &mut BufReader<Receiver>,
    writer: RawFd,
    is_engaged: &AtomicBool,
) -> Result<()> {
    let mut line = Vec::new();
    while read(reader, &mut line).await && line.trim_ascii() == b"lock" {
        is_engaged.store(true, Relaxed);
        let guard = tokio::select! {
            biased;
            guard = mutex.lock() => guard?,
            // A client that speaks or leaves while it waits has given up.
            _ = reader.fill_buf() => break,
        };
        // Heartbeats fill the buffer of a suspended waiter, which must still get its grant.
        let grant = format!("held {}", guard.fence());
        while !say(writer, &grant) {
            sleep(RETRY).await;
        }
        // A command shares the connection, so a stray write must not release the lock.
        while read(reader, &mut line).await && line.trim_ascii() != b"unlock" {
            if line.trim_ascii() == b"ping" {
                say(writer, "alive");
            }
        }
        is_engaged.store(false, Relaxed);
    }
    Ok(())
}

async fn read(reader: &mut BufReader<Receiver>, line: &mut Vec<u8>) -> bool {
    line.clear();
    reader.take(LONGEST_LINE).read_until(b'\n', line).await.is_ok_and(|length| length > 0)
}
