//! The event loop, with watchers and limits. It is compiled once, for nodes of any type.

use crate::limits::{Limiter, OUT_OF_MEMORY};
use crate::nodes::{AnyNodes, InBatch, Nodes, TestInvariants, test_invariants};
use crate::queue::{CALL, Pending};
use crate::scheduler::{Scheduler, Stream};
use crate::site::Site;
use crate::{Options, Progress, Watchers};
use jeton_core::property::Unjudged;
use jeton_core::report::{Finish, Run};
use jeton_core::temporal::Tracker;
use jeton_core::{Algorithm, System, Timing, Violation};
use jeton_core::{
    Debt, Envelope, Error, Move, Node, Outcome, Port, Problem, Record, Result, Scenario,
};
use std::collections::BTreeSet;

/// Why the loop ends before the run is complete.
pub(crate) enum Interruption {
    Broke(Violation),
    Limit(String),
    Watcher(Error),
    /// A deferred cross-check fails, in a step that has yet to be found.
    FailedInBulk,
}

pub(crate) type Going<T = ()> = Result<T, Box<Interruption>>;

pub(crate) struct Simulation<'s, 'a, 'w> {
    pub nodes: &'s mut dyn AnyNodes<'a>,
    pub scenario: &'a Scenario,
    pub options: &'s Options,
    watchers: &'s mut Watchers<'w>,
    limiter: Limiter,
    /// The events after which deferred cross-checks are next made, in case the run has no end.
    next_bulk_check: u64,
    tracker: Tracker,
    /// False while the nodes choose their first states or compute a round.
    is_observable: bool,
    rounds: Option<u64>,
    pub fault_stream: Stream,
    /// Apart from the other, which a plain run does not draw from.
    pub crash_stream: Stream,
    pub in_batch: InBatch,
    /// Whether the message being dropped is lost with its sender.
    pub is_lost_with_sender: bool,
    pub has_detector: bool,
    pub suspected: BTreeSet<(usize, Port)>,
}

/// How the loop ended: with the goals of formulas still owed, and the run but for its problem.
type Ended = (Going<Vec<Debt>>, Run);

/// Runs `system` until it rests, serves its workload, breaks a property or reaches a limit.
pub fn simulate<N: Node>(system: &System<N>, options: &Options, watchers: Watchers) -> Result<Run> {
    simulate_with(system, options, watchers, None)
}

/// [`simulate`] for a bare algorithm, whose invariants are then judged without erasing its states.
pub fn simulate_bare<A: Algorithm>(
    system: &System<A>,
    options: &Options,
    watchers: Watchers,
) -> Result<Run> {
    let mut test: Option<TestInvariants<A>> = None;
    let (judged, own) = (system.formulas.iter(), A::INVARIANTS.iter());
    if const { !A::INVARIANTS.is_empty() }
        && judged.map(|it| it.property).eq(own.map(|it| it.property))
    {
        test = Some(test_invariants);
    }
    simulate_with(system, options, watchers, test)
}

fn simulate_with<N: Node>(
    system: &System<N>,
    options: &Options,
    mut watchers: Watchers,
    test_invariants: Option<TestInvariants<N>>,
) -> Result<Run> {
    /// A smaller run has its records in the cache, where a cross-check in each step costs little.
    const FEWEST_NODES_TO_DEFER: usize = 1000;
    let node_bytes = size_of::<N>() + size_of::<Site<Record<N>>>();
    // Without crashes, a breach of a cross-check lasts.
    let mut defers_cross_checks = <N::Problem as Problem>::CROSS_CHECKS_IN_BULK
        && system.scenario.nodes() >= FEWEST_NODES_TO_DEFER
        && options.faults.crashes.is_empty()
        && watchers.moves.is_none();
    options.faults.check(&system.scenario)?;
    jeton_topology::ensure_fits("this run", system.scenario.nodes() as u128 * node_bytes as u128)?;
    loop {
        let scheduler = Scheduler::new(&system.program, &system.scenario, options)?;
        let mut nodes = Nodes::new(system, scheduler, defers_cross_checks);
        nodes.test_invariants = test_invariants;
        let mut simulation =
            Simulation::new(&mut nodes, &system.scenario, options, &mut watchers, system.tracker());
        simulation.has_detector = system.program.entry.detector.is_some();
        let ended = simulation.play(system.any_first_state);
        if let Some(judged) = nodes.judge(ended.0.is_ok()) {
            return conclude(judged, ended, system.unjudged());
        }
        defers_cross_checks = false;
    }
}

fn conclude(
    (outcome, debts): (Outcome, Vec<Debt>),
    (ended, run): Ended,
    mut unjudged: Vec<Unjudged>,
) -> Result<Run> {
    let finish = match ended.map_err(|interruption| *interruption) {
        Ok(goals) => Finish::owing([debts, goals].concat()),
        Err(Interruption::Broke(violation)) => Finish::Broke(violation),
        Err(Interruption::Limit(limit)) => Finish::Stopped(limit),
        Err(Interruption::Watcher(error)) => return Err(error),
        Err(Interruption::FailedInBulk) => unreachable!("such a run is repeated"),
    };
    unjudged.extend(run.unjudged);
    Ok(Run { finish, outcome, unjudged, ..run })
}

impl<'s, 'a, 'w> Simulation<'s, 'a, 'w> {
    fn new(
        nodes: &'s mut dyn AnyNodes<'a>,
        scenario: &'a Scenario,
        options: &'s Options,
        watchers: &'s mut Watchers<'w>,
        tracker: Tracker,
    ) -> Self {
        Self {
            nodes,
            scenario,
            options,
            watchers,
            limiter: Limiter::new(options.limits, scenario),
            next_bulk_check: 16 * (scenario.nodes() as u64 + scenario.network.links()),
            tracker,
            is_observable: true,
            rounds: None,
            fault_stream: Stream::new(options.seed, "faults"),
            crash_stream: Stream::new(options.seed, "crashes"),
            in_batch: InBatch::default(),
            is_lost_with_sender: false,
            has_detector: false,
            suspected: BTreeSet::new(),
        }
    }

    fn play(mut self, any_first_state: bool) -> Ended {
        let ended =
            self.build_nodes().and_then(|()| self.begin(any_first_state)).and_then(|()| self.run());
        let is_cut_off = self.nodes.is_served();
        let mut ended = ended.map(|()| Vec::new());
        if ended.is_ok() && self.tracker.has_formulas() {
            let events = self.nodes.scheduler().events;
            self.nodes.view(&InBatch::default(), &mut |state, _| {
                let owed = self.tracker.conclude(state, events, is_cut_off);
                ended = owed.map_err(|violation| Interruption::Broke(violation).into());
            });
        }
        let scheduler = self.nodes.scheduler();
        let run = Run {
            finish: Finish::Completed(Vec::new()),
            counts: scheduler.counter.counts(),
            events: scheduler.events,
            time: scheduler.time_of(scheduler.last_delivery),
            outcome: Outcome::default(),
            conditions: self.options.conditions(),
            rounds: self.rounds,
            unjudged: self.tracker.unjudged(is_cut_off),
        };
        (ended, run)
    }

    fn cross_check_in_bulk(&mut self) -> Going {
        self.next_bulk_check = self.next_bulk_check.saturating_mul(2);
        if self.nodes.passes_cross_checks() {
            Ok(())
        } else {
            Err(Interruption::FailedInBulk.into())
        }
    }

    fn build_nodes(&mut self) -> Going {
        const BETWEEN_INSPECTIONS: usize = 1 << 12;
        let nodes = self.scenario.nodes();
        for first in (0..nodes).step_by(BETWEEN_INSPECTIONS) {
            self.limiter.inspect(0).map_or(Ok(()), |limit| Err(Interruption::Limit(limit)))?;
            self.nodes
                .build(nodes.min(first + BETWEEN_INSPECTIONS))
                .map_err(Interruption::Broke)?;
        }
        Ok(())
    }

    /// Time 0: first states, early crashes, every start, then each application plans its first call.
    fn begin(&mut self, any_first_state: bool) -> Going {
        if any_first_state {
            self.is_observable = false;
            (0..self.scenario.nodes()).try_for_each(|node| self.handle(node, Pending::Init))?;
            self.is_observable = true;
        }
        self.judge_state()?;
        self.plan_crashes()?;
        if self.scenario.timing() == Timing::Rounds {
            self.nodes.scheduler().pending.add(0, 0, Pending::Tick);
        } else {
            let may_be_dead = self.nodes.scheduler().has_crashes;
            for node in self.scenario.initiators.iter().map(|&node| node as usize) {
                if !(may_be_dead && self.nodes.status(node).is_crashed()
                    || self.nodes.has_overflowed())
                {
                    self.handle(node, Pending::Start)?;
                }
            }
        }
        if self.nodes.scheduler().has_application {
            (0..self.scenario.nodes()).for_each(|node| self.nodes.plan_call(node));
        }
        Ok(())
    }

    fn run(&mut self) -> Going {
        let is_plain = !self.options.faults.affects_links();
        loop {
            if self.nodes.has_overflowed() {
                return Err(Interruption::Limit(OUT_OF_MEMORY.to_owned()).into());
            }
            let scheduler = self.nodes.scheduler();
            let (events, pending_tick) = (scheduler.events, scheduler.pending.next_tick());
            let may_end = scheduler.now >= scheduler.earliest_end;
            if events >= self.tracker.next {
                self.judge_state()?;
            }
            if may_end && self.nodes.is_served() {
                return Ok(());
            }
            match (self.nodes.next_arrival(), pending_tick) {
                (Some(tick), _) if pending_tick.is_none_or(|later| tick <= later) => {
                    self.advance(tick)?;
                    let is_watched =
                        self.watchers.moves.is_some() || self.tracker.wants_every_state();
                    if is_plain && !is_watched {
                        self.nodes.deliver(self.limiter.next_inspection.min(self.tracker.next));
                        self.goes_on()?;
                    } else {
                        self.deliver_batch(is_watched)?;
                    }
                }
                (_, Some(tick)) => {
                    self.advance(tick)?;
                    self.handle_pending()?;
                }
                _ if self.nodes.call_at_rest() => {}
                _ => return Ok(()),
            }
        }
    }

    fn advance(&mut self, tick: u64) -> Going {
        let scheduler = self.nodes.scheduler();
        if scheduler.events >= self.limiter.next_inspection {
            if let Some(progress) = &mut self.watchers.progress {
                progress(Progress {
                    events: scheduler.events,
                    time: scheduler.time_of(scheduler.now),
                });
            }
            if let Some(limit) = self.limiter.inspect(scheduler.events) {
                return Err(Interruption::Limit(limit).into());
            }
        }
        scheduler.now = tick;
        if scheduler.events >= self.next_bulk_check { self.cross_check_in_bulk() } else { Ok(()) }
    }

    pub fn goes_on(&mut self) -> Going {
        self.nodes
            .scheduler()
            .violation
            .take()
            .map_or(Ok(()), |it| Err(Interruption::Broke(it).into()))
    }

    fn handle_pending(&mut self) -> Going {
        let Some((node, event)) = self.nodes.scheduler().pending.pop() else { return Ok(()) };
        let status = self.nodes.status(node);
        match event {
            Pending::Tick => self.compute_round(),
            Pending::Restart => self.restart(node),
            _ if status.is_crashed() => Ok(()),
            Pending::Crash | Pending::Outage => self.crash(node, event),
            CALL if !self.nodes.admits_call(node) => {
                // Counted, so that an application that only plans refused calls meets the limit.
                self.nodes.scheduler().events += 1;
                self.nodes.plan_call(node);
                Ok(())
            }
            CALL => self.handle(node, event),
            _ if !status.is_live() => Ok(()),
            Pending::Suspect { port } => self.detect(node, port),
            _ => self.handle(node, event),
        }
    }

    /// Lets every living node compute a round, and queues the next.
    fn compute_round(&mut self) -> Going {
        let nodes = 0..self.scenario.nodes();
        let Some(first) = nodes.clone().find(|&node| self.nodes.status(node).is_live()) else {
            return Ok(());
        };
        self.rounds = Some(self.rounds.map_or(0, |last| last + 1));
        self.is_observable = false;
        self.handle(0, Pending::Tick)?;
        if self.watchers.moves.is_none() {
            self.nodes.compute_round();
            self.goes_on()?;
        } else {
            for node in first..nodes.end {
                if self.nodes.status(node).is_live() {
                    self.handle(node, Pending::Round)?;
                }
            }
        }
        self.is_observable = true;
        let scheduler = self.nodes.scheduler();
        scheduler.pending.add(scheduler.now + 1, 0, Pending::Tick);
        self.handle(0, Pending::Tick)
    }

    #[inline(always)]
    pub fn handle(&mut self, node: usize, event: Pending) -> Going {
        let is_eventful = match self.watchers.moves {
            None => self.nodes.handle(node, event),
            Some(_) => self.handle_watched(node, event)?,
        };
        if is_eventful {
            self.nodes.follow_up(node);
            self.goes_on()?;
        }
        if self.tracker.wants_every_state() { self.judge_state() } else { Ok(()) }
    }

    fn handle_watched(&mut self, node: usize, event: Pending) -> Going<bool> {
        let is_last = self.is_lost_with_sender;
        let action = self.nodes.action(node, event).map_message(|it| Envelope { is_last, ..it });
        let is_eventful = self.nodes.handle(node, event);
        let scheduler = self.nodes.scheduler();
        let step = Move { node, action, choices: std::mem::take(&mut scheduler.choices) };
        if let Some(watcher) = &mut self.watchers.moves {
            watcher(&step, scheduler.time_of(scheduler.now)).map_err(Interruption::Watcher)?;
        }
        Ok(is_eventful)
    }

    /// Judges the formulas in this state.
    fn judge_state(&mut self) -> Going {
        let (mut judged, events) = (Ok(()), self.nodes.scheduler().events);
        if self.is_observable && !self.tracker.is_idle() {
            match self.nodes.keeps_invariants(&self.in_batch) {
                Some(extent) => self.tracker.pass(events, self.scenario.nodes(), extent),
                None => self.nodes.view(&self.in_batch, &mut |state, extent| {
                    judged = self.tracker.judge(state, events, extent)
                }),
            }
        }
        Ok(judged.map_err(Interruption::Broke)?)
    }
}
