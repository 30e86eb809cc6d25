//! Dead messages. A message is *dead* in a local state if its receiver would ignore it there and
//! in every later state, those after a restart included. A search may deliver it at once.
//!
//! Why nothing is lost. Pair each state of a run with that state less its dead messages. A step
//! that delivers, loses or doubles a dead message leaves the second as it is, but for spending a
//! fault. Any other step is possible in both, since a dead message can only hold up others, and
//! leads to a pair again. So the reduced search has the same runs but for those steps: the same
//! nodes, outputs, monitor, sends and states at rest. It has the same fair cycles too, since along
//! a cycle a message is dead everywhere or nowhere. That needs asynchronous timing, and nothing that
//! looks at a link: no formula that reads the messages in transit, and no timer that waits for
//! silence.
//!
//! The later states are those found so far. So each "dead" is an assumption, which a step found
//! afterwards may refute, and only a search that ends with all of them standing counts.

use super::{IndexSet, Map, Step, Table};
use crate::budget::{Flow, speculating};

#[derive(Default)]
pub struct DeadMessages {
    /// By delivery and local state, whether the message is dead.
    verdicts: Map<(u32, u32), bool>,
    /// By node and local state.
    states: Map<(usize, u32), Known>,
    /// How many of the table's possible steps are among the successors.
    followed: usize,
    /// The steps that were found after some message was taken for dead before them.
    unverified: Vec<u32>,
}

#[derive(Default)]
struct Known {
    successors: IndexSet<u32>,
    /// The deliveries that are taken for dead.
    dead: Vec<u32>,
}

impl Step {
    /// Whether it leaves no trace.
    fn is_idle(&self) -> bool {
        self.to == self.from
            && self.is_alone
            && self.writes.is_empty()
            && self.timers_set.is_empty()
            && !(self.fails || self.is_left_out || self.absorbs_start)
    }
}

impl Table {
    /// Whether the search has met a message that its receiver ignores.
    pub fn has_ignored_message(&self) -> bool {
        let mut met = self.met.iter().map(|&step| &self.steps[step as usize]);
        met.any(|step| step.message == Some(step.input) && step.is_idle())
    }

    /// Whether `delivery` is possible in `local`, and of a dead message.
    pub fn may_be_purged(&mut self, delivery: u32, local: u32) -> Flow<bool> {
        Ok(self.receives(self.inputs[delivery as usize].0, local)
            && self.is_dead(delivery, local)?)
    }

    fn receives(&self, node: usize, local: u32) -> bool {
        !self.local(node, local).status.is_crashed() && !self.info(node, local).awaits_start
    }

    fn is_dead(&mut self, delivery: u32, local: u32) -> Flow<bool> {
        self.follow_new_steps();
        let node = self.inputs[delivery as usize].0;
        let (mut later, mut visited) = (IndexSet::from_iter([local]), 0);
        while let Some(&state) = later.get_index(visited) {
            visited += 1;
            match self.dead.verdicts.get(&(delivery, state)).copied() {
                Some(true) => continue,
                None if !self.reacts(delivery, (node, state))? => {}
                _ => {
                    self.dead.verdicts.insert((delivery, local), false);
                    return Ok(false);
                }
            }
            later.extend(self.dead.states.get(&(node, state)).iter().flat_map(|it| &it.successors));
        }
        for state in later {
            if self.dead.verdicts.insert((delivery, state), true).is_none() {
                self.dead.states.entry((node, state)).or_default().dead.push(delivery);
            }
        }
        Ok(true)
    }

    fn reacts(&mut self, delivery: u32, (node, local): (usize, u32)) -> Flow<bool> {
        if !self.receives(node, local) {
            return Ok(false);
        }
        let steps = speculating(self.steps_of(delivery, local))?;
        let is_idle = steps.is_some_and(|it| self.steps[it.start as usize].is_idle());
        if is_idle {
            self.symmetry.rely_on_steps(delivery, local, false);
        }
        Ok(!is_idle)
    }

    fn follow_new_steps(&mut self) {
        let first = std::mem::replace(&mut self.dead.followed, self.possible.len());
        for &number in &self.possible[first..] {
            let Step { node, from, to, fails, is_left_out, .. } = self.steps[number as usize];
            let known = self.dead.states.entry((node, from)).or_default();
            let is_new = !fails && !is_left_out && known.successors.insert(to);
            self.dead.unverified.extend((is_new && !known.dead.is_empty()).then_some(number));
        }
    }

    /// Whether every message that was taken for dead still is. If not, all are asked about anew.
    pub fn dead_messages_stand(&mut self, allows: impl Fn() -> Flow) -> Flow<bool> {
        self.follow_new_steps();
        while let Some(number) = self.dead.unverified.pop() {
            let Step { node, from, to, .. } = self.steps[number as usize];
            for delivery in self.dead.states[&(node, from)].dead.clone() {
                allows()?;
                if !self.is_dead(delivery, to)? {
                    self.dead = DeadMessages::default();
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
