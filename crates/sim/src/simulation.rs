//! The event loop.

use crate::agenda::{Agenda, Due};
use crate::calendar::Calendar;
use crate::delay::Delays;
use crate::hot::{deliver_until_eventful, fetch_ahead};
use crate::limits::{OUT_OF_MEMORY, Warden};
use crate::world::World;
use crate::{Options, Progress, Watchers};
use jeton_core::network::End;
use jeton_core::report::{Counter, Finish, Run};
use jeton_core::step::{Cause, guarded, step};
use jeton_core::stepper::{Action, Move, Parcel};
use jeton_core::{
    AnyValue, Channels, Ending, Error, Input, Node, Outcome, Problem, Record, Result,
};
use jeton_core::{Rng, Situation, Snapshot, Status, System, Transit, View, Violation};

/// Why the loop ends before the run is complete.
enum Interruption {
    Broke(Violation),
    Limit(String),
    Watcher(Error),
}

type Going = Result<(), Box<Interruption>>;

struct Simulation<'a, 'w, N: Node> {
    system: &'a System<N>,
    options: &'a Options,
    watchers: Watchers<'w>,
    warden: Warden,
    nodes: Vec<N>,
    statuses: Vec<Status>,
    world: World<'a, N>,
    /// For each node, whether its application's next call is on the agenda.
    calling: Vec<bool>,
    application_rng: Rng,
    fault_rng: Rng,
    events: u64,
    last_delivery: f64,
    next_invariant_check: u64,
}

pub(crate) fn simulate<N: Node>(
    system: &System<N>,
    options: &Options,
    watchers: Watchers,
) -> Result<Run> {
    let mut simulation = Simulation::new(system, options, watchers)?;
    let ended = simulation.build_nodes().and_then(|()| simulation.run());
    let Simulation { nodes, statuses, world, events, last_delivery, .. } = simulation;
    let World { problem, records, monitor, counter, calendar, .. } = world;
    calendar.retire();
    let were_built = nodes.len() == records.len();
    // Judging needs memory of its own on a large network.
    drop(nodes);
    let (scenario, monitor) = (&*system.scenario, &monitor);
    let view = View {
        scenario,
        records: &|node| &records[node],
        statuses: &|node| statuses[node],
        monitor,
    };
    let finish = match ended.map_err(|interruption| *interruption) {
        Ok(()) => Finish::owing(system.debts(&view, Situation::AtRest)),
        Err(Interruption::Broke(violation)) => Finish::Broke(violation),
        Err(Interruption::Limit(limit)) => Finish::Stopped(limit),
        Err(Interruption::Watcher(error)) => return Err(error),
    };
    let outcome = if were_built { problem.outcome(&view) } else { Outcome::new() };
    let conditions = options.conditions();
    Ok(Run { finish, counts: counter.counts(), events, time: last_delivery, outcome, conditions })
}

impl<'a, 'w, N: Node> Simulation<'a, 'w, N> {
    fn new(system: &'a System<N>, options: &'a Options, watchers: Watchers<'w>) -> Result<Self> {
        let (scenario, seed) = (&*system.scenario, options.seed);
        let nodes = scenario.nodes();
        options.faults.check(scenario)?;
        let node_bytes = size_of::<N>() + size_of::<Record<N>>() + size_of::<Status>();
        jeton_topology::ensure_fits("this run", nodes as u128 * node_bytes as u128)?;
        let delays = Delays::new(options.delay, scenario, seed)?;
        let has_application = system.program.has_application;
        let (offsets, ends) = scenario.network.adjacency();
        let world = World {
            place: system.place(0),
            first_slot: 0,
            network: &scenario.network,
            offsets,
            ends,
            params: system.params.clone(),
            now: 0,
            time: 0.0,
            calendar: Calendar::new(delays.longest),
            delays,
            agenda: Agenda::new(),
            counter: Counter::default(),
            problem: system.problem.clone(),
            records: Vec::with_capacity(nodes),
            monitor: system.problem.new_monitor(scenario),
            has_application,
            choice_rng: Rng::new(seed, "choices"),
            choices: Vec::new(),
            violation: None,
            eventful: false,
        };
        Ok(Self {
            system,
            options,
            watchers,
            warden: Warden::new(options.limits, scenario),
            nodes: Vec::with_capacity(nodes),
            statuses: Vec::with_capacity(nodes),
            world,
            calling: vec![false; if has_application { nodes } else { 0 }],
            application_rng: Rng::new(seed, "application"),
            fault_rng: Rng::new(seed, "faults"),
            events: 0,
            last_delivery: 0.0,
            next_invariant_check: 0,
        })
    }

    fn build_nodes(&mut self) -> Going {
        let World { place, records, problem, .. } = &mut self.world;
        for node in 0..self.system.scenario.nodes() {
            place.move_to(node);
            records.push(problem.new_record(place));
            self.statuses.push(Status::initial(place));
            if node % (1 << 12) == 0
                && let Some(limit) = self.warden.inspect(0)
            {
                return Err(Interruption::Limit(limit).into());
            }
            self.nodes.push(self.system.new_node(place).map_err(Interruption::Broke)?);
        }
        Ok(())
    }

    fn run(&mut self) -> Going {
        self.begin()?;
        let is_plain = self.watchers.moves.is_none() && !self.options.faults.any();
        let never_rests = self.system.program.ending == Ending::Forever;
        let mut batch = Vec::new();
        loop {
            if self.world.calendar.overflowed {
                return Err(Interruption::Limit(OUT_OF_MEMORY.to_owned()).into());
            }
            if self.system.invariants.is_some() && self.events >= self.next_invariant_check {
                self.judge_invariants()?;
            }
            if never_rests && self.world.problem.is_served() {
                return self.judge_invariants();
            }
            let (arrival, appointment) =
                (self.world.calendar.next_tick(self.world.now), self.world.agenda.next_tick());
            match (arrival, appointment) {
                (Some(tick), _) if appointment.is_none_or(|later| tick <= later) => {
                    self.advance(tick)?;
                    self.world.calendar.take(tick, &mut batch);
                    if is_plain && !std::mem::needs_drop::<N::Message>() {
                        self.deliver(&mut batch)?
                    } else {
                        self.deliver_singly(&mut batch)?
                    }
                }
                (_, Some(tick)) => {
                    self.advance(tick)?;
                    self.keep_appointment()?;
                }
                _ if self.call_at_rest() => {}
                _ => return self.judge_invariants(),
            }
        }
    }

    /// Time 0: early crashes, then every start, then each application plans its first call.
    fn begin(&mut self) -> Going {
        self.judge_invariants()?;
        for crash in &self.options.faults.crashes {
            match self.world.tick_after(crash.time) {
                0 => self.crash(crash.node)?,
                tick => drop(self.world.agenda.add(tick, crash.node, Due::Crash)),
            }
        }
        for &node in &self.system.scenario.initiators {
            if self.statuses[node as usize].is_live() && !self.world.calendar.overflowed {
                self.handle(node as usize, Input::Start)?;
            }
        }
        (0..self.calling.len()).for_each(|node| self.plan_call(node));
        Ok(())
    }

    #[inline]
    fn advance(&mut self, tick: u64) -> Going {
        if self.events >= self.warden.next_inspection {
            self.inspect()?;
        }
        self.world.now = tick;
        self.world.time = tick as f64 / f64::from(self.world.delays.longest);
        Ok(())
    }

    #[cold]
    fn inspect(&mut self) -> Going {
        if let Some(progress) = &mut self.watchers.progress {
            progress(Progress { events: self.events, time: self.world.time });
        }
        self.warden
            .inspect(self.events)
            .map_or(Ok(()), |limit| Err(Interruption::Limit(limit).into()))
    }

    /// Delivers messages that are free to copy, when nothing goes wrong and nobody watches.
    fn deliver(&mut self, batch: &mut Vec<Transit<N::Message>>) -> Going {
        self.last_delivery = self.world.time;
        let mut delivered = 0;
        // One guard for the batch: one for each message would cost as much as its handler.
        let going = guarded(|| -> Going {
            while delivered < batch.len() {
                deliver_until_eventful(
                    batch,
                    &mut delivered,
                    &mut self.nodes,
                    &mut self.statuses,
                    &mut self.world,
                );
                if self.world.eventful {
                    self.follow_up(self.world.place.position())?;
                }
            }
            Ok(())
        });
        self.events += delivered as u64;
        going.unwrap_or_else(|text| {
            let Transit { to, message } = batch.swap_remove(delivered - 1);
            let cause = Cause::of::<N>(&Input::Receive(to.port, message), &self.world.params);
            let earlier = self.world.violation.take();
            Err(Interruption::Broke(
                earlier.unwrap_or_else(|| cause.failure(&self.world.place, &text)),
            )
            .into())
        })?;
        batch.clear();
        Ok(())
    }

    fn deliver_singly(&mut self, batch: &mut Vec<Transit<N::Message>>) -> Going {
        let (faults, scenario) = (&self.options.faults, &*self.system.scenario);
        let has_faults = faults.any();
        let mut arrivals = batch.drain(..);
        while let Some(Transit { to: End { node, port }, message }) = arrivals.next() {
            fetch_ahead(arrivals.as_slice(), &self.nodes, &self.statuses, &self.world);
            if !has_faults {
                self.last_delivery = self.world.time;
                self.handle(node as usize, Input::Receive(port, message))?;
                continue;
            }
            let (node, from) = (node as usize, scenario.network.far_end(node as usize, port));
            let parcel = || Parcel { port, message: AnyValue::new(message.clone()), number: None };
            if self.statuses[node].is_crashed()
                || faults.is_cut(from.node as usize, node, self.world.time)
                || self.fault_rng.chance(faults.loss)
            {
                self.tell(node, || Action::Drop(parcel()))?;
                continue;
            }
            self.last_delivery = self.world.time;
            if self.fault_rng.chance(faults.duplicate) {
                self.tell(node, || Action::Duplicate(parcel()))?;
                match scenario.channels {
                    Channels::Fifo => self.handle(node, Input::Receive(port, message.clone()))?,
                    Channels::Unordered => {
                        self.world.enter(from.node as usize);
                        self.world.post(from.port, message.clone());
                    }
                }
            }
            self.handle(node, Input::Receive(port, message))?;
        }
        Ok(())
    }

    fn keep_appointment(&mut self) -> Going {
        let Some((node, due)) = self.world.agenda.pop() else { return Ok(()) };
        match due {
            Due::Crash => self.crash(node),
            _ if !self.statuses[node].is_live() => Ok(()),
            Due::Timer(timer) => self.handle(node, Input::Timer(timer)),
            Due::Call(request) => {
                self.calling[node] = false;
                self.world.enter(node);
                if self.world.problem.allows(&self.world.place, &self.world.records[node], &request)
                {
                    return self.handle(node, Input::Request(request));
                }
                // Counted, so that an application that only plans refused calls meets the limit.
                self.events += 1;
                self.plan_call(node);
                Ok(())
            }
        }
    }

    fn crash(&mut self, node: usize) -> Going {
        match std::mem::replace(&mut self.statuses[node], Status::Crashed) {
            Status::Crashed => Ok(()),
            _ => self.tell(node, || Action::Crash),
        }
    }

    #[inline(never)]
    fn handle(&mut self, node: usize, input: Input<N>) -> Going {
        let action = self.watchers.moves.is_some().then(|| match input.clone() {
            Input::Start => Action::Start,
            Input::Request(request) => Action::Request(AnyValue::new(request)),
            Input::Timer(timer) => Action::Timer(timer),
            Input::Receive(port, message) => {
                Action::Deliver(Parcel { port, message: AnyValue::new(message), number: None })
            }
        });
        self.world.enter(node);
        step(&mut self.nodes[node], &mut self.statuses[node], input, &mut self.world);
        self.tell(node, || action.expect("made for the watcher"))?;
        if self.world.eventful { self.follow_up(node) } else { Ok(()) }
    }

    /// Counts an event, and tells the watcher of it.
    fn tell(&mut self, node: usize, action: impl FnOnce() -> Action) -> Going {
        self.events += 1;
        let Some(watcher) = &mut self.watchers.moves else { return Ok(()) };
        let step =
            Move { node, action: action(), choices: std::mem::take(&mut self.world.choices) };
        watcher(&step, self.world.time).map_err(|error| Interruption::Watcher(error).into())
    }

    #[inline(never)]
    fn follow_up(&mut self, node: usize) -> Going {
        self.world.eventful = false;
        self.world.choices.clear();
        if let Some(violation) = self.world.violation.take() {
            return Err(Interruption::Broke(violation).into());
        }
        if self.world.has_application {
            self.plan_call(node);
        }
        Ok(())
    }

    fn plan_call(&mut self, node: usize) {
        if self.calling[node] || !self.statuses[node].is_live() {
            return;
        }
        let World { place, problem, records, .. } = &mut self.world;
        place.move_to(node);
        if let Some((wait, request)) =
            problem.next_call(place, &records[node], &mut self.application_rng)
        {
            self.calling[node] = true;
            self.world.agenda.add(self.world.tick_after(wait), node, Due::Call(request));
        }
    }

    fn call_at_rest(&mut self) -> bool {
        let World { problem, records, monitor, agenda, now, .. } = &mut self.world;
        let (scenario, records) = (&*self.system.scenario, &*records);
        let view = View {
            scenario,
            records: &|node| &records[node],
            statuses: &|node| self.statuses[node],
            monitor,
        };
        let call = problem.call_at_rest(&view, &mut self.application_rng);
        call.map(|(node, request)| agenda.add(*now, node, Due::Call(request))).is_some()
    }

    /// Looks at the whole state, but only as often as keeps the cost for each event constant.
    fn judge_invariants(&mut self) -> Going {
        const STATE_READ_PER_EVENT: usize = 8;
        let Some(invariants) = self.system.invariants else { return Ok(()) };
        let in_transit =
            self.world.calendar.iter().map(|sent| Transit { to: sent.to, message: &sent.message });
        let snapshot = Snapshot {
            scenario: &self.system.scenario,
            params: &self.system.params,
            nodes: self.nodes.iter().collect(),
            in_transit: in_transit.collect(),
        };
        let size =
            snapshot.nodes.len() + snapshot.in_transit.len() + self.world.delays.longest as usize;
        self.next_invariant_check = self.events + (size / STATE_READ_PER_EVENT) as u64;
        invariants(&snapshot).map_err(|violation| Interruption::Broke(violation).into())
    }
}
