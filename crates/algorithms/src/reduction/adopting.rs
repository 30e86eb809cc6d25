//! A tree out of a broadcast: a node's parent is whoever reached it first.

use super::Broadcast;
use crate::both::{Both, Either, run_stage};
use crate::tree::{Joined, SpanningTree};
use jeton_core::{Algorithm, Context, Input, Kind, Node, Place, Port, PortSet, Status};
use jeton_core::{Timer, Wrapped};
use serde::{Deserialize, Serialize};

/// Runs the broadcast `B` from one initiator, and tells each parent of its child.
///
/// Links must be FIFO, and `B` must hear from every neighbour before it halts. Each child has then
/// made itself known, since it does that before it sends anything else.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Adopting<B> {
    broadcast: Wrapped<B>,
    reached: bool,
    parent: Option<Port>,
    children: PortSet,
}

/// You are my parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Child;

/// What reports call the share of [`Child`].
pub(super) const ADOPTION: &str = "adoption";

impl<B: Algorithm<Problem = Broadcast>> Adopting<B> {
    fn run<C: Context<Self>>(&mut self, input: Input<B>, ctx: &mut C) {
        let told = |learnt, ctx: &mut C| ctx.indicate(Either::First(learnt));
        run_stage(&mut self.broadcast, input, ctx, |it| it, Either::First, told);
        if self.broadcast.status() == Status::Halted {
            let place = Joined { parent: self.parent, children: self.children.clone() };
            ctx.indicate(Either::Second(place));
            ctx.halt();
        }
    }
}

impl<B: Algorithm<Problem = Broadcast>> Node for Adopting<B> {
    type Problem = Both<Broadcast, SpanningTree>;
    type Message = Either<B::Message, Child>;
    type Params = B::Params;

    fn new(place: &Place, params: &B::Params) -> Self {
        let (broadcast, reached) = (Wrapped::new(place, params), place.is_initiator());
        Self { broadcast, reached, parent: None, children: PortSet::default() }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.run(Input::Start, ctx);
    }

    fn receive(&mut self, port: Port, message: Self::Message, ctx: &mut impl Context<Self>) {
        match message {
            Either::First(message) => {
                if !self.reached {
                    (self.reached, self.parent) = (true, Some(port));
                    ctx.send(port, Either::Second(Child));
                }
                self.run(Input::Receive(port, message), ctx);
            }
            Either::Second(Child) => _ = self.children.insert(port),
        }
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        if let Some(timer) = self.broadcast.claim(timer) {
            self.run(Input::Timer(timer), ctx);
        }
    }

    fn kind(message: &Self::Message, params: &B::Params) -> Kind {
        match message {
            Either::First(sent) => B::kind(sent, params).within(0, 2).charged_to(B::ENTRY.name),
            Either::Second(child) => Kind::of(child).within(1, 2).charged_to(ADOPTION),
        }
    }
}
