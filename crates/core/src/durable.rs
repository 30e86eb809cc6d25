//! What a node keeps across a restart, as bytes.

use crate::{Result, Wire, refuse};
use serde::{Serialize, de::DeserializeOwned};
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

/// State that can be kept on disk: any [`Wire`] value.
pub trait Durable {
    /// It as bytes.
    fn save(&self) -> Vec<u8>;
    /// Becomes the value that was `saved`.
    fn load(&mut self, saved: &[u8]) -> Result<()>;
}

impl<T: Wire> Durable for T {
    fn save(&self) -> Vec<u8> {
        encode(self)
    }

    fn load(&mut self, saved: &[u8]) -> Result<()> {
        decode(saved).map(|value| *self = value)
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("durable state can be encoded")
}

fn decode<T: DeserializeOwned>(saved: &[u8]) -> Result<T> {
    match postcard::take_from_bytes(saved) {
        Ok((value, [])) => Ok(value),
        _ => refuse!("the saved state is no {}", std::any::type_name::<T>()),
    }
}

/// A list that changes only at its end, and knows what of it is not saved yet. It reads, compares
/// and prints as a slice. See [`Node::durable_log`](crate::Node::durable_log).
#[derive(Serialize)]
#[serde(transparent)]
pub struct DurableLog<T> {
    entries: Vec<T>,
    /// The first index that has changed since the last save, if any has.
    #[serde(skip)]
    changed_from: Option<usize>,
    /// Tells it from every other log, once it has been saved.
    #[serde(skip)]
    serial: Option<NonZeroU64>,
}

impl<T> DurableLog<T> {
    /// A new log may replace one that is saved, so all of it counts as changed.
    fn unsaved(entries: Vec<T>) -> Self {
        Self { entries, changed_from: Some(0), serial: None }
    }

    /// Adds `entry` at the end.
    pub fn push(&mut self, entry: T) {
        self.changed_from.get_or_insert(self.entries.len());
        self.entries.push(entry);
    }

    /// Keeps only the first `length` entries.
    pub fn truncate(&mut self, length: usize) {
        if length < self.entries.len() {
            self.changed_from = Some(length.min(self.changed_from.unwrap_or(length)));
            self.entries.truncate(length);
        }
    }
}

impl<T> Default for DurableLog<T> {
    fn default() -> Self {
        Self::unsaved(Vec::new())
    }
}

impl<T: Clone> Clone for DurableLog<T> {
    fn clone(&self) -> Self {
        Self::unsaved(self.entries.clone())
    }
}

impl<T> std::ops::Deref for DurableLog<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.entries
    }
}

impl<T: Eq> Eq for DurableLog<T> {}
impl<T: PartialEq> PartialEq for DurableLog<T> {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl<T: Hash> Hash for DurableLog<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.entries.hash(hasher);
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for DurableLog<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.entries.fmt(f)
    }
}

/// A [`DurableLog`] of any entries.
pub trait AnyLog {
    /// All of it.
    fn whole(&mut self) -> Vec<u8>;
    /// What has changed since the last save, if anything. `last_saved` remembers which log that
    /// save was of, since a node may put back one that it had moved aside.
    fn changes(&mut self, last_saved: &mut Option<NonZeroU64>) -> Option<Vec<u8>>;
    /// Makes the change that was `saved`.
    fn load(&mut self, saved: &[u8]) -> Result<()>;
}

impl<T: Wire> AnyLog for DurableLog<T> {
    fn whole(&mut self) -> Vec<u8> {
        self.changed_from = None;
        encode(&(0usize, &self.entries))
    }

    fn changes(&mut self, last_saved: &mut Option<NonZeroU64>) -> Option<Vec<u8>> {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        let next = || NonZeroU64::MIN.saturating_add(SERIALS.fetch_add(1, Ordering::Relaxed));
        let serial = *self.serial.get_or_insert_with(next);
        if last_saved.replace(serial).is_some_and(|last| last != serial) {
            return Some(self.whole());
        }
        let kept = self.changed_from.take()?;
        Some(encode(&(kept, &self.entries[kept..])))
    }

    fn load(&mut self, saved: &[u8]) -> Result<()> {
        let (kept, added): (usize, Vec<T>) = decode(saved)?;
        if kept > self.entries.len() {
            refuse!("the saved log has a gap before entry {kept}");
        }
        self.entries.truncate(kept);
        self.entries.extend(added);
        self.changed_from = None;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_changes_to_a_log_add_up_to_it_and_stay_small() {
        let mut rng = crate::Rng::new(0, "edits");
        let (mut log, mut copy, mut plain) =
            (DurableLog::default(), DurableLog::<u8>::default(), vec![]);
        let last = &mut None;
        for _ in 0..1000 {
            for _ in 0..rng.below(5) {
                if rng.chance(0.8) {
                    plain.push(rng.word() as u8);
                    log.push(plain[plain.len() - 1]);
                } else {
                    let length = (plain.len() + 1).saturating_sub(rng.below(4) as usize);
                    plain.truncate(length);
                    log.truncate(length);
                }
            }
            if let Some(change) = log.changes(last) {
                assert!(change.len() < 10);
                copy.load(&change).unwrap();
            }
            assert_eq!((&*copy, log.changes(last)), (&*plain, None));
        }
        assert!(plain.len() > 500);
    }

    #[test]
    fn a_log_that_replaces_another_is_saved() {
        let mut rng = crate::Rng::new(0, "replacements");
        let [mut log, mut aside, mut disk] = [(); 3].map(|()| DurableLog::<u8>::default());
        let mut last = None;
        for _ in 0..2000 {
            match rng.below(10) {
                0 => log = DurableLog::default(),
                1 => aside = std::mem::take(&mut log),
                2 => aside = log.clone(),
                3 => log = aside.clone(),
                4 => std::mem::swap(&mut log, &mut aside),
                5 => {
                    // A restart, after which there is nothing to write until something changes.
                    (log, aside, last) = Default::default();
                    log.load(&disk.whole()).unwrap();
                    if rng.chance(0.5) {
                        assert_eq!(log.changes(&mut last), None);
                    }
                    continue;
                }
                _ => log.push(rng.word() as u8),
            }
            log.changes(&mut last).into_iter().for_each(|change| disk.load(&change).unwrap());
            assert_eq!((log.changes(&mut last), &disk), (None, &log));
        }
    }
}
