//! What a check is asked to do, and when it must stop.

use jeton_core::faults::Faults;
use jeton_core::report::Conditions;
use jeton_core::{Move, Scope};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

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
    /// The states of the level being expanded, and of the one before.
    pub frontier: [AtomicU64; 2],
    /// The memory that the whole process holds, if the watcher measures it. The checker's own
    /// count leaves out what the allocator wastes, and guesses the size of local states.
    pub resident_bytes: AtomicU64,
    /// Set it to end the check as inconclusive.
    pub interrupted: AtomicBool,
}

impl Progress {
    pub(crate) fn note_level(&self, states: u64) {
        self.frontier[1].store(self.frontier[0].swap(states, Relaxed), Relaxed);
    }
}

/// How to check.
#[derive(Clone, Debug)]
pub struct Options {
    /// What may go wrong.
    pub faults: Faults,
    /// Whether an initiator's first event is its start.
    pub early_starts: bool,
    /// A step that would put more messages than this on a link is left out.
    pub link_capacity: Option<u32>,
    /// Whether a step is taken even if it fails an assumption, so that an algorithm cannot bound
    /// its own check.
    pub ignores_assumptions: bool,
    /// Whether to skip states that others stand for.
    pub reduction: bool,
    /// Whether to leave liveness unjudged.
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
    /// Tests set it, so that a small system is searched as a large one is: by the reductions alone,
    /// and on every thread.
    #[doc(hidden)]
    pub is_taken_for_large: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            faults: Faults::default(),
            early_starts: false,
            link_capacity: None,
            ignores_assumptions: false,
            reduction: true,
            safety_only: false,
            costs: false,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            limits: Limits::default(),
            prefix: Vec::new(),
            progress: Arc::default(),
            hash_mask: u64::MAX,
            is_taken_for_large: false,
        }
    }
}

impl Options {
    /// Which runs are explored.
    pub fn scope(&self) -> Scope {
        let Self { early_starts, faults, link_capacity, ignores_assumptions, .. } = *self;
        Scope { early_starts, faults, link_capacity, ignores_assumptions }
    }

    /// What bounds may assume of the runs explored.
    pub fn conditions(&self) -> Conditions {
        let (early_starts, faults) = (self.early_starts, self.faults.any());
        Conditions { early_starts, faults, ..Conditions::default() }
    }
}
