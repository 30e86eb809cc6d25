//! Looking for a fair run that misses the goal of a formula.
//!
//! What a run owes is no part of a state, so a formula adds no states. The states in which a goal
//! may be owed are those that are reached, from one that makes it owed, with the goal false all the
//! way. A run that rests in one of them, or a fair cycle of them, misses it.

use super::fairness::Fairness;
use crate::budget::Flow;
use crate::graph::EdgeFrom;
use crate::search::Search;
use crate::table::{IndexSet, Map};
use jeton_core::Stepper;
use jeton_core::temporal::Form;

/// A run that reaches `source` in any way, follows `path`, and then rests or repeats `cycle`.
pub struct Lasso {
    pub source: u32,
    pub path: Vec<EdgeFrom>,
    pub cycle: Vec<EdgeFrom>,
}

/// A goal in one state: its formula's index, its own, whether it is true and whether triggered.
type Found = (usize, usize, bool, bool);

/// A fair run that misses some goal, where `first` is the state that the search began in.
pub fn missed_goal(
    search: &mut Search,
    fairness: &Fairness,
    first: &Stepper,
) -> Flow<Option<Lasso>> {
    let (states, at_rest) = (search.numbers(), search.may_owe());
    let (kinds, kind_of) = classify(search, &states, fairness.graph.vertices())?;
    let goals: IndexSet<_> = kinds.iter().flatten().map(|it| (it.0, it.1)).collect();
    for (index, goal) in goals {
        // Nothing is found in a state that cannot be observed.
        let find =
            |kind: &Vec<Found>| kind.iter().find(|it| (it.0, it.1) == (index, goal)).copied();
        let found: Vec<_> = kinds.iter().map(find).collect();
        let is_true = |state: u32| found[kind_of[state as usize] as usize].is_some_and(|it| it.2);
        let triggers = |state: u32| found[kind_of[state as usize] as usize].is_some_and(|it| it.3);
        if first.system().formulas[index].form == Form::EventuallyAlways {
            match fairness.cycle(&mut search.reader(), &|_| true, None, &triggers)? {
                Some(cycle) => {
                    return Ok(Some(Lasso { source: cycle[0].0, path: Vec::new(), cycle }));
                }
                None => continue,
            }
        }
        let is_source =
            |&it: &u32| triggers(it) || it == Search::FIRST && first.tracker().owes(index, goal);
        let owing =
            fairness.graph.reach(states.iter().copied().filter(is_source), |it| !is_true(it));
        search.reader().allows(24 * owing.len() as u64)?;
        let (last, cycle) = match at_rest.iter().find(|state| owing.contains_key(*state)) {
            Some(&last) => (last, Vec::new()),
            None => match fairness.cycle(
                &mut search.reader(),
                &|it| owing.contains_key(&it),
                None,
                &|_| true,
            )? {
                Some(cycle) => (cycle[0].0, cycle),
                None => continue,
            },
        };
        let mut path: Vec<_> =
            std::iter::successors(owing[&last], |(from, _)| owing[from]).collect();
        path.reverse();
        return Ok(Some(Lasso { source: path.first().map_or(last, |it| it.0), path, cycle }));
    }
    Ok(None)
}

/// The distinct things that the goals are in `states`, and which of them each state has.
fn classify(
    search: &mut Search,
    states: &[u32],
    vertices: usize,
) -> Flow<(IndexSet<Vec<Found>>, Vec<u32>)> {
    let (shared, mut reader) = (search.shared, search.reader());
    let (mut kinds, mut kind_of) = (IndexSet::from_iter([Vec::new()]), vec![0; vertices]);
    // Many states differ only in their links, which most formulas do not read.
    let (mut known, mut key) = (Map::<Vec<u32>, u32>::default(), Vec::new());
    for &number in states {
        let state = reader.state(number);
        key.clear();
        key.extend(state[..shared.fields.nodes].iter().chain(&state[shared.fields.environment..]));
        if let Some(&kind) = known.get(&key) {
            kind_of[number as usize] = kind;
            continue;
        }
        let (formulas, reads_links) = shared.asking(|it| it.goals(state))?;
        let found = formulas.iter().flat_map(|(index, goals)| {
            goals
                .iter()
                .enumerate()
                .map(|(goal, it)| (*index, goal, it.truth.is_ok(), it.is_triggered))
        });
        kind_of[number as usize] = kinds.insert_full(found.collect()).0 as u32;
        known.extend((!reads_links).then(|| (key.clone(), kind_of[number as usize])));
        reader.allows(known.len() as u64 * (64 + 4 * key.len() as u64))?;
    }
    Ok((kinds, kind_of))
}
