//! Everything round the nodes: their messages and their problem. Handlers act on it directly.

use crate::calendar::Calendar;
use crate::stage::Stage;
use jeton_core::step::Host;
use jeton_core::{Activity, Indication, Node, Observation, Place, Port, Problem, Record, Request};
use jeton_core::{Status, Timer, Transit, Violation};

pub(crate) struct World<'a, N: Node> {
    pub stage: Stage<'a>,
    pub params: N::Params,
    pub calendar: Calendar<N::Message>,
    /// This run's copy of the problem, which gathers its statistics.
    pub problem: N::Problem,
    pub records: Vec<Record<N>>,
    pub monitor: <N::Problem as Problem>::Monitor,
    /// For each node, its application's call that is on the agenda.
    pub calls: Vec<Option<Request<N>>>,
}

impl<N: Node> World<'_, N> {
    /// Puts `message` on the link at `port` of the node last entered.
    #[inline(always)]
    pub fn post(&mut self, port: Port, message: N::Message) {
        let slot = self.stage.first_slot + port.index();
        let to = match self.stage.ends.get(slot) {
            Some(&stored) => stored,
            None => {
                std::hint::cold_path();
                self.stage.network.far_end(self.stage.place.position(), port)
            }
        };
        if self.calendar.is_unit() {
            self.calendar.push_next(Transit { to, message });
        } else {
            let Stage { delays, now, place, .. } = &mut self.stage;
            let delay = delays.draw(slot, *now, place, port);
            self.calendar.push(*now + u64::from(delay), Transit { to, message });
        }
    }

    #[inline(always)]
    fn observe(&mut self, seen: Observation<N::Problem>) {
        let (time, place) = (self.stage.time_of(self.stage.now), &self.stage.place);
        // No index, so that nothing is left of this when the problem ignores `seen`.
        if let Some(record) = self.records.get_mut(place.position())
            && let Err(broken) =
                self.problem.observe((time, place), seen, record, &mut self.monitor)
        {
            self.stage.violate(broken);
        }
    }

    /// Whether its nodes never rest and their workload is served, which ends a run.
    #[inline(always)]
    pub fn is_served(&self) -> bool {
        self.stage.never_rests && self.problem.is_served()
    }

    /// Ends an [eventful](Stage::eventful) step of `node`. False if it broke a property.
    #[inline(never)]
    pub fn follow_up(&mut self, node: usize, status: Status) -> bool {
        self.stage.eventful = false;
        self.stage.choices.clear();
        if self.stage.violation.is_none() && self.stage.has_application {
            self.plan_call(node, status);
        }
        self.stage.violation.is_none()
    }

    /// Lets the application at `node` plan its next call, unless it has one planned.
    pub fn plan_call(&mut self, node: usize, status: Status) {
        if self.calls[node].is_some() || !status.is_live() {
            return;
        }
        self.stage.enter(node);
        let (place, rng) = (&self.stage.place, self.stage.application.rng());
        if let Some((wait, request)) = self.problem.next_call(place, &self.records[node], true, rng)
        {
            self.calls[node] = Some(request);
            self.stage.expect_call(node, wait);
        }
    }
}

impl<N: Node> Host<N> for World<'_, N> {
    #[inline(always)]
    fn place(&self) -> &Place {
        &self.stage.place
    }

    #[inline(always)]
    fn params(&self) -> &N::Params {
        &self.params
    }

    #[inline(always)]
    fn send(&mut self, port: Port, message: N::Message) {
        let kind = N::kind(&message, &self.params);
        self.post(port, message);
        self.stage.counter.count(kind);
    }

    #[inline]
    fn requested(&mut self, request: &Request<N>) {
        self.stage.eventful = true;
        self.observe(Observation::Requested(request));
    }

    #[inline]
    fn indicated(&mut self, indication: Indication<N>) {
        self.stage.eventful |= self.stage.has_application;
        self.observe(Observation::Indicated(&indication));
    }

    #[inline(always)]
    fn did(&mut self, activity: Activity) {
        self.observe(Observation::Did(activity));
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        self.stage.arm(timer, delays)
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.stage.agenda.disarm(self.stage.place.position(), timer)
    }

    fn choose(&mut self, count: usize) -> usize {
        self.stage.choose(count)
    }

    fn violate(&mut self, violation: Violation) {
        self.stage.violate(violation);
    }
}
