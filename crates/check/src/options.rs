//! What a check is asked to do, and when it must stop.

use jeton_core::report::Conditions;
use jeton_core::stepper::Move;
use serde::Serialize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// The most faults of each kind that one run may have, anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Faults {
    /// Messages lost.
    pub losses: u32,
    /// Messages doubled.
    pub duplicates: u32,
    /// Nodes that crash.
    pub crashes: u32,
}

impl Faults {
    /// Whether any fault is allowed.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// Where a check gives up as inconclusive.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Wall time, for a whole family.
    pub seconds: Option<f64>,
    /// Memory, shared by all threads.
    pub bytes: u64,
    /// States stored for one instance.
    pub states: Option<u64>,
    /// Stored states along one run.
    pub depth: Option<u64>,
}

impl Default for Limits {
    /// Half of the memory that is free now, and nothing else.
    fn default() -> Self {
        let bytes = jeton_topology::available_memory() / 2;
        Self { seconds: None, bytes, states: None, depth: None }
    }
}

/// What another thread can see of a running check, and its way to stop it.
#[derive(Debug, Default)]
pub struct Progress {
    /// States expanded so far, in all passes and instances.
    pub states: AtomicU64,
    /// Instances finished or skipped so far.
    pub instances: AtomicU64,
    /// Set it to end the check as inconclusive.
    pub interrupted: AtomicBool,
}

/// How to check.
#[derive(Clone, Debug)]
pub struct Options {
    /// What may go wrong.
    pub faults: Faults,
    /// Whether an initiator's first event is its start.
    pub early_starts: bool,
    /// Whether to skip schedules that differ only in the order of steps that commute.
    pub reduction: bool,
    /// Whether to leave endless runs unjudged.
    pub safety_only: bool,
    /// Whether to find the least and greatest number of messages.
    pub costs: bool,
    /// How many threads to use.
    pub threads: usize,
    /// When to give up.
    pub limits: Limits,
    /// Only schedules that begin with these moves are explored.
    pub prefix: Vec<Move>,
    /// Shared with whoever watches.
    pub progress: Arc<Progress>,
    /// The bits of each state's hash that are used. Tests clear them to force collisions.
    #[doc(hidden)]
    pub hash_mask: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            faults: Faults::default(),
            early_starts: false,
            reduction: true,
            safety_only: false,
            costs: false,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            limits: Limits::default(),
            prefix: Vec::new(),
            progress: Arc::default(),
            hash_mask: u64::MAX,
        }
    }
}

impl Options {
    /// What bounds may assume of the runs explored.
    pub fn conditions(&self) -> Conditions {
        let (early_starts, faults) = (self.early_starts, self.faults.any());
        Conditions { early_starts, faults, ..Conditions::default() }
    }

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
pub(crate) struct Budget<'a> {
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
        self.options.cut_short(self.started).map_or(Ok(()), Err)
    }

    pub fn out_of_memory(&self) -> String {
        let megabytes = (self.options.limits.bytes as f64 / 1e4).round() / 100.0;
        format!("the memory limit of {megabytes} MB was reached")
    }
}

/// Why a search cannot go on as it is.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The algorithm cannot be judged.
    Refused(jeton_core::Error),
    /// This limit was reached.
    Limit(String),
    /// A property breaks in the state being expanded, or on the way to its successor.
    Broken,
    /// A late start was taken for idle, and is not always.
    StartMatters,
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
pub(crate) type Flow<T = ()> = Result<T, Stop>;
