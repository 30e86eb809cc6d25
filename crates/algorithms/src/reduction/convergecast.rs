//! An extremum over a tree.

use super::{Extremum, Learnt, Query, Sequel};
use crate::tree::{Joined, SpanningTree};
use jeton_core::{Context, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// Values flow up to the root, which sends the best one down.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Convergecast {
    parent: Option<Port>,
    children: PortSet,
    /// Children that have not reported.
    waiting: u32,
    best: i64,
}

/// What crosses each link of the tree, once each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The extremum of the sender's subtree.
    Up(i64),
    /// The extremum of all.
    Down(i64),
}

impl Convergecast {
    fn report_if_complete(&self, ctx: &mut impl Context<Self>) {
        match self.parent {
            _ if self.waiting > 0 => {}
            Some(parent) => ctx.send(parent, Message::Up(self.best)),
            None => self.tell_all(self.best, ctx),
        }
    }

    fn tell_all(&self, extremum: i64, ctx: &mut impl Context<Self>) {
        self.children.iter().for_each(|child| ctx.send(child, Message::Down(extremum)));
        ctx.indicate(Learnt::Value(extremum));
        ctx.halt();
    }
}

impl Node for Convergecast {
    type Problem = Extremum;
    type Message = Message;
    type Params = Query;

    fn new(place: &Place, query: &Query) -> Self {
        Self { parent: None, children: PortSet::default(), waiting: 0, best: query.value(place) }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.report_if_complete(ctx);
    }

    fn receive(&mut self, _: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Up(value) => {
                self.best = ctx.params().better(self.best, value);
                self.waiting -= 1;
                self.report_if_complete(ctx);
            }
            Message::Down(extremum) => self.tell_all(extremum, ctx),
        }
    }
}

impl Sequel<SpanningTree> for Convergecast {
    const PART: &'static str = "convergecast";

    fn learn(&mut self, Joined { parent, children }: &Joined, _: &Place) -> bool {
        (self.parent, self.waiting) = (*parent, children.len() as u32);
        self.children.clone_from(children);
        true
    }
}
