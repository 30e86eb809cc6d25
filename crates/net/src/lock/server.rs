//! The node's side of the socket.

use super::GREETING;
use crate::{Error, Mutex, Result, Seat};
use jeton_core::refuse;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::{ReadHalf, WriteHalf};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::sleep;

/// Longer than any line of the protocol.
const LONGEST_LINE: u64 = 64;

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
                match self.listener.accept().await {
                    Ok((stream, _)) => {
                        tokio::spawn(attend(self.mutex.clone(), stream, self.timeout));
                    }
                    // Out of file descriptors, most likely. Clients that leave will free some.
                    Err(_) => sleep(Duration::from_millis(50)).await,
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

async fn attend(mutex: Arc<Mutex>, mut stream: UnixStream, timeout: Duration) {
    let (reader, writer) = stream.split();
    let is_engaged = AtomicBool::new(false);
    if writer.writable().await.is_err() {
        return;
    }
    say(&writer, &format!("{GREETING} {}", timeout.as_millis()));
    let heartbeats = async {
        loop {
            sleep(timeout / 4).await;
            if is_engaged.load(Relaxed) {
                say(&writer, "alive");
            }
        }
    };
    let failure = tokio::select! {
        biased;
        failure = mutex.failure() => Some(failure),
        ended = converse(&mutex, BufReader::new(reader), &writer, &is_engaged) => ended.err(),
        never = heartbeats => never,
    };
    if let Some(failure) = failure {
        say(&writer, &format!("lost {}", failure.to_string().replace('\n', " ")));
    }
}

/// Never waits: the line is dropped if the client's buffer is full.
fn say(writer: &WriteHalf, line: &str) -> bool {
    let written = writer.try_write(format!("{line}\n").as_bytes());
    !written.is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock)
}

async fn converse(
    mutex: &Mutex,
    mut reader: BufReader<ReadHalf<'_>>,
    writer: &WriteHalf<'_>,
    is_engaged: &AtomicBool,
) -> Result<()> {
    let mut line = Vec::new();
    while read(&mut reader, &mut line).await && line.trim_ascii() == b"lock" {
        is_engaged.store(true, Relaxed);
        let guard = tokio::select! {
            biased;
            guard = mutex.lock() => guard?,
            // A client that speaks or leaves while it waits has given up.
            _ = reader.fill_buf() => break,
        };
        // Heartbeats fill the buffer of a suspended waiter, which must still get its grant.
        let grant = format!("held {}", guard.fence());
        while !say(writer, &grant) && writer.writable().await.is_ok() {}
        // A command shares the connection, so a stray write must not release the lock.
        while read(&mut reader, &mut line).await && line.trim_ascii() != b"unlock" {
            if line.trim_ascii() == b"ping" {
                say(writer, "alive");
            }
        }
        is_engaged.store(false, Relaxed);
    }
    Ok(())
}

async fn read(reader: &mut BufReader<ReadHalf<'_>>, line: &mut Vec<u8>) -> bool {
    line.clear();
    reader.take(LONGEST_LINE).read_until(b'\n', line).await.is_ok_and(|length| length > 0)
}
