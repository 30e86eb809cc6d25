//! Fixed credits: each producer owns some cells of the buffer, and gets each back once it is free.

use super::{Buffer, CONSUMER, CREDITS_CONSERVED, FlowControl, Indication, Request};
use super::{conserved, settings};
use crate::application::port_to;
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Initiators, Invariant, Knows, Needs};
use jeton_core::{Node, Param, Params, Place, Port, Result, Scenario, Snapshot, Topology, refuse};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// One producer, which owns the whole buffer.
pub type ProducerConsumer = Credits<false>;
/// Several producers, which split the buffer once and for all.
pub type StaticCredits = Credits<true>;

/// A node's role. The code is the same for one producer and for `SEVERAL`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Credits<const SEVERAL: bool> {
    /// Any node but the first.
    Producer {
        /// Its cells that it knows to be free.
        credits: u32,
        /// The item that waits for a credit.
        pending: Option<u64>,
    },
    /// The first node.
    Consumer(Buffer),
}

/// What travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// An item, for which a cell is free.
    Data(u64),
    /// One of the producer's cells is free again.
    Credit,
}

/// The cells of each producer, in order.
#[derive(Clone, Debug)]
pub struct Shares(Arc<[u32]>);

impl Params for Shares {
    fn read(scenario: &Scenario) -> Result<Self> {
        crate::application::need_two_nodes(scenario, "flow control")?;
        let given = settings::for_each_producer(scenario, "shares")?;
        let cells = settings::capacity(scenario, given.as_deref())?;
        let producers = settings::producers(scenario);
        let (each, spare) = (cells / producers as u32, cells % producers as u32);
        let even = || (0..producers as u32).map(|index| each + u32::from(index < spare)).collect();
        Ok(Self(given.unwrap_or_else(even).into()))
    }
}

impl<const SEVERAL: bool> Credits<SEVERAL> {
    /// Sends the pending item if there is a credit, or serves the consumer if there is an item.
    fn proceed(&mut self, ctx: &mut impl Context<Self>) {
        match self {
            Self::Producer { credits, pending } => {
                if let Some(item) = pending.take_if(|_| *credits > 0) {
                    *credits -= 1;
                    ctx.send(port_to(ctx, CONSUMER), Message::Data(item));
                    ctx.indicate(Indication::Accepted);
                }
            }
            Self::Consumer(buffer) => {
                if let Some(producer) = buffer.serve(ctx) {
                    ctx.send(producer, Message::Credit);
                }
            }
        }
    }

    fn count_credits(state: &Snapshot<Self>) -> Result<(), String> {
        let held = state.nodes.iter().map(|node| match node {
            Self::Producer { credits, .. } => u64::from(*credits),
            Self::Consumer(buffer) => buffer.items.len() as u64,
        });
        conserved(held.sum::<u64>() + state.in_transit.len() as u64, state.params.0.iter().sum())
    }
}

impl<const SEVERAL: bool> Node for Credits<SEVERAL> {
    type Problem = FlowControl;
    type Message = Message;
    type Params = Shares;

    fn new(place: &Place, shares: &Shares) -> Self {
        match place.rank() {
            CONSUMER => Self::Consumer(Buffer::default()),
            rank => Self::Producer { credits: shares.0[rank - 1], pending: None },
        }
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match (&mut *self, request) {
            (Self::Producer { pending, .. }, Request::Produce(item)) => *pending = Some(item),
            (Self::Consumer(buffer), Request::Consume) => buffer.wanted = true,
            _ => panic!("the first node consumes and the others produce"),
        }
        self.proceed(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match (&mut *self, message) {
            (Self::Producer { credits, .. }, Message::Credit) => *credits += 1,
            (Self::Consumer(buffer), Message::Data(item)) => buffer.store(port, item, ctx),
            (_, Message::Credit | Message::Data(_)) => panic!("{message:?} went the wrong way"),
        }
        self.proceed(ctx);
    }
}

impl Algorithm for ProducerConsumer {
    const ENTRY: Entry = Entry {
        name: "producer-consumer",
        idea: "A producer sends only when it holds a credit for a free cell of the consumer's \
               buffer. It starts with one for each cell, and gets one back for each item consumed.",
        source: "El Haddad, La Communication (lecture)",
        needs: Needs {
            topology: Topology::Star,
            initiators: Initiators::None,
            fifo: true,
            ids: false,
            knows: Knows::RANK,
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        bounds: &[Bound::messages(Exactly, "2 per item", |f| Some(2.0 * f.served("items")?))],
        check_requests: None,
        example: "path:2 --param buffer=3",
        ..Entry::BLANK
    };
    const INVARIANTS: &'static [Invariant<Self>] =
        &[Invariant { property: CREDITS_CONSERVED, check: Self::count_credits }];

    fn problem(scenario: &Scenario) -> Result<FlowControl> {
        if scenario.nodes() != 2 {
            refuse!(
                "producer-consumer runs on two nodes, such as path:2; static-credits takes more"
            );
        }
        FlowControl::new(scenario)
    }
}

impl Algorithm for StaticCredits {
    const ENTRY: Entry = Entry {
        name: "static-credits",
        idea: "Several producers split the consumer's buffer once and for all. Each runs \
               producer-consumer on its share, so it blocks when that is full, however empty the \
               rest. Every share needs at least one cell.",
        params: &[Param::optional(
            "shares",
            "each producer's cells, such as 2,1,1; by default an even split of the buffer",
        )],
        example: "star:3",
        ..ProducerConsumer::ENTRY
    };
    const INVARIANTS: &'static [Invariant<Self>] =
        &[Invariant { property: CREDITS_CONSERVED, check: Self::count_credits }];

    fn problem(scenario: &Scenario) -> Result<FlowControl> {
        FlowControl::with_capacity(scenario, Shares::read(scenario)?.0.iter().sum())
    }
}
