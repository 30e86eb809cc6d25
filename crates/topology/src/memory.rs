//! Refusing a job that cannot fit, before it starts.

use jeton_core::{Result, refuse};

/// Any machine has this much, so small jobs never ask the system.
const ALWAYS_FITS: u128 = 64 << 20;

/// The bytes that this process could still take, within its container's limit if it has one.
pub fn available_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let container =
        system.cgroup_limits().map(|limit| limit.total_memory.saturating_sub(limit.rss));
    system.available_memory().min(container.unwrap_or(u64::MAX))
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
