//! Chandy and Lamport's snapshot, as a layer over any algorithm.
//!
//! On a FIFO link, the Marker parts what its sender sent before recording from what it sent after.
//! The run need not have passed through the recorded state, but some run with its events does.

use super::{Recorded, Snapshot};
use crate::application::Pause;
use jeton_core::LayeredIndication::Own;
use jeton_core::{Bound, Context, Ending, Entry, Initiators, Input, Layer, Needs, Node, Param};
use jeton_core::{Params, Place, Port, PortSet, Program, Relation, Result, Scenario, Stack, Timer};
use jeton_core::{Wrapped, refuse};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One node's part of the snapshot of nodes `N`, whose messages are `M`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct ChandyLamport<N, M> {
    /// The wrapped node, as it was at the cut.
    pub state: Option<N>,
    /// By port, the messages that crossed the cut, where any did.
    pub links: BTreeMap<Port, Vec<M>>,
    /// The ports whose Marker is awaited.
    recording: PortSet,
}

/// What travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message<M> {
    /// A message of the wrapped node.
    Basic(M),
    /// The sender has just recorded its state.
    Marker,
}

/// When an initiator begins, in a run.
#[derive(Clone, Copy, Debug)]
pub struct Delay(f64);

impl Params for Delay {
    fn read(scenario: &Scenario) -> Result<Self> {
        Pause::read(scenario, "after")?;
        scenario.param("after").map(Self)
    }
}

const BEGIN: Timer = Timer::named("snapshot");

impl<N: Node> ChandyLamport<N, N::Message> {
    fn record(&mut self, inner: &Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        if self.state.is_none() {
            (self.state, self.recording) = (Some(inner.node.clone()), ctx.ports().collect());
            ctx.cancel_timer(BEGIN);
            ctx.indicate(Own(Recorded::State));
            ctx.send_all(Message::Marker);
        }
    }
}

impl<N: Node> Layer<N> for ChandyLamport<N, N::Message> {
    type Problem = Snapshot;
    type Message = Message<N::Message>;
    type Params = Delay;

    const ENTRY: Entry = Entry {
        name: "chandy-lamport",
        idea: "Records a consistent global state while the algorithm goes on. On beginning, or on \
               its first Marker, a node records its state and sends Marker on every link. What \
               then arrives on a link before its Marker was in transit.",
        source: "Chandy and Lamport, TOCS 3(1), 1985",
        needs: Needs { fifo: true, ids: false, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        params: &[Param::new(
            "after",
            "1",
            "in a run, when an initiator begins, in largest delays",
        )],
        bounds: &[Bound::messages(Relation::Exactly, "2m", |f| Some(2.0 * f.m))],
        example: "chatter complete:3 --initiators one",
        ..Entry::BLANK
    };

    fn adapt(inner: &Program, stacked: &mut Program) -> Result<()> {
        if inner.ending == Ending::Forever {
            refuse!("a run of {} is cut off, which could cut a snapshot short", inner.name());
        }
        // Somebody must begin, even where only requests drive the wrapped nodes.
        if inner.needs.initiators == Initiators::None {
            stacked.needs.initiators = Initiators::Any;
        }
        Ok(())
    }

    fn new(_: &Place, _: &Delay) -> Self {
        Self { state: None, links: BTreeMap::new(), recording: PortSet::default() }
    }

    fn carried(message: &Self::Message) -> Option<&N::Message> {
        if let Message::Basic(basic) = message { Some(basic) } else { None }
    }

    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        ctx.send(port, Message::Basic(message));
    }

    fn start(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        self.pass(inner, Input::Start, ctx);
        if self.state.is_none() {
            ctx.set_timer(BEGIN, ctx.params().0.0);
        }
    }

    fn timer(&mut self, inner: &mut Wrapped<N>, _: Timer, ctx: &mut impl Context<Stack<Self, N>>) {
        self.record(inner, ctx);
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        message: Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        match message {
            Message::Basic(basic) => {
                if self.recording.contains(port) {
                    self.links.entry(port).or_default().push(basic.clone());
                }
                self.pass(inner, Input::Receive(port, basic), ctx);
            }
            Message::Marker => {
                self.record(inner, ctx);
                self.recording.remove(port);
                let messages = self.links.get(&port).map_or(0, Vec::len);
                ctx.indicate(Own(Recorded::Link { port, messages }));
            }
        }
    }
}
