//! A whole cluster on this machine, one process for each node, judged as it runs.
//!
//! The parent keeps asking every worker for its new steps, and repeats them in the order of the
//! machine's clock on one [`Stepper`](jeton_core::Stepper). That judges the run, checks
//! each message that arrived against the one that was sent, and shows when nothing is left to happen.

mod control;
mod merge;
mod worker;

pub use worker::work;

use crate::{Key, Timing};
use control::{Child, Order, Plan};
use jeton_core::report::{Conditions, Finish, Run};
use jeton_core::trace::Header;
use jeton_core::{Channels, Problem, Result, Rng, System, refuse};
use merge::Merge;
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

/// The most processes to start. Each needs a file descriptor, of which 1,024 is a common limit.
pub const MAX_NODES: usize = 500;
/// The most connections to make, each of which costs a handshake.
pub const MAX_LINKS: u64 = 10_000;
/// A dead worker is seen at once, so this only has to outlast a machine that is very busy.
const TIMEOUT: Duration = Duration::from_secs(60);
const CONDITIONS: Conditions =
    Conditions { timed: false, unit_delays: false, early_starts: true, faults: false };

/// How to run a cluster on this machine.
pub struct Options<'a> {
    /// Makes the command for one node, which must call [`work`].
    pub launch: &'a dyn Fn() -> Command,
    /// Seeds the nodes' choices and their applications. The schedule is the machine's.
    pub seed: u64,
    /// See [`Timing::delay`].
    pub delay: Duration,
    /// The run stops as inconclusive after this long.
    pub limit: Duration,
}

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
    let header = Header::new(system, CONDITIONS, "run over TCP, one process for each node");
    let mut merge = Merge::new(system, &header, trace)?;
    let deadline = Instant::now() + options.limit;
    let stopped = match merge.stepper.violation() {
        Some(_) => None,
        None => {
            let spawn = |&id| Child::spawn((options.launch)(), id, deadline);
            let mut children = header.ids.iter().map(spawn).collect::<Result<Vec<_>>>()?;
            let followed = introduce(&mut children, header, options)
                .map_err(Interruption::Stopped)
                .and_then(|()| follow(&mut children, &mut merge, options, progress));
            // All at once: a survivor would complain of the others.
            children.iter_mut().for_each(Child::kill);
            match followed {
                Ok(()) => None,
                Err(Interruption::Stopped(_)) if Instant::now() >= deadline => {
                    Some(format!("it was not over after {:?}; raise --max-seconds", options.limit))
                }
                Err(Interruption::Stopped(cause)) => Some(cause),
                Err(Interruption::Refused(error)) => return Err(error),
            }
        }
    };
    let finish = stopped.map_or_else(|| merge.stepper.finish(), Finish::Stopped);
    let unjudged =
        merge.stepper.unjudged_unless_seen("the states of other processes cannot be seen");
    let mut run = merge.stepper.run(finish, CONDITIONS);
    run.unjudged.extend(unjudged);
    merge.end(run.finish.clone())?;
    Ok(run)
}

enum Interruption {
    Stopped(String),
    Refused(jeton_core::Error),
}

fn introduce(children: &mut [Child], header: Header, options: &Options) -> Result<(), String> {
    let addresses = children.iter_mut().map(Child::receive).collect::<Result<_, _>>()?;
    let timing = Timing { timeout: TIMEOUT, join_timeout: TIMEOUT, delay: options.delay };
    let plan = Plan { header, addresses, key: Key::generate(), timing, seed: options.seed };
    children.iter_mut().enumerate().try_for_each(|(position, child)| child.send(&(position, &plan)))
}

fn follow(
    children: &mut [Child],
    merge: &mut Merge,
    options: &Options,
    progress: &mut dyn FnMut(u64),
) -> Result<(), Interruption> {
    use Interruption::{Refused, Stopped};
    let mut rng = Rng::new(options.seed, "application");
    let mut failure = None;
    loop {
        let is_last_round = failure.is_some();
        children.iter_mut().try_for_each(|child| child.send(&Order::Report)).map_err(Stopped)?;
        let (mut known_until, mut are_idle) = (u64::MAX, true);
        for (node, child) in children.iter_mut().enumerate() {
            let report: control::Report = child.receive().map_err(Stopped)?;
            known_until = known_until.min(report.at);
            are_idle &= report.is_idle;
            failure = failure.or(report.failure);
            merge.add(node, report.steps);
        }
        let before = merge.events;
        merge.advance(known_until).map_err(Refused)?;
        progress(merge.events);
        if merge.is_over() {
            return Ok(());
        }
        // A node that fails has usually broken a property, which one more round brings to light.
        if let Some(failure) = &failure {
            if is_last_round {
                return Err(Stopped(failure.clone()));
            }
        } else if are_idle && merge.is_silent() {
            let Some((node, request)) = merge.stepper.call_at_rest(&mut rng) else { return Ok(()) };
            let request = merge.stepper.system().problem.show_request(&request);
            children[node].send(&Order::Call(request)).map_err(Stopped)?;
        } else if merge.events == before {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
