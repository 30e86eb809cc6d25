//! Naimi-Trehel: requests follow pointers to the last asker, and bend them as they pass.

use super::{Mode, MutualExclusion, Request, is_random_order, per_entry};
use crate::application::port_to;
use jeton_core::Relation::{AtMost, OnAverage};
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Facts, Initiators, Knows, Needs};
use jeton_core::{Node, Param, Params, Place, Port, Result, Scenario, Topology};
use serde::{Deserialize, Serialize};

/// A node's number in `0..n`. Unlike an id, it gives the port at once in a complete network.
pub type Rank = u32;

/// A node of a complete network. An idle one has the token if it has no `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct NaimiTrehel {
    mode: Mode,
    /// The last node that it knows to have asked; none if that is itself.
    last: Option<Rank>,
    /// Who gets the token when it leaves.
    next: Option<Rank>,
}

/// What nodes send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// A node wants the token. It need not be the sender.
    Request {
        /// That node.
        rank: Rank,
    },
    /// The right to enter.
    Token,
}

/// The pointers at the start. The first node is the root, and has the token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FirstTree {
    /// Every node points to the root.
    Star,
    /// Every node points to the one listed before it.
    Path,
}

impl Params for FirstTree {
    fn read(scenario: &Scenario) -> Result<Self> {
        let name = scenario.optional_param::<String>("tree")?;
        name.map_or(Ok(Self::Star), |name| jeton_core::choice("tree", &name))
    }
}

impl NaimiTrehel {
    /// An idle node with this parent in the first tree. The root has the token.
    pub fn under(parent: Option<Rank>) -> Self {
        Self { mode: Mode::Idle, last: parent, next: None }
    }
}

fn send(to: Rank, message: Message, ctx: &mut impl Context<NaimiTrehel>) {
    ctx.send(port_to(ctx, to as usize), message);
}

impl Node for NaimiTrehel {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = FirstTree;

    fn new(place: &Place, tree: &FirstTree) -> Self {
        let before = (place.rank() as Rank).checked_sub(1);
        Self::under(match tree {
            FirstTree::Star => before.and(Some(0)),
            FirstTree::Path => before,
        })
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match request {
            Request::Acquire => {
                self.mode = Mode::Waiting;
                match self.last.take() {
                    None => self.mode.enter(ctx),
                    Some(last) => send(last, Message::Request { rank: ctx.rank() as Rank }, ctx),
                }
            }
            Request::Release => {
                self.mode = Mode::Idle;
                if let Some(next) = self.next.take() {
                    send(next, Message::Token, ctx);
                }
            }
        }
    }

    fn receive(&mut self, _: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Request { rank } => match self.last.replace(rank) {
                Some(last) => send(last, message, ctx),
                None if self.mode == Mode::Idle => send(rank, Message::Token, ctx),
                None => self.next = Some(rank),
            },
            Message::Token => self.mode.enter(ctx),
        }
    }
}

impl Algorithm for NaimiTrehel {
    const ENTRY: Entry = Entry {
        name: "naimi-trehel",
        idea: "Requests follow pointers to the last node that asked, and bend them as they pass. \
               That node sends the token at once, or on leaving if it needs it first. The bending \
               keeps paths short: an entry costs about ln n messages.",
        source: "Naimi and Trehel, ICDCS 1987; Naimi, Trehel and Arnold, JPDC 34(1), 1996",
        needs: Needs {
            topology: Topology::Complete,
            initiators: Initiators::None,
            ids: false,
            knows: Knows::RANK,
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        params: &[Param::new("tree", "star", "the first pointers: star or path")],
        bounds: &[
            Bound::messages(AtMost, "n per entry", |f| per_entry(f, f.n)),
            Bound::messages(OnAverage, "H(n-1) per entry, with order=random", |f| {
                per_entry(f, Facts::harmonic(f.n - 1.0)).filter(|_| is_random_order(f))
            }),
        ],
        check_requests: None,
        example: "complete:3",
        ..Entry::BLANK
    };
}
