//! Lending the terminal to a command that runs in a process group of its own.

use nix::sys::signal::{SigSet, Signal, killpg};
use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};
use std::fs::File;

/// The controlling terminal. The command gets it only when it tries to use it, so that the rest
/// of a pipeline keeps it otherwise. Dropping this takes it back.
pub(super) struct Terminal {
    device: File,
    group: Pid,
}

impl Terminal {
    pub fn new(group: Pid) -> Option<Self> {
        Some(Self { device: File::open("/dev/tty").ok()?, group })
    }

    /// Acts as if the command, which `signal` has stopped, were in this process's own job.
    pub fn command_stopped(&self, signal: Signal) {
        if signal == Signal::SIGSTOP {
            return;
        }
        if signal == Signal::SIGTSTP || !self.pass(getpgrp(), self.group) {
            self.pass(self.group, getpgrp());
            // The shell sees the job stop, and this call returns when the job is continued.
            killpg(getpgrp(), signal).ok();
        }
        killpg(self.group, Signal::SIGCONT).ok();
    }

    /// Gives the terminal to the group `to`, if the group `from` has it.
    fn pass(&self, from: Pid, to: Pid) -> bool {
        // Otherwise a process in the background is stopped for trying.
        let stop = SigSet::from(Signal::SIGTTOU);
        stop.thread_block().ok();
        let passed = tcgetpgrp(&self.device) == Ok(from) && tcsetpgrp(&self.device, to).is_ok();
        stop.thread_unblock().ok();
        passed
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.pass(self.group, getpgrp());
    }
}
