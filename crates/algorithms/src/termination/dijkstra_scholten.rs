//! Dijkstra-Scholten: the nodes at work hang in a tree, which is empty when the work is over.

use super::stop_flood::{STOPS, StopFlood};
use super::{Termination, must_end};
use jeton_core::Relation::Exactly;
use jeton_core::{Bound, Context, Entry, Initiators, Input, Layer, Needs, Node, Place, Port};
use jeton_core::{Program, Result, Stack, Wrapped};
use serde::{Deserialize, Serialize};

/// A node's place in a tree of work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Role {
    #[default]
    Outside,
    Root,
    /// It withholds the signal for the message that came by this port.
    Child(Port),
}

/// The accounts that one node keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Engagement {
    pub role: Role,
    /// Its basic messages that no signal has answered yet.
    pub deficit: i64,
}

impl Engagement {
    /// The accounts of a node before any event. An initiator is a root even before it starts, so
    /// that a late start cannot be missed.
    pub fn new(place: &Place) -> Self {
        Self { role: if place.is_initiator() { Role::Root } else { Role::Outside }, deficit: 0 }
    }

    /// A basic message came by `port`. It engages a node that is outside; others answer at once.
    pub fn engage<N: Node>(&mut self, port: Port, signal: N::Message, ctx: &mut impl Context<N>) {
        match self.role {
            Role::Outside => self.role = Role::Child(port),
            Role::Root | Role::Child(_) => ctx.send(port, signal),
        }
    }

    /// A passive node leaves its tree once it is owed nothing. True if that empties the tree.
    pub fn release<N: Node>(&mut self, signal: N::Message, ctx: &mut impl Context<N>) -> bool {
        if self.deficit != 0 {
            return false;
        }
        let role = std::mem::take(&mut self.role);
        if let Role::Child(parent) = role {
            ctx.send(parent, signal);
        }
        role == Role::Root
    }
}

/// One signal answers each basic message.
pub(super) const SIGNALS: Bound = Bound::kind("Sig", Exactly, "M", |f| Some(f.wrapped_messages));

/// The detector at one node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DijkstraScholten {
    tree: Engagement,
    flood: StopFlood,
}

/// What travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message<M> {
    /// A message of the basic algorithm.
    Basic(M),
    /// One of your basic messages needs no more watching.
    Sig,
    /// It is over.
    Stop,
}

impl DijkstraScholten {
    /// What a node does when it is passive.
    pub(crate) fn rest<N: Node>(&mut self, ctx: &mut impl Context<Stack<Self, N>>) {
        if self.tree.release(Message::Sig, ctx) {
            self.flood.announce(Message::Stop, ctx);
        }
    }
}

impl<N: Node> Layer<N> for DijkstraScholten {
    type Problem = Termination;
    type Message = Message<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "dijkstra-scholten",
        idea: "The nodes at work hang in a tree, which is empty when the work is over. A signal \
               answers each of the M basic messages. A node withholds the signal for the message \
               that engaged it until it is passive and all its own messages are answered. When \
               that is true of the initiator, it announces the end.",
        source: "Dijkstra and Scholten, Information Processing Letters 11(1), 1980",
        needs: Needs { initiators: Initiators::One, ids: false, ..Needs::NOTHING },
        bounds: &[SIGNALS, STOPS],
        example: "chatter all:3 --channels unordered",
        ..Entry::BLANK
    };

    fn adapt(basic: &Program, _: &mut Program) -> Result<()> {
        must_end(basic, <Self as Layer<N>>::ENTRY.name)
    }

    fn new(place: &Place, _: &()) -> Self {
        Self { tree: Engagement::new(place), flood: StopFlood::default() }
    }

    fn carried(message: &Self::Message) -> Option<&N::Message> {
        if let Message::Basic(basic) = message { Some(basic) } else { None }
    }

    fn forward(&mut self, port: Port, basic: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        self.tree.deficit += 1;
        ctx.send(port, Message::Basic(basic));
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        message: Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        match message {
            Message::Basic(basic) => {
                self.tree.engage(port, Message::Sig, ctx);
                self.pass(inner, Input::Receive(port, basic), ctx);
            }
            Message::Sig => self.tree.deficit -= 1,
            Message::Stop => self.flood.hear(message, ctx),
        }
    }

    fn settle(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        if inner.is_passive() {
            self.rest(ctx);
        }
    }
}
