//! Ricart-Agrawala and Carvalho-Roucairol, each without one of its rules.

use super::{Change, Changed, wrong};
use crate::mutex::Mode;
use crate::mutex::carvalho_roucairol::{self, CarvalhoRoucairol};
use crate::mutex::ricart_agrawala::{self, RicartAgrawala};
use jeton_core::{Algorithm, Catalogue, Context, Entry, Node, Port};
use serde::Serialize;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<Changed<NoTieBreak<false>>>();
    catalogue.erratum::<Changed<NoTieBreak<true>>>();
    catalogue.erratum::<Changed<JustYields<true>>>();
    catalogue.erratum::<Changed<JustYields<false>>>();
}

/// These are no lecture's, so they keep the source of the right algorithm.
const fn without_a_rule(right: Entry, [name, idea, fault, example]: [&'static str; 4]) -> Entry {
    Entry { source: right.source, ..wrong(right, name, idea, fault, example) }
}

/// On equal stamps a waiting node always defers its reply, or never does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct NoTieBreak<const DEFERS: bool>;

impl<const DEFERS: bool> Change for NoTieBreak<DEFERS> {
    type Of = RicartAgrawala;
    const ENTRY: Entry = without_a_rule(
        RicartAgrawala::ENTRY,
        if DEFERS {
            [
                "ricart-agrawala-tie-defers",
                "Ricart-Agrawala in which a node holds back its reply on equal stamps.",
                "Two nodes that ask with the same stamp wait for each other for ever. Repair: ids \
                 break ties.",
                "complete:2",
            ]
        } else {
            [
                "ricart-agrawala-tie-yields",
                "Ricart-Agrawala in which a node replies on equal stamps.",
                "Two nodes that ask with the same stamp let each other in. Repair: ids break ties.",
                "complete:2",
            ]
        },
    );

    fn receive(
        node: &mut RicartAgrawala,
        port: Port,
        message: ricart_agrawala::Message,
        ctx: &mut impl Context<RicartAgrawala>,
    ) {
        if node.mode == Mode::Waiting && message == ricart_agrawala::Message::Request(node.stamp) {
            node.answer(port, DEFERS, ctx);
        } else {
            node.receive(port, message, ctx);
        }
    }
}

/// A node that is inside, or one that waits, treats an earlier request as an idle node would.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct JustYields<const INSIDE: bool>;

impl<const INSIDE: bool> Change for JustYields<INSIDE> {
    type Of = CarvalhoRoucairol;
    const ENTRY: Entry = without_a_rule(
        CarvalhoRoucairol::ENTRY,
        if INSIDE {
            [
                "carvalho-roucairol-inside-yields",
                "Carvalho-Roucairol in which a node compares stamps even while it is inside.",
                "A node that enters again on kept permits tells nobody, so another's request may \
                 have the smaller stamp and take a permit from it. Repair: a node that is inside \
                 always defers.",
                "complete:2 --requests 2",
            ]
        } else {
            [
                "carvalho-roucairol-asks-once",
                "Carvalho-Roucairol in which a waiting node does not ask back a permit it yields.",
                "It held that permit when it asked, so the other side has no request of it and \
                 keeps the permit for good. Two nodes are too few to show it. Repair: send a \
                 request behind the permit.",
                "complete:3 --requests 1",
            ]
        },
    );

    fn receive(
        node: &mut CarvalhoRoucairol,
        port: Port,
        message: carvalho_roucairol::Message,
        ctx: &mut impl Context<CarvalhoRoucairol>,
    ) {
        let mode = if INSIDE { Mode::Inside } else { Mode::Waiting };
        match message {
            carvalho_roucairol::Message::Request(stamp)
                if node.mode == mode && !node.is_earlier(stamp, port, ctx) =>
            {
                node.clock = node.clock.max(stamp);
                node.give_permit(port, ctx);
            }
            _ => node.receive(port, message, ctx),
        }
    }
}
