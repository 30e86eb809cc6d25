//! Chang-Roberts in Python: checked beside the Rust version, and simulated beside PyDistSim.

use crate::harness::{Bench, Target, best_of, measure};
use anyhow::{Context, Result, ensure};

const FILE: &str = "examples/python/chang_roberts.py";
const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pydistsim_election.py");

pub fn run(bench: &Bench) -> Result<()> {
    check(bench)?;
    simulate(bench)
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
    bench.judge("  Python against Rust", python / rust, "times", Target::AtMost(2.0));
    Ok(())
}

/// Each side's own clock times the run alone, without its start-up or building its network.
fn simulate(bench: &Bench) -> Result<()> {
    let python = std::env::var("PYDISTSIM_PYTHON").unwrap_or("python3".to_owned());
    for (nodes, ids) in [(100, "descending"), (200, "random")] {
        // Any fixed shuffle serves, as long as both sides get the same one.
        let key = |id: &u64| match ids {
            "descending" => u64::MAX - id,
            _ => id.wrapping_pow(5).wrapping_mul(0x9e37_79b9_7f4a_7c15),
        };
        let mut listed: Vec<u64> = (1..=nodes).collect();
        listed.sort_by_key(key);
        let listed = listed.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
        let peer = measure(&python, [PEER, &listed])
            .context("set PYDISTSIM_PYTHON to a Python with `pip install pydistsim`")?;
        let ours = best_of(3, || {
            let run =
                bench.jeton(&format!("run {FILE} ring:{nodes} --ids {listed} --delay unit"))?;
            ensure!(run.json["messages"] == peer.json["messages"], "the elections differ");
            Ok(run.number("seconds"))
        })?;
        let what = format!("ring:{nodes}, {ids} ids, {} messages", peer.json["messages"]);
        bench.note(&format!("{what}: PyDistSim"), peer.number("seconds"), "s");
        bench.note("  Jeton", ours, "s");
        bench.judge("  faster by", peer.number("seconds") / ours, "times", Target::AtLeast(10.0));
    }
    Ok(())
}
