//! Judging a run as it goes: the problem on each observation, and invariants on whole states.

use crate::property::Unjudged;
use crate::{Debt, Judged, Node, Observation, Outcome, Place, Problem, Program, Rng, Scenario};
use crate::{Situation, Status, System, Transit, View};

/// Every node's record, however an engine stores them.
pub trait Records<R> {
    /// The record of `node`.
    fn of(&self, node: usize) -> &R;
    /// The same, to change. Returning `None` in place of a panic lets the compiler drop the
    /// look-up where the problem ignores the observation.
    fn of_mut(&mut self, node: usize) -> Option<&mut R>;
}

impl<R> Records<R> for Vec<R> {
    #[inline(always)]
    fn of(&self, node: usize) -> &R {
        &self[node]
    }

    #[inline(always)]
    fn of_mut(&mut self, node: usize) -> Option<&mut R> {
        self.get_mut(node)
    }
}

/// A problem that follows one run.
#[derive(Clone)]
pub struct Monitor<P: Problem> {
    /// This run's copy of the problem, which gathers its statistics.
    pub problem: P,
    /// What it remembers across nodes.
    pub state: P::Monitor,
}

impl<P: Problem> Monitor<P> {
    /// `problem` before any event.
    pub fn new(problem: &P, scenario: &Scenario) -> Self {
        Self { problem: problem.clone(), state: problem.new_monitor(scenario) }
    }

    /// Shows the problem what was `seen` at a time and place.
    #[inline(always)]
    pub fn observe(
        &mut self,
        (time, place): (f64, &Place),
        seen: Observation<P>,
        records: &mut impl Records<P::Record>,
    ) -> Judged {
        let Some(record) = records.of_mut(place.position()) else { return Ok(()) };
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
        (records, statuses): (&impl Records<P::Record>, &[Status]),
        rng: &mut Rng,
    ) -> Option<(usize, P::Request)> {
        let (records, statuses) = (&|node| records.of(node), &|node| statuses[node]);
        self.problem.call_at_rest(&View { scenario, records, statuses, monitor: &self.state }, rng)
    }

    /// What the run achieved and, if it `is_complete`, what it still owes.
    #[inline(never)]
    pub fn conclude(
        &self,
        (program, scenario): (&Program, &Scenario),
        (records, statuses): (&impl Records<P::Record>, &[Status]),
        is_complete: bool,
    ) -> (Outcome, Vec<Debt>) {
        let (records, statuses) = (&|node| records.of(node), &|node| statuses[node]);
        let view = View { scenario, records, statuses, monitor: &self.state };
        let debts = is_complete.then(|| program.debts(&self.problem, &view, Situation::AtRest));
        (self.problem.outcome(&view), debts.unwrap_or_default())
    }
}

/// Decides in which states of a run the invariants are judged. They read the whole state, so a
/// small one is judged after every event, and a large one only as often as keeps the cost for each
/// event constant.
#[derive(Clone, Debug)]
pub struct Sampler {
    /// The number of events after which they are next judged.
    pub next: u64,
    last: u64,
    has_skipped: bool,
}

impl Sampler {
    /// A state is small up to so many nodes, and so many nodes and messages together.
    const SMALL: (usize, usize) = (32, 2048);
    const PARTS_READ_PER_EVENT: usize = 8;

    /// Before the first event of `system`.
    pub fn new<N: Node>(system: &System<N>) -> Self {
        let next = if system.invariants.is_some() { 0 } else { u64::MAX };
        Self { next, last: 0, has_skipped: false }
    }

    /// Whether there is no invariant to judge.
    #[inline]
    pub fn is_needless(&self) -> bool {
        self.next == u64::MAX
    }

    /// Whether the state after the next event is to be judged.
    #[inline]
    pub fn wants_every_state(&self) -> bool {
        self.next <= self.last + 1
    }

    /// Judges the state that so many `events` have led to.
    pub fn judge<N: Node>(
        &mut self,
        system: &System<N>,
        events: u64,
        nodes: Vec<&N>,
        in_transit: Vec<Transit<&N::Message>>,
    ) -> Judged {
        let parts = nodes.len() + in_transit.len();
        let is_small = nodes.len() <= Self::SMALL.0 && parts <= Self::SMALL.1;
        let gap = if is_small { 1 } else { parts / Self::PARTS_READ_PER_EVENT };
        self.has_skipped |= !is_small;
        (self.last, self.next) = (events, events + gap as u64);
        system.judge_invariants(nodes, in_transit)
    }

    /// The invariants of `system`, if some state was passed over.
    pub fn unjudged<N: Node>(&self, system: &System<N>) -> Vec<Unjudged> {
        let reason = "the run is large, so only some of its states were judged";
        if self.has_skipped { system.unjudged_invariants(reason) } else { Vec::new() }
    }
}
