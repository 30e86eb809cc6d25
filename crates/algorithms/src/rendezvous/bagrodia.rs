//! Bagrodia's rendezvous: ids break the symmetry, and a token for each pair stops repeated asking.

use super::{Indication, Rendezvous, Request};
use crate::application::port_to;
use jeton_core::Relation::{AtLeast, Exactly};
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Initiators, Invariant, Knows, Needs};
use jeton_core::{Node, Place, Port, PortSet, Property, Result, Snapshot, Topology};
use serde::{Deserialize, Serialize};

/// What keeps two nodes from asking each other at once.
pub const ONE_TOKEN_PER_PAIR: Property = Property::safety(
    "one token per pair",
    "Each pair's token is at one of the two nodes, or in one Req between them.",
);

/// Where a node stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Mode {
    /// It has no call open.
    Idle,
    /// It has nobody left to ask, and waits to be asked.
    Seeking,
    /// It awaits the answer to its Req.
    Asking,
}

/// One node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Bagrodia {
    pub(crate) mode: Mode,
    pub(crate) wanted: PortSet,
    /// What its open call offers.
    pub(crate) item: u64,
    /// The nodes that it may ask.
    pub(crate) tokens: PortSet,
    /// The asker that it keeps waiting, with that node's item.
    pub(crate) delayed: Option<(Port, u64)>,
}

/// What travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Will you meet me, for this item? It carries the pair's token.
    Req(u64),
    /// Yes, and here is mine.
    Ack(u64),
    /// No.
    Rej,
}

impl Bagrodia {
    /// Opens the call `request`.
    pub(crate) fn open(&mut self, Request::Meet { partners, item }: Request, place: &Place) {
        self.wanted = partners.into_iter().map(|rank| port_to(place, rank)).collect();
        (self.item, self.mode) = (item, Mode::Seeking);
    }

    /// The first wanted node whose token is here.
    pub(crate) fn candidate(&self) -> Option<Port> {
        self.wanted.iter().find(|&port| self.tokens.contains(port))
    }

    /// Asks a candidate, if there is one.
    pub(crate) fn seek(&mut self, ctx: &mut impl Context<Self>) {
        self.mode = Mode::Seeking;
        if let Some(port) = self.candidate() {
            self.tokens.remove(port);
            self.mode = Mode::Asking;
            ctx.send(port, Message::Req(self.item));
        }
    }

    fn accept(&mut self, port: Port, item: u64, ctx: &mut impl Context<Self>) {
        ctx.send(port, Message::Ack(self.item));
        self.met(port, item, ctx);
    }

    /// Closes the call.
    pub(crate) fn met<N>(&mut self, port: Port, item: u64, ctx: &mut impl Context<N>)
    where
        N: Node<Problem = Rendezvous>,
    {
        (self.mode, self.wanted, self.item) = (Mode::Idle, PortSet::default(), 0);
        ctx.indicate(Indication::Met { partner: ctx.neighbour_rank(port), item });
    }
}

impl Node for Bagrodia {
    type Problem = Rendezvous;
    type Message = Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        let tokens = place.ports().filter(|&port| place.neighbour_id(port) < place.id()).collect();
        Self { mode: Mode::Idle, wanted: PortSet::default(), item: 0, tokens, delayed: None }
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        self.open(request, ctx);
        self.seek(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Req(item) => {
                self.tokens.insert(port);
                if !self.wanted.contains(port) {
                    ctx.send(port, Message::Rej);
                } else if self.mode == Mode::Seeking {
                    self.accept(port, item, ctx);
                } else if self.delayed.is_some() || ctx.neighbour_id(port) < ctx.id() {
                    ctx.send(port, Message::Rej);
                } else {
                    // Only a larger id is kept waiting, so the waits cannot close a circle.
                    self.delayed = Some((port, item));
                }
            }
            Message::Ack(item) => {
                if let Some((delayed, _)) = self.delayed.take() {
                    ctx.send(delayed, Message::Rej);
                }
                self.met(port, item, ctx);
            }
            Message::Rej => match self.delayed.take() {
                Some((delayed, item)) => self.accept(delayed, item, ctx),
                None => self.seek(ctx),
            },
        }
    }
}

impl Algorithm for Bagrodia {
    const ENTRY: Entry = Entry {
        name: "rendezvous",
        idea: "A node meets one of the partners that it names, by asking them one at a time. Each \
               pair has one token, which travels with the question, so nobody is asked twice in a \
               row. While it awaits an answer, a node keeps one asker with a larger id waiting and \
               refuses the others, which rules out both deadlock and livelock.",
        source: "Bagrodia, ACM TOPLAS 11(4), 1989",
        needs: Needs {
            topology: Topology::Complete,
            initiators: Initiators::None,
            knows: Knows::RANK.union(Knows::NEIGHBOURS),
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        bounds: &[
            Bound::messages(Exactly, "2 per Req", |f| Some(2.0 * f.sent("Req"))),
            Bound::messages(AtLeast, "2 per meeting", |f| Some(2.0 * f.outcome("meetings")?)),
        ],
        check_requests: None,
        example: "complete:3",
        ..Entry::BLANK
    };
    const INVARIANTS: &'static [Invariant<Self>] =
        &[Invariant { property: ONE_TOKEN_PER_PAIR, check: count_tokens }];
}

fn count_tokens(state: &Snapshot<Bagrodia>) -> Result<(), String> {
    let (network, ids) = (&state.scenario.network, &state.scenario.ids);
    let travelling =
        || state.in_transit.iter().filter(|sent| matches!(sent.message, Message::Req(_)));
    let total = travelling().count() + state.nodes.iter().map(|n| n.tokens.len()).sum::<usize>();
    if total as u64 != network.links() {
        return Err(format!("{} pairs have {total} tokens", network.links()));
    }
    // A larger run only samples its states, so it leaves the invariant unjudged in any case.
    if ids.len() > u64::BITS as usize {
        return Ok(());
    }
    // With the right total, a pair has no token only if another has two.
    let mut partners = [0u64; u64::BITS as usize];
    let mut count = |node: usize, port| {
        let other = network.far_end(node, port).node as usize;
        let (low, high) = (node.min(other), node.max(other));
        partners[low] ^= 1 << high;
        match partners[low] >> high & 1 {
            0 => Err(format!("nodes {} and {} have two tokens", ids[low], ids[high])),
            _ => Ok(()),
        }
    };
    travelling().try_for_each(|sent| count(sent.to.node as usize, sent.to.port))?;
    let mut nodes = state.nodes.iter().enumerate();
    nodes.try_for_each(|(node, it)| it.tokens.iter().try_for_each(|port| count(node, port)))
}
