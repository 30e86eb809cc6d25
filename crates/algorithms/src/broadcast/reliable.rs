//! Eager reliable broadcast: whoever delivers an item also relays it.
//!
//! A node that lives gets its relays through, so any number may crash. One that delivers and dies
//! may take all its messages with it, so agreement is not uniform.

use super::{BROADCAST, Broadcast, Data, Deliver, Request, UNIFORM};
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Entry, Node, Place, Port};
use serde::Serialize;
use std::collections::BTreeSet;

/// A node's part in the broadcast.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct ReliableBroadcast {
    delivered: BTreeSet<Data>,
}

impl ReliableBroadcast {
    fn take(&mut self, port: Option<Port>, data: Data, ctx: &mut impl Context<Self>) {
        if self.delivered.insert(data) {
            ctx.indicate(Deliver { from: data.from, item: data.item });
            ctx.send_all_but(port, data);
        }
    }
}

impl Node for ReliableBroadcast {
    type Problem = Broadcast;
    type Message = Data;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn request(&mut self, Request::Broadcast(item): Request, ctx: &mut impl Context<Self>) {
        self.take(None, Data { from: ctx.rank(), item }, ctx);
    }

    fn receive(&mut self, port: Port, data: Data, ctx: &mut impl Context<Self>) {
        self.take(Some(port), data, ctx);
    }
}

impl Algorithm for ReliableBroadcast {
    const ENTRY: Entry = Entry {
        name: "reliable-broadcast",
        idea: "A node delivers the first copy of an item, and relays it to all the others. So if \
               one living node has it, all get it, however many crash.",
        params: &[UNIFORM],
        bounds: &[Bound::messages(Exactly, "(n-1)² for each item", |f| {
            Some((f.n - 1.0) * (f.n - 1.0) * f.served("broadcasts")?)
        })],
        ..BROADCAST
    };
}
