//! Ruling out starvation on the graph of a search with symmetry (Emerson and Sistla 1997).
//!
//! A stored edge renames the nodes, so a debt or an obligation is followed by renaming it along each
//! edge. The real cycles that never pay a debt lie over the components of the pairs of a state and
//! a debt that it owes. Such a component is unfair if some obligation, followed all through it, is
//! always due and never met. Any other is left to a search without symmetry, which knows the finer
//! rules of fairness and can show the run.

use super::fairness::{Fairness, labels_of};
use super::liveness::idling_steps;
use crate::budget::Flow;
use crate::graph::{Edge, Graph};
use crate::reduction::{Images, Renamer};
use crate::search::{Edges, Search};
use crate::table::{IndexSet, Map, Sight};
use jeton_core::{Debt, Situation};

/// The debt that stands for coming to rest, which every state owes.
const REST: usize = 0;

/// Whether some fair cycle may leave a debt unpaid. `recurrent` says which steps may lie on a cycle.
pub fn may_starve(search: &mut Search, recurrent: &[bool]) -> Flow<bool> {
    let Edges { graph, renamings: labels, .. } =
        search.graph(&labels_of(recurrent), |it| it != 0)?;
    let Some(debts) = Debts::new(search, graph.vertices())? else { return Ok(true) };
    let idling = idling_steps(&search.shared.table());
    let pairs: IndexSet<(u32, usize)> = (0..graph.vertices() as u32)
        .filter(|&state| !graph.from(state).is_empty())
        .flat_map(|state| {
            let owed = debts.by_view[debts.views[state as usize]].iter().copied();
            owed.chain(idling.contains(&true).then_some(REST)).map(move |debt| (state, debt))
        })
        .collect();
    let mut edges = Vec::new();
    for (from, &(state, debt)) in pairs.iter().enumerate() {
        for &Edge { to, label } in graph.from(state) {
            let (taken, swaps) = &labels[label as usize];
            let renamed =
                swaps.iter().fold(debt, |debt, &swap| debts.images[usize::from(swap)][debt]);
            let to = pairs
                .get_index_of(&(to, renamed))
                .filter(|_| debt != REST || idling[*taken as usize - 1]);
            edges.extend(to.map(|to| (from as u32, Edge { to: to as u32, label })));
        }
        search.shared.allows(24 * (edges.len() + pairs.len()) as u64)?;
    }
    let graph = Graph::new(pairs.len(), || edges.iter().copied());
    let components = graph.components();
    let fairness = Fairness::new(&search.shared.table(), &graph);
    let (shared, mut reader, mut known) =
        (search.shared, search.reader(), Map::<u32, Vec<u32>>::default());
    let mut due = |pair: u32| -> Flow<Vec<u32>> {
        let state = pairs[pair as usize].0;
        if !known.contains_key(&state) {
            reader.allows(64 * known.len() as u64)?;
            let mut transitions = reader.transitions(state)?;
            transitions.retain(|it| it.due);
            known.insert(state, reader.cache.numbers(&transitions).collect());
        }
        Ok(known[&state].clone())
    };
    'components: for members in components.iter() {
        let inside = |pair: u32| {
            graph.from(pair).iter().filter(|edge| components.joins(members[0], edge.to))
        };
        if inside(members[0]).next().is_none() {
            continue;
        }
        // An obligation is named by a step that meets it.
        'obligations: for step in due(members[0])? {
            let (mut thread, mut followed) = (IndexSet::from_iter([(members[0], step)]), 0);
            while let Some(&(pair, step)) = thread.get_index(followed) {
                followed += 1;
                for edge in inside(pair) {
                    let (taken, swaps) = &labels[edge.label as usize];
                    let renamed =
                        fairness.met_by_step(shared.table().symmetry.step_image(step, swaps))[0];
                    let still_due = due(edge.to)?
                        .into_iter()
                        .find(|&it| fairness.met_by_step(it)[0] == renamed);
                    let is_met =
                        fairness.met_by_step(taken - 1).contains(&fairness.met_by_step(step)[0]);
                    let Some(step) = still_due.filter(|_| !is_met) else { continue 'obligations };
                    thread.insert((edge.to, step));
                }
            }
            continue 'components;
        }
        return Ok(true);
    }
    Ok(false)
}

/// What the stored states owe.
struct Debts {
    /// By state, the number of what the problem sees of it.
    views: Vec<usize>,
    by_view: Vec<Vec<usize>>,
    /// By swap and debt, the debt that is owed in just the images of the states that owe it.
    images: Vec<Vec<usize>>,
}

impl Debts {
    /// `None` if the problem does not treat the nodes alike.
    fn new(search: &mut Search, vertices: usize) -> Flow<Option<Self>> {
        let (shared, states) = (search.shared, search.numbers());
        let (mut renamer, mut images) =
            (Renamer::new(shared, true), Images::new(shared, Sight::Debts));
        let (mut names, mut by_view, mut views) =
            (IndexSet::from_iter([None]), Vec::new(), vec![0; vertices]);
        let mut reader = search.reader();
        for number in states {
            let state = reader.state(number);
            images.visit(
                &mut renamer,
                (state, |node| &state[node..=node]),
                &mut |asker, image| {
                    let name =
                        |debt: Debt| names.insert_full(Some((debt.violation.property, debt.key))).0;
                    by_view.push(Vec::from_iter(
                        asker.table.debts(image, Situation::BusyCycle).into_iter().map(name),
                    ));
                    Ok(())
                },
            )?;
            if images.resets > 0 {
                return Ok(None);
            }
            views[number as usize] = images.number(state);
        }
        let owing = |renamed: &[usize]| {
            let mut all = vec![Vec::new(); names.len()];
            by_view
                .iter()
                .zip(renamed)
                .for_each(|(debts, &view)| debts.iter().for_each(|&it| all[it].push(view)));
            all.iter_mut().for_each(|views| views.sort_unstable());
            all
        };
        let own = owing(&Vec::from_iter(0..by_view.len()));
        let mut debt_images = Vec::new();
        for swap in 0..renamer.swaps() {
            let renamed = (0..by_view.len()).map(|view| images.image(&mut renamer, view, swap));
            let renamed = owing(&renamed.collect::<Flow<Vec<_>>>()?);
            debt_images.push(
                renamed
                    .iter()
                    .map(|views| own.iter().position(|it| it == views))
                    .collect::<Option<_>>(),
            );
        }
        Ok(debt_images.into_iter().collect::<Option<_>>().map(|images| Self {
            views,
            by_view,
            images,
        }))
    }
}
