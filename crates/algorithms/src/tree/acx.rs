//! ACx: fragments grow at the same time, each from a root that moves to where links are untried.

use super::elected::conclude;
use super::{ElectedTree, Joined, SpanningTree};
use crate::election::Winner;
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Entry, Id, Needs, Node, Place, Port, PortSet};
use jeton_core::{Result, Scenario};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

/// What is left to do behind a port. A node's status is the least of its marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mark {
    /// A link to try, or a child whose subtree has one.
    Open,
    /// A link on which the other side must ask, or a child whose subtree has nothing better.
    Waiting,
    /// Nothing.
    Closed,
}

/// A node of any network. Its ports are kept in sets by mark, so that none is searched for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Acx {
    awake: bool,
    /// The smallest id known in its fragment.
    fragment: Id,
    parent: Option<Port>,
    children: PortSet,
    open_links: PortSet,
    open_children: PortSet,
    waiting: PortSet,
    /// Whether its `Connect` is unanswered.
    asking: bool,
    /// Where the token came from, until the node has acted on it.
    came: Option<Port>,
}

/// What fragments and their members say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The root of this fragment asks to be absorbed.
    Connect(Id),
    /// It is absorbed into this fragment, whose name is smaller.
    Ok(Id),
    /// It is refused: the other fragment's name is larger, so that one must ask.
    Nok,
    /// Both ends are in one fragment.
    Cousin,
    /// The fragment has this new name.
    Rename(Id),
    /// A child's status has changed to this.
    Update(Mark),
    /// You are the root, and I am your child with this status.
    Token(Mark),
    /// The tree is complete, with this root.
    Fin(Id),
}

impl Acx {
    fn status(&self) -> Mark {
        if !self.open_links.is_empty() || !self.open_children.is_empty() {
            Mark::Open
        } else if !self.waiting.is_empty() {
            Mark::Waiting
        } else {
            Mark::Closed
        }
    }

    pub(crate) fn mark(&mut self, port: Port, mark: Mark, ctx: &mut impl Context<Self>) {
        let before = self.status();
        self.open_links.remove(port);
        self.open_children.remove(port);
        self.waiting.remove(port);
        match mark {
            Mark::Open if self.children.contains(port) => _ = self.open_children.insert(port),
            Mark::Open => _ = self.open_links.insert(port),
            Mark::Waiting => _ = self.waiting.insert(port),
            Mark::Closed => {}
        }
        if let Some(parent) = self.parent.filter(|_| self.status() != before) {
            ctx.send(parent, Message::Update(self.status()));
        }
    }

    fn rename(&mut self, fragment: Id, ctx: &mut impl Context<Self>) {
        self.fragment = fragment;
        self.children.iter().for_each(|child| ctx.send(child, Message::Rename(fragment)));
    }

    /// A root with no question out tries a link, passes its role on, or ends the algorithm.
    fn act(&mut self, ctx: &mut impl Context<Self>) {
        if self.parent.is_some() || self.asking || self.status() == Mark::Waiting {
            return;
        }
        // Own links first, and last the way that the token came, or it could bounce for ever.
        let came = self.came.take();
        let other_child = self.open_children.iter().find(|&child| Some(child) != came);
        if let Some(link) = self.open_links.first() {
            self.asking = true;
            ctx.send(link, Message::Connect(self.fragment));
        } else if let Some(child) = other_child.or(self.open_children.first()) {
            self.children.remove(child);
            self.mark(child, Mark::Closed, ctx);
            self.parent = Some(child);
            ctx.send(child, Message::Token(self.status()));
        } else {
            self.finish(ctx.id(), ctx);
        }
    }

    fn finish(&mut self, leader: Id, ctx: &mut impl Context<Self>) {
        self.children.iter().for_each(|child| ctx.send(child, Message::Fin(leader)));
        conclude(leader, Joined { parent: self.parent, children: self.children.clone() }, ctx);
    }
}

impl Node for Acx {
    type Problem = ElectedTree;
    type Message = Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        Self { fragment: place.id(), open_links: place.ports().collect(), ..Self::default() }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if !self.awake {
            self.awake = true;
            self.act(ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.start(ctx);
        match message {
            Message::Connect(fragment) => {
                let (answer, mark) = match fragment.cmp(&self.fragment) {
                    Ordering::Equal => (Message::Cousin, Mark::Closed),
                    Ordering::Less => (Message::Nok, Mark::Open),
                    Ordering::Greater => {
                        self.children.insert(port);
                        (Message::Ok(self.fragment), Mark::Open)
                    }
                };
                ctx.send(port, answer);
                self.mark(port, mark, ctx);
            }
            Message::Ok(fragment) => {
                (self.asking, self.parent) = (false, Some(port));
                self.rename(fragment, ctx);
                self.mark(port, Mark::Closed, ctx);
            }
            Message::Nok => {
                self.asking = false;
                // Whoever refused may have asked too, and become a child since.
                if !self.children.contains(port) {
                    self.mark(port, Mark::Waiting, ctx);
                }
            }
            Message::Cousin => {
                self.asking = false;
                self.mark(port, Mark::Closed, ctx);
            }
            Message::Rename(fragment) => self.rename(fragment, ctx),
            Message::Update(status) if self.children.contains(port) => self.mark(port, status, ctx),
            // It crossed the token, so its sender is now the parent.
            Message::Update(_) => {}
            Message::Token(status) => {
                (self.parent, self.came) = (None, Some(port));
                self.children.insert(port);
                self.mark(port, status, ctx);
            }
            Message::Fin(leader) => return self.finish(leader, ctx),
        }
        self.act(ctx);
    }
}

impl Algorithm for Acx {
    const ENTRY: Entry = Entry {
        name: "acx",
        idea: "Fragments grow at the same time and merge until one is left. Only a fragment's root \
               asks, on one link at a time, and it is absorbed if its name is the larger. The \
               root's role moves as a token to where links are untried, and its last holder is \
               the leader, so the schedule decides who wins.",
        source: "Butelle, Algorithmes distribués, 2022 [ACx]",
        needs: Needs { fifo: true, ..Needs::NOTHING },
        bounds: &[
            Bound::kind("Ok", Exactly, "n - 1", |f| Some(f.n - 1.0)),
            Bound::kind("Fin", Exactly, "n - 1", |f| Some(f.n - 1.0)),
        ],
        example: "all:3 --ids all --initiators any",
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<ElectedTree> {
        Ok(ElectedTree::rooted_at(Winner::Any, SpanningTree))
    }
}
