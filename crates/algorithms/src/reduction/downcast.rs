//! Broadcast over a tree.

use super::{Broadcast, Learnt, Sequel};
use crate::tree::{Joined, SpanningTree};
use jeton_core::{Context, Id, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// The root sends its id down the tree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Downcast {
    children: PortSet,
}

/// The root's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Down(pub Id);

impl Downcast {
    fn pass_on(&self, id: Id, ctx: &mut impl Context<Self>) {
        self.children.iter().for_each(|child| ctx.send(child, Down(id)));
        ctx.indicate(Learnt::Value(id));
        ctx.halt();
    }
}

impl Node for Downcast {
    type Problem = Broadcast;
    type Message = Down;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.pass_on(ctx.id(), ctx);
    }

    fn receive(&mut self, _: Port, Down(id): Down, ctx: &mut impl Context<Self>) {
        self.pass_on(id, ctx);
    }
}

impl Sequel<SpanningTree> for Downcast {
    const PART: &'static str = "downcast";

    fn learn(&mut self, Joined { parent, children }: &Joined, _: &Place) -> bool {
        self.children.clone_from(children);
        parent.is_none()
    }
}
