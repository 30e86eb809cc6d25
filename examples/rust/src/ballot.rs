//! A one-round vote, with its own properties and no problem: each candidate asks all the others,
//! and wins with a majority. A vote is durable, so nobody votes twice.

use jeton::{Algorithm, Context, Durable, Ending, Entry, Knows, Needs, NoProblem, Node, Place};
use jeton::{Port, Temporal, Topology};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Ballot {
    has_voted: bool,
    /// The votes that it has won, if it stands.
    votes: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    Ask,
    Vote,
}

impl Ballot {
    fn count(&mut self, ctx: &mut impl Context<Self>) {
        self.votes = self.votes.map(|votes| votes + 1);
        if self.votes == Some(ctx.n() / 2 + 1) {
            ctx.output("wins", ());
        }
    }
}

impl Node for Ballot {
    type Problem = NoProblem;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        Some(&mut self.has_voted)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if !self.has_voted {
            (self.has_voted, self.votes) = (true, Some(0));
            ctx.send_all(Message::Ask);
            self.count(ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Ask if self.has_voted => {}
            Message::Ask => {
                self.has_voted = true;
                ctx.send(port, Message::Vote);
            }
            Message::Vote => self.count(ctx),
        }
    }
}

impl Algorithm for Ballot {
    const ENTRY: Entry = Entry {
        name: "ballot",
        idea: "Each node votes once, and a majority wins.",
        needs: Needs { topology: Topology::Complete, knows: Knows::SIZE, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        tolerates_crashes: true,
        example: "complete:3",
        ..Entry::BLANK
    };

    const PROPERTIES: &'static [Temporal<Self>] = &[
        Temporal::always("one winner", "At most one node ever wins.", |world| {
            world.outputs::<()>("wins").concat().len() <= 1
        }),
        Temporal::reachable("somebody wins", "Some run has a winner.", |world| {
            !world.outputs::<()>("wins").concat().is_empty()
        }),
        Temporal::eventually("all vote", "In the end every living node has voted.", |world| {
            world.alive().all(|rank| world.node(rank).has_voted)
        }),
    ];
}
