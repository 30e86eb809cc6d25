//! FloodSet: consensus in f+1 rounds, if at most f nodes crash.
//!
//! Of f+1 rounds, one has no crash. After it all living nodes know the same values, and nothing
//! can set them apart again. Lynch decides a default if they know several; the least one is a
//! value that was proposed.

use super::{Consensus, Decide, propose_any};
use crate::application::positive_param;
use jeton_core::Relation::Exactly;
use jeton_core::{Algorithm, Bound, Context, Entry, Needs, Node, Param, Params, Place, Port};
use jeton_core::{Result, Scenario, Timing, Topology};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A node's part in FloodSet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct FloodSet {
    known: BTreeSet<u64>,
}

/// What a node sends to all in each round.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Message {
    /// The proposals that it knows of.
    Known(BTreeSet<u64>),
}

/// Its settings.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub(crate) last_round: u64,
    values: usize,
}

impl Params for Settings {
    fn read(scenario: &Scenario) -> Result<Self> {
        let values = positive_param(scenario, "values")?.unwrap_or(1);
        Ok(Self { last_round: u64::from(scenario.param::<u32>("faults")?) + 1, values })
    }
}

impl Node for FloodSet {
    type Problem = Consensus;
    type Message = Message;
    type Params = Settings;

    fn new(_: &Place, _: &Settings) -> Self {
        Self::default()
    }

    fn init(&mut self, ctx: &mut impl Context<Self>) {
        self.known.insert(propose_any(ctx.params().values, ctx));
    }

    fn round(&mut self, number: u64, inbox: &[(Port, Message)], ctx: &mut impl Context<Self>) {
        for (_, Message::Known(values)) in inbox {
            self.known.extend(values);
        }
        if number == ctx.params().last_round {
            ctx.indicate(Decide(*self.known.first().expect("it knows its own proposal")));
            ctx.halt();
        } else {
            ctx.send_all(Message::Known(self.known.clone()));
        }
    }
}

impl Algorithm for FloodSet {
    const ENTRY: Entry = Entry {
        name: "floodset",
        idea: "For f+1 rounds each node tells all the values that it knows, then decides the \
               least. With at most f crashes, one of those rounds has none, and after it all know \
               the same values.",
        source: "Lynch, Distributed Algorithms, 1996, section 6.2",
        needs: Needs { topology: Topology::Complete, ids: false, ..Needs::NOTHING },
        timing: Timing::Rounds,
        tolerates_crashes: true,
        any_first_state: true,
        params: &[
            Param::new("faults", "1", "f, the most crashes that it tolerates"),
            Param::new("values", "2", "how many values there are to propose, from 0"),
        ],
        bounds: &[Bound::messages(Exactly, "(f+1)n(n-1)", |f| {
            Some((f.scenario.param::<f64>("faults").ok()? + 1.0) * f.n * (f.n - 1.0))
        })],
        example: "complete:3 --crashes 1",
        ..Entry::BLANK
    };
}
