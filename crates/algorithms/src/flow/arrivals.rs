//! Which message brought an item, so that `Stored` need not be taken on trust.
//!
//! Each `Stored` fills one cell with the numbers of its message, and an item that is consumed must be
//! found in a cell. The items of a check are numbers that little else has. So one that is in no
//! cell, and was seen in a message that was not stored, has waited outside the buffer. Of any other
//! item that is in no cell, nothing can be said: it may have travelled in disguise.

use crate::application::Numbering;
use jeton_core::Place;
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::fmt::{Debug, Write};

pub(super) type Numbers = SmallVec<[u64; 2]>;

/// The whole numbers in the debug text of `message`.
pub(super) fn numbers_in(message: &dyn Debug) -> Numbers {
    struct Scanner(Numbers, Option<u64>);
    impl Write for Scanner {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            for byte in text.bytes() {
                let number = self.1.take();
                if byte.is_ascii_digit() {
                    self.1 = Some(
                        number.unwrap_or(0).wrapping_mul(10).wrapping_add((byte - b'0').into()),
                    );
                } else if let Some(number) = number {
                    self.0.push(number);
                }
            }
            Ok(())
        }
    }
    let mut scanner = Scanner(Numbers::new(), None);
    _ = write!(scanner, "{message:?} ");
    scanner.0
}

/// How an item that is consumed came to the consumer.
pub(super) enum Route {
    ThroughBuffer,
    RoundBuffer,
    Unknown,
}

/// The numbers that the consumer's node has been seen to receive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Arrivals {
    /// One for each item in the buffer. A check sorts them, so that their order makes no new states.
    cells: VecDeque<Numbers>,
    /// The items of a check that came in steps which stored nothing, unless stored since, sorted.
    unstored: Vec<u64>,
    /// Whether the items have turned out to be those of a run, which any counter could be taken for.
    is_run: bool,
    /// Whether a run has missed an item. Each further miss would search the whole buffer in vain.
    has_given_up: bool,
    /// Whether the wrong cell may have been emptied: one has had several items, or an item no cell.
    is_ambiguous: bool,
}

impl Arrivals {
    fn is_distinct(&self, place: &Place, number: u64) -> bool {
        !self.is_run && Numbering::may_be_distinct(place, number)
    }

    /// A message with this `number` arrives at `place`.
    #[inline]
    pub fn receive(&mut self, place: &Place, number: u64) {
        if self.is_distinct(place, number)
            && let Err(at) = self.unstored.binary_search(&number)
        {
            self.unstored.insert(at, number);
        }
    }

    /// The message with these `numbers` is stored.
    pub fn store(&mut self, place: &Place, numbers: &Numbers) {
        let items: Numbers =
            numbers.iter().copied().filter(|&it| self.is_distinct(place, it)).collect();
        if items.is_empty() {
            return self.cells.push_back(numbers.clone());
        }
        self.unstored.retain(|item| !items.contains(item));
        self.is_ambiguous |= items.len() > 1;
        self.cells.insert(self.cells.partition_point(|other| *other < items), items);
    }

    /// Empties the cell of `item`, which is consumed at `place`.
    pub fn consume(&mut self, place: &Place, item: u64) -> Route {
        self.is_run |= !Numbering::may_be_distinct(place, item);
        let searched = if self.has_given_up { 0 } else { self.cells.len() };
        let cell = self.cells.iter().take(searched).position(|numbers| numbers.contains(&item));
        self.has_given_up = self.is_run && cell.is_none();
        self.cells.remove(cell.unwrap_or(0));
        match cell {
            Some(_) => Route::ThroughBuffer,
            None if self.is_run || self.is_ambiguous || !self.unstored.contains(&item) => {
                self.is_ambiguous = true;
                Route::Unknown
            }
            None => Route::RoundBuffer,
        }
    }
}
