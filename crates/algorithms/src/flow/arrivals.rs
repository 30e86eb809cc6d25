//! Which message brought an item, so that `Stored` need not be taken on trust.
//!
//! The items of a check are numbers that little else has, so they can be spotted in a message. An
//! item may arrive and be thrown away, if it comes again. But one that was seen only in messages
//! that were not stored, and is consumed all the same, has waited outside the buffer.

use crate::application::Numbering;
use jeton_core::Place;
use std::fmt::Debug;

/// The items that the consumer's node has been seen to receive. Its lists are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Arrivals {
    /// In steps that stored something, less those consumed since.
    stored: Vec<u64>,
    /// In other steps, unless stored since.
    unstored: Vec<u64>,
    /// Whether the items have turned out to be those of a run, which any counter could be taken for.
    is_given_up: bool,
}

impl Arrivals {
    /// Notes and returns the items in a `message` that arrives at `place`.
    pub fn receive(&mut self, place: &Place, message: &dyn Debug) -> Vec<u64> {
        if self.is_given_up {
            return Vec::new();
        }
        let text = format!("{message:?}");
        let numbers = text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
        let items = Vec::from_iter(numbers.filter(|&it| Numbering::may_be_distinct(place, it)));
        self.unstored.extend(&items);
        self.unstored.sort_unstable();
        self.unstored.dedup();
        items
    }

    /// The message with these `items` is stored, in a buffer of so many `cells`.
    #[inline]
    pub fn store(&mut self, items: Vec<u64>, cells: u32) {
        for item in items {
            self.unstored.retain(|&other| other != item);
            // A number that only looks like an item is never consumed, and must not pile up.
            if self.stored.iter().filter(|&&other| other == item).count() < cells as usize {
                self.stored.insert(self.stored.partition_point(|&other| other < item), item);
            }
        }
    }

    /// Whether `item`, which is consumed at `place`, may have come through the buffer.
    #[inline]
    pub fn consume(&mut self, place: &Place, item: u64) -> bool {
        if !Numbering::may_be_distinct(place, item) {
            *self = Self { is_given_up: true, ..Self::default() };
        }
        let was_stored = self.stored.binary_search(&item).map(|at| self.stored.remove(at)).is_ok();
        was_stored || !self.unstored.contains(&item)
    }
}
