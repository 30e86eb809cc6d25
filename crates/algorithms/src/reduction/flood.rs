//! Broadcast by flooding.

use super::{Broadcast, Learnt};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Entry, Id, Initiators, Needs, Node, Place, Port};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Flood {
    informed: bool,
    copies: u32,
}

/// The initiator's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct News(pub Id);

impl Flood {
    fn spread(&mut self, id: Id, ctx: &mut impl Context<Self>) {
        if !self.informed {
            self.informed = true;
            ctx.indicate(Learnt::Value(id));
            ctx.send_all(News(id));
        }
        if self.copies as usize == ctx.degree() {
            ctx.halt();
        }
    }
}

impl Node for Flood {
    type Problem = Broadcast;
    type Message = News;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.spread(ctx.id(), ctx);
    }

    fn receive(&mut self, _: Port, News(id): News, ctx: &mut impl Context<Self>) {
        self.copies += 1;
        self.spread(id, ctx);
    }
}

impl Algorithm for Flood {
    const ENTRY: Entry = Entry {
        name: "flood",
        idea: "The initiator's id floods the network. A node passes its first copy on over every \
               link, and halts when each link has brought one.",
        source: "Segall, IEEE Transactions on Information Theory 29(1), 1983",
        needs: Needs { initiators: Initiators::One, ids: false, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "2m", |f| Some(2.0 * f.m)),
            Bound::time(AtMost, "ecc + 1", |f| Some(f.eccentricity() + 1.0)),
        ],
        example: "all:4 --initiators any",
        ..Entry::BLANK
    };
}
