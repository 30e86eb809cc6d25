//! Nodes that wrap other nodes.

mod layered;
mod wrapped;

pub use layered::{Layered, LayeredIndication};
pub use wrapped::Wrapped;

use crate::{Activity, AnyNode, AnyValue, Ending, Indication, Parts, Passage};
use crate::{Context, Effect, Entry, Input, Kind, Node, Params, Place, Port, Problem, Program};
use crate::{Data, Request, Result, Scenario, Timer, Value, Wire};
use serde::Serialize;
use std::{any::TypeId, sync::Arc};

/// The state and handlers that a layer adds round any node `N`. The wrapped node is unchanged and
/// still judged by its own problem; when it halts, the layer goes on.
#[allow(unused_variables)]
pub trait Layer<N: Node>: Value {
    /// What the layer itself promises. It sees the wrapped node as
    /// [`Observation::WrappedDid`](crate::Observation::WrappedDid), and has no application.
    type Problem: Problem;
    /// What travels: the wrapped node's messages, and the layer's own.
    type Message: Wire;
    /// The layer's settings, which handlers read as `ctx.params().0`.
    type Params: Params;

    /// Its catalogue entry. Its needs are added to those of the wrapped program.
    const ENTRY: Entry;
    /// Whether it sends a lost message again. If not, the wrapped node's problem sees the loss.
    const RESENDS: bool = false;

    /// Refuses a program that it cannot wrap, or changes what the wrapped program needs and
    /// promises. `stacked` has the merged needs and the layer's ending.
    fn adapt(inner: &Program, stacked: &mut Program) -> Result<()> {
        Ok(())
    }

    /// Its problem in `scenario`, by default [as that sets itself up](Problem::SET_UP).
    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        Self::Problem::SET_UP(scenario)
    }

    /// Its state before any event.
    fn new(place: &Place, params: &Self::Params) -> Self;

    /// The wrapped node's message inside `message`, which is then counted as that one.
    fn carried(message: &Self::Message) -> Option<&N::Message>;

    /// What one of the layer's own messages is counted as.
    #[inline]
    fn kind(message: &Self::Message, params: &Self::Params) -> Kind {
        Kind::of(message)
    }

    /// The wrapped node sends `message` on `port`.
    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>);

    /// `message` arrives on `port`.
    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        message: Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    );

    /// An initiator wakes up.
    fn start(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        self.pass(inner, Input::Start, ctx);
    }

    /// One of the layer's own timers runs out.
    fn timer(
        &mut self,
        inner: &mut Wrapped<N>,
        timer: Timer,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
    }

    /// Hands `input` to the wrapped node and forwards what it sends. Requests and the wrapped
    /// node's timers come here directly.
    #[inline]
    fn pass(
        &mut self,
        inner: &mut Wrapped<N>,
        input: Input<N>,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        Stack::hand(self, inner, input, ctx);
    }

    /// Runs at the end of every event.
    fn settle(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {}
}

/// The node `N` under the layer `L`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Stack<L, N> {
    /// The layer's state.
    pub layer: L,
    /// The wrapped node.
    pub inner: Wrapped<N>,
}

impl<L: Layer<N>, N: Node> Stack<L, N> {
    /// Hands `input` to `inner` and shows the problems what it did. Then `layer` forwards what it
    /// sent.
    #[inline]
    pub fn hand(
        layer: &mut L,
        inner: &mut Wrapped<N>,
        input: Input<N>,
        ctx: &mut impl Context<Self>,
    ) {
        let mut sends = smallvec::SmallVec::<[(Port, N::Message); 8]>::new();
        if let (Input::Receive(port, message), true) = (&input, L::Problem::READS_MESSAGES) {
            Self::show(Passage::WrappedReceived(*port), message, ctx);
        }
        inner.read(
            &input,
            ctx,
            |params: &(L::Params, N::Params)| &params.1,
            // Inlined, so that no effect is built in memory only to be taken apart.
            #[inline(always)]
            |effect, ctx| match effect {
                Effect::Send(port, message) => sends.push((port, message)),
                Effect::Indicated(indication) => ctx.indicate(LayeredIndication::Inner(indication)),
                Effect::Did(activity) => {
                    // It owns nothing, and the call that drops it would not be inlined.
                    std::mem::forget(effect);
                    ctx.indicate(LayeredIndication::InnerDid(activity))
                }
                Effect::Requested(_) | Effect::SetTimer(..) => {}
            },
        );
        for (port, message) in sends.iter().filter(|_| L::Problem::READS_MESSAGES) {
            Self::show(Passage::WrappedSent(*port), message, ctx);
        }
        if sends.is_empty() {
            // Dropping it would be a call, although it holds nothing.
            return std::mem::forget(sends);
        }
        for (port, message) in sends.drain(..) {
            layer.forward(port, message, ctx);
        }
    }

    fn show(passage: Passage, message: &N::Message, ctx: &mut impl Context<Self>) {
        for told in L::Problem::read_message(ctx, passage, message) {
            ctx.indicate(LayeredIndication::Own(told));
        }
    }

    fn pass(&mut self, input: Input<N>, ctx: &mut impl Context<Self>) {
        self.layer.pass(&mut self.inner, input, ctx);
        self.layer.settle(&mut self.inner, ctx);
    }
}

impl<L: Layer<N>, N: Node> Node for Stack<L, N> {
    type Problem = Layered<L::Problem, N::Problem>;
    type Message = L::Message;
    type Params = (L::Params, N::Params);

    fn new(place: &Place, params: &Self::Params) -> Self {
        Self { layer: L::new(place, &params.0), inner: Wrapped::new(place, &params.1) }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.layer.start(&mut self.inner, ctx);
        self.layer.settle(&mut self.inner, ctx);
    }

    #[inline(always)]
    fn receive(&mut self, port: Port, message: L::Message, ctx: &mut impl Context<Self>) {
        self.layer.receive(&mut self.inner, port, message, ctx);
        self.layer.settle(&mut self.inner, ctx);
    }

    fn request(&mut self, request: Request<N>, ctx: &mut impl Context<Self>) {
        self.pass(Input::Request(request), ctx);
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        match self.inner.claim(timer) {
            Some(timer) => self.layer.pass(&mut self.inner, Input::Timer(timer), ctx),
            None => self.layer.timer(&mut self.inner, timer, ctx),
        }
        self.layer.settle(&mut self.inner, ctx);
    }

    crate::pass_on_handlers!(Self::pass);

    fn save(&mut self, place: &Place, params: &Self::Params) -> Option<Vec<u8>> {
        self.inner.node.save(place, &params.1)
    }

    fn load(&mut self, saved: &[u8], place: &Place, params: &Self::Params) -> Result<()> {
        self.inner.node.load(saved, place, &params.1)
    }

    fn innermost_log(&mut self, params: &Self::Params) -> Option<&mut dyn crate::AnyLog> {
        self.inner.node.innermost_log(&params.1)
    }

    fn innermost(&self, params: &Self::Params) -> &dyn Data {
        self.inner.node.innermost(&params.1)
    }

    fn lose(port: Port, message: &L::Message, params: &Self::Params) -> Vec<Indication<Self>> {
        let Some(carried) = L::carried(message).filter(|_| !L::RESENDS) else {
            return Vec::new();
        };
        let deeper = N::lose(port, carried, &params.1).into_iter().map(LayeredIndication::Inner);
        deeper.chain([LayeredIndication::InnerDid(Activity::Lost(port))]).collect()
    }

    #[inline(always)]
    fn kind(message: &L::Message, params: &Self::Params) -> Kind {
        match L::carried(message) {
            Some(carried) => N::kind(carried, &params.1).within(0, 2),
            None => L::kind(message, &params.0).within(1, 2).charged_to(L::ENTRY.name),
        }
    }
}

impl Program {
    /// This program under the layer `L`.
    pub fn with<L: Layer<AnyNode>>(&self) -> Result<Self> {
        let (inner, inner_halts) = (self.build.clone(), self.ending == Ending::Halts);
        let build = move |scenario: &Scenario| {
            let inner = inner(scenario)?;
            let problem = Layered { own: L::problem(scenario)?, inner: inner.problem, inner_halts };
            let params = (L::Params::read(scenario)?, inner.params);
            let mut parts = Parts::new::<Stack<L, AnyNode>>(params, problem);
            (parts.formulas, parts.any_first_state) = (inner.formulas, inner.any_first_state);
            parts.params.lose = Some(|port, message, params| {
                let told = Stack::<L, AnyNode>::lose(port, &message.decoded(), params.get());
                told.into_iter().map(AnyValue::new).collect()
            });
            Ok(parts)
        };
        let mut stacked =
            self.stacked(L::ENTRY, (L::Problem::HAS_ROLES, L::Problem::PARAMS), Arc::new(build))?;
        stacked.node = Some(TypeId::of::<Stack<L, AnyNode>>());
        L::adapt(self, &mut stacked)?;
        Ok(stacked)
    }
}
