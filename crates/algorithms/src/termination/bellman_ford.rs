//! Asynchronous Bellman-Ford: a node that finds a shorter path tells its neighbours.

use super::{Reached, ShortestPaths};
use crate::weight::Weight;
use jeton_core::Port;
use jeton_core::Relation::AtLeast;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Initiators, Knows, Needs, Node, Place};
use serde::{Deserialize, Serialize};

/// A node of any network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct BellmanFord {
    distance: Option<Weight>,
}

/// The sender's new distance from the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Distance(pub Weight);

impl BellmanFord {
    fn offer(&mut self, distance: Weight, parent: Option<Port>, ctx: &mut impl Context<Self>) {
        if self.distance.is_none_or(|known| distance < known) {
            self.distance = Some(distance);
            ctx.indicate(Reached { distance, parent });
            ctx.send_all_but(parent, Distance(distance));
        }
    }
}

impl Node for BellmanFord {
    type Problem = ShortestPaths;
    type Message = Distance;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.offer(0.0.into(), None, ctx);
    }

    fn receive(&mut self, port: Port, Distance(theirs): Distance, ctx: &mut impl Context<Self>) {
        self.offer(theirs + ctx.weight(port), Some(port), ctx);
    }
}

impl Algorithm for BellmanFord {
    const ENTRY: Entry = Entry {
        name: "bellman-ford",
        idea: "A node that finds a shorter path from the initiator tells its neighbours. No node \
               can tell that its distance is final, so it needs a termination detector to halt. \
               The worst schedule costs a number of messages exponential in n.",
        source: "Chandy and Misra, CACM 25(11), 1982",
        needs: Needs {
            initiators: Initiators::One,
            ids: false,
            knows: Knows::WEIGHTS,
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        bounds: &[Bound::messages(AtLeast, "2m - n + 1", |f| Some(2.0 * f.m - f.n + 1.0))],
        example: "all:3 --draw-weights all --initiators any --channels unordered",
        ..Entry::BLANK
    };
}
