//! The tree after Awerbuch, beside the costs of an independent prototype.

use jeton_core::Verdict;
use jeton_workbench::Workbench;

fn check(words: &str) -> jeton_check::CheckReport {
    Workbench::new().check(&format!("awerbuch {words}").parse().unwrap()).unwrap()
}

#[test]
fn it_holds_on_fifo_links_only() {
    for words in ["all:1", "all:2 --ids all", "all:3 --ids all --ports all", "all:4 --ids all"] {
        assert_eq!(check(&format!("{words} --costs")).verdict, Verdict::Holds, "{words}");
    }
    assert_eq!(check("all:3 --ids all --channels unordered").verdict, Verdict::Violated);
}

#[test]
fn small_networks_cost_what_the_prototype_sends() {
    for (network, alone, together) in [
        ("path:2", 5, (12, 12)),
        ("path:3", 16, (20, 21)),
        ("complete:3", 18, (22, 23)),
        ("complete:4", 36, (42, 45)),
    ] {
        for (initiators, expected) in [("one", (alone, alone)), ("all", together)] {
            let words =
                format!("{network} --ids ascending --starts early --initiators {initiators}");
            let span = check(&format!("{words} --costs")).costs.unwrap().messages;
            assert_eq!((span.min.unwrap(), span.max.unwrap()), expected, "{words}");
        }
    }
}

#[test]
fn large_runs_count_the_nodes_within_the_bounds() {
    for (network, nodes) in [("path:500", 500), ("complete:60", 60), ("random:300,1200", 300)] {
        for seed in 0..5 {
            let words = format!("awerbuch {network} --initiators random --seed {seed}");
            let report = Workbench::new().run(&words.parse().unwrap()).unwrap();
            assert_eq!((report.verdict, report.bounds.len()), (Verdict::Holds, 2), "{words}");
            assert_eq!(report.outcome["count"], nodes);
        }
    }
}
