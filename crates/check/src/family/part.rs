//! What consecutive instances gave, in a form that can be sent and saved.

use crate::{Checked, Costs, Tally};
use jeton_core::Program;
use jeton_core::report::BoundReport;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A [`Tally`] without its runs: an instance's number stands for a run of it.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    pub indices: Range<u64>,
    instances: u64,
    skipped: u64,
    checked: Box<Checked>,
    /// The fewest and the most messages.
    span: Option<(Option<u64>, Option<u64>)>,
    /// Each bound's place in the program, its value, the closest cost and whether it is met.
    bounds: Vec<(usize, f64, f64, bool)>,
    dearest: Option<u64>,
}

/// The result of one job: the instances that hold, and why the next one, if any, does not.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub(super) held: Part,
    pub(super) end: Option<End>,
    pub(super) seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) enum End {
    Violated,
    /// This limit stopped the search, after so much work.
    Stopped(String, Part),
    Refused(String),
}

/// A tally, with the instance that has its costliest run.
#[derive(Default)]
pub(super) struct Sum {
    pub tally: Tally,
    pub dearest: Option<u64>,
}

impl Sum {
    /// Adds the instances that come next.
    pub fn merge(&mut self, next: Sum) {
        let most = |tally: &Tally| tally.checked.costs.as_ref().map(|c| c.min.map(|_| c.max));
        let before = most(&self.tally);
        self.tally.merge(next.tally);
        if most(&self.tally) != before {
            self.dearest = next.dearest;
        }
    }

    pub fn part(self, indices: Range<u64>, program: &Program) -> Part {
        let Tally { instances, skipped, mut checked, .. } = self.tally;
        let costs = checked.costs.take();
        let placed = |report: &BoundReport| {
            let place = program.bounds().position(|(of, bound)| {
                (of, bound.formula, bound.relation) == (report.of, report.formula, report.relation)
                    && bound.measure.to_string() == report.measure
            });
            (place.expect("the bound is the program's"), report.value, report.measured, report.met)
        };
        Part {
            indices,
            instances,
            skipped,
            checked: Box::new(checked),
            span: costs.as_ref().map(|costs| (costs.min, costs.max)),
            bounds: costs.iter().flat_map(|costs| &costs.bounds).map(placed).collect(),
            dearest: self.dearest,
        }
    }
}

impl Part {
    pub fn sum(self, program: &Program) -> Sum {
        let Self { instances, skipped, mut checked, dearest, .. } = self;
        let report = |&(place, value, measured, met): &(usize, f64, f64, bool)| {
            let (of, bound) = program.bounds().nth(place)?;
            let (measure, relation) = (bound.measure.to_string(), bound.relation);
            Some(BoundReport {
                measure,
                of,
                relation,
                formula: bound.formula,
                value,
                measured,
                met,
            })
        };
        let bounds = self.bounds.iter().filter_map(report).collect();
        checked.costs = self.span.map(|(min, max)| Costs { min, max, dearest: None, bounds });
        Sum { tally: Tally { instances, skipped, checked: *checked, last: None }, dearest }
    }
}
