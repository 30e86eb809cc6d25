//! One thread of a search.

use super::expander::{Expanded, Expander, Successor};
use super::invariants::Invariants;
use super::packed::{PackedExpander, packed_expander};
use super::packed_tables::Workspace;
use super::pruning::Pruning;
use crate::budget::{Flow, Stop};
use crate::graph::{Edge, EdgeFrom};
use crate::reduction::{Coverer, Covering};
use crate::store::{Bit, Layout};
use crate::store::{IdAllocator, Store};
use crate::table::Shared;
use crate::table::{IndexSet, SuccessorCache, Transition};
use smallvec::SmallVec;
use std::ops::Range;

/// Labels an edge with the sum of the labels of its steps, which `labels` gives by number.
pub fn label(cache: &SuccessorCache, transitions: &[Transition], labels: &[u32]) -> u32 {
    transitions.iter().map(|&transition| labels[cache.step(transition).number as usize]).sum()
}

/// The label of an edge, and the swaps that turn its result into a stored state.
pub type Renaming = (u32, SmallVec<[u8; 16]>);

/// Some edges of the graph of states.
#[derive(Default)]
pub struct EdgeList {
    pub edges: Vec<EdgeFrom>,
    pub finals: Vec<u32>,
    pub renamings: IndexSet<Renaming>,
}

// Aligned so that no two threads write to one cache line.
#[repr(align(128))]
pub struct Worker<'a> {
    pub expander: Expander<'a>,
    hot_loop: Option<Box<dyn PackedExpander>>,
    pruning: Pruning,
    pub ids: IdAllocator,
    pub coverer: Option<Coverer<'a>>,
    /// The bits that the layout lacks.
    pub wanted: Vec<Bit>,
    pub transitions: u64,
    /// The transitions that were left out.
    pub left_out: u64,
    /// The states at rest in which the goal of some formula is false.
    pub may_owe: Vec<u32>,
    invariants: Invariants,
    /// How many transitions the reduction made at once, after another.
    pub chained: u64,
    /// How many closures it has expanded, and their states.
    pub closures: (f64, f64),
    /// The state that it expanded last, on the slow path.
    pub current: u32,
    pub edges: EdgeList,
    unusual: Vec<u32>,
    state: Vec<u32>,
    packed: [Vec<u64>; 2],
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            expander: Expander::new(shared),
            hot_loop: None,
            pruning: Pruning::default(),
            ids: IdAllocator::default(),
            coverer: None,
            wanted: Vec::new(),
            transitions: 0,
            chained: 0,
            left_out: 0,
            may_owe: Vec::new(),
            invariants: Invariants::default(),
            closures: (0.0, 0.0),
            current: 0,
            edges: EdgeList::default(),
            unusual: Vec::new(),
            state: Vec::new(),
            packed: Default::default(),
        }
    }

    /// Forgets the states of an earlier pass.
    pub fn start(&mut self, pruning: &Pruning) {
        self.expander.start(pruning);
        (self.ids, self.transitions, self.chained, self.hot_loop) =
            (IdAllocator::default(), 0, 0, None);
        (self.pruning, self.left_out, self.closures) = (pruning.clone(), 0, (0.0, 0.0));
        self.may_owe.clear();
        self.coverer = pruning.covers.then(|| Coverer::new(self.expander.cache.shared));
    }

    /// Lets the hot loop do `work` if it applies, and leaves the other states in `unusual`.
    fn run_packed<T: Default>(
        &mut self,
        (layout, store): (&Layout, &Store),
        batch: Range<u32>,
        work: impl FnOnce(&mut dyn PackedExpander, Workspace, &mut IdAllocator) -> Flow<T>,
    ) -> Flow<T> {
        let Self { expander: Expander { cache, .. }, pruning, wanted, unusual, .. } = self;
        let shared = cache.shared;
        if pruning.commuting.is_some() || pruning.stands_for_others() || shared.is_timed {
            self.hot_loop = None;
        } else if self.hot_loop.as_ref().is_none_or(|hot_loop| hot_loop.words() != store.words) {
            self.hot_loop = packed_expander(store.words);
        }
        unusual.clear();
        let Some(hot_loop) = &mut self.hot_loop else {
            unusual.extend(batch);
            return Ok(T::default());
        };
        let workspace =
            Workspace { cache, layout, store, prunes: pruning.is_persistent, wanted, unusual };
        work(&mut **hot_loop, workspace, &mut self.ids)
    }

    /// Expands the `unusual` states, showing `visit` each source, edge and packed target.
    fn walk(
        &mut self,
        (layout, store): (&Layout, &Store),
        mut visit: impl FnMut(u32, &Successor, &[u64], &mut IdAllocator) -> Flow,
        mut done: impl FnMut(u32, Expanded),
    ) -> Flow {
        let Self { expander, ids, wanted, state, packed: [source, target], .. } = self;
        source.resize(store.words, 0);
        for &number in &self.unusual {
            self.current = number;
            store.read(number, source);
            layout.unpack(source, state);
            let expanded = expander.expand(state, &mut |next| {
                target.clone_from(source);
                layout.repack(target, state, next.target, wanted);
                if !wanted.is_empty() {
                    return Err(Stop::Narrow);
                }
                visit(number, &next, target, ids)
            })?;
            done(number, expanded);
        }
        Ok(())
    }

    /// Stores the successors of `batch`. If it stops short, the batch can be expanded again.
    pub fn expand(&mut self, layout: &Layout, store: &Store, batch: Range<u32>) -> Flow {
        let expand =
            |hot_loop: &mut dyn PackedExpander, workspace: Workspace, ids: &mut IdAllocator| {
                hot_loop.expand(workspace, batch.clone(), ids)
            };
        let shared = self.expander.cache.shared;
        if shared.has_formulas && !self.pruning.stands_for_others() {
            self.invariants.judge(shared, (layout, store), batch.clone(), &mut self.current)?;
        }
        let made = self.run_packed((layout, store), batch.clone(), expand)?;
        self.expand_unusual((layout, store), made, |parent, _, target, ids| {
            store.insert(target, store.hash(target), parent, ids).map(drop)
        })
    }

    /// The same for any `states`, but for those that are covered.
    pub fn expand_uncovered(
        &mut self,
        stored: (&Layout, &Store),
        covering: &Covering,
        states: &[u32],
    ) -> Flow {
        let mut coverer = self.coverer.take().expect("the pass has begun");
        self.unusual.clear();
        self.unusual
            .extend(states.iter().filter(|&&state| coverer.is_due(covering, stored, state)));
        let expanded = self.expand_unusual(stored, (0, 0), |parent, state, packed, ids| {
            coverer.insert(covering, stored, (state, packed), (parent, ids))
        });
        self.coverer = Some(coverer);
        expanded
    }

    /// Lets `insert` store the successors of the `unusual` states. Their batch has already made
    /// and left out so many transitions.
    fn expand_unusual(
        &mut self,
        stored: (&Layout, &Store),
        (mut transitions, mut left_out): (u64, u64),
        mut insert: impl FnMut(u32, &[u32], &[u64], &mut IdAllocator) -> Flow,
    ) -> Flow {
        let (mut chained, mut may_owe, mut closures) = (0, Vec::new(), self.closures);
        let visit = |parent, next: &Successor, packed: &[u64], ids: &mut IdAllocator| {
            transitions += next.transitions.len() as u64;
            chained += next.transitions.len() as u64 - 1;
            insert(parent, next.target, packed, ids)
        };
        self.walk(stored, visit, |state, expanded| {
            left_out += expanded.left_out;
            closures = (closures.0 + 1.0, closures.1 + expanded.closure);
            may_owe.extend(expanded.may_owe.then_some(state));
        })?;
        self.may_owe.append(&mut may_owe);
        self.left_out += left_out;
        self.transitions += transitions;
        self.chained += chained;
        self.closures = closures;
        Ok(())
    }

    /// Adds the edges from `batch` to its `edges`, once the search is complete. Those whose label
    /// `keeps` refuses are left out.
    pub fn list_edges(
        &mut self,
        (layout, store): (&Layout, &Store),
        batch: Range<u32>,
        labels: &[u32],
        keeps: impl Fn(u32) -> bool,
    ) -> Flow {
        let EdgeList { mut edges, mut finals, mut renamings } = std::mem::take(&mut self.edges);
        let Pruning { is_symmetric, is_persistent, .. } = self.pruning;
        let mut add = |from, mut label, swaps: &[u8], to| {
            if keeps(label) {
                if is_symmetric {
                    label = renamings.insert_full((label, SmallVec::from_slice(swaps))).0 as u32;
                }
                edges.push((from, Edge { to, label }));
            }
        };
        self.run_packed((layout, store), batch.clone(), |hot_loop, workspace, _| {
            let mut list = |from, step, to| add(from, labels[step as usize], &[], to);
            hot_loop.edges(workspace, batch, &mut list)
        })?;
        let list = |from, next: &Successor, target: &[u64], _: &mut IdAllocator| {
            match store.find(target, store.hash(target)) {
                Some(to) => add(from, label(next.cache, next.transitions, labels), next.swaps, to),
                None => {
                    assert!(is_persistent, "only the hot loop's persistent sets leave a move out")
                }
            }
            Ok(())
        };
        self.walk((layout, store), list, |state, it| finals.extend(it.is_final.then_some(state)))?;
        self.edges = EdgeList { edges, finals, renamings };
        Ok(())
    }
}
