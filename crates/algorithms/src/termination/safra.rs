//! Safra: a token goes round a ring and adds up messages sent and received.

use super::stop_flood::{STOPS, StopFlood};
use super::{LED_BY_FIRST_INITIATOR, Termination, must_end};
use jeton_core::Relation::AtLeast;
use jeton_core::{Bound, Context, Entry, Input, Layer, Needs, Node, Place, Port, Program, Result};
use jeton_core::{Stack, Topology, Wrapped};
use serde::{Deserialize, Serialize};

/// The accounts of one node, or the sum of those that a round has visited.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tally {
    /// Basic messages sent, less those received.
    pub balance: i64,
    /// Whether one was received since the last visit, which makes the sum doubtful.
    pub black: bool,
}

impl Tally {
    /// Counts a basic message as received.
    pub(super) fn receive(&mut self) {
        (self.balance, self.black) = (self.balance - 1, true);
    }

    /// The accounts for a visit, after which the node is white.
    pub(super) fn visit(&mut self) -> Self {
        Self { balance: self.balance, black: std::mem::take(&mut self.black) }
    }

    /// Both together.
    pub(super) fn and(self, other: Self) -> Self {
        Self { balance: self.balance + other.balance, black: self.black || other.black }
    }

    /// Whether, as the sum over all nodes, it proves termination.
    pub(super) fn is_clear(self) -> bool {
        self.balance == 0 && !self.black
    }
}

/// The detector at one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Safra {
    pub(crate) own: Tally,
    token: Option<Tally>,
    flood: StopFlood,
}

/// What travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message<M> {
    /// A message of the basic algorithm.
    Basic(M),
    /// The sum of this round so far.
    Token(Tally),
    /// It is over.
    Stop,
}

impl<N: Node> Layer<N> for Safra {
    type Problem = Termination;
    type Message = Message<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "safra",
        idea: "A token goes round a ring and adds up messages sent and received. It waits at each \
               node until that is passive, and turns black if the node has received since its last \
               visit. A white token that comes home with a sum of 0 proves the end. Rounds have no \
               bound, but at most 3n - 2 hops follow termination.",
        source: "Dijkstra, Shmuel Safra's version of termination detection, EWD 998, 1987",
        needs: Needs { topology: Topology::OrientedRing, ..LED_BY_FIRST_INITIATOR },
        bounds: &[Bound::kind("Token", AtLeast, "n", |f| Some(f.n)), STOPS],
        example: "chatter ring:2 --initiators one --channels unordered",
        ..Entry::BLANK
    };

    fn adapt(basic: &Program, _: &mut Program) -> Result<()> {
        must_end(basic, <Self as Layer<N>>::ENTRY.name)
    }

    fn new(place: &Place, _: &()) -> Self {
        // Black, so that there is a first round.
        let token = place.is_designated().then_some(Tally { balance: 0, black: true });
        Self { token, ..Self::default() }
    }

    fn carried(message: &Self::Message) -> Option<&N::Message> {
        if let Message::Basic(basic) = message { Some(basic) } else { None }
    }

    fn forward(&mut self, port: Port, basic: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        self.own.balance += 1;
        ctx.send(port, Message::Basic(basic));
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        message: Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        match message {
            Message::Basic(basic) => {
                self.own.receive();
                self.pass(inner, Input::Receive(port, basic), ctx);
            }
            Message::Token(sum) => self.token = Some(sum),
            Message::Stop => self.flood.hear(message, ctx),
        }
    }

    fn settle(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        let Some(token) = self.token.take_if(|_| inner.is_passive()) else { return };
        let sum = token.and(self.own.visit());
        if !ctx.is_designated() {
            ctx.send(Port::NEXT, Message::Token(sum));
        } else if sum.is_clear() {
            self.flood.announce(Message::Stop, ctx);
        } else {
            ctx.send(Port::NEXT, Message::Token(Tally::default()));
        }
    }
}
