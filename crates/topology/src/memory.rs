//! Refusing a job that cannot fit, before it starts.

use jeton_core::{Result, refuse};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// Any machine has this much, so small jobs never ask the system.
const ALWAYS_FITS: u128 = 64 << 20;

/// What is assumed to be free on a system that tells nothing.
const UNKNOWN: u64 = 2 << 30;

/// The bytes that this process could still take: the least of what the machine has free, and what
/// the process's own cgroup and resource limits leave it.
pub fn available_memory() -> u64 {
    let Ok(mut system) = System::new() else { return UNKNOWN };
    system.refresh_memory();
    let machine = free(system.available_memory(), system.total_memory());
    let own = Pid::from_u32(std::process::id());
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
    let Some(process) = system.process(own) else { return machine };
    // Cached files count towards a cgroup's usage, but give way.
    let cgroup = process.cgroup_limits().or_else(|| system.cgroup_limits());
    let cgroup = cgroup.map(|limits| limits.total_memory.saturating_sub(limits.rss));
    cgroup.into_iter().chain(left_by_ulimit(process)).fold(machine, u64::min)
}

/// A system that reports no available memory does not know: this process is running, after all.
fn free(available: u64, total: u64) -> u64 {
    [available, total / 2].into_iter().find(|&bytes| bytes > 0).unwrap_or(UNKNOWN)
}

/// What `ulimit -v` and `ulimit -d` leave. Only Linux enforces them.
#[cfg(target_os = "linux")]
fn left_by_ulimit(process: &Process) -> Option<u64> {
    let limits =
        [(libc::RLIMIT_AS, process.virtual_memory()), (libc::RLIMIT_DATA, process.memory())];
    let left = limits.map(|(resource, used)| {
        let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
        // SAFETY: the call only writes to `limit`.
        unsafe { libc::getrlimit64(resource, &mut limit) };
        limit.rlim_cur.saturating_sub(used)
    });
    left.into_iter().min()
}

#[cfg(not(target_os = "linux"))]
fn left_by_ulimit(_: &Process) -> Option<u64> {
    None
}

/// Refuses `what` if it needs more `bytes` than are available.
pub fn ensure_fits(what: &str, bytes: u128) -> Result<()> {
    if bytes > ALWAYS_FITS {
        let available = u128::from(available_memory());
        if bytes > available {
            let (needed, available) = (size(bytes), size(available));
            refuse!("{what} needs about {needed} of memory, but only {available} is available");
        }
    }
    Ok(())
}

fn size(bytes: u128) -> String {
    match bytes as f64 {
        bytes if bytes < 1e9 => format!("{:.0} MB", bytes / 1e6),
        bytes if bytes < 1e12 => format!("{:.1} GB", bytes / 1e9),
        bytes => format!("{:.1} TB", bytes / 1e12),
    }
}

/// Refuses a stored network that is too large to number or to hold.
pub(crate) fn ensure_network_fits(what: &str, nodes: u128, links: u128) -> Result<()> {
    const MOST: u128 = jeton_core::Network::MAX_LINKS as u128;
    // Two ends of 8 bytes a link and an offset a node, and half as much again to build them.
    ensure_fits(what, nodes.saturating_mul(8).saturating_add(links.saturating_mul(24)))?;
    if nodes > MOST || links > MOST {
        refuse!("{what} is too large: a network has at most {MOST} nodes and as many links");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_report_of_no_memory_counts_as_unknown() {
        let free = [(3, 16), (0, 16), (0, 0)].map(|(free, total)| super::free(free, total));
        assert_eq!(free, [3, 8, super::UNKNOWN]);
    }
}
