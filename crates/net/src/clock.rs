//! The time by which a node's timers fire.

use std::time::{Duration, SystemTime};
use tokio::time::Instant;

/// A node's clock, counted from when it was made. It is the machine's, unless it is held.
pub(crate) struct Clock {
    origin: Instant,
    /// How long one largest delay lasts.
    delay: Duration,
    /// The time of a clock that moves only when it is set.
    pub held: Option<Duration>,
}

impl Clock {
    pub fn new(delay: Duration) -> Self {
        Self { origin: Instant::now(), delay, held: None }
    }

    pub fn now(&self) -> Duration {
        self.held.unwrap_or_else(|| self.origin.elapsed())
    }

    /// The time `delays` largest delays from now.
    pub fn after(&self, delays: f64) -> Duration {
        const NEVER: f64 = 1e9;
        self.now() + Duration::from_secs_f64((self.delay.as_secs_f64() * delays).clamp(0.0, NEVER))
    }

    /// When to wake up for something that is `due`, unless that waits for the clock to be set.
    pub fn alarm(&self, due: Duration) -> Option<Instant> {
        // The runtime rounds a sleep up to the next millisecond, unless it ended long ago.
        if due <= self.now() {
            return Some(self.origin);
        }
        self.held.is_none().then(|| self.origin + due)
    }
}

/// A time that the processes of one machine share, in nanoseconds since 1970.
pub(crate) fn wall_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}
