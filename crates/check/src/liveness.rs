//! Looking for a fair cycle that never pays a debt.
//!
//! Fairness is weak: a cycle is fair unless some move is due all the way round and never made. A
//! strongly connected set of states then holds a fair cycle exactly if the cycle through all its
//! states and edges is fair.

use crate::graph::{Arrow, Components, Graph, Leg};
use crate::model::{IndexSet, Map, Model};
use crate::options::Flow;
use crate::search::Search;
use jeton_core::stepper::Move;
use jeton_core::{Debt, Ending, Situation};
use std::borrow::Cow;

/// A due move, up to what may stand in for it.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    /// Any call at this node.
    Call(usize),
    /// This start, timer, or message on its link.
    Input(u32),
}

/// The stem and the loop of a fair endless run that breaks a property, if there is one.
/// `recurrent` says which steps may lie on a cycle.
pub fn fair_lasso(search: &mut Search, recurrent: &[bool]) -> Flow<Option<[Vec<Move>; 2]>> {
    // A step is labelled with its number plus one, which leaves 0 for faults and all the others.
    let label = |(step, &recurs): (usize, &bool)| if recurs { step as u32 + 1 } else { 0 };
    let labels: Vec<u32> = recurrent.iter().enumerate().map(label).collect();
    let (graph, _) = search.graph(&labels, |label| label != 0)?;
    let model = search.shared.model();
    let duty = |step: &crate::model::Step| match model.is_call(step.input) {
        true => Duty::Call(step.node),
        false => Duty::Input(step.input),
    };
    let (duties, ending) = (model.steps.iter().map(duty).collect(), model.system.program.ending);
    drop(model);
    let mut cycles = Cycles { search, graph: &graph, duties };
    let Some(legs) = cycles.find(ending)? else { return Ok(None) };
    Ok(Some([search.moves_to(legs[0].0)?, search.moves_along(&legs, Some(&labels))?]))
}

struct Cycles<'s, 'a> {
    search: &'s mut Search<'a>,
    graph: &'s Graph,
    /// By step.
    duties: Vec<Duty>,
}

impl Cycles<'_, '_> {
    fn find(&mut self, ending: Ending) -> Flow<Option<Vec<Leg>>> {
        let all = self.graph.components(0..self.graph.vertices() as u32, |_| true);
        let mut fair = self.fair_components(&all, &|_| true)?.concat();
        fair.sort_unstable();
        let (debts, sets, owed) = self.debts(&fair)?;
        for debt in 0..debts {
            let has_it: Vec<bool> = sets.iter().map(|set| set.contains(&debt)).collect();
            let owes = |state: u32| has_it[owed[state as usize] as usize];
            let roots = fair.iter().copied().filter(|&state| owes(state));
            if let Some(cycle) = self.fair_cycle(roots, &|arrow| owes(arrow.to))? {
                return Ok(Some(cycle));
            }
        }
        if ending == Ending::Forever || fair.is_empty() {
            return Ok(None);
        }
        let is_call: Vec<bool> = self.duties.iter().map(|d| matches!(d, Duty::Call(_))).collect();
        self.fair_cycle(fair, &|arrow| !is_call[arrow.label as usize - 1])
    }

    /// How many different debts `states` have, the sets of them, and each state's set.
    fn debts(&self, states: &[u32]) -> Flow<(usize, IndexSet<Vec<usize>>, Vec<u32>)> {
        let model = self.search.shared.model();
        let mut debts = IndexSet::<(Cow<str>, u64)>::default();
        let mut sets = IndexSet::from_iter([Vec::new()]);
        let mut owed = vec![0; self.graph.vertices()];
        // A problem sees only records, statuses and its monitor, which many states share.
        let (views, mut known) = (views(&model), Map::<Vec<u32>, u32>::default());
        for &number in states {
            let state = self.search.state(number);
            let view = views
                .iter()
                .zip(&state)
                .map(|(views, &local)| views[crate::model::index_of(local)]);
            let key = view.chain([state[model.fields.monitor]]).collect();
            owed[number as usize] = match known.get(&key) {
                Some(&set) => set,
                None => {
                    self.search.allows(known.len() as u64 * (64 + 4 * views.len() as u64))?;
                    let name =
                        |debt: Debt| debts.insert_full((debt.violation.property, debt.key)).0;
                    let open = model.debts(&state, Situation::BusyCycle).into_iter().map(name);
                    *known.entry(key).or_insert(sets.insert_full(open.collect()).0 as u32)
                }
            };
        }
        Ok((debts.len(), sets, owed))
    }

    fn due(&mut self, number: u32) -> Flow<Vec<Duty>> {
        let (state, mut hops) = (self.search.state(number), Vec::new());
        let walker = self.search.walker();
        (0..walker.shared.fields.nodes)
            .try_for_each(|node| walker.hops_at(&state, node, &mut hops))?;
        let steps =
            hops.into_iter().filter(|hop| hop.is_due()).filter_map(|hop| walker.step_of(hop));
        Ok(steps.map(|step| self.duties[step as usize]).collect())
    }

    fn done_by(&self, arrow: Arrow) -> Duty {
        self.duties[arrow.label as usize - 1]
    }

    fn fair_components<'c>(
        &mut self,
        components: &'c Components,
        keeps: &dyn Fn(Arrow) -> bool,
    ) -> Flow<Vec<&'c [u32]>> {
        let (graph, mut fair) = (self.graph, Vec::new());
        for members in components.iter() {
            let inside = |state: u32| {
                let arrows = graph.from(state).iter().copied();
                arrows.filter(move |&arrow| components.joins(state, arrow.to) && keeps(arrow))
            };
            if inside(members[0]).next().is_none() {
                continue;
            }
            self.search.allows(0)?;
            let mut neglected = self.due(members[0])?;
            for arrow in members.iter().flat_map(|&state| inside(state)) {
                if neglected.is_empty() {
                    break;
                }
                neglected.retain(|&duty| duty != self.done_by(arrow));
            }
            for &state in members {
                if neglected.is_empty() {
                    break;
                }
                let due = self.due(state)?;
                neglected.retain(|duty| due.contains(duty));
            }
            fair.extend(neglected.is_empty().then_some(members));
        }
        Ok(fair)
    }

    /// A short fair cycle among what `roots` reach by the edges that `keeps` accepts.
    fn fair_cycle(
        &mut self,
        roots: impl IntoIterator<Item = u32>,
        keeps: &dyn Fn(Arrow) -> bool,
    ) -> Flow<Option<Vec<Leg>>> {
        let graph = self.graph;
        let components = graph.components(roots, keeps);
        let fair = self.fair_components(&components, keeps)?;
        let Some(&first) = fair.into_iter().flatten().min() else { return Ok(None) };
        let inside = |arrow: Arrow| components.joins(first, arrow.to) && keeps(arrow);
        let (mut neglected, mut cycle, mut state) = (self.due(first)?, Vec::new(), first);
        while cycle.is_empty() || state != first || !neglected.is_empty() {
            let mut stop = Ok(());
            let is_progress = |arrow: Arrow| {
                if neglected.is_empty() {
                    return arrow.to == first;
                }
                let due = self.due(arrow.to).map_err(|cause| stop = Err(cause)).unwrap_or_default();
                neglected.iter().any(|duty| *duty == self.done_by(arrow) || !due.contains(duty))
            };
            let legs = graph.path(state, inside, is_progress).expect("the component is fair");
            stop?;
            for &(_, arrow) in &legs {
                let due = self.due(arrow.to)?;
                neglected.retain(|duty| *duty != self.done_by(arrow) && due.contains(duty));
                state = arrow.to;
            }
            cycle.extend(legs);
        }
        Ok(Some(cycle))
    }
}

/// For each local state of each node, a number for what the problem sees of it.
fn views(model: &Model) -> Vec<Vec<u32>> {
    let of_node = |node| {
        let mut seen = IndexSet::default();
        let locals = (0..model.locals(node)).map(|index| model.local(node, (index as u32) << 1));
        locals.map(|local| seen.insert_full((&local.record, local.status)).0 as u32).collect()
    };
    (0..model.fields.nodes).map(of_node).collect()
}
