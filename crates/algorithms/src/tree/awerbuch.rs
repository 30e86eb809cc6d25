//! A spanning tree, a leader and a count, in O(m + n log n) messages and O(n) time. The bounds are
//! those of Awerbuch 1987; the rules are not taken from that paper.
//!
//! Tokens walk depth first and count the nodes that they take. A token takes nodes of a lower
//! quota, and dies on a higher one. Filling a quota founds a token of the next, and so do two
//! tokens of one quota that reach the same root. So quota q has at most 3n/q tokens, each of which
//! lives for O(q) time, and there are O(log n) quotas, each of which costs a node six messages.
//!
//! A link is dropped only between two nodes of one tree. So a token that ends its walk has taken
//! every node.

use super::{ElectedTree, Joined, SpanningTree};
use crate::both::{Both, Either};
use crate::election::{Elected, Winner};
use crate::learning::{Census, Learnt};
use jeton_core::Relation::AtMost;
use jeton_core::{Algorithm, Bound, Context, Entry, Id, Needs, Node, Place, Port, PortSet};
use jeton_core::{Result, Scenario};
use serde::{Deserialize, Serialize};

/// A node's part in the construction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Awerbuch {
    /// The tree that last took it; its quota is 0 until one has.
    tree: Tree,
    parent: Option<Port>,
    children: PortSet,
    /// The ports whose links are not dropped.
    live: PortSet,
    /// Those of them that lead to no parent or child.
    untried: PortSet,
    /// How many tokens of its quota have passed on their way to the root.
    climbers: u8,
    /// The token, as it was when last here.
    token: Token,
    /// How many probes are unanswered.
    due: usize,
    /// Whether those were sent for an earlier tree, and so say nothing of this one.
    is_stale: bool,
    /// The lowest port that they found to lead out of the tree.
    exit: Option<Port>,
}

/// The name of a token's tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tree {
    /// The size at which it is given up for a new one.
    pub quota: u32,
    /// The id of its root.
    pub root: Id,
}

/// What a token carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Token {
    /// The nodes that it has taken.
    pub count: u32,
    /// How many ports it probes at once. One at a time would take time O(m).
    pub batch: u32,
}

/// What nodes send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Are you in this tree?
    Probe(Tree),
    /// Yes, so the link is dropped.
    Same,
    /// No.
    Other,
    /// The token of this tree steps forward.
    Take(Tree, Token),
    /// The token of this quota steps back, from a child.
    Back(u32, Token),
    /// A token of this quota, which met another's tree, is on its way to a root.
    Climb(u32),
    /// The tree spans the network, which has so many nodes.
    Finish(u32),
}

const FIRST_QUOTA: u32 = 3;

impl Awerbuch {
    fn found(&mut self, quota: u32, ctx: &mut impl Context<Self>) {
        self.join(Tree { quota, root: ctx.id() }, None);
        self.hold(Token { count: 1, batch: 1 }, ctx);
    }

    /// Quotas that doubled would give the proof only time O(n log log n).
    fn found_after(&mut self, quota: u32, ctx: &mut impl Context<Self>) {
        self.found(quota + quota / 2, ctx);
    }

    fn join(&mut self, tree: Tree, parent: Option<Port>) {
        (self.tree, self.parent, self.children) = (tree, parent, PortSet::default());
        (self.climbers, self.is_stale, self.untried) = (0, self.due > 0, self.live.clone());
        parent.map(|parent| self.untried.remove(parent));
    }

    fn hold(&mut self, token: Token, ctx: &mut impl Context<Self>) {
        self.token = token;
        if self.due > 0 {
            return;
        }
        (self.exit, self.is_stale) = (None, false);
        for port in self.untried.iter().take(token.batch as usize) {
            self.due += 1;
            ctx.send(port, Message::Probe(self.tree));
        }
        match self.parent {
            _ if self.due > 0 => {}
            Some(parent) => ctx.send(parent, Message::Back(self.tree.quota, token)),
            None => self.finish(token.count, ctx),
        }
    }

    fn drop_link(&mut self, port: Port) {
        self.live.remove(port);
        self.untried.remove(port);
    }

    fn answered(&mut self, ctx: &mut impl Context<Self>) {
        self.due -= 1;
        let Token { count, batch } = self.token;
        match self.exit {
            _ if self.due > 0 || self.is_stale || self.untried.is_empty() => {
                self.hold(self.token, ctx)
            }
            None => self.hold(Token { count, batch: 2 * batch }, ctx),
            Some(exit) => {
                ctx.send(exit, Message::Take(self.tree, Token { count, batch: batch.div_ceil(2) }))
            }
        }
    }

    fn climb(&mut self, ctx: &mut impl Context<Self>) {
        self.climbers = self.climbers.saturating_add(1);
        match (self.parent, self.climbers) {
            (None, 2) => self.found_after(self.tree.quota, ctx),
            (Some(parent), ..=2) => ctx.send(parent, Message::Climb(self.tree.quota)),
            _ => {}
        }
    }

    fn finish(&mut self, count: u32, ctx: &mut impl Context<Self>) {
        self.children.iter().for_each(|child| ctx.send(child, Message::Finish(count)));
        let place = Joined { parent: self.parent, children: self.children.clone() };
        ctx.indicate(Either::First(Learnt::Value(count.into())));
        ctx.indicate(Either::Second(Either::First(Elected(self.tree.root))));
        ctx.indicate(Either::Second(Either::Second(place)));
        ctx.halt();
    }
}

impl Node for Awerbuch {
    type Problem = Both<Census, ElectedTree>;
    type Message = Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        Self { live: place.ports().collect(), ..Self::default() }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if self.tree.quota == 0 {
            self.found(FIRST_QUOTA, ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Probe(tree) if tree == self.tree => {
                self.drop_link(port);
                ctx.send(port, Message::Same);
            }
            Message::Probe(_) => ctx.send(port, Message::Other),
            Message::Same => {
                self.drop_link(port);
                self.answered(ctx);
            }
            Message::Other => {
                self.exit = Some(self.exit.map_or(port, |exit| exit.min(port)));
                self.answered(ctx);
            }
            Message::Take(Tree { quota, .. }, _)
            | Message::Back(quota, _)
            | Message::Climb(quota)
                if quota < self.tree.quota => {}
            // Of two trees of one quota, a token climbs the one with the larger root.
            Message::Take(tree, _)
                if tree.quota == self.tree.quota && tree.root > self.tree.root =>
            {
                ctx.send(port, Message::Climb(tree.quota))
            }
            Message::Take(tree, _) if tree.quota == self.tree.quota => self.climb(ctx),
            Message::Take(tree, token) if token.count + 1 == tree.quota => {
                self.found_after(tree.quota, ctx)
            }
            Message::Take(tree, token) => {
                self.join(tree, Some(port));
                self.hold(Token { count: token.count + 1, ..token }, ctx);
            }
            Message::Back(_, token) => {
                self.untried.remove(port);
                self.children.insert(port);
                self.hold(token, ctx);
            }
            Message::Climb(_) => self.climb(ctx),
            Message::Finish(count) => self.finish(count, ctx),
        }
    }
}

impl Algorithm for Awerbuch {
    const ENTRY: Entry = Entry {
        name: "awerbuch",
        idea: "Tokens walk depth first and count nodes, up to quotas that grow by half. The one \
               that takes every node gives a tree, a leader and their number, in O(m + n log n) \
               messages and O(n) time.",
        source: "After Awerbuch, STOC 1987: the bounds are the paper's, and the rules are not",
        needs: Needs { fifo: true, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(AtMost, "6m + 11n·log₂n + 5n", |f| {
                Some(6.0 * f.m + 11.0 * f.n * f.n.log2() + 5.0 * f.n)
            }),
            Bound::time(AtMost, "73n", |f| Some(73.0 * f.n)),
        ],
        example: "all:3 --ids all --initiators any",
        ..Entry::BLANK
    };

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        Ok(Both::new(Census::new(scenario)?, ElectedTree::rooted_at(Winner::Any, SpanningTree)))
    }
}
