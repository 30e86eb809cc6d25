//! Judging the invariants of each state. Most states share their nodes and outputs with one that
//! has just been judged, and differ only in their links, so those are not asked about again.

use crate::budget::Flow;
use crate::store::{Layout, Store, hash};
use crate::table::Shared;
use std::ops::Range;

#[derive(Default)]
pub struct Invariants {
    /// How many bits the layout had, and those of them that belong to no link.
    bits: usize,
    mask: Vec<u64>,
    /// By hash, masked states that passed without their links being read.
    passed: Vec<u64>,
    is_taken: Vec<bool>,
    packed: Vec<u64>,
    key: Vec<u64>,
    state: Vec<u32>,
}

impl Invariants {
    const FEWEST_SLOTS: usize = 1 << 8;
    const MOST_SLOTS: usize = 1 << 17;

    /// Judges the states of `batch`, and keeps the number of each in `current` meanwhile.
    pub fn judge(
        &mut self,
        shared: &Shared,
        (layout, store): (&Layout, &Store),
        batch: Range<u32>,
        current: &mut u32,
    ) -> Flow {
        let (words, slots) = (store.words, (store.numbers() / 2).next_power_of_two());
        let slots = slots.clamp(Self::FEWEST_SLOTS, Self::MOST_SLOTS);
        if (self.bits, self.is_taken.len(), self.mask.len()) != (layout.holders.len(), slots, words)
        {
            (self.bits, self.mask, self.packed) =
                (layout.holders.len(), vec![0; words], vec![0; words]);
            for (place, &(field, _)) in layout.holders.iter().enumerate() {
                self.mask[place / 64] |=
                    u64::from(!shared.fields.links().contains(&(field as usize))) << (place % 64);
            }
            (self.passed, self.is_taken) = (vec![0; words * slots], vec![false; slots]);
        }
        shared.asking(|asker| {
            for number in batch {
                store.read(number, &mut self.packed);
                self.key.clear();
                self.key.extend(self.packed.iter().zip(&self.mask).map(|(word, mask)| word & mask));
                let slot = hash(&self.key) as usize & (slots - 1);
                let known = &mut self.passed[slot * words..][..words];
                if !self.is_taken[slot] || known.iter().zip(&self.key).any(|(a, b)| a != b) {
                    *current = number;
                    layout.unpack(&self.packed, &mut self.state);
                    self.is_taken[slot] = !asker.judge(&self.state)?;
                    known.copy_from_slice(&self.key);
                }
            }
            Ok(())
        })
    }
}
