//! Running a command under the lock, so that none of its processes outlives the lock.
//!
//! The caller forks a [supervisor](super::supervisor), which starts the command and listens to the
//! node. So the lock is still watched while the caller is suspended. The caller only passes on
//! signals and lends the terminal. If either of the two dies, the other kills the command.

use super::Client;
use super::descendants::Descendants;
use super::supervisor::{FORWARDED, Report, supervise, unsupervised};
use super::terminal::Terminal;
use crate::{Error, Result};
use nix::sys::signal::{SigHandler, SigSet, SigmaskHow, Signal, signal};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, Pid, fork};
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;

impl Client {
    /// Runs `command` while this client holds the lock, then releases it. Returns the command's
    /// exit code as a shell gives it, or why it could not be started. If the lock is lost, the
    /// command and its descendants are killed and that is the error.
    ///
    /// It forks, and takes over the signals that end a process, so it is for a program that does
    /// nothing else.
    pub fn run(self, command: Command) -> Result<io::Result<u8>> {
        match self.run_supervised(command).map_err(unsupervised)? {
            Some(Report::Exited(code)) => Ok(Ok(code)),
            Some(Report::NotStarted(code)) => Ok(Err(io::Error::from_raw_os_error(code))),
            Some(Report::Lost(cause)) => Err(Error::Stopped(cause)),
            _ => Err(Error::Stopped("the command's supervisor was killed".to_owned())),
        }
    }

    /// The supervisor's last report, unless it died first.
    fn run_supervised(self, mut command: Command) -> io::Result<Option<Report>> {
        // SAFETY: no handler is installed. While SIGCHLD is ignored, exit codes are thrown away.
        unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
        let forwarded: SigSet = FORWARDED.into_iter().filter(|&kind| !is_ignored(kind)).collect();
        let mask = forwarded.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        // SAFETY: setting the signal mask is async-signal-safe.
        unsafe { command.pre_exec(move || Ok(mask.thread_set_mask()?)) };
        let (ours, theirs) = UnixStream::pair()?;
        let descendants = Descendants::adopt()?;
        // SAFETY: the program does nothing else, so no other thread holds a lock of the child's.
        let ForkResult::Parent { child: supervisor } = unsafe { fork() }? else {
            drop(ours);
            catch_unwind(AssertUnwindSafe(|| supervise(self, command, theirs))).ok();
            // SAFETY: this only ends the process, which must not return into the caller's code.
            unsafe { nix::libc::_exit(0) }
        };
        drop((theirs, command));
        let mut to_supervisor = ours.try_clone()?;
        std::thread::spawn(move || {
            while forwarded.wait().is_ok_and(|kind| to_supervisor.write_all(&[kind as u8]).is_ok())
            {
            }
        });
        let mut terminal = None;
        let mut reports = serde_json::Deserializer::from_reader(io::BufReader::new(ours))
            .into_iter()
            .map_while(|report| report.ok());
        let last = reports.find(|report| {
            let &Report::Stopped { group, signal } = report else { return true };
            terminal = terminal.take().or_else(|| Terminal::new(Pid::from_raw(group)));
            if let Some((terminal, signal)) = terminal.as_ref().zip(Signal::try_from(signal).ok()) {
                terminal.command_stopped(signal);
            }
            false
        });
        if last.is_none() {
            descendants.kill();
        }
        waitpid(supervisor, None).ok();
        mask.thread_set_mask()?;
        Ok(last)
    }
}

/// Whether whoever started this process wants `kind` ignored, as nohup(1) does.
fn is_ignored(kind: Signal) -> bool {
    // SAFETY: with no new action, sigaction(2) only fills in the current one.
    unsafe {
        let mut action: nix::libc::sigaction = std::mem::zeroed();
        nix::libc::sigaction(kind as i32, std::ptr::null(), &mut action);
        action.sa_sigaction == nix::libc::SIG_IGN
    }
}
