//! The verdict of a check, with what it covered.

use crate::instance::BEYOND_BOUNDS;
use crate::{Family, Faults, Options, Reduction, Schedule, Tally, Told, Varying};
use jeton_core::property::WITHIN_BOUNDS;
use jeton_core::report::{BoundReport, PropertyReport, Size, broken_assumptions};
use jeton_core::{Channels, Id, Result, System, Verdict};
use serde::Serialize;
use std::collections::BTreeMap;

/// Every schedule of a family, judged.
#[derive(Clone, Serialize)]
pub struct CheckReport {
    /// The algorithm's name.
    pub algorithm: &'static str,
    /// Its layers, innermost first.
    pub layers: Vec<&'static str>,
    /// The size of the network, or of the densest one.
    pub network: Size,
    /// The worst verdict of any property.
    pub verdict: Verdict,
    /// The limit that ended the check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// Each property. A check ends at the first violation, which leaves the others inconclusive.
    pub properties: Vec<PropertyReport>,
    /// The instances searched.
    pub instances: u64,
    /// The instances that a symmetry made needless.
    pub skipped: u64,
    /// The states stored.
    pub states: u64,
    /// The moves made from them.
    pub transitions: u64,
    /// The moves that were left out, for an assumption or a full link.
    pub left_out: u64,
    /// Whether any reduction applied to any instance.
    pub reduced: bool,
    /// What became of each reduction.
    pub reductions: Vec<Reduction>,
    /// If a limit ended the check, the part of a state that has had the most values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grows: Option<String>,
    /// The engine's wall time.
    pub seconds: f64,
    /// What the verdict is about.
    pub covered: Coverage,
    /// A run that breaks a property.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// The costs, if they were asked for and no limit or violation came first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub costs: Option<CostReport>,
    /// With costs, each bound beside the run that comes closest to breaking it.
    pub bounds: Vec<BoundReport>,
    /// The algorithm's assumptions that this check breaks.
    pub broken_assumptions: Vec<&'static str>,
}

/// The runs that a verdict is about.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    /// How many networks.
    pub networks: usize,
    /// What took every value on each.
    pub varying: Varying,
    /// In what order links deliver.
    pub channels: Channels,
    /// Whether initiators start before they receive; `None` without initiators.
    pub early_starts: Option<bool>,
    /// The most faults in a run.
    pub faults: Faults,
    /// What is assumed of time.
    pub timing: jeton_core::Timing,
    /// The failure detector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detector: Option<jeton_core::Detector>,
    /// The most messages on a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link_capacity: Option<u32>,
    /// Whether the nodes begin in any state.
    pub any_first_state: bool,
    /// Whether an application makes requests.
    pub has_application: bool,
    /// The most requests of each node; `None` is for ever.
    pub requests: Option<u32>,
    /// The settings.
    pub params: BTreeMap<String, String>,
    /// Whether endless runs were judged.
    pub endless_runs: bool,
}

/// A run that breaks a property.
#[derive(Clone, Serialize)]
pub struct Counterexample {
    /// The property's name.
    pub property: String,
    /// What went wrong.
    pub detail: String,
    /// The nodes' ids, by position.
    pub ids: Vec<Id>,
    /// The ids of the initiators.
    pub initiators: Vec<Id>,
    /// What happens.
    pub steps: Vec<Told>,
    /// If the run never ends: how many steps come before those that repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loop_start: Option<usize>,
    /// The run itself.
    #[serde(skip)]
    pub schedule: Schedule,
}

/// What the runs cost that go on until nothing more can happen.
#[derive(Clone, Serialize)]
pub struct CostReport {
    /// All messages sent.
    pub messages: Span,
    /// A run that sends the most.
    #[serde(skip)]
    pub dearest: Option<Schedule>,
}

/// The least and the greatest of a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Span {
    /// `None` if no run ends.
    pub min: Option<u64>,
    /// `None` if no run ends or there is no greatest.
    pub max: Option<u64>,
}

impl Family {
    /// Checks every instance and judges the whole.
    pub fn judge(&self, options: &Options) -> Result<CheckReport> {
        let started = std::time::Instant::now();
        let tally = self.check(0..self.len(), options)?;
        CheckReport::new(self, options, tally, started.elapsed().as_secs_f64())
    }
}

impl CheckReport {
    /// Judges the `tally` of all of `family`, which took so many `seconds`.
    pub fn new(family: &Family, options: &Options, tally: Tally, seconds: f64) -> Result<Self> {
        let Some(scenario) = family.scenarios.last() else {
            jeton_core::refuse!("there is no network to check");
        };
        let (program, verdict) = (&family.program, tally.checked.verdict());
        let mut checked = tally.checked;
        // The instances that were measured say nothing of one that was not.
        if options.costs && checked.left_out > 0 {
            checked.costs = None;
            let open = program.bounds().next().map(|_| WITHIN_BOUNDS.unjudged(BEYOND_BOUNDS));
            checked.unjudged.extend(open);
        }
        let mut conditions = options.conditions();
        // An algorithm that tolerates faults assumes their absence only for its costs.
        conditions.faults &= options.costs || !program.entry.tolerates_crashes;
        let broken_assumptions = broken_assumptions(program, scenario, conditions);
        let system = System::new(program, scenario.clone())?;
        let (mut properties, mut unjudged) = (system.properties(), system.unjudged());
        let left_out =
            properties.iter().filter(|property| options.safety_only && !property.is_safety);
        unjudged.extend(left_out.map(|property| property.unjudged("--safety-only leaves it out")));
        unjudged.extend(checked.unjudged);
        let bounds = checked.costs.as_ref().map(|costs| costs.bounds.clone()).unwrap_or_default();
        // A bound may apply to some run, though to neither extreme one.
        let may_apply =
            options.costs && unjudged.iter().any(|it| it.property == WITHIN_BOUNDS.name);
        let has_bounds = broken_assumptions.is_empty() && (may_apply || !bounds.is_empty());
        properties.extend(has_bounds.then_some(WITHIN_BOUNDS));
        let violations = checked
            .counterexample
            .as_ref()
            .map(Schedule::violations)
            .transpose()?
            .unwrap_or_default();
        let violations = checked.unreached.map_or(violations, |unreached| vec![unreached]);
        let refuted = checked.counterexample.as_ref().map(|run| &*run.system.scenario);
        let requests = refuted.unwrap_or(scenario).requests;
        let counterexample = checked.counterexample.zip(violations.first());
        let otherwise = verdict.min(Verdict::Inconclusive);
        let properties = PropertyReport::all(&properties, &violations, &unjudged, otherwise);
        let missing =
            PropertyReport::missing(&properties, scenario).filter(|_| verdict == Verdict::Holds);
        let verdict = if missing.is_some() { Verdict::Inconclusive } else { verdict };
        Ok(Self {
            algorithm: program.entry.name,
            layers: program.layers.iter().map(|layer| layer.name).collect(),
            network: Size { nodes: scenario.nodes(), links: scenario.network.links() },
            verdict,
            stopped: checked.stopped.or(missing),
            properties,
            instances: tally.instances,
            skipped: tally.skipped,
            states: checked.states,
            transitions: checked.transitions,
            left_out: checked.left_out,
            reduced: checked.reduced,
            reductions: checked.reductions,
            grows: checked.grows,
            seconds,
            covered: Coverage {
                networks: family.scenarios.len(),
                varying: family.varying,
                channels: scenario.channels,
                early_starts: (!scenario.initiators.is_empty()).then_some(options.early_starts),
                faults: options.faults,
                timing: scenario.timing(),
                detector: program.entry.detector,
                link_capacity: options.link_capacity,
                any_first_state: system.any_first_state,
                has_application: program.has_application,
                requests,
                params: scenario.params.clone(),
                endless_runs: !options.safety_only,
            },
            counterexample: counterexample
                .map(|(run, first)| Counterexample::new(run, first))
                .transpose()?,
            costs: checked.costs.filter(|_| verdict == Verdict::Holds).map(|costs| CostReport {
                messages: Span { min: costs.min, max: costs.max },
                dearest: costs.dearest,
            }),
            bounds,
            broken_assumptions,
        })
    }
}

impl Counterexample {
    /// The story of how `schedule` comes to this `violation`.
    pub fn new(schedule: Schedule, violation: &jeton_core::Violation) -> Result<Self> {
        let scenario = &schedule.system.scenario;
        Ok(Self {
            property: violation.property.to_string(),
            detail: violation.detail.clone(),
            ids: scenario.ids.clone(),
            initiators: scenario
                .initiators
                .iter()
                .map(|&node| scenario.ids[node as usize])
                .collect(),
            steps: schedule.story()?,
            loop_start: schedule.loop_start,
            schedule,
        })
    }
}

/// Shows the verdict and any counterexample, which is what a failed test should print.
impl std::fmt::Debug for CheckReport {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { algorithm, verdict, instances, states, .. } = self;
        write!(f, "{algorithm}: {verdict} after {instances} instances and {states} states")?;
        self.stopped.iter().try_for_each(|limit| write!(f, " ({limit})"))?;
        self.counterexample.iter().try_for_each(|counterexample| write!(f, "\n{counterexample}"))
    }
}

impl std::fmt::Display for Counterexample {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let list = |ids: &[Id]| ids.iter().map(Id::to_string).collect::<Vec<_>>().join(",");
        write!(f, "ids {}", list(&self.ids))?;
        if !self.initiators.is_empty() {
            write!(f, ", initiators {}", list(&self.initiators))?;
        }
        writeln!(f)?;
        let width = self.steps.len().to_string().len() + 2;
        for (index, Told { subject, event, effects, state, .. }) in self.steps.iter().enumerate() {
            if self.loop_start == Some(index) {
                writeln!(f, "and then, again and again:")?;
            }
            write!(f, "{:width$}. {subject} {event}", index + 1)?;
            effects.iter().try_for_each(|effect| write!(f, "; {effect}"))?;
            writeln!(f)?;
            state.iter().try_for_each(|state| writeln!(f, "{:width$}    now {state}", ""))?;
        }
        write!(f, "\"{}\" is broken: {}", self.property, self.detail)
    }
}
