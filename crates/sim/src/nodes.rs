//! The nodes of a run. This and the hot loop are all that is compiled for each algorithm.

use crate::calendar::{Bucket, Calendar};
use crate::hot::{self, Until, fetch_ahead};
use crate::queue::Pending;
use crate::scheduler::Scheduler;
use crate::world::World;
use jeton_core::network::End;
use jeton_core::step::{failure, guarded, happen, step, step_unguarded};
use jeton_core::temporal::State;
use jeton_core::{Action, AnyValue, Application, Debt, EventKind, Input, Judged, Monitor, Node};
use jeton_core::{Data, Outcome, Problem, Status, System, Transit, Value};
use std::ops::Range;

/// What the event loop asks of nodes of any type. A broken property is left on the scheduler.
pub(crate) trait AnyNodes<'a> {
    fn scheduler(&mut self) -> &mut Scheduler<'a>;
    fn status(&self, node: usize) -> Status;
    /// Builds the nodes up to this position.
    fn build(&mut self, end: usize) -> Judged;
    /// Lets `node` handle `event`, and tells whether that must be followed up.
    fn handle(&mut self, node: usize, event: Pending) -> bool;
    fn follow_up(&mut self, node: usize);
    /// Lets every living node compute a round, for when nobody watches.
    fn compute_round(&mut self);
    /// `event` with its message or request.
    fn action(&self, node: usize, event: Pending) -> Action;

    fn next_arrival(&self) -> Option<u64>;
    fn has_overflowed(&self) -> bool;
    /// Delivers the messages due now, and later ones until something else is due or the run has
    /// had so many `events`. For when nothing goes wrong and nobody watches.
    fn deliver(&mut self, events: u64);
    /// Makes the messages due now the batch, and counts them.
    fn open_batch(&mut self) -> usize;
    /// Delivers these messages of the batch, for when nobody watches.
    fn deliver_part(&mut self, part: Range<usize>);
    /// Where this message of the batch arrives.
    fn arrival(&self, index: usize) -> End;
    /// Sends this message of the batch once more.
    fn resend(&mut self, index: usize, from: End);

    /// The messages in transit from `node`, as [`Calendar::find`] gives them.
    fn sent_by(&self, node: usize) -> Vec<(u64, usize, End)>;
    /// Makes one of those the batch.
    fn withdraw(&mut self, tick: u64, index: usize);

    fn plan_call(&mut self, node: usize);
    fn cancel_call(&mut self, node: usize);
    /// Whether the planned call of `node` is still allowed. If not, it is dropped.
    fn admits_call(&mut self, node: usize) -> bool;
    /// Plans the call that is made once nothing else is left to happen, if there is one.
    fn call_at_rest(&mut self) -> bool;
    fn is_served(&self) -> bool;
    /// Whether the cross-checks that were deferred would all pass.
    fn passes_cross_checks(&mut self) -> bool;
    /// Shows `look` the state and its extent, with these messages of the batch still in transit.
    fn view(&self, batch: &[usize], look: &mut dyn FnMut(&State, usize));
}

pub(crate) struct Nodes<'a, N: Node> {
    system: &'a System<N>,
    nodes: Vec<N>,
    statuses: Vec<Status>,
    batch: Bucket<N::Message>,
    world: World<'a, N>,
}

impl<'a, N: Node> Nodes<'a, N> {
    pub fn new(system: &'a System<N>, scheduler: Scheduler<'a>, defers_cross_checks: bool) -> Self {
        let (count, mut applications) = (system.scenario.nodes(), Vec::new());
        applications
            .resize_with(if scheduler.has_application { count } else { 0 }, Application::default);
        let (calendar, batch) = Calendar::new(scheduler.delays.longest);
        let world = World {
            params: system.params.clone(),
            calendar,
            records: Vec::with_capacity(count),
            monitor: Monitor {
                defers_cross_checks,
                ..Monitor::new(&system.problem, &system.scenario)
            },
            applications,
            outputs: (!system.formulas.is_empty()).then(Vec::new),
            scheduler,
        };
        let (nodes, statuses) = (Vec::with_capacity(count), Vec::with_capacity(count));
        Self { system, nodes, statuses, batch, world }
    }

    /// Ends the run: its outcome, and its debts if it `is_complete`. None if a deferred cross-check
    /// fails.
    pub fn judge(mut self, is_complete: bool) -> Option<(Outcome, Vec<Debt>)> {
        let were_built = self.nodes.len() == self.system.scenario.nodes();
        // Judging needs memory of its own on a large network.
        self.nodes = Vec::new();
        self.passes_cross_checks().then_some(())?;
        let Self { system, statuses, batch, world, .. } = self;
        let World { calendar, records, monitor, .. } = world;
        calendar.retire(batch);
        Some(match were_built {
            true => monitor.conclude(
                (&system.program, &system.scenario),
                (&records, &statuses),
                is_complete,
            ),
            false => Default::default(),
        })
    }

    #[inline(always)]
    fn step(&mut self, node: usize, input: Input<N>) -> bool {
        self.world.scheduler.enter(node);
        self.world.scheduler.events += 1;
        step(&mut self.nodes[node], &mut self.statuses[node], input, &mut self.world);
        self.world.scheduler.eventful
    }

    /// Delivers messages that own memory, which the hot loop would have to copy.
    fn deliver_by_moving(&mut self, events: u64) {
        let mut batch = std::mem::take(&mut self.batch);
        batch.clear();
        self.world.calendar.take(self.world.scheduler.now, &mut batch);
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

    fn deliver_by_copying(&mut self, first: usize, until: Until) {
        let Self { batch, nodes, statuses, world, .. } = self;
        let mut begun = first;
        // One guard for them all: one for each message would cost as much as its handler.
        let going = guarded(|| hot::deliver(batch, &mut begun, nodes, statuses, world, until));
        world.scheduler.events += (begun - first) as u64;
        if let Err(panic) = going {
            let Transit { to, message } = &batch[begun - 1];
            let kind =
                EventKind::Deliver { port: to.port, message: N::kind(message, &world.params).name };
            world.scheduler.violate(failure(&world.scheduler.place, kind, &panic));
        }
    }
}

impl<'a, N: Node> AnyNodes<'a> for Nodes<'a, N> {
    fn scheduler(&mut self) -> &mut Scheduler<'a> {
        &mut self.world.scheduler
    }

    fn status(&self, node: usize) -> Status {
        self.statuses[node]
    }

    fn build(&mut self, end: usize) -> Judged {
        let World { scheduler, records, .. } = &mut self.world;
        for node in self.nodes.len()..end {
            scheduler.enter(node);
            records.push(self.system.problem.new_record(&scheduler.place));
            self.statuses.push(Status::initial(&scheduler.place));
            self.nodes.push(self.system.new_node(&scheduler.place)?);
        }
        Ok(())
    }

    fn handle(&mut self, node: usize, event: Pending) -> bool {
        let message = |index: usize| self.batch[index].message.clone();
        let request = |()| self.world.applications[node].planned.take().expect(PLANNED);
        let kind = event.map(message, request, |timer| timer);
        self.world.scheduler.enter(node);
        self.world.scheduler.events += 1;
        happen(&mut self.nodes[node], &mut self.statuses[node], kind, &mut self.world);
        self.world.scheduler.eventful
    }

    fn follow_up(&mut self, node: usize) {
        self.world.follow_up(node, self.statuses[node]);
    }

    fn compute_round(&mut self) {
        let Self { nodes, statuses, world, .. } = self;
        let going = guarded(|| {
            for (position, (node, status)) in nodes.iter_mut().zip(statuses).enumerate() {
                if status.is_live() {
                    world.scheduler.enter(position);
                    world.scheduler.events += 1;
                    step_unguarded(node, status, Input::Round, world);
                    if world.scheduler.eventful && !world.follow_up(position, *status) {
                        return;
                    }
                }
            }
        });
        if let Err(panic) = going {
            world.scheduler.violate(failure(&world.scheduler.place, EventKind::Round, &panic));
        }
    }

    fn action(&self, node: usize, event: Pending) -> Action {
        let message = |index: usize| AnyValue::new(self.batch[index].message.clone()).into();
        let planned = |()| self.world.applications[node].planned.clone().expect(PLANNED);
        event.map(message, |request| AnyValue::new(planned(request)), |timer| timer)
    }

    fn next_arrival(&self) -> Option<u64> {
        self.world.calendar.next_tick(self.world.scheduler.now)
    }

    fn has_overflowed(&self) -> bool {
        self.world.calendar.marks.overflowed
    }

    fn deliver(&mut self, events: u64) {
        self.world.scheduler.last_delivery = self.world.scheduler.now;
        if const { std::mem::needs_drop::<N::Message>() } {
            self.deliver_by_moving(events);
        } else {
            self.open_batch();
            self.deliver_by_copying(0, Until::Events(events));
        }
    }

    fn deliver_part(&mut self, part: Range<usize>) {
        if const { !std::mem::needs_drop::<N::Message>() } {
            return self.deliver_by_copying(part.start, Until::Message(part.end));
        }
        for message in part {
            let End { node, port } = self.arrival(message);
            let input = Input::Receive(port, self.batch[message].message.clone());
            if self.step(node as usize, input)
                && !self.world.follow_up(node as usize, self.statuses[node as usize])
            {
                return;
            }
        }
    }

    fn open_batch(&mut self) -> usize {
        self.batch.clear();
        self.world.calendar.take(self.world.scheduler.now, &mut self.batch);
        self.batch.len()
    }

    fn arrival(&self, index: usize) -> End {
        fetch_ahead(&self.batch[index..], &self.nodes, &self.statuses, &self.world);
        self.batch[index].to
    }

    fn resend(&mut self, index: usize, from: End) {
        self.world.scheduler.enter(from.node as usize);
        self.world.post(from.port, self.batch[index].message.clone());
    }

    fn sent_by(&self, node: usize) -> Vec<(u64, usize, End)> {
        let network = self.world.scheduler.network;
        let is_its = |to: End| network.far_end(to.node as usize, to.port).node as usize == node;
        self.world.calendar.find(self.world.scheduler.now, is_its)
    }

    fn withdraw(&mut self, tick: u64, index: usize) {
        self.batch.clear();
        self.batch.push(self.world.calendar.remove(tick, index));
    }

    fn cancel_call(&mut self, node: usize) {
        self.world.applications.get_mut(node).map(|application| application.planned.take());
    }

    fn plan_call(&mut self, node: usize) {
        self.world.plan_call(node, self.statuses[node]);
    }

    fn admits_call(&mut self, node: usize) -> bool {
        let World { scheduler, monitor, records, applications, .. } = &mut self.world;
        scheduler.enter(node);
        applications[node].confirm(&monitor.problem, &scheduler.place, &records[node])
    }

    fn call_at_rest(&mut self) -> bool {
        let World { scheduler, records, monitor, applications, .. } = &mut self.world;
        if !scheduler.has_application {
            return false;
        }
        let (nodes, rng) = ((&*records, &self.statuses[..]), scheduler.application.rng());
        let Some((node, request)) = monitor.call_at_rest(&self.system.scenario, nodes, rng) else {
            return false;
        };
        applications[node].planned = Some(request);
        scheduler.expect_call(node, 0.0);
        true
    }

    fn is_served(&self) -> bool {
        self.world.is_served()
    }

    fn passes_cross_checks(&mut self) -> bool {
        let World { scheduler, monitor, records, .. } = &mut self.world;
        if const { !<N::Problem as Problem>::CROSS_CHECKS_IN_BULK } {
            return true;
        }
        !monitor.defers_cross_checks
            || records.len() < self.system.scenario.nodes()
            || monitor.problem.passes_cross_checks(&mut scheduler.place, &|node| &records[node])
    }

    fn view(&self, batch: &[usize], look: &mut dyn FnMut(&State, usize)) {
        let mut count = batch.len();
        self.world.calendar.for_each_bucket(|bucket| count += bucket.len());
        let in_transit = || {
            let mut all = Vec::with_capacity(count);
            self.world.calendar.for_each_bucket(|bucket| all.extend(bucket.iter().map(erased)));
            all.extend(batch.iter().map(|&index| erased(&self.batch[index])));
            all
        };
        let nodes =
            |node: usize| (self.nodes[node].innermost(&self.system.params), self.statuses[node]);
        let outputs = self.world.outputs.as_deref().unwrap_or_default();
        look(&self.system.state(&nodes, &in_transit, outputs), count + outputs.len());
    }
}

fn erased(transit: &Transit<impl Value>) -> Transit<&dyn Data> {
    Transit { to: transit.to, message: <dyn Data>::of(&transit.message) }
}

const PLANNED: &str = "a call in the event queue has been planned";
