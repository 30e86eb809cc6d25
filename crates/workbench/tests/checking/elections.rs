//! Every election, on every schedule, for all ids and every set of initiators.

use crate::{costs, holds};
use jeton_workbench::Workbench;

/// For each election, the networks on which it is checked, beyond those of up to three nodes.
const LARGER: &[(&str, &[&str])] = &[
    ("chang-roberts", &["ring:4", "ring:5"]),
    ("chang-roberts-initiators", &["ring:4", "ring:5"]),
    ("franklin", &["ring:4", "ring:3 --ports all"]),
    ("hirschberg-sinclair", &["ring:3 --channels unordered"]),
    ("tree-election", &["all:4"]),
    ("grid-election", &["grid:1x4"]),
    ("phase", &["all:3 --channels unordered"]),
];

fn check_all(name: &str, network: &str) {
    for starts in ["late", "early"] {
        holds(&format!("{name} {network} --ids all --initiators any --starts {starts} --costs"));
    }
}

#[test]
fn every_election_keeps_its_properties_and_bounds() {
    let workbench = Workbench::new();
    let right = workbench.programs().iter().filter(|program| program.entry.fault.is_none());
    let elections: Vec<_> = right.filter(|program| program.problem == "election").collect();
    assert!(elections.len() >= LARGER.len());
    for election in elections {
        (1..=3).for_each(|nodes| check_all(election.entry.name, &format!("all:{nodes}")));
    }
    for (name, networks) in LARGER {
        networks.iter().for_each(|network| check_all(name, network));
    }
}

#[test]
#[ignore = "takes minutes unless built with --release"]
fn every_election_holds_on_larger_networks() {
    for (name, network) in [
        ("chang-roberts", "ring:7"),
        ("chang-roberts-initiators", "ring:6"),
        ("franklin", "ring:5"),
        ("hirschberg-sinclair", "ring:4"),
        ("tree-election", "all:5"),
        ("grid-election", "grid:2x2"),
        ("phase", "all:4"),
    ] {
        check_all(name, network);
    }
}

#[test]
fn chang_roberts_costs_what_its_proof_says() {
    for n in 2..=6 {
        let every_order = format!("chang-roberts ring:{n} --ids all");
        let worst = n * (n + 1) / 2 + n;
        assert_eq!(costs(&format!("{every_order} --starts early")), (3 * n - 1, worst));
        assert_eq!(costs(&every_order), (2 * n, worst));
    }
}

#[test]
fn late_starts_spread_the_cost_of_one_ring() {
    let ring = "chang-roberts-initiators ring:8 --ids 16,4,12,9,20,18,7,13 --initiators 9,12,13,16";
    assert_eq!(costs(&format!("{ring} --starts early")), (26, 26));
    assert_eq!(costs(ring), (16, 27));
}
