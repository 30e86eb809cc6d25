//! Which local steps are safe, as independence assumptions: each stands until a pair of steps that
//! do not commute refutes it.
//!
//! The assumption for the step of input `e` in local state `s` is that, for each other input `o`
//! that is possible in `s`, `e` and `o` commute, and the assumption for `e` holds again after `o`.
//!
//! What is possible in `s` is learnt. The search takes `e` first, so it meets a message that could
//! have come in `s` only in the state after `e`: the inputs of that state count too. By induction
//! on the length of a run, every input that any run gives to a local state is then found, unless an
//! assumption is refuted or a violation met first.

use super::commute::{commute, offers};
use crate::budget::{Budget, Flow, speculating};
use crate::table::{Map, Step, Table};
use jeton_core::Interest;
use smallvec::SmallVec;
use std::collections::VecDeque;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// Nothing rests on it, so it is not kept up to date.
    #[default]
    Dormant,
    Assumed,
    Refuted,
}

#[derive(Clone, Default)]
struct Assumption {
    state: State,
    /// The search has asked for it.
    is_asked: bool,
    /// The search was told in this pass that it holds.
    is_used: bool,
    is_watched: bool,
    /// How many steps of its node lie between it and an assumption that was asked for.
    depth: u32,
    /// The assumptions that fall with it.
    dependants: SmallVec<[u32; 4]>,
}

#[derive(Default)]
pub struct Independence {
    /// By step.
    assumptions: Vec<Assumption>,
    /// By node and local state, the assumptions whose step starts or ends there.
    watchers: Map<(usize, u32), Vec<u32>>,
    /// Independence still to be tried against an input.
    trials: VecDeque<(u32, u32)>,
    /// How many of the table's possible steps have been seen.
    seen: usize,
    /// Whether an assumption used in this pass has been refuted.
    is_void: bool,
}

impl Independence {
    /// Local steps that may be run only to try an assumption: so many, and so many for each one met.
    const SPARE_STEPS: (usize, usize) = (2_000, 16);
    /// How far a node is followed: so many steps, and so many for each link. Inputs that no run
    /// repeats are repeated here, which can make a counter or a queue grow without end.
    const DEEPEST: (usize, usize) = (12, 6);

    /// Whether `step` is safe. The answer stays the same for a whole pass, so that the states of
    /// that pass can be expanded again with the same result.
    pub fn ask(&mut self, table: &mut Table, budget: &Budget, step: u32) -> Flow<bool> {
        self.assumptions.resize(table.steps.len(), Assumption::default());
        if !self.assumptions[step as usize].is_used {
            self.assumptions[step as usize].is_asked = true;
            self.assume(table, step, 0)?;
            self.catch_up(table, budget)?;
            let assumption = &mut self.assumptions[step as usize];
            assumption.is_used = assumption.state == State::Assumed;
        }
        Ok(self.assumptions[step as usize].is_used)
    }

    /// Whether every assumption used in this pass stands against all that has been learnt.
    pub fn stand(&mut self, table: &mut Table, budget: &Budget) -> Flow<bool> {
        self.catch_up(table, budget)?;
        Ok(!self.is_void)
    }

    /// Drops every assumption, so that none is kept up to date for nothing.
    pub fn forget(&mut self, table: &Table) {
        *self = Self { seen: table.possible.len(), ..Self::default() };
    }

    pub fn start_pass(&mut self) {
        self.is_void = false;
        self.assumptions.iter_mut().for_each(|assumption| assumption.is_used = false);
    }

    fn assume(&mut self, table: &mut Table, number: u32, depth: u32) -> Flow {
        let assumption = &mut self.assumptions[number as usize];
        if assumption.state != State::Dormant {
            assumption.depth = assumption.depth.min(depth);
            return Ok(());
        }
        (assumption.state, assumption.depth) = (State::Assumed, depth);
        let Step { node, input, from, to, interest, fails, is_alone, .. } =
            table.steps[number as usize];
        let (steps, for_each_link) = Self::DEEPEST;
        let is_too_deep = depth as usize > steps + for_each_link * table.fields.inbound(node).len();
        // A fair run may make other calls for ever in place of this one.
        if is_too_deep || !is_alone || interest > Interest::MayHasten || table.is_call(input) {
            self.refute(number);
            return Ok(());
        }
        if fails {
            return Ok(());
        }
        table.admit(number)?;
        if !std::mem::replace(&mut assumption.is_watched, true) {
            self.watchers.entry((node, from)).or_default().push(number);
            if to != from {
                self.watchers.entry((node, to)).or_default().push(number);
            }
        }
        self.trials.extend(table.info(node, from).own.iter().map(|own| (number, own.input)));
        for local in [to].into_iter().chain((from != to).then_some(from)) {
            for &other in &table.info(node, local).possible {
                self.queue_trial(table, number, other);
            }
        }
        Ok(())
    }

    /// Queues the trial of an assumption against the possible step `other`, if that is a delivery.
    fn queue_trial(&mut self, table: &Table, assumption: u32, other: u32) {
        let (step, other) = (&table.steps[assumption as usize], &table.steps[other as usize]);
        let Some(link) = table.link_of(other.input) else { return };
        let is_behind = table.is_fifo() && table.link_of(step.input) == Some(link);
        // An input that is possible both before and after the step needs one trial.
        if !is_behind && (other.from == step.to || !table.is_possible(other.input, step.to)) {
            self.trials.push_back((assumption, other.input));
        }
    }

    fn catch_up(&mut self, table: &mut Table, budget: &Budget) -> Flow {
        loop {
            if let Some((assumption, input)) = self.trials.pop_front() {
                let known = table.steps.len();
                self.try_against(table, assumption, input)?;
                if table.steps.len() > known {
                    budget.allows(table.bytes)?;
                }
            } else if let Some(&other) = table.possible.get(self.seen) {
                self.seen += 1;
                let step = &table.steps[other as usize];
                let Some(watchers) = self.watchers.get_mut(&(step.node, step.from)) else {
                    continue;
                };
                watchers.retain(|&assumption| {
                    self.assumptions[assumption as usize].state != State::Refuted
                });
                for assumption in SmallVec::<[u32; 32]>::from_slice(watchers) {
                    self.queue_trial(table, assumption, other);
                }
            } else {
                return Ok(());
            }
        }
    }

    fn try_against(&mut self, table: &mut Table, number: u32, other: u32) -> Flow {
        let (assumption, step) =
            (&self.assumptions[number as usize], &table.steps[number as usize]);
        if assumption.state != State::Assumed
            || other == step.input
            || !offers(table, step.node, step.from, other)
        {
            return Ok(());
        }
        let stands = |&other: &u32| self.assumptions[other as usize].state == State::Assumed;
        if !assumption.is_asked && !assumption.dependants.iter().any(stands) {
            self.assumptions[number as usize].state = State::Dormant;
            return Ok(());
        }
        let (spare, for_each_met) = Self::SPARE_STEPS;
        let is_affordable = table.steps.len() <= spare + for_each_met * table.met.len();
        let squares = if is_affordable {
            speculating(commute(table, number, other))?.flatten()
        } else {
            None
        };
        let Some(squares) = squares else {
            self.refute(number);
            return Ok(());
        };
        self.assumptions.resize(table.steps.len(), Assumption::default());
        for (first, later) in squares {
            table.admit(first)?;
            self.assume(table, later, self.assumptions[number as usize].depth + 1)?;
            if self.assumptions[later as usize].state == State::Refuted {
                self.refute(number);
                break;
            }
            if later != number {
                self.assumptions[later as usize].dependants.push(number);
            }
        }
        Ok(())
    }

    fn refute(&mut self, first: u32) {
        let mut falling = vec![first];
        while let Some(number) = falling.pop() {
            let assumption = &mut self.assumptions[number as usize];
            assumption.state = State::Refuted;
            self.is_void |= assumption.is_used;
            falling.extend(std::mem::take(&mut assumption.dependants));
        }
    }
}
