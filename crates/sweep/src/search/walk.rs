//! A run that is made move by move, with no clock.

use jeton_core::report::{Conditions, Report, Run};
use jeton_core::stepper::{Action, Move, Parcel, Stepper};
use jeton_core::{AnyNode, Channels, Node, Result, System};

pub(super) struct Walk {
    pub stepper: Stepper,
    pub moves: Vec<Move>,
}

impl Walk {
    pub fn new(system: &System) -> Self {
        Self { stepper: Stepper::new(system), moves: Vec::new() }
    }

    /// Whether no further move counts.
    pub fn is_over(&self) -> bool {
        self.stepper.violation().is_some() || self.stepper.is_served()
    }

    /// Makes `step`, or the nearest move that is possible, or none.
    pub fn attempt(&mut self, step: &Move) {
        let is_fifo = self.stepper.system().scenario.channels == Channels::Fifo;
        let like = |parcel, head_only| self.nearest(step.node, parcel, head_only);
        let action = match &step.action {
            Action::Deliver(parcel) => like(parcel, is_fifo).map(Action::Deliver),
            Action::Drop(parcel) => like(parcel, false).map(Action::Drop),
            Action::Duplicate(parcel) => like(parcel, false).map(Action::Duplicate),
            other => Some(other.clone()),
        };
        let Some(action) = action.filter(|_| !self.is_over()) else { return };
        let step = Move { node: step.node, action, choices: step.choices.clone() };
        if let Ok(event) = self.stepper.advance(&step, None) {
            self.moves.push(Move { choices: event.choices, ..step });
        }
    }

    /// Leaving out a move changes the stamps of later messages, so one of the same kind will do.
    fn nearest(&self, node: usize, wanted: &Parcel, head_only: bool) -> Option<Parcel> {
        let reach = if head_only { 1 } else { usize::MAX };
        let waiting = || self.stepper.arriving(node, wanted.port).take(reach);
        let kind = |parcel: &Parcel| AnyNode::kind(&parcel.message, &self.stepper.system().params);
        let equal = waiting().find(|parcel| parcel.message == wanted.message);
        equal.or_else(|| waiting().find(|parcel| kind(parcel) == kind(wanted)))
    }

    /// Makes the moves that are due, until there is none or the run has so many.
    pub fn settle(&mut self, most_moves: usize) {
        while !self.is_over() && self.moves.len() < most_moves {
            let before = self.moves.len();
            let due = self.stepper.enabled().into_iter().filter(|enabled| enabled.due);
            due.for_each(|enabled| self.attempt(&enabled.step));
            if self.moves.len() == before {
                return;
            }
        }
    }

    pub fn run(&self) -> Run {
        let is_fault = |step: &Move| {
            matches!(step.action, Action::Drop(_) | Action::Duplicate(_) | Action::Crash)
        };
        let conditions = Conditions {
            early_starts: self.stepper.system().program.needs.early_starts,
            faults: self.moves.iter().any(is_fault),
            ..Conditions::default()
        };
        self.stepper.run(self.stepper.finish(), conditions)
    }

    pub fn report(&self) -> Result<Report> {
        Report::new(self.stepper.system(), &self.run())
    }
}
