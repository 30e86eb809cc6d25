//! Breadth-first search, one level at a time, on every thread.

mod expander;
mod invariants;
mod packed;
mod packed_tables;
mod passes;
mod paths;
mod persistent_passes;
mod pruning;
mod worker;

pub use passes::{Reduction, explore, reductions};
pub use paths::{Edges, Reader};

use crate::budget::{Flow, Stop, in_parallel};
use crate::reduction::{Covering, SharedIndependence, UNSETTLED};
use crate::store::{IdAllocator, Layout, Store};
use crate::table::Shared;
use pruning::{Commuting, Pruning};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use worker::Worker;

type Batch = Range<u32>;
type Work<'a, 'w> = dyn Fn(&mut Worker<'a>, &Layout, &Store, Batch) -> Flow + Sync + 'w;

/// The moves after which a reduction is judged by how it does. A smaller search is over at once.
const TRIAL_MOVES: u64 = 16_000;

/// What a pass does after a look at its assumptions.
enum Review<T> {
    GoOn,
    Again(Pruning),
    End(T),
}

pub struct Search<'a> {
    pub shared: &'a Shared<'a>,
    first: Vec<u32>,
    pub pruning: Pruning,
    independence: SharedIndependence,
    compares_records: bool,
    layout: Layout,
    store: Store,
    workers: Vec<Worker<'a>>,
    /// Every state stored, level by level.
    batches: Vec<Batch>,
    /// How many of the batches have been expanded.
    expanded: usize,
    depth: u64,
    /// With this, it says which states come next, and the batches do not.
    covering: Option<Covering>,
    pub states: u64,
    /// The state whose expansion broke a property.
    broken: u32,
}

impl<'a> Search<'a> {
    /// A thread is used only for at least so many batches.
    const BATCHES_PER_THREAD: usize = 4;

    /// A search from the state `first`, which must be [started](Self::start).
    pub fn new(shared: &'a Shared<'a>, first: Vec<u32>) -> Self {
        Self {
            shared,
            compares_records: shared.table().compares_records(&first),
            first,
            pruning: Pruning::default(),
            independence: SharedIndependence::default(),
            layout: Layout::new(shared.fields.count()),
            store: Store::new(0, 0),
            workers: vec![Worker::new(shared)],
            batches: Vec::new(),
            expanded: 0,
            depth: 0,
            covering: None,
            states: 0,
            broken: 0,
        }
    }

    /// Forgets every state but the first.
    pub fn start(&mut self, pruning: Pruning) -> Flow {
        let (fields, mut first) = (&self.shared.fields, self.first.clone());
        let options = self.shared.budget.options;
        self.shared.pass_bytes.store(0, Relaxed);
        self.workers.iter_mut().for_each(|worker| worker.start(&pruning));
        if let Some(commuting) = &pruning.commuting {
            first[fields.mark] = UNSETTLED;
            for node in (0..fields.nodes).filter(|_| commuting.counts_receives) {
                first[node] = self.shared.learn(|table| table.counting(node, first[node]));
            }
        }
        self.covering = pruning.covers.then(|| Covering::new(Self::FIRST));
        self.pruning = pruning;
        for (field, value) in first.iter().enumerate() {
            let bits = (0..u32::BITS).filter(|bit| value >> bit & 1 == 1);
            bits.for_each(|bit| self.layout.place((field as u32, bit)));
        }
        let words = self.layout.words();
        self.store = Store::new(words, options.hash_mask);
        self.store.limit = options.limits.states.map_or(usize::MAX, |most| most.max(1) as usize);
        let mut packed = vec![0; words];
        self.layout.repack(&mut packed, &vec![0; first.len()], &first, &mut Vec::new());
        self.store.insert(&packed, self.store.hash(&packed), 0, &mut self.workers[0].ids)?;
        (self.batches, self.expanded, self.depth, self.states) = (Vec::new(), 0, 0, 0);
        self.gather();
        Ok(())
    }

    pub fn is_complete(&self) -> bool {
        self.covering.as_ref().map_or(self.expanded == self.batches.len(), |it| it.waiting() == 0)
    }

    /// How many states a closure has had, on average.
    pub fn mean_closure(&self) -> f64 {
        let (states, sum) = self
            .workers
            .iter()
            .fold((0.0, 0.0), |all, it| (all.0 + it.closures.0, all.1 + it.closures.1));
        f64::max(sum / states, 1.0)
    }

    /// The share of its moves that were made at once, after another.
    pub fn chained_share(&self) -> f64 {
        let chained: u64 = self.workers.iter().map(|worker| worker.chained).sum();
        chained as f64 / self.transitions() as f64
    }

    pub fn transitions(&self) -> u64 {
        self.workers.iter().map(|worker| worker.transitions).sum()
    }

    /// How many transitions were left out.
    pub fn left_out(&self) -> u64 {
        self.workers.iter().map(|worker| worker.left_out).sum()
    }

    /// The states at rest in which the goal of some formula is false, in order.
    pub fn may_owe(&self) -> Vec<u32> {
        let mut states: Vec<u32> =
            self.workers.iter().flat_map(|it| &it.may_owe).copied().collect();
        states.sort_unstable();
        states
    }

    fn gather(&mut self) {
        for batch in self.workers.iter_mut().flat_map(|worker| worker.ids.drain()) {
            self.states += batch.len() as u64;
            self.batches.push(batch);
        }
    }

    /// Explores every state, level by level, until `most` are stored.
    pub fn explore_fully(&mut self, most: u64) -> Flow {
        self.start(Pruning::default())?;
        while !self.is_complete() && self.states < most {
            self.advance()?;
        }
        Ok(())
    }

    /// Searches with `pruning`, and asks `review` what to do after `patience` moves, whenever their
    /// number has doubled or has reached `most`, and when the search is complete.
    fn in_passes<T>(
        &mut self,
        pruning: Pruning,
        (mut patience, most): (u64, u64),
        review: &mut dyn FnMut(&mut Self) -> Flow<Review<T>>,
    ) -> Flow<T> {
        self.start(pruning)?;
        loop {
            self.advance()?;
            if self.is_complete() || self.transitions() >= patience.min(most) {
                patience = patience.max(2 * self.transitions());
                match review(self)? {
                    Review::GoOn => {}
                    Review::Again(pruning) => self.start(pruning)?,
                    Review::End(result) => return Ok(result),
                }
            }
        }
    }

    /// Expands one level.
    pub fn advance(&mut self) -> Flow {
        let options = self.shared.budget.options;
        if let Some(depth) = options.limits.depth.filter(|&depth| self.depth >= depth) {
            return Err(format!("the limit of {depth} steps was reached").into());
        }
        if let Some(covering) = self.covering.take() {
            return self.take_turn(covering);
        }
        let level = self.batches[self.expanded..].to_vec();
        self.expanded = self.batches.len();
        self.depth += 1;
        options.progress.note_level(level.iter().map(Batch::len).sum::<usize>() as u64);
        self.expand(level, &|worker, layout, store, batch| worker.expand(layout, store, batch))?;
        // A breach lasts, so a sample finds one that endless states would hide.
        const SAMPLED: usize = 2048;
        self.compare_records(self.expanded, SAMPLED)
    }

    /// Expands the states whose turn is next in the order of `covering`.
    fn take_turn(&mut self, mut covering: Covering) -> Flow {
        const BATCH: usize = 32;
        let shared = self.shared;
        shared.budget.options.progress.note_level(covering.waiting() as u64);
        let states = covering.next_turn(&shared.table());
        let batch = |first: usize| first as u32..states.len().min(first + BATCH) as u32;
        let level = Vec::from_iter((0..states.len()).step_by(BATCH).map(batch));
        self.expand(level, &|worker, layout, store, Batch { start, end }| {
            shared.allows(store.bytes() + Covering::BYTES_PER_STATE * store.numbers() as u64)?;
            worker.expand_uncovered(
                (layout, store),
                &covering,
                &states[start as usize..end as usize],
            )
        })?;
        let coverers = self.workers.iter_mut().flat_map(|worker| &mut worker.coverer);
        coverers.flat_map(|it| it.put_off.drain(..)).for_each(|state| covering.put_off(state));
        self.covering = Some(covering);
        Ok(())
    }

    /// Does `work`, which stores states, on all of `batches`, and makes room whenever it must.
    fn expand(&mut self, mut batches: Vec<Batch>, work: &Work<'a, '_>) -> Flow {
        let counted = &self.shared.budget.options.progress.states;
        while !batches.is_empty() {
            let stops;
            (batches, stops) = self.share(&batches, &|worker, layout, store, batch| {
                work(worker, layout, store, batch.clone())?;
                counted.fetch_add(batch.len() as u64, Relaxed);
                Ok(())
            });
            self.gather();
            self.recover(stops)?;
        }
        Ok(())
    }

    /// Does `work` on `batches` until a thread has to stop. Returns the batches that are left,
    /// and why each thread stopped.
    fn share(&mut self, batches: &[Batch], work: &Work<'a, '_>) -> (Vec<Batch>, Vec<Flow>) {
        let useful = match self.shared.budget.options.is_taken_for_large {
            true => batches.len(),
            false if self.shared.is_bottleneck() => 1,
            false => batches.len() / Self::BATCHES_PER_THREAD,
        };
        let threads = useful.clamp(1, self.shared.budget.threads);
        while self.workers.len() < threads {
            let mut worker = Worker::new(self.shared);
            worker.start(&self.pruning);
            self.workers.push(worker);
        }
        let (shared, layout, store) = (self.shared, &self.layout, &self.store);
        let (taken, is_stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
        // Neighbouring states share successors, so a thread takes long stretches while it can.
        let stretch = |first: usize| (batches.len() - first).div_ceil(2 * threads);
        let take = |first: usize| (first < batches.len()).then(|| first + stretch(first));
        let results = in_parallel(&mut self.workers[..threads], |worker| {
            while let Ok(first) = taken.fetch_update(Relaxed, Relaxed, take) {
                let mine = &batches[first..first + stretch(first)];
                for (index, batch) in mine.iter().enumerate() {
                    if is_stopped.load(Relaxed) {
                        return (&mine[index..], Ok(()));
                    }
                    let allowed = shared.allows(store.bytes());
                    if let Err(stop) =
                        allowed.and_then(|()| work(worker, layout, store, batch.clone()))
                    {
                        is_stopped.store(true, Relaxed);
                        return (&mine[index..], Err(stop));
                    }
                }
            }
            (&[], Ok(()))
        });
        let (left, stops): (Vec<_>, _) = results.into_iter().unzip();
        ([&left.concat(), &batches[taken.into_inner()..]].concat(), stops)
    }

    /// Makes the room that the threads stopped for, unless one stopped for good.
    fn recover(&mut self, stops: Vec<Flow>) -> Flow {
        let (mut is_full, mut fatal) = (false, Ok(()));
        // A violation may rest on a shortcut that another thread has just proved wrong.
        let is_stale = stops.iter().any(|stop| matches!(stop, Err(Stop::Restart)))
            || self.shared.table().symmetry.is_void;
        for (worker, stop) in self.workers.iter_mut().zip(stops) {
            worker.wanted.drain(..).for_each(|bit| self.layout.place(bit));
            match stop {
                Ok(()) | Err(Stop::Narrow) => {}
                Err(Stop::Full) => is_full = true,
                Err(Stop::Broken) if is_stale => fatal = fatal.and(Err(Stop::Restart)),
                Err(Stop::Broken) => (self.broken, fatal) = (worker.current, Err(Stop::Broken)),
                // Another thread's limit or refusal may be what asks for a restart.
                Err(stop) if matches!(fatal, Ok(()) | Err(Stop::Restart)) => fatal = Err(stop),
                Err(_) => {}
            }
        }
        fatal?;
        if is_full && self.store.numbers() >= self.store.limit {
            return Err(format!("the limit of {} states was reached", self.store.limit).into());
        }
        if is_full || self.layout.words() != self.store.words { self.grow(is_full) } else { Ok(()) }
    }

    fn grow(&mut self, is_full: bool) -> Flow {
        // While the table is small it grows fourfold, which saves copying.
        const SMALL_SLOT_BITS: u32 = 22;
        const LARGE_SLOT_BITS: u32 = 18;
        let (budget, words, bits) =
            (&self.shared.budget, self.layout.words(), self.store.slot_bits());
        let growth = if !is_full {
            0
        } else if bits + 2 <= SMALL_SLOT_BITS {
            2
        } else {
            1
        };
        let bits = bits + growth;
        if bits > Store::MOST_SLOT_BITS {
            return Err(format!("the limit of {} states was reached", Store::room(bits - 1)).into());
        }
        let (held, each) = (self.store.numbers() as u64, Store::bytes_per_state(words));
        // States that move exist twice for a moment.
        let copies = 1 + u64::from(self.store.must_move(words, bits));
        let peak = (4 << bits) + copies * held * each;
        self.shared.allows(peak)?;
        budget.allows_more(peak.saturating_sub(self.store.bytes()))?;
        // Room that is never written takes no memory, so a large store reserves far ahead.
        let mut capacity = Store::room(bits) as u64;
        if bits >= LARGE_SLOT_BITS {
            capacity = (64 * capacity).min(jeton_topology::available_memory() / each).max(2 * held);
        }
        let capacity = capacity.min(budget.bytes / each + u64::from(IdAllocator::BATCH));
        let threads =
            (self.batches.len() / (16 * Self::BATCHES_PER_THREAD)).clamp(1, budget.threads);
        self.store.grow((words, bits), capacity as usize, &self.batches, threads);
        Ok(())
    }
}
