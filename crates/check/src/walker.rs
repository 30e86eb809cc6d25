//! The moves of a global state, made from one thread's copies of the model's tables.

use crate::model::{Heads, Map, OwnMove, Write, has_own_moves, index_of};
use crate::options::{Flow, Stop};
use crate::shared::Shared;
use jeton_core::Interest;
use jeton_core::stepper::{Action, Move};
use std::ops::Range;

/// A local step, as a thread keeps it.
#[derive(Clone)]
pub struct Jump {
    /// Its number in the model.
    pub step: u32,
    pub node: u32,
    pub to: u32,
    pub writes: Range<u32>,
    pub fails: bool,
    /// Whether it halts its node.
    pub halts: bool,
    /// Whether the monitor lets it be taken sooner.
    pub may_hasten: bool,
    /// Whether it commutes with all that its node may do first, once asked in this pass.
    pub is_safe: Option<bool>,
}

/// A move from a global state.
#[derive(Clone, Copy, Debug)]
pub enum Hop {
    Own { jump: u32, due: bool },
    Deliver { jump: u32, link: u32, rest: u32 },
    Lose { input: u32, link: u32, rest: u32 },
    Duplicate { input: u32, link: u32 },
    Crash { node: u32 },
}

impl Hop {
    /// Its local step, unless it is a fault.
    #[inline]
    pub fn jump(self) -> Option<u32> {
        match self {
            Hop::Own { jump, .. } | Hop::Deliver { jump, .. } => Some(jump),
            Hop::Lose { .. } | Hop::Duplicate { .. } | Hop::Crash { .. } => None,
        }
    }

    /// Whether a fair run cannot put it off for ever.
    #[inline]
    pub fn is_due(self) -> bool {
        matches!(self, Hop::Own { due: true, .. } | Hop::Deliver { .. })
    }
}

#[derive(Clone)]
pub struct Stance {
    pub own: Range<u32>,
    pub is_live: bool,
    pub is_deaf: bool,
}

/// One thread's way through the states.
pub struct Walker<'a> {
    pub shared: &'a Shared<'a>,
    stances: Vec<Vec<Option<Stance>>>,
    pub own_moves: Vec<OwnMove>,
    /// By field and contents; empty until looked up.
    heads: Vec<Vec<Heads>>,
    outcomes: Map<u64, Range<u32>>,
    pub jumps: Vec<Jump>,
    pub writes: Vec<Write>,
    /// By field, then by value and letter.
    written: Vec<Map<u64, Option<u32>>>,
}

#[inline]
fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl<'a> Walker<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            shared,
            stances: vec![Vec::new(); shared.fields.nodes],
            own_moves: Vec::new(),
            heads: vec![Vec::new(); shared.fields.count()],
            outcomes: Map::default(),
            jumps: Vec::new(),
            writes: Vec::new(),
            written: vec![Map::default(); shared.fields.count()],
        }
    }

    #[inline]
    pub fn stance(&mut self, node: usize, local: u32) -> Stance {
        match self.stances[node].get(index_of(local)) {
            Some(Some(stance)) => stance.clone(),
            _ => self.learn_stance(node, local),
        }
    }

    #[cold]
    fn learn_stance(&mut self, node: usize, local: u32) -> Stance {
        let (model, first) = (self.shared.model(), self.own_moves.len() as u32);
        let standing = model.standing(node, local);
        self.own_moves.extend(&standing.own);
        let stance = Stance {
            own: first..self.own_moves.len() as u32,
            is_live: model.local(node, local).status.is_live(),
            is_deaf: standing.is_deaf,
        };
        self.stances[node].resize(model.locals(node), None);
        self.stances[node][index_of(local)].insert(stance).clone()
    }

    /// The `index`th message that `link` could deliver from `queue`, with what would remain.
    #[inline]
    fn head(&mut self, link: usize, queue: u32, index: usize) -> Option<(u32, u32)> {
        match self.heads[link].get(queue as usize).filter(|heads| !heads.is_empty()) {
            Some(heads) => heads.get(index).copied(),
            None => self.learn_heads(link, queue as usize).get(index).copied(),
        }
    }

    #[cold]
    fn learn_heads(&mut self, link: usize, queue: usize) -> &Heads {
        let known = &mut self.heads[link];
        known.resize(known.len().max(queue + 1), Heads::new());
        known[queue] = self.shared.learn(|model| model.heads(link, queue as u32));
        &known[queue]
    }

    /// The jumps for `input` in `local`.
    #[inline]
    fn outcomes(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        match self.outcomes.get(&pair(input, local)) {
            Some(jumps) => Ok(jumps.clone()),
            None => self.learn_outcomes(input, local),
        }
    }

    #[cold]
    fn learn_outcomes(&mut self, input: u32, local: u32) -> Flow<Range<u32>> {
        // A handler may be a slow call to another process, so the clock is read before each.
        self.shared.allows(0)?;
        let first = self.jumps.len() as u32;
        self.shared.learn(|model| -> Flow {
            for number in model.meet(input, local)? {
                let (step, first_write) = (&model.steps[number as usize], self.writes.len() as u32);
                self.writes.extend(&step.writes);
                self.jumps.push(Jump {
                    step: number,
                    node: step.node as u32,
                    to: step.to,
                    writes: first_write..self.writes.len() as u32,
                    fails: step.fails,
                    halts: !model.local(step.node, step.to).status.is_live(),
                    may_hasten: step.interest <= Interest::MayHasten,
                    is_safe: None,
                });
            }
            Ok(())
        })?;
        let jumps = first..self.jumps.len() as u32;
        self.outcomes.insert(pair(input, local), jumps.clone());
        Ok(jumps)
    }

    /// The value of a field after `write`, unless the monitor objects.
    #[inline]
    pub fn written(&mut self, write: Write, value: u32) -> Option<u32> {
        match self.written[write.field as usize].get(&pair(value, write.letter)) {
            Some(&after) => after,
            None => self.learn_written(write, value),
        }
    }

    #[cold]
    fn learn_written(&mut self, write: Write, value: u32) -> Option<u32> {
        let after = self.shared.learn(|model| model.written(write, value));
        self.written[write.field as usize].insert(pair(value, write.letter), after);
        after
    }

    /// Adds the starts, timers and calls of `node`. `is_busy` says which links hold a message.
    #[inline]
    pub fn own_hops(
        &mut self,
        node: usize,
        local: u32,
        mut is_busy: impl FnMut(usize) -> bool,
        hops: &mut Vec<Hop>,
    ) -> Flow {
        if !has_own_moves(local) {
            return Ok(());
        }
        for index in self.stance(node, local).own {
            let OwnMove { input, due, silence } = self.own_moves[index as usize];
            let link = silence.map(|link| link as usize);
            if link
                .is_none_or(|link| !is_busy(link) && !is_busy(self.shared.fields.link(link).back))
            {
                for jump in self.outcomes(input, local)? {
                    hops.push(Hop::Own { jump, due });
                }
            }
        }
        Ok(())
    }

    /// Adds the deliveries from `link`, which holds `queue` and leads to `node` in `local`.
    #[inline]
    pub fn deliveries(
        &mut self,
        (node, local): (usize, u32),
        (link, queue): (usize, u32),
        hops: &mut Vec<Hop>,
    ) -> Flow {
        if has_own_moves(local) && self.stance(node, local).is_deaf {
            return Ok(());
        }
        let mut index = 0;
        while let Some((input, rest)) = self.head(link, queue, index) {
            for jump in self.outcomes(input, local)? {
                hops.push(Hop::Deliver { jump, link: link as u32, rest });
            }
            index += 1;
        }
        Ok(())
    }

    /// Adds every move of `node` but faults.
    #[inline]
    pub fn hops_at(&mut self, state: &[u32], node: usize, hops: &mut Vec<Hop>) -> Flow {
        self.own_hops(node, state[node], |link| state[link] != 0, hops)?;
        for link in self.shared.fields.inbound(node) {
            if state[link] != 0 {
                self.deliveries((node, state[node]), (link, state[link]), hops)?;
            }
        }
        Ok(())
    }

    /// Whether the run may still have a fault.
    #[inline]
    pub fn has_faults_left(&self, state: &[u32]) -> bool {
        let (fields, faults) = (&self.shared.fields, self.shared.budget.options.faults);
        state[fields.losses] < faults.losses
            || state[fields.duplicates] < faults.duplicates
            || state[fields.crashes] < faults.crashes
    }

    /// Adds the faults. A message is lost or doubled only when it could be delivered, since no
    /// node can tell that from an earlier fault.
    pub fn fault_hops(&mut self, state: &[u32], hops: &mut Vec<Hop>) {
        let (fields, faults) = (&self.shared.fields, self.shared.budget.options.faults);
        for field in fields.links().filter(|&link| state[link] != 0) {
            let (link, mut index) = (field as u32, 0);
            while let Some((input, rest)) = self.head(field, state[field], index) {
                if state[fields.losses] < faults.losses {
                    hops.push(Hop::Lose { input, link, rest });
                }
                if state[fields.duplicates] < faults.duplicates {
                    hops.push(Hop::Duplicate { input, link });
                }
                index += 1;
            }
        }
        if state[fields.crashes] < faults.crashes {
            let live = (0..fields.nodes).filter(|&node| self.stance(node, state[node]).is_live);
            hops.extend(live.map(|node| Hop::Crash { node: node as u32 }));
        }
    }

    /// Makes `hop` in `state`.
    #[inline]
    pub fn apply(&mut self, state: &mut [u32], hop: Hop) -> Flow {
        let fields = &self.shared.fields;
        match hop {
            Hop::Own { jump, .. } => return self.jump(state, jump),
            Hop::Deliver { jump, link, rest } => {
                state[link as usize] = rest;
                return self.jump(state, jump);
            }
            Hop::Lose { link, rest, .. } => {
                state[link as usize] = rest;
                state[fields.losses] += 1;
            }
            Hop::Duplicate { input, link } => {
                let queue = &mut state[link as usize];
                *queue =
                    self.shared.learn(|model| model.insert(link as usize, *queue, input, true));
                state[fields.duplicates] += 1;
            }
            Hop::Crash { node } => {
                let local = &mut state[node as usize];
                *local = self.shared.learn(|model| model.crashed(node as usize, *local));
                state[fields.crashes] += 1;
            }
        }
        Ok(())
    }

    #[inline]
    fn jump(&mut self, state: &mut [u32], jump: u32) -> Flow {
        let jump = &self.jumps[jump as usize];
        if jump.fails {
            return Err(Stop::Broken);
        }
        state[jump.node as usize] = jump.to;
        for index in jump.writes.clone() {
            let write = self.writes[index as usize];
            let value = &mut state[write.field as usize];
            let Some(after) = self.written(write, *value) else { return Err(Stop::Broken) };
            *value = after;
        }
        Ok(())
    }

    /// The model's number for the step of `hop`, unless it is a fault.
    #[inline]
    pub fn step_of(&self, hop: Hop) -> Option<u32> {
        hop.jump().map(|jump| self.jumps[jump as usize].step)
    }

    /// Adds the moves that `hops` stand for.
    pub fn spell(&self, hops: &[Hop], moves: &mut Vec<Move>) {
        let model = self.shared.model();
        for &hop in hops {
            match hop {
                Hop::Own { jump, .. } | Hop::Deliver { jump, .. } => {
                    let step = &model.steps[self.jumps[jump as usize].step as usize];
                    let choices = step.choices.to_vec();
                    moves.push(Move { choices, ..model.move_of(step.input, Action::Deliver) });
                    moves.extend(step.absorbs_start.then(|| Move::new(step.node, Action::Start)));
                }
                Hop::Lose { input, .. } => moves.push(model.move_of(input, Action::Drop)),
                Hop::Duplicate { input, .. } => moves.push(model.move_of(input, Action::Duplicate)),
                Hop::Crash { node } => moves.push(Move::new(node as usize, Action::Crash)),
            }
        }
    }
}
