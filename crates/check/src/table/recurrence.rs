//! Which local steps could lie on a cycle of global states. Usually none can, which proves that
//! every run ends without looking at one global state.
//!
//! Round a cycle each node returns to its local state, every message received is sent again and
//! every message sent is received. Steps that cannot meet those conditions are struck out until
//! none is left to strike.

use crate::graph::{Edge, Graph};
use crate::table::{Table, index_of};

/// For each step of `table`, whether it has been met and may lie on a cycle.
pub fn recurrent_steps(table: &Table) -> Vec<bool> {
    recurrent_among(table, table.met.clone())
}

/// For each step of `table`, whether it may lie on a cycle of the steps that are `left`.
pub fn recurrent_among(table: &Table, mut left: Vec<u32>) -> Vec<bool> {
    left.retain(|&step| {
        table.steps[step as usize].may_recur && !table.steps[step as usize].is_left_out
    });
    let mut firsts = vec![0];
    for node in 0..table.fields.nodes {
        firsts.push(firsts[node] + table.locals(node));
    }
    let step = |number: u32| &table.steps[number as usize];
    let ends = |number: u32| {
        let step = step(number);
        [step.from, step.to].map(|local| (firsts[step.node] + index_of(local)) as u32)
    };
    let vertices = firsts[table.fields.nodes];
    loop {
        let before = left.len();
        let edge = |&label: &u32| (ends(label)[0], Edge { to: ends(label)[1], label });
        let graph = Graph::new(vertices, || left.iter().map(edge));
        let components = graph.components();
        left.retain(|&step| components.joins(ends(step)[0], ends(step)[1]));
        let is_left = balance(table, &left);
        left.retain(|&step| is_left[step as usize]);
        if left.len() == before || left.is_empty() {
            return is_left;
        }
    }
}

/// Which of `steps` remain once every message that one receives or sends, another sends or receives.
fn balance(table: &Table, steps: &[u32]) -> Vec<bool> {
    // Each message has two sides: 2 * input for its receivers, and the next for its senders.
    let sides = |number: u32| {
        let step = &table.steps[number as usize];
        let received = step.message.map(|delivery| 2 * delivery);
        received.into_iter().chain(table.sends(step).map(|input| 2 * input + 1))
    };
    let edges = |&to: &u32| sides(to).map(move |side| (side, Edge { to, label: 0 }));
    let users = Graph::new(2 * table.inputs(), || steps.iter().flat_map(edges));
    let mut counts: Vec<usize> =
        (0..users.vertices()).map(|s| users.from(s as u32).len()).collect();
    let mut empty: Vec<u32> =
        (0..counts.len() as u32).filter(|&s| counts[s as usize] == 0).collect();
    let mut is_left = vec![false; table.steps.len()];
    steps.iter().for_each(|&step| is_left[step as usize] = true);
    while let Some(side) = empty.pop() {
        // What is sent to a dead node is never received.
        if side % 2 == 0 && table.fields.closed != 0 {
            continue;
        }
        for user in users.from(side ^ 1) {
            if std::mem::take(&mut is_left[user.to as usize]) {
                for side in sides(user.to) {
                    counts[side as usize] -= 1;
                    empty.extend((counts[side as usize] == 0).then_some(side));
                }
            }
        }
    }
    is_left
}
