//! When a run gives up.

use jeton_core::Scenario;
use std::time::Instant;

/// The limits of a run. One that reaches a limit is inconclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The most events; by default [`Limits::default_events`].
    pub events: Option<u64>,
    /// The most wall time.
    pub seconds: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { events: None, seconds: Self::DEFAULT_SECONDS }
    }
}

impl Limits {
    /// The default wall time.
    pub const DEFAULT_SECONDS: f64 = 600.0;

    /// A million events plus 8n(n + m) for the start and for each request of a node. That is above
    /// every bound in the catalogue, and stops an endless run on a small network in a moment.
    pub fn default_events(scenario: &Scenario) -> u64 {
        let (n, m) = (scenario.nodes() as f64, scenario.network.links() as f64);
        (1e6 + 8.0 * n * (n + m) * (1.0 + f64::from(scenario.requests.unwrap_or(0)))) as u64
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// Events so far.
    pub events: u64,
    /// Simulated time, in largest delays.
    pub time: f64,
}

/// Why a run stops for lack of memory.
pub(crate) const OUT_OF_MEMORY: &str = "the run would not fit in this machine's memory";

/// Holds a run to its limits, looking at the clock only now and then.
pub struct Limiter {
    events: u64,
    seconds: f64,
    started: Instant,
    next_memory_check: f64,
    /// The event count at which to call [`Limiter::inspect`] again.
    pub next_inspection: u64,
}

impl Limiter {
    /// The events before the first inspection, and the most between two.
    const FIRST_EVENTS: u64 = 1 << 6;
    const MOST_EVENTS: u64 = 1 << 14;
    const SECONDS_BETWEEN_INSPECTIONS: f64 = 0.05;
    const SECONDS_BETWEEN_MEMORY_CHECKS: f64 = 0.25;
    const MEMORY_RESERVE: u64 = 256 << 20;

    /// Starts the clock of a run of `scenario`.
    pub fn new(limits: Limits, scenario: &Scenario) -> Self {
        Self {
            events: limits.events.unwrap_or_else(|| Limits::default_events(scenario)),
            seconds: limits.seconds,
            started: Instant::now(),
            next_memory_check: Self::SECONDS_BETWEEN_MEMORY_CHECKS,
            next_inspection: 0,
        }
    }

    /// The limit that the run has reached, if any.
    pub fn inspect(&mut self, events: u64) -> Option<String> {
        // The clock has only just been read, and reading it is a part of a small run's time.
        let is_first = self.next_inspection == 0 && events == 0;
        let elapsed = if is_first { 0.0 } else { self.started.elapsed().as_secs_f64() };
        let between = match events {
            0 => Self::FIRST_EVENTS,
            // A handler in another language can take a million times as long as one in Rust.
            _ => (events as f64 / elapsed * Self::SECONDS_BETWEEN_INSPECTIONS) as u64,
        };
        self.next_inspection = self.events.min(events + between.clamp(1, Self::MOST_EVENTS));
        if events >= self.events {
            return Some(format!(
                "the run reached its limit of {} events (--max-events)",
                self.events
            ));
        }
        if elapsed >= self.seconds {
            return Some(format!(
                "the run reached its limit of {} seconds (--max-seconds)",
                self.seconds
            ));
        }
        if elapsed < self.next_memory_check {
            return None;
        }
        self.next_memory_check = elapsed + Self::SECONDS_BETWEEN_MEMORY_CHECKS;
        (jeton_topology::available_memory() < Self::MEMORY_RESERVE)
            .then(|| OUT_OF_MEMORY.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_handlers_are_looked_at_after_each_event() {
        let scenario = Scenario::new(jeton_core::Network::complete(2));
        let mut limiter = Limiter::new(Limits::default(), &scenario);
        limiter.started -= std::time::Duration::from_secs(10);
        assert_eq!((limiter.inspect(100), limiter.next_inspection), (None, 101));
    }
}
