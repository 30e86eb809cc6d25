//! Which cycles of states are fair, by the rules of [`Obligation`].
//!
//! A strongly connected set of states holds a fair cycle exactly if the cycle through all its
//! states and edges meets every obligation that is due all the way round. Two kinds of edge are
//! struck out first, and the set is split again, until none is left to strike:
//!
//! - an edge that incurs an obligation which no edge of the set meets, as in a Streett condition;
//! - an outcome of a coin that may also lead out of the set. What remains are end components, in
//!   which a run can stay with positive probability (de Alfaro 1997).

use crate::budget::Flow;
use crate::graph::{Components, Edge, EdgeFrom, Graph};
use crate::search::Reader;
use crate::table::{IndexSet, Step, Table};
use jeton_core::{Action, Obligation};
use smallvec::SmallVec;

/// The label of each step: its number plus one, or 0 unless it is `recurrent`.
pub fn labels_of(recurrent: &[bool]) -> Vec<u32> {
    recurrent.iter().zip(1..).map(|(&recurs, label)| if recurs { label } else { 0 }).collect()
}

/// A graph of states whose edges have the [labels](labels_of) of their steps.
pub struct Fairness<'g> {
    pub graph: &'g Graph,
    /// By step.
    meets: Vec<SmallVec<[u32; 2]>>,
    /// By step, the obligation that it incurs.
    incurs: Vec<Option<u32>>,
    /// By obligation. A delivery stays due until it is made; others may lapse.
    is_delivery: Vec<bool>,
    /// Whether any edge may have to be struck out.
    strikes: bool,
}

/// The edges that a cycle may take.
#[derive(Default)]
struct Left<'s> {
    /// By step, whether it may; `None` for all.
    steps: Option<&'s [bool]>,
    /// The exceptions, by source and label.
    struck: hashbrown::HashSet<(u32, u32), foldhash::fast::FixedState>,
}

impl Left<'_> {
    #[inline]
    fn has(&self, (from, Edge { label, .. }): EdgeFrom) -> bool {
        label != 0
            && self.steps.is_none_or(|steps| steps[label as usize - 1])
            && (self.struck.is_empty() || !self.struck.contains(&(from, label)))
    }
}

impl<'g> Fairness<'g> {
    pub fn new(table: &Table, graph: &'g Graph) -> Self {
        let (mut obligations, mut meets, mut incurs) =
            (IndexSet::default(), Vec::new(), Vec::new());
        for step in &table.steps {
            let mut number = |obligation| obligations.insert_full((step.node, obligation)).0 as u32;
            let (action, copy) = (table.action(step.input), table.copy_delivered(step.input));
            let mut met: SmallVec<_> =
                Obligation::met_by(action, &step.timers_set).map(&mut number).collect();
            let mut incurred = Obligation::incurred_by(action);
            // A message that is doubled again and again must also leave its link, lost or not.
            if let Some((port, message)) = action.message().filter(|_| table.doubles_for_ever()) {
                let removal = Obligation::of(&Action::Drop { port, message: message.clone() });
                met.push(number(copy.as_ref().map_or(removal.clone(), Obligation::of)));
                incurred = incurred.or(copy.map(|_| removal));
            }
            incurs.push(incurred.filter(|_| step.may_recur).map(number));
            meets.push(met);
        }
        let is_delivery =
            |(_, it): &(_, _)| matches!(it, Obligation::Event(Action::Deliver { .. }));
        let strikes = table.has_coins || incurs.iter().any(Option::is_some);
        Self {
            graph,
            meets,
            incurs,
            is_delivery: obligations.iter().map(is_delivery).collect(),
            strikes,
        }
    }

    fn due(&self, reader: &mut Reader, state: u32) -> Flow<Vec<u32>> {
        let due = reader.transitions(state)?.into_iter().filter(|transition| transition.due);
        Ok(due.map(|it| self.meets[reader.cache.step(it).number as usize][0]).collect())
    }

    fn met_by(&self, edge: Edge) -> &[u32] {
        self.met_by_step(edge.label - 1)
    }

    /// The numbers of the obligations that `step` meets. It is itself the first.
    pub fn met_by_step(&self, step: u32) -> &[u32] {
        &self.meets[step as usize]
    }

    /// The components of the states that `has` accepts, by the edges that are left, once some more
    /// are struck out.
    fn split(
        &self,
        reader: &Reader,
        has: &dyn Fn(u32) -> bool,
        left: &mut Left,
    ) -> Flow<Components> {
        loop {
            let is_left = |edge| left.has(edge);
            let components = self.graph.components_of(has, is_left);
            let (table, mut failing) = (reader.cache.shared.table(), Vec::new());
            for members in components.iter().filter(|_| self.strikes) {
                let inside = |&state: &u32| {
                    let edges = self.graph.from(state).iter().map(move |&edge| (state, edge));
                    edges.filter(|&it| is_left(it) && components.joins(it.0, it.1.to))
                };
                let met: IndexSet<u32> = members
                    .iter()
                    .flat_map(inside)
                    .flat_map(|it| self.met_by(it.1))
                    .copied()
                    .collect();
                for state in members {
                    let stays = |step: u32| inside(state).any(|it| it.1.label == step + 1);
                    failing.extend(inside(state).filter(|(_, edge)| {
                        let step = edge.label - 1;
                        self.incurs[step as usize].is_some_and(|it| !met.contains(&it))
                            || table.has_coins && !can_stay(&table, step, &stays)
                    }));
                }
            }
            if failing.is_empty() {
                return Ok(components);
            }
            left.struck.extend(failing.into_iter().map(|(from, edge)| (from, edge.label)));
            reader.allows(16 * left.struck.len() as u64)?;
        }
    }

    /// The states that lie on a fair cycle, in order.
    pub fn fair_states(&self, reader: &mut Reader) -> Flow<Vec<u32>> {
        let mut left = Left::default();
        let components = self.split(reader, &|_| true, &mut left)?;
        let mut states = self.fair_components(reader, &components, &left)?.concat();
        states.sort_unstable();
        Ok(states)
    }

    fn fair_components<'c>(
        &self,
        reader: &mut Reader,
        components: &'c Components,
        left: &Left,
    ) -> Flow<Vec<&'c [u32]>> {
        let mut fair = Vec::new();
        for members in components.iter() {
            let edges = members
                .iter()
                .flat_map(|&from| self.graph.from(from).iter().map(move |&edge| (from, edge)));
            let mut inside =
                edges.filter(|&it| left.has(it) && components.joins(it.0, it.1.to)).peekable();
            if inside.peek().is_none() {
                continue;
            }
            reader.allows(0)?;
            let mut neglected = self.due(reader, members[0])?;
            while !neglected.is_empty()
                && let Some((_, edge)) = inside.next()
            {
                neglected.retain(|owed| !self.met_by(edge).contains(owed));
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

    /// A short fair cycle of states that `has` accepts, by any steps or only by `steps`, from a state
    /// that `begins` accepts.
    pub fn cycle(
        &self,
        reader: &mut Reader,
        has: &dyn Fn(u32) -> bool,
        steps: Option<&[bool]>,
        begins: &dyn Fn(u32) -> bool,
    ) -> Flow<Option<Vec<EdgeFrom>>> {
        let mut left = Left { steps, ..Left::default() };
        let components = self.split(reader, has, &mut left)?;
        let fair = self.fair_components(reader, &components, &left)?.into_iter().flatten();
        let Some(&first) = fair.filter(|&&state| begins(state)).min() else { return Ok(None) };
        let inside = |it: EdgeFrom| components.joins(first, it.1.to) && left.has(it);
        let (mut neglected, mut cycle, mut state) = (self.due(reader, first)?, Vec::new(), first);
        let (mut incurred, mut met) = (Vec::new(), Vec::new());
        while cycle.is_empty() || state != first || !neglected.is_empty() || !incurred.is_empty() {
            let mut stop = Ok(());
            let is_progress = |edge: Edge| {
                if neglected.is_empty() && incurred.is_empty() {
                    return edge.to == first;
                }
                let due = self
                    .due(reader, edge.to)
                    .map_err(|cause| stop = Err(cause))
                    .unwrap_or_default();
                neglected.iter().chain(&incurred).any(|owed| self.met_by(edge).contains(owed))
                    || neglected.iter().any(|owed| !due.contains(owed))
            };
            let edges = self.graph.path(state, inside, is_progress).expect("the component is fair");
            stop?;
            for &(_, edge) in &edges {
                let due = self.due(reader, edge.to)?;
                met.extend_from_slice(self.met_by(edge));
                incurred.extend(self.incurs[edge.label as usize - 1]);
                incurred.retain(|owed| !met.contains(owed));
                neglected.retain(|owed| !met.contains(owed) && due.contains(owed));
                state = edge.to;
            }
            cycle.extend(edges);
        }
        Ok(Some(cycle))
    }
}

/// Whether, at every coin that `step` tosses, the scheduler can answer the later choices so that
/// each outcome `stays`.
fn can_stay(table: &Table, step: u32, stays: &dyn Fn(u32) -> bool) -> bool {
    /// The same for `steps`, from number `first` on, which share their first choices.
    fn all_stay(steps: &[Step], first: u32, depth: usize, stays: &dyn Fn(u32) -> bool) -> bool {
        let Some(choice) = steps[0].choices.get(depth) else { return stays(first) };
        let mut next = first;
        let mut branches =
            steps.chunk_by(|a, b| a.choices[depth] == b.choices[depth]).map(|branch| {
                next += branch.len() as u32;
                all_stay(branch, next - branch.len() as u32, depth + 1, stays)
            });
        if choice.is_coin { branches.all(|it| it) } else { branches.any(|it| it) }
    }
    let own = &table.steps[step as usize];
    (0..own.choices.len()).filter(|&depth| own.choices[depth].is_coin).all(|depth| {
        let shares =
            |&other: &u32| table.steps[other as usize].choices.starts_with(&own.choices[..depth]);
        let under: Vec<u32> = table.siblings(own).filter(shares).collect();
        all_stay(&table.steps[under[0] as usize..][..under.len()], under[0], depth, stays)
    })
}
