//! A whole system, moved one chosen event at a time. Every trace is written and read through it.

use super::{Action, Envelope, Environment, EventKind, Local, Monitor, Move, Obligation, Sampler};
use crate::network::End;
use crate::report::{Conditions, Counter, Finish, Run};
use crate::trace::{Event, Sent};
use crate::{AnyNode, AnyProblem, AnyValue, Debt, Effect, Error, Judged, Node, Port, Problem};
use crate::{Result, Situation, Status, System, Timer, Transit, View, Violation};
use crate::{problem::show, refuse};
use std::collections::{HashMap, VecDeque};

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
    monitor: Monitor<AnyProblem>,
    sampler: Sampler,
    /// Messages by the end that they arrive at, oldest first. No queue is empty.
    links: HashMap<(usize, Port), VecDeque<Envelope>, foldhash::fast::FixedState>,
    counter: Counter,
    numbered: u64,
    events: u64,
    last_delivery: f64,
    /// The timers that the last event set.
    timers_set: Vec<Timer>,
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
            monitor: Monitor::new(&system.problem, &system.scenario),
            sampler: Sampler::new(system),
            links: HashMap::default(),
            counter: Counter::default(),
            numbered: 0,
            events: 0,
            last_delivery: 0.0,
            timers_set: Vec::new(),
            violation,
        };
        stepper.sample();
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
        &self.monitor.state
    }

    /// The property that the last event broke. No move is possible after that.
    pub fn violation(&self) -> Option<&Violation> {
        self.violation.as_ref()
    }

    /// Every message in transit with the node and port that it is going to, oldest first on each
    /// link.
    pub fn in_transit(&self) -> impl Iterator<Item = (usize, Port, &Envelope)> {
        let arriving = |(node, port)| self.arriving(node, port).map(move |it| (node, port, it));
        self.busy_links().into_iter().flat_map(arriving)
    }

    /// The ends that a message is on its way to, in order.
    fn busy_links(&self) -> Vec<(usize, Port)> {
        let mut ends: Vec<_> = self.links.keys().copied().collect();
        ends.sort_unstable();
        ends
    }

    /// The messages on their way to `port` of `node`, oldest first.
    pub fn arriving(&self, node: usize, port: Port) -> impl DoubleEndedIterator<Item = &Envelope> {
        self.links.get(&(node, port)).into_iter().flatten()
    }

    /// Every start, delivery, call and timer that is possible now. Faults are not listed.
    pub fn enabled(&self) -> Vec<Enabled> {
        let (environment, system) = (Environment::default(), &self.system);
        let mut enabled = Vec::new();
        if self.violation.is_some() {
            return enabled;
        }
        let mut add =
            |node, action, due| enabled.push(Enabled { step: Move::new(node, action), due });
        for (node, local) in self.locals.iter().enumerate() {
            for offer in environment.at_node(system, &system.place(node), local) {
                let waits = offer.awaited_silence().is_some_and(|port| !self.is_silent(node, port));
                let action = offer.kind.map_message(|_| unreachable!("no link is involved"));
                add(node, action, offer.due && !waits);
            }
        }
        for (node, port) in self.busy_links() {
            let queue = &self.links[&(node, port)];
            for offer in environment.on_link(system.scenario.channels, port, queue.len()) {
                add(node, offer.kind.map_message(|index| queue[index].clone()), offer.due);
            }
        }
        enabled
    }

    fn is_silent(&self, node: usize, port: Port) -> bool {
        let far = self.system.scenario.network.far_end(node, port);
        !self.links.contains_key(&(node, port))
            && !self.links.contains_key(&(far.node as usize, far.port))
    }

    /// The obligations of its node that `step`, which was the last move, has met.
    pub fn met_by(&self, step: &Move) -> impl Iterator<Item = Obligation> {
        Obligation::met_by(&step.action, &self.timers_set)
    }

    /// Makes `step` at `time`, if the run is timed, or says why it is not possible.
    pub fn apply(&mut self, step: &Move, time: Option<f64>) -> Result<Event> {
        let event = self.advance(step, time)?;
        Ok(Event { state: self.state_after(step).map(show), ..event })
    }

    /// The state that `step`, once made, has left its node in, unless it was a fault.
    pub(crate) fn state_after(&self, step: &Move) -> Option<&AnyNode> {
        (!step.action.is_fault()).then(|| &self.locals[step.node].node)
    }

    /// [`apply`](Self::apply) without the node's state in the event, which is most of its cost.
    pub fn advance(&mut self, step: &Move, time: Option<f64>) -> Result<Event> {
        let mut event = Event::new(time, step.node, self.admit(step)?);
        self.events += 1;
        if let Some((port, envelope)) = step.action.message() {
            let (index, end) = (self.find(step.node, port, envelope)?, (step.node, port));
            let queue = self.links.entry(end).or_default();
            if let Action::Duplicate { .. } = step.action {
                event.copy = Some(self.numbered);
                queue.insert(index + 1, Envelope { number: event.copy, ..envelope.clone() });
                self.numbered += 1;
            } else if queue.remove(index).is_some() && queue.is_empty() {
                self.links.remove(&end);
            }
        }
        if let Action::Deliver { .. } = step.action {
            self.last_delivery = time.unwrap_or(0.0);
        }
        self.handle(step, &mut event);
        self.sample();
        Ok(event)
    }

    /// What `step` is in a trace, if it is possible. That is more than [`enabled`](Self::enabled)
    /// lists: any fault, and calls beyond the quota, which another program's log may have.
    pub fn admit(&self, &Move { node, ref action, .. }: &Move) -> Result<EventKind> {
        if let Some(violation) = &self.violation {
            refuse!("the run has already broken \"{}\"", violation.property);
        }
        let (local, System { scenario, problem, .. }) = (self.local(node)?, &self.system);
        let id = scenario.ids[node];
        match action {
            Action::Start if local.status != Status::StartDue => {
                refuse!("{id} has no start to make")
            }
            Action::Timer { timer } if !local.timers.contains(timer) => {
                refuse!("the timer {timer} of {id} is not armed")
            }
            Action::Request { request }
                if local.status.is_crashed()
                    || !problem.allows(&self.system.place(node), &local.record, request) =>
            {
                refuse!("the application of {id} cannot ask for {request:?} now")
            }
            Action::Crash if local.status.is_crashed() => refuse!("{id} has crashed already"),
            _ => {}
        }
        let number = |port, envelope: Envelope| {
            let index = self.find(node, port, &envelope)?;
            let queue = &self.links[&(node, port)];
            if !action.is_fault() && index >= scenario.channels.deliverable(queue.len()) {
                refuse!("{:?} would overtake another message on a FIFO link", envelope.body);
            }
            Ok(queue[index].number.expect("messages in transit are numbered"))
        };
        let shown = |request| Ok(problem.show_request(&request));
        action.clone().try_map(number, shown, |timer| Ok(timer.to_string()))
    }

    /// The move that `event` records, if what it names exists in this state.
    pub fn move_of(&self, event: &Event) -> Result<Move> {
        let action = self.action_of(event.node, event.kind.clone(), |port, number| {
            let found = self.arriving(event.node, port).find(|it| it.number == Some(number));
            let id = self.system.scenario.ids[event.node];
            let missing = || format!("message {number} is not on its way to port {port} of {id}");
            found.cloned().ok_or_else(|| Error(missing()))
        })?;
        Ok(Move { node: event.node, action, choices: event.choices.clone() })
    }

    /// The action that another process has [logged](crate::Input::logged) at `node`.
    pub fn action_logged(&self, node: usize, kind: EventKind) -> Result<Action> {
        self.action_of(node, kind, |port, digest| match self.arriving(node, port).next() {
            Some(envelope) if envelope.body.digest() == digest => Ok(envelope.clone()),
            Some(Envelope { body, .. }) => {
                refuse!("{body:?} should have arrived, but another message did")
            }
            None => refuse!("a message arrived that was never sent"),
        })
    }

    fn action_of(
        &self,
        node: usize,
        kind: EventKind,
        envelope: impl FnOnce(Port, u64) -> Result<Envelope>,
    ) -> Result<Action> {
        let local = self.local(node)?;
        let request = |json| match self.system.problem.parse_request(&json) {
            Ok(request) => Ok(request),
            Err(cause) => refuse!("{json} is no request of this problem: {cause}"),
        };
        let timer = |name| match local.timers.iter().find(|armed| armed.to_string() == name) {
            Some(armed) => Ok(*armed),
            None => refuse!("the timer {name} is not armed"),
        };
        kind.try_map(envelope, request, timer)
    }

    fn local(&self, node: usize) -> Result<&Local> {
        self.locals.get(node).ok_or_else(|| Error(format!("there is no node at position {node}")))
    }

    fn find(&self, node: usize, port: Port, wanted: &Envelope) -> Result<usize> {
        let is_it = |it: &Envelope| {
            (wanted.number.is_none() || wanted.number == it.number) && it.body == wanted.body
        };
        let id = self.system.scenario.ids[node];
        let missing = || Error(format!("{:?} is not on its way to {id}", wanted.body));
        self.arriving(node, port).position(is_it).ok_or_else(missing)
    }

    fn handle(&mut self, step: &Move, event: &mut Event) {
        let (system, place) = (&self.system, self.system.place(step.node));
        let local = &mut self.locals[step.node];
        let mut stepped = local.step(system, &place, step.action.clone(), &step.choices);
        self.violation = stepped.violation.take();
        self.timers_set = stepped.timers_set().collect();
        event.choices = stepped.answers();
        event.halted = local.status == Status::Halted && !step.action.is_fault();
        for effect in stepped.effects {
            if let Some(seen) = effect.observation() {
                let at = (event.time.unwrap_or(0.0), &place);
                let watched = self.monitor.watch(at, seen, &self.locals);
                self.violation = self.violation.take().or(watched.err());
            }
            match effect {
                Effect::Indicated(indication) => {
                    event.indications.extend(system.problem.show_indication(&indication))
                }
                Effect::Send(port, message) => {
                    let far = system.scenario.network.far_end(step.node, port);
                    let (to, kind) = (far.node as usize, AnyNode::kind(&message, &system.params));
                    self.counter.count(kind);
                    let (kind, body) = (kind.name.into(), show(&message));
                    event.sends.push(Sent { message: self.numbered, port, to, kind, body });
                    let envelope = Envelope { body: message, number: Some(self.numbered) };
                    self.links.entry((to, far.port)).or_default().push_back(envelope);
                    self.numbered += 1;
                }
                Effect::Requested(_) | Effect::Did(_) | Effect::SetTimer(..) => {}
            }
        }
    }

    /// Judges the invariants, if it is time to.
    fn sample(&mut self) {
        if self.violation.is_none() && self.events >= self.sampler.next {
            let mut sampler = self.sampler.clone();
            self.violation = self.judge_invariants(&mut sampler).err();
            self.sampler = sampler;
        }
    }

    fn judge_invariants(&self, sampler: &mut Sampler) -> Judged {
        let in_transit = self.links.iter().flat_map(|(&(node, port), queue)| {
            let to = End { node: node as u32, port };
            queue.iter().map(move |envelope| Transit { to, message: &envelope.body })
        });
        let nodes = self.locals.iter().map(|local| &local.node).collect();
        sampler.judge(&self.system, self.events, nodes, in_transit.collect())
    }

    fn statuses(&self) -> Vec<Status> {
        self.locals.iter().map(|local| local.status).collect()
    }

    /// What is still owed.
    pub fn debts(&self, situation: Situation) -> Vec<Debt> {
        let view = View {
            scenario: &self.system.scenario,
            records: &|node| &self.locals[node].record,
            statuses: &|node| self.locals[node].status,
            monitor: &self.monitor.state,
        };
        self.system.debts(&view, situation)
    }

    /// Whether its nodes never rest and its workload is served, which ends a run.
    pub fn is_served(&self) -> bool {
        self.system.program.ending == crate::Ending::Forever && self.monitor.problem.is_served()
    }

    /// The call that an application makes once nothing else is left to happen, and where.
    pub fn call_at_rest(&mut self, rng: &mut crate::Rng) -> Option<(usize, AnyValue)> {
        let statuses = self.statuses();
        self.monitor.call_at_rest(&self.system.scenario, (&self.locals, &statuses), rng)
    }

    /// How the run ends if it goes no further: complete only if nothing more has to happen, or
    /// its nodes never rest and its workload is served.
    pub fn finish(&self) -> Finish {
        let last_sample = || self.judge_invariants(&mut self.sampler.clone()).err();
        match self.violation.clone().or_else(|| self.system.invariants.and_then(|_| last_sample()))
        {
            Some(violation) => Finish::Broke(violation),
            None if self.is_served() || self.enabled().iter().all(|enabled| !enabled.due) => {
                Finish::owing(self.debts(Situation::AtRest))
            }
            None => Finish::Stopped("the run is not over".to_owned()),
        }
    }

    /// The run so far, ended by `finish`.
    pub fn run(&self, finish: Finish, conditions: Conditions) -> Run {
        let (setting, nodes) = ((&*self.system.program, &*self.system.scenario), &self.locals);
        let outcome = || self.monitor.conclude(setting, (nodes, &self.statuses()), false).0;
        Run {
            finish,
            counts: self.counter.counts(),
            events: self.events,
            time: self.last_delivery,
            outcome: if nodes.is_empty() { Default::default() } else { outcome() },
            conditions,
            unjudged: self.sampler.unjudged(&self.system),
        }
    }
}
