//! The register of Attiya, Bar-Noy and Dolev, with many writers.
//!
//! An operation queries a quorum for the newest version, then stores a version at a quorum. Any
//! later query meets that quorum. A read stores too, or a later read could miss a write that this
//! one saw before it was complete.

use super::{Read, Register, Request, Written};
use crate::quorum::{PEERS, is_quorum};
use jeton_core::Relation::AtMost;
use jeton_core::{Algorithm, Bound, Context, Durable, Ending, Entry, Initiators, Needs, Node};
use jeton_core::{Place, Port, PortSet};
use serde::{Deserialize, Serialize};

/// A value with its timestamp. Versions compare by number, then by writer.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Version {
    /// One more than the newest that its write found.
    pub number: u64,
    /// The rank of the node that wrote it.
    pub writer: usize,
    /// The value.
    pub value: u64,
}

/// A node, which holds a copy and may be a client.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Abd {
    pub(crate) stable: Stable,
    pub(crate) phase: Phase,
}

/// What survives a restart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stable {
    copy: Version,
    /// The number of its latest operation. Replies name it, so that late ones do not count.
    pub operation: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Phase {
    #[default]
    Idle,
    Querying {
        request: Request,
        votes: PortSet,
        newest: Version,
    },
    Storing {
        request: Request,
        votes: PortSet,
        version: Version,
    },
}

/// What nodes send each other. Each begins with the number of its operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Asks for the receiver's copy.
    Query(u64),
    /// That copy.
    Answer(u64, Version),
    /// Keep this, unless the copy is newer.
    Store(u64, Version),
    /// The sender's copy is now at least that new.
    Stored(u64),
}

impl Abd {
    fn count_votes(&mut self, ctx: &mut impl Context<Self>) {
        if let Phase::Querying { request, ref votes, newest } = self.phase
            && is_quorum(votes, ctx)
        {
            let version = match request {
                Request::Read => newest,
                Request::Write(value) => {
                    Version { number: newest.number + 1, writer: ctx.rank(), value }
                }
            };
            self.stable.copy = version.max(self.stable.copy);
            self.phase = Phase::Storing { request, votes: PortSet::default(), version };
            ctx.send_all(Message::Store(self.stable.operation, version));
        }
        if let Phase::Storing { request, ref votes, version } = self.phase
            && is_quorum(votes, ctx)
        {
            self.phase = Phase::Idle;
            ctx.indicate(if request == Request::Read { Read(version.value) } else { Written });
        }
    }
}

impl Node for Abd {
    type Problem = Register;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        self.stable.operation += 1;
        self.phase =
            Phase::Querying { request, votes: PortSet::default(), newest: self.stable.copy };
        ctx.send_all(Message::Query(self.stable.operation));
        self.count_votes(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        let Stable { copy, operation: latest } = self.stable;
        match (message, &mut self.phase) {
            (Message::Query(operation), _) => ctx.send(port, Message::Answer(operation, copy)),
            (Message::Answer(operation, version), Phase::Querying { votes, newest, .. })
                if operation == latest =>
            {
                *newest = version.max(*newest);
                votes.insert(port);
                self.count_votes(ctx);
            }
            (Message::Store(operation, version), _) => {
                self.stable.copy = version.max(copy);
                ctx.send(port, Message::Stored(operation));
            }
            (Message::Stored(operation), Phase::Storing { votes, .. }) if operation == latest => {
                votes.insert(port);
                self.count_votes(ctx);
            }
            (Message::Answer(..) | Message::Stored(_), _) => {}
        }
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        Some(&mut self.stable)
    }
}

impl Algorithm for Abd {
    const ENTRY: Entry = Entry {
        name: "abd",
        idea: "Each operation asks a majority for the newest version, then stores a version at a \
               majority. A write stores a newer one, and a read the one that it found. An \
               operation takes at most 4 delays, if a majority lives.",
        source: "Attiya, Bar-Noy and Dolev, JACM 42(1), 1995; Lynch and Shvartsman, FTCS 1997",
        needs: Needs { initiators: Initiators::None, ..PEERS },
        ending: Ending::FallsSilent,
        tolerates_crashes: true,
        bounds: &[Bound::messages(AtMost, "4(n-1) for each operation", |f| {
            Some(4.0 * (f.n - 1.0) * f.served("operations")?)
        })],
        example: "complete:3 --channels unordered",
        ..Entry::BLANK
    };
}
