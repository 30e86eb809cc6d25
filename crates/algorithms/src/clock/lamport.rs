//! Lamport's clock: one counter, which every event moves past all that the node has heard of.

use super::{CLOCK, Clock, Ticking, Time};
use jeton_core::{Entry, Outcome, Place, Property};

/// The law of a Lamport clock.
pub const CLOCK_CONDITION: Property =
    Property::safety("clock condition", "If a happened before b, then a has the smaller time.");

impl Time for u64 {
    const LAW: Property = CLOCK_CONDITION;

    fn may_follow(&self, _: usize, causes: &[&u64]) -> bool {
        causes.iter().all(|&cause| cause < self)
    }

    fn outcome<'a>(times: impl Iterator<Item = &'a u64>) -> Outcome {
        Outcome::from_iter([("lamport_time".to_owned(), times.max().copied().into())])
    }
}

/// A Lamport clock round any node.
pub type LamportClock = Clock<u64>;

impl LamportClock {
    /// The time of the node's latest event; 0 before the first. Read at each entry to a critical
    /// section it only ever grows, across all nodes, since each entry happens before the next.
    pub fn time(&self) -> u64 {
        self.time
    }
}

impl Ticking for u64 {
    const ENTRY: Entry = Entry {
        name: "lamport-clock",
        idea: "Gives each event a number that is larger than those of all its causes. A node counts \
               its events, stamps its messages, and jumps past any stamp that it receives. A \
               smaller number does not prove that an event came first.",
        source: "Lamport, CACM 21(7), 1978",
        example: "echo complete:3",
        ..CLOCK
    };

    fn first(_: &Place) -> u64 {
        0
    }

    fn tick(&mut self, received: Option<&u64>, _: &Place) {
        *self = (*self).max(received.copied().unwrap_or(0)) + 1;
    }
}
