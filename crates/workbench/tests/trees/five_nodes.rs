//! The longer job: every schedule on five nodes.

use crate::every_schedule::{FAMILIES, costs_of, holds};
use crate::schedule::on_links;
use jeton_check::Family;
use jeton_core::{Channels, Network, Verdict};
use jeton_workbench::Workbench;

/// Checks `words` on the graphs of five nodes with at most so many `links`.
fn holds_up_to(links: u64, words: &str) {
    let spec = format!("{words} all:5").parse().unwrap();
    let check = Workbench::new().prepare_check(&spec).unwrap();
    let Family { program, mut scenarios, varying, .. } = check.family;
    scenarios.retain(|scenario| scenario.network.links() <= links);
    let report = Family::new(&program, scenarios, varying).unwrap().judge(&check.options).unwrap();
    println!("{words}, up to {links} links: {report:?}, {:.1} s", report.seconds);
    assert_eq!(report.verdict, Verdict::Holds);
}

#[test]
#[ignore = "takes minutes"]
fn trees_and_reductions() {
    for family in FAMILIES.iter().filter(|family| !family.starts_with("election-to-tree")) {
        holds(&format!("{family} all:5"));
    }
}

#[test]
#[ignore = "takes minutes"]
fn election_to_tree() {
    holds("election-to-tree all:5");
    holds_up_to(7, "election-to-tree --ids all");
}

#[test]
#[ignore = "takes minutes"]
fn parallel_trees_from_every_two_nodes() {
    holds("parallel-trees all:5 --ids ascending --initiators 1,2");
}

#[test]
#[ignore = "takes minutes"]
fn extinction() {
    holds_up_to(6, "extinction --ids all");
}

#[test]
#[ignore = "takes minutes"]
fn detectors() {
    for detector in ["dijkstra-scholten", "shavit-francez", "safra", "max-wave"] {
        holds(&format!("dfs all:5 --initiators any --with {detector}"));
    }
    holds_up_to(8, "dfs --initiators any --with tree-wave");
}

/// Ports are in order of neighbour id, so each of the 728 labelled graphs is an instance.
#[test]
#[ignore = "takes minutes"]
fn the_cost_of_acx() {
    let mut spans = Vec::new();
    for set in 0..1 << 10 {
        let links = pairs().enumerate().filter(|(index, _)| set >> index & 1 == 1);
        let links: Vec<_> = links.map(|(_, (a, b))| (a, b, 1)).collect();
        let network = Network::from_links(5, links.iter().map(|&(a, b, _)| (a - 1, b - 1)));
        if network.distances(0).iter().all(|&hops| hops < 5) {
            spans.push(costs_of(&on_links("acx", &links, Channels::Fifo)));
        }
    }
    let (least, most) = (spans.iter().map(|span| span.0), spans.iter().map(|span| span.1));
    assert_eq!((spans.len(), least.min(), most.max()), (728, Some(19), Some(66)));
}

fn pairs() -> impl Iterator<Item = (u32, u32)> {
    (1..=5).flat_map(|a| (a + 1..=5).map(move |b| (a, b)))
}
