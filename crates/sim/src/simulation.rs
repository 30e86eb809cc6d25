//! The event loop, with faults, watchers and limits. It is compiled once, for nodes of any type.

use crate::limits::{Limiter, OUT_OF_MEMORY};
use crate::nodes::{AnyNodes, Nodes};
use crate::queue::{CALL, Pending};
use crate::scheduler::{Scheduler, Stream};
use crate::{Options, Progress, Watchers};
use jeton_core::network::End;
use jeton_core::property::Unjudged;
use jeton_core::report::{Finish, Run};
use jeton_core::{Channels, Debt, Error, Move, Node, Outcome, Record, Result, Sampler, Scenario};
use jeton_core::{Status, System, Violation};
use std::ops::Range;

/// Why the loop ends before the run is complete.
enum Interruption {
    Broke(Violation),
    Limit(String),
    Watcher(Error),
}

type Going = Result<(), Box<Interruption>>;

struct Simulation<'s, 'a, 'w> {
    nodes: &'s mut dyn AnyNodes<'a>,
    scenario: &'a Scenario,
    options: &'s Options,
    watchers: Watchers<'w>,
    limiter: Limiter,
    fault_stream: Stream,
    sampler: &'s mut Sampler,
    /// The messages of the batch that are still in transit, and one that is there twice.
    arriving: Range<usize>,
    doubled: Option<usize>,
}

/// Runs `system` until it rests, serves its workload, breaks a property or reaches a limit.
pub fn simulate<N: Node>(system: &System<N>, options: &Options, watchers: Watchers) -> Result<Run> {
    let node_bytes = size_of::<N>() + size_of::<Record<N>>() + size_of::<Status>();
    let scheduler = Scheduler::new(&system.program, &system.scenario, options, node_bytes)?;
    let mut nodes = Nodes::new(system, scheduler);
    let mut sampler = Sampler::new(system);
    let ended = Simulation::play(&mut nodes, &system.scenario, options, watchers, &mut sampler);
    conclude(nodes.judge(ended.is_ok()), ended, options, sampler.unjudged(system))
}

fn conclude(
    judged: (Scheduler, Outcome, Vec<Debt>),
    ended: Going,
    options: &Options,
    unjudged: Vec<Unjudged>,
) -> Result<Run> {
    let (scheduler, outcome, debts) = judged;
    let finish = match ended.map_err(|interruption| *interruption) {
        Ok(()) => Finish::owing(debts),
        Err(Interruption::Broke(violation)) => Finish::Broke(violation),
        Err(Interruption::Limit(limit)) => Finish::Stopped(limit),
        Err(Interruption::Watcher(error)) => return Err(error),
    };
    let (counts, time) = (scheduler.counter.counts(), scheduler.time_of(scheduler.last_delivery));
    Ok(Run {
        finish,
        counts,
        events: scheduler.events,
        time,
        outcome,
        conditions: options.conditions(),
        unjudged,
    })
}

impl<'s, 'a, 'w> Simulation<'s, 'a, 'w> {
    fn play(
        nodes: &'s mut dyn AnyNodes<'a>,
        scenario: &'a Scenario,
        options: &'s Options,
        watchers: Watchers<'w>,
        sampler: &'s mut Sampler,
    ) -> Going {
        let limiter = Limiter::new(options.limits, scenario);
        let fault_stream = Stream::new(options.seed, "faults");
        let mut simulation = Self {
            nodes,
            scenario,
            options,
            watchers,
            limiter,
            fault_stream,
            sampler,
            arriving: 0..0,
            doubled: None,
        };
        simulation.build_nodes()?;
        simulation.begin()?;
        simulation.run()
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

    /// Time 0: early crashes, then every start, then each application plans its first call.
    fn begin(&mut self) -> Going {
        self.judge_invariants()?;
        let crashes = &self.options.faults.crashes;
        for crash in crashes {
            if crash.time > 0.0 {
                self.nodes.scheduler().expect_crash(crash.node, crash.time);
            } else if !self.nodes.status(crash.node).is_crashed() {
                self.handle(crash.node, Pending::Crash)?;
            }
        }
        for &node in &self.scenario.initiators {
            let is_live = crashes.is_empty() || self.nodes.status(node as usize).is_live();
            if is_live && !self.nodes.has_overflowed() {
                self.handle(node as usize, Pending::Start)?;
            }
        }
        if self.nodes.scheduler().has_application {
            (0..self.scenario.nodes()).for_each(|node| self.nodes.plan_call(node));
        }
        Ok(())
    }

    fn run(&mut self) -> Going {
        let is_plain = self.watchers.moves.is_none() && !self.options.faults.any();
        loop {
            if self.nodes.has_overflowed() {
                return Err(Interruption::Limit(OUT_OF_MEMORY.to_owned()).into());
            }
            let scheduler = self.nodes.scheduler();
            let (events, pending_tick) = (scheduler.events, scheduler.pending.next_tick());
            if events >= self.sampler.next {
                self.judge_invariants()?;
            }
            if self.nodes.is_served() {
                return self.judge_invariants();
            }
            match (self.nodes.next_arrival(), pending_tick) {
                (Some(tick), _) if pending_tick.is_none_or(|later| tick <= later) => {
                    self.advance(tick)?;
                    if is_plain && !self.sampler.wants_every_state() {
                        self.nodes.deliver(self.limiter.next_inspection.min(self.sampler.next));
                        self.goes_on()?;
                    } else {
                        self.arriving = 0..self.nodes.open_batch();
                        self.arriving.clone().try_for_each(|index| self.deliver(index))?;
                    }
                }
                (_, Some(tick)) => {
                    self.advance(tick)?;
                    self.handle_pending()?;
                }
                _ if self.nodes.call_at_rest() => {}
                _ => return self.judge_invariants(),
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
        Ok(())
    }

    fn goes_on(&mut self) -> Going {
        self.nodes
            .scheduler()
            .violation
            .take()
            .map_or(Ok(()), |it| Err(Interruption::Broke(it).into()))
    }

    /// Delivers this message of the batch, unless a fault befalls it.
    fn deliver(&mut self, message: usize) -> Going {
        let End { node, port } = self.nodes.arrival(message);
        let (node, faults) = (node as usize, &self.options.faults);
        let (from, scheduler) = (self.scenario.network.far_end(node, port), self.nodes.scheduler());
        let time = scheduler.time_of(scheduler.now);
        self.arriving.start = message + 1;
        if self.nodes.status(node).is_crashed()
            || faults.is_cut(from.node as usize, node, time)
            || self.fault_stream.rng().chance(faults.loss)
        {
            return self.handle(node, Pending::Drop { port, message });
        }
        let scheduler = self.nodes.scheduler();
        scheduler.last_delivery = scheduler.now;
        if self.fault_stream.rng().chance(faults.duplicate) {
            (self.arriving.start, self.doubled) = (message, Some(message));
            self.handle(node, Pending::Duplicate { port, message })?;
            self.doubled = None;
            match self.scenario.channels {
                Channels::Fifo => self.handle(node, Pending::Deliver { port, message })?,
                Channels::Unordered => self.nodes.resend(message, from),
            }
            self.arriving.start = message + 1;
        }
        self.handle(node, Pending::Deliver { port, message })
    }

    fn handle_pending(&mut self) -> Going {
        let Some((node, event)) = self.nodes.scheduler().pending.pop() else { return Ok(()) };
        let status = self.nodes.status(node);
        match event {
            _ if status.is_crashed() => Ok(()),
            Pending::Timer { .. } if !status.is_live() => Ok(()),
            CALL if !self.nodes.admits_call(node) => {
                // Counted, so that an application that only plans refused calls meets the limit.
                self.nodes.scheduler().events += 1;
                self.nodes.plan_call(node);
                Ok(())
            }
            _ => self.handle(node, event),
        }
    }

    #[inline(always)]
    fn handle(&mut self, node: usize, event: Pending) -> Going {
        let is_eventful = match self.watchers.moves {
            None => self.nodes.handle(node, event),
            Some(_) => self.handle_watched(node, event)?,
        };
        if is_eventful {
            self.nodes.follow_up(node);
            self.goes_on()?;
        }
        if self.sampler.wants_every_state() { self.judge_invariants() } else { Ok(()) }
    }

    fn handle_watched(&mut self, node: usize, event: Pending) -> Result<bool, Box<Interruption>> {
        let action = self.nodes.action(node, event);
        let is_eventful = self.nodes.handle(node, event);
        let scheduler = self.nodes.scheduler();
        let step = Move { node, action, choices: std::mem::take(&mut scheduler.choices) };
        if let Some(watcher) = &mut self.watchers.moves {
            watcher(&step, scheduler.time_of(scheduler.now)).map_err(Interruption::Watcher)?;
        }
        Ok(is_eventful)
    }

    fn judge_invariants(&mut self) -> Going {
        if self.sampler.is_needless() {
            return Ok(());
        }
        let batch = &mut self.arriving.clone().chain(self.doubled);
        Ok(self.nodes.judge_invariants(self.sampler, batch).map_err(Interruption::Broke)?)
    }
}
