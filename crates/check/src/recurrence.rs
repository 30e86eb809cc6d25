//! Which local steps could lie on a cycle of global states. Usually none can, which proves that
//! every run ends without looking at one global state.
//!
//! Round a cycle each node returns to its local state, every message received is sent again and
//! every message sent is received. Steps that cannot meet those conditions are struck out until
//! none is left to strike.

use crate::graph::{Arrow, Graph};
use crate::model::{Model, index_of};

/// For each step of `model`, whether it has been met and may lie on a cycle.
pub fn recurrent_steps(model: &Model) -> Vec<bool> {
    recurrent_among(model, model.met.clone())
}

/// For each step of `model`, whether it may lie on a cycle of the steps that are `left`.
pub fn recurrent_among(model: &Model, mut left: Vec<u32>) -> Vec<bool> {
    let mut firsts = vec![0];
    for node in 0..model.fields.nodes {
        firsts.push(firsts[node] + model.locals(node));
    }
    let step = |number: u32| &model.steps[number as usize];
    let ends = |number: u32| {
        let step = step(number);
        [step.from, step.to].map(|local| (firsts[step.node] + index_of(local)) as u32)
    };
    let vertices = firsts[model.fields.nodes];
    loop {
        let before = left.len();
        let leg = |&label: &u32| (ends(label)[0], Arrow { to: ends(label)[1], label });
        let graph = Graph::new(vertices, || left.iter().map(leg));
        let components = graph.components(|_| true, |_| true);
        left.retain(|&step| components.joins(ends(step)[0], ends(step)[1]));
        let is_left = balance(model, &left);
        left.retain(|&step| is_left[step as usize]);
        if left.len() == before || left.is_empty() {
            return is_left;
        }
    }
}

/// Which of `steps` remain once every message that one receives or sends, another sends or receives.
fn balance(model: &Model, steps: &[u32]) -> Vec<bool> {
    // Each message has two sides: 2 * input for its receivers, and the next for its senders.
    let sides = |number: u32| {
        let step = &model.steps[number as usize];
        let received = model.link_of(step.input).map(|_| 2 * step.input);
        received.into_iter().chain(model.sends(step).map(|input| 2 * input + 1))
    };
    let legs = |&to: &u32| sides(to).map(move |side| (side, Arrow { to, label: 0 }));
    let users = Graph::new(2 * model.inputs(), || steps.iter().flat_map(legs));
    let mut counts: Vec<usize> =
        (0..users.vertices()).map(|s| users.from(s as u32).len()).collect();
    let mut empty: Vec<u32> =
        (0..counts.len() as u32).filter(|&s| counts[s as usize] == 0).collect();
    let mut is_left = vec![false; model.steps.len()];
    steps.iter().for_each(|&step| is_left[step as usize] = true);
    while let Some(side) = empty.pop() {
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
