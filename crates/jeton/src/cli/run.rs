//! `jeton run`.

use super::Exit;
use super::files::Guard;
use super::output::{Outputs, ProgressLine, counted, figure};
use crate::mpi::Ranks;
use crate::sim::Progress;
use crate::{RunSpec, Workbench};
use std::process::ExitCode;

/// Simulate one schedule and judge it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jeton run franklin ring:1000 --initiators 1,2,3 --seed 7")]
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
    pub fn execute(mut self, workbench: &Workbench, ranks: Option<&Ranks>) -> Exit {
        anyhow::ensure!(
            ranks.is_none() || (self.outputs.trace.is_none() && self.outputs.html.is_none()),
            "a run over ranks keeps no trace; use --trace and --html without mpirun"
        );
        let properties = self.spec.setup.properties.as_deref();
        let mut guard =
            Guard::new([&*self.spec.algorithm], [&self.spec.network]).reading(properties);
        let files = self.outputs.claim(&mut guard)?;
        // The other ranks write nothing, and may not see the folder.
        let tree = guard.claim_if(&self.tree.clone().filter(|_| ranks.is_none_or(Ranks::leads)))?;
        #[cfg(feature = "files")]
        let tree =
            tree.map(|tree| super::network_file::NetworkFile::new(tree, None)).transpose()?;
        #[cfg(not(feature = "files"))]
        anyhow::ensure!(tree.is_none(), crate::Error::left_out("--tree", "files"));
        let workbench =
            &workbench.with_properties(properties)?.with_file(Some(&self.spec.algorithm))?;
        self.spec.setup.lists_parents = self.tree.is_some();
        self.spec.setup.computes_links = ranks.is_some();
        let line = ProgressLine::new();
        let mut prepared = workbench.prepare(&self.spec)?;
        let mut progress = |Progress { events, time }| {
            line.show(|| format!("{}, time {}", counted(events, "event"), figure(time)))
        };
        let (report, saved) = match ranks {
            #[cfg(feature = "journal")]
            Some(ranks) => (self.over(ranks, &mut prepared)?, Ok(())),
            _ => files.tracing(workbench, |trace| {
                Ok(Some(workbench.run_prepared(&prepared, trace, &mut progress)?))
            })?,
        };
        let Some(mut report) = report else { return Ok(ExitCode::SUCCESS) };
        drop(line);
        #[cfg(feature = "files")]
        let saved = saved.and(tree.map_or(Ok(()), |it| it.write_tree(&mut report, &mut prepared)));
        saved.and(super::report::conclude(
            &report,
            &prepared.system.scenario,
            &self.spec.network,
            &prepared.notes,
            self.outputs.json,
        ))
    }

    /// Makes this rank's share of the run. Only rank 0 gets a report.
    #[cfg(feature = "journal")]
    fn over(
        &self,
        ranks: &Ranks,
        prepared: &mut crate::Prepared,
    ) -> anyhow::Result<Option<crate::report::Report>> {
        let ran = crate::mpi::run::run(ranks, &prepared.system, &prepared.options)?;
        let Some((report, traffic)) = ran else { return Ok(None) };
        if prepared.options.delay != crate::sim::Delay::default() {
            prepared.notes.push("--delay is ignored: over ranks, the delays are real".to_owned());
        }
        prepared.notes.push(format!(
            "over {}, {} crossed in {} of {} in all, Safra's detector sent {}, \
             and rank 0 judged {} in {}",
            counted(ranks.count() as u64, "rank"),
            counted(traffic.crossed, "message"),
            counted(traffic.batches, "send"),
            counted(traffic.bytes, "byte"),
            figure(traffic.signals as f64),
            counted(traffic.log_bytes, "byte"),
            counted(traffic.reports, "report"),
        ));
        Ok(Some(report))
    }
}
