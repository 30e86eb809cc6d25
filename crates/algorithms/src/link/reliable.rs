//! Reliable FIFO links out of ones that lose, duplicate and reorder: resend until acknowledged.

use super::{ByPort, Carriage, Incoming, NUMBERING, Outgoing, put_in_order};
use jeton_core::Relation::AtMost;
use jeton_core::{Bound, Context, Entry, Input, Layer, Node, Place, Port, Program, Result};
use jeton_core::{Stack, Timer, Wrapped};
use serde::{Deserialize, Serialize};

/// The longest round trip, in largest delays: nothing is resent unless something was lost.
const ROUND_TRIP: f64 = 2.0;

/// Both ends of the links that a node has used, for messages of type `M`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reliable<M> {
    outgoing: ByPort<Outgoing<M>>,
    incoming: ByPort<Incoming<M>>,
}

/// What travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Packet<M> {
    /// A message under its number, for the first time.
    Sent(u64, M),
    /// The same again. It is counted as the layer's cost, not the algorithm's.
    Resent(u64, M),
    /// So many messages have arrived, with no gap.
    Received(u64),
}

fn resend(port: Port) -> Timer {
    Timer::on_silence("resend", port)
}

impl<N: Node> Layer<N> for Reliable<N::Message> {
    type Problem = Carriage;
    type Message = Packet<N::Message>;
    type Params = ();

    const RESENDS: bool = true;
    const ENTRY: Entry = Entry {
        name: "reliable",
        idea: "Delivers each message once and in order over links that lose, duplicate and \
               reorder. Messages are numbered and kept. The receiver answers each with how many it \
               has without a gap, and the sender resends the rest when that count stands still.",
        source: "Stenning, Computer Networks 1(2), 1976",
        needs: jeton_core::Needs { reliable: false, ..NUMBERING.needs },
        bounds: &[Bound::messages(AtMost, "one for each message carried", |f| {
            (f.conditions.timed && !f.conditions.faults).then_some(f.wrapped_messages)
        })],
        example: "direct-delivery complete:2 --channels unordered --losses 1 --duplicates 1",
        ..NUMBERING
    };

    fn adapt(_: &Program, stacked: &mut Program) -> Result<()> {
        put_in_order(stacked);
        stacked.needs.reliable = false;
        Ok(())
    }

    fn new(_: &Place, _: &()) -> Self {
        Self { outgoing: ByPort::default(), incoming: ByPort::default() }
    }

    fn carried(packet: &Self::Message) -> Option<&N::Message> {
        match packet {
            Packet::Sent(_, message) => Some(message),
            Packet::Resent(..) | Packet::Received(_) => None,
        }
    }

    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        let outgoing = self.outgoing.at(port);
        if outgoing.is_settled() {
            ctx.set_timer(resend(port), ROUND_TRIP);
        }
        ctx.send(port, Packet::Sent(outgoing.push(message.clone()), message));
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        packet: Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        match packet {
            Packet::Sent(number, message) | Packet::Resent(number, message) => {
                let mut next = self.incoming.at(port).accept(number, message);
                while let Some(message) = next {
                    self.pass(inner, Input::Receive(port, message), ctx);
                    next = self.incoming.at(port).release();
                }
                // A repeat is answered too: it may mean that the last answer was lost.
                ctx.send(port, Packet::Received(self.incoming.at(port).received()));
            }
            Packet::Received(count) => {
                let outgoing = self.outgoing.at(port);
                let is_news = outgoing.acknowledge(count);
                if outgoing.is_settled() {
                    ctx.cancel_timer(resend(port));
                } else if is_news {
                    ctx.set_timer(resend(port), ROUND_TRIP);
                }
            }
        }
    }

    fn timer(&mut self, _: &mut Wrapped<N>, timer: Timer, ctx: &mut impl Context<Stack<Self, N>>) {
        let port = timer.port.expect("the layer's only timers watch a link");
        for (number, message) in self.outgoing.at(port).unacknowledged() {
            ctx.send(port, Packet::Resent(number, message.clone()));
        }
        ctx.set_timer(timer, ROUND_TRIP);
    }
}
