//! The classic mistakes in algorithms that tolerate faults.

use super::mistaken;
use crate::broadcast::{Data, Deliver, reliable::ReliableBroadcast};
use crate::consensus::Consensus;
use crate::consensus::floodset::{self, FloodSet};
use crate::consensus::paxos::{self, Paxos};
use crate::election::bully::{Bully, WAIT};
use crate::log::raft::Raft;
use crate::quorum::is_quorum;
use crate::register::{self, abd, abd::Abd};
use jeton_core::{
    Algorithm, Catalogue, Context, Entry, Handler, Input, Node, Param, Params, Parts,
};
use jeton_core::{Program, Rounds};

pub(super) fn register(catalogue: &mut impl Catalogue) {
    let entry = mistaken(
        ReliableBroadcast::ENTRY,
        "best-effort-broadcast",
        "The sender sends its item to all, and nobody relays it.",
        "A sender that dies between two sends reaches some nodes and not others.",
        "complete:3 --crashes 1",
    );
    catalogue.variant::<ReliableBroadcast>(entry, |node, input, ctx| match input {
        Input::Receive(_, Data { from, item }) => ctx.indicate(Deliver { from, item }),
        input => input.dispatch(node, ctx),
    });

    let entry = mistaken(
        FloodSet::ENTRY,
        "floodset-one-round-short",
        "FloodSet that decides after f rounds in place of f+1.",
        "Each of f rounds can have a crash, so the least value may reach only some of the living.",
        "complete:3 --crashes 1",
    );
    catalogue.program(Program::new::<Consensus>(entry, |scenario| {
        let mut settings = floodset::Settings::read(scenario)?;
        settings.last_round -= 1;
        Ok(Parts::new::<Rounds<FloodSet>>(settings, FloodSet::problem(scenario)?))
    }));

    let entry = mistaken(
        Paxos::ENTRY,
        "paxos-forgets",
        "Paxos that keeps nothing on disk.",
        "A node that restarts forgets what it accepted, so a second value can be chosen.",
        "complete:3 --restarts 1",
    );
    catalogue.variant::<Paxos>(entry, |node, input, ctx| {
        if input == Input::Recover {
            *node = Paxos::default();
        }
        input.dispatch(node, ctx);
    });

    let entry = mistaken(
        Paxos::ENTRY,
        "paxos-accept-keeps-promise",
        "Paxos in which accepting a proposal does not raise the promise.",
        "After an Accept that overtook its Prepare, a lower ballot can overwrite a chosen value.",
        "complete:3 --channels unordered --param ballots=3",
    );
    catalogue.variant::<Paxos>(entry, |node, input, ctx| match input {
        Input::Receive(port, paxos::Message::Accept(proposal))
            if proposal.ballot >= node.stable.promised && node.stable.decided.is_none() =>
        {
            node.stable.accepted = Some(proposal);
            ctx.send(port, paxos::Message::Accepted(proposal.ballot));
        }
        input => input.dispatch(node, ctx),
    });

    let entry = mistaken(
        Abd::ENTRY,
        "abd-no-write-back",
        "The ABD register, in which a read returns after its query and stores nothing.",
        "A read can see a write that is not complete, and a later read miss it.",
        "complete:3 --channels unordered --param clients=3 --param operations=one-writer",
    );
    catalogue.variant::<Abd>(entry, |node, input, ctx| match (input, &mut node.phase) {
        (
            Input::Receive(port, abd::Message::Answer(operation, version)),
            abd::Phase::Querying { request: register::Request::Read, votes, newest },
        ) if operation == node.stable.operation => {
            *newest = version.max(*newest);
            votes.insert(port);
            if is_quorum(votes, ctx) {
                ctx.indicate(register::Read(newest.value));
                node.phase = abd::Phase::Idle;
            }
        }
        (input, _) => input.dispatch(node, ctx),
    });

    let entry = mistaken(
        Raft::ENTRY,
        "raft-forgets-vote",
        "Raft that keeps its term and its log on disk, but not its vote.",
        "A node that restarts can vote again, so a term can have two leaders.",
        "complete:3 --restarts 1 --param entries=0",
    );
    catalogue.program(with_rafts_formulas(entry, |node, input, ctx| {
        if input == Input::Recover {
            node.stable.voted = None;
        }
        input.dispatch(node, ctx);
    }));

    let entry = mistaken(
        Raft::ENTRY,
        "raft-forgets-log",
        "Raft that keeps its term and its vote on disk, but not its log.",
        "A node that restarts can help to elect a leader that lacks a committed entry.",
        "complete:3 --restarts 1 --param terms=2",
    );
    catalogue.program(with_rafts_formulas(entry, |node, input, ctx| {
        if input == Input::Recover {
            node.log.truncate(0);
        }
        input.dispatch(node, ctx);
    }));

    let entry = mistaken(
        Raft::ENTRY,
        "raft-commits-old-term",
        "Raft whose leader commits whatever a majority holds, as in figure 8 of the paper.",
        "An entry of an earlier term can be overwritten although a majority holds it.",
        "complete:3 --param terms=4 --param entries=2 --param candidates=2",
    );
    catalogue.program(with_rafts_formulas(entry, |node, input, ctx| {
        let Input::Receive(port, message) = input else { return input.dispatch(node, ctx) };
        node.receive(port, message, ctx);
        node.commit_up_to(node.held_by_quorum(), ctx);
    }));

    let entry = const {
        mistaken(
            Entry { params: &[Param { default: Some("1"), ..WAIT }], ..Bully::ENTRY },
            "bully-hasty",
            "The bully election, waiting one delay for an Answer.",
            "A round trip can take two delays, so a node takes the lead while a larger id holds it.",
            "complete:2 --initiators 1",
        )
    };
    catalogue.variant::<Bully>(entry, |node, input, ctx| input.dispatch(node, ctx));
}

/// A variant of Raft that the invariants and properties of the right one judge too.
fn with_rafts_formulas(entry: Entry, handler: impl Handler<Raft>) -> Program {
    Program::variant(entry, handler)
        .with_formulas(|scenario| Ok(Parts::of::<Raft>(scenario)?.formulas))
}
