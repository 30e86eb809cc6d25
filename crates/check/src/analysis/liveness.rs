//! Looking for a fair cycle that never pays a debt.

use super::fairness::{Fairness, labels_of};
use super::goals::{Lasso, missed_goal};
use crate::budget::{Flow, in_parallel};
use crate::graph::EdgeFrom;
use crate::search::{Reader, Search};
use crate::table::recurrent_among;
use crate::table::{IndexSet, Map, Table, index_of};
use jeton_core::Move;
use jeton_core::property::TERMINATES;
use jeton_core::{Debt, Ending, Situation, Stepper};
use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The stem and the loop of a fair run that breaks a liveness property, if there is one. A run
/// that comes to rest has no loop. `recurrent` says which steps may lie on a cycle, and `first` is
/// the state that the search began in.
pub fn fair_lasso(
    search: &mut Search,
    recurrent: &[bool],
    first: &Stepper,
) -> Flow<Option<[Vec<Move>; 2]>> {
    let (labels, has_goals) = (labels_of(recurrent), search.shared.has_goals);
    let graph = search.graph(&labels, |label| has_goals || label != 0)?.graph;
    let fairness = Fairness::new(&search.shared.table(), &graph);
    let mut found = None;
    if recurrent.contains(&true) {
        found = bad_cycle(search, &fairness)?.map(|cycle| Lasso {
            source: cycle[0].0,
            path: Vec::new(),
            cycle,
        });
    }
    if found.is_none() && has_goals {
        found = missed_goal(search, &fairness, first)?;
    }
    let Some(Lasso { source, path, cycle }) = found else { return Ok(None) };
    let stem = [search.moves_to(source)?, search.moves_along(&path, Some(&labels))?].concat();
    Ok(Some([stem, search.moves_along(&cycle, Some(&labels))?]))
}

/// Which steps may lie on a cycle without a call, if such a cycle would break termination.
pub fn idling_steps(table: &Table) -> Vec<bool> {
    let minds = table.system.program.ending != Ending::Forever
        && table.system.scenario.judges(TERMINATES.name);
    let uncalled =
        table.met.iter().filter(|&&it| minds && !table.is_call(table.steps[it as usize].input));
    recurrent_among(table, uncalled.copied().collect())
}

fn bad_cycle(search: &mut Search, fairness: &Fairness) -> Flow<Option<Vec<EdgeFrom>>> {
    let table = search.shared.table();
    let (never_rests, asks_for_ever) =
        (table.system.program.ending == Ending::Forever, table.system.scenario.requests.is_none());
    let may_idle = idling_steps(&table);
    drop(table);
    // In a system that is meant to go on, most states lie on a fair cycle. In another, few or none.
    let suspects = match never_rests || asks_for_ever {
        true => search.numbers(),
        false => fairness.fair_states(&mut search.reader())?,
    };
    let debts = Owed::new(&mut search.reader(), &suspects, fairness.graph.vertices())?;
    let (next, end) = (AtomicUsize::new(0), AtomicUsize::new(debts.count));
    let found =
        in_parallel(&mut search.readers(), |reader| -> Flow<Option<(usize, Vec<EdgeFrom>)>> {
            loop {
                let debt = next.fetch_add(1, Relaxed);
                if debt >= end.load(Relaxed) {
                    return Ok(None);
                }
                if let Some(cycle) = fairness.cycle(reader, &debts.owing(debt), None, &|_| true)? {
                    end.fetch_min(debt, Relaxed);
                    return Ok(Some((debt, cycle)));
                }
            }
        });
    let found = found.into_iter().collect::<Flow<Vec<_>>>()?.into_iter().flatten();
    match found.min_by_key(|(debt, _)| *debt) {
        Some((_, cycle)) => Ok(Some(cycle)),
        None if suspects.is_empty() || !may_idle.contains(&true) => Ok(None),
        None => fairness.cycle(&mut search.reader(), &|_| true, Some(&may_idle), &|_| true),
    }
}

/// What each state owes. Debts are numbered in the order that they are met.
struct Owed {
    count: usize,
    sets: IndexSet<Vec<usize>>,
    /// Each state's place among the sets.
    by_state: Vec<u32>,
}

impl Owed {
    /// The debts of `states`. The others, up to so many `vertices`, are taken to owe nothing.
    fn new(reader: &mut Reader, states: &[u32], vertices: usize) -> Flow<Self> {
        let table = reader.cache.shared.table();
        let mut debts = IndexSet::<(Cow<str>, u64)>::default();
        let (mut sets, mut by_state) = (IndexSet::from_iter([Vec::new()]), vec![0; vertices]);
        // A problem sees only records, statuses and its monitor, which many states share.
        let (views, mut known) = (views(&table), Map::<Vec<u32>, u32>::default());
        let mut key = Vec::new();
        for &number in states {
            let state = reader.state(number);
            key.clear();
            key.extend(views.iter().zip(state).map(|(views, &local)| views[index_of(local)]));
            key.push(state[table.fields.monitor]);
            if let Some(&set) = known.get(&key) {
                by_state[number as usize] = set;
                continue;
            }
            let name = |debt: Debt| debts.insert_full((debt.violation.property, debt.key)).0;
            let open = table.debts(state, Situation::BusyCycle).into_iter().map(name);
            by_state[number as usize] = sets.insert_full(open.collect()).0 as u32;
            known.insert(key.clone(), by_state[number as usize]);
            reader.allows(known.len() as u64 * (64 + 4 * views.len() as u64))?;
        }
        Ok(Self { count: debts.len(), sets, by_state })
    }

    /// Tells whether a state owes `debt`.
    fn owing(&self, debt: usize) -> impl Fn(u32) -> bool {
        let has_it: Vec<bool> = self.sets.iter().map(|set| set.contains(&debt)).collect();
        move |state| has_it[self.by_state[state as usize] as usize]
    }
}

/// For each local state of each node, a number for what the problem sees of it.
fn views(table: &Table) -> Vec<Vec<u32>> {
    let of_node = |node| {
        let mut seen = IndexSet::default();
        let locals = (0..table.locals(node)).map(|index| table.local(node, (index as u32) << 1));
        locals.map(|local| seen.insert_full((&local.record, local.status)).0 as u32).collect()
    };
    (0..table.fields.nodes).map(of_node).collect()
}
