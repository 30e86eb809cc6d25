//! Single-decree Paxos. Every node accepts and learns, and the first few also propose.
//!
//! A value is chosen once a quorum has accepted it in one ballot. Whoever leads a higher ballot
//! first hears from a quorum, which shares a node with that one, and adopts the value of the
//! highest ballot accepted there. By induction on ballots, that is the chosen value.

use super::{Consensus, Decide, Propose, TERMINATION};
use crate::application::{nodes_param, positive_param};
use crate::quorum::{PEERS, is_quorum, random_timeout};
use jeton_core::Relation::AtMost;
use jeton_core::{Algorithm, Bound, Context, Durable, Ending, Entry, Facts, Needs, Node, Param};
use jeton_core::{Params, Place, Port, PortSet, Result, Scenario, Timer};
use serde::{Deserialize, Serialize};

/// Ballots count from 1, and go to the proposers in turn, so that no two share one.
pub type Ballot = u64;

/// A value, as offered in a ballot. Proposals compare by ballot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Proposal {
    /// The ballot.
    pub ballot: Ballot,
    /// The value.
    pub value: u64,
}

/// A node's part in Paxos.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Paxos {
    pub(crate) stable: Stable,
    phase: Phase,
}

/// What survives a restart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Stable {
    /// It takes part in no lower ballot. Its own ballots count, so it never uses one twice.
    pub promised: Ballot,
    pub accepted: Option<Proposal>,
    pub decided: Option<u64>,
}

/// How far it has led the ballot `promised`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
enum Phase {
    #[default]
    Idle,
    Preparing {
        votes: PortSet,
        highest: Option<Proposal>,
    },
    Accepting {
        votes: PortSet,
    },
}

/// What nodes send each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// Phase 1a: take part in no lower ballot.
    Prepare(Ballot),
    /// Phase 1b: agreed, and this is what the sender last accepted.
    Promise(Ballot, Option<Proposal>),
    /// Phase 2a: accept this.
    Accept(Proposal),
    /// Phase 2b: done.
    Accepted(Ballot),
    /// This value is chosen.
    Decided(u64),
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    proposers: u64,
    last_ballot: Ballot,
    reminds: bool,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        Ok(Self {
            proposers: nodes_param(scenario, "proposers")? as u64,
            last_ballot: positive_param(scenario, "ballots")?.map_or(Ballot::MAX, |it| it as u64),
            reminds: scenario.param("remind")?,
        })
    }
}

const TIMEOUT: Timer = Timer::named("timeout");
/// Longer than the five delays of an unopposed ballot.
const LEAST_TIMEOUT: f64 = 6.0;
/// The timeout grows after so many ballots of each proposer. Otherwise rivals would outbid each
/// other for ever where a real network or disk is slower than the delay that was given.
const BALLOTS_PER_BACKOFF: u64 = 8;

impl Paxos {
    /// Its least ballot above `promised`, if it has one and needs one.
    fn next_ballot(&self, ctx: &impl Context<Self>) -> Option<Ballot> {
        let (Settings { proposers, last_ballot, .. }, rank) = (*ctx.params(), ctx.rank() as u64);
        let promised = self.stable.promised;
        let ballot = promised + 1 + (rank + proposers - promised % proposers) % proposers;
        (rank < proposers && ballot <= last_ballot && self.stable.decided.is_none())
            .then_some(ballot)
    }

    fn reset_timer(&self, ctx: &mut impl Context<Self>) {
        match self.next_ballot(ctx) {
            Some(ballot) => {
                let patience = 1 + ballot / (BALLOTS_PER_BACKOFF * ctx.params().proposers);
                ctx.set_timer(TIMEOUT, random_timeout(LEAST_TIMEOUT * patience as f64, ballot, ctx))
            }
            None => ctx.cancel_timer(TIMEOUT),
        }
    }

    /// Gives up any lower ballot, its own included.
    fn promise(&mut self, ballot: Ballot, ctx: &mut impl Context<Self>) {
        (self.stable.promised, self.phase) = (ballot, Phase::Idle);
        self.reset_timer(ctx);
    }

    fn prepare(&mut self, ctx: &mut impl Context<Self>) {
        let Some(ballot) = self.next_ballot(ctx) else { return };
        self.promise(ballot, ctx);
        self.phase = Phase::Preparing { votes: PortSet::default(), highest: self.stable.accepted };
        ctx.send_all(Message::Prepare(ballot));
        self.count_votes(ctx);
    }

    fn count_votes(&mut self, ctx: &mut impl Context<Self>) {
        if let Phase::Preparing { votes, highest } = &self.phase
            && is_quorum(votes, ctx)
        {
            let value = highest.map_or(ctx.rank() as u64 + 1, |adopted| adopted.value);
            if highest.is_none() {
                ctx.indicate(Propose(value));
            }
            let proposal = Proposal { ballot: self.stable.promised, value };
            self.stable.accepted = Some(proposal);
            self.phase = Phase::Accepting { votes: PortSet::default() };
            ctx.send_all(Message::Accept(proposal));
        }
        if let Phase::Accepting { votes } = &self.phase
            && is_quorum(votes, ctx)
            && let Some(Proposal { value, .. }) = self.stable.accepted
        {
            self.decide(value, ctx);
            ctx.send_all(Message::Decided(value));
        }
    }

    fn decide(&mut self, value: u64, ctx: &mut impl Context<Self>) {
        (self.stable.decided, self.phase) = (Some(value), Phase::Idle);
        ctx.cancel_timer(TIMEOUT);
        ctx.indicate(Decide(value));
    }
}

impl Node for Paxos {
    type Problem = Consensus;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        // If it has heard of a ballot, it leaves that one time to succeed.
        if *self == Self::default() {
            self.prepare(ctx);
        }
    }

    fn timer(&mut self, _: Timer, ctx: &mut impl Context<Self>) {
        self.prepare(ctx);
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        let Stable { promised, accepted, decided } = self.stable;
        if let Some(value) = decided {
            if ctx.params().reminds && matches!(message, Message::Prepare(_)) {
                ctx.send(port, Message::Decided(value));
            }
            return;
        }
        match (message, &mut self.phase) {
            (Message::Prepare(ballot), _) if ballot > promised => {
                self.promise(ballot, ctx);
                ctx.send(port, Message::Promise(ballot, accepted));
            }
            (Message::Promise(ballot, theirs), Phase::Preparing { votes, highest })
                if ballot == promised =>
            {
                *highest = theirs.max(*highest);
                votes.insert(port);
                self.count_votes(ctx);
            }
            // An Accept may come without its Prepare, so it is a promise too.
            (Message::Accept(proposal), _) if proposal.ballot >= promised => {
                self.promise(proposal.ballot, ctx);
                self.stable.accepted = Some(proposal);
                ctx.send(port, Message::Accepted(proposal.ballot));
            }
            (Message::Accepted(ballot), Phase::Accepting { votes }) if ballot == promised => {
                votes.insert(port);
                self.count_votes(ctx);
            }
            (Message::Decided(value), _) => self.decide(value, ctx),
            (Message::Prepare(_) | Message::Promise(..), _)
            | (Message::Accept(_) | Message::Accepted(_), _) => {}
        }
    }

    fn durable(&mut self) -> Option<&mut dyn Durable> {
        Some(&mut self.stable)
    }

    fn recover(&mut self, ctx: &mut impl Context<Self>) {
        match self.stable.decided {
            // It may have died between saving its decision and telling its application.
            Some(value) => self.decide(value, ctx),
            None => self.reset_timer(ctx),
        }
    }
}

/// Whether the run has a single ballot.
fn is_unopposed(facts: &Facts) -> bool {
    let is_one = |name| facts.scenario.param(name) == Ok(1);
    is_one("ballots") || is_one("proposers") && facts.conditions.timed
}

impl Algorithm for Paxos {
    const ENTRY: Entry = Entry {
        name: "paxos",
        idea: "A proposer gets a majority's promise for its ballot, then has a majority accept a \
               value. That is the value of the highest ballot that any of the first majority had \
               accepted, or else its own: its rank plus 1. Agreement survives any faults, and a \
               decision needs a majority that is up.",
        source: "Lamport, TOCS 16(2), 1998, and Paxos Made Simple, 2001",
        needs: Needs { reliable: false, ..PEERS },
        ending: Ending::FallsSilent,
        tolerates_crashes: true,
        fault_free: &[TERMINATION.name],
        params: &[
            Param {
                check_default: Some("2"),
                ..Param::optional(
                    "proposers",
                    "how many nodes, from the first, propose; by default all",
                )
            },
            Param {
                check_default: Some("2"),
                ..Param::optional("ballots", "how many ballots there are; by default no limit")
            },
            Param {
                check_default: Some("false"),
                ..Param::new(
                    "remind",
                    "true",
                    "whether a node that has decided answers Prepare with its decision",
                )
            },
        ],
        bounds: &[
            Bound::messages(AtMost, "5(n-1), if unopposed", |f| {
                is_unopposed(f).then_some(5.0 * (f.n - 1.0))
            }),
            Bound::time(AtMost, "5, if unopposed", |f| is_unopposed(f).then_some(5.0)),
        ],
        example: "complete:3 --channels unordered",
        ..Entry::BLANK
    };

    fn problem(scenario: &Scenario) -> Result<Consensus> {
        Ok(Consensus { proposed: 1..Settings::read(scenario)?.proposers + 1, proposes_ids: false })
    }
}
