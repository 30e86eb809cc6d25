//! Causal delivery by matrix clocks: a message says how many it must wait for, link by link.

use super::{DELIVERY, Indication, Order, Request};
use crate::application::{need_two_nodes, port_to};
use jeton_core::{Algorithm, Context, Entry, Node, Place, Port, Result, Scenario, refuse};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// Row by row, how many messages from one node to another precede an event. Nodes are ranks.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Matrix(pub Vec<u64>);

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.0.chunks(self.0.len().isqrt().max(1))).finish()
    }
}

/// What travels: a message after its stamp, which does not count the message itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamped<M>(pub Matrix, pub M);

/// One node's matrix clock, and the messages of type `M` that it holds back.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Clock<M> {
    #[serde(skip)]
    me: usize,
    #[serde(skip)]
    n: usize,
    /// What precedes this node's next send.
    known: Matrix,
    /// By sender, then by how many of its messages to this node come first. No map is empty.
    held: BTreeMap<usize, BTreeMap<u64, Stamped<M>>>,
}

impl<M> Clock<M> {
    /// The clock of the node at `place`.
    pub fn new(place: &Place) -> Self {
        let (me, n) = (place.rank(), place.n());
        Self { me, n, known: Matrix(vec![0; n * n]), held: BTreeMap::new() }
    }

    /// The stamp for the next message to the node `to`.
    pub fn stamp(&mut self, to: usize) -> Matrix {
        let stamp = self.known.clone();
        self.known.0[self.me * self.n + to] += 1;
        stamp
    }

    /// Returns the message of the node `from` if all that precede it here are delivered; then
    /// call [`release`](Self::release) until that gives nothing. Otherwise holds it.
    pub fn accept(&mut self, from: usize, stamped: Stamped<M>) -> Option<M> {
        if self.is_ready(&stamped.0) {
            return Some(self.deliver(from, stamped));
        }
        let number = stamped.0.0[from * self.n + self.me];
        self.held.entry(from).or_default().insert(number, stamped);
        None
    }

    /// A held message whose turn has come.
    pub fn release(&mut self) -> Option<M> {
        let is_next = |Stamped(stamp, _): &Stamped<M>| self.is_ready(stamp);
        let (&from, _) =
            self.held.iter().find(|(_, all)| all.values().next().is_some_and(is_next))?;
        let all = self.held.get_mut(&from)?;
        let (_, stamped) = all.pop_first()?;
        if all.is_empty() {
            self.held.remove(&from);
        }
        Some(self.deliver(from, stamped))
    }

    fn is_ready(&self, stamp: &Matrix) -> bool {
        let mut column = (0..self.n).map(|sender| sender * self.n + self.me);
        column.all(|to_me| stamp.0[to_me] <= self.known.0[to_me])
    }

    fn deliver(&mut self, from: usize, Stamped(stamp, message): Stamped<M>) -> M {
        for (known, learnt) in self.known.0.iter_mut().zip(stamp.0) {
            *known = learnt.max(*known);
        }
        self.known.0[from * self.n + self.me] += 1;
        message
    }
}

/// Refuses a network whose matrices, one at each node and one each way on each link, would not
/// fit in memory.
pub(crate) fn need_room(scenario: &Scenario) -> Result<()> {
    const MOST_GIB: f64 = 4.0;
    need_two_nodes(scenario, "causal delivery")?;
    let (n, m) = (scenario.nodes() as f64, scenario.network.links() as f64);
    let gib = n * n * size_of::<u64>() as f64 * (n + 2.0 * m) / f64::from(1 << 30);
    if gib > MOST_GIB {
        refuse!(
            "matrix clocks on {n} nodes and {m} links could take {gib:.1} GiB, and the limit is \
             {MOST_GIB}; use fewer nodes"
        );
    }
    Ok(())
}

/// A node. Its clock holds each item with its sender.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct CausalMatrix(pub(crate) Clock<(usize, u64)>);

impl CausalMatrix {
    /// Delivers the message of the node `from` if it can, and then all that waited for it.
    pub(crate) fn read(
        &mut self,
        from: usize,
        message: Stamped<u64>,
        ctx: &mut impl Context<Self>,
    ) {
        let Stamped(stamp, item) = message;
        let mut next = self.0.accept(from, Stamped(stamp, (from, item)));
        while let Some((from, item)) = next {
            ctx.indicate(Indication::Deliver { from, item });
            next = self.0.release();
        }
    }
}

impl Node for CausalMatrix {
    type Problem = Order;
    type Message = Stamped<u64>;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        Self(Clock::new(place))
    }

    fn request(&mut self, Request::Send { to, item }: Request, ctx: &mut impl Context<Self>) {
        ctx.send(port_to(ctx, to), Stamped(self.0.stamp(to), item));
    }

    fn receive(&mut self, port: Port, message: Stamped<u64>, ctx: &mut impl Context<Self>) {
        self.read(ctx.neighbour_rank(port), message, ctx);
    }
}

impl Algorithm for CausalMatrix {
    const ENTRY: Entry = Entry {
        name: "causal-matrix",
        idea: "Each message carries n² counters: how many messages from each node to each other \
               precede it. The receiver holds it until it has delivered as many as its own column \
               says, so a message waits only while one that precedes it is missing.",
        source: "Raynal, Schiper and Toueg, Information Processing Letters 39(6), 1991",
        example: "complete:3 --param to=later --channels unordered",
        ..DELIVERY
    };

    fn problem(scenario: &Scenario) -> Result<Order> {
        need_room(scenario)?;
        Order::new(scenario)
    }
}
