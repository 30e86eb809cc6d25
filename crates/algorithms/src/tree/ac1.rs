//! AC1: a question floods out, and each copy is answered yes or no.

use super::{Joined, SpanningTree};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Entry, Initiators, Needs, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Ac1 {
    parent: Option<Port>,
    children: PortSet,
    /// Questions still unanswered; 0 until the flood arrives.
    waiting: u32,
}

/// A question or its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Will you be my child?
    Question,
    /// I will.
    Yes,
    /// I am in the tree already.
    No,
}

impl Ac1 {
    pub(crate) fn join(&mut self, parent: Option<Port>, ctx: &mut impl Context<Self>) {
        self.parent = parent;
        self.waiting = ctx.degree() as u32 - u32::from(parent.is_some());
        ctx.send_all_but(parent, Message::Question);
    }

    pub(crate) fn handle(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Question if self.waiting == 0 => {
                self.join(Some(port), ctx);
                ctx.send(port, Message::Yes);
            }
            Message::Question => ctx.send(port, Message::No),
            Message::Yes => {
                self.children.insert(port);
                self.waiting -= 1;
            }
            Message::No => self.waiting -= 1,
        }
    }

    fn finish_if_answered(&mut self, ctx: &mut impl Context<Self>) {
        // On FIFO links a neighbour's own question came before its refusal, so none is left.
        if self.waiting == 0 {
            ctx.indicate(Joined { parent: self.parent, children: self.children.clone() });
            ctx.halt();
        }
    }
}

impl Node for Ac1 {
    type Problem = SpanningTree;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.join(None, ctx);
        self.finish_if_answered(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.handle(port, message, ctx);
        self.finish_if_answered(ctx);
    }
}

impl Algorithm for Ac1 {
    const ENTRY: Entry = Entry {
        name: "ac1",
        idea: "A question floods out, and each copy is answered yes or no. A node says yes to \
               whoever asks first, asks its other neighbours in turn, and halts once they have all \
               answered. The root may halt while the tree still grows.",
        source: "Butelle, Algorithmes distribués, 2022 [AC1]",
        needs: Needs { initiators: Initiators::One, fifo: true, ids: false, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "4m - 2n + 2", |f| Some(4.0 * f.m - 2.0 * f.n + 2.0)),
            Bound::time(AtMost, "ecc + 2", |f| Some(f.eccentricity() + 2.0)),
        ],
        example: "all:4 --initiators any",
        ..Entry::BLANK
    };
}
