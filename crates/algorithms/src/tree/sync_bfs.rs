//! A breadth-first tree in rounds. In lock step the search reaches a node first by a shortest path,
//! and every answer comes within two rounds, so nobody has to refuse.

use super::{Joined, SpanningTree};
use jeton_core::Relation::Exactly;
use jeton_core::Timing;
use jeton_core::{Algorithm, Bound, Context, Entry, Initiators, Needs, Node, Place, Port};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct SyncBfs {
    /// The round in which the search reached it.
    depth: Option<u32>,
    parent: Option<Port>,
}

/// What crosses each link, once each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// I am in the tree.
    Search,
    /// I am your child.
    Child,
}

impl Node for SyncBfs {
    type Problem = SpanningTree;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn round(&mut self, number: u64, inbox: &[(Port, Message)], ctx: &mut impl Context<Self>) {
        match self.depth {
            None if !inbox.is_empty() || number == 0 && ctx.is_initiator() => {
                self.depth = Some(number as u32);
                self.parent = inbox.first().map(|&(port, _)| port);
                ctx.send_all_but(self.parent, Message::Search);
                if let Some(parent) = self.parent {
                    ctx.send(parent, Message::Child);
                }
            }
            Some(depth) if number == u64::from(depth) + 2 => {
                let children = inbox.iter().filter(|(_, message)| *message == Message::Child);
                let children = children.map(|&(port, _)| port).collect();
                ctx.indicate(Joined { parent: self.parent, children });
                ctx.halt();
            }
            _ => {}
        }
    }
}

impl Algorithm for SyncBfs {
    const ENTRY: Entry = Entry {
        name: "sync-bfs",
        idea: "In rounds, a search floods out and builds a breadth-first tree. A node's parent is \
               the first port that the search arrives on, and two rounds later it has heard from \
               all its children.",
        source: "Lynch, Distributed Algorithms, 1996, section 4.2",
        needs: Needs { initiators: Initiators::One, ids: false, ..Needs::NOTHING },
        timing: Timing::Rounds,
        bounds: &[Bound::messages(Exactly, "2m", |f| Some(2.0 * f.m))],
        example: "all:4 --initiators any",
        ..Entry::BLANK
    };
}
