//! Skipping schedules that differ only in the order of steps that commute.
//!
//! Two rules let the search follow some moves of a state and leave the others for later:
//!
//! - A move is **safe** if it commutes with everything that its node can do first ([`Claims`]).
//! - The moves of one node are **persistent** if no other input can reach that node first.
//!
//! Either way every run can be reordered to begin with a move that is followed, and ends in the
//! same state after the same messages. A move that is followed alone is made at once, and the
//! state before it is never stored.
//!
//! Both rules rest on what the search has seen so far, so it runs in passes, until one ends with
//! all its assumptions intact. They are sound only without cycles, invariants and timers that wait
//! for silence; a search that meets one of those goes on without them.

mod claims;
mod commute;

pub use claims::Claims;

use crate::model::Model;
use crate::options::Flow;
use crate::walker::{Hop, Walker};

/// The mark of a stored state that may have a move to make at once, anywhere.
pub const UNSETTLED: u32 = 1;
/// The mark of a state at which a chain was cut. All its moves are followed, so that a node that
/// never stops cannot hold up the others.
const CUT: u32 = 2;

/// For each field, whether it is a link on which the search has met a message.
pub fn used_links(model: &Model) -> Vec<bool> {
    let mut used = vec![false; model.fields.count()];
    for write in model.met.iter().flat_map(|&step| &model.steps[step as usize].writes) {
        used[write.field as usize] = true;
    }
    used[model.fields.monitor] = false;
    used
}

/// One thread's part in one pass.
#[derive(Clone)]
pub struct Reducer {
    used_links: Vec<bool>,
    is_fifo: bool,
    longest_chain: usize,
    /// Nodes that may have a move to make at once. A stack follows each message to its end,
    /// which keeps the links short.
    pending: Vec<u32>,
    hops: Vec<Hop>,
}

impl Reducer {
    pub fn new(walker: &mut Walker, used_links: Vec<bool>) -> Self {
        walker.jumps.iter_mut().for_each(|jump| jump.is_safe = None);
        let fields = &walker.shared.fields;
        Self {
            used_links,
            is_fifo: walker.shared.model().is_fifo(),
            longest_chain: 256 + 4 * fields.nodes * fields.links().len(),
            pending: Vec::new(),
            hops: Vec::new(),
        }
    }

    /// Whether no message can become deliverable at `node` before it moves.
    #[inline]
    fn is_sealed(&self, walker: &mut Walker, state: &[u32], node: usize) -> bool {
        let fields = &walker.shared.fields;
        fields.inbound(node).all(|link| {
            let sender = fields.link(link).sender;
            self.is_fifo && state[link] != 0
                || !self.used_links[link]
                || !walker.stance(sender, state[sender]).is_live
        }) || walker.stance(node, state[node]).is_deaf
    }

    /// Whether `hops`, all the moves of a sealed node, may stand for those of the whole state.
    /// One must be due, or a run could rest without any of them.
    fn may_lead(walker: &Walker, hops: &[Hop]) -> bool {
        let may_hasten = |jump: u32| walker.jumps[jump as usize].may_hasten;
        hops.iter().any(|hop| hop.is_due())
            && hops.iter().all(|hop| hop.jump().is_some_and(may_hasten))
    }

    /// Puts the smallest persistent set of `state` in `best`, and says whether there is one.
    pub fn persistent_set(
        &mut self,
        walker: &mut Walker,
        state: &[u32],
        best: &mut Vec<Hop>,
    ) -> Flow<bool> {
        let fields = &walker.shared.fields;
        if state[fields.mark] == CUT {
            return Ok(false);
        }
        for node in 0..fields.nodes {
            if self.is_sealed(walker, state, node) {
                self.hops.clear();
                walker.hops_at(state, node, &mut self.hops)?;
                let is_smaller = best.is_empty() || self.hops.len() < best.len();
                if is_smaller && Self::may_lead(walker, &self.hops) {
                    best.clone_from(&self.hops);
                }
            }
        }
        Ok(!best.is_empty())
    }

    /// A move of `node` that may be followed alone.
    #[inline]
    fn lone_move(&mut self, walker: &mut Walker, state: &[u32], node: usize) -> Flow<Option<Hop>> {
        self.hops.clear();
        walker.hops_at(state, node, &mut self.hops)?;
        if let [only] = self.hops[..]
            && Self::may_lead(walker, &self.hops)
            && self.is_sealed(walker, state, node)
        {
            return Ok(Some(only));
        }
        for &hop in &self.hops {
            let Some(jump) = hop.jump().map(|jump| &mut walker.jumps[jump as usize]) else {
                continue;
            };
            let is_safe = match jump.is_safe {
                Some(known) => known,
                None => {
                    let ask = |claims: &mut Claims, model: &mut Model| {
                        claims.ask(model, &walker.shared.budget, jump.step)
                    };
                    *jump.is_safe.insert(walker.shared.with_claims(ask)?)
                }
            };
            if is_safe {
                return Ok(Some(hop));
            }
        }
        Ok(None)
    }

    /// Notes the nodes whose moves `hop` may have changed.
    #[inline]
    fn touch(&mut self, walker: &Walker, hop: Hop) {
        let Some(jump) = hop.jump().map(|jump| &walker.jumps[jump as usize]) else { return };
        let fields = &walker.shared.fields;
        if jump.halts {
            let links = fields.inbound(jump.node as usize);
            self.pending.extend(links.map(|link| fields.link(link).sender as u32));
        }
        self.pending.push(jump.node);
        for write in &walker.writes[jump.writes.start as usize..jump.writes.end as usize] {
            if write.field as usize != fields.monitor {
                self.pending.push(fields.link(write.field as usize).receiver as u32);
            }
        }
    }

    /// Makes moves in `state`, which `trail` has just reached, while one may be followed alone.
    pub fn settle(&mut self, walker: &mut Walker, state: &mut [u32], trail: &mut Vec<Hop>) -> Flow {
        const MOVES_BETWEEN_LIMITS: usize = 1 << 14;
        let fields = &walker.shared.fields;
        let mark = std::mem::take(&mut state[fields.mark]);
        if walker.has_faults_left(state) {
            return Ok(());
        }
        self.pending.clear();
        if mark != 0 || trail[0].jump().is_none() {
            self.pending.extend((0..fields.nodes as u32).rev());
        }
        self.touch(walker, trail[0]);
        while let Some(node) = self.pending.pop() {
            let Some(hop) = self.lone_move(walker, state, node as usize)? else { continue };
            if trail.len() == self.longest_chain {
                state[fields.mark] = CUT;
                break;
            }
            trail.push(hop);
            walker.apply(state, hop)?;
            self.touch(walker, hop);
            if trail.len().is_multiple_of(MOVES_BETWEEN_LIMITS) {
                walker.shared.allows(size_of_val(&trail[..]) as u64)?;
            }
        }
        Ok(())
    }
}
