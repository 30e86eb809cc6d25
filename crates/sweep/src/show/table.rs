//! One measure as a table of text, for a terminal or a page.

use super::figure;
use crate::{ClaimKind, Growth, Results, Row, Summary};
use jeton_core::Verdict;

type Figure = fn(&Summary) -> Option<f64>;

/// Cells of text.
pub struct Table {
    /// The heading of each column.
    pub header: Vec<String>,
    /// How many of the first columns hold words. The others hold numbers.
    pub words: usize,
    /// The rows.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// Each row's figures for `measure`, beside the formulas' values.
    pub fn of(results: &Results, measure: &str) -> Self {
        let rows = &results.rows;
        let mut table = Self { header: Vec::new(), words: 0, rows: vec![Vec::new(); rows.len()] };
        let mut column = |heading: &str, cell: &dyn Fn(&Row) -> Option<String>| {
            table.header.push(heading.to_owned());
            for (cells, row) in table.rows.iter_mut().zip(rows) {
                cells.push(cell(row).unwrap_or_else(|| "-".to_owned()));
            }
            table.header.len()
        };
        column("algorithm", &|row| Some(row.algorithm.into()));
        let mut words = column("network", &|row| Some(row.network.clone()));
        for option in rows.iter().take(1).flat_map(|row| row.varied.keys()) {
            words = column(option, &|row| row.varied.get(option).cloned());
        }
        column("nodes", &|row| Some(figure(row.nodes as f64)));
        let figures: [(&str, Figure); 4] = [
            ("mean", |summary| Some(summary.mean)),
            ("± 95%", |summary| summary.ci95),
            ("least", |summary| Some(summary.min)),
            ("greatest", |summary| Some(summary.max)),
        ];
        for (heading, value) in figures {
            column(heading, &|row| value(row.measure(measure)?).map(figure));
        }
        use jeton_core::Relation::{AtLeast, AtMost, Exactly, OnAverage};
        for relation in [Exactly, OnAverage, AtLeast, AtMost] {
            let tightest = |row: &Row| {
                let claims = row.claims(measure).into_iter();
                let alike = claims.filter(|claim| claim.relation == ClaimKind::Proved(relation));
                let tighter = if relation == AtLeast { f64::max } else { f64::min };
                alike.map(|claim| claim.value).reduce(tighter).map(figure)
            };
            if rows.iter().any(|row| tightest(row).is_some()) {
                column(relation.describe(), &tightest);
            }
        }
        for verdict in [Verdict::Violated, Verdict::Inconclusive] {
            let failed = |row: &Row| {
                let (_, failure) = row.failures().find(|(way, _)| *way == verdict)?;
                Some(format!("{} of {}", failure.runs, row.runs))
            };
            if rows.iter().any(|row| failed(row).is_some()) {
                column(&verdict.to_string(), &failed);
            }
        }
        Self { words, ..table }
    }
}

/// What people call `measure`.
pub fn title(measure: &str) -> String {
    match measure {
        "time" => "time, in largest delays".to_owned(),
        kind if kind.starts_with(char::is_uppercase) => format!("{kind} messages"),
        other => other.replace('_', " "),
    }
}

/// `growth` as a sentence.
pub fn describe_growth(Growth { series, fit, .. }: &Growth) -> String {
    let trend = if fit.rate == "1" { "stays near" } else { "grows like" };
    let base = if fit.rate.contains("log") { "log in base 2, " } else { "" };
    let (error, slope) = (100.0 * fit.error, fit.exponent);
    format!("{series} {trend} {fit} ({base}error {error:.1}%, log-log slope {slope:.2})")
}

/// The verdict of a sweep as a sentence.
pub fn verdict(results: &Results) -> String {
    let runs = figure(results.rows.iter().map(|row| row.runs).sum::<u64>() as f64);
    let failures = results.rows.iter().flat_map(Row::failures);
    let failed =
        failures.filter(|(way, _)| *way == results.verdict).map(|(_, failure)| failure.runs);
    let failed = figure(failed.sum::<u64>() as f64);
    let left_out = "runs that were cut short are left out of the figures";
    let unjudged: std::collections::BTreeMap<_, _> =
        results.rows.iter().flat_map(|row| &row.unjudged).map(|it| (&it.property, it)).collect();
    let unjudged: String = (unjudged.values())
        .map(|it| format!("; \"{}\" is unjudged: {}", it.property, it.reason))
        .collect();
    match results.verdict {
        Verdict::Holds if !unjudged.is_empty() => {
            format!("holds: every run keeps what was judged ({runs} in all){unjudged}")
        }
        Verdict::Holds => format!("holds: every run keeps every property ({runs} in all)"),
        Verdict::Violated => format!("violated: {failed} of {runs} break a property; {left_out}"),
        Verdict::Inconclusive | Verdict::Unjudged => {
            let or = if unjudged.is_empty() { "" } else { ", or missed what --only asks" };
            format!("inconclusive: {failed} of {runs} met a limit{or}; {left_out}{unjudged}")
        }
    }
}
