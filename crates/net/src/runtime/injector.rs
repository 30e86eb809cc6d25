//! A plan of faults, as one node of `jeton cluster` carries it out on the messages that reach it.

use crate::clock::{Clock, wall_time};
use jeton_core::faults::FaultPlan;
use jeton_core::{Place, Port, PortSet, Rng};
use std::collections::BTreeMap;
use std::time::Duration;

pub(crate) struct Injector {
    plan: FaultPlan,
    rng: Rng,
    delay: Duration,
    /// When the run began, by [`wall_time`].
    pub start: u64,
    /// When the latest message from each port is due, which the next must not overtake.
    latest: BTreeMap<Port, Duration>,
}

impl Injector {
    #[cfg(unix)]
    pub fn new(plan: FaultPlan, rng: Rng, delay: Duration) -> Self {
        Self { plan, rng, delay, start: 0, latest: BTreeMap::new() }
    }

    /// When to deliver a message that has just come by `port`. The loopback takes next to no time,
    /// so without this a run would be over before its first fault.
    pub(super) fn due(&mut self, port: Port, clock: &Clock) -> Duration {
        // Few distinct times, since a held clock stops at each.
        const LATENCIES: u64 = 4;
        let latency = (1 + self.rng.below(LATENCIES)) as f64 / LATENCIES as f64;
        let latest = self.latest.entry(port).or_default();
        *latest = clock.after(latency).max(*latest);
        *latest
    }

    /// The time of the run, in largest delays.
    pub(super) fn time(&self, clock: &Clock) -> f64 {
        let elapsed = || Duration::from_nanos(wall_time().saturating_sub(self.start));
        clock.held.unwrap_or_else(elapsed).div_duration_f64(self.delay)
    }

    /// How often a message that comes by `port` at `time` is delivered: 0, 1 or 2.
    pub(super) fn copies(&mut self, place: &Place, port: Port, time: f64) -> usize {
        let node = place.position();
        let from = place.scenario().network.far_end(node, port).node as usize;
        if self.plan.is_cut(from, node, time) || self.rng.chance(self.plan.loss) {
            return 0;
        }
        1 + usize::from(self.rng.chance(self.plan.duplicate))
    }

    /// Whether the node at `place` is to be killed before `round`, which begins at that time.
    pub(super) fn dies_before(&self, place: &Place, round: u64) -> bool {
        self.plan.crashes.iter().any(|it| it.node == place.position() && it.time <= round as f64)
    }

    /// The ports whose messages of `round` are lost because the node is killed while they are in
    /// transit. The seed decides.
    pub(super) fn silenced(&mut self, place: &Place, round: u64) -> PortSet {
        let mut own = self.plan.crashes.iter().filter(|it| it.node == place.position());
        let is_cut_short = own.any(|it| it.time < (round + 1) as f64);
        place.ports().filter(|_| is_cut_short && self.rng.chance(0.5)).collect()
    }
}
