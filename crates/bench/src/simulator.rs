//! `jeton run` beside simcore and a hand-written loop.

use crate::harness::{Bench, Target, best_of};
use anyhow::{Result, ensure};

const WORKLOADS: [(&str, &str, f64); 2] = [
    ("ring 4000", "chang-roberts ring:4000 --ids descending", 8_006_000.0),
    ("torus 1000", "echo torus:1000x1000", 4_000_000.0),
];

pub fn run(bench: &Bench) -> Result<()> {
    for (workload, ours, messages) in WORKLOADS {
        for (delay, option) in [("unit", "unit"), ("random", "uniform:1..100")] {
            let name = format!("{workload}, {delay} delays");
            let seconds = best_of(5, || {
                let run = bench.jeton(&format!("run {ours} --delay {option}"))?;
                ensure!(
                    run.number("messages") == messages,
                    "{name} sent other messages than its peers"
                );
                Ok(run.number("seconds"))
            })?;
            bench.note(&name, messages / seconds / 1e6, "million messages a second");
            let peer = |peer: &str, times| {
                let run = || bench.peer("simulators", &format!("{peer} {workload} {delay}"));
                best_of(times, || Ok(run()?.map_or(f64::NAN, |run| run.number("seconds"))))
            };
            let (simcore, limit) = (peer("simcore", 3)?, peer("limit", 5)?);
            if !simcore.is_nan() {
                bench.judge(
                    "  speed against simcore",
                    simcore / seconds,
                    "times",
                    Target::AtLeast(5.0),
                );
                bench.note("  time against the hand-written loop", seconds / limit, "times");
            }
        }
    }
    let large = bench.jeton("run echo torus:3163x3163")?;
    bench.judge(
        "torus 3163, peak memory",
        large.peak_bytes / (3163.0 * 3163.0),
        "bytes a node",
        Target::AtMost(120.0),
    );
    bench.note("torus 3163, whole command", large.wall_seconds, "s");
    let small = best_of(10, || Ok(bench.jeton("run chang-roberts ring:8")?.wall_seconds))?;
    bench.judge("ring 8, whole command", small * 1e3, "ms", Target::AtMost(10.0));
    Ok(())
}
