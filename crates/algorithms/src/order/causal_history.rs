//! Causal delivery by histories: a message brings along every message that precedes it.

use super::{DELIVERY, Indication, Order, Request};
use crate::application::port_to;
use jeton_core::{Algorithm, Context, Entry, Node, Place, Port};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// One message of a history. Nodes are ranks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Letter<M> {
    /// Who sent it.
    pub from: usize,
    /// How many that node had sent before.
    pub number: u64,
    /// Whom it is for.
    pub to: usize,
    /// What it says.
    pub message: M,
}

/// What travels: a new letter, last, after all that precede it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct History<M>(pub Vec<Letter<M>>);

/// Every letter that a node knows of, each after those that precede it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Known<M> {
    letters: Vec<Letter<M>>,
    /// How many there are of each sender: always that sender's first ones.
    #[serde(skip)]
    counts: BTreeMap<usize, u64>,
}

impl<M> Default for Known<M> {
    fn default() -> Self {
        Self { letters: Vec::new(), counts: BTreeMap::new() }
    }
}

impl<M: Clone> Known<M> {
    /// The history with which the node `me` sends `message` to the node `to`.
    pub fn send(&mut self, me: usize, to: usize, message: M) -> History<M> {
        let number = self.counts.get(&me).copied().unwrap_or(0);
        self.learn(Letter { from: me, number, to, message });
        History(self.letters.clone())
    }

    /// Takes in the next letter of a history, and returns it if it is new.
    pub fn learn(&mut self, letter: Letter<M>) -> Option<&Letter<M>> {
        let count = self.counts.entry(letter.from).or_default();
        if letter.number < *count {
            return None;
        }
        *count += 1;
        self.letters.push(letter);
        self.letters.last()
    }
}

/// A node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct CausalHistory(pub(crate) Known<u64>);

impl CausalHistory {
    /// Delivers the letters for this node that are new to it, whoever brought them.
    pub(crate) fn read(&mut self, History(letters): History<u64>, ctx: &mut impl Context<Self>) {
        for letter in letters {
            if let Some(new) = self.0.learn(letter).filter(|new| new.to == ctx.rank()) {
                ctx.indicate(Indication::Deliver { from: new.from, item: new.message });
            }
        }
    }
}

impl Node for CausalHistory {
    type Problem = Order;
    type Message = History<u64>;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self(Known::default())
    }

    fn request(&mut self, Request::Send { to, item }: Request, ctx: &mut impl Context<Self>) {
        ctx.send(port_to(ctx, to), self.0.send(ctx.rank(), to, item));
    }

    fn receive(&mut self, _: Port, history: History<u64>, ctx: &mut impl Context<Self>) {
        self.read(history, ctx);
    }
}

impl Algorithm for CausalHistory {
    const ENTRY: Entry = Entry {
        name: "causal-history",
        idea: "Each message brings along all the messages that precede it. The receiver delivers \
               those meant for it that it had not seen, so nothing ever waits, but messages grow \
               without bound.",
        source: "Birman and Joseph, ACM TOCS 5(1), 1987",
        example: "complete:3 --param to=later --channels unordered",
        ..DELIVERY
    };
}
