//! What each reduction adds, part by part.

use crate::schedule::random_run;
use crate::{cost, holds, random_network, try_run};
use jeton_algorithms::election::{Winner, franklin::Franklin};
use jeton_algorithms::reduction::Then;
use jeton_algorithms::tree::{ElectedTree, SpanningTree, ac1_lean::Ac1Lean};
use jeton_core::{Algorithm, Catalogue, Entry, Parts, Program, Verdict};
use jeton_workbench::Workbench;

const REDUCTIONS: [&str; 6] = [
    "election-to-tree",
    "tree-to-election",
    "tree-to-extremum",
    "extremum-to-election",
    "broadcast-to-tree",
    "tree-to-broadcast",
];

#[test]
fn the_report_shows_each_part() {
    // The grid has n = 12, m = 17 and D = 5.
    let parts = [
        [("ac1-lean", 34), ("phase", 170)],
        [("downcast", 11), ("echo", 34)],
        [("ac1-lean", 34), ("convergecast", 22)],
        [("ac1-lean", 34), ("convergecast", 22)],
        [("adoption", 11), ("flood", 34)],
        [("downcast", 11), ("echo", 34)],
    ];
    for (reduction, parts) in REDUCTIONS.iter().zip(parts) {
        let report = holds(&format!("{reduction} grid:4x3"));
        assert_eq!(report.messages_by_part, parts.into(), "{reduction}");
    }
}

#[test]
fn added_time() {
    let time = |algorithm| cost(&format!("{algorithm} grid:4x3 --ids ascending")).1;
    // The winner and the root are corners, whose eccentricity is 5.
    assert_eq!(time("election-to-tree"), time("phase") + 6);
    assert_eq!(time("tree-to-election"), time("echo") + 5);
    assert_eq!(time("broadcast-to-tree"), time("flood"));
}

#[test]
fn results() {
    let outcome = |words: &str, key: &str| holds(words).outcome[key].as_i64().unwrap();
    assert_eq!(outcome("election-to-tree grid:4x3 --initiators 3", "root"), 12);
    assert_eq!(outcome("tree-to-election grid:4x3 --initiators 3", "leader"), 3);
    assert_eq!(outcome("tree-to-broadcast grid:4x3 --initiators 3", "broadcast"), 3);
    assert_eq!(outcome("broadcast-to-tree grid:4x3 --initiators 3", "root"), 3);
    assert_eq!(outcome("extremum-to-election grid:4x3 --initiators 3", "leader"), 12);
    for (find, of, expected) in [("min", "id", 1), ("max", "degree", 4), ("min", "degree", 2)] {
        let words = format!("tree-to-extremum grid:4x3 --param find={find} --param of={of}");
        assert_eq!(outcome(&words, "extremum"), expected);
    }
    let error = try_run("tree-to-extremum path:3 --param of=degre").unwrap_err();
    assert!(error.0.contains("did you mean degree"), "{error}");
}

#[test]
fn reductions_hold_on_random_networks() {
    for reduction in REDUCTIONS {
        for seed in 0..30 {
            holds(&format!("{reduction} {}", random_network(seed, 20)));
            random_run(&format!("{reduction} {}", random_network(seed, 6)), seed);
        }
    }
}

#[test]
fn any_election_can_be_the_first_stage() {
    let mut workbench = Workbench::new();
    let entry = Entry { name: "franklin-to-tree", bounds: &[], ..Franklin::ENTRY };
    workbench.program(Program::new::<ElectedTree>(entry, |_| {
        let problem = ElectedTree::rooted_at(Winner::SmallestStarter, SpanningTree);
        Ok(Parts::new::<Then<Franklin, Ac1Lean>>(((), ()), problem))
    }));
    let report = workbench.run(&"franklin-to-tree ring:9".parse().unwrap()).unwrap();
    assert_eq!((report.verdict, &report.outcome["root"]), (Verdict::Holds, &1.into()));
    assert_eq!(report.messages_by_part["ac1-lean"], 18);
}
