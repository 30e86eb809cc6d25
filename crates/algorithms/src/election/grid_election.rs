//! Election on a grid: the corners' ids travel round the rim, and the largest floods inwards.

use super::{Elected, Election};
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Entry, Facts, Id, Needs, Node, Params, Place, Port};
use jeton_core::{Result, Scenario, Topology};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The degree of a node that is not on the rim.
const INNER: usize = 4;

/// A node of the grid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct GridElection {
    awake: bool,
    wakes: u8,
    fins: u8,
    /// For each port, whether its link lies on the rim.
    rim: [bool; INNER],
    /// Corner ids with the port of their first arrival, in that order.
    seen: SmallVec<[(Id, Option<Port>); 1]>,
    forwarded: u8,
    leader: Option<Id>,
}

/// What travels on the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The sender is awake, and has this degree.
    Wake(u8),
    /// A corner's id.
    Corner(Id),
    /// The winner's id.
    Fin(Id),
}

/// The one thing that nodes know of the grid: how many links a corner has.
#[derive(Clone, Copy, Debug)]
pub struct Corners {
    /// 2, or 1 if the grid is a line.
    degree: usize,
}

impl Params for Corners {
    fn read(scenario: &Scenario) -> Result<Self> {
        let is_line = scenario.network.links() < scenario.nodes() as u64;
        Ok(Self { degree: if is_line { 1 } else { 2 } })
    }
}

impl GridElection {
    fn wake(&mut self, ctx: &mut impl Context<Self>) {
        if !self.awake {
            self.awake = true;
            ctx.send_all(Message::Wake(ctx.degree() as u8));
            if ctx.degree() == ctx.params().degree {
                self.seen.push((ctx.id(), None));
            }
        }
    }

    fn announce(&mut self, leader: Id, ctx: &mut impl Context<Self>) {
        if self.leader.is_none() {
            self.leader = Some(leader);
            ctx.indicate(Elected(leader));
            ctx.send_all(Message::Fin(leader));
        }
    }

    fn advance(&mut self, ctx: &mut impl Context<Self>) {
        // The rim is known only once every neighbour has given its degree.
        if usize::from(self.wakes) == ctx.degree() {
            for &(id, from) in &self.seen[self.forwarded.into()..] {
                for port in ctx.ports().filter(|&port| self.rim[port.index()] && Some(port) != from)
                {
                    ctx.send(port, Message::Corner(id));
                }
            }
            self.forwarded = self.seen.len() as u8;
            if self.seen.len() == 2 * ctx.params().degree {
                self.announce(self.seen.iter().fold(Id::MIN, |best, &(id, _)| best.max(id)), ctx);
            }
        }
        if usize::from(self.fins) == ctx.degree() && self.leader.is_some() {
            ctx.halt();
        }
    }
}

impl Node for GridElection {
    type Problem = Election;
    type Message = Message;
    type Params = Corners;

    fn new(_: &Place, _: &Corners) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if ctx.degree() == 0 {
            self.announce(ctx.id(), ctx);
        }
        self.wake(ctx);
        self.advance(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.wake(ctx);
        match message {
            Message::Wake(degree) => {
                self.wakes += 1;
                self.rim[port.index()] = usize::from(degree) < INNER && ctx.degree() < INNER;
            }
            Message::Corner(id) => {
                if self.seen.iter().all(|&(seen, _)| seen != id) {
                    self.seen.push((id, Some(port)));
                }
            }
            Message::Fin(leader) => {
                self.fins += 1;
                if ctx.degree() == INNER {
                    self.announce(leader, ctx);
                }
            }
        }
        self.advance(ctx);
    }
}

/// The sides a <= b of the grid, from n = ab and m = 2ab - a - b.
fn sides(facts: &Facts) -> (f64, f64) {
    let sum = 2.0 * facts.n - facts.m;
    let shorter = ((sum - (sum * sum - 4.0 * facts.n).sqrt()) / 2.0).round();
    (shorter, sum - shorter)
}

impl Algorithm for GridElection {
    const ENTRY: Entry = Entry {
        name: "grid-election",
        idea: "The corners' ids travel round the rim, and the largest floods inwards. Nodes find \
               the rim by exchanging degrees, so any numbering of ports will do. They know one \
               bit: whether the grid is a single line. The cost is linear in n.",
        source: "Butelle, Algorithmes distribués, 2022",
        needs: Needs { topology: Topology::Grid, fifo: true, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "6(b - 1) (1×b)", |f| {
                (sides(f).0 == 1.0).then(|| 6.0 * (sides(f).1 - 1.0))
            }),
            Bound::messages(Exactly, "28b - 20 (2×b)", |f| {
                (sides(f).0 == 2.0).then(|| 28.0 * sides(f).1 - 20.0)
            }),
            Bound::messages(Exactly, "4m + 4(2a + 2b - 3) (a×b)", |f| {
                let (a, b) = sides(f);
                (a >= 3.0).then_some(4.0 * f.m + 4.0 * (2.0 * a + 2.0 * b - 3.0))
            }),
        ],
        example: "grid:2x2 --initiators any",
        ..Entry::BLANK
    };

    fn problem(scenario: &Scenario) -> Result<Election> {
        let corners = Corners::read(scenario)?;
        Ok(Election::of_largest_among(scenario, |node| {
            scenario.network.degree(node) <= corners.degree
        }))
    }
}
