//! Starting, following, killing and restarting the workers.

use super::child::Child;
use super::control::{Assignment, Line, Order, Plan, Report};
use super::merge::Merge;
use crate::clock::wall_time;
use crate::store::Store;
use crate::workload::Step;
use crate::{Error, Key, Result, Timing};
use jeton_core::faults::FaultPlan;
use jeton_core::trace::Header;
use jeton_core::{EventKind, Problem, Rng, Saved, step::guarded};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

/// How to run a cluster on this machine.
pub struct Options<'a> {
    /// Makes the command for one node, which must call [`work`](super::work).
    pub launch: &'a dyn Fn() -> Command,
    /// Makes the folder for the nodes' stores, if they need any, as [`tempfile::tempdir`] does.
    pub make_folder: &'a dyn Fn() -> std::io::Result<tempfile::TempDir>,
    /// Seeds the nodes' choices and their applications. The schedule is the machine's.
    pub seed: u64,
    /// See [`Timing::delay`](crate::Timing::delay).
    pub delay: Duration,
    /// The run stops as inconclusive after this long.
    pub limit: Duration,
    /// What goes wrong. A crash is a SIGKILL, and a restart a new process.
    pub faults: &'a FaultPlan,
}

/// A dead worker is seen at once, so this only has to outlast a machine that is very busy.
const TIMEOUT: Duration = Duration::from_secs(60);
/// One largest delay on a clock that the parent holds.
const HELD_DELAY: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(1);

#[derive(Default)]
struct Node {
    /// None while it is dead.
    child: Option<Child>,
    /// A node has one if it has durable state, or will restart.
    store: Option<PathBuf>,
    /// How many of its processes have been killed.
    life: u64,
    report: Option<Report>,
    /// How many saves its steps so far have needed.
    saves: u64,
}

pub(super) struct Parent<'a, 'm> {
    options: &'a Options<'a>,
    merge: &'a mut Merge<'m>,
    plan: Plan,
    nodes: Vec<Node>,
    /// The crashes and restarts still to come, each with its time and its node.
    faults: VecDeque<(f64, usize, EventKind)>,
    deadline: Instant,
    /// When the run began, by [`wall_time`].
    start: u64,
    /// When the held clock last moved.
    moved: Instant,
    /// Dropped after the workers, whose stores it holds.
    _folder: Option<tempfile::TempDir>,
}

impl<'a, 'm> Parent<'a, 'm> {
    pub fn new(
        header: Header,
        options: &'a Options,
        merge: &'a mut Merge<'m>,
        deadline: Instant,
    ) -> jeton_core::Result<Self> {
        let mut nodes: Vec<_> = header.ids.iter().map(|_| Node::default()).collect();
        let (mut faults, crashes) = (Vec::new(), options.faults.crashes_in_order());
        let system = merge.stepper.system();
        let keeps_state = |node: usize| {
            let mut state = merge.stepper.locals()[node].node.clone();
            let saved = guarded(|| Saved::whole(&mut state, &system.place(node), &system.params));
            saved != Ok(Saved::default())
                || crashes.iter().any(|crash| crash.node == node && crash.restart.is_some())
        };
        let keepers = Vec::from_iter((0..nodes.len()).filter(|&node| keeps_state(node)));
        let folder = (!keepers.is_empty()).then(options.make_folder).transpose();
        let folder = folder.map_err(|cause| {
            jeton_core::Error(format!("cannot make a folder for the stores: {cause}"))
        })?;
        for node in keepers {
            nodes[node].store = folder.as_ref().map(|folder| folder.path().join(node.to_string()));
        }
        for crash in crashes {
            let kind = if crash.restart.is_some() { EventKind::Outage } else { EventKind::Crash };
            faults.push((crash.time, crash.node, kind));
            faults.extend(crash.restart.map(|time| (time, crash.node, EventKind::Restart)));
        }
        faults.sort_by(|a, b| a.0.total_cmp(&b.0));
        let held = header.conditions.timed.then_some(Duration::ZERO);
        let delay = if held.is_some() { HELD_DELAY } else { options.delay };
        let plan = Plan {
            addresses: vec![None; nodes.len()],
            header,
            key: Key::generate(),
            timing: Timing { timeout: TIMEOUT, join_timeout: TIMEOUT, delay },
            seed: options.seed,
            faults: postcard::to_stdvec(options.faults).expect("a plan is plain data"),
            held,
        };
        let (faults, moved) = (faults.into(), Instant::now());
        Ok(Self { options, merge, plan, nodes, faults, deadline, start: 0, moved, _folder: folder })
    }

    /// Runs the cluster until it is over or at rest, telling `progress` the count of events.
    pub fn run(&mut self, progress: &mut dyn FnMut(u64)) -> Result<()> {
        self.spawn(0..self.nodes.len())?;
        self.poll(&Order::Report)?;
        while !self.merge.is_over() && self.reports().any(|report| !report.is_connected) {
            self.ensure_sound()?;
            std::thread::sleep(POLL);
            self.poll(&Order::Report)?;
        }
        while self.faults.front().is_some_and(|fault| fault.0 == 0.0) {
            self.inject()?;
        }
        (self.start, self.moved) = (wall_time(), Instant::now());
        self.tell_all(&Order::Open(self.start))?;
        let mut rng = Rng::new(self.options.seed, "application");
        loop {
            let before = self.merge.events;
            self.merge.awaits_faults = !self.faults.is_empty() || self.is_before_last_fault();
            let has_moved = match self.plan.held {
                Some(now) => self.move_clock(now)?,
                None => self.poll(&Order::Report).map(|()| false)?,
            };
            progress(self.merge.events);
            self.ensure_sound()?;
            if self.merge.is_over() {
                return Ok(());
            }
            let are_idle = self.reports().all(|report| report.is_idle)
                && !(self.merge.is_in_rounds() && self.merge.has_live_nodes());
            if self.faults.is_empty() && are_idle && self.merge.is_silent() {
                let Some((node, request)) = self.merge.stepper.call_at_rest(&mut rng) else {
                    return Ok(());
                };
                let request = self.merge.stepper.system().problem.show_request(&request);
                self.tell(node, &Order::Call(request))?;
            } else if self.merge.events == before && !has_moved {
                std::thread::sleep(POLL);
            }
            if self.is_fault_due() {
                self.inject()?;
            }
            if Instant::now() >= self.deadline {
                return Err(Error::Stopped("its time is up".to_owned()));
            }
        }
    }

    /// Stops the run if a node has failed, unless that has broken a property.
    fn ensure_sound(&mut self) -> Result<()> {
        let Some(failure) = self.reports().find_map(|report| report.failure.clone()) else {
            return Ok(());
        };
        // Under rounds, the others must first catch up with the round in which it failed.
        let patience = Instant::now() + Duration::from_secs(self.merge.is_in_rounds().into());
        self.poll(&Order::Report)?;
        while !self.merge.is_over() && Instant::now() < patience {
            std::thread::sleep(POLL);
            self.poll(&Order::Report)?;
        }
        if self.merge.is_over() { Ok(()) } else { Err(Error::Stopped(failure)) }
    }

    /// Starts a process for each of these `nodes`.
    fn spawn(&mut self, nodes: std::ops::Range<usize>) -> Result<()> {
        for node in nodes.clone() {
            let (command, id) = ((self.options.launch)(), self.plan.header.ids[node]);
            self.nodes[node].child = Some(Child::spawn(command, id, self.deadline)?);
        }
        for node in nodes.clone() {
            self.plan.addresses[node] = Some(self.nodes[node].process().receive()?);
        }
        for node in nodes {
            let assignment: Assignment<_> = (node, self.nodes[node].store.clone(), &self.plan);
            self.nodes[node].process().send(&assignment)?;
        }
        Ok(())
    }

    fn tell(&mut self, node: usize, order: &Order) -> Result<()> {
        self.nodes[node].child.as_mut().map_or(Ok(()), |child| child.send(order))
    }

    fn tell_all(&mut self, order: &Order) -> Result<()> {
        (0..self.nodes.len()).try_for_each(|node| self.tell(node, order))
    }

    /// The latest report of each living node.
    fn reports(&self) -> impl Iterator<Item = &Report> {
        self.nodes.iter().filter_map(|node| node.report.as_ref())
    }

    /// Gives all living nodes an `order` that they answer, and repeats what steps it can.
    fn poll(&mut self, order: &Order) -> Result<()> {
        self.tell_all(order)?;
        (0..self.nodes.len()).try_for_each(|node| self.await_report(node))?;
        if self.merge.is_in_rounds() {
            let next_fault = self.faults.front().map_or(f64::INFINITY, |fault| fault.0);
            return Ok(self.merge.advance_rounds(next_fault)?);
        }
        let known_until = self.reports().map(|report| report.at).min();
        let known_until = known_until.filter(|_| !matches!(order, Order::Pause));
        Ok(self.merge.advance(known_until.unwrap_or(u64::MAX))?)
    }

    fn await_report(&mut self, position: usize) -> Result<()> {
        let node = &mut self.nodes[position];
        while let Some(child) = &mut node.child {
            match child.receive()? {
                Line::Steps(steps, saves) => {
                    node.saves = saves;
                    self.merge.add(position, steps)?;
                }
                Line::Report(report) => {
                    node.report = Some(report);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Polls, and moves the held clock from `now` to the next alarm or fault if every message has
    /// reached its receiver. So no message is late, however slow the machine is.
    fn move_clock(&mut self, now: Duration) -> Result<bool> {
        self.poll(&Order::Pause)?;
        let waiting: usize = self.reports().map(|report| report.waiting).sum();
        let fault = self.faults.front().map(|fault| held_time(fault.0));
        let next = self.reports().filter_map(|report| report.alarm).chain(fault).min();
        let delay_seconds = self.options.delay.as_secs_f64();
        let next = next.filter(|&next| {
            next > now
                && self.merge.stepper.in_transit().count() == waiting
                && (next - now).as_secs_f64() * delay_seconds <= self.moved.elapsed().as_secs_f64()
        });
        if next.is_some() {
            (self.plan.held, self.moved) = (next, Instant::now());
            self.merge.time = next.map(|time| time.as_secs_f64());
        }
        self.tell_all(&Order::Resume(self.plan.held))?;
        Ok(next.is_some())
    }

    fn is_fault_due(&self) -> bool {
        let Some(&(time, node, _)) = self.faults.front() else { return false };
        if self.merge.is_in_rounds() {
            // The node stops short of that round by itself, and is idle once its last is delivered.
            let has_come = self.merge.rounds as f64 >= time || !self.merge.has_live_nodes();
            return has_come && self.nodes[node].report.iter().all(|report| report.is_idle);
        }
        self.has_come(time)
    }

    fn is_before_last_fault(&self) -> bool {
        self.options.faults.last_change().is_some_and(|time| !self.has_come(time))
    }

    fn has_come(&self, time: f64) -> bool {
        let elapsed = Duration::from_nanos(wall_time().saturating_sub(self.start));
        let is_late = || elapsed.div_duration_f64(self.options.delay) >= time;
        self.plan.held.map_or_else(is_late, |now| now >= held_time(time))
    }

    fn inject(&mut self) -> Result<()> {
        match self.faults.pop_front() {
            Some((_, node, EventKind::Restart)) => self.restart(node)?,
            Some((_, node, kind)) => self.kill(node, kind)?,
            None => {}
        }
        self.tell_all(&Order::Resume(self.plan.held))
    }

    /// Sends SIGKILL, whatever the process is doing. The others are left paused.
    fn kill(&mut self, position: usize, kind: EventKind) -> Result<()> {
        let node = &mut self.nodes[position];
        let Some(child) = node.child.take() else { return Ok(()) };
        let (last_words, crash) = (child.last_words(), Step::now(kind));
        // A node tells of its steps before it saves them, and sends nothing until it has. So those
        // that are not on disk have had no effect, and the crash came before them.
        let is_in_doubt = |line: &Line| matches!(line, Line::Steps(_, it) if *it > node.saves);
        let on_disk = match &node.store {
            Some(store) if last_words.iter().any(is_in_doubt) => Store::read(store)?.0.saves(),
            _ => node.saves,
        };
        let count = last_words.len();
        for (index, line) in last_words.into_iter().enumerate() {
            if let Line::Steps(steps, saves) = line
                && (saves <= on_disk || index + 1 < count)
            {
                node.saves = saves;
                self.merge.add(position, steps)?;
            }
        }
        self.merge.add(position, vec![crash])?;
        (node.report, node.life, self.plan.addresses[position]) = (None, node.life + 1, None);
        self.announce(position)?;
        self.poll(&Order::Pause)?;
        if !self.merge.is_in_rounds() {
            self.merge.lose_messages_of_the_dead()?;
        }
        Ok(())
    }

    /// The others are paused while the node recovers, and left so. What they sent before is thus
    /// lost with it, and all that they send afterwards arrives.
    fn restart(&mut self, position: usize) -> Result<()> {
        self.spawn(position..position + 1)?;
        self.tell(position, &Order::Report)?;
        self.await_report(position)?;
        let Node { report, saves, .. } = &self.nodes[position];
        let (found, saves) = (report.as_ref().map_or(0, |report| report.saves), *saves);
        if found != saves {
            let id = self.plan.header.ids[position];
            let cause = format!("node {id} made {saves} saves, and its store has {found}");
            return Err(Error::Stopped(cause));
        }
        self.poll(&Order::Pause)?;
        self.tell(position, &Order::Open(self.start))?;
        self.tell(position, &Order::Pause)?;
        self.await_report(position)?;
        self.announce(position)
    }

    /// Tells the living nodes where `node` now is.
    fn announce(&mut self, node: usize) -> Result<()> {
        let (life, address) = (self.nodes[node].life, self.plan.addresses[node].clone());
        self.tell_all(&Order::Relocate { node, life, address })
    }
}

impl Node {
    fn process(&mut self) -> &mut Child {
        self.child.as_mut().expect("it has just been started")
    }
}

impl Drop for Parent<'_, '_> {
    /// All at once: a survivor would complain of the others.
    fn drop(&mut self) {
        self.nodes.iter_mut().filter_map(|node| node.child.as_mut()).for_each(Child::kill);
    }
}

/// So many largest delays on a held clock.
fn held_time(delays: f64) -> Duration {
    Duration::try_from_secs_f64(delays * HELD_DELAY.as_secs_f64()).unwrap_or(Duration::MAX)
}
