//! Messages in transit, in one bucket for each tick to come.

use jeton_core::Transit;
use std::{any::Any, cell::Cell};

type Bucket<M> = Vec<Transit<M>>;

/// A calendar queue. Messages due at one tick leave in the order that they came.
pub(crate) struct Calendar<M> {
    /// The only bucket when every delay is 1.
    next: Bucket<M>,
    /// Otherwise a ring of buckets, as many as a power of two. An empty one owns no memory.
    ring: Vec<Bucket<M>>,
    occupied: Vec<u64>,
    /// Emptied buckets, so that the warmest memory is used again first.
    spares: Vec<Bucket<M>>,
    bytes: usize,
    next_memory_check: usize,
    /// Whether messages were thrown away for lack of memory, which ends the run.
    pub overflowed: bool,
}

thread_local! {
    /// This thread's last small calendar. Allocating buckets is a large part of a small run.
    static RETIRED: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

impl<M: 'static> Calendar<M> {
    const LARGEST_RETIRED: usize = 1 << 20;
    const FIRST_MEMORY_CHECK: usize = 128 << 20;
    const SMALLEST_BUCKET: usize = 8;

    pub fn new(longest_delay: u32) -> Self {
        let buckets = if longest_delay == 1 {
            0
        } else {
            (longest_delay as usize + 1).next_power_of_two().max(64)
        };
        let retired = RETIRED.take().and_then(|retired| retired.downcast::<Self>().ok());
        if let Some(retired) = retired.filter(|retired| retired.ring.len() == buckets) {
            return *retired;
        }
        Self {
            next: Vec::new(),
            ring: std::iter::repeat_with(Vec::new).take(buckets).collect(),
            occupied: vec![0; buckets / 64],
            spares: Vec::new(),
            bytes: 0,
            next_memory_check: Self::FIRST_MEMORY_CHECK,
            overflowed: false,
        }
    }

    /// Leaves its memory to this thread's next run, if it is small and empty.
    pub fn retire(self) {
        if self.bytes <= Self::LARGEST_RETIRED && self.next_tick(0).is_none() {
            RETIRED.set(Some(Box::new(self)));
        }
    }

    /// Whether every delay is 1.
    #[inline(always)]
    pub fn is_unit(&self) -> bool {
        self.ring.is_empty()
    }

    /// Adds a message for the next tick, when every delay is 1.
    #[inline(always)]
    pub fn push_next(&mut self, transit: Transit<M>) {
        if self.next.len() == self.next.capacity() {
            self.make_room(None);
        }
        push_within_capacity(&mut self.next, transit);
    }

    /// Adds a message for `tick`, when delays vary.
    #[inline(always)]
    pub fn push(&mut self, tick: u64, transit: Transit<M>) {
        let index = tick as usize & (self.ring.len() - 1);
        if self.ring[index].len() == self.ring[index].capacity() {
            self.make_room(Some(index));
        }
        push_within_capacity(&mut self.ring[index], transit);
    }

    #[inline(never)]
    fn make_room(&mut self, index: Option<usize>) {
        let bucket = index.map_or(&mut self.next, |index| &mut self.ring[index]);
        if let Some(index) = index.filter(|_| bucket.is_empty()) {
            self.occupied[index / 64] |= 1 << (index % 64);
            if let Some(spare) = self.spares.pop() {
                *bucket = spare;
                return;
            }
        }
        let more = bucket.capacity().max(Self::SMALLEST_BUCKET);
        self.bytes += more * size_of::<Transit<M>>();
        if self.bytes >= self.next_memory_check {
            self.next_memory_check = self.bytes + self.bytes / 4;
            self.overflowed |= jeton_topology::available_memory() < self.bytes as u64;
        }
        if !self.overflowed {
            bucket.reserve_exact(more);
        }
    }

    /// The first tick after `now` at which a message is due.
    #[inline]
    pub fn next_tick(&self, now: u64) -> Option<u64> {
        if self.is_unit() {
            return (!self.next.is_empty()).then_some(now + 1);
        }
        if let [low, high] = self.occupied[..] {
            // The default delays. A small run skips most ticks, and the loop below mispredicts.
            let ahead = (u128::from(high) << 64 | u128::from(low)).rotate_right((now + 1) as u32);
            return (ahead != 0).then(|| now + 1 + u64::from(ahead.trailing_zeros()));
        }
        let word = |tick: u64| self.occupied[(tick / 64) as usize & (self.occupied.len() - 1)];
        let mut tick = now + 1;
        for _ in 0..=self.occupied.len() {
            match word(tick) >> (tick % 64) {
                0 => tick = (tick | 63) + 1,
                bits => return Some(tick + u64::from(bits.trailing_zeros())),
            }
        }
        None
    }

    /// Exchanges the empty `batch` for the messages due at `tick`.
    #[inline]
    pub fn take(&mut self, tick: u64, batch: &mut Bucket<M>) {
        if self.is_unit() {
            return std::mem::swap(&mut self.next, batch);
        }
        let index = tick as usize & (self.ring.len() - 1);
        self.occupied[index / 64] &= !(1 << (index % 64));
        let spare = std::mem::replace(batch, std::mem::take(&mut self.ring[index]));
        if spare.capacity() > 0 {
            self.spares.push(spare);
        }
    }

    /// Every message in transit.
    pub fn iter(&self) -> impl Iterator<Item = &Transit<M>> {
        self.ring.iter().flatten().chain(&self.next)
    }
}

/// The test spares the hot path the code that grows a vector.
#[inline(always)]
fn push_within_capacity<T>(bucket: &mut Vec<T>, item: T) {
    if bucket.len() != bucket.capacity() {
        bucket.push(item);
    }
}
