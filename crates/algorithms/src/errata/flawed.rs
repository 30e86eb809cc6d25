//! A layer with some of its handlers replaced.

use jeton_core::{AnyNode, AnyValue, Context, Entry, Layer, Lent, Place, Port, Program, Result};
use jeton_core::{Scenario, Stack, Timer, Value, Wrapped};
use serde::Serialize;

/// What travels under the layer that the flaw `F` spoils.
pub type Carried<F> = <<F as Flaw>::Right as Layer<AnyNode>>::Message;

/// What a wrong version of a layer does differently, with any state that it needs for that.
pub trait Flaw: Value + Default {
    /// The layer without the flaw.
    type Right: Layer<AnyNode>;

    /// The entry of the wrong version.
    const ENTRY: Entry;

    /// Stands for [`Layer::receive`].
    fn receive(
        &mut self,
        right: &mut Self::Right,
        inner: &mut Wrapped<AnyNode>,
        port: Port,
        message: Carried<Self>,
        ctx: &mut impl Context<Stack<Self::Right, AnyNode>>,
    ) {
        right.receive(inner, port, message, ctx);
    }

    /// Changes the layer's state before each [`Layer::settle`].
    fn spoil(_right: &mut Self::Right, _inner: &Wrapped<AnyNode>) {}
}

/// The entry of the layer `L`.
pub const fn entry_of<L: Layer<AnyNode>>() -> Entry {
    L::ENTRY
}

/// The layer `F::Right` with the flaw `F`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Flawed<F: Flaw> {
    right: F::Right,
    flaw: F,
}

type Inner = Wrapped<AnyNode>;

impl<F: Flaw> Layer<AnyNode> for Flawed<F> {
    type Problem = <F::Right as Layer<AnyNode>>::Problem;
    type Message = Carried<F>;
    type Params = <F::Right as Layer<AnyNode>>::Params;

    const ENTRY: Entry = F::ENTRY;

    fn adapt(inner: &Program, stacked: &mut Program) -> Result<()> {
        F::Right::adapt(inner, stacked)
    }

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        F::Right::problem(scenario)
    }

    fn new(place: &Place, params: &Self::Params) -> Self {
        Self { right: F::Right::new(place, params), flaw: F::default() }
    }

    fn carried(message: &Self::Message) -> Option<&AnyValue> {
        F::Right::carried(message)
    }

    fn forward(
        &mut self,
        port: Port,
        sent: AnyValue,
        ctx: &mut impl Context<Stack<Self, AnyNode>>,
    ) {
        self.right.forward(port, sent, &mut Lent::new(ctx));
    }

    fn receive(
        &mut self,
        inner: &mut Inner,
        port: Port,
        message: Self::Message,
        ctx: &mut impl Context<Stack<Self, AnyNode>>,
    ) {
        self.flaw.receive(&mut self.right, inner, port, message, &mut Lent::new(ctx));
    }

    fn start(&mut self, inner: &mut Inner, ctx: &mut impl Context<Stack<Self, AnyNode>>) {
        self.right.start(inner, &mut Lent::new(ctx));
    }

    fn timer(
        &mut self,
        inner: &mut Inner,
        due: Timer,
        ctx: &mut impl Context<Stack<Self, AnyNode>>,
    ) {
        self.right.timer(inner, due, &mut Lent::new(ctx));
    }

    fn settle(&mut self, inner: &mut Inner, ctx: &mut impl Context<Stack<Self, AnyNode>>) {
        F::spoil(&mut self.right, inner);
        self.right.settle(inner, &mut Lent::new(ctx));
    }
}
