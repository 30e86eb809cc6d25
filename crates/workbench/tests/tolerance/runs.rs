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
        dijkstra-stabilising ring:50 => holds
        dijkstra-stabilising ring:9 --duplicate 0.05 => holds
        dijkstra-stabilising ring:9 --loss 0.1 --with reliable --with lamport-clock => holds
        dijkstra-stabilising ring:9 --partition 1@100..110 --with lamport-clock --with fifo => breaks convergence
        dijkstra-stabilising ring:9 --partition 1@100..110 => breaks convergence",
    );
    assert_eq!(run("bully complete:9 --crash 9,8").outcome["leader"], 7);
}

#[test]
fn broadcasts_registers_and_snapshots_hold() {
    verdicts(
        "reliable-broadcast complete:9 --crash 1@0.5,2@1,3@2,4@3,5@4,6@5,7@6 => holds
        uniform-broadcast complete:9 --crash 1@0.5,2@1,3@2,4@3 --channels unordered => holds
        abd complete:15 => holds
        abd complete:7 --requests 50 --crash 1@3,2@9,3@4..20 --channels unordered => holds
        chatter random:40,100 --with chandy-lamport => holds
        ricart-agrawala complete:6 --with chandy-lamport --param after=5 => holds",
    );
}

#[test]
fn raft_commits_once_a_majority_is_up() {
    verdicts(
        "raft complete:15 => holds
        raft complete:5 --requests 100 --crash 1@9,2@30 => holds
        raft complete:5 --requests 100 --crash 1@10..30,2@20..45,3@25..60,4@50..70,5@65..90 => holds
        raft complete:5 --requests 2000 --param clients=64 --partition 1,2@15..40 => holds
        raft complete:5 --requests 300 --param clients=8 --loss 0.2 --duplicate 0.1 --channels unordered => holds
        raft complete:3 --initiators 1 --crash 1 => breaks progress",
    );
    assert_eq!(run("raft complete:5 --param entries=1000").outcome["committed"], 1000);
}

#[test]
fn a_run_that_never_rests_waits_for_its_planned_faults() {
    verdicts(
        "dijkstra-stabilising ring:4 --crash 2@500 => breaks convergence
        raft complete:3 --requests 5 --crash 1@2..500 => holds
        raft complete:3 --requests 20 --ids ascending --crash 1@20..30,1@10..20,1@30 => holds",
    );
    for words in ["raft complete:3 --crash 1@500", "token-ring ring:3 --crash 1@499..500"] {
        assert!(run(&format!("{words} --delay unit")).time >= Some(498.0), "{words}");
    }
}

#[test]
fn a_snapshot_notices_two_messages_that_swap_across_the_cut() {
    let swaps = (0..200).filter(|seed| {
        let words = format!(
            "chatter path:2 --with chandy-lamport --channels unordered --param messages=60 --seed {seed}"
        );
        let report = Workbench::new().run(&words.parse().unwrap()).unwrap();
        let mut reasons = report.properties.iter().filter_map(|it| it.reason.as_ref());
        reasons.any(|reason| reason.contains("a count does not show"))
    });
    assert!(swaps.count() > 0);
}
