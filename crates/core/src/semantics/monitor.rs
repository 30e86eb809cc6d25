//! Showing a problem what happens in a run.

use crate::{Debt, Judged, Observation, Outcome, Place, Problem, Program, Rng, Scenario};
use crate::{Situation, Status, View};

/// Every node's record, however an engine stores them.
pub trait Records<R> {
    /// The record of `node`.
    fn of(&self, node: usize) -> &R;
    /// The same, to change. Returning `None` in place of a panic lets the compiler drop the
    /// look-up where the problem ignores the observation.
    fn of_mut(&mut self, node: usize) -> Option<&mut R>;
}

/// A problem that follows one run.
#[derive(Clone)]
pub struct Monitor<P: Problem> {
    /// This run's copy of the problem, which gathers its statistics.
    pub problem: P,
    /// What it remembers across nodes.
    pub state: P::Monitor,
    /// Whether its engine asks [`Problem::passes_cross_checks`] in place of a check in each step.
    pub defers_cross_checks: bool,
}

impl<P: Problem> Monitor<P> {
    /// `problem` before any event.
    pub fn new(problem: &P, scenario: &Scenario) -> Self {
        let state = problem.new_monitor(scenario);
        Self { problem: problem.clone(), state, defers_cross_checks: false }
    }

    /// Shows the problem what was `seen` at a time and place.
    #[inline(always)]
    pub fn observe(
        &mut self,
        (time, place): (f64, &Place),
        seen: Observation<P>,
        records: &mut impl Records<P::Record>,
    ) -> Judged {
        let Some(record) = records.of_mut(place.position) else { return Ok(()) };
        self.problem.observe((time, place), seen, record, &mut self.state)?;
        self.cross_check(place, seen, records)
    }

    /// [`observe`](Self::observe) when the node's record has been updated already.
    pub fn watch(
        &mut self,
        (time, place): (f64, &Place),
        seen: Observation<P>,
        records: &impl Records<P::Record>,
    ) -> Judged {
        self.problem.measure(time, place, seen);
        self.problem.watch(place, seen, &mut self.state)?;
        self.cross_check(place, seen, records)
    }

    #[inline(always)]
    fn cross_check(
        &self,
        place: &Place,
        seen: Observation<P>,
        records: &impl Records<P::Record>,
    ) -> Judged {
        match seen {
            _ if P::CROSS_CHECKS_IN_BULK && self.defers_cross_checks => Ok(()),
            Observation::Indicated(told) => {
                self.problem.cross_check(place, Some(told), &|node| records.of(node))
            }
            Observation::Did(crate::Activity::Crashed) => {
                self.problem.cross_check(place, None, &|node| records.of(node))
            }
            _ => Ok(()),
        }
    }

    /// The call that some application makes once nothing else is left to happen, and where.
    #[inline(never)]
    pub fn call_at_rest(
        &mut self,
        scenario: &Scenario,
        (records, statuses): (&impl Records<P::Record>, impl Fn(usize) -> Status),
        rng: &mut Rng,
    ) -> Option<(usize, P::Request)> {
        let (records, statuses) = (&|node| records.of(node), &statuses);
        self.problem.call_at_rest(&View { scenario, records, statuses, monitor: &self.state }, rng)
    }

    /// What the run achieved and, if it `is_complete`, what it still owes.
    #[inline(never)]
    pub fn conclude(
        &self,
        (program, scenario): (&Program, &Scenario),
        (records, statuses): (&impl Records<P::Record>, impl Fn(usize) -> Status),
        is_complete: bool,
    ) -> (Outcome, Vec<Debt>) {
        let (records, statuses) = (&|node| records.of(node), &statuses);
        let view = View { scenario, records, statuses, monitor: &self.state };
        let debts = is_complete.then(|| program.debts(&self.problem, &view, Situation::AtRest));
        (self.problem.outcome(&view), debts.unwrap_or_default())
    }
}
