//! `jeton check`.

use super::files::Guard;
use super::interrupt::{Signals, wind_up_on};
use super::output::{Outputs, ProgressLine, RunFiles};
use super::output::{columns, counted, figure, note_lines, print_answer};
use super::{Exit, exit_code};
use crate::check::{CheckReport, Coverage, Faults, Progress, Span};
use crate::foreign;
use crate::mpi::{self, Ranks};
use crate::{Channels, CheckSpec, Detector, PreparedCheck, Program, Timing, Verdict, Workbench};
use anyhow::Context;
use jeton_algorithms::log::{PROGRESS, ReplicatedLog};
use jeton_core::{Problem, report::PropertyReport};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// Judge every schedule
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  jeton check franklin ring:5 --ids all --initiators any --costs\n  \
        jeton check chang-roberts ring:3 --channels unordered --trace overtaken.jsonl\n\n\
        --trace and --html save the counterexample or, with --costs, the run that costs most."
)]
pub struct Check {
    #[command(flatten)]
    spec: CheckSpec,
    #[command(flatten)]
    outputs: Outputs,
    /// Keep finished instances in this file, and resume from it
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    journal: Option<std::path::PathBuf>,
}

impl Check {
    pub fn execute(self, workbench: &Workbench, ranks: Option<&Ranks>) -> Exit {
        let properties = self.spec.setup.properties.as_deref();
        let mut guard =
            Guard::new([&*self.spec.algorithm], [&self.spec.network]).reading(properties);
        // The other ranks write nothing, and may not see the folder.
        let mut files = RunFiles::default();
        if ranks.is_none_or(Ranks::leads) {
            files = self.outputs.claim(&mut guard)?;
            guard.claim_journal(self.journal.as_deref())?;
        }
        let workbench =
            &workbench.with_properties(properties)?.with_file(Some(&self.spec.algorithm))?;
        let mut prepared = workbench.prepare_check(&self.spec)?;
        #[cfg(feature = "journal")]
        if let Some(ranks) = ranks {
            let (asked, options) = (&self.spec.options, &mut prepared.options);
            options.threads = asked.threads.map_or(1, usize::from);
            super::ranks::mind_binding(ranks, options.threads);
            let share = options.limits.bytes / ranks.on_this_machine() as u64;
            options.limits.bytes = asked.max_memory.unwrap_or(share);
            if !ranks.leads() {
                mpi::check::serve(ranks, &prepared.family, options)?;
                return Ok(ExitCode::SUCCESS);
            }
        }
        let unsaved = std::sync::OnceLock::new();
        let (mut report, resumed) = watched(&prepared, || self.judge(&prepared, ranks, &unsaved))??;
        // With a last term, even a right log may be left without a leader, so it owes no progress.
        if prepared.family.program.problem == ReplicatedLog::NAME {
            let unjudged = [PROGRESS.unjudged("a check limits the terms; a run judges it")];
            report.properties.extend(PropertyReport::all(
                &[PROGRESS],
                &[],
                &unjudged,
                report.verdict,
            ));
        }
        if resumed > 0 {
            prepared.notes.push(format!("the journal gave {}", counted(resumed, "instance")));
        }
        let saved = save(&files, workbench, &report, &mut prepared.notes);
        let (network, notes) = (&self.spec.network, &prepared.notes);
        print_answer(&report, Some(notes), self.outputs.json, || {
            describe(&report, network, notes)
        })?;
        unsaved.into_inner().map_or(Ok(()), Err)?;
        saved.map(|()| exit_code(report.verdict))
    }

    /// The verdict, and how many instances came from the journal.
    fn judge(
        &self,
        PreparedCheck { family, options, .. }: &PreparedCheck,
        ranks: Option<&Ranks>,
        #[cfg_attr(not(feature = "journal"), expect(unused))] unsaved: &std::sync::OnceLock<
            crate::Error,
        >,
    ) -> crate::Result<(CheckReport, u64)> {
        if ranks.is_none() && self.journal.is_none() {
            return Ok((family.judge(options)?, 0));
        }
        #[cfg(not(feature = "journal"))]
        return Err(crate::Error::left_out("--journal", "journal"));
        #[cfg(feature = "journal")]
        let programs = [&self.spec.algorithm].into_iter().chain(&self.spec.setup.properties);
        #[cfg(feature = "journal")]
        let keeping = crate::check::Keeping {
            journal: self.journal.as_deref(),
            build: &build(programs.map(String::as_str).filter(|_| self.journal.is_some())),
            dearest: self.outputs.trace.is_some() || self.outputs.html.is_some(),
            unsaved: Some(unsaved),
        };
        #[cfg(feature = "journal")]
        match ranks {
            Some(ranks) => mpi::check::lead(ranks, family, options, keeping),
            None => family.judge_keeping(options, keeping),
        }
    }
}

/// Saves the run that `report` picks out, if that is wanted. Says so if there is none.
fn save(
    files: &RunFiles,
    workbench: &Workbench,
    report: &CheckReport,
    notes: &mut Vec<String>,
) -> anyhow::Result<()> {
    let refuting = report.counterexample.as_ref().map(|run| (&run.schedule, "a counterexample"));
    let dearest = report.costs.as_ref().and_then(|costs| costs.dearest.as_ref());
    let Some((run, what)) = refuting.or(dearest.map(|run| (run, "the run that costs most"))) else {
        let note = "no file was written: there is no counterexample and no run that costs most";
        notes.extend(files.are_wanted().then(|| note.to_owned()));
        return Ok(());
    };
    files.save(workbench, |trace| run.write_trace(&format!("{what}, found by check"), trace))
}

/// Tells this program and these `algorithms` from ones that have been edited since.
pub fn build<'a>(algorithms: impl IntoIterator<Item = &'a str>) -> String {
    let program = std::env::current_exe().and_then(|path| path.metadata()).ok();
    let files = algorithms.into_iter().filter(|name| foreign::is_file_name(name));
    #[cfg(feature = "python")]
    let files = files.map(foreign::fingerprint);
    let files: Vec<_> = files.collect();
    format!("{:?} {files:?}", program.map(|file| (file.len(), file.modified().ok())))
}

/// Does `work` while its progress is shown, and lets Ctrl-C end it as inconclusive.
fn watched<T>(check: &PreparedCheck, work: impl FnOnce() -> T) -> anyhow::Result<T> {
    // Memory can grow by gigabytes a second, so it is measured often.
    const REFRESH: Duration = Duration::from_millis(5);
    let (progress, instances) = (&*check.options.progress, check.family.len());
    let flag = check.options.progress.clone();
    wind_up_on(Signals::CtrlC, move || flag.interrupted.store(true, Relaxed))?;
    std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        let watch = move || {
            let line = ProgressLine::new();
            while done.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let resident = memory_stats::memory_stats().map_or(0, |it| it.physical_mem);
                progress.resident_bytes.store(resident as u64, Relaxed);
                line.show(|| so_far(progress, instances));
            }
        };
        std::thread::Builder::new().spawn_scoped(scope, watch).context("cannot start a thread")?;
        Ok(work())
    })
}

fn so_far(progress: &Progress, instances: u64) -> String {
    let states = counted(progress.states.load(Relaxed), "state");
    let done = figure(progress.instances.load(Relaxed) as f64);
    if instances > 1 {
        return format!("{done} of {}, {states}", counted(instances, "instance"));
    }
    let [now, before] = [0, 1].map(|level| progress.frontier[level].load(Relaxed));
    let trend = if now < before { "shrinking, so the end is near" } else { "growing" };
    format!("{states}; a frontier of {}, {trend}", figure(now as f64))
}

fn describe(report: &CheckReport, network: &str, notes: &[String]) -> String {
    let name = Program::name_of(report.algorithm, &report.layers);
    let mut text = format!("{name} on {network}\n{}", note_lines(notes));
    let properties = super::report::properties(&report.properties);
    text += &format!("\n{}\n{properties}\n", columns("  ", &measurements(report)));
    text.extend(
        report
            .counterexample
            .iter()
            .filter(|run| !run.steps.is_empty() || report.instances > 1)
            .map(|run| format!("A counterexample, with {run}\n\n")),
    );
    if !report.broken_assumptions.is_empty() {
        text += &format!("Its proof assumes {}.\n", report.broken_assumptions.join(" and "));
    }
    text + &match (&report.counterexample, &report.stopped) {
        (Some(run), _) if run.steps.is_empty() => "violated\n".to_owned(),
        (Some(run), _) => format!("violated, in {}\n", counted(run.steps.len() as u64, "step")),
        (None, Some(limit)) => {
            format!("inconclusive: {limit}; nothing explored breaks a property\n")
        }
        (None, None) => {
            let bounded = if report.left_out > 0 { " within the bounds" } else { "" };
            let left = super::report::unjudged(&report.properties).map(|it| format!(", but {it}"));
            format!("holds: on every schedule{bounded}{}\n", left.unwrap_or_default())
        }
    }
}

fn measurements(report: &CheckReport) -> Vec<Vec<String>> {
    let mut explored = vec![counted(report.instances, "instance")];
    if report.skipped > 0 {
        explored[0] += &format!(" (and {} by symmetry)", figure(report.skipped as f64));
    }
    explored.extend([counted(report.states, "state"), counted(report.transitions, "transition")]);
    let reduced = if report.reduced { " after reduction" } else { "" };
    let scope = if report.verdict == Verdict::Holds { "covered" } else { "asked" };
    let mut rows = vec![
        vec![scope.into(), coverage(&report.covered).join(", ")],
        vec![
            "explored".into(),
            format!("{}{reduced}, in {:.2} s", explored.join(", "), report.seconds),
        ],
    ];
    let (used, unused): (Vec<_>, Vec<_>) = report.reductions.iter().partition(|it| it.applied);
    let used = used.iter().map(|it| format!("{} {}", it.name, it.detail).trim_end().to_owned());
    let unused = unused.chunk_by(|a, b| a.detail == b.detail).map(|alike| {
        let names = Vec::from_iter(alike.iter().map(|it| &*it.name));
        format!("{}: {}", names.join(", "), alike[0].detail)
    });
    for (title, lines) in [("reduced by", used.collect()), ("not used", Vec::from_iter(unused))] {
        let titles = std::iter::once(title).chain(std::iter::repeat(""));
        rows.extend(titles.zip(lines).map(|(title, line)| vec![title.into(), line]));
    }
    rows.extend(report.grows.iter().map(|what| vec!["grows".into(), what.clone()]));
    if report.left_out > 0 {
        let steps = counted(report.left_out, "step");
        rows.push(vec![
            "left out".into(),
            format!("{steps}, for ctx.assume, most-sends or a full link"),
        ]);
    }
    rows.extend(report.costs.iter().map(|costs| vec!["messages".into(), span(costs.messages)]));
    rows.extend(report.bounds.iter().map(|bound| {
        let subject =
            if report.layers.is_empty() { String::new() } else { format!("{}: ", bound.of) };
        let (relation, value) = (bound.relation.describe(), figure(bound.value));
        let claim = format!("{subject}{relation} {} = {value} {}", bound.formula, bound.measure);
        let judged = if bound.met { "closest" } else { "not met" };
        vec![String::new(), format!("  {claim} ({judged}: {})", figure(bound.measured))]
    }));
    rows
}

fn span(Span { min, max }: Span) -> String {
    match (min.map(|min| figure(min as f64)), max.map(|max| figure(max as f64))) {
        (None, _) => "no run ends".to_owned(),
        (Some(min), None) => format!("{min} or more, without bound"),
        (Some(min), Some(max)) if min == max => format!("{min} on every schedule"),
        (Some(min), Some(max)) => format!("{min} to {max}"),
    }
}

fn coverage(covered: &Coverage) -> Vec<String> {
    let Coverage { varying, faults, .. } = covered;
    let flags = [
        (varying.ids, "all ids"),
        (varying.initiators, "any initiators"),
        (varying.ports, "all port numberings"),
        (varying.weights, "all orders of weights"),
        (covered.channels == Channels::Fifo, "FIFO links"),
        (covered.channels == Channels::Unordered, "unordered links"),
        (covered.early_starts == Some(true), "early starts"),
        (covered.early_starts == Some(false), "late starts"),
        (covered.any_first_state, "any first state"),
        (covered.timing == Timing::Asynchronous, "any delays"),
        (covered.timing == Timing::Bounded, "delays up to 1 and timers on time"),
        (covered.timing == Timing::Rounds, "rounds"),
        (covered.detector == Some(Detector::Perfect), "a perfect detector"),
        (covered.detector == Some(Detector::EventuallyPerfect), "an eventually perfect detector"),
        (!faults.any(), "no faults"),
    ];
    let mut parts = Vec::new();
    parts.extend((covered.networks > 1).then(|| counted(covered.networks as u64, "network")));
    parts.extend(flags.into_iter().filter(|(is_so, _)| *is_so).map(|(_, text)| text.to_owned()));
    let counts = [
        (faults.losses, "lost message"),
        (faults.duplicates, "doubled message"),
        (faults.crashes, "crashed node"),
        (faults.restarts, "restart"),
        (faults.mistakes, "false suspicion"),
    ];
    let allowed = counts.into_iter().filter(|(most, _)| *most > 0);
    parts.extend(allowed.map(|(most, what)| match most {
        Faults::FOREVER => format!("any number of {what}s"),
        _ => format!("up to {}", counted(most.into(), what)),
    }));
    parts.extend(
        covered
            .link_capacity
            .map(|most| format!("up to {} a link", counted(most.into(), "message"))),
    );
    parts.extend(covered.has_application.then(|| match covered.requests {
        Some(most) => format!("up to {} a node", counted(most.into(), "request")),
        None => "requests for ever".to_owned(),
    }));
    parts.extend(covered.params.iter().map(|(name, value)| format!("{name}={value}")));
    parts
}
