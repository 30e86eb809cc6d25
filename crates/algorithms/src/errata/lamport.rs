//! Lamport's mutual exclusion as the lecture prints it, and each of its faults alone.

use super::wrong;
use crate::mutex::lamport::{Lamport, Message};
use crate::mutex::{Mode, MutualExclusion, Request};
use jeton_core::Timer;
use jeton_core::{Algorithm, Catalogue, Context, Entry, Input, Lent, Node, Place, Port};
use serde::Serialize;
use std::collections::VecDeque;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = wrong(
        Lamport::ENTRY,
        "lamport-as-printed",
        "Lamport's mutual exclusion in which asking and leaving only broadcast.",
        "The code never queues a node's own request, so that request never heads the queue and \
         nobody enters. It also tests for entry only on a reception, which a lone node never has. \
         Repair: queue the request and test at once.",
        "complete:2",
    );
    catalogue.variant::<Lamport>(entry, |node, input, ctx| match input {
        Input::Request(request) => drop(only_broadcast(node, request, ctx)),
        Input::Receive(port, message) => receive_as_printed(node, port, message, ctx),
        input => input.dispatch(node, ctx),
    });

    let entry = wrong(
        Lamport::ENTRY,
        "lamport-no-cleanup",
        "Lamport's mutual exclusion in which a node that leaves keeps its request and its replies.",
        "The test for entry does not ask whether a request is open, so the next release lets the \
         node in unasked. Repair: clear both on leaving, and enter only while waiting.",
        "complete:2",
    );
    catalogue.variant::<Lamport>(entry, |node, input, ctx| match input {
        Input::Request(Request::Release) => drop(only_broadcast(node, Request::Release, ctx)),
        Input::Receive(port, message) => receive_as_printed(node, port, message, ctx),
        input => input.dispatch(node, ctx),
    });

    let entry = wrong(
        Lamport::ENTRY,
        "lamport-local-stamp",
        "Lamport's mutual exclusion in which a request is queued under its receiver's clock.",
        "The copies of the queue then disagree: of two requests that cross, each node puts its own \
         first, and both enter. Repair: a request carries its sender's stamp.",
        "complete:2",
    );
    catalogue.variant::<Lamport>(entry, |node, input, ctx| match input {
        Input::Receive(port, Message::Request(_)) => {
            let now = node.tick(0);
            node.queue.insert((now, ctx.neighbour_id(port)));
            ctx.send(port, Message::Reply(now));
        }
        input => input.dispatch(node, ctx),
    });

    let entry = wrong(
        Lamport::ENTRY,
        "lamport-release-stamp",
        "Lamport's mutual exclusion in which a release removes the request with its own stamp.",
        "A release is stamped later than the request that it ends, so nothing is removed and the \
         next node waits for ever. Repair: remove the sender's request, whatever its stamp.",
        "complete:2",
    );
    catalogue.variant::<Lamport>(entry, |node, input, ctx| match input {
        Input::Receive(port, Message::Released(stamp)) => {
            node.tick(stamp);
            node.queue.remove(&(stamp, ctx.neighbour_id(port)));
            node.try_to_enter(ctx);
        }
        input => input.dispatch(node, ctx),
    });

    catalogue.erratum::<Loopback>();
}

/// The printed handlers of the application's calls only broadcast. Returns what they sent.
fn only_broadcast(node: &mut Lamport, call: Request, ctx: &mut impl Context<Lamport>) -> Message {
    let now = node.tick(0);
    let message;
    (node.mode, node.replies, message) = match call {
        Request::Acquire => (Mode::Waiting, 0, Message::Request(now)),
        Request::Release => (Mode::Idle, node.replies, Message::Released(now)),
    };
    ctx.send_all(message);
    message
}

/// The printed test for entry does not ask whether a request is open.
fn receive_as_printed(
    node: &mut Lamport,
    port: Port,
    message: Message,
    ctx: &mut impl Context<Lamport>,
) {
    let is_unasked = node.mode != Mode::Waiting;
    node.receive(port, message, ctx);
    if is_unasked && !matches!(message, Message::Request(_)) && node.has_its_turn(ctx) {
        node.mode.enter(ctx);
    }
}

/// The printed version with a link from each node to itself, whose deliveries are a timer's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Loopback {
    node: Lamport,
    to_itself: VecDeque<Message>,
}

const LOOPBACK: Timer = Timer::named("loopback");

impl Node for Loopback {
    type Problem = MutualExclusion;
    type Message = Message;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        self.to_itself.push_back(only_broadcast(&mut self.node, request, &mut Lent::new(ctx)));
        ctx.set_timer(LOOPBACK, 0.0);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        receive_as_printed(&mut self.node, port, message, &mut Lent::new(ctx));
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        let Self { node, to_itself } = self;
        let message = to_itself.pop_front().expect("the timer is armed only for a message");
        let (Message::Request(stamp) | Message::Reply(stamp) | Message::Released(stamp)) = message;
        let now = node.tick(stamp);
        match message {
            Message::Request(_) => {
                node.queue.insert((stamp, ctx.id()));
                to_itself.push_back(Message::Reply(now));
            }
            Message::Reply(_) => node.replies += 1,
            Message::Released(_) => node.dequeue(ctx.id()),
        }
        if !matches!(message, Message::Request(_)) && node.has_its_turn(ctx) {
            node.mode.enter(ctx);
        }
        if !to_itself.is_empty() {
            ctx.set_timer(LOOPBACK, 0.0);
        }
    }
}

impl Algorithm for Loopback {
    const ENTRY: Entry = wrong(
        Lamport::ENTRY,
        "lamport-loopback",
        "The printed Lamport, read so that a broadcast also reaches its sender.",
        "That queues the node's own request, but its reply to itself then counts among the n-1, so \
         it enters without having heard from one other node. Repair: queue the request directly.",
        "complete:2",
    );
}
