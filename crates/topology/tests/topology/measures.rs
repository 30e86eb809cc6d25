//! The network's measures against plain textbook algorithms.

use jeton_core::network::{Shape, UNREACHED};
use jeton_core::{Network, Rng};
use jeton_topology::{Options, load};

fn samples() -> impl Iterator<Item = (String, Network)> {
    let mut rng = Rng::new(0, "samples");
    (0..240).map(move |seed| {
        let nodes = 1 + rng.below(if seed % 8 == 0 { 700 } else { 40 });
        let spare = (nodes * (nodes - 1) / 2 - (nodes - 1)).min(nodes << rng.below(6) >> 2);
        let spec = match seed % 7 {
            0 => format!("grid:{}x{}", 1 + rng.below(9), 1 + rng.below(30)),
            1 => format!("torus:{}x{}", 1 + rng.below(20), 1 + rng.below(20)),
            2 => format!("complete:{}", nodes.min(90)),
            _ => format!("random:{nodes},{}", nodes - 1 + rng.below(spare + 1)),
        };
        let options = Options { seed, equal_weights: seed % 3 == 0, ..Options::default() };
        (format!("{spec} --seed {seed}"), load(&spec, &options).unwrap().network)
    })
}

#[test]
fn the_diameter_is_the_greatest_eccentricity_and_lies_within_every_bound() {
    for (spec, mut network) in samples() {
        let expected = (0..network.nodes()).map(|node| network.eccentricity(node)).max().unwrap();
        assert_eq!(network.diameter(), expected, "{spec}");
        network.shape = Shape::Unknown;
        let last = network.diameter_bounds(|bounds| bounds.contains(&expected));
        assert_eq!(last, expected..=expected, "{spec}");
    }
}

#[test]
fn the_minimum_tree_is_prims_under_the_callers_tie_break() {
    let tie = |a: usize, b: usize| (!a.max(b), a.min(b));
    for (spec, network) in samples().filter(|(_, network)| network.nodes() < 100) {
        let mut inside = vec![false; network.nodes()];
        inside[0] = true;
        let (mut expected, mut total) = (Vec::new(), 0.0);
        for _ in 1..network.nodes() {
            let links = network.all_links().map(|(a, b)| {
                (network.weight(a.node as usize, a.port), a.node as usize, b.node as usize)
            });
            let leaving = links.filter(|&(_, a, b)| inside[a] != inside[b]);
            let (weight, a, b) = leaving.min_by_key(|&(w, a, b)| (w as u64, tie(a, b))).unwrap();
            (inside[a], inside[b]) = (true, true);
            expected.push((a as u32, b as u32));
            total += weight;
        }
        let mut found =
            Vec::from_iter(network.minimum_tree(tie).iter().map(|l| (l.0.node, l.1.node)));
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{spec}");
        assert_eq!(network.minimum_tree_weight(), total, "{spec}");
    }
}

#[test]
fn a_disconnected_network_has_components_and_no_diameter() {
    let network = Network::from_links(7, [(0, 5), (1, 4), (2, 6), (4, 6)].into_iter());
    let components = network.components();
    assert_eq!(components.of, [0, 1, 1, 2, 1, 0, 1]);
    assert_eq!((&components.sizes[..], components.largest()), (&[2, 4, 1][..], 1));
    assert_eq!(network.diameter(), UNREACHED);
    assert_eq!(network.minimum_tree(|a, b| (a, b)).len(), 4);
}
