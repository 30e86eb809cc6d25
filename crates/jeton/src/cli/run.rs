//! `jeton run`.

use super::Exit;
use super::output::{Outputs, ProgressLine, counted, figure};
use crate::sim::Progress;
use crate::{RunSpec, Workbench};

/// Simulate one schedule and judge it
#[derive(clap::Args)]
#[command(
    about = "Simulate one schedule and judge it",
    after_help = "Example:\n  jeton run franklin ring:1000 --initiators 1,2,3 --seed 7"
)]
pub struct Run {
    #[command(flatten)]
    spec: RunSpec,
    #[command(flatten)]
    outputs: Outputs,
}

impl Run {
    pub fn execute(self, workbench: &Workbench) -> Exit {
        let line = ProgressLine::new();
        let prepared = workbench.prepare(&self.spec)?;
        let mut progress = |Progress { events, time }| {
            line.show(|| format!("{}, time {}", counted(events, "event"), figure(time)))
        };
        let report = self
            .outputs
            .tracing(|trace| Ok(workbench.run_prepared(&prepared, trace, &mut progress)?))?;
        drop(line);
        super::report::conclude(
            &report,
            &prepared.system.scenario,
            &self.spec.network,
            &prepared.notes,
            self.outputs.json,
        )
    }
}
