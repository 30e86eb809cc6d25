//! The classic mistakes in algorithms that tolerate faults.

use super::{Change, Changed};
use crate::broadcast::{Data, Deliver, reliable::ReliableBroadcast};
use crate::consensus::floodset::{self, FloodSet};
use crate::consensus::paxos::{self, Paxos};
use crate::election::bully::{Bully, WAIT};
use crate::log::raft::{self, Raft};
use crate::quorum::is_quorum;
use crate::register::{self, abd, abd::Abd};
use jeton_core::{Algorithm, Catalogue, Context, Durable, Entry, Node, Param, Port};
use serde::Serialize;

pub(super) fn register(catalogue: &mut impl Catalogue) {
    catalogue.erratum::<Changed<BestEffort>>();
    catalogue.erratum::<Changed<OneRoundShort>>();
    catalogue.erratum::<Changed<Forgets>>();
    catalogue.erratum::<Changed<AcceptKeepsPromise>>();
    catalogue.erratum::<Changed<NoWriteBack>>();
    catalogue.program(Changed::<ForgetsVote>::with_formulas());
    catalogue.program(Changed::<CommitsOldTerm>::with_formulas());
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
    Entry { source: right.source, ..super::wrong(right, name, idea, fault, example) }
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct BestEffort;

impl Change for BestEffort {
    type Of = ReliableBroadcast;
    const ENTRY: Entry = mistaken(
        ReliableBroadcast::ENTRY,
        "best-effort-broadcast",
        "The sender sends its item to all, and nobody relays it.",
        "A sender that dies between two sends reaches some nodes and not others.",
        "complete:3 --crashes 1",
    );

    fn receive(
        _: &mut ReliableBroadcast,
        _: Port,
        Data { from, item }: Data,
        ctx: &mut impl Context<ReliableBroadcast>,
    ) {
        ctx.indicate(Deliver { from, item });
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct NoWriteBack;

impl Change for NoWriteBack {
    type Of = Abd;
    const ENTRY: Entry = mistaken(
        Abd::ENTRY,
        "abd-no-write-back",
        "The ABD register, in which a read returns after its query and stores nothing.",
        "A read can see a write that is not complete, and a later read miss it.",
        "complete:3 --channels unordered --param clients=3 --param operations=one-writer",
    );

    fn receive(node: &mut Abd, port: Port, message: abd::Message, ctx: &mut impl Context<Abd>) {
        match (message, &mut node.phase) {
            (
                abd::Message::Answer(operation, version),
                abd::Phase::Querying { request: register::Request::Read, votes, newest },
            ) if operation == node.stable.operation => {
                *newest = version.max(*newest);
                votes.insert(port);
                if is_quorum(votes, ctx) {
                    ctx.indicate(register::Read(newest.value));
                    node.phase = abd::Phase::Idle;
                }
            }
            _ => node.receive(port, message, ctx),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ForgetsVote;

impl Change for ForgetsVote {
    type Of = Raft;
    const ENTRY: Entry = mistaken(
        Raft::ENTRY,
        "raft-forgets-vote",
        "Raft that keeps its term and its log on disk, but not its vote.",
        "A node that restarts can vote again, so a term can have two leaders.",
        "complete:3 --restarts 1 --param entries=0",
    );

    fn recover(node: &mut Raft, ctx: &mut impl Context<Raft>) {
        node.stable.voted = None;
        node.recover(ctx);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct CommitsOldTerm;

impl Change for CommitsOldTerm {
    type Of = Raft;
    const ENTRY: Entry = mistaken(
        Raft::ENTRY,
        "raft-commits-old-term",
        "Raft whose leader commits whatever a majority holds, as in figure 8 of the paper.",
        "An entry of an earlier term can be overwritten although a majority holds it.",
        "complete:3 --param terms=4 --param entries=2 --param candidates=2",
    );

    fn receive(node: &mut Raft, port: Port, message: raft::Message, ctx: &mut impl Context<Raft>) {
        node.receive(port, message, ctx);
        node.commit_up_to(node.held_by_quorum(), ctx);
    }
}
