//! The part of a run that is the same for every algorithm: links, the clock and the event queue.

use crate::queue::{CALL, EventQueue, Pending};
use crate::{Options, delay::Delays, site::Site};
use jeton_core::network::{End, Network};
use jeton_core::report::Counter;
use jeton_core::{Ending, Knows, Place, Program, Result, Rng, Scenario, Timer, Violation};
use std::sync::Arc;

/// A generator that is seeded only if it is used, since that would show in a small run.
pub(crate) struct Stream {
    seed: u64,
    purpose: &'static str,
    rng: Option<Rng>,
}

impl Stream {
    pub fn new(seed: u64, purpose: &'static str) -> Self {
        Self { seed, purpose, rng: None }
    }

    #[inline]
    pub fn rng(&mut self) -> &mut Rng {
        self.rng.get_or_insert_with(|| Rng::new(self.seed, self.purpose))
    }
}

pub(crate) struct Scheduler<'a> {
    /// The node whose handler runs, and the slot of its first port.
    pub place: Place,
    pub first_slot: usize,
    /// The network, and its far ends without the pointers that lead there.
    pub network: &'a Network,
    pub ends: &'a [End],
    /// The same if every delay is 1, and otherwise none.
    pub unit_ends: &'a [End],
    /// Where each node's links begin, if handlers look there for a weight or a neighbour.
    pub read_offsets: &'a [u32],
    pub now: u64,
    pub last_delivery: u64,
    pub events: u64,
    pub delays: Delays,
    pub pending: EventQueue,
    pub counter: Counter,
    pub has_application: bool,
    pub never_rests: bool,
    pub has_crashes: bool,
    /// The tick from which a served workload ends the run: the one after the last planned fault.
    pub earliest_end: u64,
    pub application: Stream,
    chooser: Stream,
    /// The choices of the current event.
    pub choices: Vec<usize>,
    pub violation: Option<Violation>,
    /// Whether the current event broke a property, chose or concerns the application. One flag,
    /// so that the usual event costs one test.
    pub eventful: bool,
}

impl<'a> Scheduler<'a> {
    /// Before the first event.
    pub fn new(program: &Program, scenario: &'a Arc<Scenario>, options: &Options) -> Result<Self> {
        let delays = Delays::new(options.delay_in(scenario), scenario, options.seed)?;
        let (offsets, ends) = scenario.network.adjacency();
        let reads_links = scenario.knows().intersects(Knows::WEIGHTS | Knows::NEIGHBOURS);
        Ok(Self {
            unit_ends: if delays.longest == 1 { ends } else { &[] },
            read_offsets: if reads_links { offsets } else { &[] },
            delays,
            place: Place::new(scenario.clone(), 0),
            first_slot: 0,
            network: &scenario.network,
            ends,
            now: 0,
            last_delivery: 0,
            events: 0,
            pending: EventQueue::default(),
            counter: Counter::default(),
            has_application: program.has_application,
            never_rests: program.ending == Ending::Forever,
            has_crashes: !options.faults.crashes.is_empty(),
            earliest_end: 0,
            application: Stream::new(options.seed, "application"),
            chooser: Stream::new(options.seed, "choices"),
            choices: Vec::new(),
            violation: None,
            eventful: false,
        })
    }

    /// Makes `node`, which is at `site`, the one whose handler runs.
    #[inline(always)]
    pub fn enter<R>(&mut self, node: usize, site: &Site<R>) {
        let mut degree = site.degree.into();
        if site.degree == u16::MAX {
            std::hint::cold_path();
            degree = self.network.degree(node);
        }
        self.first_slot = site.first_slot as usize;
        self.place.move_to_known(node, degree);
    }

    /// `tick` in largest delays.
    #[inline(always)]
    pub fn time_of(&self, tick: u64) -> f64 {
        tick as i64 as f64 / f64::from(self.delays.longest)
    }

    /// The tick that lies so many largest `delays` ahead.
    pub fn tick_after(&self, delays: f64) -> u64 {
        // Far enough that nothing else matters, and near enough that ticks cannot overflow.
        const FARTHEST: f64 = (1u64 << 40) as f64;
        let ticks = (delays * f64::from(self.delays.longest)).clamp(0.0, FARTHEST);
        // Rounded by hand, since `round` is a call to the C library.
        let whole = ticks as i64;
        self.now + whole as u64 + u64::from(ticks - whole as f64 >= 0.5)
    }

    /// Puts the call of the application at `node` in the event queue, so many largest `delays` ahead.
    pub fn expect_call(&mut self, node: usize, delays: f64) {
        self.pending.add(self.tick_after(delays), node, CALL);
    }

    /// Queues a `fault` of `node` at `time`. It is not rounded, which could move it past an event.
    pub fn expect_fault(&mut self, node: usize, time: f64, fault: Pending) {
        let tick = self.tick_after(time);
        match time - self.time_of(tick) {
            early if early < -1e-9 && tick > 0 => self.pending.add_after(tick - 1, node, fault),
            late if late > 1e-9 || tick == 0 => self.pending.add_after(tick, node, fault),
            _ => self.pending.add(tick, node, fault),
        };
    }

    pub fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        // Time must pass, or a timer that sets itself again would hold up every message.
        let tick = self.tick_after(delays).max(self.now + 1);
        self.pending.arm(tick, self.place.position(), timer)
    }

    pub fn choose(&mut self, count: usize) -> usize {
        let picked = self.chooser.rng().below(count as u64) as usize;
        self.choices.push(picked);
        self.eventful = true;
        picked
    }

    #[cold]
    pub fn violate(&mut self, violation: Violation) {
        self.violation.get_or_insert(violation);
        self.eventful = true;
    }
}
