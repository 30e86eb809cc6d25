//! Depth-first traversal: one token tries every link.

use super::{Joined, SpanningTree};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Entry, Initiators, Needs, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Dfs {
    visited: bool,
    parent: Option<Port>,
    children: PortSet,
    /// Every port below this one has carried the token.
    next: u32,
    /// The ports by which the token has come.
    used: PortSet,
}

/// The one message in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The token tries a new link.
    Token,
    /// It comes back from a child whose subtree is complete.
    Done,
    /// It comes back from a node that it had visited before.
    Seen,
}

impl Dfs {
    fn move_on(&mut self, ctx: &mut impl Context<Self>) {
        let mut ahead = (self.next as usize..ctx.degree()).map(Port::new);
        if let Some(port) = ahead.find(|&port| !self.used.contains(port)) {
            self.next = port.index() as u32 + 1;
            return ctx.send(port, Message::Token);
        }
        if let Some(parent) = self.parent {
            ctx.send(parent, Message::Done);
        }
        ctx.indicate(Joined { parent: self.parent, children: self.children.clone() });
        ctx.halt();
    }
}

impl Node for Dfs {
    type Problem = SpanningTree;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.visited = true;
        self.move_on(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Token => {
                self.used.insert(port);
                if self.visited {
                    return ctx.send(port, Message::Seen);
                }
                (self.visited, self.parent) = (true, Some(port));
            }
            Message::Done => _ = self.children.insert(port),
            Message::Seen => {}
        }
        self.move_on(ctx);
    }
}

impl Algorithm for Dfs {
    const ENTRY: Entry = Entry {
        name: "dfs",
        idea: "One token tries every link, depth first. A node sends it down its lowest unused \
               port, and back to its parent when none is left. A node that was visited before \
               returns it at once. Every schedule gives the tree of the sequential search.",
        source: "Butelle, Algorithmes distribués, 2022 [DFS1]",
        needs: Needs { initiators: Initiators::One, ids: false, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "2m", |f| Some(2.0 * f.m)),
            Bound::time(AtMost, "2m", |f| Some(2.0 * f.m)),
        ],
        example: "all:4 --initiators any",
        ..Entry::BLANK
    };
}
