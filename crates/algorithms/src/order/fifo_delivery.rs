//! FIFO delivery over unordered links, by sequence numbers.

use super::{DELIVERY, Indication, JUDGED_ORDER, Order, Request};
use crate::application::port_to;
use crate::link::fifo::{Fifo, Numbered};
use jeton_core::{Algorithm, Context, Entry, Node, Place, Port};
use serde::Serialize;

/// A node: the counters of the `fifo` layer, on their own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct FifoDelivery(Fifo<u64>);

impl Node for FifoDelivery {
    type Problem = Order;
    type Message = Numbered<u64>;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self(Fifo::default())
    }

    fn request(&mut self, Request::Send { to, item }: Request, ctx: &mut impl Context<Self>) {
        let port = port_to(ctx, to);
        ctx.send(port, self.0.number(port, item));
    }

    fn receive(&mut self, port: Port, message: Numbered<u64>, ctx: &mut impl Context<Self>) {
        let (incoming, Numbered(number, item)) = (self.0.incoming(port), message);
        let mut next = incoming.accept(number, item);
        while let Some(item) = next {
            ctx.indicate(Indication::Deliver { from: ctx.neighbour_rank(port), item });
            next = incoming.release();
        }
    }
}

impl Algorithm for FifoDelivery {
    const ENTRY: Entry = Entry {
        name: "fifo-delivery",
        idea: "Numbers the messages to each destination, and holds one that comes early. That \
               gives FIFO order on any links, but not causal order.",
        source: "Folklore: sequence numbers",
        params: &[JUDGED_ORDER],
        example: "complete:3 --param to=later --channels unordered",
        ..DELIVERY
    };
}
