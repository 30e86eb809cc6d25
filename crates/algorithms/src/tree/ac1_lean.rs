//! AC1 without refusals: two questions that cross on a link refuse each other.

use super::{Joined, SpanningTree};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Entry, Initiators, Needs, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Ac1Lean {
    parent: Option<Port>,
    children: PortSet,
    /// Neighbours still to be heard from; 0 until the flood arrives.
    waiting: u32,
}

/// What crosses each link, once each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Will you be my child?
    Question,
    /// I will.
    Yes,
}

impl Ac1Lean {
    fn join(&mut self, parent: Option<Port>, ctx: &mut impl Context<Self>) {
        self.parent = parent;
        self.waiting = ctx.degree() as u32 - u32::from(parent.is_some());
        ctx.send_all_but(parent, Message::Question);
        if let Some(parent) = parent {
            ctx.send(parent, Message::Yes);
        }
    }

    fn finish_if_all_heard(&mut self, ctx: &mut impl Context<Self>) {
        if self.waiting == 0 {
            ctx.indicate(Joined { parent: self.parent, children: self.children.clone() });
            ctx.halt();
        }
    }
}

impl Node for Ac1Lean {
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

impl Algorithm for Ac1Lean {
    const ENTRY: Entry = Entry {
        name: "ac1-lean",
        idea: "AC1 without refusals: two questions that cross on a link refuse each other. A node \
               says yes at once to whoever asks first, and halts when it has heard from every \
               neighbour. Each link carries one message each way, so their order cannot matter.",
        source: "Butelle, Algorithmes distribués, 2022",
        needs: Needs { initiators: Initiators::One, ids: false, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "2m", |f| Some(2.0 * f.m)),
            Bound::time(AtMost, "ecc + 1", |f| Some(f.eccentricity() + 1.0)),
        ],
        example: "all:4 --initiators any",
        ..Entry::BLANK
    };
}
