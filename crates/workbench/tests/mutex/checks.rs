//! Every schedule, liveness included.

use crate::ALGORITHMS;
use jeton_check::CheckReport;
use jeton_core::Verdict;
use jeton_workbench::Workbench;

fn check(words: &str) -> CheckReport {
    let report = words.parse().and_then(|spec| Workbench::new().check(&spec));
    report.unwrap_or_else(|error| panic!("jeton check {words}: {error}"))
}

fn holds(words: &str) -> CheckReport {
    let report = check(words);
    let detail = report.counterexample.as_ref().map(|found| &found.detail);
    assert_eq!(report.verdict, Verdict::Holds, "jeton check {words}: {detail:?}");
    report
}

#[test]
fn all_hold_on_three_nodes() {
    for algorithm in ALGORITHMS {
        holds(&format!("{algorithm} complete:3"));
        if algorithm != "lamport" {
            holds(&format!("{algorithm} complete:3 --channels unordered"));
        }
    }
    for builder in ["echo", "dfs", "ghs"] {
        holds(&format!("naimi-trehel-on-{builder} complete:3"));
    }
}

#[test]
fn the_finite_ones_hold_with_endless_requests() {
    for algorithm in ["naimi-trehel", "naimi-trehel --param tree=path", "token-ring", "central"] {
        let report = holds(&format!("{algorithm} complete:4 --channels unordered"));
        assert_eq!(report.covered.requests, None);
    }
}

#[test]
fn the_others_hold_with_repeated_requests() {
    holds("lamport complete:2 --requests 3");
    holds("ricart-agrawala complete:3 --requests 2 --channels unordered");
    holds("carvalho-roucairol complete:2 --requests 4 --channels unordered");
    holds("carvalho-roucairol complete:4 --requests 1 --channels unordered");
    holds("carvalho-roucairol-asks-once complete:2 --requests 2");
}

#[test]
fn ricart_agrawala_has_the_states_that_spin_counts() {
    for (size, counts) in [("2 --requests 1", (30, 38)), ("3 --requests 2", (25_674, 71_372))] {
        let report = holds(&format!("ricart-agrawala complete:{size} --no-reduction"));
        assert_eq!((report.states, report.transitions), counts);
    }
}

#[test]
fn lamport_costs_the_same_on_every_schedule() {
    let costs = holds("lamport complete:3 --requests 1 --costs").costs.unwrap().messages;
    assert_eq!((costs.min, costs.max), (Some(18), Some(18)));
}

#[test]
fn each_wrong_version_is_refuted_in_the_fewest_steps() {
    let (safety, liveness) = ("at most one inside", "every request is served");
    let refuted = [
        ("lamport-as-printed complete:2", liveness, 3),
        ("lamport-as-printed complete:1", liveness, 1),
        ("lamport-no-cleanup complete:2", "enters only on request", 10),
        ("lamport-local-stamp complete:2", safety, 6),
        ("lamport-release-stamp complete:2", liveness, 8),
        ("lamport-loopback complete:2", safety, 6),
        ("lamport complete:2 --channels unordered", safety, 6),
        ("ricart-agrawala-tie-yields complete:2", safety, 6),
        ("ricart-agrawala-tie-defers complete:2", liveness, 4),
        ("carvalho-roucairol-inside-yields complete:2", safety, 6),
    ];
    for (words, property, steps) in refuted {
        let found = check(&format!("{words} --no-reduction")).counterexample.expect(words);
        assert_eq!((&*found.property, found.steps.len()), (property, steps), "{words}");
        assert_eq!(check(words).verdict, Verdict::Violated, "{words}");
    }
    let found = check("carvalho-roucairol-asks-once complete:3").counterexample.unwrap();
    assert_eq!(found.property, liveness);
}

#[test]
fn the_fifo_layer_repairs_lamport() {
    holds("lamport complete:2 --channels unordered --with fifo");
}

#[test]
fn the_clocks_keep_their_laws_on_every_schedule() {
    for layer in ["lamport-clock", "vector-clock"] {
        holds(&format!("echo complete:3 --channels unordered --with {layer}"));
        holds(&format!("naimi-trehel complete:3 --with {layer}"));
    }
}
