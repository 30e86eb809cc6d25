//! The hot loop of a full search, which never unpacks a state. A move reads the bits of one node
//! and one link and flips a few, so it is one look-up, and one more for each message sent.
//!
//! It only remembers what the [`Walker`] answers, and leaves every unusual state to the
//! [`Expander`](crate::expander::Expander).

use super::layout::{Bit, Layout};
use super::store::{Pen, Store, mix};
use crate::model::Write;
use crate::options::{Flow, Stop};
use crate::walker::{Hop, Walker};
use hashbrown::HashTable;
use std::ops::Range;

/// What expanding a batch works with.
pub struct Bench<'a, 'w> {
    pub walker: &'a mut Walker<'w>,
    pub layout: &'a Layout,
    pub store: &'a Store,
    pub wanted: &'a mut Vec<Bit>,
    /// The states that are at rest, break a property or wait for silence.
    pub unusual: &'a mut Vec<u32>,
}

/// A [`Packed`] of any width.
pub trait Sprinter: Send {
    fn words(&self) -> usize;
    /// Stores the successors of the usual states of `batch`, and counts the transitions.
    fn expand(&mut self, bench: Bench, batch: Range<u32>, pen: &mut Pen) -> Flow<u64>;
    /// Shows `visit` each edge from the usual states of `batch`: its source, step and target.
    fn edges(
        &mut self,
        bench: Bench,
        batch: Range<u32>,
        visit: &mut dyn FnMut(u32, u32, u32),
    ) -> Flow;
}

/// The hot loop for states of so many words, unless they are too wide to gain from one.
pub fn sprinter(words: usize) -> Option<Box<dyn Sprinter>> {
    Some(match words {
        1 => Box::new(Packed::<1>::default()),
        2 => Box::new(Packed::<2>::default()),
        3 => Box::new(Packed::<3>::default()),
        4 => Box::new(Packed::<4>::default()),
        6 => Box::new(Packed::<6>::default()),
        8 => Box::new(Packed::<8>::default()),
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct Bits<const W: usize>([u64; W]);

impl<const W: usize> Bits<W> {
    const NONE: Self = Self([0; W]);

    #[inline(always)]
    fn with(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| combine(self.0[index], other.0[index])))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self.with(other, |a, b| a & b)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self.with(other, |a, b| a ^ b)
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        self.xor(other).0.iter().fold(0, |any, word| any | word) == 0
    }

    /// The place of the lowest set bit, found without a branch on which word holds it.
    #[inline(always)]
    fn lowest(self) -> Option<usize> {
        let (mut word, mut base) = (0, 0);
        for (index, &candidate) in self.0.iter().enumerate().rev() {
            (word, base) = std::hint::select_unpredictable(
                candidate != 0,
                (candidate, 64 * index),
                (word, base),
            );
        }
        (word != 0).then(|| base + word.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn hash(self, seed: u32) -> u64 {
        self.0.iter().fold(u64::from(seed) << 29, |hash, word| mix(hash ^ word))
    }
}

/// A link that holds a message, or a node with moves of its own.
#[derive(Clone, Copy)]
struct Source<const W: usize> {
    /// The bits that show that there is one.
    shown_by: Bits<W>,
    /// The bits that its moves depend on.
    reads: Bits<W>,
}

/// One move of a source.
#[derive(Clone)]
struct Leap<const W: usize> {
    /// What it changes in the node and the link that it reads.
    flips: Bits<W>,
    writes: Range<u32>,
    step: u32,
}

/// The moves of a source whose bits are `key`.
struct Moves<const W: usize> {
    key: Bits<W>,
    leaps: Range<u32>,
    is_due: bool,
    is_unusual: bool,
}

/// What a write changes in a field whose bits are `key`; `None` if the monitor objects.
struct Change<const W: usize> {
    key: Bits<W>,
    write: Write,
    flips: Option<Bits<W>>,
}

struct Successor<const W: usize> {
    state: Bits<W>,
    hash: u64,
    parent: u32,
    step: u32,
}

#[derive(Default)]
struct Packed<const W: usize> {
    /// By place.
    sources: Vec<Source<W>>,
    /// The bits of each field, then those that show any source.
    masks: Vec<Bits<W>>,
    moves: HashTable<Moves<W>>,
    leaps: Vec<Leap<W>>,
    changes: HashTable<Change<W>>,
    successors: Vec<Successor<W>>,
}

impl<const W: usize> Packed<W> {
    /// Takes in the bits that the layout has gained. Keys stay valid: those bits were zero.
    fn follow(&mut self, Bench { walker, layout, .. }: &Bench) {
        let fields = &walker.shared.fields;
        let single = |place: usize| {
            Bits(std::array::from_fn(|word| u64::from(word == place / 64) << (place % 64)))
        };
        self.masks = vec![Bits::NONE; fields.count() + 1];
        for (place, &(field, bit)) in layout.holders.iter().enumerate() {
            let field = field as usize;
            let is_source = fields.links().contains(&field) || field < fields.nodes && bit == 0;
            for mask in [field].into_iter().chain(is_source.then_some(fields.count())) {
                self.masks[mask] = self.masks[mask].xor(single(place));
            }
        }
        let source = |(place, &(field, _)): (usize, &Bit)| {
            let (field, own) = (field as usize, self.masks[field as usize]);
            if fields.links().contains(&field) {
                Source { shown_by: own, reads: own.xor(self.masks[fields.link(field).receiver]) }
            } else {
                Source { shown_by: single(place), reads: own }
            }
        };
        self.sources = layout.holders.iter().enumerate().map(source).collect();
    }

    #[cold]
    fn learn_moves(&mut self, bench: &mut Bench, place: usize, key: Bits<W>) -> Flow {
        let Bench { walker, layout, wanted, .. } = bench;
        let (fields, field) = (&walker.shared.fields, layout.holders[place].0 as usize);
        let node = if field < fields.nodes { field } else { fields.link(field).receiver };
        let (local, value) = (layout.get(&key.0, node), layout.get(&key.0, field));
        let (mut hops, mut is_unusual) = (Vec::new(), false);
        if field == node {
            let depends_on_links = |_| {
                is_unusual = true;
                true
            };
            walker.own_hops(node, local, depends_on_links, &mut hops)?;
        } else {
            walker.deliveries((node, local), (field, value), &mut hops)?;
        }
        let first = self.leaps.len() as u32;
        for &hop in &hops {
            let jump = &walker.jumps[hop.jump().expect("no fault was asked for") as usize];
            let mut flips = Bits::NONE;
            layout.flip(&mut flips.0, node, local ^ jump.to, wanted);
            if let Hop::Deliver { rest, .. } = hop {
                layout.flip(&mut flips.0, field, value ^ rest, wanted);
            }
            is_unusual |= jump.fails;
            self.leaps.push(Leap { flips, writes: jump.writes.clone(), step: jump.step });
        }
        if !wanted.is_empty() {
            return Err(Stop::Narrow);
        }
        let (leaps, is_due) = (first..self.leaps.len() as u32, hops.iter().any(|hop| hop.is_due()));
        let moves = Moves { key, leaps, is_due, is_unusual };
        self.moves.insert_unique(key.hash(0), moves, |moves| moves.key.hash(0));
        Ok(())
    }

    #[cold]
    fn learn_change(
        changes: &mut HashTable<Change<W>>,
        bench: &mut Bench,
        write: Write,
        key: Bits<W>,
    ) -> Flow<Option<Bits<W>>> {
        let before = bench.layout.get(&key.0, write.field as usize);
        let flips = bench.walker.written(write, before).map(|after| {
            let mut flips = Bits::NONE;
            bench.layout.flip(&mut flips.0, write.field as usize, before ^ after, bench.wanted);
            flips
        });
        if !bench.wanted.is_empty() {
            return Err(Stop::Narrow);
        }
        let hash = |change: &Change<W>| change.key.hash(change.write.letter);
        changes.insert_unique(key.hash(write.letter), Change { key, write, flips }, hash);
        Ok(flips)
    }

    /// Lists the successors of a state, and says whether it is a usual one.
    #[inline(always)]
    fn list(&mut self, bench: &mut Bench, parent: u32) -> Flow<bool> {
        let mut state = Bits::NONE;
        bench.store.read(parent, &mut state.0);
        let (mut waiting, mut is_due) = (state.and(self.masks[self.masks.len() - 1]), false);
        while let Some(place) = waiting.lowest() {
            let Source { shown_by, reads } = self.sources[place];
            let key = state.and(reads);
            let Some(moves) = self.moves.find(key.hash(0), |moves| moves.key.equals(key)) else {
                self.learn_moves(bench, place, key)?;
                continue;
            };
            waiting = waiting.with(shown_by, |bits, done| bits & !done);
            is_due |= moves.is_due;
            if moves.is_unusual {
                return Ok(false);
            }
            for leap in moves.leaps.clone() {
                let leap = &self.leaps[leap as usize];
                let mut next = state.xor(leap.flips);
                for write in leap.writes.clone() {
                    let write = bench.walker.writes[write as usize];
                    let key = next.and(self.masks[write.field as usize]);
                    let is_it =
                        |change: &Change<W>| change.key.equals(key) & (change.write == write);
                    let flips = match self.changes.find(key.hash(write.letter), is_it) {
                        Some(change) => change.flips,
                        None => Self::learn_change(&mut self.changes, bench, write, key)?,
                    };
                    let Some(flips) = flips else { return Ok(false) };
                    next = next.xor(flips);
                }
                let hash = bench.store.hash(&next.0);
                self.successors.push(Successor { state: next, hash, parent, step: leap.step });
            }
        }
        Ok(is_due)
    }

    /// Lists a whole batch before any successor is looked up, so that their slots arrive meanwhile.
    fn list_batch(&mut self, bench: &mut Bench, batch: Range<u32>) -> Flow {
        if self.masks.is_empty() || self.sources.len() != bench.layout.holders.len() {
            self.follow(bench);
        }
        self.successors.clear();
        for number in batch {
            let listed = self.successors.len();
            if !self.list(bench, number)? {
                self.successors.truncate(listed);
                bench.unusual.push(number);
            }
        }
        Ok(())
    }
}

impl<const W: usize> Sprinter for Packed<W> {
    fn words(&self) -> usize {
        W
    }

    fn expand(&mut self, mut bench: Bench, batch: Range<u32>, pen: &mut Pen) -> Flow<u64> {
        self.list_batch(&mut bench, batch)?;
        for next in &self.successors {
            bench.store.insert(&next.state.0, next.hash, next.parent, pen)?;
        }
        Ok(self.successors.len() as u64)
    }

    fn edges(
        &mut self,
        mut bench: Bench,
        batch: Range<u32>,
        visit: &mut dyn FnMut(u32, u32, u32),
    ) -> Flow {
        self.list_batch(&mut bench, batch)?;
        for next in &self.successors {
            let target = bench.store.find(&next.state.0, next.hash);
            visit(next.parent, next.step, target.expect("the search has stored every successor"));
        }
        Ok(())
    }
}
