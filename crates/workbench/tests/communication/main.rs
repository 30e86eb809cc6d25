//! Flow control, rendezvous, delivery order, replication and the layers for links.

mod flow;
mod layers;
mod order;
mod rendezvous;
mod replication;
mod walk;

use jeton_core::Verdict;
use jeton_core::report::Report;
use jeton_workbench::Workbench;

const CHANNELS: [&str; 2] = ["--channels fifo", "--channels unordered"];

fn try_run(words: &str) -> jeton_core::Result<Report> {
    Workbench::new().run(&words.parse()?)
}

/// The report of `jeton run WORDS`, which must keep every property and bound.
fn holds(words: &str) -> Report {
    let report = try_run(words).unwrap_or_else(|error| panic!("jeton run {words}: {error}"));
    assert_eq!(report.verdict, Verdict::Holds, "jeton run {words}\n{report:#?}");
    report
}

/// The first property that `jeton run WORDS` breaks.
fn breaks(words: &str) -> String {
    let report = try_run(words).unwrap_or_else(|error| panic!("jeton run {words}: {error}"));
    let broken = report.properties.iter().find(|property| property.verdict == Verdict::Violated);
    broken.unwrap_or_else(|| panic!("jeton run {words}\n{report:#?}")).name.clone()
}

/// Asserts that `jeton run WORDS` is refused for a reason that mentions `cause`.
fn refused(words: &str, cause: &str) {
    let error = try_run(words).expect_err(words).to_string();
    assert!(error.contains(cause), "jeton run {words}: {error}");
}

fn figure(report: &Report, name: &str) -> f64 {
    report.outcome[name].as_f64().unwrap()
}

/// Asserts that `jeton check WORDS` holds on every schedule.
fn proved(words: &str) {
    let report = words.parse().and_then(|spec| Workbench::new().check(&spec)).unwrap();
    assert_eq!(report.verdict, Verdict::Holds, "jeton check {words}\n{report:?}");
}

/// How a counterexample goes.
#[derive(Debug, PartialEq, Eq)]
enum Shape {
    Ends,
    Loops,
}

/// Asserts that `jeton check WORDS` finds a run of this `shape` that breaks `property`.
fn refuted(words: &str, property: jeton_core::Property, shape: Shape) {
    let report = words.parse().and_then(|spec| Workbench::new().check(&spec)).unwrap();
    let found = report.counterexample.as_ref().map(|found| {
        (&*found.property, if found.loop_start.is_some() { Shape::Loops } else { Shape::Ends })
    });
    assert_eq!(found, Some((property.name, shape)), "jeton check {words}\n{report:?}");
}
