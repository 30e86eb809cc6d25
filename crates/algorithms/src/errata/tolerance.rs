//! The classic mistakes in algorithms that tolerate faults.

use super::{Change, Changed};
use crate::consensus::floodset::{self, FloodSet};
use crate::consensus::paxos::{self, Paxos};
use crate::election::bully::{Bully, WAIT};
use jeton_core::{Algorithm, Catalogue, Context, Durable, Entry, Node, Param, Port};
use serde::Serialize;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<Changed<OneRoundShort>>();
    catalogue.erratum::<Changed<Forgets>>();
    catalogue.erratum::<Changed<AcceptKeepsPromise>>();
    catalogue.erratum::<Changed<Hasty>>();
}

/// The entry of a version of `right` with this `fault`.
const fn mistaken(
    right: Entry,
    name: &'static str,
    idea: &'static str,
    fault: &'static str,
    example: &'static str,
) -> Entry {
    Entry { source: "", ..super::wrong(right, name, idea, fault, example) }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct OneRoundShort;

impl Change for OneRoundShort {
    type Of = FloodSet;
    const ENTRY: Entry = mistaken(
        FloodSet::ENTRY,
        "floodset-one-round-short",
        "FloodSet that decides after f rounds in place of f+1.",
        "Each of f rounds can have a crash, so the least value may reach only some of the living.",
        "complete:3 --crashes 1",
    );

    fn round(
        node: &mut FloodSet,
        number: u64,
        inbox: &[(Port, floodset::Message)],
        ctx: &mut impl Context<FloodSet>,
    ) {
        node.flood(number == ctx.params().faults, inbox, ctx);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Forgets;

impl Change for Forgets {
    type Of = Paxos;
    const ENTRY: Entry = mistaken(
        Paxos::ENTRY,
        "paxos-forgets",
        "Paxos that keeps nothing on disk.",
        "A node that restarts forgets what it accepted, so a second value can be chosen.",
        "complete:3 --restarts 1",
    );

    fn durable(_: &mut Paxos) -> Option<&mut dyn Durable> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct AcceptKeepsPromise;

impl Change for AcceptKeepsPromise {
    type Of = Paxos;
    const ENTRY: Entry = mistaken(
        Paxos::ENTRY,
        "paxos-accept-keeps-promise",
        "Paxos in which accepting a proposal does not raise the promise.",
        "After an Accept that overtook its Prepare, a lower ballot can overwrite a chosen value.",
        "complete:3 --channels unordered --param ballots=3",
    );

    fn receive(
        node: &mut Paxos,
        port: Port,
        message: paxos::Message,
        ctx: &mut impl Context<Paxos>,
    ) {
        match message {
            paxos::Message::Accept(proposal)
                if proposal.ballot >= node.stable.promised && node.stable.decided.is_none() =>
            {
                node.stable.accepted = Some(proposal);
                ctx.send(port, paxos::Message::Accepted(proposal.ballot));
            }
            _ => node.receive(port, message, ctx),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Hasty;

impl Change for Hasty {
    type Of = Bully;
    const ENTRY: Entry = mistaken(
        Entry { params: &[Param { default: Some("1"), ..WAIT }], ..Bully::ENTRY },
        "bully-hasty",
        "The bully election, waiting one delay for an Answer.",
        "A round trip can take two delays, so a node takes the lead while a larger id holds it.",
        "complete:2 --initiators 1",
    );
}
