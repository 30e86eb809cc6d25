//! The vector clock: for each node, how many of its events this one has heard of.

use super::{CLOCK, Clock, Ticking, Time};
use jeton_core::{Entry, Knows, Needs, Outcome, Place, Property, Result, Scenario, refuse};
use std::sync::Arc;

/// The law of a vector clock.
pub const STRONG_CLOCK_CONDITION: Property = Property::safety(
    "strong clock condition",
    "a happened before b exactly when the vector of a is below that of b.",
);

/// One count for each node, by rank. All the messages of one event share it.
pub type Vector = Arc<[u64]>;

impl Time for Vector {
    const LAW: Property = STRONG_CLOCK_CONDITION;

    /// An entry too small would hide a cause, and one too large would invent one.
    #[inline]
    fn may_follow(&self, node: usize, causes: &[&Vector]) -> bool {
        let count_of = |cause: &&Vector, rank| cause.get(rank).copied().unwrap_or(0);
        let known = |rank| causes.iter().fold(0, |most, cause| count_of(cause, rank).max(most));
        let is_due = |(rank, &count)| count == known(rank) + u64::from(rank == node);
        self.iter().enumerate().all(is_due)
    }

    fn outcome<'a>(_: impl Iterator<Item = &'a Vector>) -> Outcome {
        Outcome::new()
    }
}

/// A vector clock round any node.
pub type VectorClock = Clock<Vector>;

impl VectorClock {
    /// The most nodes. Their clocks alone then take 200 MB.
    pub const MAX_NODES: usize = 5000;

    /// The time of the node's latest event; zeros before the first.
    pub fn time(&self) -> &[u64] {
        &self.time
    }
}

impl Ticking for Vector {
    const ENTRY: Entry = Entry {
        name: "vector-clock",
        idea: "Gives each event a vector that tells exactly which events caused it. A node counts \
               its own events in its own entry, stamps its messages, and takes the larger of each \
               entry from any stamp that it receives. Every message carries n numbers.",
        source: "Fidge, Australian Computer Science Conference 1988; Mattern, Parallel and \
                 Distributed Algorithms, 1989",
        needs: Needs { knows: Knows::SIZE.union(Knows::RANK), ..CLOCK.needs },
        example: "echo complete:3",
        ..CLOCK
    };

    fn admit(scenario: &Scenario) -> Result<()> {
        if scenario.nodes() > VectorClock::MAX_NODES {
            refuse!(
                "vector-clock keeps n numbers at each node and on each message, so it takes at \
                 most {} nodes; lamport-clock takes any number",
                VectorClock::MAX_NODES
            );
        }
        Ok(())
    }

    fn first(place: &Place) -> Vector {
        vec![0; place.n()].into()
    }

    fn tick(&mut self, received: Option<&Vector>, place: &Place) {
        // The problem's record shares the old vector, so it cannot be changed in place.
        let (me, heard) = (place.rank(), received.unwrap_or(self));
        let next = |(rank, &count): (usize, &u64)| {
            count.max(heard.get(rank).copied().unwrap_or(0)) + u64::from(rank == me)
        };
        *self = self.iter().enumerate().map(next).collect();
    }
}
