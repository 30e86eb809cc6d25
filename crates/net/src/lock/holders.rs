//! The holders' file, which keeps a restarted node from serving while an earlier holder survives.
//!
//! It is empty and lies beside the socket. A command's processes share a flock(2) on it, which the
//! kernel keeps for as long as one of them lives, whatever has become of the node.

use jeton_core::{Result, refuse};
use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

fn path(socket: &Path) -> PathBuf {
    socket.canonicalize().as_deref().unwrap_or(socket).with_added_extension("held")
}

/// Counts the caller as a holder until the file is unlocked, or closed by all who have it. There
/// is no file if the socket alone was lent to a container.
pub(super) fn join(socket: &Path) -> Option<File> {
    File::open(path(socket)).ok().filter(|file| file.lock_shared().is_ok())
}

/// Makes the file, and waits at most `patience` until it has no holder.
pub(super) fn outwait(socket: &Path, patience: Duration) -> Result<()> {
    let (path, started) = (path(socket), Instant::now());
    let opened = File::options().append(true).create(true).mode(0o600).open(&path);
    // If the folder takes no file, it takes no socket either, and that is the error to give.
    let Ok(file) = opened else { return Ok(()) };
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if started.elapsed() > patience {
            refuse!(
                "a command that held the lock before this restart still runs; \
                 end the processes that `fuser {}` lists",
                path.display()
            );
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
