//! Mutual exclusion: time for each message and peak memory as the requests grow tenfold.

use crate::harness::{Bench, Target, best_of};
use anyhow::{Result, ensure};

const NODES: u32 = 10;
const PROGRAMS: [&str; 7] = [
    "lamport",
    "ricart-agrawala",
    "carvalho-roucairol",
    "naimi-trehel",
    "token-ring",
    "central",
    "naimi-trehel --with lamport-clock --with vector-clock",
];
/// Above the noise of a run of a few milliseconds, and far below any growth with the requests.
const FLAT: Target = Target::AtMost(1.25);

/// Nanoseconds for each message, and peak bytes.
fn cost(bench: &Bench, program: &str, requests: u32) -> Result<(f64, f64)> {
    let mut peak_bytes = f64::NAN;
    let nanoseconds = best_of(3, || {
        let each = requests / NODES;
        let run = bench.jeton(&format!("run {program} complete:{NODES} --requests {each}"))?;
        ensure!(run.json["outcome"]["entries"] == requests, "{program} left requests unserved");
        peak_bytes = peak_bytes.min(run.peak_bytes);
        Ok(run.number("seconds") * 1e9 / run.number("messages"))
    })?;
    Ok((nanoseconds, peak_bytes))
}

pub fn run(bench: &Bench) -> Result<()> {
    for program in PROGRAMS {
        let (few, many) = (cost(bench, program, 100_000)?, cost(bench, program, 1_000_000)?);
        bench.note(program, many.0, "ns a message, over a million requests");
        bench.note("  peak memory", many.1 / 1e6, "MB");
        bench.judge("  time a message, against 100,000 requests", many.0 / few.0, "times", FLAT);
        bench.judge("  memory, against 100,000 requests", many.1 / few.1, "times", FLAT);
    }
    for workload in ["--requests 10", "--requests 10 --param order=random"] {
        let run = bench.jeton(&format!("run naimi-trehel complete:100000 {workload}"))?;
        bench.note(&format!("naimi-trehel complete:100000 {workload}"), run.wall_seconds, "s");
        bench.note("  peak memory", run.peak_bytes / 1e6, "MB");
        bench.note("  cost", run.number("messages") / 1e6, "messages an entry");
    }
    Ok(())
}
