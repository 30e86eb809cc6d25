//! Handing numbered jobs to threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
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
    let (next, work) = (&AtomicUsize::new(0), &work);
    std::thread::scope(|scope| {
        let (sender, results) = channel();
        for _ in 0..threads.get().min(jobs.len()).min(MOST_THREADS) {
            let sender = sender.clone();
            scope.spawn(move || {
                while let Some(&job) = jobs.get(next.fetch_add(1, Ordering::Relaxed))
                    && sender.send((job, work(job))).is_ok()
                {}
            });
        }
        drop(sender);
        loop {
            match results.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                done => receive(done.ok())?,
            }
        }
    })
}
