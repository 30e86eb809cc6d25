//! Everything that is due at some tick and is not a message.

use foldhash::HashMap;
use jeton_core::{EventKind, Timer};
use std::collections::binary_heap::{BinaryHeap, PeekMut};

/// An event without what only the algorithm's types can hold. A message is named by its place in
/// the batch that is arriving.
pub type Pending = EventKind<usize, (), Timer>;

/// The application makes the call that it has planned.
pub const CALL: Pending = Pending::Request { request: () };

/// A tick, then a serial number that keeps the entries of one tick in order.
type Key = u128;

struct Entry {
    key: Key,
    node: u32,
    /// A timer is named by the number of its alarm, which keeps entries small.
    due: EventKind<(), (), u32>,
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
    /// The top entry is always due when it says. Below it, that of a timer may be early or void.
    entries: BinaryHeap<Entry>,
    /// The number of the alarm of each timer that a node has ever set.
    numbers: HashMap<(usize, Timer), u32>,
    alarms: Vec<Alarm>,
    /// How many entries of timers may be void, at most.
    void: usize,
    serial: u64,
}

/// A timer is often put off or disarmed before it fires. Its entry then stays where it is, and is
/// moved or dropped only when it comes to the top.
struct Alarm {
    timer: Timer,
    /// When it fires, if it is armed.
    due: Option<Key>,
    /// The key of its entry, if it has one, which is never later.
    queued: Option<Key>,
}

impl Entry {
    /// Takes the key under which it is now due. False if it is void.
    fn update(&mut self, alarms: &mut [Alarm]) -> bool {
        let EventKind::Timer { timer: number } = self.due else { return true };
        let alarm = &mut alarms[number as usize];
        if alarm.queued != Some(self.key) {
            return false;
        }
        alarm.queued = alarm.due;
        alarm.due.inspect(|&key| self.key = key).is_some()
    }
}

impl EventQueue {
    /// Void entries are swept out before they are half of all, give or take so many.
    const TOLERATED_VOID: usize = 256;

    /// Makes something `due` at `node`, behind all that was added for that `tick`.
    #[inline]
    pub fn add(&mut self, tick: u64, node: usize, due: Pending) -> Key {
        self.insert(Key::from(tick) << 64, node, due)
    }

    /// Makes something `due` at `node` between `tick` and the next.
    pub fn add_after(&mut self, tick: u64, node: usize, due: Pending) -> Key {
        self.insert(Key::from(tick) << 64 | 1 << 63, node, due)
    }

    #[inline]
    fn insert(&mut self, time: Key, node: usize, due: Pending) -> Key {
        let key = self.next_key(time);
        let due = due.map(drop, drop, |_| unreachable!("a timer is armed, not added"));
        self.entries.push(Entry { key, node: node as u32, due });
        key
    }

    fn next_key(&mut self, time: Key) -> Key {
        self.serial += 1;
        time | Key::from(self.serial)
    }

    /// Arms `timer` for `tick` alone; false if it was armed already.
    pub fn arm(&mut self, tick: u64, node: usize, timer: Timer) -> bool {
        let key = self.next_key(Key::from(tick) << 64);
        let number = self.numbers.get(&(node, timer)).copied().unwrap_or_else(|| {
            self.alarms.push(Alarm { timer, due: None, queued: None });
            *self.numbers.entry((node, timer)).or_insert(self.alarms.len() as u32 - 1)
        });
        let alarm = &mut self.alarms[number as usize];
        let (was_armed, queued) = (alarm.due.replace(key).is_some(), alarm.queued);
        if queued.is_none_or(|queued| key < queued) {
            alarm.queued = Some(key);
            self.entries.push(Entry {
                key,
                node: node as u32,
                due: EventKind::Timer { timer: number },
            });
            self.void += usize::from(queued.is_some());
        }
        self.changed(queued);
        !was_armed
    }

    /// Disarms `timer`; false if it was not armed.
    pub fn disarm(&mut self, node: usize, timer: Timer) -> bool {
        let Some(&number) = self.numbers.get(&(node, timer)) else { return false };
        let alarm = &mut self.alarms[number as usize];
        let (was_armed, queued) = (alarm.due.take().is_some(), alarm.queued);
        self.void += usize::from(was_armed);
        self.changed(queued);
        was_armed
    }

    /// Disarms every timer of `node`.
    pub fn disarm_all(&mut self, node: usize) {
        let armed: Vec<_> = self.numbers.keys().filter(|it| it.0 == node).copied().collect();
        armed.into_iter().for_each(|(_, timer)| _ = self.disarm(node, timer));
    }

    /// The timer that was `queued` under this key is no longer due then.
    fn changed(&mut self, queued: Option<Key>) {
        if 2 * self.void > self.entries.len() + Self::TOLERATED_VOID {
            let mut entries = std::mem::take(&mut self.entries).into_vec();
            entries.retain_mut(|entry| entry.update(&mut self.alarms));
            (self.entries, self.void) = (entries.into(), 0);
        } else if queued == self.entries.peek().map(|top| top.key) {
            self.tidy();
        }
    }

    /// Brings an entry to the top that is due when it says.
    fn tidy(&mut self) {
        while let Some(mut top) = self.entries.peek_mut()
            && matches!(top.due, EventKind::Timer { .. })
        {
            let key = top.key;
            if !top.update(&mut self.alarms) {
                PeekMut::pop(top);
            } else if top.key == key {
                return;
            }
        }
    }

    /// The tick of the soonest entry.
    #[inline]
    pub fn next_tick(&self) -> Option<u64> {
        self.entries.peek().map(|soonest| (soonest.key >> 64) as u64)
    }

    /// Takes the soonest entry, with its node. A timer stays armed until it is disarmed.
    #[inline]
    pub fn pop(&mut self) -> Option<(usize, Pending)> {
        let Entry { node, due, .. } = self.entries.pop()?;
        let timer = |number: u32| {
            let alarm = &mut self.alarms[number as usize];
            alarm.queued = None;
            alarm.timer
        };
        let due = due.map(|()| unreachable!("no message is queued"), drop, timer);
        self.tidy();
        Some((node as usize, due))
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
            assert!(pending.entries.len() <= 2 * (list.len() + 1) + EventQueue::TOLERATED_VOID);
            if rng.chance(0.2) && !list.is_empty() {
                let (tick, node) = list.remove(0);
                assert_eq!(pending.pop().map(|(node, _)| node), Some(node));
                assert!(pending.disarm(node, TIMER));
                now = tick;
            }
        }
    }
}
