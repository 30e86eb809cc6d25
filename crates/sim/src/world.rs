//! Everything round the nodes: their messages and their problem. Handlers act on it directly.

use crate::calendar::Calendar;
use crate::scheduler::Scheduler;
use jeton_core::step::Host;
use jeton_core::{Activity, Indication, Node, Observation, Place, Port, Problem, Record, Request};
use jeton_core::{Application, Monitor, Output, Signal, Status, Timer, Transit, Violation};

pub(crate) struct World<'a, N: Node> {
    pub scheduler: Scheduler<'a>,
    pub params: N::Params,
    pub calendar: Calendar<N::Message>,
    pub monitor: Monitor<N::Problem>,
    pub records: Vec<Record<N>>,
    /// By node; none if the problem has no application.
    pub applications: Vec<Application<N::Problem>>,
    /// `None` unless there are formulas to read them.
    pub outputs: Option<Vec<Output>>,
}

impl<N: Node> World<'_, N> {
    /// Puts `message` on the link at `port` of the node last entered.
    #[inline(always)]
    pub fn post(&mut self, port: Port, message: N::Message) {
        let slot = self.scheduler.first_slot + port.index();
        let to = match self.scheduler.ends.get(slot) {
            Some(&stored) => stored,
            None => {
                std::hint::cold_path();
                self.scheduler.network.far_end(self.scheduler.place.position(), port)
            }
        };
        if self.calendar.is_unit() {
            self.calendar.push_next(Transit { to, message });
        } else {
            let Scheduler { delays, now, place, .. } = &mut self.scheduler;
            let delay = delays.draw(slot, *now, place, port);
            self.calendar.push(*now + u64::from(delay), Transit { to, message });
        }
    }

    #[inline(always)]
    fn observe(&mut self, seen: Observation<N::Problem>) {
        let (time, place) = (self.scheduler.time_of(self.scheduler.now), &self.scheduler.place);
        if let Err(broken) = self.monitor.observe((time, place), seen, &mut self.records) {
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
    pub fn follow_up(&mut self, node: usize, status: Status) -> bool {
        self.scheduler.eventful = false;
        self.scheduler.choices.clear();
        if self.scheduler.violation.is_none() && self.scheduler.has_application {
            self.plan_call(node, status);
        }
        self.scheduler.violation.is_none()
    }

    /// Lets the application at `node` plan its next call, unless it has one planned.
    pub fn plan_call(&mut self, node: usize, status: Status) {
        self.scheduler.enter(node);
        let (place, rng) = (&self.scheduler.place, self.scheduler.application.rng());
        let caller = (place, &self.records[node], status);
        if let Some(wait) = self.applications[node].plan(&self.monitor.problem, caller, rng) {
            self.scheduler.expect_call(node, wait);
        }
    }
}

impl<N: Node> Host<N> for World<'_, N> {
    #[inline(always)]
    fn place(&self) -> &Place {
        &self.scheduler.place
    }

    #[inline(always)]
    fn params(&self) -> &N::Params {
        &self.params
    }

    #[inline(always)]
    fn send(&mut self, port: Port, message: N::Message) {
        let kind = N::kind(&message, &self.params);
        self.post(port, message);
        self.scheduler.counter.count(kind);
    }

    #[inline]
    fn requested(&mut self, request: &Request<N>) {
        self.scheduler.eventful = true;
        self.observe(Observation::Requested(request));
    }

    #[inline]
    fn indicated(&mut self, indication: Indication<N>) {
        self.scheduler.eventful |= self.scheduler.has_application;
        self.observe(Observation::Indicated(&indication));
    }

    #[inline(always)]
    fn did(&mut self, activity: Activity) {
        self.observe(Observation::Did(activity));
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        self.scheduler.arm(timer, delays)
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.scheduler.pending.disarm(self.scheduler.place.position(), timer)
    }

    fn choose(&mut self, count: usize) -> usize {
        self.scheduler.choose(count)
    }

    fn violate(&mut self, violation: Violation) {
        self.scheduler.violate(violation);
    }

    #[inline]
    fn signal(&mut self, signal: Signal) {
        if let (Some(outputs), Signal::Output(name, value)) = (&mut self.outputs, signal) {
            outputs.push(Output { node: self.scheduler.place.position(), name, value });
        }
    }
}
