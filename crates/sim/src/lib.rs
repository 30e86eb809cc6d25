//! One schedule, fast. It knows no particular algorithm, no file format and no other engine.

mod calendar;
mod delay;
mod faults;
mod hot;
mod limits;
mod nodes;
mod queue;
mod scheduler;
mod simulation;
mod site;
mod world;

pub use delay::Delay;
pub use limits::{Limiter, Limits, Progress};
pub use queue::{CALL, EventQueue, Pending};
pub use simulation::{simulate, simulate_bare};

use jeton_core::faults::FaultPlan;
use jeton_core::report::Conditions;
use jeton_core::{Move, Result, Scenario, Timing};

/// How to schedule a run. The same options give the same run on every platform.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Fixes delays, choices, faults and the application's calls.
    pub seed: u64,
    /// How long messages take.
    pub delay: Delay,
    /// What goes wrong.
    pub faults: FaultPlan,
    /// When to give up.
    pub limits: Limits,
}

impl Options {
    /// How long messages take in `scenario`: under rounds, one round.
    fn delay_in(&self, scenario: &Scenario) -> Delay {
        if scenario.timing() == Timing::Rounds { Delay::Unit } else { self.delay }
    }

    /// What bounds may assume of such a run.
    pub fn conditions(&self) -> Conditions {
        let (unit_delays, faults) = (self.delay.is_constant(), self.faults.any());
        Conditions { timed: true, unit_delays, early_starts: true, faults }
    }
}

/// Told of each move and its time, in largest delays. An error ends the run.
pub type OnMove<'a> = &'a mut dyn FnMut(&Move, f64) -> Result<()>;

/// Who follows a run. Following never changes it.
#[derive(Default)]
pub struct Watchers<'a> {
    /// Told of every move.
    pub moves: Option<OnMove<'a>>,
    /// Told now and then how far the run has come.
    pub progress: Option<&'a mut dyn FnMut(Progress)>,
}
