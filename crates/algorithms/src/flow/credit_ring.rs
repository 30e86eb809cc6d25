//! The credit ring: a token takes the free cells round the producers, so none lies idle.

use super::{Buffer, CONSUMER, CREDITS_CONSERVED, FlowControl, Indication, Request};
use super::{conserved, settings};
use crate::application::port_to;
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Id, Initiators, Invariant, Knows};
use jeton_core::{Measure, Needs, Node, Param, Params, Place, Port, Result, Scenario, Snapshot};
use jeton_core::{Topology, refuse};
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, sync::Arc};

/// A node's role.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum CreditRing {
    /// Any node but the first.
    Producer(Producer),
    /// The first node.
    Consumer(Consumer),
}

/// A producer. It stores no credit: it sends at once on those that it takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Producer {
    pub(crate) outbox: VecDeque<u64>,
    pub(crate) pending: Option<u64>,
}

/// The consumer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Consumer {
    buffer: Buffer,
    /// Cells freed since the token last left.
    freed: u32,
    pub(crate) held: Option<Token>,
}

/// What goes round the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Token {
    /// Free cells.
    pub credits: u32,
    /// A producer that went without, for which the last credit is reserved.
    pub owed: Option<Id>,
}

/// What travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// To the next node of the ring.
    Token(Token),
    /// An item, straight to the consumer.
    Data(u64),
}

/// The ring's settings.
#[derive(Clone, Debug)]
pub struct Sizes {
    buffer: u32,
    outboxes: Arc<[u32]>,
    threshold: u32,
}

impl Params for Sizes {
    fn read(scenario: &Scenario) -> Result<Self> {
        let buffer = settings::capacity(scenario, None)?;
        let outboxes = settings::for_each_producer(scenario, "outbox")?;
        let outboxes = outboxes.unwrap_or_else(|| vec![1; settings::producers(scenario)]);
        if outboxes.contains(&0) {
            refuse!("--param outbox: each producer's outbox needs at least one cell");
        }
        Ok(Self { buffer, outboxes: outboxes.into(), threshold: scenario.param("threshold")? })
    }
}

impl Token {
    /// Takes up to `need` credits for the producer `me`, and returns how many it got.
    pub(crate) fn take(&mut self, need: usize, me: Id) -> usize {
        let reserved = u32::from(self.owed.is_some_and(|owed| owed != me));
        let taken = need.min(self.credits.saturating_sub(reserved) as usize);
        self.credits -= taken as u32;
        // A producer that got anything may not mark, so the mark moves on round the ring.
        if taken > 0 {
            self.owed.take_if(|owed| *owed == me);
        } else if need > 0 {
            self.owed.get_or_insert(me);
        }
        taken
    }

    fn pass(self, ctx: &mut impl Context<CreditRing>) {
        ctx.send(port_to(ctx, (ctx.rank() + 1) % ctx.n()), Message::Token(self));
    }
}

impl Producer {
    fn admit(&mut self, ctx: &mut impl Context<CreditRing>) {
        let has_room = self.outbox.len() < ctx.params().outboxes[ctx.rank() - 1] as usize;
        if let Some(item) = self.pending.take_if(|_| has_room) {
            self.outbox.push_back(item);
            ctx.indicate(Indication::Accepted);
        }
    }

    /// Passes `token` on, and sends an item for each credit `taken` from it.
    pub(crate) fn spend(&mut self, taken: usize, token: Token, ctx: &mut impl Context<CreditRing>) {
        token.pass(ctx);
        for item in self.outbox.drain(..taken) {
            ctx.send(port_to(ctx, CONSUMER), Message::Data(item));
        }
        self.admit(ctx);
    }
}

impl Consumer {
    fn serve(&mut self, ctx: &mut impl Context<CreditRing>) {
        if self.buffer.serve(ctx).is_some() {
            self.freed += 1;
            self.launch(ctx);
        }
    }

    fn launch(&mut self, ctx: &mut impl Context<CreditRing>) {
        let threshold = ctx.params().threshold;
        if let Some(mut token) = self.held.take_if(|held| held.credits + self.freed >= threshold) {
            token.credits += std::mem::take(&mut self.freed);
            token.pass(ctx);
        }
    }
}

impl Node for CreditRing {
    type Problem = FlowControl;
    type Message = Message;
    type Params = Sizes;

    fn new(place: &Place, sizes: &Sizes) -> Self {
        if place.rank() != CONSUMER {
            return Self::Producer(Producer::default());
        }
        let held = Some(Token { credits: sizes.buffer, owed: None });
        Self::Consumer(Consumer { buffer: Buffer::default(), freed: 0, held })
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if let Self::Consumer(consumer) = self {
            consumer.launch(ctx);
        }
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match (self, request) {
            (Self::Producer(producer), Request::Produce(item)) => {
                producer.pending = Some(item);
                producer.admit(ctx);
            }
            (Self::Consumer(consumer), Request::Consume) => {
                consumer.buffer.wanted = true;
                consumer.serve(ctx);
            }
            _ => panic!("the first node consumes and the others produce"),
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match (self, message) {
            (Self::Producer(producer), Message::Token(mut token)) => {
                let taken = token.take(producer.outbox.len(), ctx.id());
                producer.spend(taken, token, ctx);
            }
            (Self::Consumer(consumer), Message::Token(token)) => {
                consumer.held = Some(token);
                consumer.launch(ctx);
            }
            (Self::Consumer(consumer), Message::Data(item)) => {
                consumer.buffer.store(port, item, ctx);
                consumer.serve(ctx);
            }
            (Self::Producer(_), Message::Data(_)) => panic!("an item reached a producer"),
        }
    }
}

/// The setting of every form of the ring.
pub(crate) const THRESHOLD: Param = Param::new(
    "threshold",
    "0",
    "the consumer keeps the token until it carries so many credits; at most the buffer",
);

impl Algorithm for CreditRing {
    const ENTRY: Entry = Entry {
        name: "credit-ring",
        idea: "A token takes the buffer's free cells round a ring of producers, so none lies idle \
               in a fixed share. Each producer takes what its outbox needs and sends straight to \
               the consumer. One that gets nothing marks the token, which reserves the last credit \
               for it. A lap costs n messages, even when nobody produces.",
        source: "El Haddad, La Communication (lecture), with a mark added against starvation",
        needs: Needs {
            topology: Topology::Complete,
            initiators: Initiators::First,
            fifo: true,
            knows: Knows::RANK.union(Knows::SIZE),
            ..Needs::NOTHING
        },
        ending: Ending::Forever,
        params: &[
            Param {
                check_default: Some("1"),
                ..Param::new("outbox", "4", "cells in each producer's outbox, or a list: 2,1,2")
            },
            THRESHOLD,
        ],
        bounds: &[Bound {
            measure: Measure::Kind("Data"),
            relation: Exactly,
            formula: "1 per item",
            value: |f| f.served("items"),
        }],
        check_requests: None,
        example: "complete:3 --param buffer=1",
        ..Entry::BLANK
    };
    const INVARIANTS: &'static [Invariant<Self>] =
        &[Invariant { property: CREDITS_CONSERVED, check: count_credits }];
}

fn count_credits(state: &Snapshot<CreditRing>) -> Result<(), String> {
    let CreditRing::Consumer(Consumer { buffer, freed, held }) = state.nodes[CONSUMER] else {
        unreachable!("the first node consumes")
    };
    let at_home = u64::from(freed + held.map_or(0, |token| token.credits));
    let in_transit = state.in_transit.iter().map(|sent| match sent.message {
        Message::Token(token) => u64::from(token.credits),
        Message::Data(_) => 1,
    });
    conserved(at_home + buffer.items.len() as u64 + in_transit.sum::<u64>(), state.params.buffer)
}
