//! The nodes of a run. This, their world and the hot loops are all that is compiled for each algorithm.

use crate::calendar::{Bucket, Calendar};
use crate::hot::{self, Members};
use crate::queue::Pending;
use crate::scheduler::Scheduler;
use crate::site::{Site, Sites};
use crate::world::{Turn, World};
use jeton_core::network::End;
use jeton_core::step::{failure, guarded, happen, step_unguarded};
use jeton_core::temporal::State;
use jeton_core::{Action, AnyValue, Application, Debt, EventKind, Input, Judged, Monitor, Node};
use jeton_core::{
    Algorithm, Data, Outcome, Port, Problem, Snapshot, Status, System, Transit, Value,
};
use std::ops::Range;

/// What the event loop asks of nodes of any type. A broken property is left on the scheduler.
pub(crate) trait AnyNodes<'a> {
    fn scheduler(&mut self) -> &mut Scheduler<'a>;
    fn status(&self, node: usize) -> Status;
    /// Builds the nodes up to this position.
    fn build(&mut self, end: usize) -> Judged;
    /// Lets `node` handle `event`, and tells whether that must be followed up.
    fn handle(&mut self, node: usize, event: Pending) -> bool;
    /// False if the event broke a property.
    fn follow_up(&mut self, node: usize) -> bool;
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
    fn view(&self, batch: &InBatch, look: &mut dyn FnMut(&State, usize));
    /// That extent, if a quick test shows that every formula is an invariant and true.
    fn keeps_invariants(&mut self, batch: &InBatch) -> Option<usize>;
}

pub(crate) struct Nodes<'a, N: Node> {
    system: &'a System<N>,
    members: Members<N>,
    batch: Bucket<N::Message>,
    world: World<'a, N>,
    pub test_invariants: Option<TestInvariants<N>>,
    /// Empty, and kept for its memory.
    snapshot: (Vec<&'static N>, Vec<Transit<&'static N::Message>>),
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
            monitor: Monitor {
                defers_cross_checks,
                ..Monitor::new(&system.problem, &system.scenario)
            },
            applications,
            outputs: (!system.formulas.is_empty()).then(Vec::new),
            scheduler,
        };
        let members =
            Members { nodes: Vec::with_capacity(count), sites: Vec::with_capacity(count) };
        Self { system, members, batch, world, test_invariants: None, snapshot: Default::default() }
    }

    /// Ends the run: its outcome, and its debts if it `is_complete`. None if a deferred cross-check
    /// fails.
    pub fn judge(&mut self, is_complete: bool) -> Option<(Outcome, Vec<Debt>)> {
        let were_built = self.members.nodes.len() == self.system.scenario.nodes();
        // Judging needs memory of its own on a large network.
        self.members.nodes = Vec::new();
        self.passes_cross_checks().then_some(())?;
        let Self { system, members: Members { sites, .. }, batch, world, .. } = self;
        world.calendar.retire(std::mem::take(batch));
        Some(match were_built {
            true => world.monitor.conclude(
                (&system.program, &system.scenario),
                Sites(sites).view(),
                is_complete,
            ),
            false => Default::default(),
        })
    }
}

/// The extent of the state, as in [`AnyNodes::view`], if every invariant of the algorithm is true in it.
pub(crate) type TestInvariants<N> = fn(&mut Nodes<N>, &InBatch) -> Option<usize>;

/// The messages of the batch that are still in transit.
#[derive(Default)]
pub(crate) struct InBatch {
    pub arriving: Range<usize>,
    /// One that is there twice.
    pub doubled: Option<usize>,
}

/// A [`TestInvariants`] that erases nothing and allocates nothing.
pub(crate) fn test_invariants<'a, A: Algorithm>(
    all: &'a mut Nodes<A>,
    batch: &InBatch,
) -> Option<usize> {
    let Nodes { system, world, members: Members { sites, .. }, .. } = all;
    let (nodes, in_transit) = std::mem::take(&mut all.snapshot);
    let mut state =
        Snapshot { scenario: &system.scenario, params: &world.params, nodes, in_transit };
    state.nodes.extend(&all.members.nodes);
    let (arriving, doubled) =
        (&all.batch[batch.arriving.clone()], batch.doubled.map(|index| &all.batch[index]));
    // One at a time, since most buckets of a small run hold one message.
    let mut add = |Transit { to, message }: &'a Transit<_>| {
        state.in_transit.push(Transit { to: *to, message })
    };
    world.calendar.for_each_bucket(|bucket| bucket.iter().for_each(&mut add));
    arriving.iter().chain(doubled).for_each(add);
    let extent = state.in_transit.len() + world.outputs.as_ref().map_or(0, Vec::len);
    if world.scheduler.has_crashes {
        state.in_transit.retain(|it| sites[it.to.node as usize].status.may_receive());
    }
    let are_true = guarded(|| A::INVARIANTS.iter().all(|it| (it.check)(&state).is_ok()));
    all.snapshot = (emptied(state.nodes), emptied(state.in_transit));
    (are_true == Ok(true)).then_some(extent)
}

/// The memory of `items`, for items that differ only in their lifetime.
fn emptied<T, U>(items: Vec<T>) -> Vec<U> {
    items.into_iter().filter_map(|_| None).collect()
}

impl<'a, N: Node> AnyNodes<'a> for Nodes<'a, N> {
    fn scheduler(&mut self) -> &mut Scheduler<'a> {
        &mut self.world.scheduler
    }

    fn status(&self, node: usize) -> Status {
        self.members.sites[node].status
    }

    fn build(&mut self, end: usize) -> Judged {
        let scheduler = &mut self.world.scheduler;
        for node in self.members.nodes.len()..end {
            let (network, place) = (scheduler.network, &mut scheduler.place);
            place.move_to(node);
            self.members.sites.push(Site {
                record: self.system.problem.new_record(place),
                status: Status::initial(place),
                first_slot: network.slot(node, Port::new(0)) as u32,
                degree: place.degree().try_into().unwrap_or(u16::MAX),
            });
            self.members.nodes.push(self.system.new_node(&scheduler.place)?);
        }
        Ok(())
    }

    fn handle(&mut self, node: usize, event: Pending) -> bool {
        let message = |index: usize| self.batch[index].message.clone();
        let request = |()| self.world.applications[node].planned.take().expect(PLANNED);
        let kind = event.map(message, request, |timer| timer);
        self.world.scheduler.events += 1;
        let Members { nodes, sites } = &mut self.members;
        Turn { world: &mut self.world, sites }
            .take(node, |status, turn| happen(&mut nodes[node], status, kind, turn));
        self.world.scheduler.eventful
    }

    fn follow_up(&mut self, node: usize) -> bool {
        self.world.follow_up(node, &self.members.sites[node])
    }

    fn compute_round(&mut self) {
        let Self { members: Members { nodes, sites }, world, .. } = self;
        let going = guarded(|| {
            let mut turn = Turn { world, sites };
            for (position, node) in nodes.iter_mut().enumerate() {
                if turn.sites[position].status.is_live() {
                    turn.world.scheduler.events += 1;
                    turn.take(position, |status, turn| {
                        step_unguarded(node, status, Input::Round, turn)
                    });
                    if !turn.end(position) {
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
        let count = self.open_batch();
        let Self { batch, members, world, .. } = self;
        if const { std::mem::needs_drop::<N::Message>() } {
            hot::deliver_by_moving(batch, events, members, world);
        } else {
            hot::deliver_by_copying(batch, (0..count, Some(events)), members, world);
        }
    }

    fn deliver_part(&mut self, part: Range<usize>) {
        if const { !std::mem::needs_drop::<N::Message>() } {
            let Self { batch, members, world, .. } = self;
            return hot::deliver_by_copying(batch, (part, None), members, world);
        }
        for message in part {
            let End { node, port } = self.arrival(message);
            if self.handle(node as usize, Pending::Deliver { port, message })
                && !self.follow_up(node as usize)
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
        hot::fetch_ahead(&self.batch[index..], index, &self.members, &self.world);
        self.batch[index].to
    }

    fn resend(&mut self, index: usize, from: End) {
        let sender = from.node as usize;
        self.world.scheduler.enter(sender, &self.members.sites[sender]);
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
        self.world.plan_call(node, &self.members.sites[node]);
    }

    fn admits_call(&mut self, node: usize) -> bool {
        let World { scheduler, monitor, applications, .. } = &mut self.world;
        scheduler.place.move_to(node);
        let record = &self.members.sites[node].record;
        applications[node].confirm(&monitor.problem, &scheduler.place, record)
    }

    fn call_at_rest(&mut self) -> bool {
        let World { scheduler, monitor, applications, .. } = &mut self.world;
        if !scheduler.has_application {
            return false;
        }
        let (sites, rng) = (Sites(&mut self.members.sites), scheduler.application.rng());
        let Some((node, request)) = monitor.call_at_rest(&self.system.scenario, sites.view(), rng)
        else {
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
        let (World { scheduler, monitor, .. }, sites) = (&mut self.world, &self.members.sites);
        if const { !<N::Problem as Problem>::CROSS_CHECKS_IN_BULK } {
            return true;
        }
        !monitor.defers_cross_checks
            || sites.len() < self.system.scenario.nodes()
            || monitor
                .problem
                .passes_cross_checks(&mut scheduler.place, &|node| &sites[node].record)
    }

    fn keeps_invariants(&mut self, batch: &InBatch) -> Option<usize> {
        self.test_invariants?(self, batch)
    }

    fn view(&self, InBatch { arriving, doubled }: &InBatch, look: &mut dyn FnMut(&State, usize)) {
        let batch = arriving.clone().chain(*doubled);
        let mut count = batch.clone().count();
        self.world.calendar.for_each_bucket(|bucket| count += bucket.len());
        let in_transit = || {
            let mut all = Vec::with_capacity(count);
            self.world.calendar.for_each_bucket(|bucket| all.extend(bucket.iter().map(erased)));
            all.extend(batch.clone().map(|index| erased(&self.batch[index])));
            all
        };
        let Members { nodes, sites } = &self.members;
        let nodes = |node: usize| (nodes[node].innermost(&self.system.params), sites[node].status);
        let outputs = self.world.outputs.as_deref().unwrap_or_default();
        look(&self.system.state(&nodes, &in_transit, outputs), count + outputs.len());
    }
}

fn erased(transit: &Transit<impl Value>) -> Transit<&dyn Data> {
    Transit { to: transit.to, message: <dyn Data>::of(&transit.message) }
}

const PLANNED: &str = "a call in the event queue has been planned";
