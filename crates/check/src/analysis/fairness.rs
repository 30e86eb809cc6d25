//! Which cycles of states are fair.
//!
//! Fairness is weak (see [`Obligation`]). A strongly connected set of states then holds a fair
//! cycle exactly if the cycle through all its states and edges is fair.

use crate::budget::Flow;
use crate::graph::{Components, Edge, EdgeFrom, Graph};
use crate::search::Reader;
use crate::table::{IndexSet, Step, Table};
use jeton_core::{Action, Obligation};
use smallvec::SmallVec;

/// A graph of states whose edges are labelled with their step's number plus one.
pub struct Fairness<'g> {
    pub graph: &'g Graph,
    /// By step, the numbers of the obligations that it meets. It is itself the first.
    meets: Vec<SmallVec<[u32; 2]>>,
    /// By obligation. A delivery stays due until it is made; others may lapse.
    is_delivery: Vec<bool>,
}

impl<'g> Fairness<'g> {
    pub fn new(table: &Table, graph: &'g Graph) -> Self {
        let mut obligations = IndexSet::default();
        let meets = |step: &Step| {
            let met = Obligation::met_by(table.action(step.input), &step.timers_set);
            met.map(|met| obligations.insert_full((step.node, met)).0 as u32).collect()
        };
        let meets = table.steps.iter().map(meets).collect();
        let is_delivery =
            |(_, it): &(_, _)| matches!(it, Obligation::Event(Action::Deliver { .. }));
        Self { graph, meets, is_delivery: obligations.iter().map(is_delivery).collect() }
    }

    fn due(&self, reader: &mut Reader, state: u32) -> Flow<Vec<u32>> {
        let due = reader.transitions(state)?.into_iter().filter(|transition| transition.due);
        Ok(due.map(|it| self.meets[reader.cache.step(it).number as usize][0]).collect())
    }

    fn is_met_by(&self, obligation: u32, edge: Edge) -> bool {
        self.meets[edge.label as usize - 1].contains(&obligation)
    }

    /// The states that lie on a fair cycle, in order.
    pub fn fair_states(&self, reader: &mut Reader) -> Flow<Vec<u32>> {
        let components = self.graph.components(|_| true, |_| true);
        let mut states = self.fair_components(reader, &components, |_| true)?.concat();
        states.sort_unstable();
        Ok(states)
    }

    fn fair_components<'c>(
        &self,
        reader: &mut Reader,
        components: &'c Components,
        keeps: impl Fn(Edge) -> bool,
    ) -> Flow<Vec<&'c [u32]>> {
        let mut fair = Vec::new();
        for members in components.iter() {
            if let &[alone] = members
                && !self.graph.from(alone).iter().any(|&edge| edge.to == alone && keeps(edge))
            {
                continue;
            }
            reader.allows(0)?;
            let mut neglected = self.due(reader, members[0])?;
            for &edge in members.iter().flat_map(|&state| self.graph.from(state)) {
                if neglected.iter().any(|&owed| self.is_met_by(owed, edge))
                    && keeps(edge)
                    && components.joins(members[0], edge.to)
                {
                    neglected.retain(|&owed| !self.is_met_by(owed, edge));
                }
                if neglected.is_empty() {
                    break;
                }
            }
            let may_lapse = !neglected.iter().any(|&owed| self.is_delivery[owed as usize]);
            for &state in members.iter().filter(|_| may_lapse) {
                if neglected.is_empty() {
                    break;
                }
                let due = self.due(reader, state)?;
                neglected.retain(|owed| due.contains(owed));
            }
            fair.extend(neglected.is_empty().then_some(members));
        }
        Ok(fair)
    }

    /// A short fair cycle of states that `has` accepts, by edges that `keeps` accepts.
    pub fn cycle(
        &self,
        reader: &mut Reader,
        has: impl Fn(u32) -> bool,
        keeps: impl Fn(Edge) -> bool,
    ) -> Flow<Option<Vec<EdgeFrom>>> {
        let components = self.graph.components(has, &keeps);
        let fair = self.fair_components(reader, &components, &keeps)?;
        let Some(&first) = fair.into_iter().flatten().min() else { return Ok(None) };
        let inside = |edge: Edge| components.joins(first, edge.to) && keeps(edge);
        let (mut neglected, mut cycle, mut state) = (self.due(reader, first)?, Vec::new(), first);
        while cycle.is_empty() || state != first || !neglected.is_empty() {
            let mut stop = Ok(());
            let is_progress = |edge: Edge| {
                if neglected.is_empty() {
                    return edge.to == first;
                }
                let due = self.due(reader, edge.to).map_err(|cause| stop = Err(cause));
                let due = due.unwrap_or_default();
                neglected.iter().any(|owed| self.is_met_by(*owed, edge) || !due.contains(owed))
            };
            let edges = self.graph.path(state, inside, is_progress).expect("the component is fair");
            stop?;
            for &(_, edge) in &edges {
                let due = self.due(reader, edge.to)?;
                neglected.retain(|owed| !self.is_met_by(*owed, edge) && due.contains(owed));
                state = edge.to;
            }
            cycle.extend(edges);
        }
        Ok(Some(cycle))
    }
}
