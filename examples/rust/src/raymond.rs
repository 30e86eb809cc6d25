//! Raymond's lock: requests climb a tree towards the token, which comes back down the same edges.
//!
//! Source: Raymond, ACM TOCS 7(1), 1989.
//! Assumes: a tree, and one initiator, which makes the token.
//! Cost: n - 1 messages to point every node at the token, then at most 2D for an entry.

use std::collections::VecDeque;

use jeton::algorithms::mutex::{self, Enter, MutualExclusion};
use jeton::{Algorithm, Context, Ending, Entry, Initiators, Needs, Node, Place, Port, Request};
use jeton::{Invariant, Property, Result, Snapshot, Topology};
use serde::{Deserialize, Serialize};

/// This node, or the subtree behind a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Side {
    Here,
    Behind(Port),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Raymond {
    /// Where the token is, once `Initialize` has told this node.
    holder: Option<Side>,
    waiting: VecDeque<Side>,
    asked: bool,
    inside: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    Initialize,
    Request,
    Token,
}

impl Raymond {
    /// Passes an idle token to the first in the queue, and asks for it if others remain.
    fn serve(&mut self, ctx: &mut impl Context<Self>) {
        if self.holder == Some(Side::Here)
            && !self.inside
            && let Some(next) = self.waiting.pop_front()
        {
            self.holder = Some(next);
            self.asked = false;
            match next {
                Side::Here => {
                    self.inside = true;
                    ctx.indicate(Enter);
                }
                Side::Behind(port) => ctx.send(port, Message::Token),
            }
        }
        if let Some(Side::Behind(port)) = self.holder
            && !self.waiting.is_empty()
            && !self.asked
        {
            self.asked = true;
            ctx.send(port, Message::Request);
        }
    }
}

impl Node for Raymond {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.holder = Some(Side::Here);
        ctx.send_all(Message::Initialize);
        self.serve(ctx);
    }

    fn request(&mut self, request: Request<Self>, ctx: &mut impl Context<Self>) {
        match request {
            mutex::Request::Acquire => self.waiting.push_back(Side::Here),
            mutex::Request::Release => self.inside = false,
        }
        self.serve(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Initialize => {
                self.holder = Some(Side::Behind(port));
                ctx.send_all_but(Some(port), message);
            }
            Message::Request => self.waiting.push_back(Side::Behind(port)),
            Message::Token => self.holder = Some(Side::Here),
        }
        self.serve(ctx);
    }
}

impl Algorithm for Raymond {
    const ENTRY: Entry = Entry {
        name: "raymond",
        idea: "Each node points towards the token and queues the sides that want it.",
        source: "Raymond, ACM TOCS 7(1), 1989",
        needs: Needs { topology: Topology::Tree, initiators: Initiators::One, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        check_requests: None,
        example: "tree:4",
        ..Entry::BLANK
    };

    const INVARIANTS: &'static [Invariant<Self>] = &[Invariant {
        property: Property::safety("one token", "Once begun, one token is held or in transit."),
        check: count_tokens,
    }];
}

fn count_tokens(all: &Snapshot<Raymond>) -> Result<(), String> {
    let holders = all.nodes.iter().filter(|node| node.holder == Some(Side::Here));
    let moving = all.in_transit.iter().filter(|transit| *transit.message == Message::Token);
    let begun = all.nodes.iter().any(|node| node.holder.is_some());
    match holders.count() + moving.count() {
        tokens if tokens == usize::from(begun) => Ok(()),
        tokens => Err(format!("there are {tokens} tokens")),
    }
}
