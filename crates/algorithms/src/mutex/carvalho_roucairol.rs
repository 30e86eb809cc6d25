//! Carvalho-Roucairol: each pair shares one permit, kept until the other side asks for it.

use super::{Mode, MutualExclusion, PERMISSION_NEEDS, Request, per_entry};
use jeton_core::Relation::{AtMost, OnAverage};
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Node, Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// A node of a complete network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct CarvalhoRoucairol {
    pub(crate) mode: Mode,
    /// The largest stamp that it has seen.
    pub(crate) clock: u64,
    /// The stamp of its own request; 0 while idle.
    stamp: u64,
    /// The neighbours whose permit it does not hold.
    missing: PortSet,
    deferred: PortSet,
}

/// What nodes send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Send me our permit. Carries the request's stamp.
    Request(u64),
    /// The permit of this pair.
    Permit,
}

impl CarvalhoRoucairol {
    /// Whether its own open request comes before the one on `port`.
    pub(crate) fn is_earlier(&self, stamp: u64, port: Port, place: &Place) -> bool {
        self.mode != Mode::Idle && (self.stamp, place.id()) < (stamp, place.neighbour_id(port))
    }

    pub(crate) fn give_permit(&mut self, port: Port, ctx: &mut impl Context<Self>) {
        self.missing.insert(port);
        ctx.send(port, Message::Permit);
    }

    fn try_to_enter(&mut self, ctx: &mut impl Context<Self>) {
        if self.mode == Mode::Waiting && self.missing.is_empty() {
            self.mode.enter(ctx);
        }
    }
}

impl Node for CarvalhoRoucairol {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        let missing = place.ports().filter(|&port| place.neighbour_id(port) < place.id());
        Self { missing: missing.collect(), ..Self::default() }
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match request {
            Request::Acquire => {
                self.mode = Mode::Waiting;
                self.clock += 1;
                self.stamp = self.clock;
                for port in self.missing.iter() {
                    ctx.send(port, Message::Request(self.stamp));
                }
                self.try_to_enter(ctx);
            }
            Request::Release => {
                self.mode = Mode::Idle;
                self.stamp = 0;
                for port in std::mem::take(&mut self.deferred).iter() {
                    self.give_permit(port, ctx);
                }
            }
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Request(stamp) => {
                self.clock = self.clock.max(stamp);
                // A node that entered on kept permits may be inside with the later stamp.
                if self.mode == Mode::Inside || self.is_earlier(stamp, port, ctx) {
                    self.deferred.insert(port);
                } else {
                    self.give_permit(port, ctx);
                    if self.mode == Mode::Waiting {
                        ctx.send(port, Message::Request(self.stamp));
                    }
                }
            }
            Message::Permit => {
                self.missing.remove(port);
                self.try_to_enter(ctx);
            }
        }
    }
}

impl Algorithm for CarvalhoRoucairol {
    const ENTRY: Entry = Entry {
        name: "carvalho-roucairol",
        idea: "Each pair of nodes shares one permit, kept until the other side asks for it. A node \
               enters once it holds all of its permits, so entering twice in a row is free. Stamps \
               settle conflicts, and a waiting node that yields a permit asks for it back.",
        source: "Carvalho and Roucairol, CACM 26(2), 1983",
        needs: PERMISSION_NEEDS,
        ending: Ending::FallsSilent,
        bounds: &[
            Bound::messages(AtMost, "2(n-1) per entry", |f| per_entry(f, 2.0 * (f.n - 1.0))),
            Bound::messages(OnAverage, "n-1 per entry, with order=random", |f| {
                per_entry(f, f.n - 1.0).filter(|_| super::is_random_order(f))
            }),
        ],
        check_requests: Some(2),
        example: "complete:3 --requests 2",
        ..Entry::BLANK
    };
}
