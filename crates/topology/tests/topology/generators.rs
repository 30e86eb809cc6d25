use jeton_core::Network;
use jeton_core::network::UNREACHED;
use jeton_topology::{Options, load};
use std::collections::BTreeMap;

fn generated(spec: &str, seed: u64) -> Network {
    load(spec, &Options { seed, ..Options::default() }).unwrap().network
}

fn assert_simple_sorted_connected(network: &Network, spec: &str) {
    for node in 0..network.nodes() {
        assert!(network.neighbours(node).is_sorted_by(|a, b| a < b), "{spec}");
        assert!(network.neighbours(node).all(|other| other != node), "{spec}");
    }
    assert_ne!(network.eccentricity(0), UNREACHED, "{spec}");
}

#[test]
fn sizes_and_diameters_follow_their_formulas() {
    for (spec, nodes, links, diameter) in [
        ("ring:1", 1, 0, 0),
        ("ring:2", 2, 1, 1),
        ("path:5", 5, 4, 4),
        ("star:6", 6, 5, 2),
        ("complete:5", 5, 10, 1),
        ("grid:4x3", 12, 17, 5),
        ("grid:1x1", 1, 0, 0),
        ("torus:1x5", 5, 5, 2),
        ("torus:2x2", 4, 4, 2),
        ("torus:2x3", 6, 9, 2),
        ("Torus:5X4", 20, 40, 4),
        ("hypercube:0", 1, 0, 0),
        ("hypercube:4", 16, 32, 4),
        ("star:1_000", 1000, 999, 2),
    ] {
        let network = generated(spec, 0);
        assert_eq!(
            (network.nodes(), network.links(), network.diameter()),
            (nodes, links, diameter)
        );
        assert_simple_sorted_connected(&network, spec);
    }
}

#[test]
fn a_ring_is_oriented() {
    let ring = generated("ring:5", 0);
    assert!((0..5).all(|node| ring.neighbours(node).eq([(node + 1) % 5, (node + 4) % 5])));
}

#[test]
fn random_networks_have_every_possible_size() {
    for nodes in 1..=12 {
        for links in nodes - 1..=nodes * (nodes - 1) / 2 {
            let spec = format!("random:{nodes},{links}");
            let network = generated(&spec, links);
            assert_eq!((network.nodes() as u64, network.links()), (nodes, links));
            assert_simple_sorted_connected(&network, &spec);
            assert_eq!(network, generated(&spec, links));
        }
    }
}

#[test]
fn random_trees_are_uniform_among_cayleys_sixteen() {
    let mut counts = BTreeMap::new();
    for seed in 0..3200 {
        let tree = generated("tree:4", seed);
        let links: Vec<_> = tree.all_links().map(|(a, b)| (a.node, b.node)).collect();
        *counts.entry(links).or_insert(0) += 1;
    }
    assert_eq!(counts.len(), 16);
    assert!(counts.values().all(|count| (150..250).contains(count)), "{counts:?}");
}

#[test]
fn bad_specs_name_their_cause() {
    for (spec, cause) in [
        ("rign:8", "did you mean ring?"),
        ("ring", "try ring:8"),
        ("ring:-3", "try ring:8"),
        ("ring:0", "no node"),
        ("grid:4", "try grid:4x3"),
        ("grid:0x4", "no node"),
        ("random:5,3", "4 to 10 links"),
        ("random:5,11", "4 to 10 links"),
        ("ring:1000000000000", "memory"),
        ("torus:99999999999999999999999x99999999999999999999999", "memory"),
        ("hypercube:200", "too large"),
    ] {
        let error = load(spec, &Options::default()).unwrap_err().0;
        assert!(error.contains(cause), "{spec}: {error}");
    }
}

/// Checks both forms of a regular network against the test `are_linked` on pairs of nodes.
fn assert_wired_by(spec: &str, nodes: u32, are_linked: impl Fn(u32, u32) -> bool) {
    let pairs = (0..nodes).flat_map(|a| (a + 1..nodes).map(move |b| (a, b)));
    let links: Vec<_> = pairs.filter(|&(a, b)| are_linked(a, b)).collect();
    assert_both_forms_are(spec, &Network::from_links(nodes as usize, links.into_iter()));
}

fn assert_both_forms_are(spec: &str, expected: &Network) {
    let wiring = |network: &Network| {
        let ends =
            (0..network.nodes()).flat_map(|node| network.ports(node).map(move |p| (node, p)));
        let link = |(node, port)| (node, network.slot(node, port), network.far_end(node, port));
        (network.slots(), network.diameter(), ends.map(link).collect::<Vec<_>>())
    };
    for computes_links in [false, true] {
        let network =
            load(spec, &Options { computes_links, ..Options::default() }).unwrap().network;
        assert_eq!(network.adjacency().0.is_empty(), computes_links, "{spec}");
        assert_eq!(wiring(&network), wiring(expected), "{spec}");
    }
}

#[test]
fn regular_networks_have_the_links_of_their_definitions_whether_stored_or_computed() {
    for size in 1..=7 {
        assert_wired_by(&format!("path:{size}"), size, |a, b| a + 1 == b);
        assert_wired_by(&format!("star:{size}"), size, |a, _| a == 0);
        let one_bit_apart = |a: u32, b: u32| (a ^ b).is_power_of_two();
        assert_wired_by(&format!("hypercube:{}", size - 1), 1 << (size - 1), one_bit_apart);
        let ring = Network::ring(&Vec::from_iter(0..size + 2));
        assert_both_forms_are(&format!("ring:{}", size + 2), &ring);
        for (rows, columns) in (1..=7).map(|columns| (size, columns)) {
            let gaps = |a: u32, b: u32| {
                ((a / columns).abs_diff(b / columns), (a % columns).abs_diff(b % columns))
            };
            assert_wired_by(&format!("grid:{rows}x{columns}"), rows * columns, |a, b| {
                gaps(a, b).0 + gaps(a, b).1 == 1
            });
            assert_wired_by(&format!("torus:{rows}x{columns}"), rows * columns, |a, b| {
                let (down, across) = gaps(a, b);
                down.min(rows - down) + across.min(columns - across) == 1
            });
        }
    }
}
