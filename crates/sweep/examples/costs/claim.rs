//! A claim, and how runs confirm or refute it.

use crate::cases::Case;
use jeton_core::{Relation, Result, Verdict, refuse};
use jeton_sweep::show::{Point, figure, title};
use jeton_sweep::{ClaimKind, Fit, Row, Summary};
use jeton_workbench::Workbench;
use std::collections::HashMap;

/// A part of the page, with one plot.
pub struct Section {
    pub title: &'static str,
    pub file: &'static str,
    pub text: &'static str,
    pub claims: &'static [Claim],
}

pub struct Claim {
    pub case: Case,
    pub measure: &'static str,
    pub test: Test,
    /// Whether the page's text takes it to be true.
    pub is_expected: bool,
}

/// A function of n, m and D.
pub type Formula = fn(f64, f64, f64) -> f64;

pub enum Test {
    Formula(ClaimKind, &'static str, Formula),
    /// The best fit is this rate.
    Grows(&'static str),
}

pub struct Finding {
    pub is_confirmed: bool,
    /// The table's cells for the largest network.
    pub largest: String,
    pub points: Vec<Point>,
    /// The formula's value at each point.
    pub formula: Vec<f64>,
}

/// The rows of each sweep so far, with their networks' diameters.
pub type Made = HashMap<Vec<String>, Vec<(Row, f64)>>;

impl Claim {
    /// The same, known to be false.
    pub const fn refuted(self) -> Self {
        Self { is_expected: false, ..self }
    }

    pub fn statement(&self) -> String {
        let cost = match self.test {
            Test::Formula(ClaimKind::LowerBound, formula, _) => format!("no fewer than {formula}"),
            Test::Formula(kind, formula, _) => format!("{} {formula}", kind.describe()),
            Test::Grows(rate) => format!("Θ({rate})"),
        };
        let measure = if self.measure == "time" { "time".to_owned() } else { title(self.measure) };
        format!("{measure} {cost}")
    }

    pub fn measure(&self, workbench: &Workbench, made: &mut Made) -> Result<Finding> {
        let sweeps = self.case.sweeps();
        if !made.contains_key(&sweeps) {
            made.insert(sweeps.clone(), rows(workbench, &sweeps)?);
        }
        let (mut points, mut formula) = (Vec::new(), Vec::new());
        for (row, diameter) in &made[&sweeps] {
            let Some(&summary) = row.measure(self.measure) else {
                refuse!("{} on {} has no {}", row.algorithm, row.network, self.measure);
            };
            points.push((row.nodes as f64, summary));
            if let Test::Formula(_, _, value) = self.test {
                formula.push(value(row.nodes as f64, row.links as f64, *diameter));
            }
        }
        let (is_confirmed, fit) = self.judge(&points, &formula);
        let (nodes, last) = points[points.len() - 1];
        let margin = last.ci95.filter(|&ci| ci > 0.0).map(|ci| format!("±{}", figure(ci)));
        let value = fit.or(formula.last().copied().map(figure)).unwrap_or_default();
        let measured = figure(last.mean) + &margin.unwrap_or_default();
        let largest = format!("{} | {measured} | {value}", figure(nodes));
        Ok(Finding { is_confirmed, largest, points, formula })
    }

    /// Whether it holds at every size and, for a rate, the best fit.
    fn judge(&self, points: &[Point], formula: &[f64]) -> (bool, Option<String>) {
        let kind = match self.test {
            Test::Formula(kind, ..) => kind,
            Test::Grows(rate) => {
                let means: Vec<_> =
                    points.iter().map(|(nodes, cost)| (*nodes, cost.mean)).collect();
                let fit = Fit::of(&means).expect("every case has three sizes");
                return (fit.rate == rate, Some(fit.to_string()));
            }
        };
        let count = |is_met: &dyn Fn(&Summary, f64) -> bool| {
            points.iter().zip(formula).filter(|((_, cost), value)| is_met(cost, **value)).count()
        };
        let met = match kind {
            ClaimKind::LowerBound => count(&|cost, value| cost.mean >= value),
            // One 95% interval in twenty misses by chance, but next to none at twice its width.
            ClaimKind::Proved(Relation::OnAverage) => {
                count(&|cost, value| (cost.mean - value).abs() <= 2.0 * cost.ci95.unwrap_or(0.0))
            }
            ClaimKind::Proved(relation) => count(&|cost, value| {
                relation.admits(cost.min, value) && relation.admits(cost.max, value)
            }),
        };
        (met == points.len(), None)
    }
}

fn rows(workbench: &Workbench, sweeps: &[String]) -> Result<Vec<(Row, f64)>> {
    let mut rows = Vec::new();
    for words in sweeps {
        let results = jeton_sweep::sweep(workbench, &words.parse()?)?;
        if results.verdict != Verdict::Holds {
            refuse!("{}: {}", results.command, results.verdict);
        }
        for row in results.rows {
            // Formulas use D only on families whose links are not drawn at random.
            let diameter =
                jeton_topology::load(&row.network, &Default::default())?.network.diameter();
            rows.push((row, diameter.into()));
        }
    }
    Ok(rows)
}
