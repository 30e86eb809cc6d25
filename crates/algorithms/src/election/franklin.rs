//! Franklin: in each round, only candidates smaller than both nearest candidates stay in.

use super::chang_roberts::Message;
use super::{Elected, Election, Winner};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Entry, Id, Needs, Node, Place, Port, Result};
use jeton_core::{Scenario, Topology};
use serde::Serialize;
use smallvec::SmallVec;
use std::cmp::Ordering;

/// A node's part in the election.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Franklin {
    /// It has seen nothing yet.
    Passive,
    /// It stands in the current round.
    Active {
        /// Ids from one side that await the other side's. A neighbour may be a round ahead.
        held: SmallVec<[(Port, Id); 2]>,
    },
    /// It only relays.
    Beaten,
    /// Its id came home both ways.
    Leader,
}

impl Node for Franklin {
    type Problem = Election;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::Passive
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if *self == Self::Passive {
            *self = Self::Active { held: SmallVec::new() };
            ctx.send_all(Message::Elect(ctx.id()));
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match (message, &mut *self) {
            (Message::Elect(id), Self::Active { held }) => {
                if held.first().is_none_or(|&(side, _)| side == port) {
                    return held.push((port, id));
                }
                match id.min(held.remove(0).1).cmp(&ctx.id()) {
                    Ordering::Greater => ctx.send_all(Message::Elect(ctx.id())),
                    Ordering::Equal => {
                        *self = Self::Leader;
                        ctx.send(Port::new(0), Message::Fin(ctx.id()));
                    }
                    Ordering::Less => {
                        // What is still held belongs to the next round, which goes on without us.
                        for &(side, id) in held.iter() {
                            ctx.send(side.other(), Message::Elect(id));
                        }
                        *self = Self::Beaten;
                    }
                }
            }
            (Message::Elect(_), _) => {
                *self = Self::Beaten;
                ctx.send(port.other(), message);
            }
            (Message::Fin(leader), _) => {
                if leader != ctx.id() {
                    *self = Self::Beaten;
                    ctx.send(port.other(), message);
                }
                ctx.indicate(Elected(leader));
                ctx.halt();
            }
        }
    }
}

/// The rounds that it takes when every initiator stands: passes that keep the local minima, plus one.
fn rounds(scenario: &Scenario) -> f64 {
    let network = &scenario.network;
    let first = network.far_end(0, Port::new(0));
    let walk = std::iter::successors(Some(first), |at| {
        Some(network.far_end(at.node as usize, at.port.other()))
    });
    let nodes = walk.take(scenario.nodes()).map(|at| at.node as usize);
    let mut active: Vec<Id> =
        nodes.filter(|&node| scenario.is_initiator(node)).map(|node| scenario.ids[node]).collect();
    let mut rounds = 1.0;
    while let count @ 2.. = active.len() {
        let is_minimum =
            |&i: &usize| active[i] < active[(i + 1) % count].min(active[(i + count - 1) % count]);
        active = (0..count).filter(is_minimum).map(|i| active[i]).collect();
        rounds += 1.0;
    }
    rounds
}

impl Algorithm for Franklin {
    const ENTRY: Entry = Entry {
        name: "franklin",
        idea: "In each round, only candidates smaller than both nearest candidates stay in. That \
               at least halves them, for 2n messages a round. Beaten nodes relay, and the smallest \
               id that really started wins when it comes home from both sides.",
        source: "Franklin, CACM 25(5), 1982 [F82]",
        needs: Needs { topology: Topology::Ring, fifo: true, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(AtMost, "n(2⌊log₂k⌋ + 3)", |f| {
                Some(f.n * (2.0 * f.k.log2().floor() + 3.0))
            }),
            Bound::messages(Exactly, "n(2r + 1) (r rounds)", |f| {
                f.conditions.early_starts.then(|| f.n * (2.0 * rounds(f.scenario) + 1.0))
            }),
            Bound::time(AtMost, "n(⌊log₂k⌋ + 2)", |f| Some(f.n * (f.k.log2().floor() + 2.0))),
        ],
        example: "ring:4 --ids all --initiators any",
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<Election> {
        Ok(Election { winner: Winner::SmallestStarter })
    }
}
