//! The least and greatest number of messages: shortest and longest paths in the graph of states.

use crate::budget::Flow;
use crate::graph::{Components, EdgeFrom, Graph};
use crate::search::{Edges, Search};
use crate::table::IndexSet;
use jeton_core::{Bound, Kind, Measure, Move, Relation, report};
use std::collections::BinaryHeap;

/// The runs that cost least and most, of those that go on until nothing more can happen.
pub struct Extremes {
    pub cheapest: Option<Vec<Move>>,
    /// `None` also if there is no most.
    pub dearest: Option<Vec<Move>>,
    /// Whether a bound limits this count from above.
    pub has_upper_bound: bool,
}

/// The extremes for all messages, then for each other count that a bound limits or may read.
pub fn extremes(search: &mut Search) -> Flow<Vec<Extremes>> {
    let table = search.shared.table();
    let program = &table.system.program;
    let weigh = |counts: &dyn Fn(Kind) -> bool| -> Vec<u32> {
        let is_counted = |&input: &u32| table.kind(input).is_some_and(counts);
        table.steps.iter().map(|step| table.sends(step).filter(is_counted).count() as u32).collect()
    };
    let mut weightings = IndexSet::from_iter([weigh(&|_| true)]);
    let mut limited = Vec::new();
    for (level, entry) in program.entries().enumerate() {
        let judges_runs =
            |it: &&Bound| it.measure != Measure::Time && it.relation != Relation::OnAverage;
        for bound in entry.bounds.iter().filter(judges_runs) {
            let weights = weigh(&|kind| report::is_measured(program, level, bound.measure, kind));
            let (index, _) = weightings.insert_full(weights);
            limited.extend((bound.relation != Relation::AtLeast).then_some(index));
            if level > 0 {
                weightings.insert(weigh(&|kind| report::level_of(program, kind) < level));
            }
        }
    }
    drop(table);
    let numbered = weightings.iter().enumerate();
    numbered
        .map(|(index, weights)| extremes_of(search, weights, limited.contains(&index)))
        .collect()
}

fn extremes_of(search: &mut Search, weights: &[u32], has_upper_bound: bool) -> Flow<Extremes> {
    let Edges { graph, finals, .. } = search.graph(weights, |_| true)?;
    let components = graph.components();
    let is_bounded = components.iter().flatten().all(|&state| {
        graph.from(state).iter().all(|edge| edge.label == 0 || !components.joins(state, edge.to))
    });
    let mut run = |sign| {
        let path = best_path(&graph, &components, &finals, sign);
        path.map(|edges| search.moves_along(&edges, Some(weights))).transpose()
    };
    let (cheapest, dearest) = (run(-1)?, if is_bounded { run(1)? } else { None });
    Ok(Extremes { cheapest, dearest, has_upper_bound })
}

/// The path to one of `finals` on which `sign` times the labels sums to most. No cycle gains.
fn best_path(
    graph: &Graph,
    components: &Components,
    finals: &[u32],
    sign: i64,
) -> Option<Vec<EdgeFrom>> {
    let mut gains = vec![i64::MIN; graph.vertices()];
    let mut parents = vec![Search::FIRST; graph.vertices()];
    gains[Search::FIRST as usize] = 0;
    let mut heap = BinaryHeap::new();
    // Dijkstra's algorithm within each component, after all those that lead to it.
    for members in components.iter().rev() {
        heap.extend(members.iter().map(|&state| (gains[state as usize], state)));
        while let Some((gain, state)) = heap.pop() {
            if gain == i64::MIN || gain < gains[state as usize] {
                continue;
            }
            for edge in graph.from(state) {
                let (to, gain) = (edge.to as usize, gain + sign * i64::from(edge.label));
                if gain > gains[to] {
                    (gains[to], parents[to]) = (gain, state);
                    heap.extend(components.joins(state, edge.to).then_some((gain, edge.to)));
                }
            }
        }
    }
    let mut state = *finals.iter().max_by_key(|&&state| (gains[state as usize], !state))?;
    let mut edges = Vec::new();
    while state != Search::FIRST {
        let parent = parents[state as usize];
        let gained = gains[state as usize] - gains[parent as usize];
        let mut leaving = graph.from(parent).iter();
        let edge = leaving.find(|edge| edge.to == state && sign * i64::from(edge.label) == gained);
        edges.push((parent, *edge.expect("the gain came by an edge")));
        state = parent;
    }
    edges.reverse();
    Some(edges)
}
