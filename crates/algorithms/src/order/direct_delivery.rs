//! Delivery on receipt, which gives whatever order the links give.

use super::{DELIVERY, Indication, JUDGED_ORDER, Order, Request};
use crate::application::port_to;
use jeton_core::{Algorithm, Context, Entry, Needs, Node, Place, Port};
use serde::{Deserialize, Serialize};

/// A node, which remembers nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DirectDelivery;

/// The application's item, bare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Item(pub u64);

impl Node for DirectDelivery {
    type Problem = Order;
    type Message = Item;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self
    }

    fn request(&mut self, Request::Send { to, item }: Request, ctx: &mut impl Context<Self>) {
        ctx.send(port_to(ctx, to), Item(item));
    }

    fn receive(&mut self, port: Port, Item(item): Item, ctx: &mut impl Context<Self>) {
        ctx.indicate(Indication::Deliver { from: ctx.neighbour_rank(port), item });
    }
}

impl Algorithm for DirectDelivery {
    const ENTRY: Entry = Entry {
        name: "direct-delivery",
        idea: "Delivers each message as it arrives. FIFO links then give FIFO order, but not \
               causal order: a message can be overtaken by a chain of others. Under a layer it \
               shows what that layer guarantees.",
        needs: Needs { fifo: true, ..DELIVERY.needs },
        params: &[JUDGED_ORDER],
        ..DELIVERY
    };
}
