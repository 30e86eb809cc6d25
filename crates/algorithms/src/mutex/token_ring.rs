//! The token ring: one token goes round for ever, and stops at whoever is waiting.

use super::{Mode, MutualExclusion, Request, per_entry};
use jeton_core::Relation::AtLeast;
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Initiators, Needs, Node, Place, Port};
use jeton_core::{Result, Scenario, Topology, refuse};
use serde::{Deserialize, Serialize};

/// A node of a one-way ring. It has the token exactly while it is inside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct TokenRing {
    mode: Mode,
}

/// What goes round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The right to enter.
    Token,
}

impl Node for TokenRing {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        ctx.send(Port::NEXT, Message::Token);
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match request {
            Request::Acquire => self.mode = Mode::Waiting,
            Request::Release => {
                self.mode = Mode::Idle;
                ctx.send(Port::NEXT, Message::Token);
            }
        }
    }

    fn receive(&mut self, _: Port, token: Message, ctx: &mut impl Context<Self>) {
        if self.mode == Mode::Waiting {
            self.mode.enter(ctx);
        } else {
            ctx.send(Port::NEXT, token);
        }
    }
}

impl Algorithm for TokenRing {
    const ENTRY: Entry = Entry {
        name: "token-ring",
        idea: "One token goes round a ring for ever, and stops at whoever is waiting. An entry \
               costs one message when everyone asks, and whole idle laps when few do.",
        source: "Le Lann, IFIP Congress 1977",
        needs: Needs {
            topology: Topology::OneWayRing,
            initiators: Initiators::One,
            ids: false,
            ..Needs::NOTHING
        },
        ending: Ending::Forever,
        bounds: &[Bound::messages(AtLeast, "1 per entry", |f| per_entry(f, 1.0))],
        check_requests: None,
        example: "ring:4",
        ..Entry::BLANK
    };

    fn problem(scenario: &Scenario) -> Result<MutualExclusion> {
        let problem = MutualExclusion::new(scenario)?;
        if problem.is_sequential() {
            refuse!("--param order waits for an empty network, but this token never rests");
        }
        Ok(problem)
    }
}
