//! The spanning-tree algorithms as the lecture prints them.

use super::{Change, Changed};
use crate::tree::ac1::{self, Ac1};
use crate::tree::acx::{self, Acx, Mark};
use jeton_core::{Algorithm, Context, Entry, Node, Port};
use serde::Serialize;

/// AC1 tests its counter only when an answer comes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct TestsOnAnswers;

impl Change for TestsOnAnswers {
    type Of = Ac1;

    const ENTRY: Entry = Entry {
        name: "ac1-as-printed",
        fault: Some(
            "It tests whether all its questions are answered only when an answer comes. A node \
             with one link asks nothing, so it never halts. The repair is to test after the start \
             and the first question too.",
        ),
        example: "path:2",
        ..Ac1::ENTRY
    };

    fn start(node: &mut Ac1, ctx: &mut impl Context<Ac1>) {
        node.join(None, ctx);
    }

    fn receive(node: &mut Ac1, port: Port, message: ac1::Message, ctx: &mut impl Context<Ac1>) {
        match message {
            ac1::Message::Question => node.handle(port, message, ctx),
            ac1::Message::Yes | ac1::Message::No => node.receive(port, message, ctx),
        }
    }
}

/// ACx heeds an `Update` from a node that is no longer its child.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct StaleUpdate;

impl Change for StaleUpdate {
    type Of = Acx;

    const ENTRY: Entry = Entry {
        name: "acx-stale-update",
        fault: Some(
            "It is acx-as-printed with only its first fault repaired. An Update that crosses \
             the token still marks what has become the port to the parent, and the nodes \
             deadlock or halt too soon. The repair is to heed an Update only from a child.",
        ),
        example: "all:4 --ids ascending",
        ..Acx::ENTRY
    };

    fn receive(node: &mut Acx, port: Port, message: acx::Message, ctx: &mut impl Context<Acx>) {
        // The right handler then sets the same mark again, or none.
        if let acx::Message::Update(status) = message {
            node.mark(port, status, ctx);
        }
        node.receive(port, message, ctx);
    }
}

/// ACx also heeds a `Nok` from a node that has become its child.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct StaleNokAndUpdate;

impl Change for StaleNokAndUpdate {
    type Of = Acx;

    const ENTRY: Entry = Entry {
        name: "acx-as-printed",
        fault: Some(
            "It has two faults, and each is a deadlock. A Nok from a node that has just become \
             a child hides that child's untried links, and an Update that crosses the token \
             marks the port to the parent. The repair is to heed a Nok only from a node that \
             is no child, and an Update only from one that is.",
        ),
        example: "path:3 --ids 1,3,2",
        ..Acx::ENTRY
    };

    fn receive(node: &mut Acx, port: Port, message: acx::Message, ctx: &mut impl Context<Acx>) {
        if message == acx::Message::Nok {
            node.mark(port, Mark::Waiting, ctx);
        }
        StaleUpdate::receive(node, port, message, ctx);
    }
}

pub(super) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.erratum::<Changed<TestsOnAnswers>>();
    catalogue.erratum::<Changed<StaleNokAndUpdate>>();
    catalogue.erratum::<Changed<StaleUpdate>>();
}
