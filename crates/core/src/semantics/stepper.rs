//! A whole system, moved one chosen event at a time. Every trace is written and read through it.

use super::{
    Action, Envelope, Environment, EventKind, Local, Monitor, Move, Obligation, Offer, Scope,
};
use crate::network::End;
use crate::property::Unjudged;
use crate::report::{Conditions, Counter, Finish, Run};
use crate::semantics::{Event, Sent};
use crate::temporal::{Form, Reads, State, Tracker};
use crate::{AnyNode, AnyProblem, AnyValue, Debt, Effect, Error, Node, Port, Problem};
use crate::{Data, Output, Timing, problem::show, refuse};
use crate::{Result, Situation, Status, System, Timer, Transit, View, Violation};
use std::collections::{HashMap, VecDeque, hash_map::Entry};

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
    environment: Environment,
    tracker: Tracker,
    /// Messages by the end that they arrive at, oldest first, each with the number of ticks before
    /// it was sent. No queue is empty.
    links: HashMap<(usize, Port), VecDeque<(Envelope, u64)>, foldhash::fast::FixedState>,
    in_transit: usize,
    /// Kept only if there are formulas to read them.
    outputs: Vec<Output>,
    ticks: u64,
    /// The steps so far that a check within its scope leaves out.
    out_of_scope: u64,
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
        Self::within(system, Scope::default())
    }

    /// The same, where [`enabled`](Self::enabled) lists what `scope` allows.
    pub fn within(system: &System, scope: Scope) -> Self {
        let nodes = 0..system.scenario.nodes();
        let locals: Result<_, _> =
            nodes.map(|node| Local::new(system, &system.place(node))).collect();
        let violation = locals.as_ref().err().cloned();
        let mut stepper = Self {
            system: system.clone(),
            locals: locals.unwrap_or_default(),
            monitor: Monitor::new(&system.problem, &system.scenario),
            environment: Environment::new(system, scope),
            tracker: system.tracker(),
            links: HashMap::default(),
            in_transit: 0,
            outputs: Vec::new(),
            ticks: 0,
            out_of_scope: 0,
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

    /// What belongs to no node or link.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The outputs so far, in order, if there are formulas to read them.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// How many of its steps have failed an assumption or overfilled a link.
    pub fn out_of_scope(&self) -> u64 {
        self.out_of_scope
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

    /// The ends that a message is on its way to, in order, except those of nodes dead for good.
    fn busy_links(&self) -> Vec<(usize, Port)> {
        let mut ends: Vec<_> = self.links.keys().copied().collect();
        ends.retain(|end| self.locals[end.0].status != Status::Crashed);
        ends.sort_unstable();
        ends
    }

    /// The messages on their way to `port` of `node`, oldest first.
    pub fn arriving(&self, node: usize, port: Port) -> impl DoubleEndedIterator<Item = &Envelope> {
        self.links.get(&(node, port)).into_iter().flatten().map(|(envelope, _)| envelope)
    }

    /// Whether the message at this place on the link to `port` of `node` has taken a whole delay.
    pub fn is_old(&self, node: usize, port: Port, index: usize) -> bool {
        self.system.scenario.timing() == Timing::Bounded
            && self.links[&(node, port)][index].1 < self.ticks
    }

    /// Every move that is possible now within its scope.
    pub fn enabled(&self) -> Vec<Enabled> {
        let (mut enabled, tick) = self.paced();
        enabled.extend(
            (tick == Some(true)).then(|| Enabled { step: Move::new(0, Action::Tick), due: true }),
        );
        enabled
    }

    /// What is due, each with its node. Time is, even while it must wait for other events.
    pub fn obligations(&self) -> Vec<(usize, Obligation)> {
        let (enabled, tick) = self.paced();
        let due = enabled.into_iter().filter(|it| it.due).map(|it| it.step);
        let all = due.chain(tick.map(|_| Move::new(0, Action::Tick)));
        all.map(|step| (step.node, Obligation::of(&step.action))).collect()
    }

    fn paced(&self) -> (Vec<Enabled>, Option<bool>) {
        if self.violation.is_some() {
            return (Vec::new(), None);
        }
        let (links, timing) = (self.busy_links(), self.system.scenario.timing());
        let nodes = (0..self.locals.len()).map(|node| (node, None));
        let sources = nodes.chain(links.iter().map(|&(node, port)| (node, Some(port))));
        let mut offers = Vec::new();
        for (source, (node, port)) in sources.enumerate() {
            offers.extend(
                self.offers(node, port).map(|(it, urgent)| (it, (source, port.is_some(), urgent))),
            );
        }
        let waiting = !links.is_empty() || self.locals.iter().any(|it| it.awaits_time(timing));
        let tick = self.environment.pace(timing, waiting, &mut offers, |it| it.1);
        (offers.into_iter().map(|it| it.0).collect(), tick)
    }

    /// What may happen at `node`, or on the link to its `port`, each with whether it is urgent.
    fn offers(&self, node: usize, port: Option<Port>) -> impl Iterator<Item = (Enabled, bool)> {
        let (system, local) = (&self.system, &self.locals[node]);
        let queue = port.and_then(|port| self.links.get(&(node, port)));
        let offers = match port {
            None => self.environment.at_node(system, &system.place(node), local),
            Some(port) => {
                let (to, messages) =
                    (End { node: node as u32, port }, queue.map_or(0, VecDeque::len));
                let is_old = |index| self.is_old(node, port, index);
                self.environment.on_link(&system.scenario, (to, local.status), messages, is_old)
            }
        };
        offers.into_iter().map(move |offer: Offer| {
            let action = offer.action(|index| queue.expect("the link is busy")[index].0.clone());
            let waits = offer.awaited_silence.is_some_and(|port| !self.is_silent(node, port));
            (Enabled { step: Move::new(node, action), due: offer.due && !waits }, offer.urgent)
        })
    }

    /// The actions that are [enabled](Self::enabled) at `node`, or on the link to its `port`.
    pub fn enabled_at(&self, node: usize, port: Option<Port>) -> Vec<Action> {
        if self.system.scenario.timing() == Timing::Asynchronous {
            return self.offers(node, port).map(|it| it.0.step.action).collect();
        }
        let all = self.enabled().into_iter().map(|it| it.step);
        let here = all.filter(|it| it.node == node && it.action.message().map(|it| it.0) == port);
        here.map(|step| step.action).collect()
    }

    fn is_silent(&self, node: usize, port: Port) -> bool {
        let far = self.system.scenario.network.far_end(node, port);
        let is_busy = |end: (usize, _)| {
            self.locals[end.0].status != Status::Crashed && self.links.contains_key(&end)
        };
        !is_busy((node, port)) && !is_busy((far.node as usize, far.port))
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

    /// The state that `step`, once made, has left its node in, if a handler ran.
    pub(crate) fn state_after(&self, step: &Move) -> Option<&AnyNode> {
        step.action.is_handled().then(|| &self.locals[step.node].node)
    }

    /// [`apply`](Self::apply) without the node's state in the event, which is most of its cost.
    pub fn advance(&mut self, step: &Move, time: Option<f64>) -> Result<Event> {
        self.make(step, time).map(Event::shown)
    }

    /// [`advance`](Self::advance) without turning messages and outputs into JSON.
    pub(crate) fn make(&mut self, step: &Move, time: Option<f64>) -> Result<Event<AnyValue>> {
        let (kind, index) = self.admitted(step)?;
        let mut event = Event::new(time, step.node, kind);
        self.events += 1;
        if let Some((port, _)) = step.action.message()
            && let Entry::Occupied(mut link) = self.links.entry((step.node, port))
        {
            let queue = link.get_mut();
            if let Action::Duplicate { .. } = step.action {
                event.copy = Some(self.numbered);
                let (original, sent) = queue[index].clone();
                queue.insert(index + 1, (Envelope { number: event.copy, ..original }, sent));
                (self.numbered, self.in_transit) = (self.numbered + 1, self.in_transit + 1);
            } else {
                queue.remove(index);
                self.in_transit -= 1;
                if queue.is_empty() {
                    link.remove();
                }
            }
        }
        if step.action.message().is_some_and(|(_, envelope)| !envelope.is_last) {
            self.last_delivery = time.unwrap_or(0.0);
        }
        if step.action == Action::Tick {
            self.ticks += 1;
            let timed = self.locals.iter_mut().enumerate().filter(|(_, it)| !it.timers.is_empty());
            for (node, local) in timed.filter(|(node, _)| *node != step.node) {
                local.step(&self.system, &self.system.place(node), Action::Tick, &[]);
            }
        }
        self.environment.follow(&self.system.scenario, step.node, &step.action);
        self.handle(step, &mut event);
        self.sample();
        Ok(event)
    }

    /// What `step` is in a trace, if it is possible. That is more than [`enabled`](Self::enabled)
    /// lists: any fault, timers at any moment, and calls beyond the quota, since other engines and
    /// programs keep their own time and workload.
    pub fn admit(&self, step: &Move) -> Result<EventKind> {
        self.admitted(step).map(|(kind, _)| kind)
    }

    /// The same, with the place of its message on the link.
    fn admitted(&self, &Move { node, ref action, .. }: &Move) -> Result<(EventKind, usize)> {
        if let Some(violation) = &self.violation {
            refuse!("the run has already broken \"{}\"", violation.property);
        }
        let (local, System { scenario, problem, .. }) = (self.local(node)?, &self.system);
        let id = scenario.ids[node];
        match action {
            Action::Start if local.status != Status::StartDue => {
                refuse!("{id} has no start to make")
            }
            Action::Timer { timer } if !local.timers.contains_key(timer) => {
                refuse!("the timer {timer} of {id} is not armed")
            }
            Action::Request { request }
                if local.status.is_crashed()
                    || !problem.allows(&self.system.place(node), &local.record, request) =>
            {
                refuse!("the application of {id} cannot ask for {request:?} now")
            }
            Action::Crash | Action::Outage if local.status.is_crashed() => {
                refuse!("{id} has crashed already")
            }
            Action::Restart if local.status != Status::Down => refuse!("{id} is not down"),
            Action::Suspect { port } | Action::Restore { port }
                if port.index() >= scenario.network.degree(node) =>
            {
                refuse!("{id} has no port {port}")
            }
            _ => {}
        }
        let mut index = 0;
        let number = |port, envelope: Envelope| {
            index = self.find(node, port, &envelope)?;
            let queue = &self.links[&(node, port)];
            if !action.is_fault() && index >= scenario.channels.deliverable(queue.len()) {
                refuse!("{:?} would overtake another message on a FIFO link", envelope.body);
            }
            Ok(queue[index].0.number.expect("messages in transit are numbered"))
        };
        let shown = |request| Ok(problem.show_request(&request));
        let kind = action.clone().try_map(number, shown, |timer| Ok(timer.to_string()))?;
        Ok((kind, index))
    }

    /// The move that `event` records, if what it names exists in this state.
    pub fn move_of<B>(&self, event: &Event<B>) -> Result<Move> {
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
        let timer = |name| match local.timers.keys().find(|armed| armed.to_string() == name) {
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
        let mut queue = self.links.get(&(node, port)).ok_or_else(missing)?.iter().map(|it| &it.0);
        let is_newest = wanted.is_last && self.system.scenario.channels == crate::Channels::Fifo;
        if is_newest { queue.rposition(is_it) } else { queue.position(is_it) }.ok_or_else(missing)
    }

    fn handle(&mut self, step: &Move, event: &mut Event<AnyValue>) {
        let (system, place) = (&self.system, self.system.place(step.node));
        let local = &mut self.locals[step.node];
        let mut stepped = local.step(system, &place, step.action.clone(), &step.choices);
        self.violation = stepped.violation.take();
        self.timers_set = stepped.timers_set().collect();
        event.choices = stepped.answers();
        event.halted = local.status == Status::Halted && step.action.is_handled();
        let scope = self.environment.scope;
        self.out_of_scope += u64::from(!stepped.is_assumed && !scope.ignores_assumptions);
        event.outputs =
            stepped.outputs.iter().map(|it| (it.name.into(), it.value.clone())).collect();
        if !system.formulas.is_empty() {
            self.outputs.append(&mut stepped.outputs);
        }
        let sends = stepped.effects.iter().filter(|it| matches!(it, Effect::Send(..)));
        event.sends.reserve_exact(sends.count());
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
                    let (kind, body) = (kind.name.into(), message.clone());
                    event.sends.push(Sent { message: self.numbered, port, to, kind, body });
                    let envelope = Envelope { number: Some(self.numbered), ..message.into() };
                    let link = self.links.entry((to, far.port));
                    let queue = link.or_insert_with(|| VecDeque::with_capacity(1));
                    queue.push_back((envelope, self.ticks));
                    let is_full =
                        scope.link_capacity.is_some_and(|most| queue.len() > most as usize);
                    self.out_of_scope +=
                        u64::from(is_full && self.locals[to].status != Status::Crashed);
                    (self.numbered, self.in_transit) = (self.numbered + 1, self.in_transit + 1);
                }
                Effect::Requested(_) | Effect::Did(_) | Effect::SetTimer(..) => {}
            }
        }
    }

    /// Judges the formulas, if it is time to.
    fn sample(&mut self) {
        if self.violation.is_none()
            && self.events >= self.tracker.next
            && self.environment.is_observable()
        {
            let (mut tracker, extent) =
                (self.tracker.clone(), self.in_transit + self.outputs.len());
            self.violation = self.viewing(|state| tracker.judge(state, self.events, extent)).err();
            self.tracker = tracker;
        }
    }

    /// Shows `look` this state as formulas see it.
    pub fn viewing<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        let (params, locals) = (&self.system.params, &self.locals);
        let in_transit = || {
            let links = self.links.iter().flat_map(|(&(node, port), queue)| {
                let to = End { node: node as u32, port };
                queue.iter().map(move |(it, _)| Transit { to, message: <dyn Data>::of(&it.body) })
            });
            links.collect()
        };
        let nodes = |node: usize| (locals[node].node.innermost(params), locals[node].status);
        look(&self.system.state(&nodes, &in_transit, &self.outputs))
    }

    /// What the run has shown of its formulas.
    pub fn tracker(&self) -> &Tracker {
        &self.tracker
    }

    /// The goals of its formulas that are owed, with their forms, and what the formulas have read.
    pub(crate) fn goals_owed(&self) -> (Result<Vec<(Form, Debt)>, Violation>, Reads) {
        let (mut tracker, mut all) = (self.tracker.clone(), Reads::default());
        let owed = self.viewing(|state| tracker.debts(state));
        tracker.reads().for_each(|(_, reads)| _ = all.add(reads));
        (owed, all)
    }

    /// The formulas that read a node or a message, for an engine that cannot see them for this
    /// `reason`, and has only repeated the steps here.
    pub fn unjudged_unless_seen(&self, reason: &str) -> Vec<Unjudged> {
        let tracker = self.last_look().0;
        let unseen = tracker.reads().filter(|(_, reads)| reads.nodes || reads.in_transit);
        unseen.map(|(formula, _)| formula.property.unjudged(reason)).collect()
    }

    /// What the formulas make of this state, if it is the last.
    fn last_look(&self) -> (Tracker, Result<Vec<Debt>, Violation>) {
        let mut tracker = self.tracker.clone();
        let is_seen = self.violation.is_none() && self.environment.is_observable();
        let look = |state: &State| tracker.conclude(state, self.events, self.is_served());
        let owed = if is_seen { self.viewing(look) } else { Ok(Vec::new()) };
        (tracker, owed)
    }

    /// What its problem and its promised ending still owe.
    pub fn debts(&self, situation: Situation) -> Vec<Debt> {
        let view = View {
            scenario: &self.system.scenario,
            records: &|node| &self.locals[node].record,
            statuses: &|node| self.locals[node].status,
            monitor: &self.monitor.state,
        };
        // Only the copy that measured the run knows whether its workload is served.
        let is_over = situation == Situation::AtRest;
        let problem = if is_over { &self.monitor.problem } else { &self.system.problem };
        self.system.program.debts(problem, &view, situation)
    }

    /// Whether its nodes never rest and its workload is served, which ends a run.
    pub fn is_served(&self) -> bool {
        self.system.program.ending == crate::Ending::Forever && self.monitor.problem.is_served()
    }

    /// The call that an application makes once nothing else is left to happen, and where.
    pub fn call_at_rest(&mut self, rng: &mut crate::Rng) -> Option<(usize, AnyValue)> {
        let status = |node: usize| self.locals[node].status;
        self.monitor.call_at_rest(&self.system.scenario, (&self.locals, status), rng)
    }

    /// How the run ends if it goes no further: complete only if nothing more has to happen, or
    /// its nodes never rest and its workload is served.
    pub fn finish(&self) -> Finish {
        match self.violation.clone().map_or_else(|| self.last_look().1, Err) {
            Err(violation) => Finish::Broke(violation),
            Ok(goals) if self.is_served() || self.obligations().is_empty() => {
                Finish::owing([self.debts(Situation::AtRest), goals].concat())
            }
            Ok(_) => Finish::Stopped("the run is not over".to_owned()),
        }
    }

    /// The run so far, ended by `finish`.
    pub fn run(&self, finish: Finish, conditions: Conditions) -> Run {
        let (setting, nodes) = ((&*self.system.program, &*self.system.scenario), &self.locals);
        let outcome =
            || self.monitor.conclude(setting, (nodes, |node| nodes[node].status), false).0;
        Run {
            finish,
            counts: self.counter.counts(),
            events: self.events,
            time: self.last_delivery,
            outcome: if nodes.is_empty() { Default::default() } else { outcome() },
            conditions,
            rounds: (self.system.scenario.timing() == Timing::Rounds)
                .then_some(self.ticks.saturating_sub(1) / 2),
            unjudged: [self.system.unjudged(), self.last_look().0.unjudged(self.is_served())]
                .concat(),
        }
    }
}
