//! The elections as the lecture prints them.

use super::wrong;
use crate::election::Elected;
use crate::election::chang_roberts::{ChangRoberts, Message};
use crate::election::franklin::Franklin;
use crate::election::phase::Phase;
use jeton_core::{Algorithm, Catalogue, Context, Entry, Input, Needs};

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = Entry {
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
    catalogue.variant::<ChangRoberts>(entry, |node, input, ctx| {
        if matches!(input, Input::Receive(_, Message::Elect(id)) if id < ctx.id())
            && *node != ChangRoberts::Candidate
        {
            *node = ChangRoberts::Passive;
        }
        input.dispatch(node, ctx);
    });

    let entry = wrong(
        ChangRoberts::ENTRY,
        "chang-roberts-unguarded",
        "Chang-Roberts in which a late start stands again.",
        UNGUARDED,
        "ring:2",
    );
    catalogue.variant::<ChangRoberts>(entry, |node, input, ctx| {
        if input == Input::Start {
            *node = ChangRoberts::Passive;
        }
        input.dispatch(node, ctx);
    });

    let entry = wrong(
        Franklin::ENTRY,
        "franklin-as-printed",
        "Franklin with no announcement.",
        "The winner tells nobody, so the others never learn the leader and never halt. Repair: \
         send Fin once round.",
        "ring:2 --initiators one",
    );
    catalogue.variant::<Franklin>(entry, |node, input, ctx| {
        if round_ends_with(node, &input) != Some(ctx.id()) {
            return input.dispatch(node, ctx);
        }
        *node = Franklin::Leader;
        ctx.indicate(Elected(ctx.id()));
        ctx.halt();
    });

    let entry = wrong(
        Franklin::ENTRY,
        "franklin-drops-held",
        "Franklin in which a beaten node forgets the message that it was holding.",
        "The lecture is silent on a message of the next round whose holder is beaten. If it is \
         dropped, its sender waits for ever. Repair: relay it.",
        "ring:2",
    );
    catalogue.variant::<Franklin>(entry, |node, input, ctx| {
        if round_ends_with(node, &input).is_some_and(|low| low < ctx.id())
            && let Franklin::Active { held } = node
        {
            held.truncate(1);
        }
        input.dispatch(node, ctx);
    });

    let entry = wrong(
        Franklin::ENTRY,
        "franklin-unguarded",
        "Franklin in which a late start makes a relay stand.",
        UNGUARDED,
        "ring:2 --ids all",
    );
    catalogue.variant::<Franklin>(entry, |node, input, ctx| {
        if input == Input::Start {
            *node = Franklin::Passive;
        }
        input.dispatch(node, ctx);
    });

    let entry = wrong(
        Phase::ENTRY,
        "phase-as-printed",
        "Phase that tests for the end only when a message arrives.",
        "A lone node receives nothing, so it never decides. Repair: test at the start too.",
        "path:1",
    );
    catalogue.variant::<Phase>(entry, |node, input, ctx| {
        // With a neighbour, the test for the end cannot succeed at the start anyway.
        if input != Input::Start || ctx.degree() > 0 {
            input.dispatch(node, ctx);
        }
    });

    let entry = wrong(
        Phase::ENTRY,
        "phase-unguarded",
        "Phase in which a late start sends an extra round.",
        UNGUARDED,
        "star:3 --ids ascending",
    );
    catalogue.variant::<Phase>(entry, |node, input, ctx| match input {
        Input::Start => node.send_round(ctx),
        input => input.dispatch(node, ctx),
    });
}

const UNGUARDED: &str = "The wake-up code does not test whether a message has woken the node \
    already, which is right only if every initiator starts before its first delivery. Repair: \
    a start does nothing at a node that is awake.";

/// If `input` completes a round of `node`, the smaller of its two neighbours' ids.
fn round_ends_with(node: &Franklin, input: &Input<Franklin>) -> Option<jeton_core::Id> {
    let Franklin::Active { held } = node else { return None };
    let Input::Receive(port, Message::Elect(id)) = *input else { return None };
    held.first().filter(|&&(side, _)| side != port).map(|&(_, other)| other.min(id))
}
