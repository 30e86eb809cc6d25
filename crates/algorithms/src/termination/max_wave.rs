//! The repeated wave: termination as the maximum of one bit, "this node has worked".

use super::stop_flood::{STOPS, StopFlood};
use super::{LED_BY_FIRST_INITIATOR, Termination, must_end};
use jeton_core::Relation::AtLeast;
use jeton_core::{Bound, Context, Entry, Input, Layer, Needs, Node, Place, Port, Program, Result};
use jeton_core::{Stack, Wrapped};
use serde::{Deserialize, Serialize};

/// A node's part in the current echo.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Wave {
    parent: Option<Port>,
    waiting: u32,
    /// Whether this node has been active at any moment since it joined.
    pub worked: bool,
    /// Whether a node below it has.
    worked_below: bool,
}

/// The detector at one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct MaxWave {
    pub(crate) wave: Option<Wave>,
    flood: StopFlood,
}

/// What travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message<M> {
    /// A message of the basic algorithm.
    Basic(M),
    /// The echo. To a parent it says whether any node of the subtree has worked.
    Wave(bool),
    /// It is over.
    Stop,
}

impl MaxWave {
    fn join<N: Node>(
        &mut self,
        parent: Option<Port>,
        inner: &Wrapped<N>,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        let waiting = ctx.degree() as u32 - u32::from(parent.is_some());
        let worked = !inner.is_passive();
        self.wave = Some(Wave { parent, waiting, worked, worked_below: false });
        ctx.send_all_but(parent, Message::Wave(false));
    }
}

impl<N: Node> Layer<N> for MaxWave {
    type Problem = Termination;
    type Message = Message<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "max-wave",
        idea: "The first initiator repeats an echo that takes the maximum of one bit, until it is \
               0. The bit says that a node was active at some moment between joining the echo and \
               answering. The echo crosses every link both ways, and on FIFO links it drives the \
               basic messages before it. Each wave costs 2m messages, and waves have no bound.",
        source: "Butelle, Algorithmes distribués, 2022",
        needs: Needs { fifo: true, ..LED_BY_FIRST_INITIATOR },
        bounds: &[Bound::kind("Wave", AtLeast, "2m", |f| Some(2.0 * f.m)), STOPS],
        example: "chatter path:2 --initiators any",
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
        ctx.send(port, Message::Basic(basic));
    }

    fn receive(
        &mut self,
        inner: &mut Wrapped<N>,
        port: Port,
        message: Self::Message,
        ctx: &mut impl Context<Stack<Self, N>>,
    ) {
        match (message, &mut self.wave) {
            (Message::Basic(basic), wave) => {
                wave.iter_mut().for_each(|wave| wave.worked = true);
                self.pass(inner, Input::Receive(port, basic), ctx);
            }
            (Message::Wave(_), None) => self.join(Some(port), inner, ctx),
            (Message::Wave(worked), Some(wave)) => {
                wave.waiting -= 1;
                wave.worked_below |= worked;
            }
            (Message::Stop, _) => self.flood.hear(Message::Stop, ctx),
        }
    }

    fn start(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        self.pass(inner, Input::Start, ctx);
        if ctx.is_designated() && ctx.degree() > 0 {
            self.join(None, inner, ctx);
        }
    }

    fn settle(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        if let Some(wave) = self.wave.take_if(|wave| wave.waiting == 0) {
            let worked = wave.worked || wave.worked_below;
            match wave.parent {
                Some(parent) => ctx.send(parent, Message::Wave(worked)),
                None if worked => self.join(None, inner, ctx),
                None => self.flood.announce(Message::Stop, ctx),
            }
        } else if ctx.degree() == 0 && inner.is_passive() {
            self.flood.announce(Message::Stop, ctx);
        }
    }
}
