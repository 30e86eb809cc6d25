//! The elections as the lecture prints them.

use super::{Change, Changed, wrong};
use crate::election::Elected;
use crate::election::chang_roberts::{ChangRoberts, Message};
use crate::election::franklin::Franklin;
use crate::election::phase::Phase;
use jeton_core::{Algorithm, Catalogue, Context, Entry, Needs, Node, Port};
use serde::Serialize;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<Changed<ChangRobertsAsPrinted>>();
    catalogue.erratum::<Changed<ChangRobertsUnguarded>>();
    catalogue.erratum::<Changed<FranklinAsPrinted>>();
    catalogue.erratum::<Changed<FranklinDropsHeld>>();
    catalogue.erratum::<Changed<FranklinUnguarded>>();
    catalogue.erratum::<Changed<PhaseAsPrinted>>();
    catalogue.erratum::<Changed<PhaseUnguarded>>();
}

const UNGUARDED: &str = "The wake-up code does not test whether a message has woken the node \
    already, which is right only if every initiator starts before its first delivery. Repair: \
    a start does nothing at a node that is awake.";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ChangRobertsAsPrinted;

impl Change for ChangRobertsAsPrinted {
    type Of = ChangRoberts;
    const ENTRY: Entry = Entry {
        needs: Needs { fifo: false, ..ChangRoberts::ENTRY.needs },
        ..wrong(
            ChangRoberts::ENTRY,
            "chang-roberts-as-printed",
            "Chang-Roberts in which a smaller id makes any non-candidate stand.",
            "It is claimed for any asynchronous ring. If a message can be overtaken, a smaller id \
             reaches the winner late and makes it stand again, so nobody ends elected. Repair: \
             only a passive node stands, and links are FIFO.",
            "ring:2 --channels unordered",
        )
    };

    fn receive(
        node: &mut ChangRoberts,
        port: Port,
        message: Message,
        ctx: &mut impl Context<ChangRoberts>,
    ) {
        if matches!(message, Message::Elect(id) if id < ctx.id())
            && *node != ChangRoberts::Candidate
        {
            *node = ChangRoberts::Passive;
        }
        node.receive(port, message, ctx);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ChangRobertsUnguarded;

impl Change for ChangRobertsUnguarded {
    type Of = ChangRoberts;
    const ENTRY: Entry = wrong(
        ChangRoberts::ENTRY,
        "chang-roberts-unguarded",
        "Chang-Roberts in which a late start stands again.",
        UNGUARDED,
        "ring:2",
    );

    fn start(node: &mut ChangRoberts, ctx: &mut impl Context<ChangRoberts>) {
        *node = ChangRoberts::Passive;
        node.start(ctx);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct FranklinAsPrinted;

impl Change for FranklinAsPrinted {
    type Of = Franklin;
    const ENTRY: Entry = wrong(
        Franklin::ENTRY,
        "franklin-as-printed",
        "Franklin with no announcement.",
        "The winner tells nobody, so the others never learn the leader and never halt. Repair: \
         send Fin once round.",
        "ring:2 --initiators one",
    );

    fn receive(
        node: &mut Franklin,
        port: Port,
        message: Message,
        ctx: &mut impl Context<Franklin>,
    ) {
        if round_ends_with(node, port, message) == Some(ctx.id()) {
            *node = Franklin::Leader;
            ctx.indicate(Elected(ctx.id()));
            ctx.halt();
        } else {
            node.receive(port, message, ctx);
        }
    }
}

/// If `message` completes a round of `node`, the smaller of its two neighbours' ids.
fn round_ends_with(node: &Franklin, port: Port, message: Message) -> Option<jeton_core::Id> {
    let (Franklin::Active { held }, Message::Elect(id)) = (node, message) else { return None };
    held.first().filter(|&&(side, _)| side != port).map(|&(_, other)| other.min(id))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct FranklinDropsHeld;

impl Change for FranklinDropsHeld {
    type Of = Franklin;
    const ENTRY: Entry = wrong(
        Franklin::ENTRY,
        "franklin-drops-held",
        "Franklin in which a beaten node forgets the message that it was holding.",
        "The lecture is silent on a message of the next round whose holder is beaten. If it is \
         dropped, its sender waits for ever. Repair: relay it.",
        "ring:2",
    );

    fn receive(
        node: &mut Franklin,
        port: Port,
        message: Message,
        ctx: &mut impl Context<Franklin>,
    ) {
        if round_ends_with(node, port, message).is_some_and(|low| low < ctx.id())
            && let Franklin::Active { held } = node
        {
            held.truncate(1);
        }
        node.receive(port, message, ctx);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct FranklinUnguarded;

impl Change for FranklinUnguarded {
    type Of = Franklin;
    const ENTRY: Entry = wrong(
        Franklin::ENTRY,
        "franklin-unguarded",
        "Franklin in which a late start makes a relay stand.",
        UNGUARDED,
        "ring:2 --ids all",
    );

    fn start(node: &mut Franklin, ctx: &mut impl Context<Franklin>) {
        *node = Franklin::Passive;
        node.start(ctx);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct PhaseAsPrinted;

impl Change for PhaseAsPrinted {
    type Of = Phase;
    const ENTRY: Entry = wrong(
        Phase::ENTRY,
        "phase-as-printed",
        "Phase that tests for the end only when a message arrives.",
        "A lone node receives nothing, so it never decides. Repair: test at the start too.",
        "path:1",
    );

    fn start(node: &mut Phase, ctx: &mut impl Context<Phase>) {
        // With a neighbour, the test for the end cannot succeed at the start anyway.
        if ctx.degree() > 0 {
            node.start(ctx);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct PhaseUnguarded;

impl Change for PhaseUnguarded {
    type Of = Phase;
    const ENTRY: Entry = wrong(
        Phase::ENTRY,
        "phase-unguarded",
        "Phase in which a late start sends an extra round.",
        UNGUARDED,
        "star:3 --ids ascending",
    );

    fn start(node: &mut Phase, ctx: &mut impl Context<Phase>) {
        node.send_round(ctx);
    }
}
