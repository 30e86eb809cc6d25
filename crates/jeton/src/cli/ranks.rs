//! The command line as one rank of `mpirun`.

use super::{BAD_INPUT, Command, Exit, complain};
use crate::Workbench;
use crate::mpi::{Launch, Ranks};
use std::ops::ControlFlow::{self, Break, Continue};
use std::process::ExitCode;

type Parsed = Result<Command, clap::Error>;

/// Does this rank's share of a command that ranks share. Any other command comes back to the
/// process that should do it, so that nothing is done once for each rank.
pub(super) fn share(parsed: Parsed, workbench: &Workbench) -> ControlFlow<ExitCode, Parsed> {
    let Some(launch) = Launch::detect() else { return Continue(parsed) };
    match parsed {
        Ok(Command::Run(run)) => Break(together(launch, |ranks| run.execute(workbench, ranks))),
        Ok(Command::Check(check)) => {
            Break(together(launch, |ranks| check.execute(workbench, ranks)))
        }
        #[cfg(feature = "sweep")]
        Ok(Command::Search(search)) => {
            Break(together(launch, |ranks| search.execute(workbench, ranks)))
        }
        #[cfg(feature = "sweep")]
        Ok(Command::Sweep(sweep)) => {
            Break(together(launch, |ranks| sweep.execute(workbench, ranks)))
        }
        // These are meant to run once on each machine, whatever starts them.
        #[cfg(all(unix, feature = "net"))]
        Ok(Command::Node(_) | Command::Lock(_)) => Continue(parsed),
        _ if launch.rank == 0 => Continue(parsed),
        _ => Break(ExitCode::SUCCESS),
    }
}

fn together(launch: Launch, work: impl FnOnce(Option<&Ranks>) -> Exit) -> ExitCode {
    if let Err(error) = launch.ensure_connected() {
        complain(&error.0);
        return ExitCode::from(BAD_INPUT);
    }
    let ranks = match launch.join() {
        Ok(ranks) => ranks,
        // A failure here would make the launcher end rank 0 before it has said why.
        Err(_) if launch.rank > 0 && !cfg!(feature = "mpi") => return ExitCode::SUCCESS,
        Err(error) => {
            complain(&error.0);
            return ExitCode::from(BAD_INPUT);
        }
    };
    match work(Some(&ranks)) {
        Ok(code) => {
            ranks.leave();
            code
        }
        Err(error) => {
            ranks.fail(&format!("{error:#}"), BAD_INPUT, complain);
            ExitCode::from(BAD_INPUT)
        }
    }
}

/// Says so if the launcher has bound this rank to fewer cores than it has `threads`.
pub(super) fn mind_binding(ranks: &Ranks, threads: usize) {
    let cores = std::thread::available_parallelism().map_or(threads, usize::from);
    if ranks.leads() && cores < threads {
        let cores = super::output::counted(cores as u64, "core");
        eprintln!(
            "note: this rank's {threads} threads share {cores}; \
             give mpirun --bind-to none, or --map-by slot:PE={threads}"
        );
    }
}
