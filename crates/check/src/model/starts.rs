//! Idle starts. An initiator that a message has woken still has its start to come, though it will
//! usually do nothing. Keeping that apart would double the states for each such node.
//!
//! So a start that is idle now is taken at once. That loses no run provided that it would also be
//! idle in every later state of the node, which is checked as those states are found.

use super::{Model, index_of};
use crate::options::{Flow, Stop};
use jeton_core::{Activity, Effect, Input, Local, Observation, Place, Result, Status};

impl Model {
    /// Takes the start of `local` if it is due and idle, and says whether it did.
    pub(super) fn absorb_start(&self, place: &Place, local: &mut Local) -> Result<bool> {
        let is_due = self.absorbs_starts && local.status == Status::StartDue;
        let absorbs = is_due && self.start_is_idle(place, local)?;
        if absorbs {
            local.status = Status::Running;
        }
        Ok(absorbs)
    }

    fn start_is_idle(&self, place: &Place, local: &Local) -> Result<bool> {
        let before = Local { status: Status::StartDue, ..local.clone() };
        let (after, stepped) = self.run_twice(place, &before, &Input::Start, &[])?;
        Ok(after == Local { status: Status::Running, ..before }
            && stepped.violation.is_none()
            && stepped.choices.is_empty()
            && matches!(stepped.effects[..], [Effect::Did(Activity::Started)])
            && self.interest_in(place, Observation::Did(Activity::Started)).is_none())
    }

    /// Checks the states to which the possible `step` carries a start that was taken early.
    pub(super) fn follow_hidden_start(&mut self, step: u32) -> Flow {
        let first = &self.steps[step as usize];
        let node = first.node;
        if !first.absorbs_start && !self.standing(node, first.from).hides_start {
            return Ok(());
        }
        let (place, mut pending) = (self.system.place(node), vec![step]);
        while let Some(step) = pending.pop() {
            let step = &self.steps[step as usize];
            let standing = &mut self.locals[node][index_of(step.to)];
            if step.fails || std::mem::replace(&mut standing.hides_start, true) {
                continue;
            }
            pending.extend(&standing.possible);
            let local = self.local(node, step.to);
            if local.status.is_live() && !self.start_is_idle(&place, local)? {
                return Err(Stop::StartMatters);
            }
        }
        Ok(())
    }
}
