//! Checking one system, from the first state to the verdict.

use crate::analysis::{Extremes, extremes, fair_lasso, may_starve};
use crate::budget::{Budget, Flow, Stop};
use crate::search::{Reduction, Search, explore, reductions};
use crate::table::{Cautions, Fields, Shared, Table, recurrent_steps};
use crate::{Options, Schedule};
use jeton_core::property::{Unjudged, WITHIN_BOUNDS};
use jeton_core::report::{BoundReport, Report, for_each_bound};
use jeton_core::temporal::{Form, State};
use jeton_core::{Move, Stepper};
use jeton_core::{Port, Result, System, Verdict, Violation, refuse};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Why a check that left out steps cannot judge what concerns whole runs.
pub(crate) const BEYOND_BOUNDS: &str = "the check left out steps beyond its bounds";

/// What checking one system found.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checked {
    /// The states stored.
    pub states: u64,
    /// The moves made from them, with those that a reduction made at once.
    pub transitions: u64,
    /// Whether any reduction applied.
    pub reduced: bool,
    /// What became of each.
    pub reductions: Vec<Reduction>,
    /// The moves that were left out, for an assumption or a full link.
    pub left_out: u64,
    /// The properties that were found to be beyond this check.
    pub unjudged: Vec<Unjudged>,
    /// If a limit ended the search, the part of a state that has had the most values.
    pub grows: Option<String>,
    /// The limit that ended the search.
    #[serde(skip)]
    pub stopped: Option<String>,
    /// A run that breaks a property.
    #[serde(skip)]
    pub counterexample: Option<Schedule>,
    /// A property that no state reaches. The counterexample is then the first state.
    #[serde(skip)]
    pub unreached: Option<Violation>,
    /// The costs, if they were asked for and the search was complete.
    #[serde(skip)]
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
    let checked = check_unaudited(system, budget)?;
    system.program.audit().map(|()| checked)
}

fn check_unaudited(system: &System, budget: Budget) -> Result<Checked> {
    const SLOW_TO_FREE: u64 = 1 << 22;
    let options = budget.options;
    options.faults.check(&system.scenario)?;
    Fields::new(&system.scenario.network, false, false)?;
    let mut stepper = Stepper::within(system, options.scope());
    let again = Stepper::new(system);
    if let Some(node) = stepper.locals().iter().zip(again.locals()).position(|(a, b)| a != b) {
        let id = system.scenario.ids[node];
        refuse!("node {id} is not built by a pure function: built twice, it gave two states");
    }
    let mut places = (0..system.scenario.nodes()).map(|node| system.place(node).watched());
    if places.any(|place| system.new_node(&place).is_ok() && place.gave_away_rank()) {
        refuse!("a node's `new` {}", crate::table::UNDECLARED_RANK);
    }
    options.prefix.iter().try_for_each(|step| stepper.advance(step, None).map(drop))?;
    let start = Schedule {
        scope: options.scope(),
        ..Schedule::new(system, options.conditions(), options.prefix.clone())
    };
    if stepper.violation().is_some() {
        return Ok(Checked { counterexample: Some(start), ..Checked::default() });
    }
    let mut cautions = Cautions::default();
    cautions.own_links = stepper.in_transit().any(|(_, port, _)| port == Port::OWN);
    let may_close = options.faults.crashes > 0 || stepper.environment().dead().next().is_some();
    loop {
        let fields =
            Arc::new(Fields::new(&system.scenario.network, cautions.own_links, may_close)?);
        let mut table = Table::new(system, fields, stepper.environment().clone(), cautions);
        let first = table.state_of(&stepper);
        let shared = Shared::new(table, budget);
        let search = Search::new(&shared, first);
        let mut attempt = Attempt {
            search,
            options,
            start: &start,
            first: &stepper,
            checked: Checked::default(),
        };
        let (decided, checked) = (attempt.decide(), attempt.checked);
        drop(attempt.search);
        let table = shared.into_table();
        match decided {
            Ok(()) => {
                // Freeing many small values takes a tenth of a check, which nobody need wait for.
                if table.bytes > SLOW_TO_FREE && !budget.is_one_of_many && budget.threads > 1 {
                    rayon_core::spawn(|| drop(table));
                }
                return Ok(checked);
            }
            Err(Stop::Limit(limit)) => {
                return Ok(Checked { stopped: Some(limit), grows: table.what_grows(), ..checked });
            }
            Err(Stop::Refused(error)) => return Err(error),
            Err(Stop::Restart) => cautions = table.cautions,
            Err(stop) => unreachable!("the search deals with {stop:?}"),
        }
    }
}

struct Attempt<'a> {
    search: Search<'a>,
    options: &'a Options,
    start: &'a Schedule,
    /// The state after that.
    first: &'a Stepper,
    checked: Checked,
}

impl Attempt<'_> {
    fn decide(&mut self) -> Flow {
        let explored = explore(&mut self.search);
        let recurrent = match explored {
            // Persistent sets are used only where there is no cycle, and late steps where none matters.
            Ok(())
                if !self.search.pruning.follows_persistent_sets()
                    && !self.search.pruning.is_late =>
            {
                recurrent_steps(&self.search.shared.table())
            }
            _ => Vec::new(),
        };
        // Records that disagree stay so, and those of every state at rest have been compared.
        // That leaves the runs that never rest, or end at a bound.
        let explored = match explored {
            Ok(()) if recurrent.contains(&true) || self.search.left_out() > 0 => {
                self.search.compare_records(0, 1)
            }
            Err(Stop::Limit(_)) => self.search.compare_last_records().and(explored),
            other => other,
        };
        self.checked.states = self.search.states;
        self.checked.transitions = self.search.transitions();
        self.checked.left_out = self.search.left_out();
        self.checked.reductions = reductions(&self.search);
        self.checked.reduced = self.checked.reductions.iter().any(|it| it.applied);
        if let Err(Stop::Broken) = explored {
            let moves = self.search.moves_to_violation()?;
            let shortest = if self.checked.reduced { self.shortest_violation() } else { None };
            return self.refute(self.schedule(shortest.unwrap_or(moves)));
        }
        // A run that rests with a goal owed is usually the one by which its last state was reached.
        let may_owe = if self.options.safety_only { Vec::new() } else { self.search.may_owe() };
        for &state in
            may_owe.iter().take(8).filter(|_| matches!(explored, Ok(()) | Err(Stop::Limit(_))))
        {
            let moves = self.search.moves_to(state)?;
            if !self.schedule(moves.clone()).violations()?.is_empty() {
                return self.refute(self.schedule(moves));
            }
        }
        explored?;
        if !self.search.shared.table().has_begun() {
            refuse!("every first state fails an assumption, so there is nothing to check");
        }
        if self.search.pruning.is_symmetric {
            if !self.options.safety_only
                && recurrent.contains(&true)
                && may_starve(&mut self.search, &recurrent)?
            {
                return Err(self
                    .search
                    .shared
                    .give_up_symmetry("some loop may be fair and starve a node"));
            }
        } else if !self.options.safety_only
            && (recurrent.contains(&true) || !may_owe.is_empty())
            && let Some([stem, cycle]) = fair_lasso(&mut self.search, &recurrent, self.first)?
        {
            let mut lasso = self.schedule(stem);
            lasso.loop_start = (!cycle.is_empty()).then_some(lasso.moves.len());
            lasso.moves.extend(cycle);
            return self.refute(lasso);
        }
        self.note_what_is_open();
        let has_costs =
            self.options.costs && self.checked.left_out == 0 && self.checked.unreached.is_none();
        if has_costs { self.measure() } else { Ok(()) }
    }

    /// Notes what a complete search has not reached, and what it cannot judge.
    fn note_what_is_open(&mut self) {
        let (system, shared, checked) = (&self.start.system, self.search.shared, &mut self.checked);
        let is_bounded = checked.left_out > 0;
        for (index, formula) in system.formulas.iter().enumerate() {
            let is_reached =
                !self.first.tracker().owes(index, 0) || shared.reached[index].load(Relaxed);
            if shared.table().cautions.hidden.contains(&index) {
                checked.unjudged.push(formula.property.unjudged(State::HIDDEN));
            } else if formula.form == Form::Reachable && !is_reached && is_bounded {
                checked.unjudged.push(formula.property.unjudged(BEYOND_BOUNDS));
            } else if formula.form == Form::Reachable && !is_reached {
                checked
                    .unreached
                    .get_or_insert(self.first.viewing(|state| formula.broken(state, 0, "")));
                checked.counterexample = Some(self.start.clone());
            }
        }
        checked.unjudged.extend(system.unjudged());
        if is_bounded {
            let open = system.properties().into_iter().filter(|it| !it.is_safety);
            checked.unjudged.extend(open.map(|it| it.unjudged(BEYOND_BOUNDS)));
        }
    }

    fn schedule(&self, moves: Vec<Move>) -> Schedule {
        let mut schedule = self.start.clone();
        schedule.moves.extend(moves);
        schedule
    }

    fn refute(&mut self, schedule: Schedule) -> Flow {
        // A shorter loop could be one that the coins leave with probability 1.
        let may_shrink = schedule.loop_start.is_none() || !self.search.shared.table().has_coins;
        let may_go_on = || may_shrink && self.search.shared.budget.allows(0).is_ok();
        let mut broken = None;
        if let Ok(run) = schedule.run() {
            run.finish.violations().iter().try_for_each(|it| schedule.system.scenario.admit(it))?;
            broken = run.violations(&schedule.system).unwrap_or_default().into_iter().next();
        }
        let shrunk =
            broken.and_then(|it| schedule.shrunk(&it.property, self.start.moves.len(), &may_go_on));
        if shrunk.is_none() {
            // The audit can name the culprit.
            schedule.system.program.audit()?;
            refuse!(
                "a run that broke a property cannot be repeated, so a handler or a property is impure"
            );
        }
        self.checked.counterexample = shrunk;
        Ok(())
    }

    /// A shortest run that breaks a property, if a small full search finds one.
    fn shortest_violation(&mut self) -> Option<Vec<Move>> {
        const MOST_FIELDS_STORED: u64 = 500_000;
        let most_states = MOST_FIELDS_STORED / self.search.shared.fields.count() as u64;
        self.search.shared.learn(|table| table.symmetry = Default::default());
        let is_broken = matches!(self.search.explore_fully(most_states), Err(Stop::Broken));
        is_broken.then(|| self.search.moves_to_violation().ok()).flatten()
    }

    /// Finds the costs, and judges the bounds on the runs that cost least and most.
    fn measure(&mut self) -> Flow {
        let (mut costs, mut depends_on_run) = (Costs::default(), false);
        let mut escapes_a_bound = false;
        for (index, Extremes { cheapest, dearest, has_upper_bound }) in
            extremes(&mut self.search)?.into_iter().enumerate()
        {
            escapes_a_bound |= has_upper_bound && cheapest.is_some() && dearest.is_none();
            for (moves, is_dearest) in [(cheapest, false), (dearest, true)] {
                let Some(schedule) = moves.map(|moves| self.schedule(moves)) else { continue };
                let (system, run) = (&schedule.system, schedule.run()?);
                let report = Report::new(system, &run)?;
                depends_on_run |=
                    for_each_bound(&system.program, &system.scenario, &run, |_, _, _, _| {});
                depends_on_run |= report.bounds.iter().any(|bound| {
                    costs
                        .bounds
                        .iter()
                        .any(|it| is_same_bound(it, bound) && it.value != bound.value)
                });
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
        if escapes_a_bound && !costs.bounds.is_empty() {
            let reason = "a cycle sends messages, so no run costs most";
            self.checked.unjudged.push(WITHIN_BOUNDS.unjudged(reason));
        } else if depends_on_run {
            let reason = "a bound depends on the run, and only the extreme runs were held to it";
            self.checked.unjudged.push(WITHIN_BOUNDS.unjudged(reason));
        }
        self.checked.costs = Some(costs);
        Ok(())
    }
}

fn is_same_bound(a: &BoundReport, b: &BoundReport) -> bool {
    (a.of, &a.measure, a.relation, a.formula) == (b.of, &b.measure, b.relation, b.formula)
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
            match self.bounds.iter_mut().find(|known| is_same_bound(known, &report)) {
                Some(known) if excess(&report) > excess(known) => *known = report,
                Some(_) => {}
                None => self.bounds.push(report),
            }
        }
    }
}
