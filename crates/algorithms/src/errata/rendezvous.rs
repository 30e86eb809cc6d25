//! The rendezvous as printed, and the designs that the lecture rejects on the way to it.

use super::late_wakeup::LateWakeup;
use super::withdraw::Withdraw;
use super::{Change, Changed, REJECTED};
use crate::rendezvous::Request;
use crate::rendezvous::bagrodia::{Bagrodia, Message, Mode};
use jeton_core::{Catalogue, Context, Entry, Node, Port, Timer};
use serde::Serialize;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<Changed<AlwaysReject>>();
    catalogue.erratum::<Changed<AlwaysDelay>>();
    catalogue.erratum::<Withdraw>();
    catalogue.erratum::<Changed<Retry>>();
    catalogue.erratum::<Changed<AsPrinted>>();
    catalogue.erratum::<LateWakeup>();
}

/// Whether a Req from `port` finds `node` willing but waiting for an answer: the one case that
/// ids decide.
fn is_contested(node: &Bagrodia, port: Port) -> bool {
    node.mode == Mode::Asking && node.wanted.contains(port) && node.delayed.is_none()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct AlwaysReject;

impl Change for AlwaysReject {
    type Of = Bagrodia;
    const ENTRY: Entry = Entry {
        name: "rendezvous-always-reject",
        idea: "A symmetric rendezvous: a node that awaits an answer refuses every asker.",
        fault: Some(
            "Livelock: three nodes ask round a circle, all refuse, and all ask the other way.",
        ),
        ..REJECTED
    };

    fn receive(
        node: &mut Bagrodia,
        port: Port,
        message: Message,
        ctx: &mut impl Context<Bagrodia>,
    ) {
        if matches!(message, Message::Req(_)) && is_contested(node, port) {
            node.tokens.insert(port);
            return ctx.send(port, Message::Rej);
        }
        node.receive(port, message, ctx);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct AlwaysDelay;

impl Change for AlwaysDelay {
    type Of = Bagrodia;
    const ENTRY: Entry = Entry {
        name: "rendezvous-always-delay",
        idea: "A symmetric rendezvous: a node that awaits an answer keeps any asker waiting.",
        fault: Some("Deadlock: three nodes ask round a circle, and each keeps the next waiting."),
        ..REJECTED
    };

    fn receive(
        node: &mut Bagrodia,
        port: Port,
        message: Message,
        ctx: &mut impl Context<Bagrodia>,
    ) {
        match message {
            Message::Req(item) if is_contested(node, port) => {
                node.tokens.insert(port);
                node.delayed = Some((port, item));
            }
            message => node.receive(port, message, ctx),
        }
    }
}

/// No token passes between nodes. `tokens` holds the partners not yet asked in this round.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Retry;

const RETRY: Timer = Timer::named("retry");

impl Change for Retry {
    type Of = Bagrodia;
    const ENTRY: Entry = Entry {
        name: "rendezvous-retry",
        idea: "A rendezvous without tokens: a node that is refused waits a while, then asks its \
               next partner, round and round.",
        fault: Some("It is safe and live, but sends without end to a partner that is idle."),
        ..REJECTED
    };

    fn request(node: &mut Bagrodia, request: Request, ctx: &mut impl Context<Bagrodia>) {
        node.open(request, ctx);
        node.tokens = node.wanted.clone();
        node.seek(ctx);
    }

    fn receive(
        node: &mut Bagrodia,
        port: Port,
        message: Message,
        ctx: &mut impl Context<Bagrodia>,
    ) {
        if message == Message::Rej && node.delayed.is_none() {
            node.mode = Mode::Seeking;
            return ctx.set_timer(RETRY, 1.0);
        }
        let unasked = node.tokens.clone();
        node.receive(port, message, ctx);
        node.tokens = if node.mode == Mode::Idle { Default::default() } else { unasked };
    }

    fn timer(node: &mut Bagrodia, _: Timer, ctx: &mut impl Context<Bagrodia>) {
        if node.mode == Mode::Seeking {
            if node.tokens.is_empty() {
                node.tokens = node.wanted.clone();
            }
            node.seek(ctx);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct AsPrinted;

impl Change for AsPrinted {
    type Of = Bagrodia;
    const ENTRY: Entry = Entry {
        name: "rendezvous-as-printed",
        idea: "The rendezvous whose call returns before it resets its state.",
        fault: Some(
            "A node that has met still looks busy, so it keeps an asker waiting and never \
             answers, or meets it in a later call that does not name it.",
        ),
        ..REJECTED
    };

    fn receive(
        node: &mut Bagrodia,
        port: Port,
        message: Message,
        ctx: &mut impl Context<Bagrodia>,
    ) {
        let wanted = node.wanted.clone();
        node.receive(port, message, ctx);
        // The printed code stays in a mode Success, which its Req handler cannot tell from Asking.
        if node.mode == Mode::Idle && !wanted.is_empty() {
            (node.mode, node.wanted) = (Mode::Asking, wanted);
        }
    }
}
