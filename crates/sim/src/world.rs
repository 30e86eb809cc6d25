//! Everything round the nodes: links, timers and the problem. Handlers act on it directly.

use crate::agenda::Agenda;
use crate::calendar::Calendar;
use crate::delay::Delays;
use jeton_core::network::{End, Network};
use jeton_core::report::Counter;
use jeton_core::step::Host;
use jeton_core::{Activity, Indication, Node, Observation, Place, Port, Problem, Record, Request};
use jeton_core::{Rng, Timer, Transit, Violation};

pub(crate) struct World<'a, N: Node> {
    /// The node whose handler runs, and the slot of its first port.
    pub place: Place,
    pub first_slot: usize,
    /// The network, and its adjacency without the pointers that lead there.
    pub network: &'a Network,
    pub offsets: &'a [u32],
    pub ends: &'a [End],
    pub params: N::Params,
    pub now: u64,
    /// `now` in largest delays.
    pub time: f64,
    pub calendar: Calendar<N::Message>,
    pub delays: Delays,
    pub agenda: Agenda<Request<N>>,
    pub counter: Counter,
    /// This run's copy of the problem, which gathers its statistics.
    pub problem: N::Problem,
    pub records: Vec<Record<N>>,
    pub monitor: <N::Problem as Problem>::Monitor,
    pub has_application: bool,
    pub choice_rng: Rng,
    /// The choices of the current event.
    pub choices: Vec<usize>,
    pub violation: Option<Violation>,
    /// Whether the current event broke a property, chose or concerns the application. One flag,
    /// so that the usual event costs one test.
    pub eventful: bool,
}

impl<N: Node> World<'_, N> {
    /// Makes `node` the one whose handler runs.
    #[inline(always)]
    pub fn enter(&mut self, node: usize) {
        let (first_slot, degree) = match self.offsets.get(node..node + 2) {
            Some(row) => (row[0] as usize, (row[1] - row[0]) as usize),
            None => (self.network.slot(node, Port::new(0)), self.network.degree(node)),
        };
        self.first_slot = first_slot;
        self.place.move_to_known(node, degree);
    }

    /// The tick that lies so many largest `delays` ahead.
    pub fn tick_after(&self, delays: f64) -> u64 {
        // Far enough that nothing else matters, and near enough that ticks cannot overflow.
        const FARTHEST: u64 = 1 << 40;
        self.now + ((delays * f64::from(self.delays.longest)).round() as u64).min(FARTHEST)
    }

    /// Puts `message` on the link at `port` of the node last entered.
    #[inline(always)]
    pub fn post(&mut self, port: Port, message: N::Message) {
        let (node, slot) = (self.place.position(), self.first_slot + port.index());
        let to = self.ends.get(slot).copied().unwrap_or_else(|| self.network.far_end(node, port));
        if self.calendar.is_unit() {
            self.calendar.push_next(Transit { to, message });
        } else {
            let network = self.network;
            let delay = self.delays.draw(slot, self.now, move || network.weight(node, port));
            self.calendar.push(self.now + u64::from(delay), Transit { to, message });
        }
    }

    #[inline(always)]
    fn observe(&mut self, seen: Observation<N::Problem>) {
        self.problem.measure(self.time, &self.place, seen);
        // No index, so that nothing is left of this when the problem ignores `seen`.
        if let Some(record) = self.records.get_mut(self.place.position())
            && let Err(violation) = self.problem.note(&self.place, seen, record)
        {
            self.violate(violation);
        }
        if let Err(violation) = self.problem.watch(&self.place, seen, &mut self.monitor) {
            self.violate(violation);
        }
    }
}

impl<N: Node> Host<N> for World<'_, N> {
    #[inline(always)]
    fn place(&self) -> &Place {
        &self.place
    }

    #[inline(always)]
    fn params(&self) -> &N::Params {
        &self.params
    }

    #[inline(always)]
    fn send(&mut self, port: Port, message: N::Message) {
        let kind = N::kind(&message, &self.params);
        self.post(port, message);
        self.counter.count(kind);
    }

    #[inline]
    fn requested(&mut self, request: &Request<N>) {
        self.eventful = true;
        self.observe(Observation::Requested(request));
    }

    #[inline]
    fn indicated(&mut self, indication: Indication<N>) {
        self.eventful |= self.has_application;
        self.observe(Observation::Indicated(&indication));
    }

    #[inline(always)]
    fn did(&mut self, activity: Activity) {
        self.observe(Observation::Did(activity));
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        // Time must pass, or a timer that sets itself again would hold up every message.
        let tick = self.tick_after(delays).max(self.now + 1);
        self.agenda.arm(tick, self.place.position(), timer)
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.agenda.disarm(self.place.position(), timer)
    }

    fn choose(&mut self, count: usize) -> usize {
        let picked = self.choice_rng.below(count as u64) as usize;
        self.choices.push(picked);
        self.eventful = true;
        picked
    }

    #[cold]
    fn violate(&mut self, violation: Violation) {
        self.violation.get_or_insert(violation);
        self.eventful = true;
    }
}
