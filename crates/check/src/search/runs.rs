//! Reading a search back: its states, its edges, and the moves along them.

use super::worker::label;
use super::{Layout, Search, Store};
use crate::graph::{Arrow, Graph, Leg};
use crate::options::{Flow, Stop};
use crate::walker::{Hop, Walker};
use jeton_core::stepper::Move;

/// One thread's access to the states of a search.
pub struct Reader<'s, 'a> {
    pub walker: &'s mut Walker<'a>,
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

    /// The moves of the state with this `number`, but for faults.
    pub fn hops(&mut self, number: u32) -> Flow<Vec<Hop>> {
        let (nodes, mut hops) = (self.walker.shared.fields.nodes, Vec::new());
        self.state(number);
        (0..nodes).try_for_each(|node| self.walker.hops_at(&self.state, node, &mut hops))?;
        Ok(hops)
    }

    /// Stops at a limit, counting so many `bytes` beside the search's.
    pub fn allows(&self, bytes: u64) -> Flow {
        self.walker.shared.allows(self.store.bytes() + bytes)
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
        let walkers = self.workers.iter_mut().map(|worker| &mut worker.expander.walker);
        let (packed, state) = (|| vec![0; store.words], Vec::new);
        walkers
            .map(|walker| Reader { walker, layout, store, packed: packed(), state: state() })
            .collect()
    }

    /// The graph of a complete search, and its final states. `labels` gives each step a number,
    /// and an edge is labelled with their sum; it is left out unless `keeps` accepts that.
    pub fn graph(
        &mut self,
        labels: &[u32],
        keeps: impl Fn(u32) -> bool + Sync,
    ) -> Flow<(Graph, Vec<u32>)> {
        // An edge is listed, then copied; a state has its row, and marks for each thread.
        const BYTES: (u64, u64) = (24, 40);
        let (shared, threads) = (self.shared, self.shared.budget.threads as u64);
        let fixed = self.store.bytes() + BYTES.1 * threads * self.states;
        let batches = self.batches.clone();
        let (_, stops) = self.share(&batches, |worker, layout, store, batch| {
            shared.allows(fixed + BYTES.0 * threads * worker.legs.legs.len() as u64)?;
            worker.list_edges((layout, store), batch, labels, &keeps)
        });
        let lists: Vec<_> = self.workers.iter_mut().map(|w| std::mem::take(&mut w.legs)).collect();
        stops.into_iter().collect::<Flow>()?;
        let legs = || lists.iter().flat_map(|list| &list.legs).copied();
        let finals = lists.iter().flat_map(|list| &list.finals).copied().collect();
        Ok((Graph::new(self.store.numbers(), legs), finals))
    }

    /// The moves along `legs`. With `labels`, each edge taken has the label of its leg.
    pub fn moves_along(&mut self, legs: &[Leg], labels: Option<&[u32]>) -> Flow<Vec<Move>> {
        let mut moves = Vec::new();
        for &(from, arrow) in legs {
            let (source, target, mut is_found) = (self.state(from), self.state(arrow.to), false);
            let expanded = self.workers[0].expander.expand(&source, |edge| {
                let fits = |labels| label(edge.walker, edge.hops, labels) == arrow.label;
                if !is_found && edge.target == target && labels.is_none_or(fits) {
                    edge.walker.spell(edge.hops, &mut moves);
                    is_found = true;
                }
                Ok(false)
            });
            if !is_found {
                expanded?;
                unreachable!("a state has the same edges each time it is expanded");
            }
        }
        Ok(moves)
    }

    /// The moves by which the search first reached `state`.
    pub fn moves_to(&mut self, mut state: u32) -> Flow<Vec<Move>> {
        let mut legs = Vec::new();
        while state != Self::FIRST {
            let parent = self.store.parent(state);
            legs.push((parent, Arrow { to: state, label: 0 }));
            state = parent;
        }
        legs.reverse();
        self.moves_along(&legs, None)
    }

    /// The moves that break a property, after the search has stopped at one.
    pub fn moves_to_violation(&mut self) -> Flow<Vec<Move>> {
        let (mut moves, state) = (self.moves_to(self.broken)?, self.state(self.broken));
        let expander = &mut self.workers[0].expander;
        match expander.expand(&state, |_| Ok(true)) {
            Err(Stop::Broken) => expander.walker.spell(&expander.trail, &mut moves),
            other => {
                other?;
                jeton_core::refuse!(
                    "a property is not a pure function: it broke once but not twice"
                );
            }
        }
        Ok(moves)
    }
}
