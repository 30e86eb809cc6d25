//! The command line as one rank of `mpirun`.

use super::{BAD_INPUT, Command, complain, execute};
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
        Ok(command @ (Command::Run(_) | Command::Check(_))) => {
            Break(together(launch, command, workbench))
        }
        #[cfg(feature = "sweep")]
        Ok(command @ (Command::Search(_) | Command::Sweep(_))) => {
            Break(together(launch, command, workbench))
        }
        // These are meant to run once on each machine, whatever starts them.
        #[cfg(all(unix, feature = "net"))]
        Ok(Command::Node(_) | Command::Lock(_)) => Continue(parsed),
        _ if launch.rank == 0 => Continue(parsed),
        _ => Break(ExitCode::SUCCESS),
    }
}

fn together(launch: Launch, command: Command, workbench: &Workbench) -> ExitCode {
    let ranks = match launch.ensure_connected().map(|()| launch.join()) {
        Ok(Ok(ranks)) => ranks,
        // A failure here would make the launcher end rank 0 before it has said why.
        Ok(Err(_)) if launch.rank > 0 && !cfg!(feature = "mpi") => return ExitCode::SUCCESS,
        Err(error) | Ok(Err(error)) => {
            complain(&error.0);
            return ExitCode::from(BAD_INPUT);
        }
    };
    match execute(command, workbench, Some(&ranks)) {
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
