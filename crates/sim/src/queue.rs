//! Everything that is due at some tick and is not a message.

use foldhash::HashMap;
use jeton_core::{EventKind, Timer};
use std::collections::BinaryHeap;

/// An event without what only the algorithm's types can hold. A message is named by its place in
/// the batch that is arriving.
pub type Pending = EventKind<usize, (), Timer>;

/// The application makes the call that it has planned.
pub const CALL: Pending = Pending::Request { request: () };

/// A tick, then a serial number that keeps the entries of one tick in order.
type Key = u128;

struct Entry {
    key: Key,
    node: usize,
    due: Pending,
}

/// The soonest entry is the greatest.
impl Ord for Entry {
    #[inline]
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        other.key.cmp(&self.key)
    }
}

impl PartialOrd for Entry {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Entry {}
impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

/// Timers, the application's calls, rounds and faults, soonest first.
#[derive(Default)]
pub struct EventQueue {
    /// A firing that was called off stays here for a while, but never on top.
    entries: BinaryHeap<Entry>,
    called_off: usize,
    armed: Armed,
    serial: u64,
}

type Armed = HashMap<(usize, Timer), Key>;

impl Entry {
    fn stands(&self, armed: &Armed) -> bool {
        match self.due {
            Pending::Timer { timer } => armed.get(&(self.node, timer)) == Some(&self.key),
            _ => true,
        }
    }
}

impl EventQueue {
    /// Makes something `due` at `node`, behind all that was added for that `tick`.
    pub fn add(&mut self, tick: u64, node: usize, due: Pending) -> Key {
        self.insert(Key::from(tick) << 64, node, due)
    }

    /// Makes something `due` at `node` between `tick` and the next.
    pub fn add_after(&mut self, tick: u64, node: usize, due: Pending) -> Key {
        self.insert(Key::from(tick) << 64 | 1 << 63, node, due)
    }

    fn insert(&mut self, time: Key, node: usize, due: Pending) -> Key {
        self.serial += 1;
        let key = time | Key::from(self.serial);
        self.entries.push(Entry { key, node, due });
        key
    }

    /// Arms `timer` for `tick` alone; false if it was armed already.
    pub fn arm(&mut self, tick: u64, node: usize, timer: Timer) -> bool {
        let key = self.add(tick, node, Pending::Timer { timer });
        self.armed.insert((node, timer), key).inspect(|&key| self.call_off(key)).is_none()
    }

    /// Disarms `timer`; false if it was not armed.
    pub fn disarm(&mut self, node: usize, timer: Timer) -> bool {
        self.armed.remove(&(node, timer)).inspect(|&key| self.call_off(key)).is_some()
    }

    /// Disarms every timer of `node`.
    pub fn disarm_all(&mut self, node: usize) {
        let armed: Vec<_> = self.armed.keys().filter(|it| it.0 == node).copied().collect();
        armed.into_iter().for_each(|(_, timer)| _ = self.disarm(node, timer));
    }

    fn call_off(&mut self, key: Key) {
        // A timer that is firing has left the heap already.
        if self.entries.peek().is_some_and(|soonest| soonest.key <= key) {
            self.called_off += 1;
            self.tidy();
        }
    }

    fn tidy(&mut self) {
        if 2 * self.called_off > self.entries.len() {
            self.entries.retain(|entry| entry.stands(&self.armed));
            self.called_off = 0;
        }
        while self.called_off > 0 && self.entries.peek().is_some_and(|top| !top.stands(&self.armed))
        {
            self.entries.pop();
            self.called_off -= 1;
        }
    }

    /// The tick of the soonest entry.
    #[inline]
    pub fn next_tick(&self) -> Option<u64> {
        self.entries.peek().map(|soonest| (soonest.key >> 64) as u64)
    }

    /// Takes the soonest entry, with its node. A timer stays armed until it is disarmed.
    pub fn pop(&mut self) -> Option<(usize, Pending)> {
        let Entry { node, due, .. } = self.entries.pop()?;
        self.tidy();
        Some((node, due))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use jeton_core::Rng;

    #[test]
    fn timers_fire_as_a_sorted_list_gives_them() {
        const TIMER: Timer = Timer::named("test");
        let (mut pending, mut rng, mut now) = (EventQueue::default(), Rng::new(0, "test"), 0);
        let mut list: Vec<(u64, usize)> = Vec::new();
        for _ in 0..20_000 {
            let node = rng.below(30) as usize;
            let was_armed = list.extract_if(.., |&mut (_, other)| other == node).count() > 0;
            if rng.chance(0.3) {
                assert_eq!(pending.disarm(node, TIMER), was_armed);
            } else {
                let tick = now + 1 + rng.below(50).pow(3);
                assert_eq!(pending.arm(tick, node, TIMER), !was_armed);
                list.insert(list.partition_point(|&(other, _)| other <= tick), (tick, node));
            }
            assert_eq!(pending.next_tick(), list.first().map(|&(tick, _)| tick));
            assert!(pending.entries.len() <= 2 * list.len() + 1);
            if rng.chance(0.2) && !list.is_empty() {
                let (tick, node) = list.remove(0);
                assert_eq!(pending.pop().map(|(node, _)| node), Some(node));
                assert!(pending.disarm(node, TIMER));
                now = tick;
            }
        }
    }
}
