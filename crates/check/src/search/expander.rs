//! The successors of any state, with invariants and the reduction.

use crate::budget::{Flow, Stop};
use crate::reduction::Reducer;
use crate::table::Shared;
use crate::table::{SuccessorCache, Transition};
use jeton_core::Situation;

/// The way from a stored state to one of its successors.
pub struct Successor<'a> {
    pub cache: &'a SuccessorCache<'a>,
    /// One move, and those that the reduction made after it.
    pub transitions: &'a [Transition],
    pub target: &'a [u32],
}

pub struct Expander<'a> {
    pub cache: SuccessorCache<'a>,
    pub reducer: Option<Reducer>,
    /// The moves made since the state being expanded. They end at the violation, if there is one.
    pub trail: Vec<Transition>,
    transitions: Vec<Transition>,
    next: Vec<u32>,
}

impl<'a> Expander<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let (trail, transitions, next) = Default::default();
        Self { cache: SuccessorCache::new(shared), reducer: None, trail, transitions, next }
    }

    /// Judges `state` and shows `visit` each successor.
    pub fn expand(&mut self, state: &[u32], mut visit: impl FnMut(Successor) -> Flow) -> Flow {
        let Self { cache, reducer, trail, transitions, next } = self;
        let (shared, fields) = (cache.shared, &cache.shared.fields);
        let has_faults_left = cache.has_faults_left(state[fields.environment]);
        transitions.clear();
        trail.clear();
        if shared.has_invariants && !shared.table().keeps_invariants(state) {
            return Err(Stop::Broken);
        }
        let is_reduced = match reducer {
            Some(reducer) if !has_faults_left => {
                reducer.persistent_set(cache, state, transitions)?
            }
            _ => false,
        };
        if !is_reduced {
            (0..fields.nodes)
                .try_for_each(|node| cache.transitions_at(state, node, transitions))?;
        }
        if !transitions.iter().any(|transition| transition.due) {
            let table = shared.table();
            if !table.records_agree(state) || !table.debts(state, Situation::AtRest).is_empty() {
                return Err(Stop::Broken);
            }
        }
        if has_faults_left {
            for field in fields.links().filter(|&link| state[link] != 0).chain(0..fields.nodes) {
                let (environment, local) =
                    (state[fields.environment], state[fields.node_of(field)]);
                cache.faults(environment, local, (field, state[field]), transitions)?;
            }
        }
        for &transition in transitions.iter() {
            next.clear();
            next.extend_from_slice(state);
            trail.clear();
            trail.push(transition);
            cache.apply(next, transition)?;
            if let Some(reducer) = reducer {
                reducer.settle(cache, next, trail)?;
            }
            visit(Successor { cache, transitions: trail, target: next })?;
        }
        Ok(())
    }
}
