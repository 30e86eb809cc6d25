//! Which cycles of states are fair.
//!
//! Fairness is weak: a cycle is fair unless some move is due all the way round and never made. A
//! strongly connected set of states then holds a fair cycle exactly if the cycle through all its
//! states and edges is fair.

use crate::graph::{Arrow, Components, Graph, Leg};
use crate::model::{Model, Step};
use crate::options::Flow;
use crate::search::Reader;

/// A due move, up to what may stand in for it.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    /// Any call at this node.
    Call(u32),
    /// This start or timer.
    Own(u32),
    /// This message on its link. It stays due until it is done.
    Delivery(u32),
}

/// A graph of states whose edges are labelled with their step's number plus one.
pub struct Fairness<'g> {
    pub graph: &'g Graph,
    /// By step.
    duties: Vec<Duty>,
}

impl<'g> Fairness<'g> {
    pub fn new(model: &Model, graph: &'g Graph) -> Self {
        let duty = |step: &Step| match model.link_of(step.input) {
            Some(_) => Duty::Delivery(step.input),
            None if model.is_call(step.input) => Duty::Call(step.node as u32),
            None => Duty::Own(step.input),
        };
        Self { graph, duties: model.steps.iter().map(duty).collect() }
    }

    fn due(&self, reader: &mut Reader, state: u32) -> Flow<Vec<Duty>> {
        let hops = reader.hops(state)?.into_iter().filter(|hop| hop.is_due());
        let steps = hops.filter_map(|hop| reader.walker.step_of(hop));
        Ok(steps.map(|step| self.duties[step as usize]).collect())
    }

    fn done_by(&self, arrow: Arrow) -> Duty {
        self.duties[arrow.label as usize - 1]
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
        keeps: impl Fn(Arrow) -> bool,
    ) -> Flow<Vec<&'c [u32]>> {
        let mut fair = Vec::new();
        for members in components.iter() {
            if let &[alone] = members
                && !self.graph.from(alone).iter().any(|&arrow| arrow.to == alone && keeps(arrow))
            {
                continue;
            }
            reader.allows(0)?;
            let mut neglected = self.due(reader, members[0])?;
            for &arrow in members.iter().flat_map(|&state| self.graph.from(state)) {
                let duty = self.done_by(arrow);
                if neglected.contains(&duty)
                    && keeps(arrow)
                    && components.joins(members[0], arrow.to)
                {
                    neglected.retain(|&other| other != duty);
                }
                if neglected.is_empty() {
                    break;
                }
            }
            let may_lapse = !neglected.iter().any(|duty| matches!(duty, Duty::Delivery(_)));
            for &state in members.iter().filter(|_| may_lapse) {
                if neglected.is_empty() {
                    break;
                }
                let due = self.due(reader, state)?;
                neglected.retain(|duty| due.contains(duty));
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
        keeps: impl Fn(Arrow) -> bool,
    ) -> Flow<Option<Vec<Leg>>> {
        let components = self.graph.components(has, &keeps);
        let fair = self.fair_components(reader, &components, &keeps)?;
        let Some(&first) = fair.into_iter().flatten().min() else { return Ok(None) };
        let inside = |arrow: Arrow| components.joins(first, arrow.to) && keeps(arrow);
        let (mut neglected, mut cycle, mut state) = (self.due(reader, first)?, Vec::new(), first);
        while cycle.is_empty() || state != first || !neglected.is_empty() {
            let mut stop = Ok(());
            let is_progress = |arrow: Arrow| {
                if neglected.is_empty() {
                    return arrow.to == first;
                }
                let due = self.due(reader, arrow.to).map_err(|cause| stop = Err(cause));
                let due = due.unwrap_or_default();
                neglected.iter().any(|duty| *duty == self.done_by(arrow) || !due.contains(duty))
            };
            let legs = self.graph.path(state, inside, is_progress).expect("the component is fair");
            stop?;
            for &(_, arrow) in &legs {
                let due = self.due(reader, arrow.to)?;
                neglected.retain(|duty| *duty != self.done_by(arrow) && due.contains(duty));
                state = arrow.to;
            }
            cycle.extend(legs);
        }
        Ok(Some(cycle))
    }
}
