//! A coordinator grants the critical section in the order that requests reach it.

use super::{Mode, MutualExclusion, Request, per_entry};
use jeton_core::Relation::AtMost;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Initiators, Knows, Needs, Node, Place};
use jeton_core::{Port, Topology};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// A node of a star. The first is the coordinator, and may also ask.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Central {
    mode: Mode,
    /// At the coordinator, whether a grant is out.
    granted: bool,
    /// At the coordinator, who waits. `None` is the coordinator itself.
    queue: VecDeque<Option<Port>>,
}

/// What the coordinator and the others send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Queue me. It may overtake the sender's own `Released`.
    Request,
    /// Your turn.
    Grant,
    /// I have left.
    Released,
}

impl Central {
    /// Sends `message` on `port` or, without one, handles it here.
    fn tell(&mut self, port: Option<Port>, message: Message, ctx: &mut impl Context<Self>) {
        match port {
            Some(port) => ctx.send(port, message),
            None => self.handle(None, message, ctx),
        }
    }

    fn handle(&mut self, from: Option<Port>, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Request => self.queue.push_back(from),
            Message::Grant => self.mode.enter(ctx),
            Message::Released => self.granted = false,
        }
        if !self.granted
            && let Some(owner) = self.queue.pop_front()
        {
            self.granted = true;
            self.tell(owner, Message::Grant, ctx);
        }
    }
}

impl Node for Central {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        let coordinator = (ctx.rank() != 0).then_some(Port::new(0));
        let message;
        (self.mode, message) = match request {
            Request::Acquire => (Mode::Waiting, Message::Request),
            Request::Release => (Mode::Idle, Message::Released),
        };
        self.tell(coordinator, message, ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.handle(Some(port), message, ctx);
    }
}

impl Algorithm for Central {
    const ENTRY: Entry = Entry {
        name: "central",
        idea: "A coordinator grants the critical section in the order that requests reach it. An \
               entry costs three messages, or none for the coordinator, but every hand-off goes \
               through it.",
        source: "Folklore",
        needs: Needs {
            topology: Topology::Star,
            initiators: Initiators::None,
            ids: false,
            knows: Knows::RANK,
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        bounds: &[Bound::messages(AtMost, "3 per entry", |f| per_entry(f, 3.0))],
        check_requests: None,
        example: "star:4",
        ..Entry::BLANK
    };
}
