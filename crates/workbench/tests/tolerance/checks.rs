//! Every schedule. Each mistake is refuted at its smallest size, and holds just below it.

use crate::{assert_table, summary};
use jeton_check::CheckReport;
use jeton_workbench::Workbench;

fn check(words: &str) -> CheckReport {
    let spec = format!("{words} --ids ascending --threads 1 --max-memory 2G").parse();
    spec.and_then(|spec| Workbench::new().check(&spec)).unwrap_or_else(|e| panic!("{words}: {e}"))
}

fn verdicts(table: &str) {
    assert_table(table, |words| {
        let report = check(words);
        summary(report.verdict, report.properties.iter().map(|it| (&*it.name, it.verdict)))
    });
}

/// The least and greatest number of messages, in a check that also judges the bounds.
fn costs(words: &str) -> (u64, u64) {
    let report = check(&format!("{words} --costs"));
    assert_eq!(report.verdict, jeton_core::Verdict::Holds, "{words}");
    let span = report.costs.unwrap().messages;
    (span.min.unwrap(), span.max.unwrap())
}

#[test]
fn floodset() {
    verdicts(
        "floodset complete:3 --crashes 1 => holds
        floodset complete:3 --crashes 2 --param faults=2 => holds
        floodset complete:4 --crashes 2 --param faults=2 => holds
        floodset complete:4 --crashes 2 => breaks agreement
        floodset-one-round-short complete:3 --crashes 1 => breaks agreement
        floodset-one-round-short complete:3 --crashes 1 --param values=1 => holds
        floodset-one-round-short complete:3 => holds
        floodset-one-round-short complete:2 --crashes 1 => holds
        floodset-one-round-short complete:4 --crashes 2 --param faults=2 => breaks agreement
        floodset-one-round-short complete:3 --crashes 2 --param faults=2 => holds",
    );
    assert_eq!(costs("floodset complete:3 --param faults=2"), (18, 18));
}

#[test]
fn paxos() {
    verdicts(
        "paxos complete:1 --param proposers=1 => holds
        paxos complete:3 --channels unordered => holds
        paxos complete:3 --channels unordered --param ballots=3 => holds
        paxos complete:3 --channels unordered --param remind=true => holds
        paxos complete:3 --channels unordered --crashes 1 => holds without termination
        paxos complete:3 --channels unordered --restarts 1 => holds without termination
        paxos complete:3 --restarts 1 --param remind=true => holds without termination
        paxos complete:3 --crashes 1 --only termination => breaks termination
        paxos-forgets complete:3 --restarts 1 => breaks agreement
        paxos-forgets complete:3 --restarts 1 --param ballots=1 => holds without termination
        paxos-forgets complete:2 --restarts 1 => holds without termination
        paxos-forgets complete:2 --restarts 2 => breaks agreement
        paxos-accept-keeps-promise complete:3 --channels unordered --param ballots=3 => breaks agreement
        paxos-accept-keeps-promise complete:3 --channels unordered => holds
        paxos-accept-keeps-promise complete:3 --param ballots=3 => holds
        paxos-accept-keeps-promise complete:3 --param ballots=3 --losses 1 => breaks agreement",
    );
    assert_eq!(costs("paxos complete:3 --param ballots=1").1, 10);
}

#[test]
fn paxos_has_as_many_states_as_stateright_and_tlc_count() {
    let report = check("paxos complete:3 --channels unordered --initiators 1,2 --no-reduction");
    assert_eq!((report.states, report.transitions), (14_050, 59_166));
}

#[test]
fn ben_or() {
    verdicts(
        "ben-or complete:3 --crashes 1 --param values=1 => holds
        ben-or complete:3 --crashes 2 --param values=1 => breaks termination
        ben-or complete:3 --crashes 1 => holds without termination, terminates
        ben-or complete:3 --param ballots=2 => holds without termination, terminates",
    );
}

#[test]
fn two_phase_commit() {
    verdicts(
        "two-phase-commit complete:3 --restarts 2 => holds
        two-phase-commit complete:3 --crashes 1 --except termination => holds without termination
        two-phase-commit complete:3 --crashes 1 --param unanimous=true => breaks termination
        two-phase-commit complete:2 --crashes 1 => breaks termination
        two-phase-commit complete:3 --crashes 1 => breaks termination",
    );
    assert_eq!(costs("two-phase-commit complete:3 --param unanimous=true"), (6, 6));
}

#[test]
fn bully() {
    verdicts(
        "bully complete:3 --initiators any => holds
        bully complete:3 --crashes 2 => holds
        bully complete:2 --restarts 1 => breaks one leader at a time
        bully complete:2 --timing asynchronous => breaks one leader at a time
        bully-hasty complete:2 --initiators 1 => breaks one leader at a time
        bully-hasty complete:2 --initiators 1 --param wait=2 => breaks one leader at a time
        bully-hasty complete:2 --initiators 1 --param wait=3 => holds",
    );
}

#[test]
fn itai_rodeh() {
    verdicts(
        "itai-rodeh ring:2 --anonymous => holds
        itai-rodeh ring:3 --anonymous --initiators any => holds
        itai-rodeh ring:4 --anonymous => holds
        itai-rodeh ring:2 --param fair=false => breaks some node wins
        itai-rodeh ring:2 --channels unordered --param values=3 => breaks some node wins
        itai-rodeh ring:2 --channels unordered => holds",
    );
}

#[test]
fn dijkstra_stabilising() {
    verdicts(
        "dijkstra-stabilising ring:2 => holds
        dijkstra-stabilising ring:3 => holds
        dijkstra-stabilising ring:4 => holds
        dijkstra-stabilising ring:3 --param values=2 => breaks convergence
        dijkstra-stabilising ring:4 --param values=3 => breaks convergence
        dijkstra-stabilising ring:2 --param strays=true --param values=3 => breaks convergence
        dijkstra-stabilising ring:2 --param strays=true --param values=4 => holds
        dijkstra-stabilising ring:3 --duplicates 2 => holds
        dijkstra-stabilising ring:2 --losses 1 --with fifo --only convergence => breaks convergence
        dijkstra-stabilising ring:3 --duplicates forever => breaks convergence",
    );
    for fault in ["--losses 1", "--crashes 1", "--losses 1 --duplicates 1"] {
        let found = check(&format!("dijkstra-stabilising ring:2 {fault}")).counterexample.unwrap();
        assert_eq!((&*found.property, &*found.detail), ("convergence", "no message is left"));
    }
}

#[test]
fn older_problems_see_restarts() {
    verdicts(
        "# A node that died inside is outside when it is back, and its token is gone.
        token-ring ring:2 --restarts 1 --except every-request-is-served => holds without every request is served
        # A place in a tree lapses with a crash.
        echo path:2 --restarts 1 --only every-node-joins => breaks every node joins",
    );
}

#[test]
fn broadcasts() {
    verdicts(
        "best-effort-broadcast complete:3 --crashes 1 => breaks agreement
        best-effort-broadcast complete:2 --crashes 1 => holds
        best-effort-broadcast complete:3 => holds
        reliable-broadcast complete:4 --crashes 3 --channels unordered => holds
        reliable-broadcast complete:3 --crashes 1 --param senders=2 => holds
        reliable-broadcast complete:2 --crashes 1 --param uniform=true => breaks uniform agreement
        reliable-broadcast complete:2 --param uniform=true => holds
        uniform-broadcast complete:3 --crashes 1 => holds
        uniform-broadcast complete:4 --crashes 1 => holds
        uniform-broadcast complete:2 --crashes 1 --only validity => breaks validity
        uniform-broadcast complete:2 --crashes 1 --only uniform-agreement => breaks uniform agreement",
    );
    assert_eq!(costs("best-effort-broadcast complete:4").1, 3);
    assert_eq!(costs("reliable-broadcast complete:4").1, 9);
    assert_eq!(costs("uniform-broadcast complete:4").1, 12);
}

#[test]
fn abd() {
    verdicts(
        &"abd complete:3 --channels unordered => holds
        abd complete:3 --crashes 1 --param operations=one-writer => holds
        abd complete:3 --restarts 1 --param operations=one-writer => holds
        abd complete:3 TWO_READS --channels unordered => holds
        abd complete:3 --crashes 1 --param operations=one-writer --channels unordered => holds
        abd-no-write-back complete:3 --channels unordered => holds
        abd-no-write-back complete:3 TWO_READS --channels unordered => breaks linearizable
        abd-no-write-back complete:3 --requests 2 --channels unordered => breaks linearizable
        abd-no-write-back complete:3 TWO_READS => holds
        abd-no-write-back complete:3 TWO_READS --losses 1 --only linearizable => breaks linearizable"
            .replace("TWO_READS", "--param clients=3 --param operations=one-writer"),
    );
    assert_eq!(costs("abd complete:3 --param clients=1").1, 8);
}

#[test]
fn raft() {
    verdicts(
        "raft complete:1 --param entries=2 => holds
        raft complete:3 --channels unordered => holds
        raft complete:3 --channels unordered --restarts 1 => holds
        raft complete:3 --param heartbeats=true => holds
        raft complete:3 --param terms=2 --param entries=2 => holds
        raft-commits-old-term complete:3 --param terms=3 --param entries=2 --param candidates=2 => holds
        raft-forgets-log complete:3 --restarts 1 --param terms=2 => breaks leader completeness
        raft-forgets-vote complete:3 --param entries=0 => holds
        raft-forgets-vote complete:3 --param entries=0 --restarts 1 => breaks one leader a term",
    );
    // An election, and then an entry.
    assert_eq!(costs("raft complete:3 --initiators one --param entries=0").1, 8);
    assert_eq!(costs("raft complete:3 --initiators one").1, 12);
    // Whoever leads gets all three commands, at two messages each after the first four.
    for leader in 1..=2 {
        let words = format!("raft complete:2 --initiators {leader} --param entries=3");
        assert_eq!(costs(&words), (10, 10));
    }
}

#[test]
#[ignore = "takes a minute"]
fn larger_logs_and_registers() {
    verdicts(
        "raft complete:3 --param terms=2 --param entries=2 --channels unordered => holds
        raft complete:3 --param terms=4 --param entries=2 --param candidates=2 => holds
        raft-commits-old-term complete:3 --param terms=3 --param entries=2 => holds
        raft-commits-old-term complete:3 --param terms=4 --param entries=1 --param candidates=2 => holds
        raft-commits-old-term complete:3 --param terms=4 --param entries=2 --param candidates=2 => breaks leader completeness
        raft-commits-old-term complete:3 --param terms=4 --param entries=2 --param candidates=2 --except leader-completeness => breaks same order
        abd-no-write-back complete:4 --param clients=3 --param operations=one-writer => holds",
    );
}

#[test]
fn chandy_lamport() {
    verdicts(
        &"chatter complete:3 --param messages=2 SNAPSHOT => holds
        chatter path:2 --param messages=4 SNAPSHOT => holds
        chatter path:2 --param messages=1 SNAPSHOT --channels unordered --except links-recorded-exactly => breaks no orphan
        chatter path:2 --param messages=3 SNAPSHOT --channels unordered --with fifo => holds
        chatter path:2 --param messages=1 SNAPSHOT --channels unordered --except no-orphan => breaks links recorded exactly"
            .replace("SNAPSHOT", "--initiators one --with chandy-lamport"),
    );
    assert_eq!(costs("chatter complete:3 --param messages=0 --with chandy-lamport"), (6, 6));
}
