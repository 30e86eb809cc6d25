//! Idle starts. An initiator that a message has woken still has its start to come, though it will
//! usually do nothing. Keeping that apart would double the states for each such node.
//!
//! So a start that is idle now is taken at once. That loses no run provided that it would also be
//! idle in every later state of the node, which is checked as those states are found.

use super::{Table, index_of};
use crate::budget::{Flow, Stop};
use jeton_core::{Action, Activity, Effect, Interest, Local, Observation, Place, Status};

impl Table {
    /// Takes the start of `local` if it is due and idle, and says whether it did.
    pub(super) fn absorb_start(&mut self, place: &Place, local: &mut Local) -> Flow<bool> {
        let is_due = !self.cautions.keeps_starts && local.status == Status::StartDue;
        let absorbs = is_due && self.start_is_idle(place, local)?;
        if absorbs {
            local.status = Status::Running;
        }
        Ok(absorbs)
    }

    fn start_is_idle(&mut self, place: &Place, local: &Local) -> Flow<bool> {
        let mut before = local.clone();
        before.status = Status::StartDue;
        let (after, stepped) = self.outcomes(place, &before, &Action::Start)?.swap_remove(0);
        before.status = Status::Running;
        Ok(after == before
            && stepped.violation.is_none()
            && stepped.is_assumed
            && stepped.choices.is_empty()
            && stepped.outputs.is_empty()
            && matches!(stepped.effects[..], [Effect::Did(Activity::Started)])
            && self.number_observation(place, Observation::Did(Activity::Started))?.1
                == Interest::None)
    }

    /// Checks the states to which the possible `step` carries a start that was taken early.
    pub(super) fn follow_hidden_start(&mut self, step: u32) -> Flow {
        let first = &self.steps[step as usize];
        let node = first.node;
        if !first.absorbs_start && !self.info(node, first.from).hides_start {
            return Ok(());
        }
        let (place, mut pending) = (self.system.place(node), vec![step]);
        while let Some(step) = pending.pop() {
            let step = &self.steps[step as usize];
            let info = &mut self.locals[node][index_of(step.to)];
            if step.fails || std::mem::replace(&mut info.hides_start, true) {
                continue;
            }
            pending.extend(&info.possible);
            let local = self.local(node, step.to).clone();
            if local.status.is_live() && !self.start_is_idle(&place, &local)? {
                self.cautions.keeps_starts = true;
                return Err(Stop::Restart);
            }
        }
        Ok(())
    }
}
