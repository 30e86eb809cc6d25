//! The simulator compiled for each entry of the catalogue makes the same runs as the erased one.
//!
//! A debug build lists only the erased one, so this compiles the others. It is a test of this
//! crate, which is not optimised, to keep that quick.
#![cfg(debug_assertions)]

use jeton::Workbench;
use jeton::report::Report;

fn report(workbench: &Workbench, words: &str) -> serde_json::Value {
    let report = workbench.run(&words.parse().unwrap());
    let report = report.unwrap_or_else(|error| panic!("jeton run {words}: {error}"));
    serde_json::json!(Report { seconds: 0.0, ..report })
}

fn trace(workbench: &Workbench, words: &str) -> Vec<u8> {
    let (prepared, mut trace) = (workbench.prepare(&words.parse().unwrap()).unwrap(), Vec::new());
    workbench.run_prepared(&prepared, Some(&mut trace), &mut |_| {}).unwrap();
    trace
}

/// The network of an `example`, made larger where its kind allows.
fn network(name: &str, example: &str) -> &'static str {
    match example.split(':').next().unwrap() {
        _ if name == "producer-consumer" => "path:2",
        _ if name == "tree-election" => "tree:9",
        "all" => "random:12,24",
        "ring" => "ring:9",
        "grid" => "grid:3x4",
        "star" => "star:5",
        "complete" => "complete:5",
        _ => "tree:9",
    }
}

#[test]
fn every_entry_runs_alike_typed_and_erased() {
    let (mut typed, erased) = (Workbench::new(), Workbench::new());
    jeton::algorithms::register(&mut typed);
    let entries = erased.programs().iter().map(|program| &program.entry);
    let algorithms = entries
        .filter(|entry| entry.fault.is_none())
        .map(|entry| format!("{} {}", entry.name, network(entry.name, entry.example)));
    let layers = erased.layers().filter(|entry| entry.fault.is_none()).map(|entry| {
        let (inner, example) = entry.example.split_once(' ').unwrap();
        format!("{inner} {} --with {}", network(inner, example), entry.name)
    });
    let faults = "--loss 0.05 --duplicate 0.05 --crash 2@2 --max-events 5000";
    for system in algorithms.chain(layers) {
        for options in ["", "--delay unit", "--channels unordered --seed 1", faults] {
            let words = format!("{system} --requests 3 {options}");
            assert_eq!(report(&typed, &words), report(&erased, &words), "{words}");
            assert!(trace(&typed, &words) == trace(&erased, &words), "{words}");
        }
    }
    // Large enough for the loop that fetches ahead.
    let large = "echo torus:190x190";
    assert_eq!(report(&typed, large), report(&erased, large));
}
