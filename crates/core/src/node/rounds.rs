//! A node that works in rounds, as engines see it: it takes messages one by one, and keeps them
//! until its next round.

use crate::{Context, Data, Input, Kind, Lent, Node, Place, Port, Request};
use serde::Serialize;

/// The node `N`, with its inbox. It shows as `N` alone.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct Rounds<N: Node> {
    node: N,
    #[serde(skip)]
    number: u64,
    #[serde(skip)]
    inbox: smallvec::SmallVec<[(Port, N::Message); 6]>,
}

impl<N: Node> std::fmt::Debug for Rounds<N> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.node.fmt(f)
    }
}

impl<N: Node> Rounds<N> {
    fn pass(&mut self, input: Input<N>, ctx: &mut impl Context<Self>) {
        input.dispatch(&mut self.node, &mut Lent::new(ctx));
    }
}

impl<N: Node> Node for Rounds<N> {
    type Problem = N::Problem;
    type Message = N::Message;
    type Params = N::Params;

    fn new(place: &Place, params: &N::Params) -> Self {
        Self { node: N::new(place, params), number: 0, inbox: Default::default() }
    }

    #[inline]
    fn receive(&mut self, port: Port, message: N::Message, _: &mut impl Context<Self>) {
        self.inbox.insert(self.inbox.partition_point(|it| it.0 <= port), (port, message));
    }

    fn next_round(&mut self, ctx: &mut impl Context<Self>) {
        self.node.round(self.number, &self.inbox, &mut Lent::new(ctx));
        self.inbox.clear();
        self.number += 1;
        if Some(self.number) == ctx.scenario.period {
            self.number = 0;
        }
    }

    fn request(&mut self, request: Request<N>, ctx: &mut impl Context<Self>) {
        self.pass(Input::Request(request), ctx);
    }

    crate::pass_on_handlers!(Self::pass);

    fn innermost(&self, params: &N::Params) -> &dyn Data {
        self.node.innermost(params)
    }

    #[inline]
    fn kind(message: &N::Message, params: &N::Params) -> Kind {
        N::kind(message, params)
    }
}
