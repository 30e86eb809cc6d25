//! The search for bad cases, at sizes where no check can cover them all.
//!
//! A fixed number of climbers work in rounds of fixed effort, each with its own seeded generator,
//! so the threads decide only how soon a round ends.

mod adversary;
mod case;
mod climber;
mod found;
mod partitions;
mod team;

pub use found::Found;
pub use team::Team;

use crate::{TypedOptions, on_threads};
use adversary::Strategy;
use case::Space;
use climber::{Breach, Round, Scored, Terrain, cost};
use jeton_core::report::Run;
use jeton_core::{Error, Result, Rng, Scope, refuse};
use jeton_workbench::{FaultLimits, Workbench, parse_words};
use serde::{Serialize, de::DeserializeOwned};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

/// The share of its cost that each climber may give up in one step.
const SLACKS: [f64; 8] = [0.0, 0.0, 0.0, 0.002, 0.005, 0.01, 0.03, 0.1];
/// How each climber seeks a violation; `None` is in the simulator.
const STRATEGIES: [Option<Strategy>; 8] = {
    let (hold, sample) = (Some(Strategy::HoldBack), Some(Strategy::PartialOrder));
    let split = Some(Strategy::Partitions);
    [None, hold, sample, split, split, hold, sample, split]
};
/// A climb ends after so many rounds and tries with no gain, unless its gains took longer.
const PATIENT_ROUNDS: u64 = 40;
const PATIENT_TRIES: u64 = 300_000;
/// After a violation, the search goes on for so many rounds in the hope of a shorter one.
const ROUNDS_FOR_A_SHORTER: u64 = 4;
/// It goes on while one of more events than this still gets shorter, since shrinking only leaves
/// moves out, and cannot straighten a run that takes a long way round.
const SHORT_ENOUGH: u64 = 60;
/// With `--tries`, all that takes at most one in so many of them.
const SHARE_FOR_A_SHORTER: u64 = 10;
const VIOLATION: &str = "violation";

/// What `jeton search` takes. It parses from the same words: `"franklin ring:64".parse()`.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
#[command(mut_arg("max_seconds", |limit| limit.default_value(DEFAULT_SECONDS).help("Stop searching after so many seconds")))]
#[command(mut_arg("delay", |delay| delay.hide_default_value(true)))]
pub struct SearchSpec {
    /// An algorithm from `jeton list`
    pub algorithm: String,
    /// A file, or a network such as ring:64
    pub network: String,
    /// What to seek: a violation, or the most messages, time or other measure of a sweep [default:
    /// violation if the algorithm is wrong, has its own properties, or meets faults or a broken
    /// assumption, else messages]
    #[arg(long = "for", value_name = "GOAL")]
    pub goal: Option<String>,
    /// Stop after about so many runs instead, which makes the result repeatable
    #[arg(long, value_name = "N")]
    pub tries: Option<u64>,
    /// The faults that the search may choose, as a check would.
    #[command(flatten, next_help_heading = "Faults to choose")]
    pub faults: FaultLimits,
    /// What is given here is held fixed.
    #[command(flatten)]
    pub options: TypedOptions,
}

const DEFAULT_SECONDS: &str = "5";

impl std::str::FromStr for SearchSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse_words(text.split_whitespace())
    }
}

/// How a search stands.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Progress {
    /// What it seeks.
    pub goal: String,
    /// The runs made.
    pub tries: u64,
    /// Those that met a limit.
    pub unfinished: u64,
    /// The cost of the run that `jeton run` makes, if a cost is sought.
    pub first: Option<f64>,
    /// The greatest so far.
    pub greatest: Option<f64>,
}

/// What a search ends with.
pub struct Searched {
    /// How far it came.
    pub progress: Progress,
    /// A run that breaks a property, or else the costliest, if a cost was sought.
    pub found: Option<Found>,
    /// What the user should know about the network, a line each.
    pub notes: Vec<String>,
}

/// Searches as `spec` says, and tells `watch` how it stands after each round.
pub fn search(
    workbench: &Workbench,
    spec: &SearchSpec,
    threads: NonZeroUsize,
    watch: &mut dyn FnMut(&Progress),
) -> Result<Searched> {
    search_with(None, workbench, spec, threads, watch)
}

/// The same as one member of a `team`, of which only the first gets the run that was found.
pub fn search_with(
    team: Option<&dyn Team>,
    workbench: &Workbench,
    spec: &SearchSpec,
    threads: NonZeroUsize,
    watch: &mut dyn FnMut(&Progress),
) -> Result<Searched> {
    let mut options = spec.options.clone();
    if !options.has("max-seconds") && spec.tries.is_none() {
        options.set("max-seconds", DEFAULT_SECONDS);
    }
    let words = [spec.algorithm.clone(), spec.network.clone()].into_iter().chain(options.words());
    let mut space = Space::new(workbench, parse_words(words)?, options, spec.faults.crashes > 0)?;
    let scope = scope(spec, &mut space)?;
    // A year is as good as for ever, and cannot overflow the clock.
    let deadline = Instant::now() + Duration::from_secs_f64(space.run.options.max_seconds.min(3e7));
    let mut terrain = Terrain {
        workbench,
        space: &space,
        deadline,
        scope,
        usual_events: 0,
        most_tries: 0,
        to_beat: None,
    };
    let mut opening = Round::default();
    let first = terrain.attempt(&space.first_case(), &mut opening)?;
    let breach_events = opening.breach.as_ref().map(|breach| breach.events);
    terrain.usual_events = first.as_ref().map(|run| run.events).or(breach_events).unwrap_or(0);
    let goal = goal(spec, &space, scope, first.as_ref())?;
    let measure = Some(goal.clone()).filter(|goal| goal != VIOLATION);
    let first = measure.as_ref().zip(first).map(|(measure, run)| cost(measure, &run));
    let progress = Progress { goal, first, greatest: first, ..Progress::default() };
    let work = (format!("{spec:?} {progress:?}"), &space.first.system.scenario, breach_events);
    let work = BuildHasherDefault::<DefaultHasher>::new().hash_one((work, terrain.usual_events));
    let owners = team.map_or(Ok(vec![0]), |team| team::threads(team, threads.get(), work))?;
    let mut search = Search {
        terrain,
        threads,
        team,
        climbers: owners.len().next_multiple_of(SLACKS.len()),
        owners,
        tries: spec.tries,
        progress,
        rounds: 0,
        is_late: false,
        breach: None,
        finder: None,
        watch,
    };
    search.note(opening, None);
    let best = measure.as_ref().map(|measure| search.climb(measure)).transpose()?.flatten();
    if measure.is_none() || search.breach.is_some() {
        search.hunt()?;
    }
    space.first.system.program.audit()?;
    if search.member() > 0 {
        return Ok(Searched { progress: search.progress, found: None, notes: Vec::new() });
    }
    let found = match (search.take_breach()?, measure.zip(best)) {
        (Some(breach), _) => Some(Found::shrunk(&search.terrain, breach)?),
        (None, Some((measure, best))) => Some(Found::costliest(&search.terrain, &measure, best)?),
        (None, None) => None,
    };
    Ok(Searched { progress: search.progress, found, notes: space.first.notes.clone() })
}

/// The runs that the adversary may make.
fn scope(spec: &SearchSpec, space: &mut Space) -> Result<Scope> {
    let (system, plan) = (&mut space.first.system, &space.first.options.faults);
    let faults = spec.faults.for_program(&system.program)?;
    faults.check(&system.scenario)?;
    if spec.faults.any() && (plan.any() || spec.goal.as_ref().is_some_and(|goal| goal != VIOLATION))
    {
        refuse!(
            "a search that chooses its faults seeks a violation, and takes no fault of a run such as --crash"
        );
    }
    if faults.any() {
        let mut scenario = jeton_core::Scenario::clone(&system.scenario);
        scenario.selection.fault_free =
            system.program.entry.fault_free.iter().map(|&it| it.to_owned()).collect();
        *system = system.on(scenario)?;
    }
    Ok(Scope { faults, early_starts: system.program.needs.early_starts, ..Scope::default() })
}

fn goal(spec: &SearchSpec, space: &Space, scope: Scope, first: Option<&Run>) -> Result<String> {
    let Some(goal) = &spec.goal else {
        let (system, conditions) = (&space.first.system, space.first.options.conditions());
        let broken =
            jeton_core::report::broken_assumptions(&system.program, &system.scenario, conditions);
        let is_wrong = system.program.entries().any(|entry| entry.fault.is_some());
        let is_suspect = is_wrong
            || !broken.is_empty()
            || conditions.faults
            || scope.faults.any()
            || system.program.has_formulas;
        return Ok(if is_suspect { VIOLATION } else { "messages" }.into());
    };
    let mut known = vec!["messages", "time", VIOLATION];
    if let Some(run) = first {
        known.extend(
            run.outcome.iter().filter(|(_, value)| value.is_number()).map(|(name, _)| &**name),
        );
        known.extend(run.counts.iter().flat_map(|count| [count.kind.name, count.kind.part]));
        known.retain(|name| !name.is_empty());
    }
    if known.contains(&&**goal) {
        Ok(goal.clone())
    } else {
        Err(Error::unknown("goal", goal, known))
    }
}

fn strategy(climber: usize) -> Option<Strategy> {
    STRATEGIES[climber % STRATEGIES.len()]
}

/// What it takes to repeat a climber's round.
#[derive(Clone, Copy)]
struct Finder {
    round: u64,
    climber: usize,
    to_beat: Option<(Strategy, u64)>,
}

struct Search<'a> {
    terrain: Terrain<'a>,
    threads: NonZeroUsize,
    team: Option<&'a dyn Team>,
    /// The member that has each of the team's threads. They take the climbers in turn.
    owners: Vec<usize>,
    climbers: usize,
    tries: Option<u64>,
    progress: Progress,
    rounds: u64,
    /// Whether the time of any member was up after the last round.
    is_late: bool,
    /// The shortest violation so far.
    breach: Option<Breach>,
    /// Who found it, if that was another member's adversary.
    finder: Option<Finder>,
    watch: &'a mut dyn FnMut(&Progress),
}

impl Search<'_> {
    fn has_time(&self) -> bool {
        !self.is_late && self.tries.is_none_or(|tries| self.progress.tries < tries)
    }

    fn member(&self) -> usize {
        self.team.map_or(0, Team::member)
    }

    fn is_own(&self, climber: usize) -> bool {
        self.owners[climber % self.owners.len()] == self.member()
    }

    fn note(&mut self, round: Round, finder: Option<Finder>) {
        self.progress.tries += round.tries;
        self.progress.unfinished += round.unfinished;
        let is_shorter = |new: &Breach| self.breach.iter().all(|old| new.events < old.events);
        if let Some(breach) = round.breach.filter(is_shorter) {
            (self.breach, self.finder) = (Some(breach), finder);
        }
    }

    /// The shortest violation. An adversary's run cannot travel, so another member's is made again.
    fn take_breach(&mut self) -> Result<Option<Breach>> {
        let Some(Finder { round, climber, to_beat }) = self.finder else {
            return Ok(self.breach.take());
        };
        let deadline = Instant::now() + Duration::from_secs(3600);
        let patient = Terrain { deadline, most_tries: u64::MAX, to_beat, ..self.terrain };
        let again = patient.hunt(strategy(climber), &mut patient.rng(round, climber))?;
        match again.breach {
            Some(breach) => Ok(Some(breach)),
            None => refuse!("another rank found a violation that cannot be repeated"),
        }
    }

    /// Gives each climber a round of `work`, and returns what else they made, in their order.
    fn round<T: Send + Serialize + DeserializeOwned>(
        &mut self,
        work: impl Fn(&Terrain, usize, &mut Rng) -> Result<(Round, T)> + Sync,
    ) -> Result<Vec<T>> {
        let left = self.tries.map_or(u64::MAX, |tries| tries - self.progress.tries);
        self.terrain.most_tries = left.div_ceil(self.climbers as u64);
        let (terrain, rounds, mut done) = (&self.terrain, self.rounds, Vec::new());
        let own = Vec::from_iter((0..self.climbers).filter(|&climber| self.is_own(climber)));
        let work = |climber| work(terrain, climber, &mut terrain.rng(rounds, climber));
        on_threads(&own, self.threads, work, |result| {
            if let Some((climber, result)) = result {
                done.push((climber, result?));
            }
            Ok::<(), Error>(())
        })?;
        let own = (Instant::now() >= terrain.deadline, done);
        let all = match self.team {
            Some(team) => team::gather(team, own)?,
            None => vec![own],
        };
        self.is_late = all.iter().any(|(is_late, _)| *is_late);
        let mut done = Vec::from_iter(all.into_iter().flat_map(|(_, done)| done));
        done.sort_by_key(|(climber, _)| *climber);
        self.rounds += 1;
        let made = done.into_iter().map(|(climber, (round, made))| {
            let is_walked = round.breach.as_ref().is_some_and(|it| it.strategy.is_some());
            let finder = Finder { round: rounds, climber, to_beat: self.terrain.to_beat };
            self.note(round, (is_walked && !self.is_own(climber)).then_some(finder));
            made
        });
        let made = made.collect();
        (self.watch)(&self.progress);
        Ok(made)
    }

    /// The costliest case, unless no run came to its end.
    fn climb(&mut self, measure: &str) -> Result<Option<Scored>> {
        let cost = self.progress.first.unwrap_or(f64::NEG_INFINITY);
        let mut best = Scored { case: self.terrain.space.first_case(), cost };
        let (mut climbers, mut last_gain) = (vec![best.clone(); self.climbers], (0, 0));
        while self.has_time() && self.breach.is_none() {
            let ends = self.round(|terrain, climber, rng| {
                let mut at = climbers[climber].clone();
                let (round, peak) =
                    terrain.climb(measure, &mut at, SLACKS[climber % SLACKS.len()], rng)?;
                Ok((round, (at, peak)))
            })?;
            let peaks: Vec<Scored>;
            (climbers, peaks) = ends.into_iter().unzip();
            for peak in peaks {
                if peak.cost > best.cost {
                    (best, last_gain) = (peak, (self.rounds, self.progress.tries));
                    self.progress.greatest = Some(best.cost);
                }
            }
            // The first climber always works on the best case; the others join it in turn.
            for climber in [0, self.rounds as usize % self.climbers] {
                if climbers[climber].cost < best.cost {
                    climbers[climber] = best.clone();
                }
            }
            let is_stale = self.rounds > PATIENT_ROUNDS.max(4 * last_gain.0) + last_gain.0
                && self.progress.tries > PATIENT_TRIES + last_gain.1;
            if is_stale && self.tries.is_none() {
                break;
            }
        }
        Ok(self.progress.greatest.map(|_| best))
    }

    fn hunt(&mut self) -> Result<()> {
        let shortest = |search: &Self| search.breach.as_ref().map(|breach| breach.events);
        let (mut rounds, mut last_round) = (0, shortest(self).map(|_| ROUNDS_FOR_A_SHORTER));
        let mut is_shortening = false;
        while self.has_time() && last_round.is_none_or(|last| rounds < last) {
            let before = shortest(self);
            if let Some(tries) = self.tries.filter(|_| before.is_some() && !is_shortening) {
                self.tries =
                    Some(tries.min(self.progress.tries + tries.div_ceil(SHARE_FOR_A_SHORTER)));
                is_shortening = true;
            }
            self.terrain.to_beat = self.breach.as_ref().and_then(|it| it.strategy).zip(before);
            self.round(|terrain, climber, rng| Ok((terrain.hunt(strategy(climber), rng)?, ())))?;
            rounds += 1;
            last_round = match shortest(self).filter(|&events| Some(events) != before) {
                Some(events) if events > SHORT_ENOUGH => Some(4 * (rounds + ROUNDS_FOR_A_SHORTER)),
                Some(_) => Some(rounds + ROUNDS_FOR_A_SHORTER),
                None => last_round,
            };
        }
        Ok(())
    }
}
