//! Reading a search back: its states, its edges, and the moves along them.

use super::Search;
use super::worker::{Renaming, label};
use crate::budget::{Flow, Stop};
use crate::graph::{Edge, EdgeFrom, Graph};
use crate::store::{Layout, Store};
use crate::table::{SuccessorCache, Transition};
use jeton_core::Move;

/// The graph of a complete search.
pub struct Edges {
    pub graph: Graph,
    /// The states in which nothing but a fault can happen.
    pub finals: Vec<u32>,
    /// With symmetry, an edge is labelled with a place in this list.
    pub renamings: Vec<Renaming>,
}

/// One thread's access to the states of a search.
pub struct Reader<'s, 'a> {
    pub cache: &'s mut SuccessorCache<'a>,
    layout: &'s Layout,
    store: &'s Store,
    packed: Vec<u64>,
    state: Vec<u32>,
}

impl Reader<'_, '_> {
    pub fn state(&mut self, number: u32) -> &[u32] {
        self.store.read(number, &mut self.packed);
        self.layout.unpack(&self.packed, &mut self.state);
        &self.state
    }

    /// The transitions of the state with this `number`.
    pub fn transitions(&mut self, number: u32) -> Flow<Vec<Transition>> {
        let mut transitions = Vec::new();
        self.state(number);
        self.cache.transitions(&self.state, &mut transitions).map(|()| transitions)
    }

    /// Stops at a limit, counting so many `bytes` beside the search's.
    pub fn allows(&self, bytes: u64) -> Flow {
        self.cache.shared.allows(self.store.bytes() + bytes)
    }
}

impl<'a> Search<'a> {
    /// The number of the state that the search starts from.
    pub const FIRST: u32 = 0;

    pub fn state(&mut self, number: u32) -> Vec<u32> {
        self.reader().state(number).to_vec()
    }

    /// The number of every state, level by level.
    pub fn numbers(&self) -> Vec<u32> {
        self.batches.iter().cloned().flatten().collect()
    }

    pub fn reader(&mut self) -> Reader<'_, 'a> {
        self.readers().swap_remove(0)
    }

    /// One for each thread that the search has used.
    pub fn readers(&mut self) -> Vec<Reader<'_, 'a>> {
        let (layout, store) = (&self.layout, &self.store);
        let caches = self.workers.iter_mut().map(|worker| &mut worker.expander.cache);
        let (packed, state) = (|| vec![0; store.words], Vec::new);
        caches
            .map(|cache| Reader { cache, layout, store, packed: packed(), state: state() })
            .collect()
    }

    /// The graph of a complete search. `labels` gives each step a number, and an edge is
    /// labelled with their sum; it is left out unless `keeps` accepts that.
    pub fn graph(&mut self, labels: &[u32], keeps: impl Fn(u32) -> bool + Sync) -> Flow<Edges> {
        // An edge is listed, then copied; a state has its row, and marks for each thread.
        const BYTES: (u64, u64) = (24, 40);
        let (shared, threads) = (self.shared, self.shared.budget.threads as u64);
        let fixed = self.store.bytes() + BYTES.1 * threads * self.states;
        let batches = self.batches.clone();
        let (_, stops) = self.share(&batches, &|worker, layout, store, batch| {
            shared.allows(fixed + BYTES.0 * threads * worker.edges.edges.len() as u64)?;
            worker.list_edges((layout, store), batch, labels, &keeps)
        });
        let mut lists: Vec<_> =
            self.workers.iter_mut().map(|w| std::mem::take(&mut w.edges)).collect();
        stops.into_iter().collect::<Flow>()?;
        let mut renamings = Vec::new();
        for list in lists.iter_mut().filter(|_| self.pruning.is_symmetric) {
            list.edges.iter_mut().for_each(|(_, edge)| edge.label += renamings.len() as u32);
            renamings.extend(list.renamings.drain(..));
        }
        let edges = || lists.iter().flat_map(|list| &list.edges).copied();
        let finals = lists.iter().flat_map(|list| &list.finals).copied().collect();
        Ok(Edges { graph: Graph::new(self.store.numbers(), edges), finals, renamings })
    }

    /// The moves along `edges`. With `labels`, each edge taken has the label of its edge.
    pub fn moves_along(&mut self, edges: &[EdgeFrom], labels: Option<&[u32]>) -> Flow<Vec<Move>> {
        self.steps_along(edges, labels).map(|steps| self.moves_of(&steps))
    }

    fn moves_of(&self, steps: &[u32]) -> Vec<Move> {
        let table = self.shared.table();
        steps.iter().flat_map(|&step| table.moves_of(step)).collect()
    }

    /// With symmetry, all the steps so far are renamed along with each state.
    fn steps_along(&mut self, edges: &[EdgeFrom], labels: Option<&[u32]>) -> Flow<Vec<u32>> {
        let mut steps = Vec::new();
        for &(from, edge) in edges {
            let (source, target, mut is_found) = (self.state(from), self.state(edge.to), false);
            let expanded = self.workers[0].expander.expand(&source, &mut |next| {
                let fits = |labels| label(next.cache, next.transitions, labels) == edge.label;
                if !is_found && next.target == target && labels.is_none_or(fits) {
                    extend(
                        &mut steps,
                        next.cache,
                        &[next.transitions, next.purged].concat(),
                        next.swaps,
                    );
                    is_found = true;
                }
                Ok(())
            });
            if !is_found {
                expanded?;
                unreachable!("a state has the same edges each time it is expanded");
            }
        }
        Ok(steps)
    }

    /// The moves by which the search first reached `state`.
    pub fn moves_to(&mut self, state: u32) -> Flow<Vec<Move>> {
        self.moves_along(&self.edges_to(state), None)
    }

    fn edges_to(&self, mut state: u32) -> Vec<EdgeFrom> {
        let mut edges = Vec::new();
        while state != Self::FIRST {
            let parent = self.store.parent(state);
            edges.push((parent, Edge { to: state, label: 0 }));
            state = parent;
        }
        edges.reverse();
        edges
    }

    /// Compares the records of every `stride`th stored state, from the `first` batch on. See
    /// [`Problem::cross_check`](jeton_core::Problem::cross_check).
    pub fn compare_records(&mut self, first: usize, stride: usize) -> Flow {
        if !self.compares_records {
            return Ok(());
        }
        let (shared, batches) = (self.shared, self.batches[first..].to_vec());
        let (mut reader, table) = (self.reader(), shared.table());
        let mut states = batches.into_iter().flatten().step_by(stride);
        let Some(broken) = states.find(|&state| !table.records_agree(reader.state(state))) else {
            return Ok(());
        };
        self.broken = broken;
        Err(Stop::Broken)
    }

    /// [`compare_records`](Self::compare_records) on the latest states, when a limit ends the search.
    pub fn compare_last_records(&mut self) -> Flow {
        const BATCHES: usize = 1000;
        self.compare_records(self.batches.len().saturating_sub(BATCHES), 1)
    }

    /// The moves that break a property, after the search has stopped at one.
    pub fn moves_to_violation(&mut self) -> Flow<Vec<Move>> {
        let (mut steps, state) =
            (self.steps_along(&self.edges_to(self.broken), None)?, self.state(self.broken));
        let agree = self.shared.table().records_agree(&state);
        if !agree || matches!(self.shared.asking(|it| it.judge(&state)), Err(Stop::Broken)) {
            return Ok(self.moves_of(&steps));
        }
        let expander = &mut self.workers[0].expander;
        match expander.expand(&state, &mut |_| Ok(())) {
            Err(Stop::Broken) => {
                extend(&mut steps, &expander.cache, &expander.trail, &expander.swaps)
            }
            other => {
                other?;
                jeton_core::refuse!(
                    "a property is not a pure function: it broke once but not twice"
                );
            }
        }
        Ok(self.moves_of(&steps))
    }
}

/// Adds `transitions` to the `steps` of a run, and then renames it all by `swaps`.
fn extend(steps: &mut Vec<u32>, cache: &SuccessorCache, transitions: &[Transition], swaps: &[u8]) {
    steps.extend(cache.numbers(transitions));
    if !swaps.is_empty() {
        let symmetry = &cache.shared.table().symmetry;
        steps.iter_mut().for_each(|step| *step = symmetry.step_image(*step, swaps));
    }
}
