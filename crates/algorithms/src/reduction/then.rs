//! Two algorithms, one after the other at each node.

use crate::both::{Both, Either, OneShot, run_stage};
use jeton_core::{Algorithm, Context, Input, Kind, Node, Place, Port, Problem, Status};
use jeton_core::{Timer, Wrapped};
use serde::Serialize;

/// A second stage that builds on any solution of the problem `P`.
pub trait Sequel<P: Problem>: Node<Problem: OneShot> {
    /// What reports call its share of the messages.
    const PART: &'static str;

    /// Takes in a result of the first stage. True if that makes this node an initiator.
    fn learn(&mut self, result: &P::Indication, place: &Place) -> bool;
}

/// Runs `A` until it halts at this node, and then `B`. Each is judged by its own problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Then<A, B: Node> {
    first: Wrapped<A>,
    second: Wrapped<B>,
    /// Messages from neighbours that reached the second stage sooner.
    early: Vec<(Port, B::Message)>,
}

impl<A: Algorithm<Problem: OneShot>, B: Sequel<A::Problem>> Then<A, B> {
    fn run_first<C: Context<Self>>(&mut self, input: Input<A>, ctx: &mut C) {
        let told = |result, ctx: &mut C| {
            if self.second.node.learn(&result, ctx) {
                self.second.allow_start();
            }
            ctx.indicate(Either::First(result));
        };
        run_stage(&mut self.first, input, ctx, |it| &it.0, Either::First, told);
        if self.first.status() == Status::Halted {
            self.run_second(Input::Start, ctx);
            for (port, message) in std::mem::take(&mut self.early) {
                self.run_second(Input::Receive(port, message), ctx);
            }
        }
    }

    fn run_second<C: Context<Self>>(&mut self, input: Input<B>, ctx: &mut C) {
        let told = |result, ctx: &mut C| ctx.indicate(Either::Second(result));
        run_stage(&mut self.second, input, ctx, |it| &it.1, Either::Second, told);
        if self.second.status() == Status::Halted {
            ctx.halt();
        }
    }
}

impl<A: Algorithm<Problem: OneShot>, B: Sequel<A::Problem>> Node for Then<A, B> {
    type Problem = Both<A::Problem, B::Problem>;
    type Message = Either<A::Message, B::Message>;
    type Params = (A::Params, B::Params);

    fn new(place: &Place, (first, second): &Self::Params) -> Self {
        let (first, second) = (Wrapped::new(place, first), Wrapped::stage(1, place, second));
        Self { first, second, early: Vec::new() }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.run_first(Input::Start, ctx);
    }

    fn receive(&mut self, port: Port, message: Self::Message, ctx: &mut impl Context<Self>) {
        match message {
            Either::First(message) => self.run_first(Input::Receive(port, message), ctx),
            Either::Second(message) if self.first.status().is_live() => {
                self.early.push((port, message));
            }
            Either::Second(message) => self.run_second(Input::Receive(port, message), ctx),
        }
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        if let Some(timer) = self.first.claim(timer) {
            self.run_first(Input::Timer(timer), ctx);
        } else if let Some(timer) = self.second.claim(timer) {
            self.run_second(Input::Timer(timer), ctx);
        }
    }

    fn kind(message: &Self::Message, (first, second): &Self::Params) -> Kind {
        match message {
            Either::First(sent) => A::kind(sent, first).within(0, 2).charged_to(A::ENTRY.name),
            Either::Second(sent) => B::kind(sent, second).within(1, 2).charged_to(B::PART),
        }
    }
}
