//! The rendezvous as printed, and the designs that the lecture rejects on the way to it.

use super::REJECTED;
use super::late_wakeup::LateWakeup;
use super::withdraw::Withdraw;
use crate::rendezvous::bagrodia::{Bagrodia, Message, Mode};
use jeton_core::{Catalogue, Context, Entry, Input, Node, Port, Timer};

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = Entry {
        name: "rendezvous-always-reject",
        idea: "A symmetric rendezvous: a node that awaits an answer refuses every asker.",
        fault: Some(
            "Livelock: three nodes ask round a circle, all refuse, and all ask the other way.",
        ),
        ..REJECTED
    };
    catalogue.variant::<Bagrodia>(entry, |node, input, ctx| match input {
        Input::Receive(port, Message::Req(_)) if is_contested(node, port) => {
            node.tokens.insert(port);
            ctx.send(port, Message::Rej);
        }
        input => input.dispatch(node, ctx),
    });

    let entry = Entry {
        name: "rendezvous-always-delay",
        idea: "A symmetric rendezvous: a node that awaits an answer keeps any asker waiting.",
        fault: Some("Deadlock: three nodes ask round a circle, and each keeps the next waiting."),
        ..REJECTED
    };
    catalogue.variant::<Bagrodia>(entry, |node, input, ctx| match input {
        Input::Receive(port, Message::Req(item)) if is_contested(node, port) => {
            node.tokens.insert(port);
            node.delayed = Some((port, item));
        }
        input => input.dispatch(node, ctx),
    });

    catalogue.erratum::<Withdraw>();

    // No token passes between nodes. `tokens` holds the partners not yet asked in this round.
    let entry = Entry {
        name: "rendezvous-retry",
        idea: "A rendezvous without tokens: a node that is refused waits a while, then asks its \
               next partner, round and round.",
        fault: Some("It is safe and live, but sends without end to a partner that is idle."),
        ..REJECTED
    };
    catalogue.variant::<Bagrodia>(entry, |node, input, ctx| match input {
        Input::Request(request) => {
            node.open(request, ctx);
            node.tokens = node.wanted.clone();
            node.seek(ctx);
        }
        Input::Receive(_, Message::Rej) if node.delayed.is_none() => {
            node.mode = Mode::Seeking;
            ctx.set_timer(Timer::named("retry"), 1.0);
        }
        Input::Receive(port, message) => {
            let unasked = node.tokens.clone();
            node.receive(port, message, ctx);
            node.tokens = if node.mode == Mode::Idle { Default::default() } else { unasked };
        }
        Input::Timer(_) if node.mode == Mode::Seeking => {
            if node.tokens.is_empty() {
                node.tokens = node.wanted.clone();
            }
            node.seek(ctx);
        }
        input => input.dispatch(node, ctx),
    });

    let entry = Entry {
        name: "rendezvous-as-printed",
        idea: "The rendezvous whose call returns before it resets its state.",
        fault: Some(
            "A node that has met still looks busy, so it keeps an asker waiting and never \
             answers, or meets it in a later call that does not name it.",
        ),
        ..REJECTED
    };
    catalogue.variant::<Bagrodia>(entry, |node, input, ctx| {
        let Input::Receive(port, message) = input else { return input.dispatch(node, ctx) };
        let wanted = node.wanted.clone();
        node.receive(port, message, ctx);
        // The printed code stays in a mode Success, which its Req handler cannot tell from Asking.
        if node.mode == Mode::Idle && !wanted.is_empty() {
            (node.mode, node.wanted) = (Mode::Asking, wanted);
        }
    });

    catalogue.erratum::<LateWakeup>();
}

/// Whether a Req from `port` finds `node` willing but waiting for an answer: the one case that
/// ids decide.
fn is_contested(node: &Bagrodia, port: Port) -> bool {
    node.mode == Mode::Asking && node.wanted.contains(port) && node.delayed.is_none()
}
