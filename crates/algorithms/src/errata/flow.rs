//! Flow control as printed, and with one part taken away.

use super::{Change, Changed};
use crate::application::port_to;
use crate::flow::credit_ring::{CreditRing, Message, Producer, THRESHOLD, Token};
use crate::flow::credits::{self, StaticCredits};
use crate::flow::{CONSUMER, Indication, Request};
use jeton_core::{Algorithm, Catalogue, Context, Entry, Node, Param, Port};
use serde::Serialize;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<Changed<NoFlowControl>>();
    catalogue.erratum::<Changed<AsPrinted>>();
    catalogue.erratum::<Changed<Unbuffered<false>>>();
    catalogue.program(jeton_core::Program::of::<Changed<Unbuffered<true>>>());
    catalogue.erratum::<Changed<EagerMark>>();
    catalogue.erratum::<Changed<NoToken>>();
    catalogue.erratum::<Changed<EmptyToken>>();
}

const RING: Entry = Entry { source: "El Haddad, La Communication (lecture)", ..CreditRing::ENTRY };

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct NoFlowControl;

impl Change for NoFlowControl {
    type Of = StaticCredits;
    const ENTRY: Entry = Entry {
        name: "no-flow-control",
        idea: "Producers send each item at once, with no credits.",
        params: &[],
        bounds: &[],
        check_requests: Some(3),
        fault: Some("A producer that is faster than the consumer overflows the buffer."),
        example: "path:2 --param buffer=1",
        ..StaticCredits::ENTRY
    };

    fn request(node: &mut StaticCredits, request: Request, ctx: &mut impl Context<StaticCredits>) {
        match (node, request) {
            (_, Request::Produce(item)) => {
                ctx.send(port_to(ctx, CONSUMER), credits::Message::Data(item));
                ctx.indicate(Indication::Accepted);
            }
            (StaticCredits::Consumer(buffer), Request::Consume) => {
                buffer.wanted = true;
                buffer.serve(ctx);
            }
            (node, request) => node.request(request, ctx),
        }
    }

    fn receive(
        node: &mut StaticCredits,
        port: Port,
        message: credits::Message,
        ctx: &mut impl Context<StaticCredits>,
    ) {
        if let (StaticCredits::Consumer(buffer), credits::Message::Data(item)) = (node, message) {
            buffer.store(port, item, ctx);
            buffer.serve(ctx);
        }
    }
}

/// Handles `message` as the ring does, except that a producer takes the token to `visit`.
fn visiting<C: Context<CreditRing>>(
    node: &mut CreditRing,
    (port, message): (Port, Message),
    ctx: &mut C,
    visit: impl FnOnce(&mut Producer, Token, &mut C),
) {
    match (node, message) {
        (CreditRing::Producer(producer), Message::Token(token)) => visit(producer, token, ctx),
        (node, message) => node.receive(port, message, ctx),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct AsPrinted;

impl Change for AsPrinted {
    type Of = CreditRing;
    const ENTRY: Entry = Entry {
        name: "credit-ring-as-printed",
        idea: "The credit ring with no mark: each producer takes all the credits that it can use.",
        fault: Some(
            "The first producer can take every credit on every lap, and the others starve. It \
             shows only if production never ends.",
        ),
        ..RING
    };

    fn receive(
        node: &mut CreditRing,
        port: Port,
        message: Message,
        ctx: &mut impl Context<CreditRing>,
    ) {
        visiting(node, (port, message), ctx, |producer, mut token, ctx| {
            let taken = token.take(producer.outbox.len(), ctx.id());
            producer.spend(taken, Token { owed: None, ..token }, ctx);
        });
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Unbuffered<const MARKED: bool>;

impl<const MARKED: bool> Change for Unbuffered<MARKED> {
    type Of = CreditRing;
    const ENTRY: Entry = if MARKED {
        Entry {
            name: "credit-ring-unbuffered-marked",
            idea: "The credit ring with its mark but no outbox. It is right but slow: each \
                   producer is blocked until the token comes, and sends at most one item a lap.",
            params: &[THRESHOLD],
            ..CreditRing::ENTRY
        }
    } else {
        Entry {
            name: "credit-ring-unbuffered",
            idea: "The lecture's first ring, with no outbox: a producer waits for the token with \
                   its one item.",
            params: &[THRESHOLD],
            fault: Some(
                "It is slow, and with no mark it starves a producer as the printed ring does.",
            ),
            ..RING
        }
    };

    fn request(node: &mut CreditRing, request: Request, ctx: &mut impl Context<CreditRing>) {
        match (node, request) {
            (CreditRing::Producer(producer), Request::Produce(item)) => {
                producer.pending = Some(item)
            }
            (node, request) => node.request(request, ctx),
        }
    }

    fn receive(
        node: &mut CreditRing,
        port: Port,
        message: Message,
        ctx: &mut impl Context<CreditRing>,
    ) {
        visiting(node, (port, message), ctx, |producer, mut token, ctx| {
            let taken = token.take(producer.pending.iter().len(), ctx.id());
            let outbox = producer.pending.take_if(|_| taken > 0).into_iter().collect();
            let token = Token { owed: token.owed.filter(|_| MARKED), ..token };
            Producer { outbox, pending: None }.spend(taken, token, ctx);
            if taken > 0 {
                ctx.indicate(Indication::Accepted);
            }
        });
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct EagerMark;

impl Change for EagerMark {
    type Of = CreditRing;
    const ENTRY: Entry = Entry {
        name: "credit-ring-eager-mark",
        idea: "The credit ring in which a producer marks the token whenever it gets less than it \
               needs, even if it got something.",
        source: "A tempting change to credit-ring",
        params: &[
            Param::new("outbox", "2", "cells in each producer's outbox, or a list"),
            THRESHOLD,
        ],
        fault: Some("The first producer can mark again at every visit, and the next one starves."),
        example: "complete:3 --param buffer=1 --param outbox=2,1",
        ..RING
    };

    fn receive(
        node: &mut CreditRing,
        port: Port,
        message: Message,
        ctx: &mut impl Context<CreditRing>,
    ) {
        visiting(node, (port, message), ctx, |producer, mut token, ctx| {
            let taken = token.take(producer.outbox.len(), ctx.id());
            if taken < producer.outbox.len() {
                token.owed.get_or_insert(ctx.id());
            }
            producer.spend(taken, token, ctx);
        });
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct NoToken;

impl Change for NoToken {
    type Of = CreditRing;
    const ENTRY: Entry = Entry {
        name: "credit-ring-no-token",
        idea: "The credit ring with nothing but the printed code, in which nobody sends the first \
               token.",
        fault: Some("There is no token, so no item is ever sent."),
        example: "complete:2 --param buffer=1",
        ..RING
    };

    fn start(_: &mut CreditRing, _: &mut impl Context<CreditRing>) {}
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct EmptyToken;

impl Change for EmptyToken {
    type Of = CreditRing;
    const ENTRY: Entry = Entry {
        name: "credit-ring-empty-token",
        idea: "The credit ring whose first token carries the consumer's count of freed cells, \
               which is 0.",
        fault: Some("The token circulates for ever with no credit."),
        example: "complete:2 --param buffer=1",
        ..RING
    };

    fn start(node: &mut CreditRing, ctx: &mut impl Context<CreditRing>) {
        if let CreditRing::Consumer(consumer) = node {
            consumer.held = Some(Token { credits: 0, owed: None });
        }
        node.start(ctx);
    }
}
