//! The processes that this one has started, however far down, in whatever group or session.

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgid, getpid};
use std::collections::{HashMap, HashSet};
use std::time::Duration;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Every descendant that is started after this was made. On Linux that includes orphans, such as
/// daemons. Elsewhere an orphan is reached only through a process group that a descendant leads.
pub(super) struct Descendants {
    /// Children from before an exec, as in `tail -f log & exec jeton lock ...`.
    spared: HashSet<Pid>,
}

impl Descendants {
    /// Makes this process the parent of its descendants' orphans, where the system can.
    pub fn adopt() -> nix::Result<Self> {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let all = Self { spared: HashSet::new() };
        let is_childless = waitpid(None, Some(WaitPidFlag::WNOHANG)) == Err(Errno::ECHILD);
        Ok(if is_childless { all } else { Self { spared: all.list() } })
    }

    /// Sends `signal` once to each, and wakes those that are suspended. Tells whether any exists.
    pub fn signal(&self, signal: Signal) -> bool {
        let found = self.list();
        for signal in [signal, Signal::SIGCONT] {
            for &process in &found {
                // A signal to a whole group also reaches what was forked since the listing.
                match getpgid(Some(process)) {
                    Ok(group) if group == process => killpg(group, signal).ok(),
                    Ok(group) if found.contains(&group) && getpgid(Some(group)) == Ok(group) => {
                        None
                    }
                    _ => kill(process, signal).ok(),
                };
            }
        }
        !found.is_empty()
    }

    /// Kills them all and waits until they are gone. One that belongs to another user, as under
    /// sudo(8), cannot be killed and is waited for.
    pub fn kill(&self) {
        const LONGEST_PAUSE: Duration = Duration::from_millis(250);
        let mut pause = Duration::from_micros(500);
        // Children are reaped only between listings, so one that forks and exits cannot hide.
        while self.signal(Signal::SIGKILL) {
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
            let reap = || waitpid(None, Some(WaitPidFlag::WNOHANG));
            while reap().is_ok_and(|status| status != WaitStatus::StillAlive) {}
        }
    }

    fn list(&self) -> HashSet<Pid> {
        let Ok(mut system) = System::new() else { return HashSet::new() };
        let parents_only = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, parents_only);
        let id = |process: sysinfo::Pid| Pid::from_raw(process.as_u32() as i32);
        let mut children = HashMap::<Pid, Vec<Pid>>::new();
        for process in system.processes().values() {
            if let Some(parent) = process.parent() {
                children.entry(id(parent)).or_default().push(id(process.pid()));
            }
        }
        let (mut found, mut parents) = (HashSet::new(), vec![getpid()]);
        while let Some(parent) = parents.pop() {
            let own = children.remove(&parent).into_iter().flatten();
            parents
                .extend(own.filter(|child| !self.spared.contains(child) && found.insert(*child)));
        }
        found
    }
}
