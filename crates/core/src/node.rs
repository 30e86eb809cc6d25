//! An algorithm as one node sees it.

use crate::{Kind, Params, Place, Port, Problem, Timer, Violation};
use serde::{Serialize, de::DeserializeOwned};
use std::{fmt::Debug, hash::Hash, ops::Deref};

/// A node's identifier.
pub type Id = i64;

/// Plain data that an engine may copy, compare and show.
pub trait Value: Clone + Eq + Hash + Debug + Serialize + Send + Sync + 'static {}
impl<T: Clone + Eq + Hash + Debug + Serialize + Send + Sync + 'static> Value for T {}

/// A [`Value`] that can cross a real network.
pub trait Wire: Value + DeserializeOwned {}
impl<T: Value + DeserializeOwned> Wire for T {}

/// What the application of a node `N` may ask.
pub type Request<N> = <<N as Node>::Problem as Problem>::Request;
/// What a node `N` may tell its application.
pub type Indication<N> = <<N as Node>::Problem as Problem>::Indication;
/// What the problem remembers of a node `N`.
pub type Record<N> = <<N as Node>::Problem as Problem>::Record;

/// The state of one node, with its handlers. A handler is a pure function of the state, its
/// input and its [`Context`]: it never blocks, reads a clock or draws its own randomness.
#[allow(unused_variables)]
pub trait Node: Value {
    /// What the algorithm solves.
    type Problem: Problem;
    /// What nodes send each other. Messages are counted by enum variant.
    type Message: Wire;
    /// Settings that all nodes share, or `()`.
    type Params: Params;

    /// The state before any event.
    fn new(place: &Place, params: &Self::Params) -> Self;

    /// An initiator wakes up by itself. A message may have arrived first.
    fn start(&mut self, ctx: &mut impl Context<Self>) {}

    /// `message` arrives on `port`.
    fn receive(&mut self, port: Port, message: Self::Message, ctx: &mut impl Context<Self>);

    /// The local application asks for something.
    fn request(&mut self, request: Request<Self>, ctx: &mut impl Context<Self>) {}

    /// A timer that this node set runs out.
    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {}

    /// What `message` is counted as. Only nodes that wrap others need to say.
    #[inline]
    fn kind(message: &Self::Message, params: &Self::Params) -> Kind {
        Kind::of(message)
    }
}

/// One event at a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input<N: Node> {
    /// See [`Node::start`].
    Start,
    /// See [`Node::receive`].
    Receive(Port, N::Message),
    /// See [`Node::request`].
    Request(Request<N>),
    /// See [`Node::timer`].
    Timer(Timer),
}

impl<N: Node> Input<N> {
    /// Calls the handler of `node` for this event.
    #[inline(always)]
    pub fn dispatch(self, node: &mut N, ctx: &mut impl Context<N>) {
        match self {
            Input::Start => node.start(ctx),
            Input::Receive(port, message) => node.receive(port, message, ctx),
            Input::Request(request) => node.request(request, ctx),
            Input::Timer(timer) => node.timer(timer, ctx),
        }
    }
}

/// All that a handler can do. What never changes, such as `ctx.id()`, comes from its [`Place`].
pub trait Context<N: Node>: Deref<Target = Place> {
    /// The algorithm's settings.
    fn params(&self) -> &N::Params;

    /// Puts `message` on the link at `port`.
    fn send(&mut self, port: Port, message: N::Message);

    /// Tells the local application something.
    fn indicate(&mut self, indication: Indication<N>);

    /// Arms `timer` to fire once after `delays` largest delays, in place of its pending firing.
    /// The checker lets it fire at any moment.
    fn set_timer(&mut self, timer: Timer, delays: f64);

    /// Disarms `timer`, if it is armed.
    fn cancel_timer(&mut self, timer: Timer);

    /// Ends this node once the handler returns. A message that reaches it later is a violation.
    fn halt(&mut self);

    /// One of `0..count`: seeded in a run, every one in a check.
    fn choose(&mut self, count: usize) -> usize;

    /// Reports a broken property that only the node can see.
    fn violate(&mut self, violation: Violation);

    /// Sends `message` on every port.
    #[inline]
    fn send_all(&mut self, message: N::Message) {
        self.send_all_but(None, message);
    }

    /// Sends `message` on every port other than `except`.
    #[inline]
    fn send_all_but(&mut self, except: Option<Port>, message: N::Message) {
        for port in self.ports().filter(|&port| Some(port) != except) {
            self.send(port, message.clone());
        }
    }
}
