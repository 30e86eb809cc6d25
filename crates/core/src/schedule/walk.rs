//! A run that is made move by move.

use super::{Lasso, Schedule};
use crate::report::{Conditions, Finish, Run};
use crate::trace::Event;
use crate::{AnyNode, Envelope, Environment, Move, Node, Port, Result, Stepper, System};

/// A stepper, with the loop that its run is claimed to end in.
pub struct Walk {
    stepper: Stepper,
    conditions: Conditions,
    lasso: Option<Lasso>,
    /// The moves that were [attempted](Self::attempt) and made.
    moves: Vec<Move>,
    loop_start: Option<usize>,
}

impl Walk {
    /// `system` before any event of a run under these `conditions`.
    pub fn new(system: &System, conditions: Conditions) -> Self {
        let stepper = Stepper::new(system);
        Self { stepper, conditions, lasso: None, moves: Vec::new(), loop_start: None }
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
    pub fn make(&mut self, step: &Move, time: Option<f64>) -> Result<Event> {
        let event = self.stepper.advance(step, time)?;
        self.lasso.iter_mut().for_each(|lasso| lasso.follow(step, &self.stepper));
        if self.stepper.violation().is_some() {
            (self.lasso, self.loop_start) = (None, None);
        }
        Ok(event)
    }

    /// Makes `step`, or the nearest move that is possible, or none.
    pub fn attempt(&mut self, &Move { node, ref action, ref choices }: &Move) {
        let early_starts = self.conditions.early_starts;
        let environment = Environment { early_starts, ..Environment::default() };
        let Some(local) = self.stepper.locals().get(node) else { return };
        let nearest =
            |port, wanted| self.nearest((node, port), &wanted, action.is_fault()).ok_or(());
        if !environment.holds_back(action, local.status)
            && let Ok(action) = action.clone().try_map(nearest, Ok, Ok)
            && let step = (Move { node, action, choices: choices.clone() })
            && let Ok(event) = self.make(&step, None)
        {
            self.moves.push(Move { choices: event.choices, ..step });
        }
    }

    /// Leaving out a move changes the stamps of later messages, so one of the same kind will do.
    fn nearest(&self, end: (usize, Port), wanted: &Envelope, is_fault: bool) -> Option<Envelope> {
        let System { scenario, params, .. } = self.stepper.system();
        let reach = if is_fault { usize::MAX } else { scenario.channels.deliverable(usize::MAX) };
        let waiting = || self.stepper.arriving(end.0, end.1).take(reach);
        let kind = |envelope: &Envelope| AnyNode::kind(&envelope.body, params);
        let equal = waiting().find(|envelope| envelope.body == wanted.body);
        let found = equal.or_else(|| waiting().find(|envelope| kind(envelope) == kind(wanted)))?;
        // Without its number, the move can be made again each time round a loop.
        Some(found.body.clone().into())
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

    /// The run so far.
    pub fn run(&self) -> Result<Run> {
        Ok(self.stepper.run(self.finish()?, self.conditions))
    }

    /// The moves that were attempted and made.
    pub fn into_schedule(self) -> Schedule {
        let schedule = Schedule::new(self.stepper.system(), self.conditions, self.moves);
        Schedule { loop_start: self.loop_start, ..schedule }
    }
}
