//! `jeton sweep`.

use super::check::build;
use super::files::{Guard, Output};
use super::output::{ProgressLine, columns, eprint, note_lines, print_answer};
use super::{Exit, exit_code};
use crate::mpi::{self, Ranks};
use crate::sweep::show::{self, Plot, Table, figure};
use crate::sweep::{Journal, Merger, Plan, Results, Row, SweepSpec, Tally, every_core, on_threads};
use crate::{Error, Workbench};
use anyhow::{Result, ensure};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// Measure cost over many runs, as the network grows or an option varies
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    jeton sweep chang-roberts,franklin ring --sizes 8..1024 --plot rings.svg\n  \
    jeton sweep lamport,naimi-trehel complete:16 --vary load=0.1,1,10 --html locks.html")]
pub struct Sweep {
    #[command(flatten)]
    spec: SweepSpec,
    #[command(flatten)]
    outputs: Outputs,
    /// How many threads to use; the results are the same [default: one for each core, or one
    /// for each rank of mpirun]
    #[arg(long, value_name = "N", help_heading = "Output")]
    threads: Option<NonZeroUsize>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output", about = None, long_about = None)]
struct Outputs {
    /// Print one JSON object and nothing else
    #[arg(long)]
    json: bool,
    /// Write the rows to a CSV file, as they finish
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Plot the first measure beside its formulas
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Write a report with a plot and a table for each measure
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// What to show: messages, time, a kind of message, a layer, or a number that run reports, such
    /// as waiting_time_mean [default: messages,time]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    measure: Vec<String>,
    /// What to plot against: nodes, links or a varied option
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
    /// Keep finished work in this file, and resume from it [default: beside the first output file,
    /// until the sweep ends]
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
}

/// Where a sweep is saved.
struct Files {
    csv: Option<Output>,
    plot: Option<Output>,
    html: Option<Output>,
    journal: Option<PathBuf>,
}

impl Sweep {
    pub fn execute(self, workbench: &Workbench, ranks: Option<&Ranks>) -> Exit {
        let Self { spec, outputs, threads } = self;
        let workbench = &workbench.with_properties(spec.options.properties())?;
        let threads = threads.or(ranks.and(Some(NonZeroUsize::MIN))).unwrap_or_else(every_core);
        ranks.inspect(|ranks| super::ranks::mind_binding(ranks, threads.get()));
        if let Some(ranks) = ranks.filter(|ranks| !ranks.leads()) {
            mpi::sweep::serve(ranks, &Plan::new(workbench, &spec)?, threads)?;
            return Ok(ExitCode::SUCCESS);
        }
        let files = outputs.claim(&spec)?;
        let plan = Plan::new(workbench, &spec)?;
        let started = Instant::now();
        let mut coordinator = Coordinator::new(&plan, &spec, &files)?;
        let jobs = coordinator.merger.missing();
        let receive = |done| coordinator.receive(done);
        let gathered = match ranks {
            Some(ranks) => mpi::sweep::lead(ranks, &plan, threads, &jobs, receive),
            None => on_threads(&jobs, threads, |job| plan.run_job(job), receive),
        };
        let Coordinator { merger, journal, resumed, line, .. } = coordinator;
        drop(line);
        let (results, seconds) = (merger.results(), started.elapsed().as_secs_f64());
        let written = gathered.and_then(|()| outputs.write(&files, &results, resumed, seconds));
        let is_spent = written.is_ok() || merger.runs() == 0;
        if let Some(journal) = journal.filter(|_| is_spent && outputs.journal.is_none()) {
            journal.remove()?;
        }
        written.map(|()| exit_code(results.verdict))
    }
}

/// What is done with each finished job, wherever it ran.
struct Coordinator<'a> {
    plan: &'a Plan<'a>,
    merger: Merger<'a>,
    journal: Option<Journal<'a>>,
    /// The runs that the journal held already.
    resumed: u64,
    csv: Option<&'a Output>,
    has_unsaved_rows: bool,
    next_save: Instant,
    line: ProgressLine,
}

impl<'a> Coordinator<'a> {
    fn new(plan: &'a Plan, spec: &SweepSpec, files: &'a Files) -> Result<Self> {
        let mut merger = Merger::new(plan);
        let open = |path| Journal::open(path, plan, &build(spec.programs()), &mut merger);
        let journal = files.journal.as_deref().map(open);
        Ok(Self {
            plan,
            journal: journal.transpose()?,
            resumed: merger.runs(),
            merger,
            csv: files.csv.as_ref().filter(|csv| csv.is_file()),
            has_unsaved_rows: false,
            next_save: Instant::now(),
            line: ProgressLine::new(),
        })
    }

    fn receive(&mut self, done: Option<(usize, crate::Result<Tally>)>) -> Result<()> {
        if let Some((job, tally)) = done {
            let tally = tally?;
            if let Some(Err(cause)) = self.journal.as_mut().map(|it| it.record(job, &tally)) {
                eprint(&format!("note: {cause}; the sweep goes on without it\n"));
                self.journal = None;
            }
            self.has_unsaved_rows |= self.merger.add(job, tally);
        }
        let now = Instant::now();
        if let Some(csv) = self.csv.filter(|_| self.has_unsaved_rows && now >= self.next_save) {
            // If this fails, so will the last write, which says why.
            csv.write(|file| show::csv(&self.merger.results(), file)).ok();
            // The file is rewritten whole, so a long one is saved less often.
            self.next_save = now + Duration::from_millis(100).max(20 * now.elapsed());
            self.has_unsaved_rows = false;
        }
        let (done, all) = (self.merger.runs() as f64, self.plan.runs() as f64);
        self.line.show(|| format!("{} of {} runs", figure(done), figure(all)));
        Ok(())
    }
}

impl Outputs {
    /// Refuses before the work what would fail after it.
    fn claim(&self, spec: &SweepSpec) -> Result<Files> {
        self.check(spec)?;
        let mut guard = Guard::new(spec.programs(), &spec.networks);
        let [csv, plot, html] = [&self.csv, &self.plot, &self.html].map(|it| guard.claim_if(it));
        let (csv, plot, html) = (csv?, plot?, html?);
        let first = [&csv, &plot, &html].into_iter().flatten().find(|output| output.is_file());
        let beside = first.map(|output| output.path().with_added_extension("journal"));
        let journal = self.journal.clone().or(beside);
        guard.claim_journal(journal.as_deref())?;
        Ok(Files { csv, plot, html, journal })
    }

    fn check(&self, spec: &SweepSpec) -> Result<()> {
        if let Some(ending) = self.plot.as_deref().and_then(Path::extension) {
            ensure!(ending.eq_ignore_ascii_case("svg"), "--plot writes SVG; name a .svg file");
        }
        let is_number = |value: &String| value.parse::<f64>().is_ok();
        let numbers = spec.vary.iter().filter(|varied| varied.values.iter().all(is_number));
        let axes: Vec<&str> =
            ["nodes", "links"].into_iter().chain(numbers.map(|varied| &*varied.name)).collect();
        match self.against.as_deref().filter(|axis| !axes.contains(axis)) {
            Some(axis) => Err(Error::unknown("numeric axis", axis, axes).into()),
            None => Ok(()),
        }
    }

    fn write(&self, files: &Files, results: &Results, resumed: u64, seconds: f64) -> Result<()> {
        #[derive(serde::Serialize)]
        struct Timed<'a> {
            #[serde(flatten)]
            results: &'a Results,
            resumed: u64,
            seconds: f64,
        }
        // Only the runs can tell which measures exist. A wrong name must not cost their results.
        let is_measured = results.rows.iter().any(|row| row.messages.is_some());
        let named = self.measure.iter().filter(|_| is_measured);
        let unknown = named.map(|name| results.check_measure(name)).find_map(Result::err);
        let is_usual = self.measure.is_empty() || unknown.is_some();
        let measures = if is_usual { &results.usual_measures() } else { &self.measure };
        let axis = self.against.as_deref().unwrap_or(results.usual_axis());
        let plot = || Plot::of(results, &measures[0], axis).svg();
        let saved = [
            files.csv.as_ref().map(|csv| csv.write(|file| show::csv(results, file))),
            files.plot.as_ref().map(|file| file.write_text(&plot())),
            files.html.as_ref().map(|file| file.write_text(&show::html(results, measures, axis))),
        ];
        let text = || describe(results, measures, resumed);
        print_answer(&Timed { results, resumed, seconds }, None, self.json, text)?;
        saved.into_iter().flatten().collect::<Result<()>>()?;
        unknown.map_or(Ok(()), |error| Err(error.into()))
    }
}

fn describe(results: &Results, measures: &[String], resumed: u64) -> String {
    let mut text = note_lines(&results.notes);
    if resumed > 0 {
        text += &format!("note: {} runs come from the journal\n", figure(resumed as f64));
    }
    for measure in measures {
        text += &format!("{}\n{}", show::title(measure), aligned(Table::of(results, measure)));
        let growth = results.growth_of(measure);
        text.extend(growth.iter().map(|growth| format!("  {}\n", show::describe_growth(growth))));
        text += "\n";
    }
    for (verdict, failure) in results.rows.iter().flat_map(Row::failures) {
        text += &format!("{verdict}: {}\n  {}\n", failure.cause, failure.command);
    }
    text + &show::verdict(results) + "\n"
}

/// `table` with its numbers set to the right.
fn aligned(Table { header, words, mut rows }: Table) -> String {
    rows.insert(0, header);
    for column in words..rows[0].len() {
        let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        rows.iter_mut().for_each(|row| row[column] = format!("{:>width$}", row[column]));
    }
    columns("  ", &rows)
}
