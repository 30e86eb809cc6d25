//! Seeded runs with the default settings, on networks too large to check.

use crate::{assert_table, summary};
use jeton_core::report::Report;
use jeton_workbench::Workbench;
use std::collections::BTreeSet;

fn run(words: &str) -> Report {
    let report = words.parse().and_then(|spec| Workbench::new().run(&spec));
    report.unwrap_or_else(|error| panic!("jeton run {words}: {error}"))
}

/// Each row must come to the same for every seed.
fn verdicts(table: &str) {
    assert_table(table, |words| {
        let seeded = (0..20).map(|seed| run(&format!("{words} --seed {seed}"))).map(|report| {
            summary(report.verdict, report.properties.iter().map(|it| (&*it.name, it.verdict)))
        });
        Vec::from_iter(BTreeSet::from_iter(seeded)).join(" or ")
    });
}

#[test]
fn consensus_is_reached() {
    verdicts(
        "floodset complete:30 --param values=100 => holds
        floodset complete:9 --param values=100 --param faults=3 --crash 1@0.5,2@1.5,3@2.5 => holds
        paxos complete:40 => holds
        paxos complete:9 --param proposers=1 => holds
        paxos complete:9 --crash 1,2@0.5,3@1.5,4@2.5 => holds
        paxos complete:5 --crash 1@0.5..30,2@1..3,3@2..9,4@2.5..4,5@3..50 => holds
        paxos complete:7 --channels unordered --loss 0.3 --duplicate 0.2 => holds
        paxos complete:5 --partition 1,2/3,4@0..40 => holds
        ben-or complete:15 => holds
        ben-or complete:9 --crash 1@0.5 => holds
        ben-or complete:7 --param faults=3 --crash 1,2@0.5,3@1.5 --channels unordered => holds",
    );
}

#[test]
fn a_commit_outlives_restarts() {
    verdicts(
        "two-phase-commit complete:20 => holds
        two-phase-commit star:200 --param unanimous=true => holds
        two-phase-commit complete:9 --ids ascending --param unanimous=true --crash 2@0.5 => holds
        two-phase-commit complete:9 --ids ascending --param unanimous=true --crash 1@1.6..5,2@1..7 => holds",
    );
}

#[test]
fn a_leader_or_a_token_is_left() {
    verdicts(
        "bully complete:20 => holds
        bully complete:9 --crash 9,8@0.5,7@3.2 => holds
        itai-rodeh ring:200 --anonymous => holds
        dijkstra-stabilising ring:50 => holds",
    );
    assert_eq!(run("bully complete:9 --crash 9,8").outcome["leader"], 7);
}
