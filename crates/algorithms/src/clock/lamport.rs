//! Lamport's clock: one counter, which every event moves past all that the node has heard of.

use super::{CLOCK, LogicalTime, Stamped, Tick, Time};
use jeton_core::{Context, Entry, Input, Layer, LayeredIndication, Node, Outcome, Place, Port};
use jeton_core::{Property, Stack, Wrapped};
use serde::Serialize;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct LamportClock {
    time: u64,
}

impl LamportClock {
    /// The time of the node's latest event; 0 before the first. Read at each entry to a critical
    /// section it only ever grows, across all nodes, since each entry happens before the next.
    pub fn time(&self) -> u64 {
        self.time
    }

    fn event<N: Node>(
        &mut self,
        received: Option<u64>,
        inner: &mut Wrapped<N>,
        input: Input<N>,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        self.time = self.time.max(received.unwrap_or(0)) + 1;
        ctx.indicate(LayeredIndication::Own(Tick { time: self.time, received }));
        for (port, message) in Stack::hand(inner, input, ctx) {
            self.forward(port, message, ctx);
        }
    }
}

impl<N: Node> Layer<N> for LamportClock {
    type Problem = LogicalTime<u64>;
    type Message = Stamped<u64, N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "lamport-clock",
        idea: "Gives each event a number that is larger than those of all its causes. A node counts \
               its events, stamps its messages, and jumps past any stamp that it receives. A \
               smaller number does not prove that an event came first.",
        source: "Lamport, CACM 21(7), 1978",
        example: "echo complete:3",
        ..CLOCK
    };

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn carried(stamped: &Self::Message) -> Option<&N::Message> {
        Some(&stamped.message)
    }

    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        ctx.send(port, Stamped { time: self.time, message });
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
