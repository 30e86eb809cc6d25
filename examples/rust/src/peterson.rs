//! Peterson's election: each round at least halves the active nodes of a one-way ring.

use jeton::algorithms::election::{Elected, Election, Winner};
use jeton::{Algorithm, Bound, Context, Entry, Id, Needs, Node, Place, Port, Relation, Result};
use jeton::{Scenario, Topology};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Peterson {
    Asleep,
    /// It stands for `alias`. `nearest` is the alias of the active node before it.
    Active {
        alias: Id,
        nearest: Id,
    },
    Relay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    One(Id),
    Two(Id),
    Fin(Id),
}

impl Peterson {
    fn stand_for(&mut self, alias: Id, ctx: &mut impl Context<Self>) {
        *self = Self::Active { alias, nearest: alias };
        ctx.send(Port::NEXT, Message::One(alias));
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
        match (*self, message) {
            (_, Message::Fin(leader)) => {
                if leader != ctx.id() {
                    ctx.send(Port::NEXT, message);
                }
                ctx.indicate(Elected(leader));
                ctx.halt();
            }
            (Self::Asleep | Self::Relay, _) => {
                *self = Self::Relay;
                ctx.send(Port::NEXT, message);
            }
            (Self::Active { alias, .. }, Message::One(nearest)) if nearest == alias => {
                ctx.send(Port::NEXT, Message::Fin(ctx.id()));
            }
            (Self::Active { alias, .. }, Message::One(nearest)) => {
                *self = Self::Active { alias, nearest };
                ctx.send(Port::NEXT, Message::Two(nearest));
            }
            // A node stays in for the active one before it, if that beats both its neighbours.
            (Self::Active { alias, nearest }, Message::Two(second)) => {
                if nearest > alias.max(second) {
                    self.stand_for(nearest, ctx);
                } else {
                    *self = Self::Relay;
                }
            }
        }
    }
}

impl Algorithm for Peterson {
    const ENTRY: Entry = Entry {
        name: "peterson",
        idea: "Each round at least halves the active nodes of a one-way ring.",
        source: "Peterson, 1982; Dolev, Klawe and Rodeh, 1982",
        needs: Needs { topology: Topology::OneWayRing, fifo: true, ..Needs::NOTHING },
        bounds: &[Bound::messages(Relation::AtMost, "2n·⌊log n⌋ + 2n", |facts| {
            Some(2.0 * facts.n * (facts.n.log2().floor() + 1.0))
        })],
        example: "ring:4 --ids all --initiators any",
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<Election> {
        Ok(Election { winner: Winner::Any })
    }
}
