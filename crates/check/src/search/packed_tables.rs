//! What the [`SuccessorCache`] has answered, in terms of packed bits. A move reads the bits of one node and
//! one link and flips a few, so it is one look-up, and one more for each message sent.

use crate::budget::{Flow, Stop};
use crate::store::Bits;
use crate::store::Store;
use crate::store::{Bit, Layout};
use crate::table::SuccessorCache;
use crate::table::Write;
use hashbrown::HashTable;
use std::num::NonZeroU32;

/// What expanding a batch works with.
pub struct Workspace<'a, 'w> {
    pub cache: &'a mut SuccessorCache<'w>,
    pub layout: &'a Layout,
    pub store: &'a Store,
    pub prunes: bool,
    pub wanted: &'a mut Vec<Bit>,
    /// The states that are at rest, break a property or wait for silence.
    pub unusual: &'a mut Vec<u32>,
}

/// A link that holds a message, or a node with moves of its own.
#[derive(Clone, Copy)]
pub struct Source<const W: usize> {
    /// The bits that show that there is one.
    pub shown_by: Bits<W>,
    /// The bits that its moves depend on.
    pub reads: Bits<W>,
    /// The links that may come to hold a dead message when its field changes.
    pub affects: Bits<W>,
}

/// One move of a source.
#[derive(Clone, Copy)]
pub struct PackedStep<const W: usize> {
    /// What it changes in the node and the link that it reads.
    pub flips: Bits<W>,
    /// Its writes among the cache's, from one to before the other.
    pub writes: (u32, u32),
    pub step: u32,
    /// The source's next move among the others, if it has one.
    pub next: Option<NonZeroU32>,
}

/// Traits of a set of moves: one is due,
pub const DUE: u8 = 1;
/// one may not be taken sooner,
pub const ORDERED: u8 = 2;
/// or one breaks a property or waits for silence.
pub const UNUSUAL: u8 = 4;

/// The moves of a source whose bits are `key`.
pub struct Moves<const W: usize> {
    pub key: Bits<W>,
    /// Most sources have one move, which is then found without a second cache miss.
    pub first: PackedStep<W>,
    pub has_any: bool,
    pub traits: u8,
    pub left_out: u16,
}

/// What a write changes in a field whose bits are `key`; `None` if the monitor objects or the
/// link is full.
pub struct Change<const W: usize> {
    pub key: Bits<W>,
    pub write: Write,
    pub flips: Option<Bits<W>>,
}

#[derive(Default)]
pub struct Tables<const W: usize> {
    /// By place.
    pub sources: Vec<Source<W>>,
    /// The bits of each field, then those that show any source.
    pub masks: Vec<Bits<W>>,
    pub moves: HashTable<Moves<W>>,
    /// The moves that are not the first of their source, numbered from 1.
    pub others: Vec<PackedStep<W>>,
    pub changes: HashTable<Change<W>>,
    /// The bits of a link and its receiver, and what purging the link flips.
    pub purges: HashTable<(Bits<W>, Bits<W>)>,
}

impl<const W: usize> Tables<W> {
    /// Takes in the bits that the layout has gained. Keys stay valid: those bits were zero.
    pub fn follow(&mut self, Workspace { cache, layout, .. }: &Workspace) {
        let fields = &cache.shared.fields;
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
            let reads = own.xor(self.masks[fields.environment]);
            if fields.links().contains(&field) {
                let reads = reads.xor(self.masks[fields.link(field).receiver]);
                Source { shown_by: own, reads, affects: own }
            } else {
                let inbound = if field < fields.nodes { fields.inbound(field) } else { 0..0 };
                let affects = inbound.fold(Bits::NONE, |bits, link| bits.xor(self.masks[link]));
                Source { shown_by: single(place), reads, affects }
            }
        };
        self.sources = layout.holders.iter().enumerate().map(source).collect();
    }

    /// Where the moves of the source at `place` are, which are learnt if they are new.
    #[cold]
    pub fn bucket_of(
        &mut self,
        workspace: &mut Workspace,
        place: usize,
        key: Bits<W>,
    ) -> Flow<usize> {
        if let Some(known) = self.moves.find_bucket_index(key.hash(0), |it| it.key.equals(key)) {
            return Ok(known);
        }
        let Workspace { cache, layout, wanted, .. } = workspace;
        let (fields, field) = (&cache.shared.fields, layout.holders[place].0 as usize);
        let node = fields.node_of(field);
        let (local, value) = (layout.get(&key.0, node), layout.get(&key.0, field));
        let (mut transitions, mut is_unusual) = (Vec::new(), false);
        let depends_on_links = &mut |_| {
            is_unusual = true;
            true
        };
        let environment = layout.get(&key.0, fields.environment);
        cache.transitions_of(
            (environment, local),
            (field, value),
            depends_on_links,
            &mut transitions,
        )?;
        let is_due = transitions.iter().any(|it| it.due);
        let left_out = transitions.extract_if(.., |it| cache.step(*it).is_left_out).count() as u16;
        let (mut first, mut traits) =
            (None, (UNUSUAL * u8::from(is_unusual)) | (DUE * u8::from(is_due)));
        for &transition in transitions.iter().rev() {
            let step = cache.step(transition);
            let mut flips = Bits::NONE;
            layout.flip(&mut flips.0, node, local ^ step.to, wanted);
            layout.flip(&mut flips.0, field, value ^ transition.rest, wanted);
            traits |= (ORDERED * u8::from(!step.may_hasten)) | (UNUSUAL * u8::from(step.fails));
            let next = first.and_then(|later| {
                self.others.push(later);
                NonZeroU32::new(self.others.len() as u32)
            });
            first = Some(PackedStep {
                flips,
                writes: (step.writes.start, step.writes.end),
                step: step.number,
                next,
            });
        }
        if !wanted.is_empty() {
            return Err(Stop::Narrow);
        }
        let none = PackedStep { flips: Bits::NONE, writes: (0, 0), step: 0, next: None };
        let moves =
            Moves { key, first: first.unwrap_or(none), has_any: first.is_some(), traits, left_out };
        Ok(self.moves.insert_unique(key.hash(0), moves, |moves| moves.key.hash(0)).bucket_index())
    }

    #[cold]
    pub fn learn_purge(
        &mut self,
        Workspace { cache, layout, wanted, .. }: &mut Workspace,
        place: usize,
        key: Bits<W>,
    ) -> Flow<Bits<W>> {
        let link = layout.holders[place].0 as usize;
        let local = layout.get(&key.0, cache.shared.fields.link(link).receiver);
        let (before, mut flips) = (layout.get(&key.0, link), Bits::NONE);
        let after = cache.purged(local, (link, before), &mut Vec::new())?;
        layout.flip(&mut flips.0, link, before ^ after, wanted);
        if !wanted.is_empty() {
            return Err(Stop::Narrow);
        }
        self.purges.insert_unique(key.hash(0), (key, flips), |it| it.0.hash(0));
        Ok(flips)
    }

    #[cold]
    pub fn learn_change(
        changes: &mut HashTable<Change<W>>,
        workspace: &mut Workspace,
        write: Write,
        key: Bits<W>,
    ) -> Flow<Option<Bits<W>>> {
        let before = workspace.layout.get(&key.0, write.field as usize);
        let flips = workspace
            .cache
            .written(write, before)?
            .filter(|&after| after != crate::table::FULL)
            .map(|after| {
                let mut flips = Bits::NONE;
                workspace.layout.flip(
                    &mut flips.0,
                    write.field as usize,
                    before ^ after,
                    workspace.wanted,
                );
                flips
            });
        if !workspace.wanted.is_empty() {
            return Err(Stop::Narrow);
        }
        let hash = |change: &Change<W>| change.key.hash(change.write.letter);
        changes.insert_unique(key.hash(write.letter), Change { key, write, flips }, hash);
        Ok(flips)
    }
}
