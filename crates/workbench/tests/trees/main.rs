//! Trees, termination detection and the reductions, against formulas and sequential algorithms.

mod awerbuch;
mod detectors;
mod every_schedule;
mod five_nodes;
mod problems;
mod reductions;
mod schedule;
mod trees;

use jeton_core::report::Report;
use jeton_core::{System, Verdict};
use jeton_workbench::Workbench;

fn try_run(words: &str) -> jeton_core::Result<Report> {
    Workbench::new().run(&words.parse()?)
}

/// The report of `jeton run WORDS`, which must keep every property and bound.
fn holds(words: &str) -> Report {
    let report = try_run(words).unwrap_or_else(|error| panic!("jeton run {words}: {error}"));
    assert_eq!(report.verdict, Verdict::Holds, "jeton run {words}\n{report:#?}");
    assert!(report.bounds.iter().any(|bound| bound.met), "jeton run {words} has no bound");
    report
}

/// Messages and time of `jeton run WORDS` with unit delays.
fn cost(words: &str) -> (u64, u64) {
    let report = holds(&format!("{words} --delay unit"));
    (report.messages, report.time.unwrap() as u64)
}

/// What `jeton run WORDS` would run.
fn system(words: &str) -> System {
    Workbench::new().prepare(&words.parse().unwrap()).unwrap().system
}

/// A connected network of 1 to `most` nodes, from a tree to a complete one, that `seed` fixes.
fn random_network(seed: u64, most: u64) -> String {
    let mut rng = jeton_core::Rng::new(seed, "size");
    let n = 1 + rng.below(most);
    let spare = (n * (n - 1) / 2 - (n - 1)) >> rng.below(4);
    format!("random:{n},{} --seed {seed} --ports random", n - 1 + rng.below(spare + 1))
}
