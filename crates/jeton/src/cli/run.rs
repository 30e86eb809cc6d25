//! `jeton run`.

use super::Exit;
use super::network_file::NetworkFile;
use super::output::{Outputs, ProgressLine, counted, figure, keep_apart};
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
    /// Write the tree that was found to a .dot, .graphml, .json or .edgelist file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    tree: Option<std::path::PathBuf>,
}

impl Run {
    pub fn execute(mut self, workbench: &Workbench) -> Exit {
        let workbench = &workbench.with_file(Some(&self.spec.algorithm))?;
        let tree = self.tree.as_deref().map(|path| NetworkFile::new(path, None)).transpose()?;
        for path in [&self.spec.algorithm, &self.spec.network] {
            self.outputs.spare([path])?;
            self.tree.iter().try_for_each(|tree| keep_apart(path.as_ref(), tree))?;
        }
        self.outputs.spare(&self.tree)?;
        self.spec.setup.lists_parents = tree.is_some();
        let line = ProgressLine::new();
        let mut prepared = workbench.prepare(&self.spec)?;
        let mut progress = |Progress { events, time }| {
            line.show(|| format!("{}, time {}", counted(events, "event"), figure(time)))
        };
        let mut report = self.outputs.tracing(workbench, |trace| {
            Ok(workbench.run_prepared(&prepared, trace, &mut progress)?)
        })?;
        drop(line);
        if let Some(file) = tree {
            file.write_tree(&mut report, &mut prepared)?;
        }
        super::report::conclude(
            &report,
            &prepared.system.scenario,
            &self.spec.network,
            &prepared.notes,
            self.outputs.json,
        )
    }
}
