//! Every election on seeded random networks, ids, initiators and delays, from one node up.

use crate::{holds, list};
use jeton_core::Rng;

/// Runs `algorithm` on the networks that `draw` names, and compares its leader with `winner`,
/// which is given the ids and the initiators.
fn elects(
    algorithm: &str,
    draw: fn(u64, &mut Rng) -> (String, u64),
    winner: impl Fn(&str, &[i64], &[i64]) -> i64,
) {
    for seed in 0..240 {
        let rng = &mut Rng::new(seed, algorithm);
        let (network, nodes) = draw(1 + seed % 24, rng);
        let mut ids: Vec<i64> = (0..nodes as i64).map(|rank| 7 * rank - 20).collect();
        rng.shuffle(&mut ids);
        let mut initiators = ids.clone();
        rng.shuffle(&mut initiators);
        initiators.truncate(1 + rng.below(nodes) as usize);
        let delay = ["unit", "uniform:1..100", "uniform:1..3", "weight"][rng.below(4) as usize];
        let needs_fifo = !["phase", "hirschberg-sinclair"].contains(&algorithm);
        let channels = if needs_fifo || rng.chance(0.5) { "fifo" } else { "unordered" };
        let words = format!(
            "{algorithm} {network} --ids {} --initiators {} --delay {delay} --channels {channels} --ports random --seed {seed}",
            list(&ids),
            list(&initiators)
        );
        assert_eq!(
            holds(&words).outcome["leader"],
            winner(&network, &ids, &initiators),
            "jeton run {words}"
        );
    }
}

fn ring(nodes: u64, rng: &mut Rng) -> (String, u64) {
    (format!("{}:{nodes}", if rng.chance(0.8) { "ring" } else { "complete" }), nodes)
}

fn largest(_: &str, ids: &[i64], _: &[i64]) -> i64 {
    *ids.iter().max().unwrap()
}

#[test]
fn on_rings() {
    elects("chang-roberts", ring, largest);
    elects("hirschberg-sinclair", ring, largest);
    elects("chang-roberts-initiators", ring, |_, _, initiators| *initiators.iter().max().unwrap());
    elects("franklin", ring, |_, _, initiators| *initiators.iter().min().unwrap());
}

#[test]
fn on_trees() {
    elects("tree-election", |nodes, _| (format!("tree:{nodes}"), nodes), largest);
}

#[test]
fn on_grids() {
    let grid = |size: u64, rng: &mut Rng| {
        let (rows, columns) = (1 + size % 6, 1 + rng.below(6));
        (format!("grid:{rows}x{columns}"), rows * columns)
    };
    elects("grid-election", grid, |network, ids, _| {
        let columns: usize = network.rsplit('x').next().unwrap().parse().unwrap();
        [0, columns - 1, ids.len() - columns, ids.len() - 1]
            .map(|corner| ids[corner])
            .into_iter()
            .max()
            .unwrap()
    });
}

#[test]
fn on_any_network() {
    let network = |nodes: u64, rng: &mut Rng| {
        let spare = nodes * (nodes - 1) / 2 - (nodes - 1);
        (format!("random:{nodes},{}", nodes - 1 + rng.below(spare.min(2 * nodes) + 1)), nodes)
    };
    elects("phase", network, largest);
}
