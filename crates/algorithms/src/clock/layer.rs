//! The layer that both clocks are: each event ticks, and each message carries its event's time.

use super::{LogicalTime, Tick, Time};
use jeton_core::{
    Context, Entry, Input, Layer, LayeredIndication, Node, Place, Port, Program, Result,
};
use jeton_core::{Scenario, Stack, Wrapped};
use serde::{Deserialize, Serialize};

/// How a clock keeps a kind of time. The problem judges it by [`Time`] alone.
pub trait Ticking: Time {
    /// The layer's catalogue entry.
    const ENTRY: Entry;

    /// Refuses a scenario that is too large for it.
    fn admit(_: &Scenario) -> Result<()> {
        Ok(())
    }

    /// The time at `place` before any event.
    fn first(place: &Place) -> Self;

    /// Moves on to the next event at `place`, which may have `received` a stamp.
    fn tick(&mut self, received: Option<&Self>, place: &Place);
}

/// A message of the wrapped node, with the time of the event that sent it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamped<T, M> {
    /// The sender's clock, after its tick.
    pub time: T,
    /// The message.
    pub message: M,
}

/// A clock round any node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Clock<T> {
    pub(super) time: T,
}

impl<T: Ticking> Clock<T> {
    fn event<N: Node>(
        &mut self,
        received: Option<T>,
        inner: &mut Wrapped<N>,
        input: Input<N>,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        self.time.tick(received.as_ref(), ctx);
        ctx.indicate(LayeredIndication::Own(Tick { time: self.time.clone(), received }));
        Stack::hand(self, inner, input, ctx);
    }
}

impl<T: Ticking, N: Node> Layer<N> for Clock<T> {
    type Problem = LogicalTime<T>;
    type Message = Stamped<T, N::Message>;
    type Params = ();

    const ENTRY: Entry = T::ENTRY;

    fn adapt(_: &Program, stacked: &mut Program) -> Result<()> {
        stacked.bound_counters();
        Ok(())
    }

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        T::admit(scenario).map(|()| LogicalTime::default())
    }

    fn new(place: &Place, _: &()) -> Self {
        Self { time: T::first(place) }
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
