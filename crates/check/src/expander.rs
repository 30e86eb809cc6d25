//! The successors of any state, with faults, invariants and the reduction.

use crate::options::{Flow, Stop};
use crate::reduction::Reducer;
use crate::shared::Shared;
use crate::walker::{Hop, Walker};
use jeton_core::Situation;

/// The way from a stored state to one of its successors.
pub struct Edge<'a> {
    pub walker: &'a Walker<'a>,
    /// One move, and those that the reduction made after it.
    pub hops: &'a [Hop],
    pub target: &'a [u32],
}

pub struct Expander<'a> {
    pub walker: Walker<'a>,
    pub reducer: Option<Reducer>,
    /// The moves made since the state being expanded. They end at the violation, if there is one.
    pub trail: Vec<Hop>,
    hops: Vec<Hop>,
    next: Vec<u32>,
}

impl<'a> Expander<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let (trail, hops, next) = Default::default();
        Self { walker: Walker::new(shared), reducer: None, trail, hops, next }
    }

    /// Judges `state` and shows `visit` each edge from it. `visit` says whether the edge leads
    /// to a state whose invariants are still to be judged.
    pub fn expand(&mut self, state: &[u32], mut visit: impl FnMut(Edge) -> Flow<bool>) -> Flow {
        let Self { walker, reducer, trail, hops, next } = self;
        let shared = walker.shared;
        let has_faults_left = walker.has_faults_left(state);
        hops.clear();
        trail.clear();
        let is_reduced = match reducer {
            Some(reducer) if !has_faults_left => reducer.persistent_set(walker, state, hops)?,
            _ => false,
        };
        if !is_reduced {
            (0..shared.fields.nodes).try_for_each(|node| walker.hops_at(state, node, hops))?;
        }
        let is_at_rest = !hops.iter().any(|hop| hop.is_due());
        if is_at_rest && !shared.model().debts(state, Situation::AtRest).is_empty() {
            return Err(Stop::Broken);
        }
        if has_faults_left {
            walker.fault_hops(state, hops);
        }
        for &hop in hops.iter() {
            next.clear();
            next.extend_from_slice(state);
            trail.clear();
            trail.push(hop);
            walker.apply(next, hop)?;
            if let Some(reducer) = reducer {
                reducer.settle(walker, next, trail)?;
            }
            let is_new = visit(Edge { walker, hops: trail, target: next })?;
            // Invariants bind after a handler, and a fault may have reached this state first.
            let is_unjudged = is_new || shared.budget.options.faults.any();
            if shared.has_invariants
                && is_unjudged
                && hop.jump().is_some()
                && !shared.model().keeps_invariants(next)
            {
                return Err(Stop::Broken);
            }
        }
        Ok(())
    }
}
