//! `jeton check` beside SPIN and Stateright.

use crate::harness::Target::{AtLeast, AtMost};
use crate::harness::{Bench, Measured};
use anyhow::{Result, ensure};

/// Each model as the peers call it, and as Jeton does.
const RING: (&str, &str) = ("chang-roberts 11", "chang-roberts ring:11 --ids descending");
const MUTEX: (&str, &str) =
    ("ricart-agrawala 3x7", "ricart-agrawala complete:3 --ids ascending --requests 7");
const GRID: (&str, &str) = ("echo-grid 2x6", "echo grid:2x6");

/// The large models, with the states that SPIN 6.5.2 stores with its reduction.
const REDUCED: [((&str, &str), f64); 6] = [
    (("chang-roberts 10", "chang-roberts ring:10 --ids descending"), 24_052.0),
    (RING, 57_843.0),
    (
        ("ricart-agrawala 4x1", "ricart-agrawala complete:4 --ids ascending --requests 1"),
        1_184_773.0,
    ),
    (MUTEX, 2_886_206.0),
    (("echo-complete 5", "echo complete:5"), 17_236.0),
    (GRID, 541_096.0),
];

fn check(bench: &Bench, words: &str) -> Result<Measured> {
    fastest(bench, words, 3)
}

/// The fastest of so many checks, which is the one least disturbed.
pub fn fastest(bench: &Bench, words: &str, times: usize) -> Result<Measured> {
    let runs = (0..times).map(|_| bench.jeton(&format!("check {words} --threads 2")));
    let runs = runs.collect::<Result<Vec<_>>>()?.into_iter();
    Ok(runs.min_by(|a, b| a.wall_seconds.total_cmp(&b.wall_seconds)).expect("there is one"))
}

/// The search that visits every state.
pub fn full(bench: &Bench) -> Result<()> {
    for (model, words) in [RING, MUTEX, GRID] {
        let safety = check(bench, &format!("{words} --no-reduction --safety-only"))?;
        let (seconds, states) = (safety.wall_seconds, safety.number("states"));
        bench.note(model, seconds, "s");
        bench.judge("  memory", safety.peak_bytes / states, "bytes a state", AtMost(48.0));
        let liveness = check(bench, &format!("{words} --no-reduction"))?.wall_seconds;
        bench.judge("  with liveness", liveness / seconds, "times as long", AtMost(2.0));
        let against_stateright = if model == MUTEX.0 { 5.0 } else { 4.0 };
        let peers = [
            ("Stateright on two threads", format!("stateright {model} 2"), against_stateright),
            ("SPIN", format!("spin {model}"), 10.0),
        ];
        for (name, command, ratio) in peers {
            let Some(peer) = bench.peer("checkers", &command)? else { continue };
            for count in ["states", "transitions"] {
                ensure!(peer.number(count) == safety.number(count), "{name} has other {count}");
            }
            let what = format!("  against {name}, {:.2} s", peer.number("seconds"));
            bench.judge(&what, peer.number("seconds") / seconds, "times as fast", AtLeast(ratio));
        }
    }
    Ok(())
}

/// The search with the reduction.
pub fn reduced(bench: &Bench) -> Result<()> {
    /// A shorter full search is mostly the time to start.
    const COMPARABLE_SECONDS: f64 = 0.1;
    for ((model, words), spin_states) in REDUCED {
        let reduced = check(bench, words)?;
        bench.note(model, reduced.wall_seconds, "s");
        bench.judge("  stored", reduced.number("states"), "states", AtMost(spin_states));
        let full = check(bench, &format!("{words} --no-reduction"))?.wall_seconds;
        if full >= COMPARABLE_SECONDS {
            let ratio = reduced.wall_seconds / full;
            bench.judge("  against the full search", ratio, "times as long", AtMost(1.5));
        }
    }
    for (model, words) in
        [("echo-complete 6", "echo complete:6"), ("echo-grid 3x4", "echo grid:3x4")]
    {
        let seconds = check(bench, words)?.wall_seconds;
        bench.note(model, seconds, "s");
        if let Some(spin) = bench.peer("checkers", &format!("spin-por {model}"))? {
            let what = format!("  against SPIN's reduction, {:.2} s", spin.number("seconds"));
            bench.judge(&what, spin.number("seconds") / seconds, "times as fast", AtLeast(100.0));
        }
    }
    Ok(())
}

/// Instances that neither peer decides.
pub fn reach(bench: &Bench) -> Result<()> {
    for words in [
        "echo complete:8",
        "echo grid:4x4",
        "ricart-agrawala complete:5 --requests 1",
        "chang-roberts ring:1000 --ids descending --starts early",
    ] {
        let decided = bench.jeton(&format!("check {words} --threads 2 --max-seconds 120"))?;
        bench.judge(words, decided.wall_seconds, "s", AtMost(30.0));
        bench.note("  stored", decided.number("states"), "states");
    }
    Ok(())
}
