//! Uniform broadcast by majority: an item is delivered once a quorum is known to hold it.
//!
//! If a majority lives, one of that quorum does, and its relays reach all. Relaying just before
//! delivering would not do, since a crash can lose what a node has sent.

use super::{BROADCAST, Broadcast, Data, Deliver, Request, UNIFORM};
use crate::quorum::is_quorum;
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Entry, Node, Param, Place, Port, PortSet};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// A node's part in the broadcast.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct UniformBroadcast {
    /// By sender's rank and item, who else holds what it has relayed but not delivered.
    pending: BTreeMap<usize, BTreeMap<u64, PortSet>>,
    delivered: BTreeSet<Data>,
}

impl UniformBroadcast {
    fn take(&mut self, port: Option<Port>, data: Data, ctx: &mut impl Context<Self>) {
        if self.delivered.contains(&data) {
            return;
        }
        let pending = self.pending.entry(data.from).or_default();
        let holders = pending.entry(data.item).or_insert_with(|| {
            ctx.send_all(data);
            PortSet::default()
        });
        if let Some(port) = port {
            holders.insert(port);
        }
        if is_quorum(holders, ctx) {
            pending.remove(&data.item);
            self.delivered.insert(data);
            ctx.indicate(Deliver { from: data.from, item: data.item });
        }
    }
}

impl Node for UniformBroadcast {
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

impl Algorithm for UniformBroadcast {
    const ENTRY: Entry = Entry {
        name: "uniform-broadcast",
        idea: "A node relays the first copy of an item to all, and delivers it once a majority \
               holds it. So even what a node delivered just before it died reaches all, if a \
               majority lives.",
        params: &[Param { default: Some("true"), ..UNIFORM }],
        bounds: &[Bound::messages(Exactly, "n(n-1) for each item", |f| {
            Some(f.n * (f.n - 1.0) * f.served("broadcasts")?)
        })],
        ..BROADCAST
    };
}
