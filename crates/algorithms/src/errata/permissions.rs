//! Ricart-Agrawala and Carvalho-Roucairol, each without one of its rules.

use super::mistaken;
use crate::mutex::Mode;
use crate::mutex::carvalho_roucairol::{self, CarvalhoRoucairol};
use crate::mutex::ricart_agrawala::{self, RicartAgrawala};
use jeton_core::{Algorithm, AnyContext, Catalogue, Input};

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = mistaken(
        RicartAgrawala::ENTRY,
        "ricart-agrawala-tie-yields",
        "Ricart-Agrawala in which a node replies on equal stamps.",
        "Two nodes that ask with the same stamp let each other in. Repair: ids break ties.",
        "complete:2",
    );
    catalogue.variant(entry, no_tie_break::<false>);

    let entry = mistaken(
        RicartAgrawala::ENTRY,
        "ricart-agrawala-tie-defers",
        "Ricart-Agrawala in which a node holds back its reply on equal stamps.",
        "Two nodes that ask with the same stamp wait for each other for ever. Repair: ids \
         break ties.",
        "complete:2",
    );
    catalogue.variant(entry, no_tie_break::<true>);

    let entry = mistaken(
        CarvalhoRoucairol::ENTRY,
        "carvalho-roucairol-inside-yields",
        "Carvalho-Roucairol in which a node compares stamps even while it is inside.",
        "A node that enters again on kept permits tells nobody, so another's request may \
         have the smaller stamp and take a permit from it. Repair: a node that is inside \
         always defers.",
        "complete:2 --requests 2",
    );
    catalogue.variant(entry, just_yields::<true>);

    let entry = mistaken(
        CarvalhoRoucairol::ENTRY,
        "carvalho-roucairol-asks-once",
        "Carvalho-Roucairol in which a waiting node does not ask back a permit it yields.",
        "It held that permit when it asked, so the other side has no request of it and \
         keeps the permit for good. Two nodes are too few to show it. Repair: send a \
         request behind the permit.",
        "complete:3 --requests 1",
    );
    catalogue.variant(entry, just_yields::<false>);
}

/// On equal stamps a waiting node always defers its reply, or never does.
fn no_tie_break<const DEFERS: bool>(
    node: &mut RicartAgrawala,
    input: Input<RicartAgrawala>,
    ctx: &mut AnyContext<RicartAgrawala>,
) {
    match input {
        Input::Receive(port, ricart_agrawala::Message::Request(stamp))
            if node.mode == Mode::Waiting && stamp == node.stamp =>
        {
            node.answer(port, DEFERS, ctx)
        }
        input => input.dispatch(node, ctx),
    }
}

/// A node that is inside, or one that waits, treats an earlier request as an idle node would.
fn just_yields<const INSIDE: bool>(
    node: &mut CarvalhoRoucairol,
    input: Input<CarvalhoRoucairol>,
    ctx: &mut AnyContext<CarvalhoRoucairol>,
) {
    let mode = if INSIDE { Mode::Inside } else { Mode::Waiting };
    match input {
        Input::Receive(port, carvalho_roucairol::Message::Request(stamp))
            if node.mode == mode && !node.is_earlier(stamp, port, ctx) =>
        {
            node.clock = node.clock.max(stamp);
            node.give_permit(port, ctx);
        }
        input => input.dispatch(node, ctx),
    }
}
