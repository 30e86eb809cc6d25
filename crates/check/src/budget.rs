//! One search's share of the machine, and why it may have to stop.

use crate::Options;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Does `work` on each of `items` at once.
pub fn in_parallel<I: Send, T: Send>(
    items: &mut [I],
    work: impl Fn(&mut I) -> T + Sync + Send,
) -> Vec<T> {
    if let [only] = items {
        return vec![work(only)];
    }
    let (mut results, work) = (Vec::from_iter(items.iter().map(|_| None)), &work);
    // Rayon's parallel iterators would add seconds to the first build of a user's crate. The first
    // item stays with this thread, which is awake and has its tables in its cache.
    rayon_core::in_place_scope(|scope| {
        let mut jobs = items.iter_mut().zip(&mut results);
        let own = jobs.next();
        jobs.for_each(|(item, result)| scope.spawn(move |_| *result = Some(work(item))));
        own.into_iter().for_each(|(item, result)| *result = Some(work(item)));
    });
    results.into_iter().flatten().collect()
}

impl Options {
    /// Why a check that `started` then must stop as a whole, if it must.
    pub(crate) fn cut_short(&self, started: Instant) -> Option<String> {
        if self.progress.interrupted.load(Relaxed) {
            return Some(INTERRUPTED.to_owned());
        }
        let seconds =
            self.limits.seconds.filter(|&most| started.elapsed().as_secs_f64() >= most)?;
        Some(format!("the time limit of {seconds} s was reached"))
    }
}

const INTERRUPTED: &str = "interrupted";

/// One instance's share of the machine.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    pub options: &'a Options,
    pub started: Instant,
    pub threads: usize,
    pub bytes: u64,
    /// Whether its family has other instances.
    pub is_one_of_many: bool,
    /// Whether the result is no longer wanted.
    pub is_abandoned: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Budget<'a> {
    /// All that `options` allow, from now.
    pub fn new(options: &'a Options) -> Self {
        let (threads, bytes) = (options.threads.max(1), options.limits.bytes);
        Self {
            options,
            started: Instant::now(),
            threads,
            bytes,
            is_one_of_many: false,
            is_abandoned: &|| false,
        }
    }

    /// Names the limit that a search holding so many `bytes` has reached, if any.
    pub fn allows(&self, bytes: u64) -> Result<(), String> {
        if (self.is_abandoned)() {
            return Err(INTERRUPTED.to_owned());
        }
        if bytes > self.bytes {
            return Err(self.out_of_memory());
        }
        self.allows_more(0)?;
        self.options.cut_short(self.started).map_or(Ok(()), Err)
    }

    /// Names the memory limit, if the process as measured cannot take so many more `bytes`.
    pub fn allows_more(&self, bytes: u64) -> Result<(), String> {
        let resident = self.options.progress.resident_bytes.load(Relaxed);
        let is_over = resident > 0 && resident + bytes > self.options.limits.bytes;
        if is_over { Err(self.out_of_memory()) } else { Ok(()) }
    }

    fn out_of_memory(&self) -> String {
        let megabytes = (self.options.limits.bytes as f64 / 1e4).round() / 100.0;
        format!("the memory limit of {megabytes} MB was reached")
    }
}

/// Why a search cannot go on as it is.
#[derive(Debug)]
pub enum Stop {
    /// The algorithm cannot be judged.
    Refused(jeton_core::Error),
    /// This limit was reached.
    Limit(String),
    /// A property breaks in the state being expanded, or on the way to its successor.
    Broken,
    /// A shortcut has proved wrong. The search must begin again, with the table's new cautions.
    Restart,
    /// A value needs a bit that the layout lacks.
    Narrow,
    /// The store has no room.
    Full,
}

impl From<jeton_core::Error> for Stop {
    fn from(error: jeton_core::Error) -> Self {
        Stop::Refused(error)
    }
}

impl From<String> for Stop {
    fn from(limit: String) -> Self {
        Stop::Limit(limit)
    }
}

/// The result of a part of a search.
pub type Flow<T = ()> = Result<T, Stop>;

/// The `result` of steps that no run may take. If those cannot be judged, that refuses nothing.
pub fn speculating<T>(result: Flow<T>) -> Flow<Option<T>> {
    match result {
        Err(Stop::Refused(_)) => Ok(None),
        result => result.map(Some),
    }
}
