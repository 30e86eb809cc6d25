//! An algorithm as one node sees it.

mod lent;
mod rounds;
mod saved;

pub use lent::Lent;
pub(crate) use lent::forward_to_context;
pub use rounds::Rounds;
pub use saved::Saved;

use crate::{AnyLog, Durable, Passage, Value, Wire};
use crate::{AnyValue, Data, Kind, Params, Place, Port, Problem, Result, Timer, Violation};
use std::{fmt::Debug, hash::Hash, ops::Deref};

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

    /// Whether it would gain nothing by owning its input, and so takes it by `read_input`.
    #[doc(hidden)]
    const BORROWS_INPUT: bool = false;

    /// The state before any event.
    fn new(place: &Place, params: &Self::Params) -> Self;

    /// An initiator wakes up by itself. A message may have arrived first.
    fn start(&mut self, ctx: &mut impl Context<Self>) {}

    /// `message` arrives on `port`.
    fn receive(&mut self, port: Port, message: Self::Message, ctx: &mut impl Context<Self>) {
        panic!("the algorithm has no receive handler");
    }

    /// The local application asks for something.
    fn request(&mut self, request: Request<Self>, ctx: &mut impl Context<Self>) {}

    /// A timer that this node set runs out.
    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {}

    /// Under [`Timing::Rounds`](crate::Timing), in place of `start` and `receive`: round `number`,
    /// with the messages sent to this node in the last one, in port order.
    fn round(
        &mut self,
        number: u64,
        inbox: &[(Port, Self::Message)],
        ctx: &mut impl Context<Self>,
    ) {
    }

    /// With [`Entry::any_first_state`](crate::Entry), before all else: it chooses its first state.
    fn init(&mut self, ctx: &mut impl Context<Self>) {}

    /// The part of its state that survives a restart. It is saved with each step, before that
    /// step's messages leave.
    fn durable(&mut self) -> Option<&mut dyn Durable> {
        None
    }

    /// A [`DurableLog`](crate::DurableLog) that survives too. A step saves only what it changed there.
    fn durable_log(&mut self) -> Option<&mut dyn AnyLog> {
        None
    }

    /// It has restarted: it is new, but for its [`durable`](Node::durable) parts, and has no timer.
    fn recover(&mut self, ctx: &mut impl Context<Self>) {}

    /// Its [`Detector`](crate::Detector) says that the neighbour at `port` has crashed.
    fn suspect(&mut self, port: Port, ctx: &mut impl Context<Self>) {}

    /// Its detector takes that back.
    fn restore(&mut self, port: Port, ctx: &mut impl Context<Self>) {}

    /// The next round is due. Only the wrapper that keeps the inbox handles this.
    #[doc(hidden)]
    fn next_round(&mut self, ctx: &mut impl Context<Self>) {}

    /// Handles `input` without taking it. Only the erased node overrides this.
    #[doc(hidden)]
    fn read_input(&mut self, input: &Input<Self>, ctx: &mut impl Context<Self>) {
        input.show_message(ctx);
        input.clone().dispatch(self, ctx);
    }

    /// Its durable part as bytes. Only a wrapper overrides this.
    #[doc(hidden)]
    fn save(&mut self, place: &Place, params: &Self::Params) -> Option<Vec<u8>> {
        self.durable().map(|durable| durable.save())
    }

    /// Takes back what [`save`](Node::save) gave.
    #[doc(hidden)]
    fn load(&mut self, saved: &[u8], place: &Place, params: &Self::Params) -> Result<()> {
        self.durable().map_or(Ok(()), |durable| durable.load(saved))
    }

    /// The algorithm's [`durable_log`](Node::durable_log). Only a wrapper overrides this.
    #[doc(hidden)]
    fn innermost_log(&mut self, params: &Self::Params) -> Option<&mut dyn AnyLog> {
        self.durable_log()
    }

    /// The algorithm's own state. Only a wrapper overrides this.
    #[doc(hidden)]
    fn innermost(&self, params: &Self::Params) -> &dyn Data {
        self
    }

    /// What tells the problems of the nodes inside that `message` is lost on its way to `port`.
    /// Only a wrapper overrides this.
    #[doc(hidden)]
    fn lose(port: Port, message: &Self::Message, params: &Self::Params) -> Vec<Indication<Self>> {
        Vec::new()
    }

    /// What `message` is counted as. Only a wrapper overrides this.
    #[inline]
    fn kind(message: &Self::Message, params: &Self::Params) -> Kind {
        Kind::of(message)
    }
}

/// An optional effect of a handler, which an engine may ignore.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// See [`Context::output`].
    Output(&'static str, AnyValue),
    /// See [`Context::assume`].
    UnmetAssumption,
    /// The next choice is a [coin](Context::coin).
    Coin,
}

/// What a handler is called for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
// A whole word for the tag aligns an erased message, whose copies otherwise stall the processor.
#[repr(u64)]
pub enum Input<N: Node> {
    /// See [`Node::start`].
    Start,
    /// See [`Node::receive`].
    Receive(Port, N::Message),
    /// See [`Node::request`].
    Request(Request<N>),
    /// See [`Node::timer`].
    Timer(Timer),
    /// See [`Node::round`].
    Round,
    /// See [`Node::init`].
    Init,
    /// See [`Node::recover`].
    Recover,
    /// See [`Node::suspect`].
    Suspect(Port),
    /// See [`Node::restore`].
    Restore(Port),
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
            Input::Round => node.next_round(ctx),
            Input::Init => node.init(ctx),
            Input::Recover => node.recover(ctx),
            Input::Suspect(port) => node.suspect(port, ctx),
            Input::Restore(port) => node.restore(port, ctx),
        }
    }

    /// Lets the problem read its message, if it has one.
    #[inline(always)]
    pub(crate) fn show_message(&self, ctx: &mut impl Context<N>) {
        if const { N::Problem::READS_MESSAGES }
            && let Input::Receive(_, message) = self
        {
            for told in N::Problem::read_message(ctx, Passage::Received, message) {
                ctx.indicate(told);
            }
        }
    }

    /// The same event for a node `M`.
    #[inline(always)]
    pub fn map<M: Node>(
        &self,
        message: impl FnOnce(&N::Message) -> M::Message,
        request: impl FnOnce(&Request<N>) -> Request<M>,
    ) -> Input<M> {
        match *self {
            Input::Start => Input::Start,
            Input::Receive(port, ref received) => Input::Receive(port, message(received)),
            Input::Request(ref asked) => Input::Request(request(asked)),
            Input::Timer(timer) => Input::Timer(timer),
            Input::Round => Input::Round,
            Input::Init => Input::Init,
            Input::Recover => Input::Recover,
            Input::Suspect(port) => Input::Suspect(port),
            Input::Restore(port) => Input::Restore(port),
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
    /// Under asynchronous timing, the checker lets it fire at any moment.
    fn set_timer(&mut self, timer: Timer, delays: f64);

    /// Disarms `timer`, if it is armed.
    fn cancel_timer(&mut self, timer: Timer);

    /// Ends this node once the handler returns. A message that reaches it later is a violation.
    fn halt(&mut self);

    /// One of `0..count`: seeded in a run, every one in a check.
    fn choose(&mut self, count: usize) -> usize;

    /// Reports a broken property that only the node can see.
    fn violate(&mut self, violation: Violation);

    /// Passes `signal` to the engine.
    #[doc(hidden)]
    fn signal(&mut self, signal: Signal);

    /// A fair draw from `0..count`. A check judges safety on every outcome, and liveness with
    /// probability 1, whereas it takes [`choose`](Self::choose) for an adversary's.
    fn coin(&mut self, count: usize) -> usize {
        if count > 1 {
            self.signal(Signal::Coin);
        }
        self.choose(count)
    }

    /// Gives `value` to the properties that read the outputs called `name`. It survives a crash.
    fn output(&mut self, name: &'static str, value: impl Value)
    where
        Self: Sized,
    {
        self.signal(Signal::Output(name, AnyValue::new(value)));
    }

    /// Bounds a model: a check does not take this step unless `condition` is true. Other engines
    /// ignore it.
    fn assume(&mut self, condition: bool) {
        if !condition {
            self.signal(Signal::UnmetAssumption);
        }
    }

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

/// The handlers of a node that wraps another, for the events that it only passes on: `$pass` is
/// given the node, the [`Input`] and the context.
#[doc(hidden)]
#[macro_export]
macro_rules! pass_on_handlers {
    ($pass:expr; $($handler:ident($($port:ident)?) $input:ident)*) => {$(
        fn $handler(&mut self, $($port: $crate::Port,)? ctx: &mut impl $crate::Context<Self>) {
            $pass(self, $crate::Input::$input$(($port))?, ctx);
        }
    )*};
    ($pass:expr) => {
        $crate::pass_on_handlers! { $pass;
            init() Init recover() Recover suspect(port) Suspect restore(port) Restore
        }
    };
}
