//! The vector clock: for each node, how many of its events this one has heard of.

use super::{CLOCK, LogicalTime, Stamped, Tick, Time};
use jeton_core::{Context, Entry, Input, Knows, Layer, LayeredIndication, Needs, Node, Outcome};
use jeton_core::{Place, Port, Property, Result, Scenario, Stack, Wrapped, refuse};
use serde::Serialize;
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
    fn may_follow(&self, node: usize, causes: &[&Vector]) -> bool {
        let known = |rank| causes.iter().filter_map(|cause| cause.get(rank)).max().copied();
        let due = |rank| known(rank).unwrap_or(0) + u64::from(rank == node);
        self.iter().enumerate().all(|(rank, &count)| count == due(rank))
    }

    fn outcome<'a>(_: impl Iterator<Item = &'a Vector>) -> Outcome {
        Outcome::new()
    }
}

/// A vector clock round any node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct VectorClock {
    time: Vector,
}

impl VectorClock {
    /// The most nodes. Their clocks alone then take 200 MB.
    pub const MAX_NODES: usize = 5000;

    /// The time of the node's latest event; zeros before the first.
    pub fn time(&self) -> &[u64] {
        &self.time
    }

    fn event<N: Node>(
        &mut self,
        received: Option<Vector>,
        inner: &mut Wrapped<N>,
        input: Input<N>,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        let counts = Arc::make_mut(&mut self.time);
        for (count, heard) in counts.iter_mut().zip(received.as_deref().unwrap_or_default()) {
            *count = (*count).max(*heard);
        }
        counts[ctx.rank()] += 1;
        ctx.indicate(LayeredIndication::Own(Tick { time: self.time.clone(), received }));
        for (port, message) in Stack::hand(inner, input, ctx) {
            self.forward(port, message, ctx);
        }
    }
}

impl<N: Node> Layer<N> for VectorClock {
    type Problem = LogicalTime<Vector>;
    type Message = Stamped<Vector, N::Message>;
    type Params = ();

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

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        if scenario.nodes() > Self::MAX_NODES {
            refuse!(
                "vector-clock keeps n numbers at each node and on each message, so it takes at \
                 most {} nodes; lamport-clock takes any number",
                Self::MAX_NODES
            );
        }
        Ok(LogicalTime::default())
    }

    fn new(place: &Place, _: &()) -> Self {
        Self { time: vec![0; place.n()].into() }
    }

    fn carried(stamped: &Self::Message) -> Option<&N::Message> {
        Some(&stamped.message)
    }

    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        ctx.send(port, Stamped { time: self.time.clone(), message });
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        Stamped { time, message }: Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        self.event(Some(time), inner, Input::Receive(port, message), ctx);
    }

    fn pass(
        &mut self,
        inner: &mut Wrapped<N>,
        input: Input<N>,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        self.event(None, inner, input, ctx);
    }
}
