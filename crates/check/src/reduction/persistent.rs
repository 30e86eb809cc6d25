//! Partial-order reduction by persistent sets (Godefroid 1996), with independence computed from
//! the table of local steps.
//!
//! Steps of two nodes commute: they read and change different local states, and one appends to a
//! link that the other takes from. So only the steps of one node can conflict, and two rules pick
//! a set T of transitions that may stand for all those of a state:
//!
//! - T is one **safe** step: it commutes with every step that its node can take first, and is
//!   still safe after it (see [`super::independence`]).
//! - T is all the steps of a **persistent** node: one that no new input can reach before it moves,
//!   because each link to it is a FIFO link with a message, is never used, or comes from a node
//!   that has stopped.
//!
//! Why nothing is lost. Take any run from the state, to a state at rest or to a violation, and
//! argue by induction on its length, which is finite since there is no cycle.
//!
//! 1. If the run takes a step of T, the steps before the first such one commute with it. Moving it
//!    to the front gives a run with the same steps and the same last state, which begins in T.
//! 2. If it takes none, T is still enabled at its end. T has a due step, so that state is not at
//!    rest, and the run ends in a violation. A step of T put in front leaves the others as they
//!    were, so the violation remains, and the system has made progress.
//! 3. Moving a step forward also moves what it shows the monitor. T holds only steps whose
//!    observations may be hastened, for which an earlier place either fails too or ends in the
//!    same monitor state. The table verifies that.
//!
//! So every state at rest, every message count and some violation are kept. The argument needs
//! what the search checks before it trusts a pass: no cycle, no formula (which reads the states in
//! between), no timer that waits for silence (which reads links), no step that is left out, and an
//! environment that is settled: no fault, detector or clock has a part any more.
//! Both rules also rest on what has been seen so far, so the search runs in passes until one ends
//! with its assumptions intact.
//!
//! A step that is followed alone is made at once, and the state before it is never stored.

use super::independence::Independence;
use crate::budget::Flow;
use crate::table::{Shared, SuccessorCache, Table, Transition};
use std::sync::{Arc, Mutex};

/// The independence assumptions of one search, which its threads share.
#[derive(Clone, Default)]
pub struct SharedIndependence(Arc<Mutex<Independence>>);

impl SharedIndependence {
    pub fn with<T>(
        &self,
        shared: &Shared,
        work: impl FnOnce(&mut Independence, &mut Table) -> T,
    ) -> T {
        shared
            .learn(|table| work(&mut self.0.lock().expect("no thread of the search panics"), table))
    }
}

/// The mark of a stored state that may have a move to make at once, anywhere.
pub const UNSETTLED: u32 = 1;
/// The mark of a state at which a chain was cut. All its moves are followed, so that a node that
/// never stops cannot hold up the others.
const CUT: u32 = 2;

/// For each field, whether it is a link on which the search has met a message.
pub fn used_links(table: &Table) -> Vec<bool> {
    let mut used = vec![false; table.fields.count()];
    for write in table.met.iter().flat_map(|&step| &table.steps[step as usize].writes) {
        used[write.field as usize] = true;
    }
    used[table.fields.monitor] = false;
    used
}

/// One thread's part in one pass.
pub struct Reducer {
    independence: SharedIndependence,
    /// By cached step, whether it is safe, once that has been asked in this pass.
    is_safe: Vec<Option<bool>>,
    used_links: Vec<bool>,
    is_fifo: bool,
    longest_chain: usize,
    /// Nodes that may have a move to make at once. A stack follows each message to its end,
    /// which keeps the links short.
    pending: Vec<u32>,
    /// By node, whether it has been found to have none since it was last touched.
    is_stuck: Vec<bool>,
    transitions: Vec<Transition>,
}

impl Reducer {
    pub fn new(shared: &Shared, independence: SharedIndependence, used_links: Vec<bool>) -> Self {
        let fields = &shared.fields;
        Self {
            independence,
            is_safe: Vec::new(),
            used_links,
            is_fifo: shared.table().is_fifo(),
            longest_chain: 256 + 4 * fields.nodes * fields.links().len(),
            pending: Vec::new(),
            is_stuck: vec![false; fields.nodes],
            transitions: Vec::new(),
        }
    }

    /// Whether no message can become deliverable at `node` before it moves.
    #[inline(always)]
    fn is_persistent(&self, cache: &mut SuccessorCache, state: &[u32], node: usize) -> bool {
        let fields = &cache.shared.fields;
        fields.inbound(node).all(|link| {
            let sender = fields.link(link).sender;
            self.is_fifo && state[link] != 0
                || !self.used_links[link]
                || !cache.local(sender, state[sender]).is_live
        }) || cache.awaits_start(node, state[node])
    }

    /// Whether `transitions`, all the moves of a persistent node, may stand for those of the whole state.
    /// One must be due, or a run could rest without any of them.
    fn may_lead(cache: &SuccessorCache, transitions: &[Transition]) -> bool {
        transitions.iter().any(|it| it.due)
            && transitions.iter().all(|&it| cache.step(it).may_hasten)
    }

    /// Puts the smallest persistent set of `state` in `best`, and says whether there is one.
    pub fn persistent_set(
        &mut self,
        cache: &mut SuccessorCache,
        state: &[u32],
        best: &mut Vec<Transition>,
    ) -> Flow<bool> {
        let fields = &cache.shared.fields;
        if state[fields.mark] == CUT {
            return Ok(false);
        }
        for node in 0..fields.nodes {
            if self.is_persistent(cache, state, node) {
                self.transitions.clear();
                cache.transitions_at(state, node, &mut self.transitions)?;
                let is_smaller = best.is_empty() || self.transitions.len() < best.len();
                if is_smaller && Self::may_lead(cache, &self.transitions) {
                    best.clone_from(&self.transitions);
                }
            }
        }
        Ok(!best.is_empty())
    }

    /// A move of `node` that may be followed alone.
    #[inline]
    fn lone_move(
        &mut self,
        cache: &mut SuccessorCache,
        state: &[u32],
        node: usize,
    ) -> Flow<Option<Transition>> {
        self.transitions.clear();
        cache.transitions_at(state, node, &mut self.transitions)?;
        if let [only] = self.transitions[..]
            && Self::may_lead(cache, &self.transitions)
            && self.is_persistent(cache, state, node)
        {
            return Ok(Some(only));
        }
        if self.is_safe.len() < cache.steps.len() {
            self.is_safe.resize(cache.steps.len(), None);
        }
        for &transition in &self.transitions {
            let is_safe = match &mut self.is_safe[transition.step as usize] {
                Some(known) => *known,
                unknown => {
                    let (shared, step) = (cache.shared, cache.step(transition).number);
                    let asked = self
                        .independence
                        .with(shared, |it, table| it.ask(table, &shared.budget, step));
                    *unknown.insert(asked?)
                }
            };
            if is_safe {
                return Ok(Some(transition));
            }
        }
        Ok(None)
    }

    /// Notes the nodes whose moves `transition` may have changed.
    #[inline(always)]
    fn touch(&mut self, cache: &SuccessorCache, transition: Transition) {
        let (step, fields) = (cache.step(transition), &cache.shared.fields);
        if step.halts {
            fields.inbound(step.node as usize).for_each(|link| self.wake(fields.link(link).sender));
        }
        self.wake(step.node as usize);
        for write in cache.writes_of(transition) {
            if fields.links().contains(&(write.field as usize)) {
                self.wake(fields.link(write.field as usize).receiver);
            }
        }
    }

    #[inline(always)]
    fn wake(&mut self, node: usize) {
        self.is_stuck[node] = false;
        self.pending.push(node as u32);
    }

    /// Makes moves in `state`, which `trail` has just reached, while one may be followed alone.
    pub fn settle(
        &mut self,
        cache: &mut SuccessorCache,
        state: &mut [u32],
        trail: &mut Vec<Transition>,
    ) -> Flow {
        const MOVES_BETWEEN_LIMITS: usize = 1 << 14;
        let fields = &cache.shared.fields;
        let mark = std::mem::take(&mut state[fields.mark]);
        if !cache.is_settled(state) {
            return Ok(());
        }
        self.pending.clear();
        if mark != 0 || cache.step(trail[0]).is_fault {
            (0..fields.nodes).rev().for_each(|node| self.wake(node));
        }
        self.touch(cache, trail[0]);
        while let Some(node) = self.pending.pop() {
            if std::mem::replace(&mut self.is_stuck[node as usize], true) {
                continue;
            }
            let Some(transition) = self.lone_move(cache, state, node as usize)? else { continue };
            if trail.len() == self.longest_chain {
                state[fields.mark] = CUT;
                break;
            }
            trail.push(transition);
            if !cache.apply(state, transition)? {
                // The pass is void, and the search will find that out.
                break;
            }
            self.touch(cache, transition);
            if trail.len().is_multiple_of(MOVES_BETWEEN_LIMITS) {
                cache.shared.allows(size_of_val(&trail[..]) as u64)?;
            }
        }
        Ok(())
    }
}
