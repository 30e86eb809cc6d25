//! The rendezvous as a blocking procedure, which handlers may overtake while it is ready to resume.

use super::REJECTED;
use crate::rendezvous::bagrodia::{Bagrodia, Message, Mode};
use crate::rendezvous::{Rendezvous, Request};
use jeton_core::{Algorithm, Context, Entry, Node, Param, Params, Place, Port, Result};
use jeton_core::{Scenario, Timer};
use serde::Serialize;

/// Takes the procedure past the wait that it is in.
const RESUME: Timer = Timer::named("resume");

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) struct LateWakeup {
    node: Bagrodia,
    /// Where the procedure is blocked, if it is running.
    waits_for: Option<Wait>,
    /// The printed mode Success: the partner that a handler has settled on, with its item.
    success: Option<(Port, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Wait {
    Token,
    Answer,
}

/// Which of the two faults are repaired, so that each can be seen alone.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Repairs {
    None,
    Reject,
    Partner,
    Both,
}

impl Params for Repairs {
    fn read(scenario: &Scenario) -> Result<Self> {
        jeton_core::choice("repair", &scenario.param::<String>("repair")?)
    }
}

impl LateWakeup {
    fn accept(&mut self, port: Port, item: u64, ctx: &mut impl Context<Self>) {
        ctx.send(port, Message::Ack(self.node.item));
        self.success = Some((port, item));
    }

    fn wake_if_ready(&self, ctx: &mut impl Context<Self>) {
        let is_ready = self.waits_for.is_some_and(|wait| match wait {
            Wait::Token => self.node.candidate().is_some(),
            Wait::Answer => self.success.is_some() || self.node.mode != Mode::Asking,
        });
        if is_ready {
            ctx.set_timer(RESUME, 0.1);
        }
    }
}

impl Node for LateWakeup {
    type Problem = Rendezvous;
    type Message = Message;
    type Params = Repairs;

    fn new(place: &Place, _: &Repairs) -> Self {
        Self { node: Bagrodia::new(place, &()), waits_for: None, success: None }
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        self.node.open(request, ctx);
        self.waits_for = Some(Wait::Token);
        self.wake_if_ready(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            Message::Req(item) => {
                self.node.tokens.insert(port);
                let has_met = self.success.is_some();
                let rejects_once_met = matches!(ctx.params(), Repairs::Reject | Repairs::Both);
                if !self.node.wanted.contains(port) || has_met && rejects_once_met {
                    ctx.send(port, Message::Rej);
                } else if self.node.mode == Mode::Seeking && !has_met {
                    self.accept(port, item, ctx);
                } else if self.node.delayed.is_some() || ctx.neighbour_id(port) < ctx.id() {
                    ctx.send(port, Message::Rej);
                } else {
                    self.node.delayed = Some((port, item));
                }
            }
            Message::Ack(item) => {
                if let Some((delayed, _)) = self.node.delayed.take() {
                    ctx.send(delayed, Message::Rej);
                }
                self.success = Some((port, item));
            }
            Message::Rej => match self.node.delayed.take() {
                Some((delayed, item)) => self.accept(delayed, item, ctx),
                None => self.node.mode = Mode::Seeking,
            },
        }
        self.wake_if_ready(ctx);
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        // The first wait binds the partner to any wanted node whose token is here.
        let bound = self.node.candidate().filter(|_| self.waits_for == Some(Wait::Token));
        self.waits_for = match (self.success.take(), bound) {
            (Some((partner, item)), _) => {
                let keeps_partner = matches!(ctx.params(), Repairs::Partner | Repairs::Both);
                let partner = bound.filter(|_| !keeps_partner).unwrap_or(partner);
                self.node.met(partner, item, ctx);
                None
            }
            (None, Some(port)) => {
                self.node.tokens.remove(port);
                self.node.mode = Mode::Asking;
                ctx.send(port, Message::Req(self.node.item));
                Some(Wait::Answer)
            }
            (None, None) => Some(Wait::Token),
        };
        self.wake_if_ready(ctx);
    }
}

impl Algorithm for LateWakeup {
    const ENTRY: Entry = Entry {
        name: "rendezvous-late-wakeup",
        idea: "The rendezvous as a blocking procedure that does not resume at once: messages may \
               be handled between the end of its wait and its next line.",
        params: &[Param::new(
            "repair",
            "none",
            "reject (refuse askers once met), partner (do not overwrite the partner), both or none",
        )],
        fault: Some(
            "A node that has met but not returned keeps an asker waiting for ever, and its first \
             wait can overwrite the partner that it has accepted.",
        ),
        ..REJECTED
    };
}
