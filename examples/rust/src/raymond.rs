//! Raymond's lock: every node of a tree points towards the token, and queues who wants it.

use jeton::algorithms::mutex::{Enter, MutualExclusion, Request};
use jeton::{Algorithm, Context, Ending, Entry, Initiators, Invariant, Needs, Node, Place, Port};
use jeton::{Property, Result, Scenario, Snapshot, Topology};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Side {
    Here,
    Behind(Port),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Raymond {
    /// Where the token is. Unknown until the initiator's `Orient` arrives.
    holder: Option<Side>,
    queue: VecDeque<Side>,
    asked: bool,
    inside: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    Orient,
    Request,
    Token,
}

impl Raymond {
    fn advance(&mut self, ctx: &mut impl Context<Self>) {
        if self.holder == Some(Side::Here)
            && !self.inside
            && let Some(next) = self.queue.pop_front()
        {
            self.holder = Some(next);
            match next {
                Side::Behind(port) => ctx.send(port, Message::Token),
                Side::Here => {
                    self.inside = true;
                    ctx.indicate(Enter);
                }
            }
        }
        if let Some(Side::Behind(port)) = self.holder
            && !self.queue.is_empty()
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
        ctx.send_all(Message::Orient);
        self.advance(ctx);
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match request {
            Request::Acquire => self.queue.push_back(Side::Here),
            Request::Release => self.inside = false,
        }
        self.advance(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Orient => {
                self.holder = Some(Side::Behind(port));
                ctx.send_all_but(Some(port), Message::Orient);
            }
            Message::Request => self.queue.push_back(Side::Behind(port)),
            Message::Token => (self.holder, self.asked) = (Some(Side::Here), false),
        }
        self.advance(ctx);
    }
}

fn count_tokens(state: &Snapshot<Raymond>) -> Result<(), String> {
    let held = state.nodes.iter().filter(|node| node.holder == Some(Side::Here)).count();
    let sent = state.in_transit.iter().filter(|sent| *sent.message == Message::Token).count();
    let has_begun = state.nodes.iter().any(|node| node.holder.is_some());
    match held + sent == usize::from(has_begun) {
        true => Ok(()),
        false => Err(format!("{held} held and {sent} in transit")),
    }
}

impl Algorithm for Raymond {
    const ENTRY: Entry = Entry {
        name: "raymond",
        idea: "Every node of a tree points towards the token, and queues who wants it.",
        source: "Raymond, 1989",
        needs: Needs { topology: Topology::Tree, initiators: Initiators::One, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        check_requests: None,
        example: "all:3",
        ..Entry::BLANK
    };
    const INVARIANTS: &'static [Invariant<Self>] = &[Invariant {
        property: Property::new("one token", "Once begun, one token is held or in transit."),
        check: count_tokens,
    }];

    fn problem(scenario: &Scenario) -> Result<MutualExclusion> {
        MutualExclusion::new(scenario)
    }
}
