//! Merging the logs of several nodes or ranks into one order that causality allows.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// When the first entry of a log may be taken.
pub enum Turn<K> {
    /// Now. Of several such entries the least key goes first, and then the first log.
    Ready(K),
    /// Not before `count` entries of `log` have been taken. It is then asked again.
    After {
        /// The log that holds its cause.
        log: usize,
        /// More than have been taken so far.
        count: u64,
    },
}

/// Logs of entries `T`, which may still be growing. Each entry comes out after the earlier ones
/// of its log and after its causes, in logarithmic time.
pub struct CausalMerge<T, K = ()> {
    logs: Vec<VecDeque<T>>,
    taken: Vec<u64>,
    /// A log that is not empty stands in exactly one of `unasked`, `ready` and `blocked`.
    unasked: Vec<usize>,
    ready: BinaryHeap<Reverse<(K, usize)>>,
    /// For each log, those that wait for it, each after the count that it needs.
    blocked: Vec<BinaryHeap<Reverse<(u64, usize)>>>,
}

impl<T, K: Ord> CausalMerge<T, K> {
    /// So many empty logs.
    pub fn new(logs: usize) -> Self {
        Self {
            logs: (0..logs).map(|_| VecDeque::new()).collect(),
            taken: vec![0; logs],
            unasked: Vec::new(),
            ready: BinaryHeap::new(),
            blocked: vec![BinaryHeap::new(); logs],
        }
    }

    /// Adds `entry` to the end of `log`.
    pub fn push(&mut self, log: usize, entry: T) {
        if self.logs[log].is_empty() {
            self.unasked.push(log);
        }
        self.logs[log].push_back(entry);
    }

    /// Takes the next entry, with its log, unless none is ready with a key up to `last`. `turn` is
    /// given a log, its first entry, and how many entries have been taken from each log.
    pub fn pop(
        &mut self,
        last: Option<K>,
        mut turn: impl FnMut(usize, &T, &[u64]) -> Turn<K>,
    ) -> Option<(usize, T)> {
        for asked in self.unasked.drain(..) {
            match turn(asked, &self.logs[asked][0], &self.taken) {
                Turn::Ready(key) => self.ready.push(Reverse((key, asked))),
                Turn::After { log, count } => self.blocked[log].push(Reverse((count, asked))),
            }
        }
        let Reverse((key, log)) = self.ready.peek()?;
        let log = last.is_none_or(|last| *key <= last).then_some(*log)?;
        self.ready.pop();
        let entry = self.logs[log].pop_front().expect("a ready log has an entry");
        self.taken[log] += 1;
        self.unasked.extend((!self.logs[log].is_empty()).then_some(log));
        while let Some(&Reverse((count, waiter))) = self.blocked[log].peek()
            && count <= self.taken[log]
        {
            self.blocked[log].pop();
            self.unasked.push(waiter);
        }
        Some((log, entry))
    }

    /// How many entries have been taken from `log`.
    pub fn taken(&self, log: usize) -> u64 {
        self.taken[log]
    }

    /// The first entry of each log that still has one.
    pub fn waiting(&self) -> impl Iterator<Item = &T> {
        self.logs.iter().filter_map(VecDeque::front)
    }
}

impl<K> Turn<K> {
    /// Ready with `key` once each log in `causes` has given up the count of entries beside it.
    pub fn after(causes: impl IntoIterator<Item = (usize, u64)>, taken: &[u64], key: K) -> Self {
        let missing = causes.into_iter().find(|&(log, count)| taken[log] < count);
        missing.map_or(Turn::Ready(key), |(log, count)| Turn::After { log, count })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    /// The slow definition: of the first entries whose cause is out, take the least.
    #[test]
    fn it_takes_the_least_entry_whose_causes_are_out() {
        const LOGS: usize = 5;
        let mut rng = Rng::new(0, "merge");
        let mut merge = CausalMerge::new(LOGS);
        let (mut logs, mut taken) = (vec![Vec::new(); LOGS], [0; LOGS]);
        for _ in 0..5000 {
            let [log, other] = [0; 2].map(|_| rng.below(LOGS as u64) as usize);
            let entry = (rng.below(20), (other, rng.below(logs[other].len() as u64 + 1)));
            logs[log].push(entry);
            merge.push(log, entry);
            for _ in 0..rng.below(3) {
                let last = rng.below(30);
                let heads = (0..LOGS).filter_map(|log| Some((*logs[log].get(taken[log])?, log)));
                let expected = heads
                    .filter(|&((key, (of, count)), _)| key <= last && count <= taken[of] as u64)
                    .min_by_key(|&((key, _), log)| (key, log));
                let turn = |_, &(key, cause): &_, taken: &[u64]| Turn::after([cause], taken, key);
                assert_eq!(merge.pop(Some(last), turn), expected.map(|(entry, log)| (log, entry)));
                expected.iter().for_each(|&(_, log)| taken[log] += 1);
            }
        }
        assert!(taken.iter().sum::<usize>() > 1000);
    }
}
