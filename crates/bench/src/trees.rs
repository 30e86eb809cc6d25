//! GHS beside echo, and what a message costs at nodes of high degree.

use crate::harness::{Bench, Target};
use anyhow::Result;

const ALGORITHMS: [&str; 8] = [
    "ac1",
    "ac1-lean",
    "echo",
    "dfs",
    "parallel-trees --initiators 1,2",
    "extinction",
    "acx",
    "ghs",
];
const LAYERED: [&str; 6] = [
    "bellman-ford",
    "echo --with dijkstra-scholten",
    "echo --with shavit-francez",
    "echo --with max-wave",
    "echo --with tree-wave",
    "tree-to-extremum",
];

pub fn beside_echo(bench: &Bench) -> Result<()> {
    let network = "random:1000000,4000000";
    // In turns, so that both meet the same weather on a shared machine.
    let (mut echo, mut ghs) = (f64::NAN, f64::NAN);
    for _ in 0..3 {
        echo = echo.min(bench.per_message(&format!("echo {network}"), 1)?.0);
        ghs = ghs.min(bench.per_message(&format!("ghs {network}"), 1)?.0);
    }
    bench.note(&format!("echo {network}"), 1e3 / echo, "million messages a second");
    bench.note(&format!("ghs {network}"), 1e3 / ghs, "million messages a second");
    bench.judge("  rate against echo", echo / ghs, "times", Target::AtLeast(0.334));
    Ok(())
}

/// A cost in proportion to the degree would grow at least threefold.
pub fn at_high_degree(bench: &Bench) -> Result<()> {
    for algorithm in ALGORITHMS.iter().chain(&LAYERED) {
        for (small, large) in [("star:10000", "star:100000"), ("complete:300", "complete:1000")] {
            let before = bench.per_message(&format!("{algorithm} {small}"), 2)?.0;
            let after = bench.per_message(&format!("{algorithm} {large}"), 2)?.0;
            bench.note(&format!("{algorithm} {large}"), after, "ns a message");
            bench.judge(
                &format!("  against {small}"),
                after / before,
                "times",
                Target::AtMost(2.0),
            );
        }
    }
    Ok(())
}
