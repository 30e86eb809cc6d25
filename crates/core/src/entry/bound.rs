//! Proved costs, as formulas.

use crate::{Kind, Outcome, Scenario};
use serde::{Deserialize, Serialize};
use std::cell::Cell;

/// What a bound limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The messages of the algorithm or layer that declares it.
    Messages,
    /// Its messages of this kind.
    Kind(&'static str),
    /// The messages of this stage of a composition.
    Part(&'static str),
    /// The instant of the last delivery, in largest delays.
    Time,
}

impl std::fmt::Display for Measure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Measure::Messages => f.write_str("messages"),
            Measure::Kind(name) | Measure::Part(name) => write!(f, "{name} messages"),
            Measure::Time => f.write_str("time"),
        }
    }
}

/// How a cost stands to its formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// No run costs more.
    AtMost,
    /// Every run costs this.
    Exactly,
    /// No run costs less.
    AtLeast,
    /// Runs cost this on average, so it judges no single one.
    OnAverage,
}

impl Relation {
    /// It in words.
    pub fn describe(self) -> &'static str {
        match self {
            Relation::AtMost => "at most",
            Relation::Exactly => "exactly",
            Relation::AtLeast => "at least",
            Relation::OnAverage => "on average",
        }
    }

    /// Whether a run that cost `measured` agrees with `value`, rounding apart.
    pub fn admits(self, measured: f64, value: f64) -> bool {
        let slack = 1e-12 * value.abs();
        match self {
            Relation::AtMost => measured <= value + slack,
            Relation::Exactly => (measured - value).abs() <= slack,
            Relation::AtLeast => measured >= value - slack,
            Relation::OnAverage => true,
        }
    }
}

/// One proved cost.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    /// What it limits.
    pub measure: Measure,
    /// Which way.
    pub relation: Relation,
    /// The formula as people write it.
    pub formula: &'static str,
    /// Its value for a run, or `None` if it does not apply to that run.
    pub value: fn(&Facts) -> Option<f64>,
}

impl Bound {
    /// A bound on the number of messages.
    pub const fn messages(
        relation: Relation,
        formula: &'static str,
        value: fn(&Facts) -> Option<f64>,
    ) -> Self {
        Self { measure: Measure::Messages, relation, formula, value }
    }

    /// A bound on the number of messages of the kind called `name`.
    pub const fn kind(
        name: &'static str,
        relation: Relation,
        formula: &'static str,
        value: fn(&Facts) -> Option<f64>,
    ) -> Self {
        Self { measure: Measure::Kind(name), relation, formula, value }
    }

    /// A bound on the number of messages of the stage called `name`.
    pub const fn part(
        name: &'static str,
        relation: Relation,
        formula: &'static str,
        value: fn(&Facts) -> Option<f64>,
    ) -> Self {
        Self { measure: Measure::Part(name), relation, formula, value }
    }

    /// A bound on time.
    pub const fn time(
        relation: Relation,
        formula: &'static str,
        value: fn(&Facts) -> Option<f64>,
    ) -> Self {
        Self { measure: Measure::Time, relation, formula, value }
    }
}

/// What a bound may assume of how a run was scheduled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conditions {
    /// Time means something: initiators start at 0 and no delay exceeds 1.
    pub timed: bool,
    /// Every message takes exactly 1.
    pub unit_delays: bool,
    /// Every initiator starts before its first delivery.
    pub early_starts: bool,
    /// Messages may be lost or duplicated, or nodes crash.
    pub faults: bool,
}

/// How many messages of one kind were sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The kind.
    pub kind: Kind,
    /// How many.
    pub sent: u64,
}

/// What a formula may depend on.
pub struct Facts<'a> {
    /// The number of nodes.
    pub n: f64,
    /// The number of links.
    pub m: f64,
    /// The number of initiators.
    pub k: f64,
    /// The scenario.
    pub scenario: &'a Scenario,
    /// How the run was scheduled.
    pub conditions: Conditions,
    /// For a layer, the messages of all that it wraps.
    pub wrapped_messages: f64,
    counts: &'a [Count],
    outcome: &'a Outcome,
    /// Whether a formula has read something whose range over all runs a check does not know.
    pub(crate) was_run_read: Cell<bool>,
}

impl<'a> Facts<'a> {
    /// The facts of a run of `scenario`.
    pub fn new(
        scenario: &'a Scenario,
        conditions: Conditions,
        counts: &'a [Count],
        outcome: &'a Outcome,
    ) -> Self {
        let (n, m) = (scenario.nodes() as f64, scenario.network.links() as f64);
        let k = scenario.initiators.len() as f64;
        let (wrapped_messages, was_run_read) = Default::default();
        Self { n, m, k, scenario, conditions, wrapped_messages, counts, outcome, was_run_read }
    }

    /// The network's diameter, D.
    pub fn diameter(&self) -> f64 {
        self.scenario.diameter().into()
    }

    /// The eccentricity of the first initiator.
    pub fn eccentricity(&self) -> f64 {
        let first = self.scenario.initiators.first().map_or(0, |&node| node as usize);
        self.scenario.network.eccentricity(first).into()
    }

    /// How many messages of the kind called `name` were sent.
    pub fn sent(&self, name: &str) -> f64 {
        self.was_run_read.set(true);
        self.counts.iter().filter(|it| it.kind.name == name).map(|it| it.sent).sum::<u64>() as f64
    }

    /// What the run achieved.
    pub fn achieved(&self) -> &'a Outcome {
        self.was_run_read.set(true);
        self.outcome
    }

    /// The number called `name` in that.
    pub fn outcome(&self, name: &str) -> Option<f64> {
        self.achieved().get(name)?.as_f64()
    }

    /// The same, for a number that counts the requests served. It is equal in all runs that make
    /// and serve every request, so a check can judge the bound.
    pub fn served(&self, name: &str) -> Option<f64> {
        self.outcome.get(name)?.as_f64()
    }

    /// H(count) = 1 + 1/2 + ... + 1/count.
    pub fn harmonic(count: f64) -> f64 {
        (1..=count as u64).map(|term| 1.0 / term as f64).sum()
    }
}
