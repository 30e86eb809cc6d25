//! Ricart-Agrawala: ask everyone, and hold back your reply while your own request comes first.

use super::{Mode, MutualExclusion, PERMISSION_NEEDS, Request, per_entry};
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// A node of a complete network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct RicartAgrawala {
    pub(crate) mode: Mode,
    /// The largest stamp that it has seen.
    clock: u64,
    /// The stamp of its own request; 0 while idle.
    pub(crate) stamp: u64,
    /// Replies still to come.
    missing: u32,
    deferred: PortSet,
}

/// What nodes send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// May I enter? Carries the request's stamp.
    Request(u64),
    /// You may, as far as I am concerned.
    Reply,
}

impl RicartAgrawala {
    fn mine_first(&self, stamp: u64, port: Port, place: &Place) -> bool {
        match self.mode {
            Mode::Idle => false,
            Mode::Waiting => (self.stamp, place.id()) < (stamp, place.neighbour_id(port)),
            Mode::Inside => true,
        }
    }

    /// Replies to the request on `port` now or, if `mine_first`, on leaving.
    pub(crate) fn answer(&mut self, port: Port, mine_first: bool, ctx: &mut impl Context<Self>) {
        if mine_first {
            self.deferred.insert(port);
        } else {
            ctx.send(port, Message::Reply);
        }
    }

    fn try_to_enter(&mut self, ctx: &mut impl Context<Self>) {
        if self.mode == Mode::Waiting && self.missing == 0 {
            self.mode.enter(ctx);
        }
    }
}

impl Node for RicartAgrawala {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match request {
            Request::Acquire => {
                self.mode = Mode::Waiting;
                self.clock += 1;
                self.stamp = self.clock;
                self.missing = ctx.degree() as u32;
                ctx.send_all(Message::Request(self.stamp));
                self.try_to_enter(ctx);
            }
            Request::Release => {
                self.mode = Mode::Idle;
                self.stamp = 0;
                for port in std::mem::take(&mut self.deferred).iter() {
                    ctx.send(port, Message::Reply);
                }
            }
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Request(stamp) => {
                self.clock = self.clock.max(stamp);
                self.answer(port, self.mine_first(stamp, port, ctx), ctx);
            }
            Message::Reply => {
                // Only a link that duplicates brings one too many.
                self.missing = self.missing.saturating_sub(1);
                self.try_to_enter(ctx);
            }
        }
    }
}

impl Algorithm for RicartAgrawala {
    const ENTRY: Entry = Entry {
        name: "ricart-agrawala",
        idea: "Ask everyone, and hold back your reply while your own request comes first. Requests \
               are ordered by stamp, then by id. A node enters once all have replied, and on \
               leaving sends the replies that it held back.",
        source: "Ricart and Agrawala, CACM 24(1), 1981",
        needs: PERMISSION_NEEDS,
        ending: Ending::FallsSilent,
        bounds: &[Bound::messages(Exactly, "2(n-1) per entry", |f| {
            per_entry(f, 2.0 * (f.n - 1.0))
        })],
        example: "complete:3 --requests 2",
        ..Entry::BLANK
    };
}
