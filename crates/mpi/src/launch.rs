//! Noticing `mpirun`, which takes no MPI library.

use crate::Ranks;
use jeton_core::{Result, refuse};

/// This process is one of the ranks that a launcher started.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Its number, from 0.
    pub rank: usize,
    /// How many the launcher has started, if it says.
    count: Option<usize>,
    /// Whether the launcher gives its processes a way to find each other: PMI or PMIx.
    has_pmi: bool,
}

impl Launch {
    /// Reads what `mpirun`, MPICH's `mpiexec` and Slurm's `srun` put in the environment.
    pub fn detect() -> Option<Self> {
        let number = |name| std::env::var(name).ok()?.parse::<usize>().ok();
        let read = |rank, count, has_pmi| {
            Some(Self { rank: number(rank)?, count: number(count), has_pmi })
        };
        // Slurm sets these for any step, and a step of one task is an ordinary command.
        let among_several = |rank, count, has_pmi| {
            read(rank, count, has_pmi).filter(|launch| launch.count > Some(1))
        };
        // In the shell of `srun --pty`, only one task runs what the user types.
        let is_interactive = number("SLURM_PTY_PORT").is_some();
        read("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", true)
            .or_else(|| among_several("PMIX_RANK", "SLURM_STEP_NUM_TASKS", true))
            .or_else(|| among_several("PMI_RANK", "PMI_SIZE", true))
            .or_else(|| {
                among_several("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", false)
                    .filter(|_| !is_interactive)
            })
    }

    /// Refuses a launch whose processes could not meet under any MPI library.
    pub fn ensure_connected(self) -> Result<()> {
        if !self.has_pmi {
            refuse!(
                "srun started {} tasks with no PMI, so each would repeat the same work; use mpirun \
                 or srun --mpi=pmix, or unset SLURM_STEP_NUM_TASKS if each task has work of its own",
                self.count.unwrap_or_default()
            );
        }
        Ok(())
    }

    /// Meets the other ranks. From here on a panic in any thread ends the process, so that the
    /// launcher ends the job and nobody waits for this rank.
    #[cfg(feature = "mpi")]
    pub fn join(self) -> Result<Ranks> {
        const FAILED: i32 = 2;
        let ranks = crate::library::join()?;
        // Under another library's launcher, each process takes itself for the only rank.
        if ranks.rank() != self.rank || self.count.is_some_and(|count| count != ranks.count()) {
            refuse!(
                "the launcher is not of the MPI library that jeton was built with, so the ranks \
                 cannot meet; use that library's mpirun"
            );
        }
        std::panic::set_hook(Box::new(move |panic| {
            let line = jeton_core::text::printable(&panic.to_string()).replace('\n', " ");
            eprintln!("error: rank {} {line}", self.rank);
            std::process::exit(FAILED);
        }));
        Ok(ranks)
    }

    /// Says that this build cannot meet the other ranks.
    #[cfg(not(feature = "mpi"))]
    pub fn join(self) -> Result<Ranks> {
        refuse!(
            "this jeton was built without MPI, so every rank would repeat the same work; \
             build it with --features mpi, or start it without mpirun"
        )
    }
}
