//! Judging linearizability as a history unfolds, where no two writes have the same value.
//!
//! Call a value *settled* once its write, or a read of it, has returned. A value A must precede B
//! if A was settled before the write of B, or some read of B, was called. The history is
//! linearizable exactly if no two values must each precede the other (Gibbons and Korach 1997). So
//! a read may return any value that has been written, unless that must precede another which was
//! settled before the read was called: such a value is *overwritten* for that read.
//!
//! The only clock needed is the number of values settled. A value is forgotten once it is
//! overwritten for every read, open or to come, so an operation costs time in the number of open
//! ones and not in the length of the history.

use serde::Serialize;
use std::collections::VecDeque;

/// All that later reads depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct History {
    /// In the order settled. Every time and index below counts from its front.
    settled: VecDeque<u64>,
    /// The writes that are not settled, by value. One whose client died may still take effect.
    writes: Vec<Write>,
    /// The open reads, by client.
    reads: Vec<Read>,
    /// What is overwritten for a read that is called now.
    overwritten: Overwritten,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
struct Write {
    value: u64,
    called: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
struct Read {
    client: usize,
    called: usize,
    overwritten: Overwritten,
}

/// A set of settled values, by index: all below some index, but at most one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Overwritten {
    below: usize,
    except: Option<usize>,
}

impl Overwritten {
    fn contains(self, index: usize) -> bool {
        index < self.below && Some(index) != self.except
    }

    /// Adds what must precede the value at `index`, given an operation on it `called` at that time.
    fn add(&mut self, index: usize, called: usize) {
        let added = Self { below: called, except: Some(index) };
        let (larger, smaller) = if called > self.below { (added, *self) } else { (*self, added) };
        *self = match larger.except.filter(|&it| it < larger.below && !smaller.contains(it)) {
            Some(last) if last + 1 == larger.below => Self { below: last, except: None },
            except => Self { except, ..larger },
        };
    }

    /// Follows the removal of index 0, which it contains.
    fn shift(&mut self) {
        *self = Self { below: self.below - 1, except: self.except.map(|index| index - 1) };
    }
}

/// A register starts at 0.
impl Default for History {
    fn default() -> Self {
        let (writes, reads, overwritten) = Default::default();
        Self { settled: VecDeque::from([0]), writes, reads, overwritten }
    }
}

impl History {
    pub fn call_write(&mut self, value: u64) {
        let place = self.writes.partition_point(|write| write.value < value);
        self.writes.insert(place, Write { value, called: self.settled.len() });
    }

    pub fn call_read(&mut self, client: usize) {
        let read = Read { client, called: self.settled.len(), overwritten: self.overwritten };
        self.reads.insert(self.reads.partition_point(|read| read.client < client), read);
    }

    pub fn return_write(&mut self, value: u64) {
        self.settle(value);
        self.forget();
    }

    /// False if the open read of `client` cannot return `value`.
    pub fn return_read(&mut self, client: usize, value: u64) -> bool {
        let Some(read) = self.take_read(client) else { return false };
        self.settle(value);
        let found = self.settled.iter().rposition(|&settled| settled == value);
        let Some(index) = found.filter(|&index| !read.overwritten.contains(index)) else {
            return false;
        };
        self.overwritten.add(index, read.called);
        for other in self.reads.iter_mut().filter(|other| index < other.called) {
            other.overwritten.add(index, read.called);
        }
        self.forget();
        true
    }

    /// The open read of `client`, if any, will never return.
    pub fn abandon_read(&mut self, client: usize) {
        self.take_read(client);
        self.forget();
    }

    fn take_read(&mut self, client: usize) -> Option<Read> {
        let index = self.reads.binary_search_by_key(&client, |read| read.client).ok()?;
        Some(self.reads.remove(index))
    }

    fn settle(&mut self, value: u64) {
        if let Ok(index) = self.writes.binary_search_by_key(&value, |write| write.value) {
            self.overwritten.add(self.settled.len(), self.writes.remove(index).called);
            self.settled.push_back(value);
        }
    }

    fn forget(&mut self) {
        while self.overwritten.contains(0) && self.reads.iter().all(|it| it.overwritten.contains(0))
        {
            self.settled.pop_front();
            self.overwritten.shift();
            self.writes.iter_mut().for_each(|write| write.called = write.called.saturating_sub(1));
            for read in &mut self.reads {
                read.called -= 1;
                read.overwritten.shift();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::History;
    use jeton_core::Rng;

    #[derive(Clone, Copy)]
    struct Operation {
        is_write: bool,
        value: u64,
        called: usize,
        returned: Option<usize>,
    }

    /// The definition: some order of the operations fits both real time and a single register.
    fn is_linearizable(left: &[Operation], register: u64) -> bool {
        let may_be_next = |(index, next): (usize, &Operation)| {
            left.iter().all(|other| other.returned.is_none_or(|time| time > next.called))
                && (next.is_write || next.value == register)
                && is_linearizable(&[&left[..index], &left[index + 1..]].concat(), next.value)
        };
        left.iter().all(|it| it.returned.is_none()) || left.iter().enumerate().any(may_be_next)
    }

    #[test]
    fn it_allows_exactly_the_reads_that_the_definition_does() {
        let (mut rng, mut verdicts) = (Rng::new(0, "histories"), [0; 2]);
        for _ in 0..1500 {
            let (mut history, mut all) = (History::default(), Vec::<Operation>::new());
            let (mut open, mut written) = ([None::<Operation>; 4], 0);
            for time in 0..22 {
                let client = rng.below(4) as usize;
                let Some(operation) = open[client].take() else {
                    let is_write = rng.chance(0.5);
                    written += u64::from(is_write);
                    if is_write {
                        history.call_write(written)
                    } else {
                        history.call_read(client)
                    }
                    let call = Operation { is_write, value: written, called: time, returned: None };
                    all.extend(is_write.then_some(call));
                    open[client] = Some(call);
                    continue;
                };
                if rng.chance(0.1) {
                    history.abandon_read(client);
                } else if operation.is_write {
                    history.return_write(operation.value);
                    all.iter_mut().find(|it| it.called == operation.called).unwrap().returned =
                        Some(time);
                } else {
                    let read = |value| Operation { value, returned: Some(time), ..operation };
                    let allowed = Vec::from_iter((0..=written + 1).filter(|&value| {
                        let expected = is_linearizable(&[&all[..], &[read(value)]].concat(), 0);
                        assert_eq!(history.clone().return_read(client, value), expected);
                        verdicts[usize::from(expected)] += 1;
                        expected
                    }));
                    let value = allowed[rng.below(allowed.len() as u64) as usize];
                    history.return_read(client, value);
                    all.push(read(value));
                }
            }
        }
        assert!(verdicts.iter().all(|&count| count > 5000), "{verdicts:?}");
    }

    #[test]
    fn it_forgets_what_no_read_can_return() {
        let mut history = History::default();
        for value in 1..1000 {
            history.call_read(0);
            history.call_write(value);
            history.return_write(value);
            assert!(history.return_read(0, value - 1));
            assert_eq!(history.settled, [value]);
        }
    }
}
