//! Handing numbered work to ranks as they become free.

use crate::Ranks;
use jeton_core::{Error, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

/// How long a rank's main thread sleeps before it looks for letters again.
const POLL: Duration = Duration::from_millis(2);
/// Each thread has about this much work queued, so that it never waits for rank 0.
const AHEAD_SECONDS: f64 = 0.03;

/// Some consecutive numbers to work on.
pub(crate) type Job = Range<u64>;

#[derive(Serialize, Deserialize)]
struct Finished<T> {
    job: Job,
    seconds: f64,
    result: T,
}

/// What decides, at rank 0, which jobs there are and what becomes of their results.
pub(crate) trait Dispatcher<T> {
    type Error: From<Error>;
    /// The most jobs that may wait for one thread.
    const MOST_JOBS_AHEAD: u64;

    /// How many numbers have not been handed out.
    fn left(&self) -> u64;
    /// The next job, for one of so many `threads`.
    fn next(&mut self, threads: u64) -> Option<Job>;
    /// Takes a result, or `None` while there is none. False if no more are wanted.
    fn receive(&mut self, finished: Option<(Job, T)>) -> Result<bool, Self::Error>;
}

/// One rank's share of the work. Its main thread only exchanges messages.
pub(crate) struct Farm<'a, T> {
    pub ranks: &'a Ranks,
    pub fingerprint: u64,
    pub threads: usize,
    pub work: &'a (dyn Fn(Job) -> Result<T> + Sync),
    /// Set when the work under way is no longer wanted.
    pub dismissed: &'a AtomicBool,
}

struct Threads<T> {
    jobs: Sender<Job>,
    results: Receiver<Result<Finished<T>>>,
}

impl<T> Threads<T> {
    fn give(&self, job: Job) {
        self.jobs.send(job).expect("the queue outlives its sender");
    }
}

/// What rank 0 knows of a rank.
struct Load {
    threads: u64,
    held: u64,
    last_job_seconds: f64,
}

impl<T: Serialize + DeserializeOwned + Send> Farm<'_, T> {
    /// Does the jobs that rank 0 sends, until it sends `None`.
    pub fn serve(&self) -> Result<()> {
        self.ranks.roll_call(self.fingerprint, self.threads)?;
        self.with_threads(|threads| {
            loop {
                while let Some((_, order)) = self.ranks.receive::<Option<Job>>()? {
                    let Some(job) = order else { return Ok(()) };
                    threads.give(job);
                }
                if let Ok(finished) = threads.results.recv_timeout(POLL) {
                    self.ranks.send(0, &finished?);
                }
            }
        })
    }

    /// Shares the jobs of `dispatcher` among all ranks, this one included.
    pub fn lead<F: Dispatcher<T>>(&self, dispatcher: &mut F) -> Result<(), F::Error> {
        let counts = self.ranks.roll_call(self.fingerprint, self.threads)?;
        let load = |&threads: &usize| Load {
            threads: threads as u64,
            held: 0,
            last_job_seconds: f64::INFINITY,
        };
        let mut loads: Vec<Load> = counts.iter().map(load).collect();
        let all_threads = counts.iter().sum::<usize>() as u64;
        self.with_threads(|threads| -> Result<(), F::Error> {
            let top_up = |rank: usize, load: &mut Load, dispatcher: &mut F| {
                // Fewer wait as the work runs out, so that all threads finish together.
                let share = dispatcher.left() / (4 * all_threads);
                let ahead = (AHEAD_SECONDS / load.last_job_seconds).round() as u64;
                while load.held < load.threads * (1 + ahead.min(F::MOST_JOBS_AHEAD).min(share))
                    && let Some(job) = dispatcher.next(all_threads)
                {
                    load.held += 1;
                    if rank == 0 { threads.give(job) } else { self.ranks.send(rank, &Some(job)) }
                }
            };
            loads.iter_mut().enumerate().for_each(|(rank, load)| top_up(rank, load, dispatcher));
            while loads.iter().any(|load| load.held > 0) {
                let finished = self.next_result(threads)?.map(|(rank, finished)| {
                    let load = &mut loads[rank];
                    (load.held, load.last_job_seconds) = (load.held - 1, finished.seconds);
                    top_up(rank, load, dispatcher);
                    (finished.job, finished.result)
                });
                if !dispatcher.receive(finished)? {
                    break;
                }
            }
            self.ranks.send_to_others(&None::<Job>);
            Ok(())
        })
    }

    fn next_result(&self, threads: &Threads<T>) -> Result<Option<(usize, Finished<T>)>> {
        let own = match threads.results.try_recv() {
            Ok(own) => Some(own),
            Err(_) => match self.ranks.receive()? {
                None => threads.results.recv_timeout(POLL).ok(),
                theirs => return Ok(theirs),
            },
        };
        Ok(own.transpose()?.map(|finished| (0, finished)))
    }

    fn with_threads<R>(&self, talk: impl FnOnce(&Threads<T>) -> R) -> R {
        let (work, dismissed) = (self.work, self.dismissed);
        let ((jobs, queue), (done, results)) = (channel::<Job>(), channel());
        let queue = Mutex::new(queue);
        let take = || queue.lock().ok()?.recv().ok().filter(|_| !dismissed.load(Relaxed));
        std::thread::scope(|scope| {
            for _ in 0..self.threads {
                scope.spawn(|| {
                    while let Some(job) = take() {
                        let started = Instant::now();
                        let result = work(job.clone());
                        let seconds = started.elapsed().as_secs_f64();
                        // After a dismissal nobody listens.
                        _ = done.send(result.map(|result| Finished { job, seconds, result }));
                    }
                });
            }
            let threads = Threads { jobs, results };
            let said = talk(&threads);
            dismissed.store(true, Relaxed);
            said
        })
    }
}
