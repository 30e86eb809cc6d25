//! Flow control, rendezvous, order and replication: the cost of a message, with every property
//! judged, must not grow with the length of the run.

use crate::harness::{Bench, Target};
use anyhow::Result;

/// Room for noise. A cost that followed the length of the run would give 10.
const FLAT: Target = Target::AtMost(1.3);

/// Each workload with the number of nodes that make requests.
const WORKLOADS: &[(&str, u32)] = &[
    ("producer-consumer path:2", 1),
    ("static-credits star:11", 10),
    ("credit-ring complete:11", 10),
    ("rendezvous complete:10", 10),
    ("direct-delivery complete:10", 10),
    ("fifo-delivery complete:10 --channels unordered", 10),
    ("causal-matrix complete:10 --channels unordered", 10),
    ("replica-acked complete:10", 10),
    ("replica-causal complete:5", 5),
    ("direct-delivery complete:10 --with fifo --channels unordered", 10),
    ("direct-delivery complete:10 --with causal --channels unordered", 10),
    ("direct-delivery complete:10 --with reliable --loss 0.1", 10),
];

pub fn run(bench: &Bench) -> Result<()> {
    for &(workload, askers) in WORKLOADS {
        println!("{workload}");
        let (time, memory) = growth(bench, workload, askers, 100_000)?;
        bench.judge("  time per message, ten times the requests", time, "x", FLAT);
        bench.judge("  memory, ten times the requests", memory, "x", FLAT);
    }
    println!("causal-history complete:10, which grows by design");
    let (time, memory) = growth(bench, "causal-history complete:10", 10, 1_000)?;
    bench.note("  time per message, ten times the requests", time, "x");
    bench.note("  memory, ten times the requests", memory, "x");
    Ok(())
}

/// By what factors time per message and peak memory grow from `requests` to ten times as many.
pub fn growth(bench: &Bench, workload: &str, askers: u32, requests: u32) -> Result<(f64, f64)> {
    let cost = |requests: u32| {
        let words = format!("{workload} --requests {}", requests / askers);
        let (nanoseconds, bytes) = bench.per_message(&words, 3)?;
        let unit = format!("ns per message, {:.1} MB", bytes / 1e6);
        bench.note(&format!("  {requests} requests"), nanoseconds, &unit);
        anyhow::Ok((nanoseconds, bytes))
    };
    let (short, long) = (cost(requests)?, cost(10 * requests)?);
    Ok((long.0 / short.0, long.1 / short.1))
}
