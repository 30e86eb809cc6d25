//! Algorithms in Python: checked beside Rust and Stateright, and simulated beside PyDistSim.

use crate::harness::{Bench, Measured, Target, best_of, measure};
use anyhow::{Context, Result, ensure};
use std::fs::{read_to_string, write};

const FILE: &str = "examples/python/chang_roberts.py";
const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pydistsim_election.py");

pub fn run(bench: &Bench) -> Result<()> {
    check(bench)?;
    for (algorithm, nodes, ids) in [
        ("chang_roberts", 100, "descending"),
        ("chang_roberts", 200, "random"),
        ("chang_roberts", 300, "descending"),
        ("chang_roberts", 1000, "random"),
        ("peterson", 300, "random"),
    ] {
        simulate(bench, algorithm, nodes, ids)?;
    }
    Ok(())
}

/// Whole commands: a run that is mostly starting Python, and minimum trees at a high degree.
pub fn small_and_dense(bench: &Bench) -> Result<()> {
    const AWERBUCH: &str = "../spec/awerbuch.py";
    let small = best_of(5, || Ok(bench.jeton(&format!("run {FILE} ring:8"))?.wall_seconds))?;
    bench.note("chang_roberts.py ring:8", small, "s");
    let (folder, mut files) = (tempfile::tempdir()?, vec!["examples/python/ghs.py".into()]);
    if let Some(Ok(source)) = bench.peers.as_ref().map(|it| read_to_string(it.join(AWERBUCH))) {
        files.push(folder.path().join("awerbuch.py"));
        write(&files[1], source.replace("problem = \"spanning-tree", "problem = \"minimum-tree"))?;
    }
    for file in files {
        for nodes in [64, 256] {
            let run = bench.jeton(&format!("run {} complete:{nodes}", file.display()))?;
            let name = file.file_name().unwrap_or_default().display();
            bench.note(&format!("{name} complete:{nodes}"), run.wall_seconds, "s");
            bench.note("  an event", 1e6 * run.wall_seconds / run.number("events"), "µs");
        }
    }
    Ok(())
}

/// A full check of Paxos on one thread, with and without the properties that its file states.
pub fn properties(bench: &Bench) -> Result<()> {
    const WORDS: &str = "check crates/bench/paxos.py complete:3 --ids ascending --initiators 1,2 \
                         --channels unordered --no-reduction --threads 1";
    let mut counts = Vec::new();
    let mut seconds = |more: &str| {
        best_of(3, || {
            let check = bench.jeton(&format!("{WORDS} {more}"))?;
            counts.push((check.number("states"), check.number("transitions")));
            Ok(check.wall_seconds)
        })
    };
    let (without, with) = (seconds("--except agreement --except all_decide")?, seconds("")?);
    bench.note(&format!("paxos 2x3x3, {} states", counts[0].0), without, "s");
    bench.note("  with @always and @eventually", with, "s");
    bench.judge("  against none", with / without, "times as long", Target::AtMost(2.0));
    if let Some(peer) = bench.peer("faults", "stateright paxos 2x3x3")? {
        counts.push((peer.number("states"), peer.number("transitions")));
        let what = format!("  against Stateright, {:.2} s", peer.number("seconds"));
        bench.judge(&what, peer.number("seconds") / with, "times as fast", Target::AtLeast(4.0));
    }
    ensure!(counts.iter().all(|&count| count == counts[0]), "the states differ: {counts:?}");
    Ok(())
}

/// Whole commands are timed, so starting Python counts.
fn check(bench: &Bench) -> Result<()> {
    let mut states = Vec::new();
    let mut seconds = |algorithm: &str| {
        best_of(3, || {
            let words = format!("check {algorithm} ring:11 --ids descending --no-reduction");
            let check = bench.jeton(&words)?;
            states.push(check.number("states"));
            Ok(check.wall_seconds)
        })
    };
    let (rust, python) = (seconds("chang-roberts")?, seconds(FILE)?);
    ensure!(states.iter().all(|&count| count == states[0]), "the states differ: {states:?}");
    bench.note(&format!("check of ring:11, {} states: Rust", states[0]), rust, "s");
    bench.note("  Python", python, "s");
    bench.judge("  Python against Rust", python / rust, "times", Target::AtMost(1.5));
    Ok(())
}

/// The best of a few tries on each side, in turn so that both meet the same machine.
fn simulate(bench: &Bench, algorithm: &str, nodes: u64, ids: &str) -> Result<()> {
    let python = std::env::var("PYDISTSIM_PYTHON").unwrap_or("python3".to_owned());
    // Any fixed shuffle serves, as long as both sides get the same one.
    let key = |id: &u64| match ids {
        "descending" => u64::MAX - id,
        _ => id.wrapping_pow(5).wrapping_mul(0x9e37_79b9_7f4a_7c15),
    };
    let mut listed: Vec<u64> = (1..=nodes).collect();
    listed.sort_by_key(key);
    let listed = listed.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
    let words = format!("run examples/python/{algorithm}.py ring:{nodes} --ids {listed}");
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for attempt in 0..3 {
        // On the larger rings PyDistSim takes seconds, which evens out any disturbance.
        if attempt == 0 || nodes <= 200 {
            let peer = measure(&python, [PEER, algorithm, &listed])
                .context("set PYDISTSIM_PYTHON to a Python with `pip install pydistsim`")?;
            theirs.push(peer);
        }
        // PyDistSim's links take one round.
        ours.push(bench.jeton(&format!("{words} --delay unit"))?);
    }
    let messages = theirs[0].number("messages");
    ensure!(ours.iter().all(|run| run.number("messages") == messages), "the elections differ");
    let best = |of: fn(&Measured) -> f64| {
        [&theirs, &ours].map(|tries| tries.iter().map(of).fold(f64::NAN, f64::min))
    };
    // A run is timed by its own clock, from when the nodes are built to the last step.
    let [their_run, our_run] = best(|tried| tried.number("seconds"));
    let [their_command, our_command] = best(|tried| tried.wall_seconds);
    let what = format!("{algorithm}, {nodes} {ids} ids, {messages} messages");
    bench.note(&format!("{what}: PyDistSim"), their_run, "s");
    bench.note("  Jeton", our_run, "s");
    bench.judge("  faster by", their_run / our_run, "times", Target::AtLeast(10.0));
    bench.note("  whole command: PyDistSim", their_command, "s");
    bench.note("  whole command: Jeton", our_command, "s");
    Ok(())
}
