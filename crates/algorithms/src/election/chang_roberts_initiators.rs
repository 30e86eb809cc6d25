//! Chang-Roberts among the initiators only: a node that did not start merely relays.

use super::chang_roberts::{ChangRoberts, Message};
use super::{Elected, Election, Winner};
use jeton_core::Relation::{AtLeast, AtMost};
use jeton_core::{Algorithm, Bound, Context, Entry, Node, Place, Port, Result, Scenario};
use serde::Serialize;

/// A node's part in the election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum ChangRobertsInitiators {
    /// It has seen nothing yet.
    Passive,
    /// A message came before its start, so it does not stand.
    Relay,
    /// Its own id is on its way.
    Candidate,
    /// It stood, and has seen a larger id.
    Beaten,
    /// Its id came home.
    Leader,
}

impl Node for ChangRobertsInitiators {
    type Problem = Election;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::Passive
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if *self == Self::Passive {
            *self = Self::Candidate;
            ctx.send(Port::NEXT, Message::Elect(ctx.id()));
        }
    }

    fn receive(&mut self, _: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Elect(id) if id == ctx.id() => {
                *self = Self::Leader;
                ctx.send(Port::NEXT, Message::Fin(id));
            }
            Message::Elect(_) if matches!(self, Self::Passive | Self::Relay) => {
                *self = Self::Relay;
                ctx.send(Port::NEXT, message);
            }
            Message::Elect(id) if id > ctx.id() => {
                *self = Self::Beaten;
                ctx.send(Port::NEXT, message);
            }
            Message::Elect(_) => {}
            Message::Fin(leader) => {
                if leader != ctx.id() {
                    ctx.send(Port::NEXT, message);
                }
                ctx.indicate(Elected(leader));
                ctx.halt();
            }
        }
    }
}

impl Algorithm for ChangRobertsInitiators {
    const ENTRY: Entry = Entry {
        name: "chang-roberts-initiators",
        idea: "Chang-Roberts in which only nodes that started by themselves stand. The others \
               relay every id, so the largest id that really started wins, and few initiators \
               mean few messages.",
        source: "Chang and Roberts, CACM 22(5), 1979; an exercise in Butelle, Algorithmes distribués",
        bounds: &[
            Bound::messages(AtMost, "kn - k(k-1)/2 + n", |f| {
                Some(f.k * f.n - f.k * (f.k - 1.0) / 2.0 + f.n)
            }),
            Bound::messages(AtLeast, "2n", |f| Some(2.0 * f.n)),
            Bound::time(AtMost, "2n", |f| Some(2.0 * f.n)),
        ],
        ..ChangRoberts::ENTRY
    };

    fn problem(_: &Scenario) -> Result<Election> {
        Ok(Election { winner: Winner::LargestStarter })
    }
}
