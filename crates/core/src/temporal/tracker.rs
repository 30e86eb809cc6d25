//! Following the formulas of a system along one run.

use super::{Form, Formula, Reads, State};
use crate::property::Unjudged;
use crate::{Debt, Judged, Violation};
use std::sync::Arc;

/// What a run has shown of its formulas so far, and when to look again.
///
/// A formula may read the whole state. So a small state is judged after every event, and a large
/// one only as often as keeps the cost for each event constant.
#[derive(Clone)]
pub struct Tracker {
    /// The number of events after which the state is next judged.
    pub next: u64,
    last: u64,
    has_skipped: bool,
    formulas: Arc<[Formula]>,
    progress: Vec<Progress>,
}

#[derive(Clone)]
struct Progress {
    /// Which of its goals are owed.
    owed: Vec<bool>,
    reads: Reads,
    is_hidden: bool,
}

impl Progress {
    /// Does `work` on `state`, unless that reads what cannot be seen.
    fn look<T>(&mut self, state: &State, work: impl FnOnce() -> T) -> Option<T> {
        let result = (!self.is_hidden).then(work);
        self.reads.add(&state.take_reads());
        self.is_hidden |= state.hides(&self.reads);
        result.filter(|_| !self.is_hidden)
    }

    /// Whether the states before the last one matter.
    fn follows_every_state(&self, form: Form) -> bool {
        !self.is_hidden
            && match form {
                Form::Always | Form::LeadsTo => true,
                Form::Eventually | Form::Reachable => self.owed[0],
                Form::AlwaysEventually | Form::EventuallyAlways => false,
            }
    }
}

impl Tracker {
    /// A state is small up to so many nodes, and so many nodes, messages and outputs together.
    const SMALL: (usize, usize) = (32, 2048);
    const PARTS_READ_PER_EVENT: usize = 8;

    /// Before the first event of a run with so many `nodes`.
    pub(crate) fn new(formulas: Arc<[Formula]>, nodes: usize) -> Self {
        let progress = |formula: &Formula| {
            let goals = if formula.form == Form::LeadsTo { nodes } else { 1 };
            let owed = vec![matches!(formula.form, Form::Eventually | Form::Reachable); goals];
            Progress { owed, reads: Reads::default(), is_hidden: false }
        };
        let progress = formulas.iter().map(progress).collect();
        let next = if formulas.is_empty() { u64::MAX } else { 0 };
        Self { next, last: 0, has_skipped: false, formulas, progress }
    }

    /// Whether there is anything to judge.
    #[inline]
    pub fn has_formulas(&self) -> bool {
        !self.formulas.is_empty()
    }

    /// Whether no state before the last needs judging.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.next == u64::MAX
    }

    /// Whether the state after the next event is to be judged.
    #[inline]
    pub fn wants_every_state(&self) -> bool {
        self.next <= self.last + 1
    }

    /// Judges the `state` that so many `events` have led to, which has so many messages and
    /// outputs as its `extent`.
    pub fn judge(&mut self, state: &State, events: u64, extent: usize) -> Judged {
        for (formula, progress) in self.formulas.iter().zip(&mut self.progress) {
            if !progress.follows_every_state(formula.form) {
                continue;
            }
            let Some(goals) = progress.look(state, || formula.goals(state)) else { continue };
            for (goal, owed) in goals?.into_iter().zip(&mut progress.owed) {
                if let (Form::Always, Err(reason)) = (formula.form, &goal.truth) {
                    return Err(formula.broken(state, 0, reason));
                }
                // A goal may have been reached in a state that was passed over.
                let stays_owed = *owed && !(self.has_skipped && formula.form == Form::LeadsTo);
                *owed = goal.is_triggered || stays_owed && goal.truth.is_err();
            }
        }
        let mut all = self.formulas.iter().zip(&self.progress);
        if !all.any(|(formula, progress)| progress.follows_every_state(formula.form)) {
            self.next = u64::MAX;
            return Ok(());
        }
        self.pass(events, state.scenario.nodes(), extent);
        Ok(())
    }

    /// In place of [`judge`](Self::judge), if every formula is an invariant that the engine itself
    /// has found true in a state of so many `nodes`.
    pub fn pass(&mut self, events: u64, nodes: usize, extent: usize) {
        let is_small = nodes <= Self::SMALL.0 && nodes + extent <= Self::SMALL.1;
        let gap = if is_small { 1 } else { (nodes + extent) / Self::PARTS_READ_PER_EVENT };
        self.has_skipped |= !is_small;
        (self.last, self.next) = (events, events + gap as u64);
    }

    /// The goals that are surely owed in `state`, the last one judged, with the form of each.
    pub fn debts(&mut self, state: &State) -> Result<Vec<(Form, Debt)>, Violation> {
        let mut debts = Vec::new();
        for (formula, progress) in self.formulas.iter().zip(&mut self.progress) {
            let is_unsure = self.has_skipped && formula.form == Form::Eventually;
            if formula.property.is_safety || is_unsure {
                continue;
            }
            let Some(goals) = progress.look(state, || formula.goals(state)) else { continue };
            for (index, goal) in goals?.into_iter().enumerate() {
                if let Some(reason) =
                    goal.truth.err().filter(|_| goal.is_triggered || progress.owed[index])
                {
                    let violation = formula.broken(state, index, &reason);
                    debts.push((formula.form, Debt { key: index as u64, violation }));
                }
            }
        }
        Ok(debts)
    }

    /// Judges the last `state` of a run, and gives what stays owed if it rests there. It
    /// `is_cut_off` if its nodes would go on for ever.
    pub fn conclude(
        &mut self,
        state: &State,
        events: u64,
        is_cut_off: bool,
    ) -> Result<Vec<Debt>, Violation> {
        if !self.is_idle() && self.last < events {
            self.judge(state, events, 0)?;
        }
        let debts = self.debts(state)?.into_iter();
        Ok(debts.filter(|_| !is_cut_off).map(|(_, debt)| debt).collect())
    }

    /// The formulas that the run leaves open. It `is_cut_off` if its nodes would go on for ever.
    pub fn unjudged(&self, is_cut_off: bool) -> Vec<Unjudged> {
        let open = |(formula, progress): (&Formula, &Progress)| {
            let reason = match formula.form {
                _ if progress.is_hidden => State::HIDDEN,
                Form::Eventually | Form::Reachable if !progress.owed[0] => return None,
                Form::Reachable => {
                    "this run does not reach it, and only a complete check can refute it"
                }
                form if is_cut_off && form != Form::Always => {
                    "the run was ended while the nodes went on"
                }
                form if self.has_skipped && progress.follows_every_state(form) => {
                    "the run is large, so only some of its states were judged"
                }
                _ => return None,
            };
            Some(formula.property.unjudged(reason))
        };
        self.formulas.iter().zip(&self.progress).filter_map(open).collect()
    }

    /// Whether this `goal` of the formula at `index` is owed, or has yet to be reached.
    pub fn owes(&self, index: usize, goal: usize) -> bool {
        self.progress[index].owed[goal]
    }

    /// Each formula, with what it has read.
    pub fn reads(&self) -> impl Iterator<Item = (&Formula, &Reads)> {
        self.formulas.iter().zip(self.progress.iter().map(|progress| &progress.reads))
    }
}
