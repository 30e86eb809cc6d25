//! Peterson's election: an active node keeps the id before it only if that is a local maximum.
//!
//! Source: Peterson, ACM TOPLAS 4(4), 1982.
//! Assumes: a one-way ring, distinct ids, FIFO links, any initiators.
//! Cost: at least half of the active nodes retire in each round of 2n messages.

use jeton::algorithms::election::{Elected, Election};
use jeton::{Algorithm, Context, Ending, Entry, Id, Initiators, Needs, Node, Place, Port};
use jeton::{Bound, Relation, Topology};
use serde::{Deserialize, Serialize};

/// An active node stands for a champion, which need not be its own id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Peterson {
    Asleep,
    AwaitsFirst { champion: Id },
    AwaitsSecond { champion: Id, nearest: Id },
    Relay,
    Announcing,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The champion of the nearest active node upstream.
    First(Id),
    /// The champion of the active node before that one.
    Second(Id),
    Winner(Id),
}

impl Peterson {
    fn stand_for(&mut self, champion: Id, ctx: &mut impl Context<Self>) {
        *self = Self::AwaitsFirst { champion };
        ctx.send(Port::NEXT, Message::First(champion));
    }
}

impl Node for Peterson {
    type Problem = Election;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::Asleep
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if *self == Self::Asleep {
            self.stand_for(ctx.id(), ctx);
        }
    }

    fn receive(&mut self, _: Port, message: Message, ctx: &mut impl Context<Self>) {
        // A message wakes a sleeper, whose own id may be the largest.
        self.start(ctx);
        match (self.clone(), message) {
            (state, Message::Winner(leader)) => {
                if state != Self::Announcing {
                    ctx.send(Port::NEXT, Message::Winner(leader));
                }
                ctx.indicate(Elected(leader));
                ctx.halt();
            }
            (Self::Relay, message) => ctx.send(Port::NEXT, message),
            (Self::AwaitsFirst { champion }, Message::First(nearest)) if nearest == champion => {
                *self = Self::Announcing;
                ctx.send(Port::NEXT, Message::Winner(champion));
            }
            (Self::AwaitsFirst { champion }, Message::First(nearest)) => {
                *self = Self::AwaitsSecond { champion, nearest };
                ctx.send(Port::NEXT, Message::Second(nearest));
            }
            (Self::AwaitsSecond { champion, nearest }, Message::Second(further)) => {
                if nearest > champion.max(further) {
                    self.stand_for(nearest, ctx);
                } else {
                    *self = Self::Relay;
                }
            }
            (state, message) => panic!("{message:?} came out of turn, in {state:?}"),
        }
    }
}

impl Algorithm for Peterson {
    const ENTRY: Entry = Entry {
        name: "peterson",
        idea: "An active node takes over the id before it if that is a local maximum, or retires.",
        source: "Peterson, ACM TOPLAS 4(4), 1982",
        needs: Needs {
            topology: Topology::OneWayRing,
            initiators: Initiators::Any,
            fifo: true,
            ..Needs::NOTHING
        },
        ending: Ending::Halts,
        bounds: &[Bound::messages(Relation::AtMost, "2n·⌊log n⌋ + 2n", |facts| {
            Some(2.0 * facts.n * (facts.n.log2().floor() + 1.0))
        })],
        example: "ring:4 --ids all --initiators any",
        ..Entry::BLANK
    };
}
