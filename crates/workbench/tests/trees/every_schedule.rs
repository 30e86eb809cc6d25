//! Every schedule, by the checker.

use crate::schedule::on_links;
use jeton_check::{CheckReport, Options};
use jeton_core::{Bound, Channels, Relation, Verdict};
use jeton_workbench::{CheckSpec, Workbench};

fn check(words: &str) -> CheckReport {
    let report = words.parse().and_then(|spec| Workbench::new().check(&spec));
    report.unwrap_or_else(|error| panic!("jeton check {words}: {error}"))
}

pub fn holds(words: &str) -> CheckReport {
    let report = check(words);
    let shown = || serde_json::to_string(&report).unwrap();
    assert_eq!(report.verdict, Verdict::Holds, "jeton check {words}\n{}", shown());
    println!(
        "{words}: {} instances, {} states, {:.1} s",
        report.instances, report.states, report.seconds
    );
    report
}

/// The property that the checker's counterexample breaks.
fn refuted(words: &str) -> String {
    check(words).counterexample.unwrap_or_else(|| panic!("{words} is not refuted")).property
}

/// The least and the most messages of a run.
fn costs(words: &str) -> (u64, u64) {
    let messages = holds(&format!("{words} --costs")).costs.unwrap().messages;
    (messages.min.unwrap(), messages.max.unwrap())
}

/// Each algorithm with all that it can tell apart: ids matter only to those that read them. With
/// late starts, a node that a message reaches first acts as no initiator, so the runs in which all
/// may start include those of every set.
pub const FAMILIES: [&str; 16] = [
    "ac1 --initiators any",
    "ac1-lean --initiators any --channels unordered",
    "echo --initiators any --channels unordered",
    "dfs --initiators any --channels unordered",
    "stop-flood --initiators any --channels unordered",
    "flood --initiators any --channels unordered",
    "bellman-ford --initiators any --channels unordered",
    "acx --ids all",
    "ghs --ids all",
    "ghs --ids all --draw-weights equal",
    "election-to-tree --ids all",
    "tree-to-election --ids all --initiators any",
    "tree-to-broadcast --initiators any",
    "broadcast-to-tree --initiators any",
    "tree-to-extremum --initiators any",
    "extremum-to-election --ids all --initiators any",
];

#[test]
fn all_graphs_up_to_four_nodes() {
    for nodes in 1..=4 {
        for family in FAMILIES.into_iter().chain(["extinction --ids all"]) {
            holds(&format!("{family} all:{nodes}"));
        }
        let initiators = if nodes < 4 { "any" } else { "1,2 --ids all" };
        holds(&format!("parallel-trees all:{nodes} --initiators {initiators}"));
    }
}

#[test]
fn every_detector_on_all_graphs_of_four_nodes() {
    for detector in ["dijkstra-scholten", "shavit-francez", "safra", "max-wave", "tree-wave"] {
        holds(&format!("dfs all:4 --initiators any --with {detector}"));
    }
}

#[test]
fn every_order_of_weights_and_ports() {
    holds("ghs all:3 --draw-weights all --ids all --ports all");
    holds("ghs all:4 --draw-weights all");
    holds("acx all:3 --ids all --ports all --initiators any");
    holds("dfs all:4 --ports all --initiators any");
    holds("bellman-ford all:3 --draw-weights all --initiators any --channels unordered");
}

#[test]
fn every_run_is_within_its_bounds() {
    for family in FAMILIES.into_iter().chain(["parallel-trees", "extinction --ids all"]) {
        let report = holds(&format!("{family} all:3 --costs"));
        assert!(report.bounds.iter().all(|bound| bound.met), "{family}");
    }
}

#[test]
fn worked_costs_with_several_initiators() {
    let early = "--ids ascending --starts early";
    assert_eq!(costs(&format!("extinction path:2 {early}")), (4, 4));
    assert_eq!(costs(&format!("extinction path:3 {early}")), (10, 10));
    assert_eq!(costs(&format!("extinction complete:3 {early}")), (12, 13));
    assert_eq!(costs("acx path:2 --ids ascending"), (7, 7));
    assert_eq!(costs("acx path:3 --ids ascending"), (11, 13));
    let triangle = on_links("acx", &[(1, 2, 1), (1, 3, 1), (2, 3, 1)], Channels::Fifo);
    // Three questions and answers, a token, a fourth question, two updates and two `Fin` at least.
    assert_eq!(costs_of(&triangle), (13, 19));
}

pub fn costs_of(system: &jeton_core::System) -> (u64, u64) {
    let checked =
        jeton_check::check(system, &Options { costs: true, ..Options::default() }).unwrap();
    assert_eq!(checked.verdict(), Verdict::Holds);
    let costs = checked.costs.unwrap();
    (costs.min.unwrap(), costs.max.unwrap())
}

#[test]
fn worked_costs_of_ghs() {
    let table: [(&[_], _, _); 5] = [
        (&[(1, 2, 1)], (6, 6), 2),
        (&[(1, 2, 1), (2, 3, 2)], (12, 12), 2),
        (&[(1, 2, 1), (1, 3, 3), (2, 3, 2)], (14, 14), 2),
        (&[(1, 2, 1), (1, 4, 4), (2, 3, 3), (3, 4, 2)], (34, 34), 3),
        (&[(1, 2, 1), (1, 3, 2), (1, 4, 3)], (16, 18), 2),
    ];
    for (links, costs, leader) in table {
        let system = on_links("ghs", links, Channels::Fifo);
        assert_eq!(costs_of(&system), costs, "{links:?}");
        assert_eq!(crate::schedule::leaders(&system), [leader]);
    }
}

#[test]
fn the_leader_of_acx_depends_on_the_schedule() {
    let leaders = |links: &[_]| crate::schedule::leaders(&on_links("acx", links, Channels::Fifo));
    assert_eq!(leaders(&[(1, 2, 1)]), [2]);
    assert_eq!(leaders(&[(1, 2, 1), (2, 3, 1)]), [2, 3]);
    assert_eq!(leaders(&[(1, 2, 1), (1, 3, 1), (2, 3, 1)]), [1, 2, 3]);
}

#[test]
fn detectors_over_any_computation() {
    let unordered = "--channels unordered";
    for (detector, channels) in [
        ("dijkstra-scholten", unordered),
        ("shavit-francez", unordered),
        ("safra", unordered),
        ("max-wave", ""),
        ("tree-wave", unordered),
    ] {
        let with = format!("--with {detector} {channels}");
        for nodes in 1..=2 {
            holds(&format!("chatter all:{nodes} {with} --initiators any"));
        }
        holds(&format!("chatter all:3 {with} --initiators one --param messages=3"));
        holds(&format!("chatter all:3 {with} --initiators any --param messages=1"));
        holds(&format!("bellman-ford all:3 {with} --initiators any"));
    }
    let (least, most) = costs("dfs complete:4 --with dijkstra-scholten --channels unordered");
    assert_eq!((least, most), (36, 36));
    let waves = holds("chatter ring:2 --with safra --initiators one --costs").costs.unwrap();
    assert_eq!((waves.messages.min, waves.messages.max), (Some(6), None));
}

#[test]
fn a_bound_that_depends_on_the_run_is_unjudged() {
    let verdict = |words: &str| {
        let report = holds(&format!("{words} --costs"));
        report.properties.iter().find(|it| it.name == "within its bounds").unwrap().verdict
    };
    // The layer's bound counts the messages inside, which vary only in the second algorithm.
    assert_eq!(verdict("dfs complete:3 --with dijkstra-scholten"), Verdict::Holds);
    assert_eq!(verdict("chatter complete:3 --with dijkstra-scholten"), Verdict::Unjudged);
    // Every run serves the same requests.
    assert_eq!(verdict("ricart-agrawala complete:3"), Verdict::Holds);
    // The extreme runs agree on the number of meetings, which says nothing of the others.
    assert_eq!(verdict("rendezvous complete:2 --requests 1"), Verdict::Unjudged);
    // The bound is for runs that commit, and both extreme runs abort.
    assert_eq!(verdict("two-phase-commit complete:3"), Verdict::Unjudged);
    // The links are too short for one of the two orders of the ids.
    assert_eq!(verdict("chang-roberts ring:3 --ids all --link-capacity 2"), Verdict::Unjudged);
}

#[test]
fn an_upper_bound_is_unjudged_where_no_run_costs_most() {
    const BOUNDS: &[Bound] = &[Bound::messages(Relation::AtMost, "1000", |_| Some(1000.0))];
    let spec: CheckSpec = "itai-rodeh ring:3 --anonymous --costs".parse().unwrap();
    let mut program = Workbench::new().program_for(&spec.algorithm, &spec.setup).unwrap();
    program.entry.bounds = BOUNDS;
    let check = spec.prepare(&program).unwrap();
    let report = check.family.judge(&check.options).unwrap();
    let bounds = report.properties.iter().find(|it| it.name == "within its bounds").unwrap();
    assert_eq!(bounds.verdict, Verdict::Unjudged);
}

#[test]
fn wrong_versions_are_refuted() {
    assert_eq!(refuted("ac1-as-printed path:2"), "every node joins");
    assert_eq!(refuted("acx-as-printed path:3 --ids 1,3,2"), "every node joins");
    assert_eq!(refuted("acx-stale-update all:4 --ids ascending"), "no message left");
    assert_eq!(refuted("stop-flood-as-printed path:1"), "every node halts");
    assert_eq!(refuted("ac1 complete:3 --channels unordered"), "no message left");
    refuted("acx path:2 --channels unordered");
    for (layer, messages) in [
        ("dijkstra-scholten-as-printed", 1),
        ("max-wave-as-printed", 1),
        ("max-wave-read-on-joining", 2),
        ("safra-without-balance", 1),
        ("safra-without-colour", 2),
    ] {
        let words =
            format!("chatter ring:2 --with {layer} --initiators one --param messages={messages}");
        assert_eq!(refuted(&words), "never announced early", "{words}");
    }
    holds("dfs all:3 --with dijkstra-scholten-as-printed --initiators any");
}

#[test]
fn anonymous_networks_get_no_tree() {
    let (tie, stall) = ("exactly one leader", "every node joins");
    for (algorithm, broken) in
        [("extinction", tie), ("acx", tie), ("ghs --draw-weights equal", stall)]
    {
        let words = format!("{algorithm} ring:3 --anonymous --starts early");
        assert_eq!(refuted(&words), broken, "{words}");
    }
    holds("echo ring:3 --anonymous");
}
