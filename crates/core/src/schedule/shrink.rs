//! Leaving moves out of a counterexample for as long as it breaks the same property: delta
//! debugging (Zeller and Hildebrandt 2002).

use super::{Schedule, Walk};
use crate::{Action, Move};

/// Shrinking replays at most about so many moves, which takes a few seconds.
const EFFORT: usize = 2_000_000;

struct Shrinker<'a> {
    property: &'a str,
    fixed: usize,
    may_go_on: &'a dyn Fn() -> bool,
    effort: usize,
    out_of_scope: Option<u64>,
}

impl Schedule {
    /// A short run that breaks `property` as this one does, and keeps its `fixed` first moves.
    /// `None` if this one does not break it, as when that takes its timing too.
    pub fn shrunk(
        &self,
        property: &str,
        fixed: usize,
        may_go_on: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let mut shrinker = Shrinker { property, fixed, may_go_on, effort: 0, out_of_scope: None };
        let mut best = shrinker.replay(self, |_| true)?;
        loop {
            let before = best.moves.len();
            // A request takes all that it caused with it, so those go first.
            shrinker.thin(&mut best, |step| matches!(step.action, Action::Request { .. }));
            shrinker.thin(&mut best, |_| true);
            if best.moves.len() == before {
                return Some(best);
            }
        }
    }
}

impl Shrinker<'_> {
    /// Leaves out stretches of the moves that `may_go`, halving their length down to one.
    fn thin(&mut self, best: &mut Schedule, may_go: fn(&Move) -> bool) {
        let fixed = self.fixed;
        let candidates = |run: &Schedule| -> Vec<usize> {
            (fixed..run.moves.len()).filter(|&index| may_go(&run.moves[index])).collect()
        };
        let mut indices = candidates(best);
        let mut stretch = indices.len();
        while stretch > 0 {
            let mut first = 0;
            while first < indices.len() && self.effort < EFFORT && (self.may_go_on)() {
                let gap = &indices[first..indices.len().min(first + stretch)];
                let shorter = self.replay(best, |index| gap.binary_search(&index).is_err());
                match shorter.filter(|run| run.moves.len() < best.moves.len()) {
                    Some(shorter) => (indices, *best) = (candidates(&shorter), shorter),
                    None => first += stretch,
                }
            }
            stretch /= 2;
        }
    }

    /// The moves of `run` that it `keeps` and are possible, then what is due, if that breaks the
    /// property.
    fn replay(&mut self, run: &Schedule, keeps: impl Fn(usize) -> bool) -> Option<Schedule> {
        let mut walk = Walk::new(&run.system, run.conditions, run.scope);
        for (index, step) in run.moves.iter().enumerate() {
            if run.loop_start == Some(index) {
                walk.start_loop();
            }
            if index < self.fixed {
                walk.force(step.clone());
            } else if keeps(index) {
                walk.attempt(step);
            }
        }
        if run.loop_start.is_none() {
            walk.settle(run.moves.len());
        }
        self.effort += run.moves.len() + run.system.scenario.nodes();
        // A shorter run must not fail an assumption that the first one kept.
        let out_of_scope = walk.stepper().out_of_scope();
        (out_of_scope <= *self.out_of_scope.get_or_insert(out_of_scope)).then_some(())?;
        let broken = walk.run().ok()?.violations(&run.system).ok()?;
        broken.iter().any(|it| it.property == self.property).then(|| walk.into_schedule())
    }
}
