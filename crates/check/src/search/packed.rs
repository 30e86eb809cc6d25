//! The hot loop, which never unpacks a state. It leaves every unusual state to the
//! [`Expander`](super::expander::Expander).
//!
//! A batch goes through it in stages: find the sources of moves, look up their moves, make the
//! writes, store the results. Each stage is a flat loop whose branches are easy to predict, so the
//! processor overlaps the cache misses of many turns.

use super::packed_tables::{Change, DUE, Moves, ORDERED, Source, Tables, UNUSUAL, Workspace};
use crate::budget::Flow;
use crate::store::Bits;
use crate::store::{self, IdAllocator};
use std::ops::Range;

/// A [`Packed`] of any width.
pub trait PackedExpander: Send {
    fn words(&self) -> usize;
    /// Stores the successors of the usual states of `batch`, and counts the transitions that it
    /// makes and leaves out.
    fn expand(
        &mut self,
        workspace: Workspace,
        batch: Range<u32>,
        ids: &mut IdAllocator,
    ) -> Flow<(u64, u64)>;
    /// Shows `visit` each edge from the usual states of `batch`: its source, step and target.
    fn edges(
        &mut self,
        workspace: Workspace,
        batch: Range<u32>,
        visit: &mut dyn FnMut(u32, u32, u32),
    ) -> Flow;
}

/// The hot loop for states of so many words, unless they are too wide to gain from one.
pub fn packed_expander(words: usize) -> Option<Box<dyn PackedExpander>> {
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

/// Some or all of the moves of one state, on their way through the stages.
#[derive(Clone, Copy)]
struct Attempt<const W: usize> {
    state: Bits<W>,
    number: u32,
    /// The persistent node whose moves alone are listed.
    leader: Option<u32>,
    traits: u8,
    left_out: u16,
}

impl<const W: usize> Attempt<W> {
    /// Whether its moves may stand for those of its state.
    fn succeeds(&self) -> bool {
        let harmless = if self.leader.is_some() { 0 } else { ORDERED };
        self.traits & !harmless == DUE
    }
}

#[derive(Clone, Copy)]
struct Candidate<const W: usize> {
    state: Bits<W>,
    hash: u64,
    attempt: u32,
    step: u32,
}

/// A successor's writes that are still to be made, from one to before the other.
#[derive(Clone, Copy, Default)]
struct Unwritten {
    successor: u32,
    writes: (u32, u32),
}

#[derive(Default)]
struct Packed<const W: usize> {
    tables: Tables<W>,
    attempts: Vec<Attempt<W>>,
    /// The bits that a source reads, its attempt, and its place.
    keys: Vec<(Bits<W>, u32, u32)>,
    /// For each of those, the bucket that probably has its moves.
    likely: Vec<usize>,
    unwritten: Vec<Unwritten>,
    successors: Vec<Candidate<W>>,
    /// Some states that are stored already, by hash.
    recent: Vec<Bits<W>>,
}

impl<const W: usize> Packed<W> {
    /// Few enough to stay in a core's own cache.
    const RECENT: usize = 1 << 13;

    /// The first node from `first` on with a message on every link, and the bits around it.
    #[inline(always)]
    fn persistent(
        &self,
        workspace: &Workspace,
        state: Bits<W>,
        first: usize,
    ) -> Option<(usize, Bits<W>)> {
        let (fields, masks) = (&workspace.cache.shared.fields, &self.tables.masks);
        let links = |node: usize| masks[fields.inbound(node)].iter();
        let is_busy = |link: Bits<W>| !state.and(link).equals(Bits::NONE);
        let node = (first..fields.nodes)
            .find(|&node| links(node).fold(true, |all, &link| all & is_busy(link)))?;
        Some((node, links(node).fold(masks[node], |bits, &link| bits.xor(link))))
    }

    /// Begins an attempt at a state, in which nodes before `first` may not lead.
    #[inline(always)]
    fn find_sources(&mut self, workspace: &Workspace, number: u32, first: usize) {
        let mut state = Bits::NONE;
        workspace.store.read(number, &mut state.0);
        let persistent =
            if workspace.prunes { self.persistent(workspace, state, first) } else { None };
        let sources = state.and(self.tables.masks[self.tables.masks.len() - 1]);
        let mut waiting = persistent.map_or(sources, |(_, around)| sources.and(around));
        while let Some(place) = waiting.lowest() {
            let Source { shown_by, reads, .. } = self.tables.sources[place];
            self.keys.push((state.and(reads), self.attempts.len() as u32, place as u32));
            waiting = waiting.with(shown_by, |bits, done| bits & !done);
        }
        let leader = persistent.map(|(node, _)| node as u32);
        self.attempts.push(Attempt { state, number, leader, traits: 0, left_out: 0 });
    }

    fn look_up_moves(&mut self, workspace: &mut Workspace) -> Flow {
        let Self { tables, attempts, keys, likely, unwritten, successors, .. } = self;
        // The table outgrows the caches, so the likely entries are all fetched before any is read.
        let fetch = |moves: &Moves<W>| {
            let first = std::ptr::from_ref(moves);
            [first, first.wrapping_add(1).wrapping_byte_sub(1)]
                .into_iter()
                .for_each(jeton_core::prefetch_line);
            true
        };
        likely.clear();
        likely.extend(
            keys.iter().map(|it| tables.moves.find_bucket_index(it.0.hash(0), fetch).unwrap_or(0)),
        );
        for (&(key, index, place), &likely) in keys.iter().zip(&*likely) {
            let moves = match tables.moves.get_bucket(likely) {
                Some(moves) if moves.key.equals(key) => moves,
                _ => {
                    let bucket = tables.bucket_of(workspace, place as usize, key)?;
                    tables.moves.get_bucket(bucket).expect("it has just been found")
                }
            };
            let attempt = &mut attempts[index as usize];
            attempt.traits |= moves.traits;
            attempt.left_out = attempt.left_out.saturating_add(moves.left_out);
            let mut coming = moves.has_any.then_some(&moves.first);
            while let Some(packed) = coming {
                unwritten
                    .push(Unwritten { successor: successors.len() as u32, writes: packed.writes });
                let state = attempt.state.xor(packed.flips);
                successors.push(Candidate { state, hash: 0, attempt: index, step: packed.step });
                coming = packed.next.map(|next| &tables.others[next.get() as usize - 1]);
            }
        }
        keys.clear();
        Ok(())
    }

    /// Makes one write of each successor that has one left, until none has.
    fn make_writes(&mut self, workspace: &mut Workspace) -> Flow {
        let Self { tables: Tables { masks, changes, .. }, attempts, unwritten, successors, .. } =
            self;
        while !unwritten.is_empty() {
            keep_without_branches(unwritten, |left| left.writes.0 < left.writes.1);
            for left in unwritten.iter_mut() {
                let write = workspace.cache.writes[left.writes.0 as usize];
                let next = &mut successors[left.successor as usize];
                let key = next.state.and(masks[write.field as usize]);
                let is_it = |change: &Change<W>| change.key.equals(key) & (change.write == write);
                let flips = match changes.find(key.hash(write.letter), is_it) {
                    Some(change) => change.flips,
                    None => Tables::learn_change(changes, workspace, write, key)?,
                };
                match flips {
                    Some(flips) => next.state = next.state.xor(flips),
                    None => attempts[next.attempt as usize].traits |= UNUSUAL,
                }
                left.writes.0 += 1;
            }
        }
        Ok(())
    }

    /// Lists the successors of the usual states of `batch`.
    fn list(&mut self, workspace: &mut Workspace, batch: Range<u32>) -> Flow {
        if self.tables.masks.is_empty()
            || self.tables.sources.len() != workspace.layout.holders.len()
        {
            self.tables.follow(workspace);
        }
        self.attempts.clear();
        self.keys.clear();
        self.unwritten.clear();
        self.successors.clear();
        batch.for_each(|number| self.find_sources(workspace, number, 0));
        let mut judged = 0;
        while judged < self.attempts.len() {
            self.look_up_moves(workspace)?;
            self.make_writes(workspace)?;
            for index in std::mem::replace(&mut judged, self.attempts.len())..judged {
                match self.attempts[index] {
                    attempt if attempt.succeeds() => {}
                    Attempt { number, leader: Some(node), .. } => {
                        self.find_sources(workspace, number, node as usize + 1)
                    }
                    Attempt { number, leader: None, .. } => workspace.unusual.push(number),
                }
            }
        }
        if !self.attempts.iter().all(Attempt::succeeds) {
            keep_without_branches(&mut self.successors, |next| {
                self.attempts[next.attempt as usize].succeeds()
            });
        }
        if workspace.cache.purges() { self.purge(workspace) } else { Ok(()) }
    }

    /// In each successor, purges the links that have changed, or whose receiver has.
    fn purge(&mut self, workspace: &mut Workspace) -> Flow {
        let Self { tables, attempts, keys, successors, .. } = self;
        let environment = tables.masks[workspace.cache.shared.fields.environment];
        let without = |bits: Bits<W>, other| bits.with(other, |bits, other| bits & !other);
        for (index, next) in successors.iter().enumerate() {
            let mut changed = next.state.xor(attempts[next.attempt as usize].state);
            let mut waiting = Bits::NONE;
            while let Some(place) = changed.lowest() {
                waiting = waiting.with(tables.sources[place].affects, |bits, more| bits | more);
                changed =
                    without(changed, tables.masks[workspace.layout.holders[place].0 as usize]);
            }
            waiting = waiting.and(next.state);
            while let Some(place) = waiting.lowest() {
                let Source { shown_by, reads, .. } = tables.sources[place];
                keys.push((
                    without(next.state.and(reads), environment),
                    index as u32,
                    place as u32,
                ));
                waiting = without(waiting, shown_by);
            }
        }
        for &(key, index, place) in keys.iter() {
            let flips = match tables.purges.find(key.hash(0), |it| it.0.equals(key)) {
                Some(&(_, flips)) => flips,
                None => tables.learn_purge(workspace, place as usize, key)?,
            };
            let state = &mut successors[index as usize].state;
            *state = state.xor(flips);
        }
        Ok(())
    }
}

/// Like `retain`, for when nobody can guess which items stay.
#[inline(always)]
fn keep_without_branches<T: Copy>(items: &mut Vec<T>, mut stays: impl FnMut(&mut T) -> bool) {
    let (mut kept, slice) = (0, &mut items[..]);
    for index in 0..slice.len() {
        let mut item = slice[index];
        let stays = stays(&mut item);
        slice[kept] = item;
        kept += usize::from(stays);
    }
    items.truncate(kept);
}

impl<const W: usize> PackedExpander for Packed<W> {
    fn words(&self) -> usize {
        W
    }

    fn expand(
        &mut self,
        mut workspace: Workspace,
        batch: Range<u32>,
        ids: &mut IdAllocator,
    ) -> Flow<(u64, u64)> {
        /// A slot of the large table is fetched so many turns before it is needed.
        const AHEAD: usize = 24;
        self.list(&mut workspace, batch)?;
        let (Self { successors, attempts, recent, .. }, store) = (self, workspace.store);
        let transitions = successors.len() as u64;
        if store.numbers() >= Self::RECENT && recent.is_empty() {
            *recent = vec![attempts[0].state; Self::RECENT];
        }
        // Many successors were met a moment ago, and need not trouble the large table.
        keep_without_branches(successors, |next| {
            next.hash = store::hash(next.state.0);
            let known = recent.get_mut(next.hash as usize % Self::RECENT);
            known.is_none_or(|known| !std::mem::replace(known, next.state).equals(next.state))
        });
        for index in 0..successors.len() + AHEAD {
            if let Some(later) = successors.get_mut(index) {
                later.hash = store.prefetch(later.hash);
            }
            if let Some(next) = index.checked_sub(AHEAD).map(|due| &successors[due]) {
                let parent = attempts[next.attempt as usize].number;
                // The batch will be repeated, so what it has not stored must be forgotten.
                store
                    .insert(&next.state.0, next.hash, parent, ids)
                    .inspect_err(|_| recent.clear())?;
            }
        }
        let counted = attempts.iter().filter(|it| it.left_out > 0 && it.succeeds());
        Ok((transitions, counted.map(|it| u64::from(it.left_out)).sum()))
    }

    fn edges(
        &mut self,
        mut workspace: Workspace,
        batch: Range<u32>,
        visit: &mut dyn FnMut(u32, u32, u32),
    ) -> Flow {
        self.list(&mut workspace, batch)?;
        self.successors.iter_mut().for_each(|next| next.hash = workspace.store.hash(&next.state.0));
        for next in &self.successors {
            let target = workspace.store.find(&next.state.0, next.hash);
            let source = self.attempts[next.attempt as usize].number;
            visit(source, next.step, target.expect("the search has stored every successor"));
        }
        Ok(())
    }
}
