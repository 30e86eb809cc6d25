//! The simulator, its traces and the elections, against values worked out by hand.

mod catalogue;
mod election_errata;
mod elections;
mod engine;
mod random_elections;
mod schedules;
mod traces;

use jeton_core::report::Report;
use jeton_workbench::Workbench;

/// The report of `jeton run WORDS`.
fn run(words: &str) -> Report {
    let report = words.parse().and_then(|spec| Workbench::new().run(&spec));
    report.unwrap_or_else(|error| panic!("jeton run {words}: {error}"))
}

/// The same, for a run that must keep every property and bound.
fn holds(words: &str) -> Report {
    let report = run(words);
    assert_eq!(report.verdict, jeton_core::Verdict::Holds, "jeton run {words}\n{report:#?}");
    report
}

/// Each broken property with its detail.
fn broken(report: &Report) -> Vec<(&str, &str)> {
    report
        .properties
        .iter()
        .filter_map(|property| Some((&*property.name, property.detail.as_deref()?)))
        .collect()
}

fn list(ids: &[i64]) -> String {
    ids.iter().map(i64::to_string).collect::<Vec<_>>().join(",")
}
