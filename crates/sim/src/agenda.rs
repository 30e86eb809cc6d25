//! Everything that is due at some tick and is not a message.

use foldhash::HashMap;
use jeton_core::Timer;
use std::collections::BTreeMap;

/// What is due at a node.
pub(crate) enum Due<R> {
    Timer(Timer),
    Call(R),
    Crash,
}

/// A tick, and a serial number that keeps the entries of one tick in order.
type Key = (u64, u64);

/// Timers, the application's calls and crashes, soonest first.
pub(crate) struct Agenda<R> {
    entries: BTreeMap<Key, (usize, Due<R>)>,
    armed: HashMap<(usize, Timer), Key>,
    serial: u64,
}

impl<R> Agenda<R> {
    pub fn new() -> Self {
        Self { entries: BTreeMap::new(), armed: HashMap::default(), serial: 0 }
    }

    pub fn add(&mut self, tick: u64, node: usize, due: Due<R>) -> Key {
        self.serial += 1;
        self.entries.insert((tick, self.serial), (node, due));
        (tick, self.serial)
    }

    /// Arms `timer` for `tick` alone; false if it was armed already.
    pub fn arm(&mut self, tick: u64, node: usize, timer: Timer) -> bool {
        let key = self.add(tick, node, Due::Timer(timer));
        let earlier = self.armed.insert((node, timer), key);
        earlier.inspect(|key| drop(self.entries.remove(key))).is_none()
    }

    /// Disarms `timer`; false if it was not armed.
    pub fn disarm(&mut self, node: usize, timer: Timer) -> bool {
        self.armed.remove(&(node, timer)).inspect(|key| drop(self.entries.remove(key))).is_some()
    }

    #[inline]
    pub fn next_tick(&self) -> Option<u64> {
        self.entries.first_key_value().map(|(&(tick, _), _)| tick)
    }

    pub fn pop(&mut self) -> Option<(usize, Due<R>)> {
        self.entries.pop_first().map(|(_, entry)| entry)
    }
}
