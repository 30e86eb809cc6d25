//! The visited set. It is exact: every state is kept whole, and a hash only says where to look.

mod bits;
#[cfg(all(test, feature = "loom"))]
mod interleavings;
mod layout;
#[cfg(not(all(test, feature = "loom")))]
mod zeroed;

pub use bits::Bits;
pub use layout::{Bit, Layout};

use crate::budget::{Flow, Stop, in_parallel};
#[cfg(all(test, feature = "loom"))]
use loom::sync::atomic::{AtomicU32, AtomicU64};
use std::borrow::Borrow;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
#[cfg(not(all(test, feature = "loom")))]
use {
    std::sync::atomic::{AtomicU32, AtomicU64},
    zeroed::zeroed,
};

#[cfg(all(test, feature = "loom"))]
fn zeroed<T: Default>(length: usize) -> Box<[T]> {
    std::iter::repeat_with(T::default).take(length).collect()
}

/// States in the order found, and a table of their numbers that threads fill without a lock.
pub struct Store {
    pub words: usize,
    states: Box<[AtomicU64]>,
    parents: Box<[AtomicU32]>,
    /// 0, or a state's number plus one, with as many bits of its hash as fit above that.
    slots: Box<[AtomicU32]>,
    slot_bits: u32,
    hash_mask: u64,
    claimed: AtomicU32,
    /// The most states that it may take, whatever room it has.
    pub limit: usize,
}

/// The numbers that one thread may give to new states, and those that it has given.
#[derive(Default)]
pub struct IdAllocator {
    first: u32,
    free: Range<u32>,
    filled: Vec<Range<u32>>,
}

impl IdAllocator {
    /// Threads take numbers so many at a time, and later expand them together.
    pub const BATCH: u32 = 128;

    fn close_batch(&mut self) {
        if self.first < self.free.start {
            self.filled.push(self.first..self.free.start);
        }
        self.first = self.free.start;
    }

    /// The number that it gave last.
    pub fn last(&self) -> u32 {
        self.free.start - 1
    }

    /// The states added since the last call.
    pub fn drain(&mut self) -> impl Iterator<Item = Range<u32>> {
        self.close_batch();
        self.filled.drain(..)
    }
}

/// Both halves of a product, which spreads every bit of `word` over the result.
#[inline(always)]
pub fn mix(word: u64) -> u64 {
    let product = u128::from(word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
pub fn hash(state: impl IntoIterator<Item = impl Borrow<u64>>) -> u64 {
    mix(state.into_iter().fold(0, |hash, word| mix(hash ^ word.borrow())))
}

/// The same for a few numbers.
#[inline(always)]
pub fn hash_of(numbers: &[u32]) -> u64 {
    mix(numbers.iter().fold(0, |hash, &it| {
        (hash ^ u64::from(it)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
    }))
}

impl Store {
    const FEWEST_SLOT_BITS: u32 = 10;
    pub const MOST_SLOT_BITS: u32 = 32;

    /// An empty store of the smallest size.
    pub fn new(words: usize, hash_mask: u64) -> Self {
        let (slot_bits, capacity) = (Self::FEWEST_SLOT_BITS, Self::room(Self::FEWEST_SLOT_BITS));
        Self {
            words,
            states: zeroed(capacity * words),
            parents: zeroed(capacity),
            slots: zeroed(1 << slot_bits),
            slot_bits,
            hash_mask,
            claimed: AtomicU32::new(0),
            limit: usize::MAX,
        }
    }

    /// How many states a table of so many `slot_bits` takes before its probes grow long.
    pub fn room(slot_bits: u32) -> usize {
        5 << (slot_bits - 3)
    }

    pub fn slot_bits(&self) -> u32 {
        self.slot_bits
    }

    /// One more than the greatest number that a state can have so far.
    pub fn numbers(&self) -> usize {
        self.claimed.load(Relaxed) as usize
    }

    pub fn bytes_per_state(words: usize) -> u64 {
        8 * words as u64 + 4
    }

    /// The memory in use. Pages that were never written take none.
    pub fn bytes(&self) -> u64 {
        4 * self.slots.len() as u64 + self.numbers() as u64 * Self::bytes_per_state(self.words)
    }

    #[inline(always)]
    fn cells(&self, number: u32, words: usize) -> &[AtomicU64] {
        &self.states[number as usize * words..][..words]
    }

    /// Copies a state to `state`, which has the store's number of words.
    #[inline(always)]
    pub fn read(&self, number: u32, state: &mut [u64]) {
        let cells = self.cells(number, state.len());
        state.iter_mut().zip(cells).for_each(|(word, cell)| *word = cell.load(Relaxed));
    }

    #[inline(always)]
    fn write(&self, number: u32, state: &[u64], parent: u32) {
        let cells = self.cells(number, state.len());
        state.iter().zip(cells).for_each(|(&word, cell)| cell.store(word, Relaxed));
        self.parents[number as usize].store(parent, Relaxed);
    }

    /// The state from which `number` was first reached. The first state is its own parent.
    pub fn parent(&self, number: u32) -> u32 {
        self.parents[number as usize].load(Relaxed)
    }

    /// The hash of `state`, whose slot is meanwhile fetched into the cache.
    #[inline(always)]
    pub fn hash(&self, state: &[u64]) -> u64 {
        self.prefetch(hash(state))
    }

    /// The same, given the state's [`hash`].
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) -> u64 {
        let hash = hash & self.hash_mask;
        jeton_core::prefetch_line(self.slots.as_ptr().wrapping_add(self.home(hash)));
        hash
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> (64 - self.slot_bits)) as usize
    }

    #[inline(always)]
    fn tag(&self, hash: u64) -> u32 {
        (hash << self.slot_bits) as u32
    }

    /// The number of `state`, or else the first empty slot from `slot` on.
    #[inline(always)]
    fn probe(&self, state: &[u64], hash: u64, mut slot: usize) -> Result<u32, usize> {
        let last = self.slots.len() - 1;
        loop {
            let entry = self.slots[slot].load(Acquire);
            if entry == 0 {
                return Err(slot);
            }
            let number = (entry ^ self.tag(hash)).wrapping_sub(1);
            if (number as usize) < last {
                let pairs = self.cells(number, state.len()).iter().zip(state);
                if pairs.fold(0, |differing, (cell, word)| differing | cell.load(Relaxed) ^ word)
                    == 0
                {
                    return Ok(number);
                }
            }
            slot = (slot + 1) & last;
        }
    }

    #[inline(always)]
    pub fn find(&self, state: &[u64], hash: u64) -> Option<u32> {
        self.probe(state, hash, self.home(hash)).ok()
    }

    #[inline(always)]
    fn publish(&self, slot: usize, hash: u64, number: u32) -> bool {
        self.slots[slot].compare_exchange(0, self.tag(hash) | (number + 1), AcqRel, Relaxed).is_ok()
    }

    /// Adds `state`, and says whether it is new.
    #[inline(always)]
    pub fn insert(
        &self,
        state: &[u64],
        hash: u64,
        parent: u32,
        ids: &mut IdAllocator,
    ) -> Flow<bool> {
        let mut slot = self.home(hash);
        while let Err(empty) = self.probe(state, hash, slot) {
            if ids.free.is_empty() {
                self.refill(ids)?;
            }
            self.write(ids.free.start, state, parent);
            if self.publish(empty, hash, ids.free.start) {
                ids.free.start += 1;
                return Ok(true);
            }
            slot = empty;
        }
        Ok(false)
    }

    #[cold]
    fn refill(&self, ids: &mut IdAllocator) -> Flow {
        let most = self.parents.len().min(Self::room(self.slot_bits));
        let end = |first: u32| (first as usize + IdAllocator::BATCH as usize).min(self.limit);
        let room =
            |first| Some(end(first) as u32).filter(|&end| first < end && end as usize <= most);
        let first = self.claimed.fetch_update(Relaxed, Relaxed, room).map_err(|_| Stop::Full)?;
        ids.close_batch();
        (ids.first, ids.free) = (first, first..end(first) as u32);
        Ok(())
    }

    /// Whether states of so many `words` must move to fill a table of so many `slot_bits`.
    pub fn must_move(&self, words: usize, slot_bits: u32) -> bool {
        words != self.words || self.parents.len() < Self::room(slot_bits)
    }

    /// Becomes larger, and holds the same `batches` under the same numbers. If the states must
    /// move, they get room for `capacity`.
    pub fn grow(
        &mut self,
        (words, slot_bits): (usize, u32),
        capacity: usize,
        batches: &[Range<u32>],
        threads: usize,
    ) {
        self.slots = Box::default();
        let old = self.must_move(words, slot_bits).then(|| {
            let states = std::mem::replace(&mut self.states, zeroed(capacity * words));
            let parents = std::mem::replace(&mut self.parents, zeroed(capacity));
            Store { states, parents, ..Store::new(self.words, self.hash_mask) }
        });
        (self.words, self.slot_bits, self.slots) = (words, slot_bits, zeroed(1 << slot_bits));
        let mut shares: Vec<_> = batches.chunks(batches.len().div_ceil(threads).max(1)).collect();
        in_parallel(&mut shares, |share| {
            let mut hashes = Vec::new();
            for batch in share.iter() {
                for number in batch.clone() {
                    let Some(old) = &old else { break };
                    let pairs = self.cells(number, words).iter().zip(old.cells(number, old.words));
                    pairs.for_each(|(new, old)| new.store(old.load(Relaxed), Relaxed));
                    self.parents[number as usize].store(old.parent(number), Relaxed);
                }
                let cells = &self.states[batch.start as usize * words..batch.end as usize * words];
                let each = cells.chunks_exact(words).map(|it| it.iter().map(|it| it.load(Relaxed)));
                hashes.clear();
                hashes.extend(each.map(|state| self.prefetch(hash(state))));
                for (number, &hash) in batch.clone().zip(&hashes) {
                    let mut slot = self.home(hash);
                    // An exchange that fails costs as much as one that succeeds.
                    while self.slots[slot].load(Relaxed) != 0 || !self.publish(slot, hash, number) {
                        slot = (slot + 1) & (self.slots.len() - 1);
                    }
                }
            }
        });
    }
}
