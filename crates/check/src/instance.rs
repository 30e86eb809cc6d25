//! Checking one system, from the first state to the verdict.

use crate::costs::{Extremes, extremes};
use crate::liveness::fair_lasso;
use crate::model::{Fields, Model};
use crate::options::{Budget, Flow, Options, Stop};
use crate::passes::{explore, explore_fully};
use crate::recurrence::recurrent_steps;
use crate::{Schedule, search::Search, shared::Shared};
use jeton_core::report::{BoundReport, Report};
use jeton_core::stepper::{Move, Stepper};
use jeton_core::{Result, System, Verdict, refuse};
use std::sync::Arc;

/// What checking one system found.
#[derive(Clone, Default)]
pub struct Checked {
    /// The states stored.
    pub states: u64,
    /// The moves made from them, with those that the reduction made at once.
    pub transitions: u64,
    /// Whether the reduction applied.
    pub reduced: bool,
    /// The limit that ended the search.
    pub stopped: Option<String>,
    /// A run that breaks a property.
    pub counterexample: Option<Schedule>,
    /// The costs, if they were asked for and the search was complete.
    pub costs: Option<Costs>,
}

/// What the runs cost that go on until nothing more can happen.
#[derive(Clone, Default)]
pub struct Costs {
    /// The fewest messages; `None` if no run ends.
    pub min: Option<u64>,
    /// The most; `None` if no run ends or there is no most.
    pub max: Option<u64>,
    /// A run that sends the most.
    pub dearest: Option<Schedule>,
    /// Each bound, beside the run that comes closest to breaking it.
    pub bounds: Vec<BoundReport>,
}

impl Checked {
    /// What is known of the properties together.
    pub fn verdict(&self) -> Verdict {
        match (&self.counterexample, &self.stopped) {
            (Some(_), _) => Verdict::Violated,
            (None, Some(_)) => Verdict::Inconclusive,
            (None, None) => Verdict::Holds,
        }
    }
}

/// Explores every schedule of `system`. An algorithm that cannot be judged is an error.
pub fn check(system: &System, options: &Options) -> Result<Checked> {
    check_within(system, Budget::new(options))
}

pub(crate) fn check_within(system: &System, budget: Budget) -> Result<Checked> {
    let options = budget.options;
    let fields = Arc::new(Fields::new(&system.scenario.network)?);
    let mut stepper = Stepper::new(system);
    let again = Stepper::new(system);
    if let Some(node) = stepper.locals().iter().zip(again.locals()).position(|(a, b)| a != b) {
        let id = system.scenario.ids[node];
        refuse!("node {id} is not built by a pure function: built twice, it gave two states");
    }
    options.prefix.iter().try_for_each(|step| stepper.advance(step, None).map(drop))?;
    let start = Schedule {
        system: system.clone(),
        conditions: options.conditions(),
        moves: options.prefix.clone(),
        loop_start: None,
    };
    if stepper.violation().is_some() {
        return Ok(Checked { counterexample: Some(start), ..Checked::default() });
    }
    let mut absorbs_starts = true;
    loop {
        let mut model = Model::new(system, fields.clone(), options.early_starts, absorbs_starts);
        let first = model.state_of(&stepper);
        let shared = Shared::new(model, budget);
        let search = Search::new(&shared, first);
        let mut attempt = Attempt { search, options, start: &start, checked: Checked::default() };
        match attempt.decide() {
            Ok(()) => return Ok(attempt.checked),
            Err(Stop::Limit(limit)) => {
                return Ok(Checked { stopped: Some(limit), ..attempt.checked });
            }
            Err(Stop::Refused(error)) => return Err(error),
            Err(Stop::StartMatters) => absorbs_starts = false,
            Err(stop) => unreachable!("the search deals with {stop:?}"),
        }
    }
}

struct Attempt<'a> {
    search: Search<'a>,
    options: &'a Options,
    start: &'a Schedule,
    checked: Checked,
}

impl Attempt<'_> {
    fn decide(&mut self) -> Flow {
        let explored = explore(&mut self.search);
        self.checked.states = self.search.states;
        self.checked.transitions = self.search.transitions();
        self.checked.reduced = self.search.is_reduced();
        if let Err(Stop::Broken) = explored {
            let moves = self.search.moves_to_violation()?;
            let shortest = if self.checked.reduced { self.shortest_violation() } else { None };
            return self.refute(self.schedule(shortest.unwrap_or(moves)));
        }
        explored?;
        // A reduced search ends only if it has no cycle.
        if !self.options.safety_only && !self.checked.reduced {
            let recurrent = recurrent_steps(&self.search.shared.model());
            if recurrent.contains(&true)
                && let Some([stem, cycle]) = fair_lasso(&mut self.search, &recurrent)?
            {
                let mut lasso = self.schedule(stem);
                lasso.loop_start = Some(lasso.moves.len());
                lasso.moves.extend(cycle);
                return self.refute(lasso);
            }
        }
        if self.options.costs { self.measure() } else { Ok(()) }
    }

    fn schedule(&self, moves: Vec<Move>) -> Schedule {
        let mut schedule = self.start.clone();
        schedule.moves.extend(moves);
        schedule
    }

    fn refute(&mut self, mut schedule: Schedule) -> Flow {
        let budget = self.search.shared.budget;
        schedule.shorten(self.start.moves.len(), || budget.allows(0).is_ok())?;
        self.checked.counterexample = Some(schedule);
        Ok(())
    }

    /// A shortest run that breaks a property, if a small full search finds one.
    fn shortest_violation(&mut self) -> Option<Vec<Move>> {
        const MOST_FIELDS_STORED: u64 = 500_000;
        let most_states = MOST_FIELDS_STORED / self.search.shared.fields.count() as u64;
        let is_broken = matches!(explore_fully(&mut self.search, most_states), Err(Stop::Broken));
        is_broken.then(|| self.search.moves_to_violation().ok()).flatten()
    }

    /// Finds the costs, and judges the bounds on the runs that cost least and most.
    fn measure(&mut self) -> Flow {
        let mut costs = Costs::default();
        for (index, Extremes { cheapest, dearest }) in
            extremes(&mut self.search)?.into_iter().enumerate()
        {
            for (moves, is_dearest) in [(cheapest, false), (dearest, true)] {
                let Some(schedule) = moves.map(|moves| self.schedule(moves)) else { continue };
                let report = Report::new(&schedule.system, &schedule.run()?)?;
                costs.note_bounds(report.bounds);
                if report.verdict == Verdict::Violated {
                    self.checked.counterexample.get_or_insert_with(|| schedule.clone());
                }
                match (index, is_dearest) {
                    (0, false) => costs.min = Some(report.messages),
                    (0, true) => {
                        (costs.max, costs.dearest) = (Some(report.messages), Some(schedule))
                    }
                    _ => {}
                }
            }
        }
        self.checked.costs = Some(costs);
        Ok(())
    }
}

impl Costs {
    /// Keeps, for each bound, the report that comes closest to breaking it.
    pub(crate) fn note_bounds(&mut self, reports: Vec<BoundReport>) {
        use jeton_core::Relation::{AtLeast, AtMost, Exactly, OnAverage};
        let excess = |report: &BoundReport| match report.relation {
            AtMost | OnAverage => report.measured - report.value,
            AtLeast => report.value - report.measured,
            Exactly => (report.measured - report.value).abs(),
        };
        for report in reports.into_iter().filter(|report| report.relation != OnAverage) {
            let name = |b: &BoundReport| (b.of, b.measure.clone(), b.relation, b.formula);
            match self.bounds.iter_mut().find(|known| name(known) == name(&report)) {
                Some(known) if excess(&report) > excess(known) => *known = report,
                Some(_) => {}
                None => self.bounds.push(report),
            }
        }
    }
}
