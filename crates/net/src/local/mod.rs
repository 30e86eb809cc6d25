//! A whole cluster on this machine, one process for each node, judged as it runs.
//!
//! A worker tells the parent of each step before that step's messages leave. The parent repeats
//! the steps in the order of the machine's clock on one [`Stepper`](jeton_core::Stepper). That
//! judges the run, checks each message that arrived against the one that was sent, and shows when
//! nothing is left to happen.

mod child;
mod control;
mod merge;
mod parent;
mod worker;

pub use parent::Options;
pub use worker::work;

use jeton_core::report::{Conditions, Finish, Run};
use jeton_core::trace::{Disconnection, Header};
use jeton_core::{Channels, Result, System, Timing, refuse};
use merge::Merge;
use parent::Parent;
use std::io::Write;
use std::time::Instant;

/// The most processes to start. Each needs a file descriptor, of which 1,024 is a common limit.
pub const MAX_NODES: usize = 500;
/// The most connections to make, each of which costs a handshake.
pub const MAX_LINKS: u64 = 10_000;

/// Runs `system` until its workload is served or nothing is left to happen, writing its trace to
/// `trace` and telling `progress` the count of events. No worker outlives the call.
pub fn run(
    system: &System,
    options: &Options,
    trace: Option<&mut dyn Write>,
    progress: &mut dyn FnMut(u64),
) -> Result<Run> {
    let (nodes, links) = (system.scenario.nodes(), system.scenario.network.links());
    if nodes > MAX_NODES || links > MAX_LINKS {
        refuse!(
            "a cluster on one machine has at most {MAX_NODES} nodes and {MAX_LINKS} links, and this has {nodes} and {links}; `jeton run` simulates larger ones"
        );
    }
    if system.scenario.channels != Channels::Fifo {
        refuse!("real links are FIFO; `jeton run` and `jeton check` take --channels unordered");
    }
    options.faults.check(&system.scenario)?;
    let (faults, timing) = (options.faults.any(), system.scenario.timing());
    if faults && timing == Timing::Asynchronous && options.delay.is_zero() {
        refuse!("faults are timed in delays, so --delay-seconds must be above 0");
    }
    let timed = timing == Timing::Bounded;
    let conditions = Conditions { timed, unit_delays: false, early_starts: true, faults };
    let mut header = Header::new(system, conditions, "run over TCP, one process for each node");
    // Their periods are times, which only a timed trace has.
    if timed {
        header.disconnections = Disconnection::all(options.faults);
    }
    let mut merge = Merge::new(system, &header, trace)?;
    let deadline = Instant::now() + options.limit;
    let followed = match merge.stepper.violation() {
        Some(_) => Ok(()),
        None => Parent::new(header, options, &mut merge, deadline)?.run(progress),
    };
    let stopped = match followed {
        Ok(()) => None,
        Err(crate::Error::Input(error)) => return Err(error),
        Err(_) if Instant::now() >= deadline => {
            Some(format!("it was not over after {:?}; raise --max-seconds", options.limit))
        }
        Err(cause) => Some(cause.to_string()),
    };
    let finish = stopped.map_or_else(|| merge.stepper.finish(), Finish::Stopped);
    let unjudged =
        merge.stepper.unjudged_unless_seen("the states of other processes cannot be seen");
    let mut run = merge.stepper.run(finish, conditions);
    run.unjudged.extend(unjudged);
    merge.end(run.finish.clone())?;
    Ok(run)
}
