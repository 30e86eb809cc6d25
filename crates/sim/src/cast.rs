//! The nodes of a run. This and the hot loop are all that is compiled for each algorithm.

use crate::calendar::{Bucket, Calendar};
use crate::hot::{self, fetch_ahead};
use crate::stage::Stage;
use crate::world::World;
use jeton_core::network::End;
use jeton_core::step::{Cause, guarded, step};
use jeton_core::{AnyValue, Debt, Input, Judged, Node, Outcome, Problem, Program, Scenario};
use jeton_core::{Situation, Snapshot, Status, System, Timer, Transit, View};

/// An event, without what only the algorithm's types can hold.
#[derive(Clone, Copy)]
pub(crate) enum Prompt {
    Start,
    Timer(Timer),
    /// The call that the node's application has planned.
    Call,
    /// The message at this place in the batch.
    Arrival(usize),
}

/// What the event loop asks of nodes of any type. A broken property is left on the stage.
pub(crate) trait Cast<'a> {
    fn stage(&mut self) -> &mut Stage<'a>;
    fn statuses(&mut self) -> &mut [Status];
    /// Builds the nodes up to this position.
    fn build(&mut self, end: usize) -> Judged;
    /// Lets `node` handle `prompt`, and tells whether that must be followed up.
    fn handle(&mut self, node: usize, prompt: Prompt) -> bool;
    fn follow_up(&mut self, node: usize);
    /// The message or request of `prompt`.
    fn show(&self, node: usize, prompt: Prompt) -> AnyValue;

    fn next_arrival(&self) -> Option<u64>;
    fn has_overflowed(&self) -> bool;
    /// Delivers the messages due now, and later ones until something else is due or the run has
    /// had so many `events`. For when nothing goes wrong and nobody watches.
    fn deliver(&mut self, events: u64);
    /// Makes the messages due now the batch, and counts them.
    fn open_batch(&mut self) -> usize;
    /// Where this message of the batch arrives.
    fn arrival(&self, index: usize) -> End;
    /// Sends this message of the batch once more.
    fn resend(&mut self, index: usize, from: End);

    fn plan_call(&mut self, node: usize);
    /// Whether the planned call of `node` is still allowed. If not, it is dropped.
    fn admits_call(&mut self, node: usize) -> bool;
    /// Plans the call that is made once nothing else is left to happen, if there is one.
    fn call_at_rest(&mut self) -> bool;
    fn is_served(&self) -> bool;
    /// Judges the algorithm's invariants, if it has any, and tells how much that had to read.
    fn judge_invariants(&self) -> Option<(Judged, usize)>;
}

pub(crate) struct Nodes<'a, N: Node> {
    system: &'a System<N>,
    nodes: Vec<N>,
    statuses: Vec<Status>,
    batch: Bucket<N::Message>,
    world: World<'a, N>,
}

impl<'a, N: Node> Nodes<'a, N> {
    pub fn new(system: &'a System<N>, stage: Stage<'a>) -> Self {
        let (count, mut calls) = (system.scenario.nodes(), Vec::new());
        calls.resize_with(if stage.has_application { count } else { 0 }, || None);
        let (calendar, batch) = Calendar::new(stage.delays.longest);
        let world = World {
            params: system.params.clone(),
            calendar,
            problem: system.problem.clone(),
            records: Vec::with_capacity(count),
            monitor: system.problem.new_monitor(&system.scenario),
            calls,
            stage,
        };
        let (nodes, statuses) = (Vec::with_capacity(count), Vec::with_capacity(count));
        Self { system, nodes, statuses, batch, world }
    }

    /// Ends the run: its stage, its outcome, and its debts if it `is_complete`.
    pub fn judge(self, is_complete: bool) -> (Stage<'a>, Outcome, Vec<Debt>) {
        let Self { system, nodes, statuses, batch, world } = self;
        let World { stage, calendar, problem, records, monitor, .. } = world;
        calendar.retire(batch);
        let were_built = nodes.len() == system.scenario.nodes();
        // Judging needs memory of its own on a large network.
        drop(nodes);
        let state = State { scenario: &system.scenario, records: &records, statuses: &statuses };
        let (outcome, debts) = match were_built {
            true => state.judge(&system.program, &problem, &monitor, is_complete),
            false => Default::default(),
        };
        (stage, outcome, debts)
    }

    #[inline(never)]
    fn step(&mut self, node: usize, input: Input<N>) -> bool {
        self.world.stage.enter(node);
        self.world.stage.events += 1;
        step(&mut self.nodes[node], &mut self.statuses[node], input, &mut self.world);
        self.world.stage.eventful
    }

    /// Delivers messages that own memory, which the hot loop would have to copy.
    fn deliver_by_moving(&mut self, events: u64) {
        let mut batch = std::mem::take(&mut self.batch);
        self.world.calendar.take(self.world.stage.now, &mut batch);
        loop {
            let mut arrivals = batch.drain(..);
            while let Some(Transit { to: End { node, port }, message }) = arrivals.next() {
                fetch_ahead(arrivals.as_slice(), &self.nodes, &self.statuses, &self.world);
                if self.step(node as usize, Input::Receive(port, message))
                    && !self.world.follow_up(node as usize, self.statuses[node as usize])
                {
                    return;
                }
            }
            drop(arrivals);
            if !hot::take_next(&mut batch, &mut self.world, events) {
                self.batch = batch;
                return;
            }
        }
    }

    fn deliver_by_copying(&mut self, events: u64) {
        let Self { batch, nodes, statuses, world, .. } = self;
        world.calendar.take(world.stage.now, batch);
        let mut begun = 0;
        // One guard for them all: one for each message would cost as much as its handler.
        let going = guarded(|| hot::deliver(batch, &mut begun, nodes, statuses, world, events));
        world.stage.events += begun as u64;
        if let Err(panic) = going {
            let Transit { to, message } = &batch[begun - 1];
            let cause = Cause::Message(to.port, N::kind(message, &world.params).name);
            world.stage.violate(cause.failure(&world.stage.place, &panic));
        }
    }
}

impl<'a, N: Node> Cast<'a> for Nodes<'a, N> {
    fn stage(&mut self) -> &mut Stage<'a> {
        &mut self.world.stage
    }

    fn statuses(&mut self) -> &mut [Status] {
        &mut self.statuses
    }

    fn build(&mut self, end: usize) -> Judged {
        let World { stage, records, problem, .. } = &mut self.world;
        for node in self.nodes.len()..end {
            stage.enter(node);
            records.push(problem.new_record(&stage.place));
            self.statuses.push(Status::initial(&stage.place));
            self.nodes.push(self.system.new_node(&stage.place)?);
        }
        Ok(())
    }

    fn handle(&mut self, node: usize, prompt: Prompt) -> bool {
        let input = match prompt {
            Prompt::Start => Input::Start,
            Prompt::Timer(timer) => Input::Timer(timer),
            Prompt::Call => Input::Request(self.world.calls[node].take().expect(PLANNED)),
            Prompt::Arrival(index) => {
                Input::Receive(self.batch[index].to.port, self.batch[index].message.clone())
            }
        };
        self.step(node, input)
    }

    fn follow_up(&mut self, node: usize) {
        self.world.follow_up(node, self.statuses[node]);
    }

    fn show(&self, node: usize, prompt: Prompt) -> AnyValue {
        match prompt {
            Prompt::Arrival(index) => AnyValue::new(self.batch[index].message.clone()),
            _ => AnyValue::new(self.world.calls[node].clone().expect(PLANNED)),
        }
    }

    fn next_arrival(&self) -> Option<u64> {
        self.world.calendar.next_tick(self.world.stage.now)
    }

    fn has_overflowed(&self) -> bool {
        self.world.calendar.marks.overflowed
    }

    fn deliver(&mut self, events: u64) {
        self.world.stage.last_delivery = self.world.stage.now;
        if const { std::mem::needs_drop::<N::Message>() } {
            self.deliver_by_moving(events);
        } else {
            self.deliver_by_copying(events);
        }
    }

    fn open_batch(&mut self) -> usize {
        self.batch.clear();
        self.world.calendar.take(self.world.stage.now, &mut self.batch);
        self.batch.len()
    }

    fn arrival(&self, index: usize) -> End {
        fetch_ahead(&self.batch[index..], &self.nodes, &self.statuses, &self.world);
        self.batch[index].to
    }

    fn resend(&mut self, index: usize, from: End) {
        self.world.stage.enter(from.node as usize);
        self.world.post(from.port, self.batch[index].message.clone());
    }

    fn plan_call(&mut self, node: usize) {
        self.world.plan_call(node, self.statuses[node]);
    }

    fn admits_call(&mut self, node: usize) -> bool {
        let World { stage, problem, records, calls, .. } = &mut self.world;
        stage.enter(node);
        let request = calls[node].as_ref().expect(PLANNED);
        if !problem.allows(&stage.place, &records[node], request) {
            calls[node] = None;
        }
        calls[node].is_some()
    }

    fn call_at_rest(&mut self) -> bool {
        let World { stage, problem, records, monitor, calls, .. } = &mut self.world;
        if !stage.has_application {
            return false;
        }
        let state = State { scenario: &self.system.scenario, records, statuses: &self.statuses };
        let Some((node, request)) = state.call_at_rest(problem, monitor, stage) else {
            return false;
        };
        calls[node] = Some(request);
        stage.expect_call(node, 0.0);
        true
    }

    fn is_served(&self) -> bool {
        self.world.is_served()
    }

    fn judge_invariants(&self) -> Option<(Judged, usize)> {
        let (invariants, mut nodes) = (self.system.invariants?, Vec::new());
        self.nodes.iter().for_each(|node| nodes.push(node));
        let (scenario, params) = (&*self.system.scenario, &self.system.params);
        let snapshot =
            Snapshot { scenario, params, nodes, in_transit: self.world.calendar.in_transit() };
        Some((invariants(&snapshot), snapshot.nodes.len() + snapshot.in_transit.len()))
    }
}

const PLANNED: &str = "a call on the agenda has been planned";

/// What a problem sees of the nodes. Its functions are compiled once for each problem.
#[derive(Clone, Copy)]
struct State<'a, R> {
    scenario: &'a Scenario,
    records: &'a [R],
    statuses: &'a [Status],
}

impl<R> State<'_, R> {
    #[inline(always)]
    fn viewing<P: Problem<Record = R>, T>(
        self,
        monitor: &P::Monitor,
        then: impl FnOnce(&View<P>) -> T,
    ) -> T {
        let Self { scenario, records, statuses } = self;
        let (records, statuses) = (&|node| &records[node], &|node| statuses[node]);
        then(&View { scenario, records, statuses, monitor })
    }

    #[inline(never)]
    fn judge<P: Problem<Record = R>>(
        self,
        program: &Program,
        problem: &P,
        monitor: &P::Monitor,
        is_complete: bool,
    ) -> (Outcome, Vec<Debt>) {
        self.viewing(monitor, |view| {
            let debts = is_complete.then(|| program.debts(problem, view, Situation::AtRest));
            (problem.outcome(view), debts.unwrap_or_default())
        })
    }

    #[inline(never)]
    fn call_at_rest<P: Problem<Record = R>>(
        self,
        problem: &mut P,
        monitor: &P::Monitor,
        stage: &mut Stage,
    ) -> Option<(usize, P::Request)> {
        self.viewing(monitor, |view| problem.call_at_rest(view, stage.application.rng()))
    }
}
