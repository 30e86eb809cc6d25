//! A sweep as a numbered list of independent jobs.

use crate::networks::{Named, networks};
use crate::spec::MAX_ROWS;
use crate::{SweepSpec, Tally};
use indexmap::IndexSet;
use jeton_core::network::Shape;
use jeton_core::{Error, Knows, Network, Program, Result, System, refuse};
use jeton_sim::{Delay, Options, Watchers};
use jeton_workbench::{DrawWeights, Ids, RunSpec, Setup, Workbench, parse_words};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// A job covers about so many nodes and links in all, which takes a few milliseconds.
const JOB_SIZE: u64 = 1 << 16;
/// The most jobs in a row: few enough for a small journal, and enough to keep many cores busy.
const MAX_JOBS_PER_ROW: u64 = 1024;
/// A network with fewer ports is copied for each job, so that cores share no reference count.
const COPIED_PORTS: u64 = 1 << 14;

/// The jobs of a sweep. They depend on its [`SweepSpec`] alone, so every process that makes the
/// plan numbers them alike.
pub struct Plan<'a> {
    workbench: &'a Workbench,
    pub(crate) spec: SweepSpec,
    pub(crate) cells: Vec<Cell>,
    pub(crate) notes: IndexSet<String>,
}

/// The runs of one row.
pub(crate) struct Cell {
    /// What follows `jeton run`, but for the seed.
    words: Vec<String>,
    pub run: RunSpec,
    pub program: Program,
    pub family: Option<&'static str>,
    pub varied: Vec<(String, String)>,
    pub source: Arc<Source>,
    /// The source's network, fitted to the algorithm unless each run draws its own ports.
    network: Arc<Network>,
    /// The size and shape of the network as the algorithm uses it.
    pub fitted: (usize, u64, Shape),
    pub all_start: bool,
    pub jobs: Range<usize>,
    pub runs_per_job: u64,
}

/// A network that rows share.
pub(crate) struct Source {
    pub network: Arc<Network>,
    pub own_ids: Ids,
    pub generated: bool,
}

type Sources = HashMap<(String, bool, Option<String>, bool, bool), Arc<Source>>;

impl<'a> Plan<'a> {
    /// Reads the networks and sets up a run of every row, so that bad input is refused at once.
    pub fn new(workbench: &'a Workbench, spec: &SweepSpec) -> Result<Self> {
        let (algorithms, networks) = (spec.algorithm_names(), networks(spec)?);
        let counts = spec.vary.iter().map(|varied| varied.values.len());
        match counts.fold(algorithms.len() * networks.len(), usize::saturating_mul) {
            0 => refuse!("name an algorithm from `jeton list`"),
            1..=MAX_ROWS => {}
            rows => refuse!("a sweep has at most {MAX_ROWS} rows, and this one would have {rows}"),
        }
        let (cells, notes) = Default::default();
        let mut plan = Self { workbench, spec: spec.clone(), cells, notes };
        let (settings, mut sources) = (settings(spec)?, Sources::new());
        // The largest size first, so that one that cannot fit is refused before the others are built.
        let largest = networks.last().filter(|network| network.family.is_some());
        let build = |largest| plan.cell(algorithms[0], largest, &settings[0], &mut sources);
        let mut early = largest.map(build).transpose()?;
        for algorithm in algorithms {
            for varied in &settings {
                for (index, network) in networks.iter().enumerate() {
                    let mut cell = match early.take_if(|_| index + 1 == networks.len()) {
                        Some(cell) => cell,
                        None => plan.cell(algorithm, network, varied, &mut sources)?,
                    };
                    cell.jobs = plan.jobs()..plan.jobs() + cell.jobs.len();
                    plan.cells.push(cell);
                }
            }
        }
        Ok(plan)
    }

    /// One row, with its jobs numbered from 0.
    fn cell(
        &mut self,
        algorithm: &str,
        Named { family, name }: &Named,
        varied: &[(String, String)],
        sources: &mut Sources,
    ) -> Result<Cell> {
        let mut options = self.spec.options.clone();
        varied.iter().for_each(|(name, value)| options.set(name, value));
        let subject = || [algorithm.to_owned(), name.clone()].into_iter();
        let run: RunSpec = parse_words(subject().chain(options.words()))?;
        let program = self.workbench.program_for(algorithm, &run.setup)?;
        let source = self.source(&run, &program, sources)?;
        let first = run.setup.scenario_on(&program, &source.network, &source.own_ids);
        let keeps_ports = first.as_ref().is_ok_and(|it| Arc::ptr_eq(&it.network, &source.network));
        let first = first.and_then(|scenario| System::new(&program, scenario));
        let scenario = first.map_err(|cause| Error(format!("{name}: {cause}")))?.scenario;
        run.options.for_scenario(&scenario, 0)?.faults.check(&scenario)?;
        let (nodes, links) = (scenario.nodes(), scenario.network.links());
        let rounds = 1 + u64::from(scenario.requests.unwrap_or(0));
        let size = (nodes as u64 + links).saturating_mul(rounds);
        let runs_per_job = JOB_SIZE.div_ceil(size).max(self.spec.runs.div_ceil(MAX_JOBS_PER_ROW));
        Ok(Cell {
            words: subject().chain(options.without("seed").words()).collect(),
            family: *family,
            varied: varied.to_vec(),
            fitted: (nodes, links, scenario.network.shape),
            all_start: scenario.initiators.len() == nodes,
            jobs: 0..self.spec.runs.div_ceil(runs_per_job) as usize,
            runs_per_job,
            network: if keeps_ports { &scenario.network } else { &source.network }.clone(),
            run,
            program,
            source,
        })
    }

    fn source(
        &mut self,
        run: &RunSpec,
        program: &Program,
        sources: &mut Sources,
    ) -> Result<Arc<Source>> {
        let (setup, name, weighs) = (&run.setup, &run.network, weights_matter(run, program));
        let is_equal = setup.draw_weights == DrawWeights::Equal;
        let key = (name.clone(), weighs, setup.weight.clone(), setup.largest_component, is_equal);
        if let Some(source) = sources.get(&key) {
            return Ok(source.clone());
        }
        let mut loaded = setup.load(program, name, weighs)?;
        self.notes.extend(loaded.notes.iter().map(|note| format!("{name}: {note}")));
        let (own_ids, generated) = (Ids::take(&mut loaded), loaded.generated);
        let source = Arc::new(Source { network: Arc::new(loaded.network), own_ids, generated });
        Ok(sources.entry(key).or_insert(source).clone())
    }

    /// How many jobs there are. They are numbered from 0, row by row.
    pub fn jobs(&self) -> usize {
        self.cells.last().map_or(0, |cell| cell.jobs.end)
    }

    /// How many runs there are in all.
    pub fn runs(&self) -> u64 {
        self.cells.len() as u64 * self.spec.runs
    }

    /// The row of `job`, and the numbers of its runs there.
    pub(crate) fn locate(&self, job: usize) -> (usize, Range<u64>) {
        let row = self.cells.partition_point(|cell| cell.jobs.end <= job);
        let cell = &self.cells[row];
        let first = (job - cell.jobs.start) as u64 * cell.runs_per_job;
        (row, first..self.spec.runs.min(first + cell.runs_per_job))
    }

    /// Makes and judges the runs of `job`, which must be below [`Plan::jobs`].
    pub fn run_job(&self, job: usize) -> Result<Tally> {
        let (row, runs) = self.locate(job);
        let cell = &self.cells[row];
        let (mut setup, mut tally) = (cell.run.setup.clone(), Tally::default());
        let mut network = cell.network.clone();
        if network.slots() < COPIED_PORTS {
            network = Arc::new(Network::clone(&network));
        }
        let mut last = None;
        for run in runs {
            setup.seed = cell.seed(run);
            let prepared = cell.prepare(&setup, &network, last.take());
            let judged = prepared.and_then(|(system, options)| {
                let run = self.workbench.simulate(&system, &options, Watchers::default())?;
                tally.add(last.insert(system), &run, setup.seed)
            });
            judged.map_err(|cause| Error(format!("{}: {cause}", cell.command(setup.seed))))?;
        }
        cell.program.audit()?;
        Ok(tally)
    }
}

impl Cell {
    /// Rows share their seeds, so algorithms meet the same cases. Sweeps with other seeds do not.
    pub fn seed(&self, run: u64) -> u64 {
        self.run.setup.seed.rotate_left(32).wrapping_add(run)
    }

    /// The command that repeats the run with this `seed`.
    pub fn command(&self, seed: u64) -> String {
        format!("jeton run {} --seed {seed}", shell_words::join(&self.words))
    }

    /// The run of `setup`, which may share much with the `last` one.
    fn prepare(
        &self,
        setup: &Setup,
        network: &Arc<Network>,
        last: Option<System>,
    ) -> Result<(System, Options)> {
        let weighs = weights_matter(&self.run, &self.program);
        let has_random_links = matches!(self.source.network.shape, Shape::Tree | Shape::Unknown);
        let scenario = if self.source.generated && (weighs || has_random_links) {
            setup.scenario(&self.program, setup.load(&self.program, &self.run.network, weighs)?)?
        } else {
            setup.scenario_on(&self.program, network, &self.source.own_ids)?
        };
        let system = match last {
            Some(last) => last.on(scenario)?,
            None => System::new(&self.program, scenario)?,
        };
        let options = self.run.options.for_scenario(&system.scenario, setup.seed)?;
        Ok((system, options))
    }
}

fn weights_matter(run: &RunSpec, program: &Program) -> bool {
    run.options.delay == Delay::Weight || program.needs.knows.contains(Knows::WEIGHTS)
}

/// Every combination of the varied values.
fn settings(spec: &SweepSpec) -> Result<Vec<Vec<(String, String)>>> {
    let mut settings = vec![Vec::new()];
    for (index, varied) in spec.vary.iter().enumerate() {
        let name = &varied.name;
        let is_repeated = spec.vary[..index].iter().any(|earlier| earlier.name == *name);
        if is_repeated || name != "with" && spec.options.has(name) {
            refuse!("--vary {name}: {name} is given twice");
        }
        let extend = |setting: Vec<(String, String)>| {
            let with =
                move |value: &String| [&setting[..], &[(name.clone(), value.clone())]].concat();
            varied.values.iter().map(with)
        };
        settings = settings.into_iter().flat_map(extend).collect();
    }
    Ok(settings)
}
