//! The symmetric rendezvous that accepts every asker and withdraws its own request.

use super::REJECTED;
use crate::rendezvous::bagrodia::Bagrodia;
use crate::rendezvous::{Rendezvous, Request};
use jeton_core::{Algorithm, Context, Entry, Node, Place, Port};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Withdraw {
    /// The call and the tokens.
    node: Bagrodia,
    /// Whether its Req is unanswered.
    asking: bool,
    /// The asker that it has accepted, with that node's item.
    accepted: Option<(Port, u64)>,
    /// Whether that node confirmed, once it has said.
    confirmed: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Message {
    Req(u64),
    Ack(u64),
    Rej,
    Confirm,
    Cancel,
}

impl Withdraw {
    fn seek(&mut self, ctx: &mut impl Context<Self>) {
        if let Some(port) = self.node.candidate() {
            self.node.tokens.remove(port);
            self.asking = true;
            ctx.send(port, Message::Req(self.node.item));
        }
    }

    /// Acts on the accepted asker's word, once its own Req is answered too.
    fn settle(&mut self, ctx: &mut impl Context<Self>) {
        if let Some(confirmed) = self.confirmed.take_if(|_| !self.asking) {
            match self.accepted.take().filter(|_| confirmed) {
                Some((port, item)) => self.node.met(port, item, ctx),
                None => self.seek(ctx),
            }
        }
    }
}

impl Node for Withdraw {
    type Problem = Rendezvous;
    type Message = Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        Self { node: Bagrodia::new(place, &()), asking: false, accepted: None, confirmed: None }
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        self.node.open(request, ctx);
        self.seek(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.asking &= !matches!(message, Message::Ack(_) | Message::Rej);
        match message {
            Message::Req(item) => {
                self.node.tokens.insert(port);
                if self.node.wanted.contains(port) && self.accepted.is_none() {
                    self.accepted = Some((port, item));
                    ctx.send(port, Message::Ack(self.node.item));
                } else {
                    ctx.send(port, Message::Rej);
                }
            }
            Message::Ack(item) if self.accepted.is_none() => {
                ctx.send(port, Message::Confirm);
                self.node.met(port, item, ctx);
            }
            Message::Ack(_) => ctx.send(port, Message::Cancel),
            Message::Rej if self.accepted.is_none() => self.seek(ctx),
            Message::Rej => {}
            Message::Confirm | Message::Cancel => {
                self.confirmed = Some(message == Message::Confirm)
            }
        }
        self.settle(ctx);
    }
}

impl Algorithm for Withdraw {
    const ENTRY: Entry = Entry {
        name: "rendezvous-withdraw",
        idea: "A symmetric rendezvous: a node that awaits an answer accepts an asker all the \
               same, and cancels its own request.",
        fault: Some("Livelock: three nodes ask round a circle, all accept, and all cancel."),
        ..REJECTED
    };
}
