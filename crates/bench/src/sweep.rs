//! `jeton sweep` beside one long run, and `jeton search` beside the known worst cases.

use crate::harness::{Bench, Target, best_of};
use anyhow::Result;

const RUNS: u32 = 100_000;

pub fn sweeps(bench: &Bench) -> Result<()> {
    for delay in ["unit", "uniform:1..100"] {
        let one_run = |network: &str| {
            let words = format!("chang-roberts {network} --delay {delay}");
            let seconds = bench.per_message(&words, 5)?.0 / 1e9;
            bench.note(&format!("one run, {network}, delay {delay}"), 1e-6 / seconds, RATE);
            anyhow::Ok(seconds)
        };
        // The simulator's best rate sets the target.
        let simulator = one_run("ring:4000 --ids descending")?;
        one_run("ring:100000")?;
        // With descending ids a small run is the long one in little. With random ids most of it has
        // one message in transit, and its branches cannot be predicted.
        for (nodes, ids, share) in
            [(64, "descending", 0.5), (64, "random", 0.5), (8, "random", 0.25)]
        {
            let seconds_per_message = |threads| {
                best_of(3, || {
                    let sweep = bench.jeton(&format!(
                        "sweep chang-roberts ring:{nodes} --ids {ids} --runs {RUNS} --delay {delay} --threads {threads}"
                    ))?;
                    let each =
                        sweep.json["rows"][0]["messages"]["mean"].as_f64().unwrap_or(f64::NAN);
                    Ok(sweep.number("seconds") / each / f64::from(RUNS))
                })
            };
            let (one, two) = (seconds_per_message(1)?, seconds_per_message(2)?);
            bench.note(
                &format!("  {RUNS} runs on ring:{nodes}, {ids} ids, one core"),
                1e-6 / one,
                RATE,
            );
            bench.judge(
                "    against the long run",
                simulator / one,
                "times",
                Target::AtLeast(share),
            );
            bench.judge("    two cores against one", one / two, "times", Target::AtLeast(1.8));
        }
    }
    Ok(())
}

const RATE: &str = "million messages a second";

pub fn searches(bench: &Bench) -> Result<()> {
    for (algorithm, worst) in [("chang-roberts", 64.0 * 67.0 / 2.0), ("franklin", 64.0 * 15.0)] {
        let search = bench.jeton(&format!("search {algorithm} ring:64"))?;
        let share = 100.0 * search.number("greatest") / worst;
        bench.judge(
            &format!("{algorithm} ring:64"),
            share,
            "% of the worst case",
            Target::AtLeast(85.0),
        );
        bench.judge("  whole command", search.wall_seconds, "s", Target::AtMost(10.0));
    }
    let words = "search lamport complete:10 --channels unordered";
    let (output, seconds) = bench.command(".", words)?;
    anyhow::ensure!(output.status.code() == Some(1), "{words} found no violation");
    bench.judge("lamport complete:10 without FIFO, broken in", seconds, "s", Target::AtMost(10.0));
    Ok(())
}
