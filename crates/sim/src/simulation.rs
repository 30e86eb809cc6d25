//! The event loop, with faults, watchers and limits. It is compiled once, for nodes of any type.

use crate::agenda::Due;
use crate::cast::{Cast, Nodes, Prompt};
use crate::limits::{OUT_OF_MEMORY, Warden};
use crate::stage::{Stage, Stream};
use crate::{Options, Progress, Watchers};
use jeton_core::network::End;
use jeton_core::report::{Finish, Run};
use jeton_core::stepper::{Action, Move, Parcel};
use jeton_core::{Channels, Debt, Error, Node, Outcome, Record, Result, Scenario, Status};
use jeton_core::{System, Violation};

/// Why the loop ends before the run is complete.
enum Interruption {
    Broke(Violation),
    Limit(String),
    Watcher(Error),
}

type Going = Result<(), Box<Interruption>>;

struct Simulation<'s, 'a, 'w> {
    cast: &'s mut dyn Cast<'a>,
    scenario: &'a Scenario,
    options: &'s Options,
    watchers: Watchers<'w>,
    warden: Warden,
    fault_stream: Stream,
    next_invariant_check: u64,
}

/// Runs `system` until it rests, serves its workload, breaks a property or reaches a limit.
pub fn simulate<N: Node>(system: &System<N>, options: &Options, watchers: Watchers) -> Result<Run> {
    let node_bytes = size_of::<N>() + size_of::<Record<N>>() + size_of::<Status>();
    let stage = Stage::new(&system.program, &system.scenario, options, node_bytes)?;
    let mut nodes = Nodes::new(system, stage);
    let ended = Simulation::play(&mut nodes, &system.scenario, options, watchers);
    conclude(nodes.judge(ended.is_ok()), ended, options)
}

fn conclude(judged: (Stage, Outcome, Vec<Debt>), ended: Going, options: &Options) -> Result<Run> {
    let (stage, outcome, debts) = judged;
    let finish = match ended.map_err(|interruption| *interruption) {
        Ok(()) => Finish::owing(debts),
        Err(Interruption::Broke(violation)) => Finish::Broke(violation),
        Err(Interruption::Limit(limit)) => Finish::Stopped(limit),
        Err(Interruption::Watcher(error)) => return Err(error),
    };
    let (counts, time) = (stage.counter.counts(), stage.time_of(stage.last_delivery));
    Ok(Run {
        finish,
        counts,
        events: stage.events,
        time,
        outcome,
        conditions: options.conditions(),
    })
}

impl<'s, 'a, 'w> Simulation<'s, 'a, 'w> {
    fn play(
        cast: &'s mut dyn Cast<'a>,
        scenario: &'a Scenario,
        options: &'s Options,
        watchers: Watchers<'w>,
    ) -> Going {
        let warden = Warden::new(options.limits, scenario);
        let fault_stream = Stream::new(options.seed, "faults");
        let mut simulation = Self {
            cast,
            scenario,
            options,
            watchers,
            warden,
            fault_stream,
            next_invariant_check: 0,
        };
        simulation.build_nodes()?;
        simulation.begin()?;
        simulation.run()
    }

    fn build_nodes(&mut self) -> Going {
        const BETWEEN_INSPECTIONS: usize = 1 << 12;
        let nodes = self.scenario.nodes();
        for first in (0..nodes).step_by(BETWEEN_INSPECTIONS) {
            self.warden.inspect(0).map_or(Ok(()), |limit| Err(Interruption::Limit(limit)))?;
            self.cast.build(nodes.min(first + BETWEEN_INSPECTIONS)).map_err(Interruption::Broke)?;
        }
        Ok(())
    }

    /// Time 0: early crashes, then every start, then each application plans its first call.
    fn begin(&mut self) -> Going {
        self.judge_invariants()?;
        let crashes = &self.options.faults.crashes;
        for crash in crashes {
            match self.cast.stage().tick_after(crash.time) {
                0 => self.crash(crash.node)?,
                tick => drop(self.cast.stage().agenda.add(tick, crash.node, Due::Crash)),
            }
        }
        for &node in &self.scenario.initiators {
            let is_live = crashes.is_empty() || self.cast.statuses()[node as usize].is_live();
            if is_live && !self.cast.has_overflowed() {
                self.handle(node as usize, Prompt::Start)?;
            }
        }
        if self.cast.stage().has_application {
            (0..self.scenario.nodes()).for_each(|node| self.cast.plan_call(node));
        }
        Ok(())
    }

    fn run(&mut self) -> Going {
        let is_plain = self.watchers.moves.is_none() && !self.options.faults.any();
        loop {
            if self.cast.has_overflowed() {
                return Err(Interruption::Limit(OUT_OF_MEMORY.to_owned()).into());
            }
            let stage = self.cast.stage();
            let (events, appointment) = (stage.events, stage.agenda.next_tick());
            if events >= self.next_invariant_check {
                self.judge_invariants()?;
            }
            if self.cast.is_served() {
                return self.judge_invariants();
            }
            match (self.cast.next_arrival(), appointment) {
                (Some(tick), _) if appointment.is_none_or(|later| tick <= later) => {
                    self.advance(tick)?;
                    if is_plain {
                        self.cast
                            .deliver(self.warden.next_inspection.min(self.next_invariant_check));
                        self.goes_on()?;
                    } else {
                        (0..self.cast.open_batch()).try_for_each(|index| self.deliver(index))?;
                    }
                }
                (_, Some(tick)) => {
                    self.advance(tick)?;
                    self.keep_appointment()?;
                }
                _ if self.cast.call_at_rest() => {}
                _ => return self.judge_invariants(),
            }
        }
    }

    fn advance(&mut self, tick: u64) -> Going {
        let stage = self.cast.stage();
        if stage.events >= self.warden.next_inspection {
            if let Some(progress) = &mut self.watchers.progress {
                progress(Progress { events: stage.events, time: stage.time_of(stage.now) });
            }
            if let Some(limit) = self.warden.inspect(stage.events) {
                return Err(Interruption::Limit(limit).into());
            }
        }
        stage.now = tick;
        Ok(())
    }

    fn goes_on(&mut self) -> Going {
        self.cast.stage().violation.take().map_or(Ok(()), |it| Err(Interruption::Broke(it).into()))
    }

    /// Delivers this message of the batch, unless a fault befalls it.
    fn deliver(&mut self, index: usize) -> Going {
        let (End { node, port }, prompt) = (self.cast.arrival(index), Prompt::Arrival(index));
        let (node, faults) = (node as usize, &self.options.faults);
        let (from, stage) = (self.scenario.network.far_end(node, port), self.cast.stage());
        let time = stage.time_of(stage.now);
        if self.cast.statuses()[node].is_crashed()
            || faults.is_cut(from.node as usize, node, time)
            || self.fault_stream.rng().chance(faults.loss)
        {
            return self.befall(node, index, Action::Drop);
        }
        let stage = self.cast.stage();
        stage.last_delivery = stage.now;
        if self.fault_stream.rng().chance(faults.duplicate) {
            self.befall(node, index, Action::Duplicate)?;
            match self.scenario.channels {
                Channels::Fifo => self.handle(node, prompt)?,
                Channels::Unordered => self.cast.resend(index, from),
            }
        }
        self.handle(node, prompt)
    }

    fn keep_appointment(&mut self) -> Going {
        let Some((node, due)) = self.cast.stage().agenda.pop() else { return Ok(()) };
        match due {
            Due::Crash => self.crash(node),
            _ if !self.cast.statuses()[node].is_live() => Ok(()),
            Due::Timer(timer) => self.handle(node, Prompt::Timer(timer)),
            Due::Call if self.cast.admits_call(node) => self.handle(node, Prompt::Call),
            Due::Call => {
                // Counted, so that an application that only plans refused calls meets the limit.
                self.cast.stage().events += 1;
                self.cast.plan_call(node);
                Ok(())
            }
        }
    }

    fn crash(&mut self, node: usize) -> Going {
        if std::mem::replace(&mut self.cast.statuses()[node], Status::Crashed).is_crashed() {
            return Ok(());
        }
        self.cast.stage().events += 1;
        self.tell(node, Action::Crash)
    }

    /// A `fault` befalls this message of the batch.
    fn befall(&mut self, node: usize, index: usize, fault: fn(Parcel) -> Action) -> Going {
        self.cast.stage().events += 1;
        self.tell(node, fault(self.parcel(node, index)))
    }

    fn parcel(&self, node: usize, index: usize) -> Parcel {
        let message = self.cast.show(node, Prompt::Arrival(index));
        Parcel { port: self.cast.arrival(index).port, message, number: None }
    }

    #[inline(always)]
    fn handle(&mut self, node: usize, prompt: Prompt) -> Going {
        let is_eventful = match self.watchers.moves {
            None => self.cast.handle(node, prompt),
            Some(_) => self.handle_watched(node, prompt)?,
        };
        if is_eventful {
            self.cast.follow_up(node);
            return self.goes_on();
        }
        Ok(())
    }

    fn handle_watched(&mut self, node: usize, prompt: Prompt) -> Result<bool, Box<Interruption>> {
        let action = match prompt {
            Prompt::Start => Action::Start,
            Prompt::Timer(timer) => Action::Timer(timer),
            Prompt::Call => Action::Request(self.cast.show(node, prompt)),
            Prompt::Arrival(index) => Action::Deliver(self.parcel(node, index)),
        };
        let is_eventful = self.cast.handle(node, prompt);
        self.tell(node, action).map(|()| is_eventful)
    }

    fn tell(&mut self, node: usize, action: Action) -> Going {
        let Some(watcher) = &mut self.watchers.moves else { return Ok(()) };
        let stage = self.cast.stage();
        let step = Move { node, action, choices: std::mem::take(&mut stage.choices) };
        watcher(&step, stage.time_of(stage.now))
            .map_err(|error| Interruption::Watcher(error).into())
    }

    /// Looks at the whole state, but only as often as keeps the cost for each event constant.
    fn judge_invariants(&mut self) -> Going {
        const STATE_READ_PER_EVENT: u64 = 8;
        let Some((judged, size)) = self.cast.judge_invariants() else {
            self.next_invariant_check = u64::MAX;
            return Ok(());
        };
        let stage = self.cast.stage();
        let size = size as u64 + u64::from(stage.delays.longest);
        self.next_invariant_check = stage.events + size / STATE_READ_PER_EVENT;
        judged.map_err(|violation| Interruption::Broke(violation).into())
    }
}
