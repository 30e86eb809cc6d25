//! Noticing `mpirun`, which takes no MPI library.

use crate::Ranks;
use jeton_core::Result;

/// This process is one of the ranks that a launcher started.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    /// Its number, from 0.
    pub rank: usize,
}

impl Launch {
    /// Reads what Open MPI's `mpirun` and Slurm's `srun` put in the environment.
    pub fn detect() -> Option<Self> {
        let number = |name| std::env::var(name).ok()?.parse::<usize>().ok();
        // Slurm sets these for any step, and a step of one task is an ordinary command.
        let among_several = |rank, size| number(rank).filter(|_| number(size) > Some(1));
        let rank = number("OMPI_COMM_WORLD_RANK")
            .or_else(|| among_several("PMIX_RANK", "SLURM_STEP_NUM_TASKS"))
            .or_else(|| among_several("PMI_RANK", "PMI_SIZE"))?;
        Some(Self { rank })
    }

    /// Meets the other ranks. From here on a panic in any thread ends the process, so that the
    /// launcher ends the job and nobody waits for this rank.
    #[cfg(feature = "mpi")]
    pub fn join(self) -> Result<Ranks> {
        const FAILED: i32 = 2;
        let ranks = crate::library::join()?;
        if ranks.rank() != self.rank {
            jeton_core::refuse!("the launcher is not of the MPI library that jeton was built with");
        }
        std::panic::set_hook(Box::new(move |panic| {
            let line = panic.to_string().replace('\n', " ");
            eprintln!("error: rank {} {line}", self.rank);
            std::process::exit(FAILED);
        }));
        Ok(ranks)
    }

    /// Says that this build cannot meet the other ranks.
    #[cfg(not(feature = "mpi"))]
    pub fn join(self) -> Result<Ranks> {
        jeton_core::refuse!(
            "this jeton was built without MPI, so every rank would repeat the same work; \
             build it with --features mpi, or start it without mpirun"
        )
    }
}
