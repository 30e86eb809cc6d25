//! An algorithm with some of its handlers replaced.

use jeton_core::{Algorithm, Context, Entry, Lent, Node, Place, Port, Request, Result, Scenario};
use jeton_core::{Data, Durable, Input, Parts, Program, Timer, Value};
use serde::Serialize;
use std::{fmt, marker::PhantomData};

/// Handlers that replace those of the algorithm `Of`, on the same state. Implement it on a unit
/// struct; [`Changed`] is then the algorithm.
pub trait Change: Value {
    /// The right algorithm.
    type Of: Algorithm;
    /// The entry of the changed one.
    const ENTRY: Entry;

    /// In place of [`Node::start`].
    fn start(node: &mut Self::Of, ctx: &mut impl Context<Self::Of>) {
        node.start(ctx);
    }

    /// In place of [`Node::receive`].
    fn receive(
        node: &mut Self::Of,
        port: Port,
        message: <Self::Of as Node>::Message,
        ctx: &mut impl Context<Self::Of>,
    ) {
        node.receive(port, message, ctx);
    }

    /// In place of [`Node::request`].
    fn request(node: &mut Self::Of, request: Request<Self::Of>, ctx: &mut impl Context<Self::Of>) {
        node.request(request, ctx);
    }

    /// In place of [`Node::timer`].
    fn timer(node: &mut Self::Of, timer: Timer, ctx: &mut impl Context<Self::Of>) {
        node.timer(timer, ctx);
    }

    /// In place of [`Node::round`].
    fn round(
        node: &mut Self::Of,
        number: u64,
        inbox: &[(Port, <Self::Of as Node>::Message)],
        ctx: &mut impl Context<Self::Of>,
    ) {
        node.round(number, inbox, ctx);
    }

    /// In place of [`Node::durable`].
    fn durable(node: &mut Self::Of) -> Option<&mut dyn Durable> {
        node.durable()
    }

    /// In place of [`Node::recover`].
    fn recover(node: &mut Self::Of, ctx: &mut impl Context<Self::Of>) {
        node.recover(ctx);
    }
}

/// The algorithm that the change `C` makes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct Changed<C: Change>(C::Of, #[serde(skip)] PhantomData<C>);

impl<C: Change> fmt::Debug for Changed<C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<C: Change> Changed<C> {
    /// Its program, judged by the right algorithm's own invariants and properties too.
    pub fn with_formulas() -> Program {
        Program::of::<Self>().with_formulas(|scenario| Ok(Parts::of::<C::Of>(scenario)?.formulas))
    }

    fn pass(&mut self, input: Input<C::Of>, ctx: &mut impl Context<Self>) {
        input.dispatch(&mut self.0, &mut Lent::new(ctx));
    }
}

impl<C: Change> Node for Changed<C> {
    type Problem = <C::Of as Node>::Problem;
    type Message = <C::Of as Node>::Message;
    type Params = <C::Of as Node>::Params;

    fn new(place: &Place, params: &Self::Params) -> Self {
        Self(C::Of::new(place, params), PhantomData)
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        C::start(&mut self.0, &mut Lent::new(ctx));
    }

    fn receive(&mut self, port: Port, message: Self::Message, ctx: &mut impl Context<Self>) {
        C::receive(&mut self.0, port, message, &mut Lent::new(ctx));
    }

    fn request(&mut self, request: Request<Self>, ctx: &mut impl Context<Self>) {
        C::request(&mut self.0, request, &mut Lent::new(ctx));
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        C::timer(&mut self.0, timer, &mut Lent::new(ctx));
    }

    fn round(
        &mut self,
        number: u64,
        inbox: &[(Port, Self::Message)],
        ctx: &mut impl Context<Self>,
    ) {
        C::round(&mut self.0, number, inbox, &mut Lent::new(ctx));
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        C::durable(&mut self.0)
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        C::recover(&mut self.0, &mut Lent::new(ctx));
    }

    fn innermost(&self, params: &Self::Params) -> &dyn Data {
        self.0.innermost(params)
    }

    jeton_core::pass_on_handlers!(Self::pass; init() Init suspect(port) Suspect restore(port) Restore);
}

impl<C: Change> Algorithm for Changed<C> {
    const ENTRY: Entry = C::ENTRY;

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        C::Of::problem(scenario)
    }
}

/// The entry of a version of `right` that Butelle's lecture prints with this `fault`.
pub(super) const fn wrong(
    right: Entry,
    name: &'static str,
    idea: &'static str,
    fault: &'static str,
    example: &'static str,
) -> Entry {
    let source = "Butelle, Algorithmes distribués, 2022";
    Entry { name, idea, source, fault: Some(fault), bounds: &[], example, ..right }
}
