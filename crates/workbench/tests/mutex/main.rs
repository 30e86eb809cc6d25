//! Mutual exclusion and logical clocks, against formulas and values worked out by hand.

mod checks;
mod clocks;
mod costs;
mod port_sets;
mod workloads;

use jeton_core::Verdict;
use jeton_core::report::Report;
use jeton_core::trace::{Event, Line, Reader};
use jeton_workbench::Workbench;

const ALGORITHMS: [&str; 6] =
    ["lamport", "ricart-agrawala", "carvalho-roucairol", "naimi-trehel", "token-ring", "central"];

fn try_run(words: &str) -> jeton_core::Result<Report> {
    Workbench::new().run(&words.parse()?)
}

/// The report of `jeton run WORDS`, which must keep every property and bound.
fn holds(words: &str) -> Report {
    let report = try_run(words).unwrap_or_else(|error| panic!("jeton run {words}: {error}"));
    assert_eq!(report.verdict, Verdict::Holds, "jeton run {words}\n{report:#?}");
    report
}

fn figure(report: &Report, name: &str) -> f64 {
    report.outcome[name].as_f64().unwrap()
}

/// The report and the trace of `jeton run WORDS`.
fn traced(words: &str) -> (Report, Vec<u8>) {
    let (workbench, mut trace) = (Workbench::new(), Vec::new());
    let prepared = workbench.prepare(&words.parse().unwrap()).unwrap();
    (workbench.run_prepared(&prepared, Some(&mut trace), &mut |_| {}).unwrap(), trace)
}

/// The events of `jeton run WORDS`.
fn events(words: &str) -> Vec<Event> {
    let trace = traced(words).1;
    let lines = Reader::new(&trace[..]).unwrap().1.map(Result::unwrap);
    lines
        .filter_map(|line| if let Line::Event(event) = line { Some(event) } else { None })
        .collect()
}

/// The events in which a node enters.
fn entries(events: &[Event]) -> impl Iterator<Item = &Event> {
    events.iter().filter(|event| event.indications == ["Enter"])
}

/// The number at `pointer` in the state after `event`.
fn state(event: &Event, pointer: &str) -> u64 {
    event.state.as_ref().and_then(|state| state.pointer(pointer)?.as_u64()).unwrap()
}
