//! Two ranks beside one, and a run over ranks beside the simulator.

use crate::harness::{Bench, Measured, Target, best_of, measure};
use anyhow::{Result, ensure};

const SHARED: [&str; 3] = [
    "sweep franklin ring:1000 --runs 5000",
    "check echo all:6 --initiators any",
    "check chang-roberts ring:6 --ids all --initiators any",
];
const ECHO: &str = "run echo torus:1000x1000";
const TEN_TIMES_ECHO: &str = "run echo torus:3163x3163";
/// What this takes is MPI's own.
const TINY: &str = "run echo ring:8";

/// Runs `jeton WORDS --json` on so many `ranks`, each inside the program `wrapper`, if any.
fn over(bench: &Bench, ranks: usize, wrapper: &[&str], words: &str) -> Result<Measured> {
    let launch = format!("--allow-run-as-root --oversubscribe -n {ranks}");
    let jeton = bench.jeton.to_string_lossy();
    let job = wrapper.iter().copied().chain([&*jeton]).chain(words.split(' ')).chain(["--json"]);
    measure("mpirun", launch.split(' ').chain(job))
}

pub fn run(bench: &Bench) -> Result<()> {
    let seconds = |ranks, words| anyhow::Ok(over(bench, ranks, &[], words)?.number("seconds"));
    let small = best_of(3, || Ok(over(bench, 2, &[], TINY)?.wall_seconds))?;
    bench.note("starting and ending two ranks", small, "s");
    for words in SHARED {
        // In turns, so that a slow minute of the host falls on both.
        let (mut one, mut two) = (f64::NAN, f64::NAN);
        for _ in 0..5 {
            (one, two) = (one.min(seconds(1, words)?), two.min(seconds(2, words)?));
        }
        bench.note(&format!("{words}, one rank"), one, "s");
        bench.judge("  speed of two ranks", one / two, "times", Target::AtLeast(1.8));
    }
    let two = best_of(3, || seconds(2, ECHO))?;
    bench.note("echo on torus 1000, two ranks", 4.0 / two, "million messages a second");
    for delay in ["uniform:1..100", "unit"] {
        let simulated = || Ok(bench.jeton(&format!("{ECHO} --delay {delay}"))?.number("seconds"));
        let what = format!("  speed against the simulator with --delay {delay}");
        bench.judge(&what, best_of(3, simulated)? / two, "times", Target::AtLeast(0.25));
    }
    for words in [TINY, ECHO, TEN_TIMES_ECHO] {
        let mut before = f64::INFINITY;
        for ranks in [1, 2, 4, 8] {
            let (least, most) = peak_megabytes(bench, ranks, words)?;
            bench.note(&format!("{words}, smallest of {ranks} ranks"), least, "MB");
            if words == TINY || ranks == 1 {
                bench.note("  largest", most, "MB");
            } else {
                bench.judge("  largest", most, "MB", Target::AtMost(before));
            }
            before = most.floor();
        }
    }
    Ok(())
}

/// The peak memory of the smallest and of the largest of so many `ranks`.
fn peak_megabytes(bench: &Bench, ranks: usize, words: &str) -> Result<(f64, f64)> {
    let peaks = tempfile::NamedTempFile::new()?;
    over(bench, ranks, &["time", "-f", "%M", "-a", "-o", &peaks.path().to_string_lossy()], words)?;
    let text = std::fs::read_to_string(&peaks)?;
    let megabytes = text.lines().map(|kibibytes| Ok(kibibytes.parse::<f64>()? * 1024e-6));
    let megabytes = megabytes.collect::<Result<Vec<f64>>>()?;
    ensure!(megabytes.len() == ranks, "GNU time printed {text}");
    let most = megabytes.iter().copied().fold(0.0, f64::max);
    Ok((megabytes.iter().copied().fold(most, f64::min), most))
}
