//! One thread of a search.

use super::layout::{Bit, Layout};
use super::packed::{Sprinter, sprinter};
use super::store::{Pen, Store};
use super::tables::Bench;
use crate::expander::Expander;
use crate::graph::{Arrow, Leg};
use crate::options::{Flow, Stop};
use crate::shared::Shared;
use crate::walker::{Hop, Walker};
use std::ops::Range;

/// Labels an edge with the sum of the labels of its steps, which `labels` gives by number.
pub fn label(walker: &Walker, hops: &[Hop], labels: &[u32]) -> u32 {
    hops.iter().filter_map(|&hop| walker.step_of(hop)).map(|step| labels[step as usize]).sum()
}

/// Some edges of the graph of states.
#[derive(Default)]
pub struct Legs {
    pub legs: Vec<Leg>,
    /// The states in which nothing but a fault can happen.
    pub finals: Vec<u32>,
}

// Aligned so that no two threads write to one cache line.
#[repr(align(128))]
pub struct Worker<'a> {
    pub expander: Expander<'a>,
    sprinter: Option<Box<dyn Sprinter>>,
    /// Whether the hot loop follows only the moves of a sealed node, where there is one.
    pub seals: bool,
    pub pen: Pen,
    /// The bits that the layout lacks.
    pub wanted: Vec<Bit>,
    pub transitions: u64,
    /// How many of those the reduction made at once, after another.
    pub chained: u64,
    /// The state that it expanded last, on the slow path.
    pub current: u32,
    pub legs: Legs,
    unusual: Vec<u32>,
    state: Vec<u32>,
    packed: [Vec<u64>; 2],
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            expander: Expander::new(shared),
            sprinter: None,
            seals: false,
            pen: Pen::default(),
            wanted: Vec::new(),
            transitions: 0,
            chained: 0,
            current: 0,
            legs: Legs::default(),
            unusual: Vec::new(),
            state: Vec::new(),
            packed: Default::default(),
        }
    }

    /// Forgets the states of an earlier pass.
    pub fn start(&mut self, seals: bool) {
        (self.pen, self.transitions, self.chained, self.sprinter) = (Pen::default(), 0, 0, None);
        (self.seals, self.expander.reducer) = (seals, None);
    }

    /// Lets the hot loop do `work` if it applies, and leaves the other states in `unusual`.
    fn sprint<T: Default>(
        &mut self,
        (layout, store): (&Layout, &Store),
        batch: Range<u32>,
        work: impl FnOnce(&mut dyn Sprinter, Bench, &mut Pen) -> Flow<T>,
    ) -> Flow<T> {
        let Self { expander: Expander { walker, reducer, .. }, wanted, unusual, .. } = self;
        let shared = walker.shared;
        if reducer.is_some() || shared.has_invariants || shared.budget.options.faults.any() {
            self.sprinter = None;
        } else if self.sprinter.as_ref().is_none_or(|sprinter| sprinter.words() != store.words) {
            self.sprinter = sprinter(store.words);
        }
        unusual.clear();
        let Some(sprinter) = &mut self.sprinter else {
            unusual.extend(batch);
            return Ok(T::default());
        };
        let bench = Bench { walker, layout, store, seals: self.seals, wanted, unusual };
        work(&mut **sprinter, bench, &mut self.pen)
    }

    /// Expands the `unusual` states, showing `visit` each source, edge and packed target.
    fn walk(
        &mut self,
        (layout, store): (&Layout, &Store),
        mut visit: impl FnMut(u32, (&Walker, &[Hop]), &[u64], &mut Pen) -> Flow<bool>,
        mut done: impl FnMut(u32),
    ) -> Flow {
        let Self { expander, pen, wanted, state, packed: [source, target], .. } = self;
        source.resize(store.words, 0);
        for &number in &self.unusual {
            self.current = number;
            store.read(number, source);
            layout.unpack(source, state);
            expander.expand(state, |edge| {
                target.clone_from(source);
                layout.repack(target, state, edge.target, wanted);
                if !wanted.is_empty() {
                    return Err(Stop::Narrow);
                }
                visit(number, (edge.walker, edge.hops), target, pen)
            })?;
            done(number);
        }
        Ok(())
    }

    /// Stores the successors of `batch`. If it stops short, the batch can be expanded again.
    pub fn expand(&mut self, layout: &Layout, store: &Store, batch: Range<u32>) -> Flow {
        let expand = |sprinter: &mut dyn Sprinter, bench: Bench, pen: &mut Pen| {
            sprinter.expand(bench, batch.clone(), pen)
        };
        let mut transitions = self.sprint((layout, store), batch.clone(), expand)?;
        let mut chained = 0;
        let insert = |parent, (_, hops): (&Walker, &[Hop]), target: &[u64], pen: &mut Pen| {
            transitions += hops.len() as u64;
            chained += hops.len() as u64 - 1;
            store.insert(target, store.hash(target), parent, pen)
        };
        self.walk((layout, store), insert, |_| {})?;
        self.transitions += transitions;
        self.chained += chained;
        Ok(())
    }

    /// Adds the edges from `batch` to its `legs`, once the search is complete. Those whose label
    /// `keeps` refuses are left out.
    pub fn list_edges(
        &mut self,
        (layout, store): (&Layout, &Store),
        batch: Range<u32>,
        labels: &[u32],
        keeps: impl Fn(u32) -> bool,
    ) -> Flow {
        let Legs { mut legs, mut finals } = std::mem::take(&mut self.legs);
        let mut add =
            |from, label, to| legs.extend(keeps(label).then_some((from, Arrow { to, label })));
        self.sprint((layout, store), batch.clone(), |sprinter, bench, _| {
            sprinter.edges(bench, batch, &mut |from, step, to| add(from, labels[step as usize], to))
        })?;
        let can_move = std::cell::Cell::new(false);
        let list = |from, (walker, hops): (&Walker, &[Hop]), target: &[u64], _: &mut Pen| {
            can_move.set(can_move.get() || hops[0].jump().is_some());
            // The hot loop may have left this move out.
            let to = store.find(target, store.hash(target));
            to.into_iter().for_each(|to| add(from, label(walker, hops, labels), to));
            Ok(false)
        };
        self.walk((layout, store), list, |state| {
            finals.extend((!can_move.take()).then_some(state))
        })?;
        self.legs = Legs { legs, finals };
        Ok(())
    }
}
