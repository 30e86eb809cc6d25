//! Messages in transit, in one bucket for each tick to come.

use jeton_core::{Transit, network::End};
use std::{any::Any, cell::Cell};

pub(crate) type Bucket<M> = Vec<Transit<M>>;

/// A calendar queue. Messages due at one tick leave in the order that they came.
pub(crate) struct Calendar<M> {
    /// The only bucket when every delay is 1.
    next: Bucket<M>,
    /// Otherwise a ring of buckets, as many as a power of two.
    ring: Vec<Bucket<M>>,
    /// Large buckets that were emptied, so that the warmest memory is used again first.
    spares: Vec<Bucket<M>>,
    pub marks: Marks,
}

/// What a calendar knows without looking at a message.
pub(crate) struct Marks {
    /// A bit for each bucket of the ring that holds a message.
    occupied: Vec<u64>,
    bytes: usize,
    next_memory_check: usize,
    /// Whether messages were thrown away for lack of memory, which ends the run.
    pub overflowed: bool,
}

thread_local! {
    /// This thread's last small calendar. Allocating buckets is a large part of a small run.
    static RETIRED: Cell<Option<Box<dyn Any>>> = const { Cell::new(None) };
}

fn swap_retired(calendar: Option<Box<dyn Any>>) -> Option<Box<dyn Any>> {
    RETIRED.replace(calendar)
}

const LARGEST_RETIRED: usize = 1 << 20;
const FIRST_MEMORY_CHECK: usize = 128 << 20;
const SMALLEST_BUCKET: usize = 4;
/// A bucket for at most so many messages stays in the ring when it is empty.
const LARGEST_RESIDENT: usize = 16;

impl Marks {
    fn buckets(longest_delay: u32) -> usize {
        match longest_delay {
            1 => 0,
            _ => (longest_delay as usize + 1).next_power_of_two().max(64),
        }
    }

    fn new(buckets: usize) -> Self {
        let (occupied, next_memory_check) = (vec![0; buckets / 64], FIRST_MEMORY_CHECK);
        Self { occupied, bytes: 0, next_memory_check, overflowed: false }
    }

    /// Whether so many more `bytes` fit.
    fn grant(&mut self, bytes: usize) -> bool {
        self.bytes += bytes;
        if self.bytes >= self.next_memory_check {
            self.next_memory_check = self.bytes + self.bytes / 4;
            self.overflowed |= jeton_topology::available_memory() < self.bytes as u64;
        }
        !self.overflowed
    }

    #[inline(always)]
    fn next_tick(&self, now: u64) -> Option<u64> {
        let [low, high] = self.occupied[..] else { return self.search(now) };
        // The default delays. A small run skips most ticks, and a loop would mispredict.
        let ahead = (u128::from(high) << 64 | u128::from(low)).rotate_right((now + 1) as u32);
        (ahead != 0).then(|| now + 1 + u64::from(ahead.trailing_zeros()))
    }

    fn search(&self, now: u64) -> Option<u64> {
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
}

impl<M: 'static> Calendar<M> {
    /// An empty calendar, and an empty batch to [take](Self::take) messages into.
    pub fn new(longest_delay: u32) -> (Self, Bucket<M>) {
        let buckets = Marks::buckets(longest_delay);
        if let Some(retired) = swap_retired(None)
            && let Ok(retired) = retired.downcast::<(Self, Bucket<M>)>()
            && retired.0.ring.len() == buckets
        {
            return *retired;
        }
        (Self::with_buckets(buckets), Vec::new())
    }

    fn with_buckets(buckets: usize) -> Self {
        let ring = (0..buckets).map(|_| Vec::new()).collect();
        Self { next: Vec::new(), ring, spares: Vec::new(), marks: Marks::new(buckets) }
    }

    /// Leaves its memory to this thread's next run, if it is small and empty.
    pub fn retire(&mut self, mut batch: Bucket<M>) {
        let retired = std::mem::replace(self, Self::with_buckets(0));
        if retired.marks.bytes <= LARGEST_RETIRED && retired.next_tick(0).is_none() {
            batch.clear();
            swap_retired(Some(Box::new((retired, batch))));
        }
    }

    /// Whether every delay is 1.
    #[inline(always)]
    pub fn is_unit(&self) -> bool {
        self.ring.is_empty()
    }

    /// The bucket of the next tick, if every delay is 1 and it has room.
    #[inline(always)]
    pub fn next_with_room(&mut self) -> Option<&mut Bucket<M>> {
        (self.next.len() != self.next.capacity()).then_some(&mut self.next)
    }

    /// The bucket of `tick`, to add a message to. It has room, unless memory has run out.
    #[inline(always)]
    pub fn open(&mut self, tick: u64) -> &mut Bucket<M> {
        let index = tick as usize & self.ring.len().wrapping_sub(1);
        let mut bucket = &mut self.next;
        if let Some(of_tick) = self.ring.get_mut(index) {
            self.marks.occupied[index / 64] |= 1 << (index % 64);
            bucket = of_tick;
        }
        if bucket.len() == bucket.capacity() {
            Self::make_room(bucket, &mut self.spares, &mut self.marks);
        }
        bucket
    }

    #[cold]
    #[inline(never)]
    fn make_room(bucket: &mut Bucket<M>, spares: &mut Vec<Bucket<M>>, marks: &mut Marks) {
        if bucket.len() <= LARGEST_RESIDENT
            && let Some(mut spare) = spares.pop()
        {
            spare.append(bucket);
            *bucket = spare;
        } else {
            let more = bucket.capacity().max(SMALLEST_BUCKET);
            if marks.grant(more * size_of::<Transit<M>>()) {
                bucket.reserve_exact(more);
            }
        }
    }

    /// The first tick after `now` at which a message is due.
    #[inline(always)]
    pub fn next_tick(&self, now: u64) -> Option<u64> {
        if self.is_unit() {
            return (!self.next.is_empty()).then_some(now + 1);
        }
        self.marks.next_tick(now)
    }

    /// Exchanges the empty `batch` for the messages due at `tick`.
    #[inline(always)]
    pub fn take(&mut self, tick: u64, batch: &mut Bucket<M>) {
        if self.is_unit() {
            return std::mem::swap(&mut self.next, batch);
        }
        if batch.capacity() > LARGEST_RESIDENT {
            self.keep_spare(batch);
        }
        let index = tick as usize & (self.ring.len() - 1);
        self.marks.occupied[index / 64] &= !(1 << (index % 64));
        std::mem::swap(&mut self.ring[index], batch);
    }

    #[inline(never)]
    fn keep_spare(&mut self, empty: &mut Bucket<M>) {
        self.spares.push(std::mem::take(empty));
    }

    /// Shows `visit` every message in transit, a bucket at a time.
    pub fn for_each_bucket<'a>(&'a self, mut visit: impl FnMut(&'a [Transit<M>])) {
        for (index, mut word) in self.marks.occupied.iter().copied().enumerate() {
            while word != 0 {
                visit(&self.ring[64 * index + word.trailing_zeros() as usize]);
                word &= word - 1;
            }
        }
        visit(&self.next);
    }

    /// The messages after `now` whose ends are `wanted`, each with its tick and its place in that
    /// tick's bucket, in order of arrival.
    pub fn find(&self, now: u64, wanted: impl Fn(End) -> bool) -> Vec<(u64, usize, End)> {
        let mut found = Vec::new();
        for tick in now + 1..=now + self.ring.len().max(1) as u64 {
            let bucket = self
                .ring
                .get(tick as usize & self.ring.len().wrapping_sub(1))
                .unwrap_or(&self.next);
            let ends = bucket.iter().map(|it| it.to).enumerate();
            found.extend(ends.filter(|it| wanted(it.1)).map(|(index, to)| (tick, index, to)));
        }
        found
    }

    /// Takes out a message that [`find`](Self::find) gave.
    pub fn remove(&mut self, tick: u64, index: usize) -> Transit<M> {
        if self.is_unit() {
            return self.next.remove(index);
        }
        let at = tick as usize & (self.ring.len() - 1);
        self.marks.occupied[at / 64] &= !(u64::from(self.ring[at].len() == 1) << (at % 64));
        self.ring[at].remove(index)
    }
}

/// Adds `item` if there is room. Unlike `push`, it holds no code to grow the vector.
#[inline(always)]
pub(crate) fn push_within_capacity<T>(bucket: &mut Vec<T>, item: T) -> Option<&T> {
    let length = bucket.len();
    bucket.spare_capacity_mut().first_mut()?.write(item);
    // SAFETY: that item has just been written.
    unsafe { bucket.set_len(length + 1) };
    bucket.last()
}

#[cfg(test)]
mod tests {
    use super::*;
    use jeton_core::{Port, Rng, network::End};

    #[test]
    fn messages_leave_as_a_stable_sort_by_tick_gives_them() {
        for longest in [2, 63, 100, 5000] {
            let (mut calendar, mut batch) = Calendar::new(longest);
            let (mut rng, mut sent, mut left) = (Rng::new(0, "test"), Vec::new(), Vec::new());
            let mut now = 0;
            for round in 0.. {
                // Bursts among single messages move buckets between the ring and the spares.
                let count = if rng.chance(0.05) { 400 } else { 1 };
                for _ in (0..count).filter(|_| round < 1000) {
                    let (tick, message) = (now + 1 + rng.below(longest.into()), sent.len());
                    sent.push((tick, message));
                    calendar
                        .open(tick)
                        .push(Transit { to: End { node: 0, port: Port::NEXT }, message });
                }
                let Some(tick) = calendar.next_tick(now) else { break };
                calendar.take(tick, &mut batch);
                left.extend(batch.drain(..).map(|transit| (tick, transit.message)));
                now = tick;
            }
            sent.sort_by_key(|&(tick, _)| tick);
            assert_eq!(left, sent);
        }
    }
}
