//! Echo: a question floods out, and the answers come back along the tree that it made.

use super::{Joined, SpanningTree};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Entry, Initiators, Needs, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Echo {
    parent: Option<Port>,
    children: PortSet,
    /// Neighbours still to be heard from; 0 until the wave arrives.
    waiting: u32,
}

/// What crosses each link, once each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Will you be my child? Two that cross refuse each other.
    Question,
    /// I am your child, and my whole subtree has joined.
    Yes,
}

impl Echo {
    fn join(&mut self, parent: Option<Port>, ctx: &mut impl Context<Self>) {
        self.parent = parent;
        self.waiting = ctx.degree() as u32 - u32::from(parent.is_some());
        ctx.send_all_but(parent, Message::Question);
    }

    fn finish_if_all_heard(&mut self, ctx: &mut impl Context<Self>) {
        if self.waiting == 0 {
            if let Some(parent) = self.parent {
                ctx.send(parent, Message::Yes);
            }
            ctx.indicate(Joined { parent: self.parent, children: self.children.clone() });
            ctx.halt();
        }
    }
}

impl Node for Echo {
    type Problem = SpanningTree;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.join(None, ctx);
        self.finish_if_all_heard(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Question if self.waiting == 0 => self.join(Some(port), ctx),
            Message::Question => self.waiting -= 1,
            Message::Yes => {
                self.children.insert(port);
                self.waiting -= 1;
            }
        }
        self.finish_if_all_heard(ctx);
    }
}

impl Algorithm for Echo {
    const ENTRY: Entry = Entry {
        name: "echo",
        idea: "A question floods out, and the answers come back along the tree that it made. A \
               node's parent is whoever asked first. It answers once it has heard from every other \
               neighbour, so the root halts last and knows that the tree is complete.",
        source: "Chang, IEEE Transactions on Software Engineering 8(4), 1982",
        needs: Needs { initiators: Initiators::One, ids: false, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "2m", |f| Some(2.0 * f.m)),
            Bound::time(AtMost, "2·ecc + 1", |f| {
                f.conditions.unit_delays.then(|| 2.0 * f.eccentricity() + 1.0)
            }),
        ],
        example: "all:4 --initiators any",
        ..Entry::BLANK
    };
}
