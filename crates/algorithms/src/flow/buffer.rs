//! The consumer's side, which is the same under every scheme of credits.

use super::{FlowControl, Indication};
use jeton_core::{Context, Node, Port};
use serde::Serialize;
use std::collections::VecDeque;

/// The items that have arrived, and whether the application wants one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Buffer {
    /// Whether a `Consume` is open.
    pub wanted: bool,
    /// Each item with the port that it came from, oldest first.
    pub items: VecDeque<(Port, u64)>,
}

impl Buffer {
    /// Puts `item`, which came from `port`, in a cell.
    pub fn store<N>(&mut self, port: Port, item: u64, ctx: &mut impl Context<N>)
    where
        N: Node<Problem = FlowControl>,
    {
        self.items.push_back((port, item));
        ctx.indicate(Indication::Stored);
    }

    /// Hands over the oldest item if one is wanted, and returns the port that it came from.
    pub fn serve<N>(&mut self, ctx: &mut impl Context<N>) -> Option<Port>
    where
        N: Node<Problem = FlowControl>,
    {
        let (port, item) = self.items.pop_front_if(|_| self.wanted)?;
        self.wanted = false;
        ctx.indicate(Indication::Item { producer: ctx.neighbour_rank(port), item });
        Some(port)
    }
}
