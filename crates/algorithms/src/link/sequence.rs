//! The two ends of one direction of a link: numbering, cumulative acknowledgement and resending.
//!
//! They send nothing themselves, so the checked layers and a real transport share them.

use serde::Serialize;
use std::collections::{BTreeMap, VecDeque};

/// The sending end: numbers messages from 0, and keeps each until it is acknowledged.
///
/// ```
/// use jeton_algorithms::link::{Incoming, Outgoing};
///
/// let (mut outgoing, mut incoming) = (Outgoing::default(), Incoming::default());
/// let (_lost, second) = (outgoing.push("a"), outgoing.push("b"));
/// assert_eq!(incoming.accept(second, "b"), None);
/// let (first, &message) = outgoing.unacknowledged().next().unwrap();
/// assert_eq!(incoming.accept(first, message), Some("a"));
/// assert_eq!(incoming.release(), Some("b"));
/// outgoing.acknowledge(incoming.received());
/// assert!(outgoing.is_settled());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Outgoing<M> {
    acknowledged: u64,
    kept: VecDeque<M>,
}

impl<M> Default for Outgoing<M> {
    fn default() -> Self {
        Self { acknowledged: 0, kept: VecDeque::new() }
    }
}

impl<M> Outgoing<M> {
    /// Keeps `message`, and returns the number to send it under.
    #[inline]
    pub fn push(&mut self, message: M) -> u64 {
        self.kept.push_back(message);
        self.sent() - 1
    }

    /// How many messages have been numbered.
    pub fn sent(&self) -> u64 {
        self.acknowledged + self.kept.len() as u64
    }

    /// Whether it is known to have them all.
    pub fn is_settled(&self) -> bool {
        self.kept.is_empty()
    }

    /// Forgets the first `received` messages; false if that is no news. A count above
    /// [`sent`](Self::sent) cannot be true, and is ignored too.
    pub fn acknowledge(&mut self, received: u64) -> bool {
        let is_news = self.acknowledged < received && received <= self.sent();
        if is_news {
            self.kept.drain(..(received - self.acknowledged) as usize);
            self.acknowledged = received;
        }
        is_news
    }

    /// What to send again after a silence or a reconnection, with its numbers, oldest first.
    pub fn unacknowledged(&self) -> impl Iterator<Item = (u64, &M)> {
        self.since(0)
    }

    /// The unacknowledged messages from number `first` on.
    pub fn since(&self, first: u64) -> impl Iterator<Item = (u64, &M)> {
        let first = first.clamp(self.acknowledged, self.sent());
        (first..).zip(self.kept.range((first - self.acknowledged) as usize..))
    }
}

/// The receiving end: gives each message once, in the order of the numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Incoming<M> {
    received: u64,
    early: BTreeMap<u64, M>,
}

impl<M> Default for Incoming<M> {
    fn default() -> Self {
        Self { received: 0, early: BTreeMap::new() }
    }
}

impl<M> Incoming<M> {
    /// Returns `message` if it is the next in order; then call [`release`](Self::release) until
    /// that gives nothing. An early message is held, and a repeated one dropped.
    #[inline]
    pub fn accept(&mut self, number: u64, message: M) -> Option<M> {
        if number == self.received {
            self.received += 1;
            return Some(message);
        }
        if number > self.received {
            self.early.insert(number, message);
        }
        None
    }

    /// The next message in order, if it came early.
    #[inline]
    pub fn release(&mut self) -> Option<M> {
        let message = self.early.remove(&self.received)?;
        self.received += 1;
        Some(message)
    }

    /// How many messages it has given: the cumulative acknowledgement.
    pub fn received(&self) -> u64 {
        self.received
    }
}
