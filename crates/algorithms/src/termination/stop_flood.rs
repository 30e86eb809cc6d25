//! The stop flood: one node's knowledge of the end becomes a halt everywhere.

use super::{Announcement, Termination};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::Scenario;
use jeton_core::{Algorithm, Bound, Context, Entry, Indication, Needs, Node, Place, Port, Result};
use serde::{Deserialize, Serialize};

/// A node of the flood, alone or as the last part of a detector.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct StopFlood {
    told: bool,
    stops: u32,
}

/// The message of the flood when it runs alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stop;

/// What the flood costs a detector.
pub(super) const STOPS: Bound = Bound::kind("Stop", Exactly, "2m", |f| Some(2.0 * f.m));

/// A node that can announce termination.
pub trait Announcer: Node<Problem: jeton_core::Problem<Indication: From<Announcement>>> {}
impl<N: Node<Problem: jeton_core::Problem<Indication: From<Announcement>>>> Announcer for N {}

impl StopFlood {
    /// The node knows that it is over. It says `stop` once to each neighbour, and halts when they
    /// have all said so too, since nothing more can then reach it.
    pub fn announce<N: Announcer>(&mut self, stop: N::Message, ctx: &mut impl Context<N>) {
        self.tell(stop, ctx);
        if self.stops as usize == ctx.degree() {
            ctx.halt();
        }
    }

    /// A neighbour has said `stop`.
    pub fn hear<N: Announcer>(&mut self, stop: N::Message, ctx: &mut impl Context<N>) {
        self.stops += 1;
        self.announce(stop, ctx);
    }

    pub(crate) fn tell<N: Announcer>(&mut self, stop: N::Message, ctx: &mut impl Context<N>) {
        if !self.told {
            self.told = true;
            ctx.indicate(Indication::<N>::from(Announcement::Terminated));
            ctx.send_all(stop);
        }
    }
}

impl Node for StopFlood {
    type Problem = Termination;
    type Message = Stop;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.announce(Stop, ctx);
    }

    fn receive(&mut self, _: Port, stop: Stop, ctx: &mut impl Context<Self>) {
        self.hear(stop, ctx);
    }
}

impl Algorithm for StopFlood {
    const ENTRY: Entry = Entry {
        name: "stop-flood",
        idea: "One node's knowledge of the end becomes a halt everywhere. A node that knows says \
               stop to each neighbour, and halts once they have all said it too. Every detector \
               ends with this flood.",
        source: "Butelle, Algorithmes distribués, 2022",
        needs: Needs { ids: false, ..Needs::NOTHING },
        bounds: &[
            Bound::messages(Exactly, "2m", |f| Some(2.0 * f.m)),
            Bound::time(AtMost, "ecc + 1", |f| Some(f.eccentricity() + 1.0)),
        ],
        example: "all:4 --initiators any --channels unordered",
        ..Entry::BLANK
    };

    fn problem(_: &Scenario) -> Result<Termination> {
        Ok(Termination::known())
    }
}
