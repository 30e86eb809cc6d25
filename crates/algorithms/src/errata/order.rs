//! Causal delivery with too few counters, and as printed, where a node may send to itself.

use crate::application::port_to;
use crate::order::causal_history::CausalHistory;
use crate::order::causal_matrix::{CausalMatrix, Stamped};
use crate::order::{Indication, Order, Request};
use jeton_core::{Algorithm, Catalogue, Context, Entry, Lent, Node, Place, Port, Result};
use jeton_core::{Scenario, Timer};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<CausalCount>();
    catalogue.erratum::<Loopback<CausalHistory>>();
    catalogue.erratum::<Loopback<CausalMatrix>>();
}

const PRINTED: Entry = Entry {
    source: "El Haddad, La Communication (lecture)",
    bounds: &[],
    example: "complete:2",
    ..CausalMatrix::ENTRY
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct CausalCount {
    /// By destination, how many messages to it precede this node's next send.
    known: Vec<u64>,
    held: Vec<(Port, Counted)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Counted(Vec<u64>, u64);

impl Node for CausalCount {
    type Problem = Order;
    type Message = Counted;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        Self { known: vec![0; place.n()], held: Vec::new() }
    }

    fn request(&mut self, Request::Send { to, item }: Request, ctx: &mut impl Context<Self>) {
        ctx.send(port_to(ctx, to), Counted(self.known.clone(), item));
        self.known[to] += 1;
    }

    fn receive(&mut self, port: Port, message: Counted, ctx: &mut impl Context<Self>) {
        let me = ctx.rank();
        self.held.push((port, message));
        while let Some(ready) = self.held.iter().position(|(_, held)| held.0[me] <= self.known[me])
        {
            let (port, Counted(stamp, item)) = self.held.remove(ready);
            self.known
                .iter_mut()
                .zip(stamp)
                .for_each(|(known, learnt)| *known = learnt.max(*known));
            self.known[me] += 1;
            ctx.indicate(Indication::Deliver { from: ctx.neighbour_rank(port), item });
        }
    }
}

impl Algorithm for CausalCount {
    const ENTRY: Entry = Entry {
        name: "causal-count",
        idea: "Causal delivery with one counter for each destination in place of a matrix.",
        needs: jeton_core::Needs { fifo: true, ..PRINTED.needs },
        fault: Some(
            "A count does not say which messages came, so an unrelated one stands in for the one \
             that is missing.",
        ),
        example: "complete:3 --param to=later",
        ..PRINTED
    };
}

/// What an algorithm does when the destination is its own node.
trait ToSelf: Algorithm<Problem = Order, Params = ()> {
    const AS_PRINTED: Entry;
    fn wrap(&mut self, me: usize, item: u64) -> Self::Message;
    fn unwrap(&mut self, message: Self::Message, ctx: &mut impl Context<Self>);
}

impl ToSelf for CausalHistory {
    const AS_PRINTED: Entry = Entry {
        name: "causal-history-as-printed",
        idea: "Causal delivery by histories, with nothing to stop a node from sending to itself.",
        fault: Some(
            "A message to oneself is already known when it arrives, so it is never delivered.",
        ),
        ..PRINTED
    };

    fn wrap(&mut self, me: usize, item: u64) -> Self::Message {
        self.0.send(me, me, item)
    }

    fn unwrap(&mut self, message: Self::Message, ctx: &mut impl Context<Self>) {
        self.read(message, ctx);
    }
}

impl ToSelf for CausalMatrix {
    const AS_PRINTED: Entry = Entry {
        name: "causal-matrix-as-printed",
        idea: "Causal delivery by matrix clocks, with nothing to stop a node from sending to itself.",
        fault: Some(
            "Sending to oneself counts as a delivery, so a later message does not wait for it.",
        ),
        ..PRINTED
    };

    fn wrap(&mut self, me: usize, item: u64) -> Self::Message {
        Stamped(self.0.stamp(me), item)
    }

    fn unwrap(&mut self, message: Self::Message, ctx: &mut impl Context<Self>) {
        self.read(ctx.rank(), message, ctx);
    }
}

/// The algorithm `N` with a FIFO link from each node to itself, which a timer empties.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(bound = "")]
struct Loopback<N: Node> {
    node: N,
    to_self: VecDeque<N::Message>,
}

const LOOPBACK: Timer = Timer::named("loopback");

impl<N: ToSelf> Node for Loopback<N> {
    type Problem = Order;
    type Message = N::Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        Self { node: N::new(place, &()), to_self: VecDeque::new() }
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        let Request::Send { to, item } = request;
        if to != ctx.rank() {
            return self.node.request(request, &mut Lent::new(ctx));
        }
        self.to_self.push_back(self.node.wrap(to, item));
        ctx.set_timer(LOOPBACK, 1.0);
    }

    fn receive(&mut self, port: Port, message: N::Message, ctx: &mut impl Context<Self>) {
        self.node.receive(port, message, &mut Lent::new(ctx));
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        if let Some(message) = self.to_self.pop_front() {
            self.node.unwrap(message, &mut Lent::new(ctx));
        }
        if !self.to_self.is_empty() {
            ctx.set_timer(LOOPBACK, 1.0);
        }
    }
}

impl<N: ToSelf> Algorithm for Loopback<N> {
    const ENTRY: Entry = N::AS_PRINTED;

    fn problem(scenario: &Scenario) -> Result<Order> {
        N::problem(scenario).map(Order::with_sends_to_self)
    }
}
