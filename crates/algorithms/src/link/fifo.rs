//! FIFO links out of unordered ones: number the messages, and hold those that come early.

use super::{ByPort, Carriage, Incoming, NUMBERING, put_in_order};
use jeton_core::{Context, Entry, Input, Layer, Node, Place, Port, Program, Result};
use jeton_core::{Stack, Wrapped};
use serde::{Deserialize, Serialize};

/// The counters of the links that a node has used, for messages of type `M`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Fifo<M> {
    sent: ByPort<u64>,
    incoming: ByPort<Incoming<M>>,
}

/// A message, after how many others went before it on its link.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Numbered<M>(pub u64, pub M);

impl<M> Default for Fifo<M> {
    fn default() -> Self {
        Self { sent: ByPort::default(), incoming: ByPort::default() }
    }
}

impl<M> Fifo<M> {
    /// `message` as the next to be sent on `port`.
    #[inline]
    pub fn number(&mut self, port: Port, message: M) -> Numbered<M> {
        let sent = self.sent.at(port);
        *sent += 1;
        Numbered(*sent - 1, message)
    }

    /// The receiving end of the link at `port`.
    pub fn incoming(&mut self, port: Port) -> &mut Incoming<M> {
        self.incoming.at(port)
    }
}

impl<N: Node> Layer<N> for Fifo<N::Message> {
    type Problem = Carriage;
    type Message = Numbered<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "fifo",
        idea: "Makes unordered links FIFO. Each message carries its number on its link, and one \
               that comes early waits for those before it. It sends no message of its own.",
        source: "Folklore: sequence numbers",
        example: "direct-delivery complete:2 --channels unordered",
        ..NUMBERING
    };

    fn adapt(_: &Program, stacked: &mut Program) -> Result<()> {
        put_in_order(stacked);
        Ok(())
    }

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn carried(Numbered(_, message): &Self::Message) -> Option<&N::Message> {
        Some(message)
    }

    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        ctx.send(port, self.number(port, message));
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        Numbered(number, message): Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        let mut next = self.incoming(port).accept(number, message);
        while let Some(message) = next {
            self.pass(inner, Input::Receive(port, message), ctx);
            next = self.incoming(port).release();
        }
    }
}
