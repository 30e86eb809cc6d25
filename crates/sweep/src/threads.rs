//! Handing numbered jobs to threads.

use rayon::prelude::*;
use std::num::NonZeroUsize;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// One thread for each core.
pub fn every_core() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// Does `work` on each of `jobs`, starting them in order. The calling thread is told of each result
/// as it comes, and of `None` while it waits. An error from `receive` starts no further job.
pub fn on_threads<T: Send, E>(
    jobs: &[usize],
    threads: NonZeroUsize,
    work: impl Fn(usize) -> T + Sync,
    mut receive: impl FnMut(Option<(usize, T)>) -> Result<(), E>,
) -> Result<(), E> {
    const PATIENCE: Duration = Duration::from_millis(100);
    // More would gain nothing on any machine, and the system may refuse them.
    const MOST_THREADS: usize = 1024;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.get().min(jobs.len()).clamp(1, MOST_THREADS));
    pool.build().expect("the system starts the threads").in_place_scope(|scope| {
        let ((sender, results), work) = (channel(), &work);
        // A bridge hands out the jobs in order, where a parallel slice would split them in halves.
        let jobs = jobs.iter().par_bridge();
        scope.spawn(move |_| _ = jobs.try_for_each(|&job| sender.send((job, work(job))).ok()));
        loop {
            match results.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                done => receive(done.ok())?,
            }
        }
    })
}
