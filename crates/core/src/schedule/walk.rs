//! A run that is made move by move.

use super::{Lasso, Schedule};
use crate::report::{Conditions, Finish, Run};
use crate::semantics::Event;
use crate::{Action, AnyNode, AnyValue, Move, Node, Problem, Result, Scope, Stepper, System};

/// A stepper, with the loop that its run is claimed to end in.
pub struct Walk {
    stepper: Stepper,
    conditions: Conditions,
    scope: Scope,
    lasso: Option<Lasso>,
    /// The moves that were [attempted](Self::attempt) and made.
    moves: Vec<Move>,
    loop_start: Option<usize>,
}

impl Walk {
    /// `system` before any event of a run under these `conditions`, within `scope`.
    pub fn new(system: &System, conditions: Conditions, scope: Scope) -> Self {
        let stepper = Stepper::within(system, scope);
        Self { stepper, conditions, scope, lasso: None, moves: Vec::new(), loop_start: None }
    }

    /// The state reached.
    pub fn stepper(&self) -> &Stepper {
        &self.stepper
    }

    /// How many of the moves attempted were made.
    pub fn moves(&self) -> usize {
        self.moves.len()
    }

    /// Whether no further move counts.
    pub fn is_over(&self) -> bool {
        self.stepper.violation().is_some() || self.stepper.is_served()
    }

    /// Says that the moves from here to the end repeat for ever.
    pub fn start_loop(&mut self) {
        if self.stepper.violation().is_none() {
            (self.lasso, self.loop_start) = (Some(Lasso::new(&self.stepper)), Some(self.moves()));
        }
    }

    /// Makes `step` at `time`, or says why it is not possible.
    pub fn make(&mut self, step: &Move, time: Option<f64>) -> Result<Event<AnyValue>> {
        let event = self.stepper.make(step, time)?;
        self.lasso.iter_mut().for_each(|lasso| lasso.follow(step, &self.stepper));
        if self.stepper.violation().is_some() {
            (self.lasso, self.loop_start) = (None, None);
        }
        Ok(event)
    }

    /// Makes `step` if it is possible at all, within its scope or not.
    pub fn force(&mut self, step: Move) {
        if let Ok(event) = self.make(&step, None) {
            self.moves.push(Move { choices: event.choices, ..step });
        }
    }

    /// Makes `step`, or the nearest move that is enabled, or none.
    pub fn attempt(&mut self, step: &Move) {
        if self.stepper.violation().is_none()
            && let Some(action) = self.nearest(step.node, &step.action)
        {
            self.force(Move { action: unnumbered(action), ..step.clone() });
        }
    }

    /// Leaving out a move changes the stamps of later messages, so one of the same kind will do.
    /// So will the only call that is possible, since calls may be numbered.
    fn nearest(&self, node: usize, wanted: &Action) -> Option<Action> {
        let stepper = &self.stepper;
        // A run's application may make calls that a check does not list.
        if let Action::Request { request } = wanted {
            let (system, local) = (stepper.system(), &stepper.locals()[node]);
            stepper.environment().admits_calls(local.status).then_some(())?;
            if system.problem.allows(&system.place(node), &local.record, request) {
                return Some(wanted.clone());
            }
            let mut calls = stepper.enabled_at(node, None);
            calls.retain(|it| matches!(it, Action::Request { .. }));
            return calls.pop().filter(|_| calls.is_empty());
        }
        let Some((port, envelope)) = wanted.message() else {
            return stepper.enabled_at(node, None).into_iter().find(|it| it == wanted);
        };
        let kind = |body| AnyNode::kind(body, &stepper.system().params);
        let mut enabled = stepper.enabled_at(node, Some(port));
        enabled.retain(|it| std::mem::discriminant(it) == std::mem::discriminant(wanted));
        let distance = |action: &&Action| {
            let other = action.message().map_or(envelope, |it| it.1);
            (other.body != envelope.body, other.is_last != envelope.is_last)
        };
        let alike = enabled
            .iter()
            .filter(|it| it.message().is_some_and(|it| kind(&it.1.body) == kind(&envelope.body)));
        alike.min_by_key(distance).cloned()
    }

    /// Makes the moves that are due, until there is none or the run has so many.
    pub fn settle(&mut self, most_moves: usize) {
        while !self.is_over() && self.moves() < most_moves {
            let before = self.moves();
            let due = self.stepper.enabled().into_iter().filter(|enabled| enabled.due);
            due.for_each(|enabled| self.attempt(&enabled.step));
            if self.moves() == before {
                return;
            }
        }
    }

    /// How the run ends if it goes no further, unless its loop proves nothing.
    pub fn finish(&self) -> Result<Finish> {
        match &self.lasso {
            Some(lasso) => lasso.close(&self.stepper),
            None => Ok(self.stepper.finish()),
        }
    }

    /// [`finish`](Self::finish), with the loop's first lap counted as part of the stem. That lap may
    /// change what the problem remembers, if an earlier release found the loop.
    pub(crate) fn finish_after_second_lap(&self) -> Option<Finish> {
        let (mut stepper, mut lasso) = (self.stepper.clone(), Lasso::new(&self.stepper));
        for step in &self.lasso.as_ref()?.moves {
            let step = Move { action: unnumbered(step.action.clone()), ..step.clone() };
            stepper.make(&step, None).ok().filter(|_| stepper.violation().is_none())?;
            lasso.follow(&step, &stepper);
        }
        lasso.close(&stepper).ok()
    }

    /// The run so far.
    pub fn run(&self) -> Result<Run> {
        Ok(self.stepper.run(self.finish()?, self.conditions))
    }

    /// The moves that were attempted and made.
    pub fn into_schedule(self) -> Schedule {
        let schedule = Schedule::new(self.stepper.system(), self.conditions, self.moves);
        Schedule { scope: self.scope, loop_start: self.loop_start, ..schedule }
    }
}

/// Without its number, a message can be taken again each time round a loop.
fn unnumbered(action: Action) -> Action {
    action.map_message(|it| crate::Envelope { number: None, ..it })
}
