//! The tree algorithms in the simulator.

use crate::schedule::random_run;
use crate::{cost, holds, random_network, system, try_run};
use jeton_core::network::Weights;
use jeton_core::report::Report;
use jeton_core::{Action, Move, Stepper};
use jeton_core::{Network, System, Verdict};
use jeton_workbench::Workbench;

#[test]
fn worked_costs_with_one_initiator() {
    let table = [
        ("ac1", [(8, 3), (18, 3), (46, 7)]),
        ("ac1-lean", [(6, 2), (12, 2), (34, 6)]),
        ("echo", [(6, 3), (12, 3), (34, 10)]),
        ("dfs", [(6, 6), (12, 12), (34, 34)]),
    ];
    for (algorithm, costs) in table {
        for (network, expected) in ["complete:3", "complete:4", "grid:4x3"].iter().zip(costs) {
            assert_eq!(cost(&format!("{algorithm} {network}")), expected, "{algorithm} {network}");
        }
        assert_eq!(cost(&format!("{algorithm} path:1")), (0, 0));
    }
}

/// The report of `jeton run WORDS`, the network, and the position of each node's parent.
fn tree_of(words: &str) -> (Report, Network, Vec<Option<usize>>) {
    let mut spec: jeton_workbench::RunSpec = words.parse().unwrap();
    spec.setup.lists_parents = true;
    let (report, network) =
        (Workbench::new().run(&spec).unwrap(), system(words).scenario.network.clone());
    let ports = report.outcome["parent_ports"].as_array().unwrap().iter().enumerate();
    let parents = ports.map(|(node, port)| network.neighbours(node).nth(port.as_u64()? as usize));
    let parents = parents.collect();
    (report, (*network).clone(), parents)
}

#[test]
fn unit_delays_give_breadth_first_trees_in_the_stated_time() {
    for seed in 0..100 {
        for algorithm in ["ac1", "ac1-lean", "echo"] {
            let words = format!("{algorithm} {} --delay unit", random_network(seed, 30));
            let (report, network, parents) = tree_of(&words);
            let (hops, ecc) = (network.distances(0), f64::from(network.eccentricity(0)));
            assert!((1..hops.len()).all(|node| hops[parents[node].unwrap()] + 1 == hops[node]));
            let times = match algorithm {
                _ if ecc == 0.0 => [0.0; 2],
                "ac1" => [ecc + 1.0, ecc + 2.0],
                "ac1-lean" => [ecc + 1.0; 2],
                _ => [2.0 * ecc, 2.0 * ecc + 1.0],
            };
            assert!(times.contains(&report.time.unwrap()), "{words}");
        }
    }
}

#[test]
fn dfs_builds_the_tree_of_the_sequential_search() {
    fn search(network: &Network, node: usize, parents: &mut [Option<usize>]) {
        for other in network.neighbours(node) {
            if other != 0 && parents[other].is_none() {
                parents[other] = Some(node);
                search(network, other, parents);
            }
        }
    }
    for seed in 0..100 {
        let (_, network, parents) = tree_of(&format!("dfs {}", random_network(seed, 100)));
        let mut expected = vec![None; network.nodes()];
        search(&network, 0, &mut expected);
        assert_eq!(parents, expected, "seed {seed}");
    }
}

#[test]
fn every_algorithm_holds_on_random_networks() {
    for seed in 0..100 {
        let network = random_network(seed, 25);
        holds(&format!("ac1 {network}"));
        for algorithm in ["ac1-lean", "echo", "dfs", "parallel-trees"] {
            holds(&format!("{algorithm} {network} --channels unordered"));
        }
        assert_eq!(holds(&format!("extinction {network}")).outcome["leader"], 1);
    }
}

#[test]
fn several_initiators() {
    let report = holds("parallel-trees grid:4x3 --initiators 2,5,9");
    assert_eq!((report.messages, &report.outcome["trees"]), (3 * 34, &3.into()));
    let report = holds("extinction grid:4x3 --initiators 5,7,9");
    assert_eq!((&report.outcome["leader"], &report.outcome["root"]), (&5.into(), &5.into()));
}

/// The weight of a minimum tree, by Prim's algorithm.
fn prim(network: &Network) -> f64 {
    let mut outside: std::collections::BTreeMap<_, _> =
        (0..network.nodes()).map(|node| (node, if node == 0 { 0.0 } else { f64::MAX })).collect();
    let mut total = 0.0;
    while let Some((&node, &weight)) = outside.iter().min_by(|a, b| a.1.total_cmp(b.1)) {
        outside.remove(&node);
        total += weight;
        for (port, other) in network.ports(node).zip(network.neighbours(node)) {
            outside.entry(other).and_modify(|best| *best = network.weight(node, port).min(*best));
        }
    }
    total
}

#[test]
fn acx_and_ghs_hold_on_thousands_of_random_networks() {
    for seed in 0..3000 {
        let options = ["", "--initiators one", "--draw-weights equal", "--delay unit"];
        let network = format!("{} {}", random_network(seed, 30), options[seed as usize % 4]);
        holds(&format!("acx {network}"));
        let words = format!("ghs {network}");
        let weight = holds(&words).outcome["tree_weight"].as_f64();
        assert_eq!(weight, Some(prim(&system(&words).scenario.network)), "{words}");
    }
}

#[test]
fn nodes_of_high_degree() {
    for algorithm in ["ac1", "ac1-lean", "dfs", "extinction", "acx", "ghs"] {
        for network in ["star:500", "complete:90", "complete:90 --draw-weights equal"] {
            holds(&format!("{algorithm} {network} --ports random"));
        }
    }
}

#[test]
fn late_starts_on_random_networks() {
    for seed in 0..100 {
        let network = random_network(seed, 12);
        random_run(&format!("extinction {network}"), seed);
        random_run(&format!("ghs {network}"), seed);
        let (stepper, _) = random_run(&format!("acx {network}"), seed);
        for local in stepper.locals() {
            assert_eq!(serde_json::to_value(&local.node).unwrap()["fragment"], 1);
        }
    }
}

/// Runs GHS with unit delays where the link between two positions weighs `weight`.
fn ghs_weighted(words: &str, weight: impl Fn(usize, usize) -> f64) -> Report {
    let workbench = Workbench::new();
    let mut prepared =
        workbench.prepare(&format!("ghs {words} --delay unit").parse().unwrap()).unwrap();
    let mut scenario = (*prepared.system.scenario).clone();
    let mut network = (*scenario.network).clone();
    let links = (0..network.nodes()).flat_map(|a| network.neighbours(a).map(move |b| (a, b)));
    network.weights = Weights::Listed(links.map(|(a, b)| weight(a, b)).collect());
    scenario.network = network.into();
    prepared.system = System::new(&prepared.system.program, scenario).unwrap();
    let report = workbench.run_prepared(&prepared, None, &mut |_| {}).unwrap();
    assert_eq!(report.verdict, Verdict::Holds, "{report:#?}");
    report
}

#[test]
fn ghs_on_cubes_costs_more_than_the_lecture_says() {
    for (d, messages) in [(3, 110), (4, 302), (6, 1854), (8, 9982), (10, 50174)] {
        let words = format!("hypercube:{d} --ids ascending --initiators 1");
        let report = ghs_weighted(&words, |a, b| (a ^ b).ilog2().into());
        let (n, m) = (1 << d, d << (d - 1));
        assert_eq!([report.messages; 2], [messages, 2 * m + (4 * d - 1) * n - 2]);
        assert!(report.messages > 2 * m + 5 * n * d / 2);
        assert_eq!(report.outcome["leader"], n / 2 + 1);
    }
}

#[test]
fn ghs_takes_negative_zero_and_fractional_weights() {
    let weight = |a: usize, b: usize| match (a + b) % 5 {
        0 => -0.0,
        rest => (rest as f64 - 3.0) / 4.0,
    };
    // Links 0-1, 2-4 and 1-5 weigh -1/2; 0-2 and 3-4 weigh -1/4.
    assert_eq!(ghs_weighted("complete:6", weight).outcome["tree_weight"], -2);
}

#[test]
fn decimal_weights_add_up_as_on_paper() {
    assert_eq!(ghs_weighted("path:4", |_, _| 0.1).outcome["tree_weight"], 0.3);
}

#[test]
fn ghs_refuses_links_that_it_cannot_order() {
    let error = try_run("ghs ring:2 --with safra").unwrap_err();
    assert!(error.0.contains("parallel links"), "{error}");
}

/// In lock step on a ring with equal ids, no node's state ever differs from its neighbour's.
#[test]
fn anonymous_nodes_cannot_break_symmetry() {
    for algorithm in ["extinction", "acx", "ghs"] {
        let words = format!("{algorithm} ring:4 --anonymous --draw-weights equal");
        let mut stepper = Stepper::new(&system(&words));
        let mut rounds = 0;
        'run: while let Some(next) = stepper.enabled().into_iter().find(|next| next.step.node == 0)
        {
            for node in 0..4 {
                let mut action = next.step.action.clone();
                if let Action::Deliver { message, .. } = &mut action {
                    message.number = None;
                }
                stepper.apply(&Move::new(node, action), None).unwrap();
                if stepper.violation().is_some() {
                    break 'run;
                }
            }
            assert!(stepper.locals().windows(2).all(|pair| pair[0] == pair[1]), "{words}");
            rounds += 1;
        }
        assert!(rounds > 1);
        let broken = crate::schedule::broken(&stepper);
        let is_tie = broken == ["exactly one leader"];
        assert!(is_tie || broken[..2] == ["every node joins", "known to all"], "{words}");
    }
}
