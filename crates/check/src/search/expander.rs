//! The successors of any state, with the reductions.

use super::pruning::Pruning;
use crate::budget::{Flow, Stop};
use crate::reduction::{Images, Late, Reducer, Renamer};
use crate::table::{Asker, Shared, Sight, SuccessorCache, Transition};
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
    /// How many states its closure has.
    pub closure: f64,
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
        self.late = pruning.is_late.then(|| Late::new(shared, pruning.is_safety_only));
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
        visit: &mut dyn FnMut(Successor) -> Flow,
    ) -> Flow<Expanded> {
        self.trail.clear();
        self.swaps.clear();
        self.transitions.clear();
        self.forget_if_large();
        let (shared, mut expanded) =
            (self.cache.shared, Expanded { closure: 1.0, ..Expanded::default() });
        let is_at_rest = if let Some(late) = &mut self.late {
            late.look_at(&mut self.cache, state)?;
            expanded.closure = (0..shared.fields.nodes)
                .map(|node| late.locals(node, false).len() as f64)
                .product();
            !late.is_safety_only
                && (0..shared.fields.nodes).all(|node| !late.locals(node, true).is_empty())
        } else {
            let is_reduced = match &mut self.reducer {
                Some(reducer) if self.cache.is_settled(state) => {
                    reducer.persistent_set(&mut self.cache, state, &mut self.transitions)?
                }
                _ => false,
            };
            if !is_reduced {
                self.cache.transitions(state, &mut self.transitions)?;
            }
            !self.transitions.iter().any(|transition| transition.due)
        };
        if self.images.is_some() && shared.has_formulas {
            self.judge_images(state, false, &mut |asker, image| asker.judge(image).map(drop))?;
        }
        if is_at_rest && self.images.is_some() {
            let mut may_owe = false;
            self.judge_images(state, true, &mut |asker, image| {
                judge_at_rest(asker, image, shared.has_goals).map(|it| may_owe |= it)
            })?;
            // Whether it is owed depends on the way there, which both reductions lose.
            if may_owe && !shared.budget.options.safety_only {
                const REASON: &str = "a goal of your own is false at rest, and may be owed";
                shared.give_up_late_steps(REASON);
                return Err(shared.give_up_symmetry(REASON));
            }
        } else if is_at_rest {
            expanded.may_owe = shared.asking(|it| judge_at_rest(it, state, shared.has_goals))?;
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
        self.late.iter_mut().filter(|it| it.bytes > most).for_each(Late::forget);
        self.images.iter_mut().flatten().filter(|it| it.bytes() > most).for_each(Images::forget);
    }

    /// Shows `judge` the states that `state` stands for, or those of them that are `at_rest`.
    fn judge_images(
        &mut self,
        state: &[u32],
        at_rest: bool,
        judge: &mut dyn FnMut(&mut Asker, &[u32]) -> Flow,
    ) -> Flow {
        let images = &mut self.images.as_mut().expect("it stands for others")[usize::from(at_rest)];
        let late = self.late.as_ref();
        let locals =
            |node: usize| late.map_or(&state[node..=node], |late| late.locals(node, at_rest));
        images.visit(&mut self.renamer, (state, locals), judge).inspect_err(|_| {
            for (node, &index) in images.culprit.0.iter().enumerate() {
                late.inspect(|late| late.path_to((node, at_rest), index, &mut self.trail));
            }
            self.swaps.clone_from(&images.culprit.1);
        })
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

/// Stops if `state` owes something however it was reached. Tells whether it may on some path.
fn judge_at_rest(asker: &mut Asker, state: &[u32], has_goals: bool) -> Flow<bool> {
    let table = asker.table;
    if !table.records_agree(state) || !table.debts(state, Situation::AtRest).is_empty() {
        return Err(Stop::Broken);
    }
    let goals = if has_goals { asker.goals(state)?.0 } else { Default::default() };
    let mut goals = goals.iter().flat_map(|(_, goals)| goals);
    if goals.clone().any(|goal| goal.is_triggered) {
        Err(Stop::Broken)
    } else {
        Ok(goals.any(|goal| goal.truth.is_err()))
    }
}
