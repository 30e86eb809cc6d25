//! Both kinds of causal delivery, as layers over any algorithm on any network.

use super::JUDGED_ORDER;
use super::causal_history::{CausalHistory, History, Known};
use super::causal_matrix::{CausalMatrix, Clock, Stamped, need_room};
use crate::application::port_to;
use crate::link::{Carriage, NUMBERING, put_in_order};
use jeton_core::{Algorithm, Context, Entry, Input, Knows, Layer, Needs, Node, Place, Port};
use jeton_core::{Problem, Program, Result, Scenario, Stack, Wrapped, refuse};
use serde::Serialize;

/// The layer `causal`, for messages of type `M`. Its clock holds each with its port.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct ByMatrix<M>(Clock<(Port, M)>);

/// The layer `causal-by-history`, for messages of type `M`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct ByHistory<M>(Known<M>);

fn put_in_causal_order(stacked: &mut Program) -> Result<()> {
    put_in_order(stacked);
    // An algorithm that promised FIFO delivery is now held to more.
    if stacked.problem == super::Order::NAME {
        let judged = stacked.params.iter_mut().filter(|param| param.name == JUDGED_ORDER.name);
        judged.for_each(|param| param.default = Some("causal"));
    }
    Ok(())
}

impl<N: Node> Layer<N> for ByMatrix<N::Message> {
    type Problem = Carriage;
    type Message = Stamped<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "causal",
        idea: "Hands over messages in causal order, by matrix clocks. Each message carries n² \
               counters, and waits while one that precedes it is missing. It implies FIFO links, \
               and sends no message of its own.",
        source: CausalMatrix::ENTRY.source,
        needs: Needs { knows: Knows::RANK.union(Knows::SIZE), ..NUMBERING.needs },
        example: "direct-delivery complete:3 --param to=later --channels unordered",
        ..NUMBERING
    };

    fn adapt(_: &Program, stacked: &mut Program) -> Result<()> {
        put_in_causal_order(stacked)
    }

    fn problem(scenario: &Scenario) -> Result<Carriage> {
        need_room(scenario).map(|()| Carriage)
    }

    fn new(place: &Place, _: &()) -> Self {
        Self(Clock::new(place))
    }

    fn carried(Stamped(_, message): &Self::Message) -> Option<&N::Message> {
        Some(message)
    }

    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        ctx.send(port, Stamped(self.0.stamp(ctx.neighbour_rank(port)), message));
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        Stamped(stamp, message): Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        let mut next = self.0.accept(ctx.neighbour_rank(port), Stamped(stamp, (port, message)));
        while let Some((port, message)) = next {
            self.pass(inner, Input::Receive(port, message), ctx);
            next = self.0.release();
        }
    }
}

impl<N: Node> Layer<N> for ByHistory<N::Message> {
    type Problem = Carriage;
    type Message = History<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "causal-by-history",
        idea: "Hands over messages in causal order, by histories. Each message brings along all \
               that precede it, so none waits, but they grow without bound. It implies FIFO links, \
               and sends no message of its own.",
        source: CausalHistory::ENTRY.source,
        needs: Needs { knows: Knows::RANK, ..NUMBERING.needs },
        example: "direct-delivery complete:3 --param to=later --channels unordered",
        ..NUMBERING
    };

    fn adapt(_: &Program, stacked: &mut Program) -> Result<()> {
        put_in_causal_order(stacked)
    }

    fn problem(scenario: &Scenario) -> Result<Carriage> {
        // A letter names its sender, which must tell the link that it was meant to come by.
        let n = scenario.nodes() as u64;
        if scenario.network.links() > n * (n - 1) / 2 {
            refuse!("causal-by-history needs a ring to have at least three nodes");
        }
        Ok(Carriage)
    }

    fn new(_: &Place, _: &()) -> Self {
        Self(Known::default())
    }

    fn carried(History(letters): &Self::Message) -> Option<&N::Message> {
        letters.last().map(|letter| &letter.message)
    }

    fn forward(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        ctx.send(port, self.0.send(ctx.rank(), ctx.neighbour_rank(port), message));
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        _: Port,
        History(letters): Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        for letter in letters {
            if let Some(new) = self.0.learn(letter).filter(|new| new.to == ctx.rank()) {
                let input = Input::Receive(port_to(ctx, new.from), new.message.clone());
                self.pass(inner, input, ctx);
            }
        }
    }
}
