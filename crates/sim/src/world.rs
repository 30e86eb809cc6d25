//! Everything round the nodes: their messages and their problem. Handlers act on it directly.

use crate::calendar::{Bucket, Calendar, push_within_capacity};
use crate::scheduler::Scheduler;
use crate::site::{Site, Sites};
use jeton_core::network::End;
use jeton_core::step::Host;
use jeton_core::{Activity, Indication, Node, Observation, Place, Port, Problem, Record, Request};
use jeton_core::{Application, Kind, Monitor, Output, Signal, Status, Timer, Transit, Violation};
use std::mem::{ManuallyDrop, needs_drop};

pub(crate) struct World<'a, N: Node> {
    pub scheduler: Scheduler<'a>,
    pub params: N::Params,
    pub calendar: Calendar<N::Message>,
    pub monitor: Monitor<N::Problem>,
    /// By node; none if the problem has no application.
    pub applications: Vec<Application<N::Problem>>,
    /// `None` unless there are formulas to read them.
    pub outputs: Option<Vec<Output>>,
}

impl<N: Node> World<'_, N> {
    /// Puts `message` on the link at `port` of the node last entered, and gives its kind. There
    /// may be none once memory has run out.
    #[inline(always)]
    pub fn post(&mut self, port: Port, message: N::Message) -> Option<Kind> {
        let slot = self.scheduler.first_slot + port.index();
        // With nothing to drop on a panic, it can stay in registers.
        let message = ManuallyDrop::new(message);
        // A plain message's kind is a constant here. An erased one must be in memory to be asked.
        let kind = (!needs_drop::<N::Message>()).then(|| N::kind(&message, &self.params));
        let posted = if let Some(&to) = self.scheduler.unit_ends.get(slot)
            && let Some(next) = self.calendar.next_with_room()
        {
            push_within_capacity(next, Transit { to, message: ManuallyDrop::into_inner(message) })
        } else {
            let (to, bucket) = Self::route(&mut self.scheduler, &mut self.calendar, port);
            push_within_capacity(bucket, Transit { to, message: ManuallyDrop::into_inner(message) })
        };
        kind.or_else(|| Some(N::kind(&posted?.message, &self.params)))
    }

    /// Where a message by `port` arrives, and its bucket.
    #[inline(always)]
    fn route<'c>(
        scheduler: &mut Scheduler,
        calendar: &'c mut Calendar<N::Message>,
        port: Port,
    ) -> (End, &'c mut Bucket<N::Message>) {
        let Scheduler { delays, now, place, ends, network, first_slot, .. } = scheduler;
        let slot = *first_slot + port.index();
        let to = ends.get(slot).copied().unwrap_or_else(|| {
            std::hint::cold_path();
            network.far_end(place.position(), port)
        });
        let delay = if calendar.is_unit() { 1 } else { delays.draw(slot, *now, place, port) };
        (to, calendar.open(*now + u64::from(delay)))
    }

    /// Out of line, which keeps a handler small.
    #[inline(never)]
    fn tell_application(&mut self, indication: &Indication<N>, sites: &mut [Site<Record<N>>]) {
        self.scheduler.eventful |= self.scheduler.has_application;
        self.observe(Observation::Indicated(indication), sites);
    }

    #[inline(always)]
    fn observe(&mut self, seen: Observation<N::Problem>, sites: &mut [Site<Record<N>>]) {
        let (time, place) = (self.scheduler.time_of(self.scheduler.now), &self.scheduler.place);
        if let Err(broken) = self.monitor.observe((time, place), seen, &mut Sites(sites)) {
            self.scheduler.violate(broken);
        }
    }

    /// Whether its nodes never rest and their workload is served, which ends a run.
    #[inline(always)]
    pub fn is_served(&self) -> bool {
        self.scheduler.never_rests && self.monitor.problem.is_served()
    }

    /// Ends an [eventful](Scheduler::eventful) step of `node`. False if it broke a property.
    #[inline(never)]
    pub fn follow_up(&mut self, node: usize, site: &Site<Record<N>>) -> bool {
        self.scheduler.eventful = false;
        self.scheduler.choices.clear();
        if self.scheduler.violation.is_none() && self.scheduler.has_application {
            self.plan_call(node, site);
        }
        self.scheduler.violation.is_none()
    }

    /// Lets the application at `node` plan its next call, unless it has one planned.
    pub fn plan_call(&mut self, node: usize, site: &Site<Record<N>>) {
        self.scheduler.enter(node, site);
        let (place, rng) = (&self.scheduler.place, self.scheduler.application.rng());
        let caller = (place, &site.record, site.status);
        if let Some(wait) = self.applications[node].plan(&self.monitor.problem, caller, rng) {
            self.scheduler.expect_call(node, wait);
        }
    }
}

/// What a handler acts on. The sites are apart, so that a loop's test of bounds also serves
/// the node's record.
pub(crate) struct Turn<'t, 'a, N: Node> {
    pub world: &'t mut World<'a, N>,
    pub sites: &'t mut [Site<Record<N>>],
}

impl<N: Node> Turn<'_, '_, N> {
    /// Lets the node at `position` do `work`, which may change its status.
    #[inline(always)]
    pub fn take(&mut self, position: usize, work: impl FnOnce(&mut Status, &mut Self)) {
        self.world.scheduler.enter(position, &self.sites[position]);
        let before = self.sites[position].status;
        let mut status = before;
        work(&mut status, self);
        if status != before {
            self.sites[position].status = status;
        }
    }

    /// Ends the step of `node`. False if it broke a property.
    #[inline(always)]
    pub fn end(&mut self, node: usize) -> bool {
        if self.world.scheduler.eventful {
            std::hint::cold_path();
            return self.world.follow_up(node, &self.sites[node]);
        }
        true
    }
}

impl<N: Node> Host<N> for Turn<'_, '_, N> {
    #[inline(always)]
    fn place(&self) -> &Place {
        &self.world.scheduler.place
    }

    #[inline(always)]
    fn params(&self) -> &N::Params {
        &self.world.params
    }

    #[inline(always)]
    fn send(&mut self, port: Port, message: N::Message) {
        if let Some(kind) = self.world.post(port, message) {
            self.world.scheduler.counter.count(kind);
        }
    }

    #[inline]
    fn requested(&mut self, request: &Request<N>) {
        self.world.scheduler.eventful = true;
        self.world.observe(Observation::Requested(request), self.sites);
    }

    #[inline(always)]
    fn indicated(&mut self, indication: Indication<N>) {
        if N::Problem::is_for_application(&indication) {
            return self.world.tell_application(&indication, self.sites);
        }
        self.world.observe(Observation::Indicated(&indication), self.sites);
    }

    #[inline(always)]
    fn did(&mut self, activity: Activity) {
        self.world.observe(Observation::Did(activity), self.sites);
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        self.world.scheduler.arm(timer, delays)
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.world.scheduler.pending.disarm(self.world.scheduler.place.position(), timer)
    }

    fn choose(&mut self, count: usize) -> usize {
        self.world.scheduler.choose(count)
    }

    fn violate(&mut self, violation: Violation) {
        self.world.scheduler.violate(violation);
    }

    #[inline]
    fn signal(&mut self, signal: Signal) {
        if let (Some(outputs), Signal::Output(name, value)) = (&mut self.world.outputs, signal) {
            outputs.push(Output { node: self.world.scheduler.place.position(), name, value });
        }
    }
}
