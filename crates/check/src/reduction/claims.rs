//! Which steps are safe: a claim is assumed until a pair of steps that do not commute refutes it.
//!
//! The claim for a step, of input `e` in local state `s`, is that for each other input `o` that is
//! possible in `s`, `e` and `o` commute, and the claim for `e` holds again after `o`.
//!
//! What is possible in `s` is learnt. The search takes `e` first, so it meets a message that could
//! have come in `s` only in the state after `e`: the inputs of that state count too. By induction
//! on the length of a run, every input that any run gives to a local state is then found, unless a
//! claim is refuted or a violation met first.

use super::commute::{commute, offers};
use crate::model::{Map, Model, Step};
use crate::options::{Budget, Flow};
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
struct Claim {
    state: State,
    /// The search has asked for it.
    is_asked: bool,
    /// The search was told in this pass that it holds.
    is_used: bool,
    is_watched: bool,
    /// How many steps of its node lie between it and a claim that was asked for.
    depth: u32,
    /// It was refuted in a later local state than its own.
    fell_later: bool,
    /// The claims that fall with it.
    dependants: SmallVec<[u32; 4]>,
}

#[derive(Default)]
pub struct Claims {
    /// By step.
    claims: Vec<Claim>,
    /// By node and local state, the claims whose step starts or ends there.
    watchers: Map<(usize, u32), Vec<u32>>,
    /// Claims still to be tried against an input.
    trials: VecDeque<(u32, u32)>,
    /// How many of the model's possible steps have been seen.
    seen: usize,
    /// Whether a claim used in this pass has been refuted.
    is_spoilt: bool,
}

impl Claims {
    /// Local steps that may be run only to try a claim: so many, and so many for each one met.
    const SPARE_STEPS: (usize, usize) = (2_000, 16);
    /// How far a node is followed: so many steps, and so many for each link. Inputs that no run
    /// repeats are repeated here, which can make a counter or a queue grow without end.
    const DEEPEST: (usize, usize) = (12, 6);

    /// Whether `step` is safe. The answer stays the same for a whole pass, so that the states of
    /// that pass can be expanded again with the same result.
    pub fn ask(&mut self, model: &mut Model, budget: &Budget, step: u32) -> Flow<bool> {
        self.claims.resize(model.steps.len(), Claim::default());
        if !self.claims[step as usize].is_used {
            self.claims[step as usize].is_asked = true;
            self.assume(model, step, 0)?;
            self.catch_up(model, budget)?;
            let claim = &mut self.claims[step as usize];
            claim.is_used = claim.state == State::Assumed;
        }
        Ok(self.claims[step as usize].is_used)
    }

    /// Whether every claim used in this pass stands against all that has been learnt.
    pub fn stand(&mut self, model: &mut Model, budget: &Budget) -> Flow<bool> {
        self.catch_up(model, budget)?;
        Ok(!self.is_spoilt)
    }

    /// Whether many claims fall in later local states, which may be ones that no run reaches.
    pub fn often_fall_later(&self) -> bool {
        let asked = || self.claims.iter().filter(|claim| claim.is_asked);
        20 * asked().filter(|claim| claim.fell_later).count() > asked().count()
    }

    /// Drops every claim, so that none is kept up to date for nothing.
    pub fn forget(&mut self, model: &Model) {
        *self = Self { seen: model.possible.len(), ..Self::default() };
    }

    pub fn start_pass(&mut self) {
        self.is_spoilt = false;
        self.claims.iter_mut().for_each(|claim| claim.is_used = false);
    }

    fn assume(&mut self, model: &mut Model, number: u32, depth: u32) -> Flow {
        let claim = &mut self.claims[number as usize];
        if claim.state != State::Dormant {
            claim.depth = claim.depth.min(depth);
            return Ok(());
        }
        (claim.state, claim.depth) = (State::Assumed, depth);
        let Step { node, input, from, to, interest, fails, is_alone, .. } =
            model.steps[number as usize];
        let (steps, for_each_link) = Self::DEEPEST;
        let is_too_deep = depth as usize > steps + for_each_link * model.fields.inbound(node).len();
        // A fair run may make other calls for ever in place of this one.
        if is_too_deep || !is_alone || interest > Interest::MayHasten || model.is_call(input) {
            self.refute(number);
            return Ok(());
        }
        if fails {
            return Ok(());
        }
        model.admit(number)?;
        if !std::mem::replace(&mut claim.is_watched, true) {
            self.watchers.entry((node, from)).or_default().push(number);
            if to != from {
                self.watchers.entry((node, to)).or_default().push(number);
            }
        }
        self.trials.extend(model.standing(node, from).own.iter().map(|own| (number, own.input)));
        for local in [to].into_iter().chain((from != to).then_some(from)) {
            for &other in &model.standing(node, local).possible {
                self.confront(model, number, other);
            }
        }
        Ok(())
    }

    /// Queues the trial of a claim against the possible step `other`, if that is a delivery.
    fn confront(&mut self, model: &Model, claim: u32, other: u32) {
        let (step, other) = (&model.steps[claim as usize], &model.steps[other as usize]);
        let Some(link) = model.link_of(other.input) else { return };
        let is_behind = model.is_fifo() && model.link_of(step.input) == Some(link);
        // An input that is possible both before and after the step needs one trial.
        if !is_behind && (other.from == step.to || !model.is_possible(other.input, step.to)) {
            self.trials.push_back((claim, other.input));
        }
    }

    fn catch_up(&mut self, model: &mut Model, budget: &Budget) -> Flow {
        loop {
            if let Some((claim, input)) = self.trials.pop_front() {
                let known = model.steps.len();
                self.try_against(model, claim, input)?;
                if model.steps.len() > known {
                    budget.allows(model.bytes)?;
                }
            } else if let Some(&other) = model.possible.get(self.seen) {
                self.seen += 1;
                let step = &model.steps[other as usize];
                let Some(watchers) = self.watchers.get_mut(&(step.node, step.from)) else {
                    continue;
                };
                watchers.retain(|&claim| self.claims[claim as usize].state != State::Refuted);
                for claim in SmallVec::<[u32; 32]>::from_slice(watchers) {
                    self.confront(model, claim, other);
                }
            } else {
                return Ok(());
            }
        }
    }

    fn try_against(&mut self, model: &mut Model, number: u32, other: u32) -> Flow {
        let (claim, step) = (&self.claims[number as usize], &model.steps[number as usize]);
        if claim.state != State::Assumed
            || other == step.input
            || !offers(model, step.node, step.from, other)
        {
            return Ok(());
        }
        let stands = |&other: &u32| self.claims[other as usize].state == State::Assumed;
        if !claim.is_asked && !claim.dependants.iter().any(stands) {
            self.claims[number as usize].state = State::Dormant;
            return Ok(());
        }
        let (spare, for_each_met) = Self::SPARE_STEPS;
        let is_affordable = model.steps.len() <= spare + for_each_met * model.met.len();
        let squares = if is_affordable { commute(model, number, other)? } else { None };
        let Some(squares) = squares else {
            self.refute(number);
            return Ok(());
        };
        self.claims.resize(model.steps.len(), Claim::default());
        for (first, later) in squares {
            model.admit(first)?;
            self.assume(model, later, self.claims[number as usize].depth + 1)?;
            if self.claims[later as usize].state == State::Refuted {
                self.refute(number);
                self.claims[number as usize].fell_later = true;
                break;
            }
            if later != number {
                self.claims[later as usize].dependants.push(number);
            }
        }
        Ok(())
    }

    fn refute(&mut self, first: u32) {
        let mut falling = vec![first];
        while let Some(number) = falling.pop() {
            let claim = &mut self.claims[number as usize];
            claim.fell_later |= number != first && claim.state != State::Refuted;
            claim.state = State::Refuted;
            self.is_spoilt |= claim.is_used;
            falling.extend(std::mem::take(&mut claim.dependants));
        }
    }
}
