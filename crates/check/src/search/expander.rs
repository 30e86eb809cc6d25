//! The successors of any state, with the reductions.

use super::Pruning;
use crate::budget::{Flow, Stop};
use crate::reduction::{Images, Late, Reducer, Renamer};
use crate::table::{Shared, Sight, SuccessorCache, Transition};
use jeton_core::Situation;

/// The way from a stored state to one of its successors.
pub struct Successor<'a> {
    pub cache: &'a SuccessorCache<'a>,
    /// One move, with those that a reduction made before or after it.
    pub transitions: &'a [Transition],
    /// The deliveries of dead messages after those.
    pub purged: &'a [Transition],
    /// The swaps that then make it the `target`.
    pub swaps: &'a [u8],
    pub target: &'a [u32],
}

/// What expanding a state showed of it.
#[derive(Default)]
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
    pub renamer: Renamer<'a>,
    reducer: Option<Reducer>,
    late: Option<Late>,
    /// For invariants and for states at rest, if a stored state stands for others.
    images: Option<[Images<'a>; 2]>,
    /// The moves made since the state being expanded. They end at the violation, if there is one.
    pub trail: Vec<Transition>,
    /// The swaps after those.
    pub swaps: Vec<u8>,
    transitions: Vec<Transition>,
    purged: Vec<Transition>,
    next: Vec<u32>,
}

impl<'a> Expander<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let (reducer, late, images, trail, swaps, transitions, purged, next) = Default::default();
        let (cache, renamer) = (SuccessorCache::new(shared), Renamer::new(shared, false));
        Self { cache, renamer, reducer, late, images, trail, swaps, transitions, purged, next }
    }

    /// Begins a pass.
    pub fn start(&mut self, pruning: &Pruning) {
        let shared = self.cache.shared;
        self.cache.start(pruning.purges);
        self.renamer = Renamer::new(shared, pruning.is_symmetric);
        self.reducer = pruning
            .commuting
            .clone()
            .map(|it| Reducer::new(shared, it.independence, it.used_links));
        self.late = pruning.is_late.then(|| Late::new(shared));
        let at_rest = if shared.has_goals { Sight::All } else { Sight::Debts };
        self.images = pruning
            .stands_for_others()
            .then(|| [Sight::Invariants, at_rest].map(|it| Images::new(shared, it)));
    }

    /// Judges `state`, but for the invariants of one that stands for no other, and shows `visit`
    /// each successor.
    pub fn expand(
        &mut self,
        state: &[u32],
        mut visit: impl FnMut(Successor) -> Flow,
    ) -> Flow<Expanded> {
        self.trail.clear();
        self.swaps.clear();
        self.forget_if_large();
        let mut expanded = Expanded::default();
        if let Some(late) = &mut self.late {
            late.look_at(&mut self.cache, state)?;
        } else {
            self.transitions.clear();
            let is_reduced = match &mut self.reducer {
                Some(reducer) if self.cache.is_settled(state) => {
                    reducer.persistent_set(&mut self.cache, state, &mut self.transitions)?
                }
                _ => false,
            };
            if !is_reduced {
                self.cache.transitions(state, &mut self.transitions)?;
            }
        }
        self.judge_invariants(state)?;
        if self.late.is_none() && !self.transitions.iter().any(|transition| transition.due) {
            expanded.may_owe = self.judge_at_rest(state)?;
            expanded.is_final = self.transitions.iter().all(|&it| self.cache.step(it).is_fault);
        }
        let Self { cache, renamer, reducer, late, trail, swaps, transitions, purged, next, .. } =
            self;
        let mut follow = |path: &[Transition]| {
            next.clear();
            next.extend_from_slice(state);
            trail.clear();
            swaps.clear();
            for &transition in path {
                trail.push(transition);
                if !cache.apply(next, transition)? {
                    expanded.left_out += 1;
                    return Ok(());
                }
            }
            if let Some(reducer) = reducer {
                reducer.settle(cache, next, trail)?;
            }
            purged.clear();
            if cache.purges() {
                purge(cache, state, next, purged)?;
            }
            renamer.canonicalise(next, swaps)?;
            visit(Successor { cache, transitions: trail, purged, swaps, target: next })
        };
        let mut single = transitions.chunks(1).filter(|it| !it[0].is_blocked);
        match late {
            Some(late) => late.exits().try_for_each(&mut follow),
            None => single.try_for_each(&mut follow),
        }?;
        Ok(expanded)
    }

    /// What the reductions remember only saves time, so it gets a small share of the memory.
    fn forget_if_large(&mut self) {
        let shared = self.cache.shared;
        let most = shared.budget.bytes / (32 * shared.budget.threads as u64);
        self.late.iter_mut().filter(|it| it.bytes > most).for_each(|it| *it = Late::new(shared));
        self.images.iter_mut().flatten().filter(|it| it.bytes() > most).for_each(Images::forget);
    }

    fn judge_invariants(&mut self, state: &[u32]) -> Flow {
        let (shared, late) = (self.cache.shared, self.late.as_ref());
        let Some([images, _]) = self.images.as_mut().filter(|_| shared.has_formulas) else {
            return Ok(());
        };
        let locals = |node: usize| late.map_or(&state[node..=node], |late| late.locals(node));
        let judge = |_, image: &[u32]| shared.judge_state(image).map(drop);
        images.visit(&mut self.renamer, (state, locals), judge).inspect_err(|_| {
            for (node, &index) in images.culprit.0.iter().enumerate() {
                late.inspect(|late| late.path_to(node, index, &mut self.trail));
            }
            self.swaps.clone_from(&images.culprit.1);
        })
    }

    /// Stops if `state` owes something however it was reached. Tells whether it may on some path.
    fn judge_at_rest(&mut self, state: &[u32]) -> Flow<bool> {
        let shared = self.cache.shared;
        let Some([_, images]) = &mut self.images else { return judge_at_rest(shared, state) };
        let judge = |_, image: &[u32]| match judge_at_rest(shared, image)?
            && !shared.budget.options.safety_only
        {
            true => {
                Err(shared.give_up_symmetry("a goal of your own is false in some state at rest"))
            }
            false => Ok(()),
        };
        let judged = images.visit(&mut self.renamer, (state, |node| &state[node..=node]), judge);
        judged.map(|()| false).inspect_err(|_| self.swaps.clone_from(&images.culprit.1))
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
    for node in 0..fields.nodes {
        for link in fields.inbound(node) {
            if fields.is_busy(state[link])
                && (state[link], state[node]) != (before[link], before[node])
            {
                state[link] = cache.purged(state[node], (link, state[link]), made)?;
            }
        }
    }
    Ok(())
}

fn judge_at_rest(shared: &Shared, state: &[u32]) -> Flow<bool> {
    let table = shared.table();
    if !table.records_agree(state) || !table.debts(state, Situation::AtRest).is_empty() {
        return Err(Stop::Broken);
    }
    drop(table);
    let goals = if shared.has_goals { shared.goals(state)?.0 } else { Default::default() };
    let mut goals = goals.iter().flat_map(|(_, goals)| goals);
    if goals.clone().any(|goal| goal.is_triggered) {
        Err(Stop::Broken)
    } else {
        Ok(goals.any(|goal| goal.truth.is_err()))
    }
}
