//! The spanning-tree algorithms as the lecture prints them.

use crate::tree::ac1::{self, Ac1};
use crate::tree::acx::{self, Acx, Mark};
use jeton_core::{Algorithm, AnyContext, Catalogue, Entry, Input};

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = Entry {
        name: "ac1-as-printed",
        fault: Some(
            "It tests whether all its questions are answered only when an answer comes. A node \
             with one link asks nothing, so it never halts. The repair is to test after the start \
             and the first question too.",
        ),
        example: "path:2",
        ..Ac1::ENTRY
    };
    catalogue.variant::<Ac1>(entry, |node, input, ctx| match input {
        Input::Start => node.join(None, ctx),
        Input::Receive(port, question @ ac1::Message::Question) => node.handle(port, question, ctx),
        input => input.dispatch(node, ctx),
    });

    let entry = Entry {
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
    catalogue.variant::<Acx>(entry, |node, input, ctx| {
        if let Input::Receive(port, acx::Message::Nok) = input {
            node.mark(port, Mark::Waiting, ctx);
        }
        heed_stale_update(node, input, ctx);
    });

    let entry = Entry {
        name: "acx-stale-update",
        fault: Some(
            "It is acx-as-printed with only its first fault repaired. An Update that crosses \
             the token still marks what has become the port to the parent, and the nodes \
             deadlock or halt too soon. The repair is to heed an Update only from a child.",
        ),
        example: "all:4 --ids ascending",
        ..Acx::ENTRY
    };
    catalogue.variant::<Acx>(entry, heed_stale_update);
}

fn heed_stale_update(node: &mut Acx, input: Input<Acx>, ctx: &mut AnyContext<Acx>) {
    // The right handler then sets the same mark again, or none.
    if let Input::Receive(port, acx::Message::Update(status)) = input {
        node.mark(port, status, ctx);
    }
    input.dispatch(node, ctx);
}
