//! `jeton search`.

use super::files::Guard;
use super::output::{Outputs, ProgressLine, counted, figure, print_answer};
use super::{Exit, exit_code};
use crate::mpi::Ranks;
use crate::report::Report;
use crate::sweep::search::{Progress, SearchSpec, Searched, Team, search_with};
use crate::sweep::{every_core, show};
use crate::{Id, Verdict, Workbench};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Instant;

/// Search for the costliest run, or for one that breaks a property
#[derive(clap::Args)]
#[command(
    after_help = "It varies whichever of the ids, initiators, delays and weights the options leave open.\n\n\
    Examples:\n  jeton search chang-roberts ring:64 --for messages\n  \
    jeton search lamport complete:10 --channels unordered --trace broken.jsonl"
)]
pub struct Search {
    #[command(flatten)]
    spec: SearchSpec,
    #[command(flatten)]
    outputs: Outputs,
    /// How many threads to use [default: one for each core, or one for each rank of mpirun]
    #[arg(long, value_name = "N", help_heading = "Output")]
    threads: Option<NonZeroUsize>,
}

/// The answer for scripts. What concerns the run that was found is null without one.
#[derive(serde::Serialize)]
struct Answer<'a> {
    algorithm: &'a str,
    /// `found` for a costliest run. Never `holds`: a search does not cover every run.
    verdict: &'static str,
    #[serde(flatten)]
    progress: &'a Progress,
    seconds: f64,
    ids: Option<&'a [Id]>,
    initiators: Option<Vec<Id>>,
    command: Option<&'a str>,
    shrunk_from: Option<u64>,
    run: Option<&'a Report>,
    counterexample: Option<&'a crate::check::Counterexample>,
    notes: &'a [String],
}

impl Search {
    pub fn execute(self, workbench: &Workbench, ranks: Option<&Ranks>) -> Exit {
        let threads =
            self.threads.or(ranks.and(Some(NonZeroUsize::MIN))).unwrap_or_else(every_core);
        let properties = self.spec.options.properties();
        let team = ranks.map(|ranks| ranks as &dyn Team);
        ranks.inspect(|ranks| super::ranks::mind_binding(ranks, threads.get()));
        if ranks.is_some_and(|ranks| !ranks.leads()) {
            let workbench = &workbench.with_properties(properties)?;
            search_with(team, workbench, &self.spec, threads, &mut |_| {})?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut guard =
            Guard::new([&*self.spec.algorithm], [&self.spec.network]).reading(properties);
        let files = self.outputs.claim(&mut guard)?;
        let workbench = &workbench.with_properties(properties)?;
        let (line, started) = (ProgressLine::new(), Instant::now());
        let searched = search_with(team, workbench, &self.spec, threads, &mut |progress| {
            let best = progress.greatest.map(|cost| format!(", greatest {}", figure(cost)));
            line.show(|| counted(progress.tries, "run") + &best.unwrap_or_default())
        })?;
        drop(line);
        let (found, seconds) = (searched.found.as_ref(), started.elapsed().as_secs_f64());
        let verdict = found.map_or(Verdict::Inconclusive, |found| found.report.verdict);
        let saved = found
            .map_or(Ok(()), |found| files.save(workbench, |trace| found.record(workbench, trace)));
        let scenario = found.map(|found| &*found.system.scenario);
        let answer = Answer {
            algorithm: &self.spec.algorithm,
            verdict: match verdict {
                Verdict::Holds => "found",
                Verdict::Violated => "violated",
                Verdict::Inconclusive | Verdict::Unjudged => "inconclusive",
            },
            progress: &searched.progress,
            seconds,
            ids: scenario.map(|scenario| &scenario.ids[..]),
            initiators: scenario.map(|scenario| {
                scenario.initiators.iter().map(|&node| scenario.ids[node as usize]).collect()
            }),
            command: found.and_then(|found| found.command.as_deref()),
            shrunk_from: found.and_then(|found| found.shrunk_from),
            run: found.map(|found| &found.report),
            counterexample: found.and_then(|found| found.counterexample.as_ref()),
            notes: &searched.notes,
        };
        print_answer(&answer, None, self.outputs.json, || self.describe(&searched, seconds))?;
        saved?;
        Ok(exit_code(verdict))
    }

    fn describe(&self, Searched { progress, found, notes }: &Searched, seconds: f64) -> String {
        let mut work = format!("{} in {seconds:.1} s", counted(progress.tries, "run"));
        if progress.unfinished > 0 {
            work += &format!(", of which {} met a limit", figure(progress.unfinished as f64));
        }
        let Some(found) = found else {
            return format!("inconclusive: nothing found after {work}; that proves nothing\n");
        };
        let (report, scenario) = (&found.report, &found.system.scenario);
        let mut text = super::report::describe(report, scenario, &self.spec.network, notes);
        text.extend(
            found.counterexample.iter().map(|run| format!("\nA counterexample, with {run}\n")),
        );
        text += &match (report.verdict, progress.greatest) {
            (Verdict::Holds, Some(greatest)) => {
                let first = progress.first.map(|cost| format!(", up from {}", figure(cost)));
                let (what, first) = (show::title(&progress.goal), first.unwrap_or_default());
                format!("\n{what}: {}{first}, the most of {work}\n", figure(greatest))
            }
            _ => {
                let from = found.shrunk_from.map(|events| counted(events, "event"));
                let shrunk = from.map(|events| format!(", and shrunk from {events}"));
                format!("\nFound after {work}{}.\n", shrunk.unwrap_or_default())
            }
        };
        text + &match (&found.command, &self.outputs.trace) {
            (Some(command), _) => format!("Repeat it with:\n  {command}\n"),
            (None, Some(trace)) => format!("Repeat it with:\n  jeton replay {}\n", trace.display()),
            (None, None) => "Keep it with --trace FILE, or watch it with --html FILE.\n".to_owned(),
        }
    }
}
