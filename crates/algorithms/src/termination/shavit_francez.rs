//! Shavit-Francez: one tree of work for each initiator, and one wave that finds them all empty.

use super::dijkstra_scholten::{Engagement, Role, SIGNALS};
use super::stop_flood::{STOPS, StopFlood};
use super::{LED_BY_FIRST_INITIATOR, Termination, must_end};
use jeton_core::Relation::Exactly;
use jeton_core::{Bound, Context, Entry, Input, Layer, Node, Place, Port, Program, Result};
use jeton_core::{Stack, Wrapped};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Wave {
    Ahead,
    Inside { parent: Option<Port>, waiting: u32 },
    Answered,
}

/// The detector at one node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct ShavitFrancez {
    tree: Engagement,
    wave: Wave,
    flood: StopFlood,
}

/// What travels.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message<M> {
    /// A message of the basic algorithm.
    Basic(M),
    /// One of your basic messages needs no more watching.
    Sig,
    /// The echo. To a parent it says that no node below is a root any more.
    Wave,
    /// It is over.
    Stop,
}

impl ShavitFrancez {
    fn join<N: Node>(&mut self, parent: Option<Port>, ctx: &mut impl Context<Stack<Self, N>>) {
        let waiting = ctx.degree() as u32 - u32::from(parent.is_some());
        self.wave = Wave::Inside { parent, waiting };
        ctx.send_all_but(parent, Message::Wave);
    }
}

impl<N: Node> Layer<N> for ShavitFrancez {
    type Problem = Termination;
    type Message = Message<N::Message>;
    type Params = ();

    const ENTRY: Entry = Entry {
        name: "shavit-francez",
        idea: "Each initiator roots its own Dijkstra-Scholten tree, and one echo finds them all \
               empty. A signal answers each of the M basic messages. A tree that has emptied never \
               comes back, so a node holds the echo only while it is a root itself.",
        source: "Shavit and Francez, ICALP, 1986",
        needs: LED_BY_FIRST_INITIATOR,
        bounds: &[SIGNALS, Bound::kind("Wave", Exactly, "2m", |f| Some(2.0 * f.m)), STOPS],
        example: "chatter path:2 --initiators any --channels unordered",
        ..Entry::BLANK
    };

    fn adapt(basic: &Program, _: &mut Program) -> Result<()> {
        must_end(basic, <Self as Layer<N>>::ENTRY.name)
    }

    fn new(place: &Place, _: &()) -> Self {
        Self { tree: Engagement::new(place), wave: Wave::Ahead, flood: StopFlood::default() }
    }

    fn carried(message: &Self::Message) -> Option<&N::Message> {
        if let Message::Basic(basic) = message { Some(basic) } else { None }
    }

    fn forward(&mut self, port: Port, basic: N::Message, ctx: &mut impl Context<Stack<Self, N>>) {
        self.tree.deficit += 1;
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
                self.tree.engage(port, Message::Sig, ctx);
                self.pass(inner, Input::Receive(port, basic), ctx);
            }
            Message::Sig => self.tree.deficit -= 1,
            Message::Wave => match &mut self.wave {
                Wave::Ahead => self.join(Some(port), ctx),
                Wave::Inside { waiting, .. } => *waiting -= 1,
                Wave::Answered => panic!("the wave crosses a link only once"),
            },
            Message::Stop => self.flood.hear(message, ctx),
        }
    }

    fn settle(&mut self, inner: &mut Wrapped<N>, ctx: &mut impl Context<Stack<Self, N>>) {
        if self.wave == Wave::Ahead && ctx.is_designated() {
            self.join(None, ctx);
        }
        if inner.is_passive() {
            self.tree.release(Message::Sig, ctx);
        }
        // A node at work in another's tree may answer: that root still holds the wave back.
        if let Wave::Inside { parent, waiting: 0 } = self.wave
            && self.tree.role != Role::Root
        {
            self.wave = Wave::Answered;
            match parent {
                Some(parent) => ctx.send(parent, Message::Wave),
                None => self.flood.announce(Message::Stop, ctx),
            }
        }
    }
}
