//! The worst run that a search met, made as plain as it can be.

use super::case::Case;
use super::climber::{Breach, Round, Scored, Terrain, cost};
use jeton_check::Counterexample;
use jeton_core::report::{Conditions, Finish, Report, Run};
use jeton_core::trace::{Disconnection, Header, Recorder};
use jeton_core::{Move, Result, Schedule, System};
use jeton_sim::Watchers;
use jeton_workbench::{Prepared, Workbench};
use std::io::Write;

/// A longer counterexample is not shrunk, since its moves would fill the memory.
const MAX_SHRUNK_EVENTS: u64 = 1_000_000;

/// Nobody reads a longer story; a page shows it better.
const MAX_TOLD_MOVES: usize = 200;

/// One run.
pub struct Found {
    /// What ran, with the ids and initiators that were found.
    pub system: System,
    /// Its judgement.
    pub report: Report,
    /// The `jeton run` command that repeats it, unless only a trace can hold its schedule.
    pub command: Option<String>,
    /// How many events the counterexample had before it was shrunk.
    pub shrunk_from: Option<u64>,
    /// The violation step by step, unless it is long or needs the simulator's timing.
    pub counterexample: Option<Counterexample>,
    conditions: Conditions,
    finish: Finish,
    course: Course,
}

enum Course {
    Simulated(Box<Prepared>),
    Moves(Vec<Move>),
}

impl Found {
    fn new(system: System, run: Run, course: Course) -> Result<Self> {
        Ok(Self {
            report: Report::new(&system, &run)?,
            command: None,
            shrunk_from: None,
            counterexample: None,
            conditions: run.conditions,
            finish: run.finish,
            course,
            system,
        })
    }

    pub(super) fn simulated(terrain: &Terrain, case: &Case) -> Result<Self> {
        let (prepared, system) = (terrain.space.prepare(case)?, terrain.space.system(case)?);
        let run =
            terrain.workbench.simulate(&prepared.system, &prepared.options, Watchers::default())?;
        let found = Self::new(system, run, Course::Simulated(Box::new(prepared)))?;
        Ok(Self { command: terrain.space.command(case), ..found })
    }

    /// `best` with every change undone that its `measure` does not need.
    pub(super) fn costliest(terrain: &Terrain, measure: &str, mut best: Scored) -> Result<Self> {
        for simplify in terrain.space.simplifications() {
            let case = simplify(&best.case, terrain.space.first_case());
            let run = terrain.attempt(&case, &mut Round::default())?;
            if let Some(cost) = run.map(|run| cost(measure, &run)).filter(|&cost| cost >= best.cost)
            {
                best = Scored { case, cost };
            }
        }
        Self::simulated(terrain, &best.case)
    }

    pub(super) fn shrunk(terrain: &Terrain, breach: Breach) -> Result<Self> {
        let Breach { case, walk, events, .. } = breach;
        let scope = walk.as_ref().map(|walk| walk.scope);
        let whole = match walk {
            Some(walk) => Self::walked(walk)?,
            None => Self::simulated(terrain, &case)?,
        };
        let broken = whole.report.properties.iter().find(|property| property.detail.is_some());
        let Some(broken) = broken.filter(|_| events <= MAX_SHRUNK_EVENTS) else { return Ok(whole) };
        let mut moves = Vec::new();
        whole.follow(terrain.workbench, &mut |step, _| {
            moves.push(step.clone());
            Ok(())
        })?;
        let early_starts = whole.system.program.needs.early_starts;
        let untimed =
            Conditions { early_starts, faults: whole.conditions.faults, ..Conditions::default() };
        let mut long = Schedule::new(&whole.system, untimed, moves);
        long.scope.faults = terrain.space.first.options.faults.budget();
        long.scope = scope.filter(|it| it.faults.any()).unwrap_or(long.scope);
        let Some(short) = long.shrunk(&broken.name, 0, &|| true) else { return Ok(whole) };
        let violation = short.violations()?.into_iter().find(|it| it.property == broken.name);
        let told = violation.filter(|_| short.moves.len() <= MAX_TOLD_MOVES);
        let counterexample = told.map(|it| Counterexample::new(short.clone(), &it)).transpose()?;
        Ok(match short.moves.len() < long.moves.len() {
            true => Self { shrunk_from: Some(events), counterexample, ..Self::walked(short)? },
            false => Self { counterexample, ..whole },
        })
    }

    fn walked(walk: Schedule) -> Result<Self> {
        Self::new(walk.system.clone(), walk.run()?, Course::Moves(walk.moves))
    }

    /// Shows `visit` each move, with its time if the run is timed.
    pub fn follow(
        &self,
        workbench: &Workbench,
        visit: &mut dyn FnMut(&Move, Option<f64>) -> Result<()>,
    ) -> Result<()> {
        match &self.course {
            Course::Moves(moves) => moves.iter().try_for_each(|step| visit(step, None)),
            Course::Simulated(prepared) => {
                let mut options = prepared.options.clone();
                // Watching is slower, and must end where the run did.
                options.limits.seconds = f64::INFINITY;
                if let Finish::Stopped(_) = self.finish {
                    options.limits.events = Some(self.report.events);
                }
                let moves = &mut |step: &Move, time| visit(step, Some(time));
                let watchers = Watchers { moves: Some(moves), progress: None };
                workbench.simulate(&prepared.system, &options, watchers).map(drop)
            }
        }
    }

    /// Writes its trace.
    pub fn record(&self, workbench: &Workbench, output: &mut dyn Write) -> Result<()> {
        let mut header = Header::new(&self.system, self.conditions, "found by a search");
        if let Course::Simulated(prepared) = &self.course {
            header.disconnections = Disconnection::all(&prepared.options.faults);
        }
        let mut recorder = Recorder::new(&self.system, &header, output)?;
        self.follow(workbench, &mut |step, time| recorder.record(step, time))?;
        recorder.end(self.finish.clone()).map(drop)
    }
}
