//! Running a command under the lock, so that it cannot outlive the lock.
//!
//! The command gets a process group of its own, led by a guardian that kills the group if this
//! process dies. Both inherit the connection to the node, as flock(1)'s command inherits its file.
//! So if this process never says `unlock`, the lock stays held until the last of them is gone.

use super::Client;
use super::terminal::Terminal;
use crate::{Error, Result};
use nix::sys::signal::{SigHandler, Signal, killpg, signal};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, dup};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::task::Poll;
use tokio::signal::unix::SignalKind;
use tokio::sync::oneshot;

/// The signals that are passed on to the command.
const FORWARDED: [Signal; 4] = [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM];

impl Client {
    /// Runs `command` while this client holds the lock, then releases it. Returns the command's
    /// exit code as a shell gives it, or why it could not be started. If the lock is lost, the
    /// command is killed and that is the error.
    ///
    /// It takes over the signals that end a process, so it is for a program that does nothing else.
    pub fn run(mut self, mut command: Command) -> Result<io::Result<u8>> {
        let broken = |cause| Error::Stopped(format!("cannot watch over the command: {cause}"));
        let mut socket = self.socket().try_clone().map_err(broken)?;
        let mut guardian = guardian(&socket).map_err(broken)?;
        let group = Pid::from_raw(guardian.id() as i32);
        let inherited = dup(&socket).map_err(|cause| broken(cause.into()))?;
        let spawned = command.process_group(group.as_raw()).spawn();
        drop(inherited);
        let child = match spawned {
            Ok(child) => Pid::from_raw(child.id() as i32),
            Err(cause) => return Ok(Err(cause)),
        };
        let (lose, lost) = oneshot::channel();
        std::thread::spawn(move || lose.send(self.failure()));
        let ended = crate::block_on(follow(child, group, lost))?.map_err(broken)?;
        if ended.is_undisturbed {
            // What the command left in the background goes on, without the lock.
            guardian.kill().ok();
            socket.write_all(b"unlock\n").ok();
        } else {
            killpg(group, Signal::SIGKILL).ok();
        }
        guardian.wait().ok();
        ended.failure.map_or(Ok(Ok(ended.code)), Err)
    }
}

/// Leads a new process group, and kills it when its standard input is closed.
fn guardian(socket: &UnixStream) -> io::Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
    shell.stdin(Stdio::piped()).stdout(OwnedFd::from(socket.try_clone()?)).stderr(Stdio::null());
    let stops = [Signal::SIGTSTP, Signal::SIGTTIN, Signal::SIGTTOU];
    // SAFETY: between fork and exec this only calls signal(2), which is async-signal-safe.
    unsafe {
        shell.pre_exec(move || {
            let mut ignored = FORWARDED.into_iter().chain(stops);
            Ok(ignored.try_for_each(|kind| signal(kind, SigHandler::SigIgn).map(drop))?)
        })
    };
    shell.spawn()
}

struct Ended {
    code: u8,
    /// Whether the command ended by itself.
    is_undisturbed: bool,
    failure: Option<Error>,
}

/// Waits for `child`, passing signals on to its `group` and killing that if the lock is `lost`.
async fn follow(child: Pid, group: Pid, mut lost: oneshot::Receiver<Error>) -> io::Result<Ended> {
    let listen = |kind| tokio::signal::unix::signal(SignalKind::from_raw(kind as i32));
    let mut changes = listen(Signal::SIGCHLD)?;
    let mut signals = FORWARDED.into_iter().map(listen).collect::<io::Result<Vec<_>>>()?;
    let terminal = Terminal::new(group);
    let (mut is_undisturbed, mut failure) = (true, None);
    loop {
        match waitpid(child, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED))? {
            WaitStatus::Exited(_, code) => {
                return Ok(Ended { code: code as u8, is_undisturbed, failure });
            }
            WaitStatus::Signaled(_, by, _) => {
                return Ok(Ended { code: 128 + by as u8, is_undisturbed: false, failure });
            }
            WaitStatus::Stopped(_, by) => terminal.iter().for_each(|it| it.command_stopped(by)),
            _ => {}
        }
        let next_signal = std::future::poll_fn(|cx| {
            let arrived = signals.iter_mut().position(|signal| signal.poll_recv(cx).is_ready());
            arrived.map_or(Poll::Pending, |index| Poll::Ready(FORWARDED[index]))
        });
        let to_send = tokio::select! {
            _ = changes.recv() => continue,
            kind = next_signal => kind,
            Ok(cause) = &mut lost, if failure.is_none() => {
                failure = Some(cause);
                Signal::SIGKILL
            }
        };
        is_undisturbed = false;
        killpg(group, to_send).ok();
        killpg(group, Signal::SIGCONT).ok();
    }
}
