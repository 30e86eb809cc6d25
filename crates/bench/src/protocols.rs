//! The default check of quorum protocols, beside Stateright.

use crate::checker::fastest;
use crate::harness::Target::{AtLeast, AtMost};
use crate::harness::{Bench, best_of, measure};
use anyhow::{Result, ensure};

const AS_THE_PEERS: &str = "--ids ascending --channels unordered --safety-only";
const FAULTS: &str = "--crashes 2 --restarts forever --losses forever";
/// What `stateright-lazy raft 5x2` takes on the machine of the manual, if there are no peers.
const USUAL_LAZY_SECONDS: f64 = 11.0;

pub fn run(bench: &Bench) -> Result<()> {
    let lazy = beside(bench, "stateright-lazy raft 5x2", in_rust(bench)?, 1000.0)?;
    let lazy = lazy.unwrap_or(USUAL_LAZY_SECONDS);
    for model in ["paxos 2x7x2", "raft 5x3"] {
        let seconds = fastest(bench, &in_python(model), 3)?.wall_seconds;
        bench.note(&format!("{model} in Python, with faults"), seconds, "s");
        beside(bench, &format!("stateright-purge-symmetry {model}"), seconds, 10.0)?;
    }
    for (model, most_states) in [
        ("paxos 5x5x5", 5_014_692),
        ("paxos 3x7x3", 1_908_802),
        ("raft 5x4", 245_418),
        ("raft 7x2", 7_840),
    ] {
        let decided = fastest(bench, &in_python(model), 1)?;
        bench.judge(
            &format!("{model} in Python, with faults"),
            decided.wall_seconds,
            "s",
            AtMost(lazy),
        );
        bench.judge("  stored", decided.number("states"), "states", AtMost(most_states.into()));
    }
    let register = "abd complete:3 --requests 2 --param clients=2 --param operations=alternate";
    let seconds = fastest(bench, &format!("{register} {AS_THE_PEERS}"), 3)?.wall_seconds;
    bench.note("abd 2x3x2", seconds, "s");
    beside(bench, "stateright-purge abd 2x3x2", seconds, 10.0)?;
    let log = "raft complete:3 --param terms=4 --param entries=2 --restarts forever";
    let seconds = fastest(bench, &format!("{log} {AS_THE_PEERS}"), 1)?.wall_seconds;
    bench.judge("raft with its log, 4 terms, 2 entries, restarts", seconds, "s", AtMost(60.0));
    with_liveness(bench, lazy)
}

fn with_liveness(bench: &Bench, lazy: f64) -> Result<()> {
    let uniform = "crates/bench/uniform.py complete:4 --crashes 1";
    let [reduced, full] =
        ["", "--no-reduction"].map(|flag| fastest(bench, &format!("{uniform} {flag}"), 1));
    let ratio = full?.number("states") / reduced?.number("states");
    bench.judge("uniform broadcast, 4 nodes, a crash", ratio, "times fewer states", AtLeast(20.0));
    for words in ["naimi-trehel complete:5", "central complete:7", "credit-ring complete:3"] {
        let full =
            fastest(bench, &format!("{words} --no-reduction --safety-only"), 5)?.wall_seconds;
        let ratio = fastest(bench, words, 5)?.wall_seconds / full;
        bench.judge(words, ratio, "times the full search for safety", AtMost(2.0));
    }
    for words in ["rendezvous complete:4", "credit-ring complete:4"] {
        // A check that is inconclusive fails, and meets no target.
        let decided = fastest(bench, &format!("{words} --max-seconds {}", 8.0 * lazy), 1);
        bench.judge(words, decided.map_or(f64::NAN, |it| it.wall_seconds), "s", AtMost(4.0 * lazy));
    }
    Ok(())
}

/// The words for a `model` as the peers name it.
fn in_python(model: &str) -> String {
    let sizes = Vec::from_iter(model.split([' ', 'x']).filter_map(|it| it.parse::<u32>().ok()));
    let instance = match sizes[..] {
        [proposers, nodes, ballots] => {
            let initiators = Vec::from_iter((1..=proposers).map(|id| id.to_string())).join(",");
            format!(
                "paxos.py complete:{nodes} --initiators {initiators} --param proposers={proposers} --param ballots={ballots}"
            )
        }
        _ => format!("raft.py complete:{} --param terms={}", sizes[0], sizes[1]),
    };
    format!("crates/bench/{instance} {AS_THE_PEERS} {FAULTS}")
}

/// The seconds of Raft's election in a user's crate.
fn in_rust(bench: &Bench) -> Result<f64> {
    let own = bench.jeton.with_file_name("own-algorithms");
    ensure!(own.exists(), "run cargo build --release --workspace first");
    let words = format!("check terms complete:5 {AS_THE_PEERS} --threads 2 --json");
    let seconds = best_of(10, || Ok(measure(&own, words.split(' '))?.wall_seconds))?;
    bench.note("raft 5x2 in Rust, no faults", seconds, "s");
    Ok(seconds)
}

/// Sets our `seconds` beside those of a `peer`, which it returns.
fn beside(bench: &Bench, peer: &str, seconds: f64, ratio: f64) -> Result<Option<f64>> {
    let theirs = bench.peer("faults", &format!("{peer} 2"))?.map(|it| it.number("seconds"));
    if let Some(theirs) = theirs {
        bench.judge(
            &format!("  against {peer}, {theirs:.2} s"),
            theirs / seconds,
            "times as fast",
            AtLeast(ratio),
        );
    }
    Ok(theirs)
}
