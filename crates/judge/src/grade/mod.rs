//! Marking one submission against an exercise.

mod csv;
mod exercise;
mod junit;

pub use self::csv::csv;
pub use exercise::Exercise;
pub use junit::junit;

use exercise::{Test, Trial};
use jeton_core::report::PropertyReport;
use jeton_core::{Program, Result, Verdict};
use jeton_workbench::{CheckSpec, RunSpec, Workbench};
use serde::Serialize;
use std::time::{Duration, Instant};

/// A failed run with more events is too long to learn from, so its trace is not kept.
const LONGEST_KEPT: u64 = 20_000;

/// How a submission did, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// Every property holds, within the budget.
    Passed,
    /// The time ran out first, or a property could not be judged.
    Inconclusive,
    /// It breaks a property or the budget.
    Failed,
    /// It does not load, or cannot be judged.
    Broken,
}

impl std::fmt::Display for Standing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// The result of one test.
#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    /// The command that the test stands for, without the submission.
    pub test: String,
    /// How it went.
    pub standing: Standing,
    /// What it earned: all of `out_of` if it passed, and otherwise 0.
    pub points: f64,
    /// What the test is worth.
    pub out_of: f64,
    /// Why it did not pass.
    pub detail: Option<String>,
    /// The most messages in any of its runs, where they were counted.
    pub messages: Option<u64>,
    /// Its wall time.
    pub seconds: f64,
}

/// The results of one submission.
#[derive(Clone, Debug, Serialize)]
pub struct Grade {
    /// Its file.
    pub submission: String,
    /// The worst standing of its marks.
    pub standing: Standing,
    /// The sum of its marks' points. None if it was not graded.
    pub points: Option<f64>,
    /// What all the tests are worth.
    pub out_of: f64,
    /// One mark for each test.
    pub marks: Vec<Mark>,
    /// The trace of the shortest run that it fails on.
    #[serde(skip)]
    pub counterexample: Option<Vec<u8>>,
    /// The index of the mark whose test found that run.
    #[serde(skip)]
    pub refuted_by: Option<usize>,
}

impl Grade {
    fn new(submission: &str, marks: Vec<Mark>, evidence: Option<(usize, Vec<u8>)>) -> Self {
        let (refuted_by, counterexample) = evidence.unzip();
        // Rounded, so that 0.1 and 0.2 make 0.3.
        let sum = |of: fn(&Mark) -> f64| (marks.iter().map(of).sum::<f64>() * 1e6).round() / 1e6;
        Self {
            submission: submission.to_owned(),
            standing: marks.iter().map(|it| it.standing).max().unwrap_or(Standing::Inconclusive),
            points: Some(sum(|mark| mark.points)),
            out_of: sum(|mark| mark.out_of),
            marks,
            counterexample,
            refuted_by,
        }
    }

    /// Why it did not pass, in one line.
    pub fn reason(&self) -> Option<String> {
        let worst = self.marks.iter().find(|mark| mark.standing == self.standing)?;
        Some(format!("{}: {}", worst.test, worst.detail.as_ref()?.lines().next()?))
    }
}

impl Test {
    fn mark(&self, Finding { standing, detail, messages, .. }: Finding, seconds: f64) -> Mark {
        let (test, out_of) = (self.name.clone(), self.points);
        let points = if standing == Standing::Passed { out_of } else { 0.0 };
        Mark { test, standing, points, out_of, detail, messages, seconds }
    }
}

/// What one test found.
struct Finding {
    standing: Standing,
    detail: Option<String>,
    messages: Option<u64>,
    /// The events and the trace of the run that fails.
    evidence: Option<(u64, Vec<u8>)>,
}

impl Finding {
    fn new(
        verdict: Verdict,
        properties: &[PropertyReport],
        stopped: Option<&str>,
        messages: Option<u64>,
        test: &Test,
    ) -> Self {
        let (budget, required) = (test.budget, &test.required);
        let unjudged = properties.iter().find_map(|property| {
            let reason =
                property.reason.as_ref().filter(|_| required.contains(&&*property.name))?;
            Some(format!("{} was not judged: {reason}", property.name))
        });
        let broken = properties
            .iter()
            .find_map(|property| Some(format!("{}: {}", property.name, property.detail.as_ref()?)));
        let (standing, detail) = match (verdict, messages, budget) {
            (Verdict::Violated, ..) => (Standing::Failed, broken),
            (_, Some(sent), Some(budget)) if sent > budget => {
                (Standing::Failed, Some(format!("{sent} messages, over the budget of {budget}")))
            }
            (Verdict::Inconclusive | Verdict::Unjudged, ..) => {
                (Standing::Inconclusive, stopped.map(str::to_owned).or(unjudged))
            }
            (Verdict::Holds, ..) if unjudged.is_some() => (Standing::Inconclusive, unjudged),
            (Verdict::Holds, None, Some(budget)) => (
                Standing::Failed,
                Some(format!("messages without bound, over the budget of {budget}")),
            ),
            (Verdict::Holds, ..) => (Standing::Passed, None),
        };
        Self { standing, detail, messages, evidence: None }
    }

    fn of(standing: Standing, detail: String) -> Self {
        Self { standing, detail: Some(detail), messages: None, evidence: None }
    }
}

impl Exercise {
    /// Starts the Python file or executable at `submission`, with the user's rights, and marks it.
    /// Whatever is wrong with it is in the grade.
    pub fn grade(&self, workbench: &Workbench, submission: &str) -> Grade {
        // An engine looks at the clock only between instants, and one may hold many slow handlers.
        let deadline = Instant::now() + Duration::from_secs_f64(self.seconds);
        let options = jeton_foreign::Options {
            shows_prints: false,
            deadline: Some(deadline),
            topology: Some(self.model.needs.topology),
            heeds_own_properties: false,
            ..Default::default()
        };
        let mut program = jeton_foreign::load_with(submission, options, self.properties.as_ref())
            .and_then(|program| self.constrain(program));
        let (mut marks, mut shortest) = (Vec::new(), None);
        let seconds_left = || deadline.saturating_duration_since(Instant::now()).as_secs_f64();
        for test @ Test { trial, .. } in &self.tests {
            let began = Instant::now();
            let found = program.clone().and_then(|program| match trial {
                _ if seconds_left() == 0.0 => Ok(self.out_of_time()),
                Trial::Check(spec) => {
                    check(&program, spec, test, self.allows_assume, seconds_left())
                }
                Trial::Runs(spec, seeds) => {
                    runs(workbench, &program, spec, *seeds, test, &seconds_left)
                }
            });
            let is_late = program.is_ok() && seconds_left() == 0.0;
            let mut finding = match found {
                Ok(found) if found.standing != Standing::Inconclusive || !is_late => found,
                Err(error) if !is_late => {
                    // A process that has stopped answering would only be waited for again.
                    program = Err(error.clone());
                    Finding::of(Standing::Broken, error.0)
                }
                _ => self.out_of_time(),
            };
            let evidence =
                finding.evidence.take().map(|(events, trace)| (events, (marks.len(), trace)));
            shortest = shortest.into_iter().chain(evidence).min_by_key(|(events, _)| *events);
            marks.push(test.mark(finding, began.elapsed().as_secs_f64()));
        }
        Grade::new(submission, marks, shortest.map(|(_, evidence)| evidence))
    }

    /// The grade of a `submission` that has nothing to run, for this `reason`.
    pub fn broken(&self, submission: &str, reason: &str) -> Grade {
        self.untried(submission, Standing::Broken, reason)
    }

    /// The grade of a `submission` whose turn never came.
    pub fn ungraded(&self, submission: &str) -> Grade {
        let reason = "not graded, since grading was interrupted";
        Grade { points: None, ..self.untried(submission, Standing::Inconclusive, reason) }
    }

    fn untried(&self, submission: &str, standing: Standing, reason: &str) -> Grade {
        let mark = |test: &Test| test.mark(Finding::of(standing, reason.to_owned()), 0.0);
        Grade::new(submission, self.tests.iter().map(mark).collect(), None)
    }

    fn out_of_time(&self) -> Finding {
        Finding::of(Standing::Inconclusive, format!("its {} seconds ran out", self.seconds))
    }
}

fn check(
    program: &Program,
    spec: &CheckSpec,
    test: &Test,
    allows_assume: bool,
    seconds: f64,
) -> Result<Finding> {
    let mut prepared = spec.prepare(program)?;
    prepared.options.limits.seconds = Some(seconds);
    prepared.options.ignores_assumptions = !allows_assume;
    let report = prepared.family.judge(&prepared.options)?;
    let most = report.costs.as_ref().and_then(|costs| costs.messages.max);
    let mut finding =
        Finding::new(report.verdict, &report.properties, report.stopped.as_deref(), most, test);
    let dearest = report.costs.as_ref().and_then(|costs| costs.dearest.as_ref());
    let failing = report.counterexample.as_ref().map(|run| &run.schedule).or(dearest);
    if let Some(schedule) = failing.filter(|_| finding.standing == Standing::Failed) {
        // If the time runs out here, the failure stands without its page.
        let mut trace = Vec::new();
        let written = schedule.write_trace("a counterexample, found by grade", &mut trace);
        finding.evidence = written.and(schedule.run()).ok().map(|run| (run.events, trace));
    }
    Ok(finding)
}

fn runs(
    workbench: &Workbench,
    program: &Program,
    spec: &RunSpec,
    seeds: u64,
    test: &Test,
    seconds_left: &dyn Fn() -> f64,
) -> Result<Finding> {
    let mut most = None;
    for seed in (0..seeds).map(|offset| spec.setup.seed.wrapping_add(offset)) {
        let mut seeded = spec.clone();
        seeded.setup.seed = seed;
        let mut prepared = seeded.prepare(program)?;
        prepared.options.limits.seconds = seconds_left();
        let report = workbench.run_prepared(&prepared, None, &mut |_| {})?;
        most = most.max(Some(report.messages));
        let mut finding =
            Finding::new(report.verdict, &report.properties, report.stopped.as_deref(), most, test);
        if finding.standing == Standing::Failed && report.events <= LONGEST_KEPT {
            let mut trace = Vec::new();
            let repeated = workbench.run_prepared(&prepared, Some(&mut trace), &mut |_| {});
            finding.evidence = repeated.ok().map(|_| (report.events, trace));
        }
        if finding.standing != Standing::Passed {
            return Ok(Finding {
                detail: finding.detail.map(|detail| format!("with --seed {seed}, {detail}")),
                ..finding
            });
        }
    }
    Ok(Finding { standing: Standing::Passed, detail: None, messages: most, evidence: None })
}
