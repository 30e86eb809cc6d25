//! The checker on the catalogue's algorithms, beside answers that come from elsewhere.

mod counts;
mod elections;
mod options;

use jeton_check::CheckReport;
use jeton_core::{Result, Verdict};
use jeton_workbench::Workbench;

fn check(words: &str) -> Result<CheckReport> {
    Workbench::new().check(&words.parse()?)
}

fn holds(words: &str) -> CheckReport {
    let report = check(words).unwrap();
    assert_eq!(report.verdict, Verdict::Holds, "{words}: {report:?}");
    report
}

/// The least and greatest number of messages.
fn costs(words: &str) -> (u64, u64) {
    let span = holds(&format!("{words} --costs")).costs.unwrap().messages;
    (span.min.unwrap(), span.max.unwrap())
}
