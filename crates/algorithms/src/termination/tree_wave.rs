//! Counting over a spanning tree: the first wave builds it, and later ones use no other link.

use super::safra::Tally;
use super::stop_flood::{STOPS, StopFlood};
use super::{LED_BY_FIRST_INITIATOR, Termination, must_end};
use jeton_core::Relation::{AtLeast, Exactly};
use jeton_core::{
    Bound, Context, Entry, Input, Layer, Node, Place, Port, PortSet, Program, Result,
};
use jeton_core::{Stack, Wrapped};
use serde::{Deserialize, Serialize};

/// A node's part in the current wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
struct Wave {
    waiting: u32,
    /// The sum over the subtrees that have answered.
    below: Tally,
}

/// The detector at one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct TreeWave {
    explored: bool,
    parent: Option<Port>,
    children: PortSet,
    own: Tally,
    wave: Option<Wave>,
    flood: StopFlood,
}

/// What travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message<M> {
    /// A message of the basic algorithm.
    Basic(M),
    /// The first wave, an echo over all links.
    Explore,
    /// A later wave, on its way down the tree.
    Probe,
    /// I am your child, and this is the sum over my subtree.
    Answer(Tally),
    /// It is over.
    Stop,
}

impl TreeWave {
    fn explore<N: Node>(&mut self, parent: Option<Port>, ctx: &mut impl Context<Stack<Self, N>>) {
        (self.explored, self.parent) = (true, parent);
        self.await_answers(ctx.degree() - usize::from(parent.is_some()));
        ctx.send_all_but(parent, Message::Explore);
    }

    fn probe<N: Node>(&mut self, ctx: &mut impl Context<Stack<Self, N>>) {
        self.await_answers(self.children.len());
        self.children.iter().for_each(|child| ctx.send(child, Message::Probe));
    }

    fn await_answers(&mut self, count: usize) {
        self.wave = Some(Wave { waiting: count as u32, below: Tally::default() });
    }

    fn hear(&mut self, sum: Tally) {
        let wave = self.wave.as_mut().expect("a wave waits for its answers");
        (wave.waiting, wave.below) = (wave.waiting - 1, wave.below.and(sum));
    }
}

impl<N: Node> Layer<N> for TreeWave {
    type Problem = Termination;
    type Message = Message<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "tree-wave",
        idea: "Waves over a spanning tree add up messages sent and received, as Safra's token does \
               on a ring. The first is an echo that builds the tree; each later one costs 2(n - 1) \
               messages. A node answers once it is passive. The end is proved by a sum of 0 to \
               which no node has added a receipt since the wave before.",
        source: "Butelle, Algorithmes distribués, 2022, with the counters of Dijkstra, EWD 998",
        needs: LED_BY_FIRST_INITIATOR,
        bounds: &[
            Bound::kind("Explore", Exactly, "2m - n + 1", |f| Some(2.0 * f.m - f.n + 1.0)),
            Bound::kind("Answer", AtLeast, "n - 1", |f| Some(f.n - 1.0)),
            STOPS,
        ],
        example: "chatter path:2 --initiators any --channels unordered",
        ..Entry::BLANK
    };

    fn adapt(basic: &Program, _: &mut Program) -> Result<()> {
        must_end(basic, <Self as Layer<N>>::ENTRY.name)
    }

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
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
            Message::Explore if self.explored => self.hear(Tally::default()),
            Message::Explore => self.explore(Some(port), ctx),
            Message::Probe => self.probe(ctx),
            Message::Answer(sum) => {
                self.children.insert(port);
                self.hear(sum);
            }
            Message::Stop => self.flood.hear(message, ctx),
        }
    }

    fn settle(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        if !self.explored && ctx.is_designated() {
            self.explore(None, ctx);
        }
        let is_due = |wave: &mut Wave| wave.waiting == 0 && inner.is_passive();
        let Some(wave) = self.wave.take_if(is_due) else { return };
        let mut sum = wave.below.and(self.own.visit());
        match self.parent {
            Some(parent) => ctx.send(parent, Message::Answer(sum)),
            None => {
                // A lone node reads all its accounts at one instant.
                sum.black &= !self.children.is_empty();
                if sum.is_clear() {
                    self.flood.announce(Message::Stop, ctx);
                } else {
                    self.probe(ctx);
                }
            }
        }
    }
}
