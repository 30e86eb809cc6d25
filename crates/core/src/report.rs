//! The judgement of one run, whichever engine made it.

pub use crate::entry::bound::{Conditions, Count};

use crate::property::{JUDGEABLE, Unjudged, WITHIN_BOUNDS};
use crate::{Bound, Result, Scenario, System, Verdict, Violation, refuse};
use crate::{Channels, Entry, Facts, Kind, Measure, Node, Outcome, Program, Property, Relation};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Counts messages by kind.
#[derive(Clone, Debug)]
pub struct Counter {
    /// The first few kinds, which a hot loop reaches without a pointer, then the rest. Each holds
    /// one less than its count, so that the addition itself tells of the first message.
    few: [u64; Self::FEW],
    more: Vec<u64>,
    kinds: Vec<Kind>,
}

impl Default for Counter {
    fn default() -> Self {
        Self { few: [u64::MAX; Self::FEW], more: Vec::new(), kinds: Vec::new() }
    }
}

impl Counter {
    const FEW: usize = 16;

    /// Counts one message.
    #[inline(always)]
    pub fn count(&mut self, kind: Kind) {
        let few = self.few.get_mut(kind.index as usize);
        if few.is_none_or(Self::is_first) {
            self.count_rare(kind.index, kind.name, kind.part);
        }
    }

    #[inline(always)]
    fn is_first(earlier: &mut u64) -> bool {
        *earlier = earlier.wrapping_add(1);
        *earlier == 0
    }

    // It takes the fields of a `Kind` one by one, so that the hot path never builds the struct.
    #[cold]
    fn count_rare(&mut self, index: u32, name: &'static str, part: &'static str) {
        let is_first = (index as usize).checked_sub(Self::FEW).is_none_or(|beyond| {
            self.more.resize(self.more.len().max(beyond + 1), u64::MAX);
            Self::is_first(&mut self.more[beyond])
        });
        if is_first {
            self.kinds.push(Kind { index, name, part });
        }
    }

    /// All messages so far.
    pub fn total(&self) -> u64 {
        self.few.iter().chain(&self.more).map(|earlier| earlier.wrapping_add(1)).sum()
    }

    /// The counts, in order of first appearance.
    pub fn counts(&self) -> Vec<Count> {
        let sent =
            |index: usize| self.few.get(index).unwrap_or_else(|| &self.more[index - Self::FEW]) + 1;
        self.kinds.iter().map(|&kind| Count { kind, sent: sent(kind.index as usize) }).collect()
    }
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finish {
    /// It came to rest, served its workload or closed a fair loop, with these debts unpaid.
    Completed(Vec<Violation>),
    /// Its last event broke a property.
    Broke(Violation),
    /// It reached this limit.
    Stopped(String),
}

impl Finish {
    /// The run is complete with `debts` open, of which the first of each property is kept.
    pub fn owing(debts: Vec<crate::Debt>) -> Self {
        let mut unpaid: Vec<Violation> = Vec::new();
        for debt in debts {
            if unpaid.iter().all(|other| other.property != debt.violation.property) {
                unpaid.push(debt.violation);
            }
        }
        Finish::Completed(unpaid)
    }

    /// The properties that it shows broken.
    pub fn violations(&self) -> &[Violation] {
        match self {
            Finish::Completed(unpaid) => unpaid,
            Finish::Broke(violation) => std::slice::from_ref(violation),
            Finish::Stopped(_) => &[],
        }
    }
}

/// What an engine saw of one run.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub finish: Finish,
    /// The messages sent.
    pub counts: Vec<Count>,
    /// How many events it had.
    pub events: u64,
    /// The instant of the last delivery, in largest delays, if [`Conditions::timed`].
    pub time: f64,
    /// What it achieved.
    pub outcome: Outcome,
    /// How it was scheduled.
    pub conditions: Conditions,
    /// The number of its last round, if it has rounds.
    pub rounds: Option<u64>,
    /// The properties that were left out, or that the system or the engine could not judge.
    pub unjudged: Vec<Unjudged>,
}

/// The size of a network.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Size {
    /// n.
    pub nodes: usize,
    /// m.
    pub links: u64,
}

/// One property, judged.
#[derive(Clone, Debug, Serialize)]
pub struct PropertyReport {
    /// Its name.
    pub name: String,
    /// What it says.
    pub statement: &'static str,
    /// Whether it holds.
    pub verdict: Verdict,
    /// What broke it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Why it was not judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl PropertyReport {
    /// Each of `properties`, with the verdict `otherwise` unless it is among the `violations` or
    /// the `unjudged`.
    pub fn all(
        properties: &[Property],
        violations: &[Violation],
        unjudged: &[Unjudged],
        otherwise: Verdict,
    ) -> Vec<Self> {
        let unbroken = |name: &str, statement| {
            let reason = unjudged.iter().find(|it| it.property == name).map(|it| it.reason.clone());
            let verdict = if reason.is_some() { Verdict::Unjudged } else { otherwise };
            Self { name: name.into(), statement, verdict, detail: None, reason }
        };
        let mut all: Vec<Self> = properties.iter().map(|p| unbroken(p.name, p.statement)).collect();
        for violation in violations {
            let known = all.iter().position(|report| report.name == violation.property);
            let index = known.unwrap_or_else(|| {
                all.push(unbroken(&violation.property, ""));
                all.len() - 1
            });
            (all[index].verdict, all[index].reason) = (Verdict::Violated, None);
            all[index].detail.get_or_insert_with(|| violation.detail.clone());
        }
        all
    }

    /// Why a result with these `properties` is inconclusive, if `scenario` asks by name for one that
    /// was not judged.
    pub fn missing(properties: &[Self], scenario: &Scenario) -> Option<String> {
        let is_judged = |name: &&String| {
            let asked = crate::Selection { only: vec![name.to_string()], ..Default::default() };
            properties.iter().any(|it| it.verdict != Verdict::Unjudged && asked.requires(&it.name))
        };
        let name = scenario.selection.only.iter().find(|name| !is_judged(name))?;
        Some(format!("{name:?} was asked for, and was not judged"))
    }
}

/// One bound beside what was measured.
#[derive(Clone, Debug, Serialize)]
pub struct BoundReport {
    /// What it limits.
    pub measure: String,
    /// The algorithm or layer that claims it.
    pub of: &'static str,
    /// Which way.
    pub relation: Relation,
    /// The formula.
    pub formula: &'static str,
    /// The formula's value.
    #[serde(serialize_with = "number")]
    pub value: f64,
    /// The run's cost.
    #[serde(serialize_with = "number")]
    pub measured: f64,
    /// Whether the two agree.
    pub met: bool,
}

/// Writes a whole number without a fraction.
pub fn number<S: serde::Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole = *value as i64;
    if whole as f64 == *value {
        serializer.serialize_i64(whole)
    } else {
        serializer.serialize_f64(*value)
    }
}

/// One run, judged.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The algorithm's name.
    pub algorithm: &'static str,
    /// Its layers, innermost first.
    pub layers: Vec<&'static str>,
    /// The size of the network that it used.
    pub network: Size,
    /// The worst verdict of any property.
    pub verdict: Verdict,
    /// The limit that stopped the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// All messages sent.
    pub messages: u64,
    /// Messages by kind.
    pub messages_by_kind: BTreeMap<&'static str, u64>,
    /// Messages by algorithm, stage and layer.
    pub messages_by_part: BTreeMap<&'static str, u64>,
    /// The instant of the last delivery, in largest delays, if the run was timed.
    pub time: Option<f64>,
    /// The number of its last round, if it has rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounds: Option<u64>,
    /// How many events it had.
    pub events: u64,
    /// The engine's wall time, which the caller fills in.
    pub seconds: f64,
    /// What it achieved.
    pub outcome: Outcome,
    /// Each property.
    pub properties: Vec<PropertyReport>,
    /// Each bound that applies.
    pub bounds: Vec<BoundReport>,
    /// Why the bounds need not hold: the assumptions that this run breaks.
    pub broken_assumptions: Vec<&'static str>,
}

impl Report {
    /// Judges `run`. An algorithm that cannot be judged is an error.
    pub fn new<N: Node>(system: &System<N>, run: &Run) -> Result<Self> {
        Self::judge(&system.program, &system.scenario, system.properties(), run)
    }

    fn judge(
        program: &Program,
        scenario: &Scenario,
        mut properties: Vec<Property>,
        run: &Run,
    ) -> Result<Self> {
        let mut violations = run.finish.violations().to_vec();
        if let Some(unusable) = violations.iter().find(|broken| broken.property == JUDGEABLE.name) {
            refuse!("{}", unusable.detail);
        }
        violations.iter().try_for_each(|broken| scenario.admit(broken))?;
        program.audit()?;
        let completed = matches!(run.finish, Finish::Completed(_));
        let broken_assumptions = broken_assumptions(program, scenario, run.conditions);
        let bounds = if completed && violations.is_empty() {
            bounds(program, scenario, run)
        } else {
            Vec::new()
        };
        if broken_assumptions.is_empty() && !bounds.is_empty() {
            properties.push(WITHIN_BOUNDS);
            let is_judged = scenario.judges(WITHIN_BOUNDS.name);
            violations.extend(bounds.iter().filter(|bound| is_judged && !bound.met).map(|bound| {
                let BoundReport { measure, measured, relation, formula, value, .. } = bound;
                let relation = relation.describe();
                WITHIN_BOUNDS
                    .broken(format!("the run costs {measured} ({measure}), where the proof says {relation} {formula} = {value}"))
            }));
        }
        let otherwise = if completed { Verdict::Holds } else { Verdict::Inconclusive };
        let (mut messages_by_kind, mut messages_by_part) = (BTreeMap::new(), BTreeMap::new());
        for Count { kind, sent } in &run.counts {
            *messages_by_kind.entry(kind.name).or_default() += sent;
            *messages_by_part.entry(kind.charged_to(program.entry.name).part).or_default() += sent;
        }
        let properties = PropertyReport::all(&properties, &violations, &run.unjudged, otherwise);
        let stopped = match &run.finish {
            Finish::Stopped(limit) => Some(limit.clone()),
            _ => PropertyReport::missing(&properties, scenario).filter(|_| violations.is_empty()),
        };
        let otherwise = if stopped.is_some() { Verdict::Inconclusive } else { otherwise };
        Ok(Self {
            algorithm: program.entry.name,
            layers: program.layers.iter().map(|layer| layer.name).collect(),
            network: Size { nodes: scenario.nodes(), links: scenario.network.links() },
            verdict: if violations.is_empty() { otherwise } else { Verdict::Violated },
            stopped,
            messages: run.counts.iter().map(|count| count.sent).sum(),
            messages_by_kind,
            messages_by_part,
            time: run.conditions.timed.then_some(run.time),
            rounds: run.rounds,
            events: run.events,
            seconds: 0.0,
            outcome: run.outcome.clone(),
            properties,
            bounds,
            broken_assumptions,
        })
    }
}

/// The assumptions of `program` that such a run breaks.
pub fn broken_assumptions(
    program: &Program,
    scenario: &Scenario,
    conditions: Conditions,
) -> Vec<&'static str> {
    // Every proved bound assumes distinct ids and no faults. An algorithm without one has not
    // said that it does.
    let (needs, has_bounds) = (program.needs, program.bounds().next().is_some());
    let assumptions = [
        (needs.fifo && scenario.channels == Channels::Unordered, "FIFO links"),
        (has_bounds && conditions.faults, "no faults"),
        (has_bounds && needs.ids && scenario.anonymous, "distinct ids"),
        (needs.early_starts && !conditions.early_starts, "early starts"),
    ];
    assumptions.into_iter().filter_map(|(broken, text)| broken.then_some(text)).collect()
}

/// Level 0 is the algorithm with its stages; level i is its ith layer.
#[inline]
pub fn level_of(program: &Program, kind: Kind) -> usize {
    program.layers.iter().position(|layer| layer.name == kind.part).map_or(0, |i| i + 1)
}

/// Whether `measure` counts messages of `kind`, in a bound of the algorithm (`level` 0) or of a layer.
#[inline]
pub fn is_measured(program: &Program, level: usize, measure: Measure, kind: Kind) -> bool {
    match measure {
        Measure::Messages => level_of(program, kind) == level,
        Measure::Kind(name) => level_of(program, kind) == level && kind.name == name,
        Measure::Part(part) => kind.part == part,
        Measure::Time => false,
    }
}

/// The bounds of the algorithm and of each layer that apply to the complete `run`.
pub fn bounds(program: &Program, scenario: &Scenario, run: &Run) -> Vec<BoundReport> {
    let mut reports = Vec::new();
    for_each_bound(program, scenario, run, |entry, bound, value, measured| {
        reports.push(BoundReport {
            measure: bound.measure.to_string(),
            of: entry.name,
            relation: bound.relation,
            formula: bound.formula,
            value,
            measured,
            met: bound.relation.admits(measured, value),
        })
    });
    reports
}

/// Shows `visit` each of those [`bounds`], with its entry, its value and the run's cost. Tells
/// whether a formula read the run's own messages or outcome.
pub fn for_each_bound(
    program: &Program,
    scenario: &Scenario,
    run: &Run,
    mut visit: impl FnMut(&Entry, &'static Bound, f64, f64),
) -> bool {
    fn sum(run: &Run, counted: impl Fn(Kind) -> bool) -> f64 {
        let counts = run.counts.iter().filter(|count| counted(count.kind));
        counts.map(|count| count.sent).sum::<u64>() as f64
    }
    let is_bare = program.layers.is_empty();
    let conditions =
        Conditions { unit_delays: run.conditions.unit_delays && is_bare, ..run.conditions };
    let mut facts = Facts::new(scenario, conditions, &run.counts, &run.outcome);
    for (level, entry) in program.entries().enumerate() {
        facts.wrapped_messages = sum(run, |kind| level_of(program, kind) < level);
        for bound in entry.bounds {
            let measured = match bound.measure {
                Measure::Time if is_bare && conditions.timed => run.time,
                Measure::Time => continue,
                measure => sum(run, |kind| is_measured(program, level, measure, kind)),
            };
            if let Some(value) = (bound.value)(&facts) {
                visit(entry, bound, value, measured);
            }
        }
    }
    facts.was_run_read.get()
}
