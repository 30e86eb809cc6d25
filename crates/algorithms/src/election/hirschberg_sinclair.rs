//! Hirschberg-Sinclair: candidates probe twice as far each phase, until one gets all the way round.

use super::{Elected, Election};
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::Topology;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Id, Needs, Node, Place, Port};
use serde::{Deserialize, Serialize};

/// A node, which stands as soon as it wakes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct HirschbergSinclair {
    awake: bool,
    phase: u8,
    replies: u8,
    /// Own probes that went all the way round.
    home: u8,
}

/// What travels on the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// A candidate looks for a larger id within 2^phase hops.
    Probe {
        /// The candidate.
        id: Id,
        /// Its phase.
        phase: u8,
        /// The hops made so far.
        hops: u32,
    },
    /// This candidate's probe met no larger id.
    Reply(Id),
    /// The winner's id.
    Fin(Id),
}

impl HirschbergSinclair {
    fn probe(&self, ctx: &mut impl Context<Self>) {
        ctx.send_all(Message::Probe { id: ctx.id(), phase: self.phase, hops: 1 });
    }
}

impl Node for HirschbergSinclair {
    type Problem = Election;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if !self.awake {
            self.awake = true;
            self.probe(ctx);
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.start(ctx);
        match message {
            Message::Probe { id, .. } if id == ctx.id() => {
                self.home += 1;
                if self.home == 2 {
                    ctx.send(Port::new(0), Message::Fin(id));
                }
            }
            Message::Probe { id, .. } if id < ctx.id() => {}
            Message::Probe { id, phase, hops } if u64::from(hops) < 1 << phase => {
                ctx.send(port.other(), Message::Probe { id, phase, hops: hops + 1 });
            }
            Message::Probe { id, .. } => ctx.send(port, Message::Reply(id)),
            Message::Reply(id) if id != ctx.id() => ctx.send(port.other(), message),
            Message::Reply(_) => {
                self.replies += 1;
                if self.replies == 2 {
                    self.replies = 0;
                    self.phase += 1;
                    self.probe(ctx);
                }
            }
            // No halt: a slow loser's probe can still arrive.
            Message::Fin(leader) => {
                ctx.indicate(Elected(leader));
                if leader != ctx.id() {
                    ctx.send(port.other(), message);
                }
            }
        }
    }
}

impl Algorithm for HirschbergSinclair {
    const ENTRY: Entry = Entry {
        name: "hirschberg-sinclair",
        idea: "Candidates probe twice as far each phase, until one gets all the way round. A \
               larger id swallows a probe; otherwise it turns back at its range, and two replies \
               open the next phase. The largest id wins. Nodes decide but do not halt, because a \
               loser's probe can trail the announcement.",
        source: "Hirschberg and Sinclair, CACM 23(11), 1980",
        needs: Needs { topology: Topology::Ring, ..Needs::NOTHING },
        ending: Ending::FallsSilent,
        bounds: &[
            Bound::messages(AtMost, "8n(1 + ⌈log₂n⌉) + n", |f| {
                Some(8.0 * f.n * (1.0 + f.n.log2().ceil()) + f.n)
            }),
            Bound::time(Exactly, "2(2^⌈log₂n⌉ - 1) + 2n", |f| {
                let time = 2.0 * (f.n.log2().ceil().exp2() - 1.0) + 2.0 * f.n;
                (f.conditions.unit_delays && f.k == f.n).then_some(time)
            }),
        ],
        example: "ring:3 --ids all --initiators any --channels unordered",
        ..Entry::BLANK
    };
}
