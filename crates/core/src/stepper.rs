//! A whole system, moved one chosen event at a time. Every trace is written and read through it.

use crate::network::End;
use crate::report::{Conditions, Counter, Finish, Run};
use crate::trace::{Event, Happening, Sent};
use crate::{AnyNode, AnyProblem, AnyValue, Channels, Debt, Effect, Input, Local, Node, Port};
use crate::{Problem, Result, Situation, Snapshot, Status, System, Timer, Transit, View};
use crate::{Violation, problem::show, refuse};
use std::collections::{HashMap, VecDeque};

/// A message in transit, seen from the node that it is going to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parcel {
    /// The port that it arrives on.
    pub port: Port,
    /// The message.
    pub message: AnyValue,
    /// Its number in the trace. Without one, the oldest equal message on the link is meant.
    pub number: Option<u64>,
}

/// What can happen at a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// It starts.
    Start,
    /// It receives a message.
    Deliver(Parcel),
    /// Its application calls.
    Request(AnyValue),
    /// A timer fires.
    Timer(Timer),
    /// A message to it is lost.
    Drop(Parcel),
    /// A message to it gains a copy, just behind.
    Duplicate(Parcel),
    /// It crashes.
    Crash,
}

/// One step of a schedule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    /// The node's position.
    pub node: usize,
    /// What happens there.
    pub action: Action,
    /// The answers to the handler's choices; 0 for any beyond these.
    pub choices: Vec<usize>,
}

impl Move {
    /// `action` at `node`, with no choice given.
    pub fn new(node: usize, action: Action) -> Self {
        Self { node, action, choices: Vec::new() }
    }
}

/// A move that is possible now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enabled {
    /// The move.
    pub step: Move,
    /// Whether a fair run must make it in the end.
    pub due: bool,
}

/// One global state, with the counts of the run that led to it. Clone it to come back later.
#[derive(Clone)]
pub struct Stepper {
    system: System,
    locals: Vec<Local>,
    monitor: AnyValue,
    /// Numbered messages by the end that they arrive at, oldest first. No queue is empty.
    links: HashMap<(usize, Port), VecDeque<(u64, AnyValue)>, foldhash::fast::FixedState>,
    tally: AnyProblem,
    counter: Counter,
    numbered: u64,
    events: u64,
    last_delivery: f64,
    violation: Option<Violation>,
}

impl Stepper {
    /// `system` before any event.
    pub fn new(system: &System) -> Self {
        let nodes = 0..system.scenario.nodes();
        let locals: Result<_, _> =
            nodes.map(|node| Local::new(system, &system.place(node))).collect();
        let violation = locals.as_ref().err().cloned();
        let mut stepper = Self {
            system: system.clone(),
            locals: locals.unwrap_or_default(),
            monitor: system.problem.new_monitor(&system.scenario),
            links: HashMap::default(),
            tally: system.problem.clone(),
            counter: Counter::default(),
            numbered: 0,
            events: 0,
            last_delivery: 0.0,
            violation,
        };
        stepper.judge_invariants();
        stepper
    }

    /// The system that it runs.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// Every node, by position; none if one could not be built.
    pub fn locals(&self) -> &[Local] {
        &self.locals
    }

    /// The problem's monitor.
    pub fn monitor(&self) -> &AnyValue {
        &self.monitor
    }

    /// The property that the last event broke. No move is possible after that.
    pub fn violation(&self) -> Option<&Violation> {
        self.violation.as_ref()
    }

    /// Every message in transit with the node that it is going to, oldest first on each link.
    pub fn in_transit(&self) -> impl Iterator<Item = (usize, Parcel)> {
        let arriving = |(node, port)| self.arriving(node, port).map(move |parcel| (node, parcel));
        self.busy_links().into_iter().flat_map(arriving)
    }

    /// The ends that a message is on its way to, in order.
    fn busy_links(&self) -> Vec<(usize, Port)> {
        let mut ends: Vec<_> = self.links.keys().copied().collect();
        ends.sort_unstable();
        ends
    }

    /// The messages on their way to `port` of `node`, oldest first.
    pub fn arriving(&self, node: usize, port: Port) -> impl Iterator<Item = Parcel> {
        let queue = self.links.get(&(node, port)).into_iter().flatten();
        queue.map(move |(number, message)| Parcel {
            port,
            message: message.clone(),
            number: Some(*number),
        })
    }

    /// Every start, delivery, call and timer that is possible now. Faults are not listed.
    pub fn enabled(&self) -> Vec<Enabled> {
        let mut enabled = Vec::new();
        if self.violation.is_some() {
            return enabled;
        }
        let mut offer =
            |node, action, due| enabled.push(Enabled { step: Move::new(node, action), due });
        for (node, local) in
            self.locals.iter().enumerate().filter(|(_, local)| local.status.is_live())
        {
            if local.status == Status::StartDue {
                offer(node, Action::Start, true);
            }
            for &timer in &local.timers {
                offer(
                    node,
                    Action::Timer(timer),
                    timer.port.is_none_or(|port| self.is_silent(node, port)),
                );
            }
            for call in self.system.problem.calls(&self.system.place(node), &local.record) {
                offer(node, Action::Request(call.request), call.due);
            }
        }
        let reach = if self.system.scenario.channels == Channels::Fifo { 1 } else { usize::MAX };
        for (node, port) in self.busy_links() {
            self.arriving(node, port)
                .take(reach)
                .for_each(|parcel| offer(node, Action::Deliver(parcel), true));
        }
        enabled
    }

    fn is_silent(&self, node: usize, port: Port) -> bool {
        let far = self.system.scenario.network.far_end(node, port);
        !self.links.contains_key(&(node, port))
            && !self.links.contains_key(&(far.node as usize, far.port))
    }

    /// Makes `step` at `time`, if the run is timed, or says why it is not possible.
    pub fn apply(&mut self, step: &Move, time: Option<f64>) -> Result<Event> {
        let event = self.advance(step, time)?;
        Ok(Event { state: self.state_after(step).map(show), ..event })
    }

    /// The state that `step`, once made, has left its node in, unless it was a fault.
    pub(crate) fn state_after(&self, step: &Move) -> Option<&AnyNode> {
        let is_fault =
            matches!(step.action, Action::Drop(_) | Action::Duplicate(_) | Action::Crash);
        (!is_fault).then(|| &self.locals[step.node].node)
    }

    /// [`apply`](Self::apply) without the node's state in the event, which is most of its cost.
    pub fn advance(&mut self, step: &Move, time: Option<f64>) -> Result<Event> {
        let node = step.node;
        let happening = self.admit(step)?;
        let mut event = Event::new(time, node, happening);
        self.events += 1;
        let input = match &step.action {
            Action::Start => Input::Start,
            Action::Request(request) => Input::Request(request.clone()),
            Action::Timer(timer) => Input::Timer(*timer),
            Action::Deliver(parcel) => {
                self.last_delivery = time.unwrap_or(0.0);
                Input::Receive(parcel.port, self.take(node, parcel)?)
            }
            Action::Drop(parcel) => {
                self.take(node, parcel)?;
                self.judge_invariants();
                return Ok(event);
            }
            Action::Duplicate(parcel) => {
                let index = self.find(node, parcel)?;
                let queue = self.links.entry((node, parcel.port)).or_default();
                queue.insert(index + 1, (self.numbered, parcel.message.clone()));
                self.numbered += 1;
                self.judge_invariants();
                return Ok(event);
            }
            Action::Crash => {
                self.locals[node].crash();
                return Ok(event);
            }
        };
        self.handle(input, &step.choices, &mut event);
        Ok(event)
    }

    /// What `step` is in a trace, if it is possible.
    pub fn admit(&self, &Move { node, ref action, .. }: &Move) -> Result<Happening> {
        if let Some(violation) = &self.violation {
            refuse!("the run has already broken \"{}\"", violation.property);
        }
        let Some(local) = self.locals.get(node) else {
            refuse!("there is no node at position {node}")
        };
        let (id, problem) = (self.system.scenario.ids[node], &self.system.problem);
        let locate = |parcel: &Parcel| {
            let index = self.find(node, parcel)?;
            Ok::<_, crate::Error>((index, parcel.port, self.links[&(node, parcel.port)][index].0))
        };
        Ok(match action {
            Action::Start if local.status == Status::StartDue => Happening::Start,
            Action::Start => refuse!("{id} has no start to make"),
            Action::Timer(timer) if local.timers.contains(timer) => {
                Happening::Timer { timer: timer.to_string() }
            }
            Action::Timer(timer) => refuse!("the timer {timer} of {id} is not armed"),
            Action::Request(request) => {
                if !local.status.is_live()
                    || !problem.allows(&self.system.place(node), &local.record, request)
                {
                    refuse!("the application of {id} cannot ask for {request:?} now");
                }
                Happening::Request { request: problem.show_request(request) }
            }
            Action::Deliver(parcel) => {
                let (index, port, message) = locate(parcel)?;
                if index > 0 && self.system.scenario.channels == Channels::Fifo {
                    refuse!("{:?} would overtake another message on a FIFO link", parcel.message);
                }
                Happening::Deliver { port, message }
            }
            Action::Drop(parcel) => {
                locate(parcel).map(|(_, port, message)| Happening::Drop { port, message })?
            }
            Action::Duplicate(parcel) => {
                let (_, port, message) = locate(parcel)?;
                Happening::Duplicate { port, message, copy: self.numbered }
            }
            Action::Crash if local.status.is_crashed() => refuse!("{id} has crashed already"),
            Action::Crash => Happening::Crash,
        })
    }

    fn find(&self, node: usize, parcel: &Parcel) -> Result<usize> {
        let is_it = |(number, message): &(u64, AnyValue)| {
            parcel.number.is_none_or(|wanted| wanted == *number) && *message == parcel.message
        };
        match self.links.get(&(node, parcel.port)).and_then(|queue| queue.iter().position(is_it)) {
            Some(index) => Ok(index),
            None => refuse!(
                "{:?} is not on its way to {}",
                parcel.message,
                self.system.scenario.ids[node]
            ),
        }
    }

    fn take(&mut self, node: usize, parcel: &Parcel) -> Result<AnyValue> {
        let index = self.find(node, parcel)?;
        let queue = self.links.entry((node, parcel.port)).or_default();
        let (_, message) = queue.remove(index).expect("just found");
        if queue.is_empty() {
            self.links.remove(&(node, parcel.port));
        }
        Ok(message)
    }

    fn handle(&mut self, input: Input<AnyNode>, choices: &[usize], event: &mut Event) {
        let (system, place) = (&self.system, self.system.place(event.node));
        let local = &mut self.locals[event.node];
        let mut choices = choices.iter();
        let mut choose = |among: usize| choices.next().map_or(0, |&picked| picked.min(among - 1));
        let stepped = local.step(system, &place, input, &mut choose);
        self.violation = stepped.violation;
        event.choices = stepped.choices.iter().map(|choice| choice.picked).collect();
        event.halted = local.status == Status::Halted;
        for effect in stepped.effects {
            if let Some(seen) = effect.observation() {
                self.tally.measure(event.time.unwrap_or(0.0), &place, seen);
                let watched = system.problem.watch(&place, seen, &mut self.monitor);
                self.violation = self.violation.take().or(watched.err());
            }
            match effect {
                Effect::Indicated(indication) => {
                    event.indications.extend(system.problem.show_indication(&indication))
                }
                Effect::Send(port, message) => {
                    let far = system.scenario.network.far_end(event.node, port);
                    let (to, kind) = (far.node as usize, AnyNode::kind(&message, &system.params));
                    self.counter.count(kind);
                    let (kind, body) = (kind.name.into(), show(&message));
                    event.sends.push(Sent { message: self.numbered, port, to, kind, body });
                    self.links
                        .entry((to, far.port))
                        .or_default()
                        .push_back((self.numbered, message));
                    self.numbered += 1;
                }
                Effect::Requested(_) | Effect::Did(_) | Effect::SetTimer(..) => {}
            }
        }
        self.judge_invariants();
    }

    fn judge_invariants(&mut self) {
        let Some(invariants) = self.system.invariants.filter(|_| self.violation.is_none()) else {
            return;
        };
        let in_transit = self.links.iter().flat_map(|(&(node, port), queue)| {
            let to = End { node: node as u32, port };
            queue.iter().map(move |(_, message)| Transit { to, message })
        });
        let snapshot = Snapshot {
            scenario: &self.system.scenario,
            params: &self.system.params,
            nodes: self.locals.iter().map(|local| &local.node).collect(),
            in_transit: in_transit.collect(),
        };
        self.violation = invariants(&snapshot).err();
    }

    fn viewing<T>(&self, then: impl FnOnce(&View<AnyProblem>) -> T) -> T {
        then(&View {
            scenario: &self.system.scenario,
            records: &|node| &self.locals[node].record,
            statuses: &|node| self.locals[node].status,
            monitor: &self.monitor,
        })
    }

    /// What is still owed.
    pub fn debts(&self, situation: Situation) -> Vec<Debt> {
        self.viewing(|view| self.system.debts(view, situation))
    }

    /// Whether its nodes never rest and its workload is served, which ends a run.
    pub fn is_served(&self) -> bool {
        self.system.program.ending == crate::Ending::Forever && self.tally.is_served()
    }

    /// The call that an application makes once nothing else is left to happen, and where.
    pub fn call_at_rest(&mut self, rng: &mut crate::Rng) -> Option<(usize, AnyValue)> {
        let mut tally = self.tally.clone();
        let call = self.viewing(|view| tally.call_at_rest(view, rng));
        self.tally = tally;
        call
    }

    /// How the run ends if it goes no further: complete only if nothing more has to happen, or
    /// its nodes never rest and its workload is served.
    pub fn finish(&self) -> Finish {
        match &self.violation {
            Some(violation) => Finish::Broke(violation.clone()),
            None if self.is_served() || self.enabled().iter().all(|enabled| !enabled.due) => {
                Finish::owing(self.debts(Situation::AtRest))
            }
            None => Finish::Stopped("the run is not over".to_owned()),
        }
    }

    /// The run so far, ended by `finish`.
    pub fn run(&self, finish: Finish, conditions: Conditions) -> Run {
        let outcome =
            (!self.locals.is_empty()).then(|| self.viewing(|view| self.tally.outcome(view)));
        let (counts, outcome) = (self.counter.counts(), outcome.unwrap_or_default());
        Run { finish, counts, events: self.events, time: self.last_delivery, outcome, conditions }
    }
}
