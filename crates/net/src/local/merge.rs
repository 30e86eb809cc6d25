//! The steps of all nodes, put in one order and repeated.

use crate::workload::Step;
use jeton_core::report::Finish;
use jeton_core::schedule::merge::{CausalMerge, Turn};
use jeton_core::trace::{Event, Header, Line, Writer};
use jeton_core::{Action, Envelope, EventKind, Move, Port, Status, Stepper, Timing};
use jeton_core::{Error, Json, Result, System, refuse};
use std::collections::VecDeque;
use std::io::Write;

pub(super) struct Merge<'a> {
    pub stepper: Stepper,
    pub events: u64,
    /// The time of the steps to come, if the run is timed.
    pub time: Option<f64>,
    /// How many rounds all nodes have computed.
    pub rounds: u64,
    /// Whether a planned fault is still to come, so that a served workload does not end the run.
    pub awaits_faults: bool,
    /// Each node's steps that are not repeated yet: by their wall times, or else under rounds.
    steps: CausalMerge<Step, u64>,
    lock_steps: Vec<VecDeque<Step>>,
    trace: Option<Writer<&'a mut dyn Write>>,
}

impl<'a> Merge<'a> {
    pub fn new(system: &System, header: &Header, trace: Option<&'a mut dyn Write>) -> Result<Self> {
        let nodes = header.ids.len();
        Ok(Self {
            stepper: Stepper::new(system),
            events: 0,
            time: header.conditions.timed.then_some(0.0),
            rounds: 0,
            awaits_faults: false,
            steps: CausalMerge::new(nodes),
            lock_steps: (0..nodes).map(|_| VecDeque::new()).collect(),
            trace: trace.map(|output| Writer::new(output, header)).transpose()?,
        })
    }

    pub fn is_in_rounds(&self) -> bool {
        self.stepper.system().scenario.timing() == Timing::Rounds
    }

    /// Takes the next `steps` of `node`. First states must come first, in the order of the nodes.
    pub fn add(&mut self, node: usize, steps: Vec<Step>) -> Result<()> {
        for step in steps {
            if step.kind == EventKind::Init {
                self.repeat(node, step)?;
            } else if self.is_in_rounds() {
                self.lock_steps[node].push_back(step);
            } else {
                self.steps.push(node, step);
            }
        }
        Ok(())
    }

    pub fn is_over(&self) -> bool {
        self.stepper.violation().is_some() || !self.awaits_faults && self.stepper.is_served()
    }

    /// Whether every step is repeated and every message has arrived.
    pub fn is_silent(&self) -> bool {
        self.steps.waiting().next().is_none()
            && self.lock_steps.iter().all(VecDeque::is_empty)
            && self.stepper.in_transit().next().is_none()
    }

    /// Whether some node has neither halted nor crashed.
    pub fn has_live_nodes(&self) -> bool {
        self.stepper.locals().iter().any(|local| local.status.is_live())
    }

    /// Repeats the steps made up to the wall time `until`, earliest first. Whatever the clock says,
    /// a message is sent before it arrives.
    pub fn advance(&mut self, until: u64) -> Result<()> {
        while !self.is_over() {
            let turn = |node, step: &Step, taken: &[u64]| match step.kind.message() {
                Some((port, _)) if self.stepper.arriving(node, port).next().is_none() => {
                    let network = &self.stepper.system().scenario.network;
                    let sender = network.far_end(node, port).node as usize;
                    Turn::After { log: sender, count: taken[sender] + 1 }
                }
                _ => Turn::Ready(step.at),
            };
            let Some((node, step)) = self.steps.pop(Some(until), turn) else { break };
            self.repeat(node, step)?;
        }
        Ok(())
    }

    /// Repeats whole rounds, as far as all nodes have got, but begins none at or after `time`.
    pub fn advance_rounds(&mut self, time: f64) -> Result<()> {
        let nodes = 0..self.lock_steps.len();
        loop {
            self.repeat_deliveries()?;
            let is_live = |&node: &usize| self.status(node).is_live();
            let live: Vec<_> = nodes.clone().filter(is_live).collect();
            let is_next = |step: &Step| step.kind == EventKind::Round;
            let are_ready =
                live.iter().all(|&node| self.lock_steps[node].front().is_some_and(is_next));
            if self.is_over() || !are_ready || !live.is_empty() && self.rounds as f64 >= time {
                return Ok(());
            }
            self.clear_links()?;
            if live.is_empty() {
                return Ok(());
            }
            self.make(0, Action::Tick)?;
            for node in live {
                let step = self.lock_steps[node].pop_front().expect("it is ready");
                self.repeat(node, step)?;
            }
            self.make(0, Action::Tick)?;
            self.rounds += 1;
        }
    }

    /// Repeats what the nodes did between this round and their next.
    fn repeat_deliveries(&mut self) -> Result<()> {
        let mut before = None;
        while before.replace(self.events) != Some(self.events) {
            for node in 0..self.lock_steps.len() {
                let is_possible = |stepper: &Stepper, step: &Step| match step.kind.message() {
                    Some((port, _)) => stepper.arriving(node, port).next().is_some(),
                    None => step.kind != EventKind::Round,
                };
                while let Some(step) =
                    self.lock_steps[node].pop_front_if(|step| is_possible(&self.stepper, step))
                {
                    self.repeat(node, step)?;
                }
            }
        }
        Ok(())
    }

    /// Ends a round: what is left was lost with its sender, or reaches a node that has halted.
    fn clear_links(&mut self) -> Result<()> {
        self.lose_messages_of_the_dead()?;
        let left = self.stepper.in_transit().map(|(node, port, it)| (node, port, it.clone()));
        for (node, port, message) in left.collect::<Vec<_>>() {
            if self.status(node).is_live() {
                refuse!("{:?} was not delivered in its round", message.body);
            }
            self.make(node, Action::Deliver { port, message })?;
        }
        Ok(())
    }

    /// Loses what dead nodes still have in transit, newest first. Their neighbours must have
    /// reported every message that they will ever take from them.
    pub fn lose_messages_of_the_dead(&mut self) -> Result<()> {
        let is_orphaned = |&(node, port, _): &(usize, Port, &Envelope)| {
            self.status(self.sender(node, port)).is_crashed()
        };
        let orphans = self.stepper.in_transit().filter(is_orphaned);
        let orphans: Vec<_> = orphans.map(|(node, port, it)| (node, port, it.clone())).collect();
        orphans.into_iter().rev().try_for_each(|(node, port, message)| {
            self.make(node, Action::Drop { port, message: Envelope { is_last: true, ..message } })
        })
    }

    /// Loses what is on its way to nodes that are down.
    fn lose_messages_to_the_dead(&mut self) -> Result<()> {
        let dead = self.stepper.environment().dead().filter(|it| it.1 == Status::Down);
        for (node, _) in dead.collect::<Vec<_>>() {
            for port in self.stepper.system().scenario.network.ports(node).chain([Port::OWN]) {
                for message in self.stepper.arriving(node, port).cloned().collect::<Vec<_>>() {
                    self.make(node, Action::Drop { port, message })?;
                }
            }
        }
        Ok(())
    }

    fn status(&self, node: usize) -> Status {
        self.stepper.locals()[node].status
    }

    fn sender(&self, node: usize, port: Port) -> usize {
        self.stepper.system().scenario.network.far_end(node, port).node as usize
    }

    /// Makes a step that no node has logged.
    fn make(&mut self, node: usize, action: Action) -> Result<()> {
        if self.stepper.violation().is_some() {
            return Ok(());
        }
        let event = self.apply(&Move::new(node, action))?;
        self.record(event)
    }

    /// Only a trace needs the node's state, which may be as long as a log.
    fn apply(&mut self, step: &Move) -> Result<Event> {
        let apply = if self.trace.is_some() { Stepper::apply } else { Stepper::advance };
        apply(&mut self.stepper, step, self.time)
    }

    fn repeat(&mut self, node: usize, step: Step) -> Result<()> {
        if self.stepper.violation().is_some() {
            return Ok(());
        }
        let event = self.compare(node, step).map_err(|cause| {
            Error(format!(
                "event {} cannot be repeated, so a handler is not a pure function: {cause}",
                self.events + 1
            ))
        })?;
        self.record(event)?;
        self.lose_messages_to_the_dead()
    }

    fn compare(&mut self, node: usize, step: Step) -> Result<Event> {
        let Step { kind, choices, told, outputs, .. } = step;
        let action = self.stepper.action_logged(node, kind)?;
        let event = self.apply(&Move { node, action, choices })?;
        let values = |outputs: &mut dyn Iterator<Item = &Json>| Vec::from_iter(outputs.cloned());
        let outputs = values(&mut outputs.iter().map(|it| &it.1));
        let repeated_outputs = values(&mut event.outputs.iter().map(|it| &it.1));
        for (verb, real, repeated) in
            [("indicated", told, &event.indications), ("output", outputs, &repeated_outputs)]
        {
            // The verdict is about the processes. Either side may stop early in a step that fails.
            let is_prefix = real.starts_with(repeated) || repeated.starts_with(&real);
            if real != *repeated && !(is_prefix && self.stepper.violation().is_some()) {
                let (real, repeated) = (Json::from(real), Json::from(&repeated[..]));
                refuse!("the node's process {verb} {real}, and the repetition {repeated}");
            }
        }
        Ok(event)
    }

    fn record(&mut self, event: Event) -> Result<()> {
        self.events += 1;
        self.trace.as_mut().map_or(Ok(()), |trace| trace.write(&Line::Event(event)))
    }

    pub fn end(self, finish: Finish) -> Result<()> {
        self.trace.map_or(Ok(()), |trace| trace.end(finish).map(drop))
    }
}
