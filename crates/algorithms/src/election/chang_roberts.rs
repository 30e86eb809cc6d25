//! Chang-Roberts: ids travel round a one-way ring, and only the largest comes home.

use super::{Elected, Election};
use jeton_core::Relation::{AtLeast, AtMost, OnAverage};
use jeton_core::Topology;
use jeton_core::{Algorithm, Bound, Context, Entry, Facts, Id, Needs, Node, Place, Port};
use serde::{Deserialize, Serialize};

/// A node's part in the election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum ChangRoberts {
    /// It has seen nothing yet.
    Passive,
    /// Its own id is on its way.
    Candidate,
    /// It has seen a larger id.
    Beaten,
    /// Its id came home.
    Leader,
}

/// What goes round the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// A candidate's id.
    Elect(Id),
    /// The winner's id.
    Fin(Id),
}

impl Node for ChangRoberts {
    type Problem = Election;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::Passive
    }

    // A run takes a tenth more instructions without these two hints, which no caller can give.
    #[inline(always)]
    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if *self == Self::Passive {
            *self = Self::Candidate;
            ctx.send(Port::NEXT, Message::Elect(ctx.id()));
        }
    }

    #[inline(always)]
    fn receive(&mut self, _: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Elect(id) if id > ctx.id() => {
                *self = Self::Beaten;
                ctx.send(Port::NEXT, Message::Elect(id));
            }
            Message::Elect(id) if id == ctx.id() => {
                *self = Self::Leader;
                ctx.send(Port::NEXT, Message::Fin(id));
            }
            // Whoever swallows an id must stand in its place, or the ring could fall silent.
            Message::Elect(_) => self.start(ctx),
            Message::Fin(leader) => {
                if leader != ctx.id() {
                    *self = Self::Beaten;
                    ctx.send(Port::NEXT, Message::Fin(leader));
                }
                ctx.indicate(Elected(leader));
                ctx.halt();
            }
        }
    }
}

impl Algorithm for ChangRoberts {
    const ENTRY: Entry = Entry {
        name: "chang-roberts",
        idea: "Ids travel round a one-way ring, and only the largest comes home. A node passes on \
               an id larger than its own and swallows a smaller one, which wakes it if it was \
               passive. The node that gets its own id back has won, and sends the news once round.",
        source: "Chang and Roberts, CACM 22(5), 1979 [CR79]",
        needs: Needs { topology: Topology::OneWayRing, fifo: true, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(AtMost, "n(n+1)/2 + n", |f| Some(f.n * (f.n + 1.0) / 2.0 + f.n)),
            Bound::messages(OnAverage, "n·H(n) + n", |f| {
                (f.k == f.n && f.conditions.early_starts).then(|| f.n * Facts::harmonic(f.n) + f.n)
            }),
            Bound::messages(AtLeast, "2n", |f| Some(2.0 * f.n)),
            Bound::time(AtMost, "3n - 1", |f| Some(3.0 * f.n - 1.0)),
        ],
        example: "ring:4 --ids all --initiators any",
        ..Entry::BLANK
    };
}
