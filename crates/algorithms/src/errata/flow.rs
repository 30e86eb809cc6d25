//! Flow control as printed, and with one part taken away.

use crate::application::port_to;
use crate::flow::credit_ring::{CreditRing, Message, Producer, THRESHOLD, Token};
use crate::flow::credits::{self, StaticCredits};
use crate::flow::{CONSUMER, Indication, Request};
use jeton_core::{Algorithm, AnyContext, Catalogue, Context, Entry, Input, Param};

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = Entry {
        name: "no-flow-control",
        idea: "Producers send each item at once, with no credits.",
        params: &[],
        bounds: &[],
        check_requests: Some(3),
        fault: Some("A producer that is faster than the consumer overflows the buffer."),
        example: "path:2 --param buffer=1",
        ..StaticCredits::ENTRY
    };
    catalogue.variant::<StaticCredits>(entry, |node, input, ctx| match (node, input) {
        (_, Input::Request(Request::Produce(item))) => {
            ctx.send(port_to(ctx, CONSUMER), credits::Message::Data(item));
            ctx.indicate(Indication::Accepted);
        }
        (StaticCredits::Consumer(buffer), Input::Request(Request::Consume)) => {
            buffer.wanted = true;
            buffer.serve(ctx);
        }
        (StaticCredits::Consumer(buffer), Input::Receive(port, credits::Message::Data(item))) => {
            buffer.store(port, item, ctx);
            buffer.serve(ctx);
        }
        (_, Input::Receive(..)) => {}
        (node, input) => input.dispatch(node, ctx),
    });

    let entry = Entry {
        name: "credit-ring-as-printed",
        idea: "The credit ring with no mark: each producer takes all the credits that it can use.",
        fault: Some(
            "The first producer can take every credit on every lap, and the others starve. It \
             shows only if production never ends.",
        ),
        ..RING
    };
    catalogue.variant::<CreditRing>(entry, |node, input, ctx| match (node, input) {
        (CreditRing::Producer(producer), Input::Receive(_, Message::Token(mut token))) => {
            let taken = token.take(producer.outbox.len(), ctx.id());
            producer.spend(taken, Token { owed: None, ..token }, ctx);
        }
        (node, input) => input.dispatch(node, ctx),
    });

    let entry = Entry {
        name: "credit-ring-unbuffered",
        idea: "The lecture's first ring, with no outbox: a producer waits for the token with \
               its one item.",
        params: &[THRESHOLD],
        fault: Some("It is slow, and with no mark it starves a producer as the printed ring does."),
        ..RING
    };
    catalogue.variant(entry, unbuffered::<false>);

    let entry = Entry {
        name: "credit-ring-unbuffered-marked",
        idea: "The credit ring with its mark but no outbox. It is right but slow: each \
               producer is blocked until the token comes, and sends at most one item a lap.",
        params: &[THRESHOLD],
        ..CreditRing::ENTRY
    };
    catalogue.program(jeton_core::Program::variant(entry, unbuffered::<true>));

    let entry = const {
        Entry {
            name: "credit-ring-eager-mark",
            idea: "The credit ring in which a producer marks the token whenever it gets less than \
                   it needs, even if it got something.",
            source: "A tempting change to credit-ring",
            params: &[
                Param::new("outbox", "2", "cells in each producer's outbox, or a list"),
                THRESHOLD,
            ],
            fault: Some(
                "The first producer can mark again at every visit, and the next one starves.",
            ),
            example: "complete:3 --param buffer=1 --param outbox=2,1",
            ..RING
        }
    };
    catalogue.variant::<CreditRing>(entry, |node, input, ctx| match (node, input) {
        (CreditRing::Producer(producer), Input::Receive(_, Message::Token(mut token))) => {
            let taken = token.take(producer.outbox.len(), ctx.id());
            if taken < producer.outbox.len() {
                token.owed.get_or_insert(ctx.id());
            }
            producer.spend(taken, token, ctx);
        }
        (node, input) => input.dispatch(node, ctx),
    });

    let entry = Entry {
        name: "credit-ring-no-token",
        idea: "The credit ring with nothing but the printed code, in which nobody sends the first \
               token.",
        fault: Some("There is no token, so no item is ever sent."),
        example: "complete:2 --param buffer=1",
        ..RING
    };
    catalogue.variant::<CreditRing>(entry, |node, input, ctx| {
        if input != Input::Start {
            input.dispatch(node, ctx);
        }
    });

    let entry = Entry {
        name: "credit-ring-empty-token",
        idea: "The credit ring whose first token carries the consumer's count of freed cells, \
               which is 0.",
        fault: Some("The token circulates for ever with no credit."),
        example: "complete:2 --param buffer=1",
        ..RING
    };
    catalogue.variant::<CreditRing>(entry, |node, input, ctx| {
        if let (CreditRing::Consumer(consumer), Input::Start) = (&mut *node, &input) {
            consumer.held = Some(Token { credits: 0, owed: None });
        }
        input.dispatch(node, ctx);
    });
}

const RING: Entry = Entry { source: "El Haddad, La Communication (lecture)", ..CreditRing::ENTRY };

/// The ring without an outbox. Unless it is `MARKED`, no producer marks the token.
fn unbuffered<const MARKED: bool>(
    node: &mut CreditRing,
    input: Input<CreditRing>,
    ctx: &mut AnyContext<CreditRing>,
) {
    match (node, input) {
        (CreditRing::Producer(producer), Input::Request(Request::Produce(item))) => {
            producer.pending = Some(item)
        }
        (CreditRing::Producer(producer), Input::Receive(_, Message::Token(mut token))) => {
            let taken = token.take(producer.pending.iter().len(), ctx.id());
            let outbox = producer.pending.take_if(|_| taken > 0).into_iter().collect();
            let token = Token { owed: token.owed.filter(|_| MARKED), ..token };
            Producer { outbox, pending: None }.spend(taken, token, ctx);
            if taken > 0 {
                ctx.indicate(Indication::Accepted);
            }
        }
        (node, input) => input.dispatch(node, ctx),
    }
}
