//! The successors of any state, with the reduction.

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
    /// The deliveries of dead messages after those.
    pub purged: &'a [Transition],
    pub target: &'a [u32],
}

/// What expanding a state showed of it.
pub struct Expanded {
    /// It is at rest, and the goal of some formula is false in it.
    pub may_owe: bool,
    /// Nothing but a fault can happen in it.
    pub is_final: bool,
    /// How many of its transitions are left out.
    pub left_out: u64,
}

pub struct Expander<'a> {
    pub cache: SuccessorCache<'a>,
    pub reducer: Option<Reducer>,
    /// The moves made since the state being expanded. They end at the violation, if there is one.
    pub trail: Vec<Transition>,
    transitions: Vec<Transition>,
    purged: Vec<Transition>,
    next: Vec<u32>,
}

impl<'a> Expander<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let (trail, transitions, purged, next) = Default::default();
        Self { cache: SuccessorCache::new(shared), reducer: None, trail, transitions, purged, next }
    }

    /// Judges `state` if it is at rest, and shows `visit` each successor.
    pub fn expand(
        &mut self,
        state: &[u32],
        mut visit: impl FnMut(Successor) -> Flow,
    ) -> Flow<Expanded> {
        let Self { cache, reducer, trail, transitions, purged, next } = self;
        transitions.clear();
        trail.clear();
        let is_reduced = match reducer {
            Some(reducer) if cache.is_settled(state) => {
                reducer.persistent_set(cache, state, transitions)?
            }
            _ => false,
        };
        if !is_reduced {
            cache.transitions(state, transitions)?;
        }
        let is_at_rest = !transitions.iter().any(|transition| transition.due);
        let mut expanded = Expanded {
            may_owe: is_at_rest && judge_at_rest(cache.shared, state)?,
            is_final: is_at_rest && transitions.iter().all(|&it| cache.step(it).is_fault),
            left_out: 0,
        };
        for &transition in transitions.iter().filter(|it| !it.is_blocked) {
            next.clear();
            next.extend_from_slice(state);
            trail.clear();
            trail.push(transition);
            if !cache.apply(next, transition)? {
                expanded.left_out += 1;
                continue;
            }
            if let Some(reducer) = reducer {
                reducer.settle(cache, next, trail)?;
            }
            purged.clear();
            if cache.purges() {
                purge(cache, state, next, purged)?;
            }
            visit(Successor { cache, transitions: trail, purged, target: next })?;
        }
        Ok(expanded)
    }
}

/// Purges each link that has changed since `before`, or whose receiver has.
fn purge(
    cache: &mut SuccessorCache,
    before: &[u32],
    state: &mut [u32],
    made: &mut Vec<Transition>,
) -> Flow {
    let fields = &cache.shared.fields;
    for link in fields.links() {
        let node = fields.link(link).receiver;
        if (state[link], state[node]) != (before[link], before[node]) {
            state[link] = cache.purged(state[node], (link, state[link]), made)?;
        }
    }
    Ok(())
}

/// Stops if `state` owes something however it was reached. Tells whether it may on some path.
fn judge_at_rest(shared: &Shared, state: &[u32]) -> Flow<bool> {
    let table = shared.table();
    if !table.records_agree(state) || !table.debts(state, Situation::AtRest).is_empty() {
        return Err(Stop::Broken);
    }
    drop(table);
    let goals = if shared.has_formulas { shared.goals(state)?.0 } else { Vec::new() };
    let mut goals = goals.iter().flat_map(|(_, goals)| goals);
    if goals.clone().any(|goal| goal.is_triggered) {
        Err(Stop::Broken)
    } else {
        Ok(goals.any(|goal| goal.truth.is_err()))
    }
}
