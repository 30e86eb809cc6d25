//! Runs as lists of moves: making, telling, shrinking and merging them.

mod choices;
mod in_order;
mod lasso;
pub mod merge;
mod shrink;
mod story;
mod walk;

pub use in_order::InOrder;
pub use lasso::Lasso;
pub use story::Told;
pub use walk::Walk;

use crate::report::{Conditions, Report, Run};
use crate::{Move, Result, Scope, Stepper, System, Violation};

/// A run, as the moves that make it.
#[derive(Clone)]
pub struct Schedule {
    /// What runs, and where.
    pub system: System,
    /// What was assumed of the run.
    pub conditions: Conditions,
    /// What else could have happened in it.
    pub scope: Scope,
    /// Its moves, from the very start.
    pub moves: Vec<Move>,
    /// If it never ends: the moves from this one on repeat for ever.
    pub loop_start: Option<usize>,
}

impl Schedule {
    /// The run of `system` that makes these `moves`, and no more.
    pub fn new(system: &System, conditions: Conditions, moves: Vec<Move>) -> Self {
        let scope = Scope { early_starts: conditions.early_starts, ..Scope::default() };
        Self { system: system.clone(), conditions, scope, moves, loop_start: None }
    }

    /// Makes the moves on the algorithm itself, up to one that breaks a property, and says how
    /// the run ends.
    pub fn run(&self) -> Result<Run> {
        let mut walk = Walk::new(&self.system, self.conditions, self.scope);
        for (index, step) in self.moves.iter().enumerate() {
            if self.loop_start == Some(index) {
                walk.start_loop();
            }
            if walk.stepper().violation().is_none() {
                walk.make(step, None)?;
            }
        }
        walk.run()
    }

    /// What it breaks, judged as a replay would judge it.
    pub fn violations(&self) -> Result<Vec<Violation>> {
        self.run()?.violations(&self.system)
    }

    /// The state after its moves.
    pub fn stepper(&self) -> Result<Stepper> {
        let mut stepper = Stepper::within(&self.system, self.scope);
        self.moves.iter().try_for_each(|step| stepper.advance(step, None).map(drop))?;
        Ok(stepper)
    }
}

impl Run {
    /// The properties of `system` that it breaks, its bounds included.
    pub fn violations(&self, system: &System) -> Result<Vec<Violation>> {
        let properties = Report::new(system, self)?.properties.into_iter();
        let missed = properties.filter_map(|property| {
            Some(Violation { detail: property.detail?, property: property.name.into() })
        });
        Ok(match self.finish.violations() {
            [] => missed.collect(),
            broken => broken.to_vec(),
        })
    }
}
