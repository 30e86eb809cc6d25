//! Leaving moves out of a counterexample for as long as it breaks the same property.

use super::walk::Walk;
use jeton_core::stepper::{Action, Move};
use jeton_core::{System, Verdict};

/// Shrinking replays at most about so many moves, which takes a few seconds.
const EFFORT: usize = 3_000_000;

struct Shrinker<'a> {
    system: &'a System,
    property: &'a str,
    effort: usize,
}

/// A short run that breaks `property` as `moves` does; `None` if that takes their timing too.
pub(super) fn shrink(system: &System, moves: &[Move], property: &str) -> Option<Walk> {
    let mut shrinker = Shrinker { system, property, effort: 0 };
    let mut best = shrinker.replay(moves.iter(), moves.len())?;
    let is_request = |step: &Move| matches!(step.action, Action::Request(_));
    loop {
        let before = best.moves.len();
        // A request takes all that it caused with it, so those go first.
        shrinker.thin(&mut best, &is_request);
        shrinker.thin(&mut best, &|_| true);
        if best.moves.len() == before {
            return Some(best);
        }
    }
}

impl Shrinker<'_> {
    /// Leaves out stretches of the moves that `may_go`, halving their length down to one.
    fn thin(&mut self, best: &mut Walk, may_go: &dyn Fn(&Move) -> bool) {
        let keeps_starts = self.system.program.needs.early_starts;
        let may_go = |step: &Move| may_go(step) && !(keeps_starts && step.action == Action::Start);
        let count = |walk: &Walk| walk.moves.iter().filter(|step| may_go(step)).count();
        let mut stretch = count(best);
        while stretch > 0 {
            let mut first = 0;
            while first < count(best) && self.effort < EFFORT {
                let (gap, mut ranks) = (first..first + stretch, 0..);
                let mut is_in_gap = || ranks.next().is_some_and(|rank| gap.contains(&rank));
                let kept = best.moves.iter().filter(|step| !(may_go(step) && is_in_gap()));
                let shorter = self.replay(kept, best.moves.len());
                match shorter.filter(|walk| walk.moves.len() < best.moves.len()) {
                    Some(shorter) => *best = shorter,
                    None => first += stretch,
                }
            }
            stretch /= 2;
        }
    }

    /// Those of `moves` that are possible, then what is due, if that breaks the property.
    fn replay<'m>(&mut self, moves: impl Iterator<Item = &'m Move>, most: usize) -> Option<Walk> {
        let mut walk = Walk::new(self.system);
        moves.for_each(|step| walk.attempt(step));
        walk.settle(most);
        self.effort += most + self.system.scenario.nodes();
        let mut properties = walk.report().ok()?.properties.into_iter();
        let is_broken =
            properties.any(|p| p.name == self.property && p.verdict == Verdict::Violated);
        is_broken.then_some(walk)
    }
}
