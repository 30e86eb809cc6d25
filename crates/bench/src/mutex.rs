//! Mutual exclusion: time for each message and peak memory as the requests grow tenfold.

use crate::communication::growth;
use crate::harness::{Bench, Target};
use anyhow::{Result, ensure};

const NODES: u32 = 10;
const REQUESTS: u32 = 100_000;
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

pub fn run(bench: &Bench) -> Result<()> {
    for program in PROGRAMS {
        println!("{program}");
        let workload = format!("{program} complete:{NODES}");
        let run = bench.jeton(&format!("run {workload} --requests {}", REQUESTS / NODES))?;
        ensure!(run.json["outcome"]["entries"] == REQUESTS, "{program} left requests unserved");
        let (time, memory) = growth(bench, &workload, NODES, REQUESTS)?;
        bench.judge("  time a message, against 100,000 requests", time, "times", FLAT);
        bench.judge("  memory, against 100,000 requests", memory, "times", FLAT);
    }
    for workload in ["--requests 10", "--requests 10 --param order=random"] {
        let run = bench.jeton(&format!("run naimi-trehel complete:100000 {workload}"))?;
        bench.note(&format!("naimi-trehel complete:100000 {workload}"), run.wall_seconds, "s");
        bench.note("  peak memory", run.peak_bytes / 1e6, "MB");
        bench.note("  cost", run.number("messages") / 1e6, "messages an entry");
    }
    Ok(())
}
