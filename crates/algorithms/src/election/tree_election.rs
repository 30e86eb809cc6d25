//! Election on a tree: maxima flow in from the leaves until two cross on one link.

use super::{Elected, Election};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::Topology;
use jeton_core::{Algorithm, Bound, Context, Entry, Id, Needs, Node, Place, Port};
use serde::{Deserialize, Serialize};

/// A node of the tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct TreeElection {
    awake: bool,
    best: Id,
    /// How many ports have brought no maximum yet.
    silent: u32,
    /// The sum of their numbers, which names the last one without a search.
    silent_sum: u64,
    parent: Option<Port>,
}

/// What travels on the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The election has begun.
    Wake,
    /// The largest id on the sender's side.
    Up(Id),
    /// The largest id of all.
    Fin(Id),
}

impl TreeElection {
    fn wake(&mut self, from: Option<Port>, ctx: &mut impl Context<Self>) {
        if !self.awake {
            self.awake = true;
            ctx.send_all_but(from, Message::Wake);
        }
    }

    fn advance(&mut self, ctx: &mut impl Context<Self>) {
        if self.silent == 1 && self.parent.is_none() {
            let last = Port::new(self.silent_sum as usize);
            self.parent = Some(last);
            ctx.send(last, Message::Up(self.best));
        }
        if self.silent == 0 {
            ctx.indicate(Elected(self.best));
            ctx.send_all_but(self.parent, Message::Fin(self.best));
            ctx.halt();
        }
    }
}

impl Node for TreeElection {
    type Problem = Election;
    type Message = Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        let silent_sum = place.ports().map(|port| port.index() as u64).sum();
        Self {
            awake: false,
            best: place.id(),
            silent: place.degree() as u32,
            silent_sum,
            parent: None,
        }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.wake(None, ctx);
        self.advance(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.wake(Some(port), ctx);
        match message {
            Message::Wake => {}
            Message::Up(id) | Message::Fin(id) => {
                self.best = self.best.max(id);
                self.silent -= 1;
                self.silent_sum = self.silent_sum.wrapping_sub(port.index() as u64);
            }
        }
        self.advance(ctx);
    }
}

impl Algorithm for TreeElection {
    const ENTRY: Entry = Entry {
        name: "tree-election",
        idea: "Maxima flow in from the leaves until two cross on one link. A node that has heard \
               from all neighbours but one sends that one the largest id so far. The two ends of \
               the link where they cross know the winner, and each tells its own side.",
        source: "Butelle, Algorithmes distribués, 2022",
        needs: Needs { topology: Topology::Tree, fifo: true, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "3n + k - 4 (early starts)", |f| {
                f.conditions.early_starts.then_some(3.0 * f.n + f.k - 4.0)
            }),
            Bound::messages(AtMost, "3n + k - 4", |f| {
                (!f.conditions.early_starts).then_some(3.0 * f.n + f.k - 4.0)
            }),
            Bound::time(AtMost, "3D", |f| Some(3.0 * f.diameter())),
        ],
        example: "all:4 --ids all --initiators any",
        ..Entry::BLANK
    };
}
