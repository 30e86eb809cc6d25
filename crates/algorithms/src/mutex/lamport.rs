//! Lamport's mutual exclusion: every node keeps a copy of one queue, ordered by logical time.

use super::{Mode, MutualExclusion, PERMISSION_NEEDS, Request, per_entry};
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Id, Needs, Node, Place, Port};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A node of a complete network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Lamport {
    pub(crate) mode: Mode,
    pub(crate) clock: u64,
    /// The open requests that it knows of, as (stamp, id).
    pub(crate) queue: BTreeSet<(u64, Id)>,
    /// How many nodes have replied to its own request.
    pub(crate) replies: usize,
}

/// What nodes send each other. Each carries its sender's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Queue me with this stamp.
    Request(u64),
    /// I have queued you. On a FIFO link, any earlier request of mine has reached you.
    Reply(u64),
    /// Take my request out.
    Released(u64),
}

impl Lamport {
    /// Moves the clock past itself and `stamp`, and reads it.
    pub(crate) fn tick(&mut self, stamp: u64) -> u64 {
        self.clock = self.clock.max(stamp) + 1;
        self.clock
    }

    pub(crate) fn dequeue(&mut self, id: Id) {
        if let Some(&entry) = self.queue.iter().find(|entry| entry.1 == id) {
            self.queue.remove(&entry);
        }
    }

    /// Whether all have replied and its own request heads the queue.
    pub(crate) fn has_its_turn(&self, place: &Place) -> bool {
        self.replies == place.degree()
            && self.queue.first().is_some_and(|head| head.1 == place.id())
    }

    pub(crate) fn try_to_enter(&mut self, ctx: &mut impl Context<Self>) {
        if self.mode == Mode::Waiting && self.has_its_turn(ctx) {
            self.mode.enter(ctx);
        }
    }
}

impl Node for Lamport {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        let now = self.tick(0);
        self.replies = 0;
        match request {
            Request::Acquire => {
                self.mode = Mode::Waiting;
                self.queue.insert((now, ctx.id()));
                ctx.send_all(Message::Request(now));
                self.try_to_enter(ctx);
            }
            Request::Release => {
                self.mode = Mode::Idle;
                self.dequeue(ctx.id());
                ctx.send_all(Message::Released(now));
            }
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Request(stamp) => {
                self.queue.insert((stamp, ctx.neighbour_id(port)));
                ctx.send(port, Message::Reply(self.tick(stamp)));
            }
            Message::Reply(stamp) => {
                self.tick(stamp);
                self.replies += 1;
                self.try_to_enter(ctx);
            }
            Message::Released(stamp) => {
                self.tick(stamp);
                self.dequeue(ctx.neighbour_id(port));
                self.try_to_enter(ctx);
            }
        }
    }
}

impl Algorithm for Lamport {
    const ENTRY: Entry = Entry {
        name: "lamport",
        idea: "Every node keeps a copy of one queue of requests, ordered by logical time. A node \
               enters when its request heads its copy and all have replied: on FIFO links no \
               earlier request can then be on its way. On leaving it tells everyone.",
        source: "Lamport, CACM 21(7), 1978 [L78]",
        needs: Needs { fifo: true, ..PERMISSION_NEEDS },
        ending: Ending::FallsSilent,
        bounds: &[Bound::messages(Exactly, "3(n-1) per entry", |f| {
            per_entry(f, 3.0 * (f.n - 1.0))
        })],
        example: "complete:2 --requests 2",
        ..Entry::BLANK
    };
}
