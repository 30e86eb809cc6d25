//! A run that the checker has picked out: a counterexample, or the run that costs most.

use jeton_core::report::{Conditions, Finish, Run};
use jeton_core::stepper::{Action, Move, Stepper};
use jeton_core::trace::{Header, Lasso, Recorder};
use jeton_core::{Result, Status, System, refuse};
use std::io::Write;

/// A run, as the moves that make it.
#[derive(Clone)]
pub struct Schedule {
    /// What runs, and where.
    pub system: System,
    /// What was assumed of the run.
    pub conditions: Conditions,
    /// Its moves, from the very start.
    pub moves: Vec<Move>,
    /// If it never ends: the moves from this one on repeat for ever.
    pub loop_start: Option<usize>,
}

impl Schedule {
    /// Makes the moves on the algorithm itself, and says how the run ends.
    pub fn run(&self) -> Result<Run> {
        let (mut stepper, mut lasso) = (Stepper::new(&self.system), None);
        for (index, step) in self.moves.iter().enumerate() {
            if self.loop_start == Some(index) {
                lasso = Some(Lasso::new(&stepper));
            }
            stepper.advance(step, None)?;
            lasso.iter_mut().for_each(|lasso| lasso.follow(step, &stepper));
        }
        let finish = match lasso {
            Some(lasso) if stepper.violation().is_none() => lasso.close(&stepper)?,
            _ => stepper.finish(),
        };
        Ok(stepper.run(finish, self.conditions))
    }

    /// Writes it as a trace that `replay` repeats. `origin` tells people how it was found.
    pub fn write_trace(&self, origin: &str, output: &mut dyn Write) -> Result<()> {
        let header = Header::new(&self.system, self.conditions, origin);
        let mut recorder = Recorder::new(&self.system, &header, output)?;
        for (index, step) in self.moves.iter().enumerate() {
            if self.loop_start == Some(index) {
                recorder.start_loop()?;
            }
            recorder.record(step, None)?;
        }
        recorder.end(self.run()?.finish).map(drop)
    }

    /// Leaves out moves, other than the `fixed` first ones, for as long as the same property still
    /// breaks and `may_go_on` agrees.
    pub(crate) fn shorten(&mut self, fixed: usize, may_go_on: impl Fn() -> bool) -> Result<()> {
        /// Each try repeats the whole run, so a very long one is only shortened roughly.
        const MOST_MOVES_TRIED: usize = 1_000_000;
        let broken = |run: Run| run.finish.violations().first().map(|first| first.property.clone());
        // An idle start that was taken along with the step that broke it comes too late.
        *self = self.without(0..0, fixed);
        let Some(property) = self.run().ok().and_then(broken) else {
            refuse!(
                "a run that broke a property cannot be repeated, so a handler is not a pure function"
            );
        };
        let (mut span, mut tried) = (self.moves.len().div_ceil(2).max(1), 0);
        loop {
            let (mut first, before) = (fixed, self.moves.len());
            while first < self.moves.len() {
                tried += self.moves.len();
                if tried > MOST_MOVES_TRIED || !may_go_on() {
                    return Ok(());
                }
                let shorter = self.without(first..first + span, fixed);
                match shorter.run().ok().filter(|run| !matches!(run.finish, Finish::Stopped(_))) {
                    Some(run) if broken(run.clone()).as_ref() == Some(&property) => *self = shorter,
                    _ => first += span,
                }
            }
            if span == 1 && self.moves.len() == before {
                return Ok(());
            }
            span = span.div_ceil(2);
        }
    }

    /// This run without the moves of `gap`, and without those that are then not possible.
    fn without(&self, gap: std::ops::Range<usize>, fixed: usize) -> Self {
        let mut stepper = Stepper::new(&self.system);
        let (mut moves, mut loop_start) = (Vec::new(), None);
        for (index, step) in self.moves.iter().enumerate() {
            if self.loop_start == Some(index) {
                loop_start = Some(moves.len());
            }
            let is_allowed = index < fixed || !gap.contains(&index) && self.allows(&stepper, step);
            if is_allowed && stepper.advance(step, None).is_ok() {
                moves.push(step.clone());
            }
        }
        let loop_start =
            loop_start.filter(|&start| start < moves.len() && stepper.violation().is_none());
        Self { moves, loop_start, ..self.clone() }
    }

    /// Whether a check would make `step`. A stepper allows more.
    fn allows(&self, stepper: &Stepper, step: &Move) -> bool {
        match &step.action {
            Action::Deliver(_) | Action::Request(_) if self.conditions.early_starts => {
                stepper.locals()[step.node].status != Status::StartDue
            }
            Action::Timer(timer) if timer.port.is_some() => {
                stepper.enabled().iter().any(|enabled| {
                    enabled.due
                        && (enabled.step.node, &enabled.step.action) == (step.node, &step.action)
                })
            }
            _ => true,
        }
    }
}
