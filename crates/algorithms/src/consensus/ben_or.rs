//! Ben-Or: consensus on one bit by tossing coins, if fewer than half the nodes crash.
//!
//! Only a value that a majority reports is proposed, so a round's proposals do not conflict. A node
//! that decides has seen more than f of them, so every other node sees one and adopts the value.
//! Otherwise, with some probability, all the coins fall alike, and the next round decides.

use super::{Consensus, Decide, propose_any};
use crate::application::positive_param;
use jeton_core::{Algorithm, Context, Ending, Entry, Knows, Needs, Node, Param, Params, Place};
use jeton_core::{Port, Result, Scenario, Topology, refuse};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A node's part in the algorithm.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum BenOr {
    /// It has not begun, and has this proposal.
    Asleep(u64),
    /// It waits for messages.
    Waiting {
        /// Its round, from 1.
        round: u64,
        /// Whether it has sent that round's Propose.
        has_proposed: bool,
        /// By round, the reports that it has yet to act on.
        reports: BTreeMap<u64, Tally>,
        /// The same for proposals.
        proposals: BTreeMap<u64, Tally>,
    },
    /// It has decided this value.
    Decided(u64),
}

/// How many messages named 0, named 1, and named no value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Tally([usize; 3]);

impl Tally {
    fn add(&mut self, value: Option<u64>) {
        self.0[value.unwrap_or(2) as usize] += 1;
    }

    fn total(self) -> usize {
        self.0.iter().sum()
    }

    /// The value that more than so `many` messages name.
    fn named_by_over(self, many: usize) -> Option<u64> {
        (0..2).find(|&value| self.0[value as usize] > many)
    }
}

/// What a node sends to all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// In this round, its estimate.
    Report(u64, u64),
    /// In this round, the value that it saw a majority report, if any.
    Propose(u64, Option<u64>),
    /// Its decision. Without this, a node that stops would starve the others.
    Decided(u64),
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    faults: usize,
    values: usize,
    last_round: u64,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        let most = (scenario.nodes() - 1) / 2;
        let faults = scenario.optional_param("faults")?.unwrap_or(most.min(1));
        if faults > most {
            refuse!("--param faults={faults}: a majority must live, so give at most {most}");
        }
        let values = scenario.param("values")?;
        if !(1..=2).contains(&values) {
            refuse!("--param values={values}: the nodes agree on one bit, so give 1 or 2");
        }
        let last_round = positive_param(scenario, "ballots")?.map_or(u64::MAX, |it| it as u64);
        Ok(Self { faults, values, last_round })
    }
}

impl BenOr {
    /// Sends `message` to all, and counts it as received.
    fn announce(&mut self, message: Message, ctx: &mut impl Context<Self>) {
        ctx.send_all(message);
        self.keep(message);
    }

    fn keep(&mut self, message: Message) {
        let Self::Waiting { round, has_proposed, reports, proposals } = self else { return };
        match message {
            Message::Report(of, value) if (of, false) >= (*round, *has_proposed) => {
                reports.entry(of).or_default().add(Some(value))
            }
            Message::Propose(of, value) if of >= *round => {
                proposals.entry(of).or_default().add(value)
            }
            Message::Report(..) | Message::Propose(..) | Message::Decided(_) => {}
        }
    }

    /// Goes on for as long as it has the n-f messages that it waits for.
    fn advance(&mut self, ctx: &mut impl Context<Self>) {
        let (Settings { faults, last_round, .. }, n) = (*ctx.params(), ctx.n());
        while let Self::Waiting { round, has_proposed, reports, proposals } = self {
            let awaited = if *has_proposed { proposals } else { reports };
            let Some(&tally) = awaited.get(round).filter(|it| it.total() >= n - faults) else {
                return;
            };
            awaited.remove(round);
            let message = if !*has_proposed {
                Message::Propose(*round, tally.named_by_over(n / 2))
            } else if let Some(value) = tally.named_by_over(faults) {
                return self.decide(value, ctx);
            } else {
                *round += 1;
                ctx.assume(*round <= last_round);
                let estimate = tally.named_by_over(0).unwrap_or_else(|| ctx.coin(2) as u64);
                Message::Report(*round, estimate)
            };
            *has_proposed = !*has_proposed;
            self.announce(message, ctx);
        }
    }

    fn decide(&mut self, value: u64, ctx: &mut impl Context<Self>) {
        *self = Self::Decided(value);
        ctx.indicate(Decide(value));
        ctx.send_all(Message::Decided(value));
    }
}

impl Node for BenOr {
    type Problem = Consensus;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::Asleep(0)
    }

    fn init(&mut self, ctx: &mut impl Context<Self>) {
        *self = Self::Asleep(propose_any(ctx.params().values, ctx));
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if let Self::Asleep(proposal) = *self {
            let (reports, proposals) = Default::default();
            *self = Self::Waiting { round: 1, has_proposed: false, reports, proposals };
            self.announce(Message::Report(1, proposal), ctx);
            self.advance(ctx);
        }
    }

    fn receive(&mut self, _: Port, message: Message, ctx: &mut impl Context<Self>) {
        match message {
            _ if matches!(self, Self::Decided(_)) => {}
            Message::Decided(value) => self.decide(value, ctx),
            Message::Report(..) | Message::Propose(..) => {
                self.start(ctx);
                self.keep(message);
                self.advance(ctx);
            }
        }
    }
}

impl Algorithm for BenOr {
    const ENTRY: Entry = Entry {
        name: "ben-or",
        idea: "Nodes compare their bits round after round, and toss a coin while none has a \
               majority. They decide with probability 1, with no timer, if at most f < n/2 crash. \
               A round costs 2n(n-1) messages, and the expected rounds can be exponential in n.",
        source: "Ben-Or, PODC 1983; Aguilera and Toueg, Distributed Computing 25(5), 2012",
        needs: Needs {
            topology: Topology::Complete,
            ids: false,
            knows: Knows::SIZE,
            ..Needs::NOTHING
        },
        ending: Ending::FallsSilent,
        tolerates_crashes: true,
        any_first_state: true,
        params: &[
            Param::optional("faults", "f, the most crashes that it tolerates; by default 1"),
            Param::new("values", "2", "2 for any proposals, or 1 for all to propose 0"),
            Param {
                check_default: Some("1"),
                ..Param::optional("ballots", "the most rounds that a check follows")
            },
        ],
        example: "complete:3 --crashes 1 --param values=1",
        ..Entry::BLANK
    };
}
