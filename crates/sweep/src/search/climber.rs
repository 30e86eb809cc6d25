//! One line of a search, which works a round at a time.

use super::adversary::{Adversary, Strategy};
use super::case::{Case, Space};
use crate::tally::is_sound;
use jeton_core::report::{Report, Run, for_each_bound};
use jeton_core::{Result, Rng, Schedule, Scope, Verdict};
use jeton_sim::Watchers;
use jeton_workbench::{Prepared, Workbench};
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// A round is counted in simulated events, not in time, so that it is the same on every machine.
const ROUND: u64 = 300_000;
/// What a run costs before its first event, and a move without the simulator, in those events.
const COST_OF_A_RUN: u64 = 100;
const COST_OF_A_MOVE: u64 = 100;

/// What all climbers share.
pub(super) struct Terrain<'a> {
    pub workbench: &'a Workbench,
    pub space: &'a Space,
    pub deadline: Instant,
    /// The runs that an adversary may make.
    pub scope: Scope,
    /// The events of the first run, by which an endless one is recognised.
    pub usual_events: u64,
    /// The most runs that a climber makes in this round.
    pub most_tries: u64,
    /// The strategy and length of the shortest violation so far, if an adversary found it. All
    /// climbers then seek a shorter one in the same way.
    pub to_beat: Option<(Strategy, u64)>,
}

/// A case and its cost.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scored {
    pub case: Case,
    pub cost: f64,
}

/// A case that breaks a property, in the simulator or else along `walk`.
#[derive(Serialize, Deserialize)]
pub(super) struct Breach {
    pub case: Case,
    #[serde(skip)]
    pub walk: Option<Schedule>,
    pub events: u64,
    /// That of the adversary that walked.
    pub strategy: Option<Strategy>,
}

/// What one climber did in one round.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Round {
    pub tries: u64,
    /// The runs that met a limit.
    pub unfinished: u64,
    pub breach: Option<Breach>,
    effort: u64,
}

/// The `measure` of `run`, by the names that a sweep uses.
pub(super) fn cost(measure: &str, run: &Run) -> f64 {
    let sent = |all: bool| {
        let counts = run.counts.iter();
        let counted = counts.filter(|c| all || c.kind.name == measure || c.kind.part == measure);
        counted.map(|count| count.sent).sum::<u64>() as f64
    };
    match measure {
        "messages" => sent(true),
        "time" => run.time,
        _ => {
            run.outcome.get(measure).and_then(|value| value.as_f64()).unwrap_or_else(|| sent(false))
        }
    }
}

impl Terrain<'_> {
    /// The generator of one `climber` in one `round`.
    pub fn rng(&self, round: u64, climber: usize) -> Rng {
        Rng::new(self.space.run.setup.seed, &format!("round {round} of climber {climber}"))
    }

    /// Simulates `case` and notes it in `round`. Gives the run if it holds.
    pub fn attempt(&self, case: &Case, round: &mut Round) -> Result<Option<Run>> {
        let Prepared { system, options, .. } = self.space.prepare(case)?;
        let run = self.workbench.simulate(&system, &options, Watchers::default())?;
        round.tries += 1;
        round.effort += COST_OF_A_RUN + run.events + system.scenario.nodes() as u64;
        let mut holds = is_sound(&run);
        if holds {
            for_each_bound(&system.program, &system.scenario, &run, |_, bound, value, measured| {
                holds &= bound.relation.admits(measured, value)
            });
        }
        match if holds { Verdict::Holds } else { Report::new(&system, &run)?.verdict } {
            Verdict::Holds => return Ok(Some(run)),
            Verdict::Inconclusive | Verdict::Unjudged => round.unfinished += 1,
            Verdict::Violated => {
                round.breach = Some(Breach {
                    case: case.clone(),
                    walk: None,
                    events: run.events,
                    strategy: None,
                })
            }
        }
        Ok(None)
    }

    fn goes_on(&self, round: &Round) -> bool {
        round.effort < ROUND
            && round.tries < self.most_tries
            && round.breach.is_none()
            && Instant::now() < self.deadline
    }

    /// Changes `at` little by little, and keeps a change unless it loses more than a random part of
    /// `slack`, which is a share of the cost. Gives the costliest case met.
    pub fn climb(
        &self,
        measure: &str,
        at: &mut Scored,
        slack: f64,
        rng: &mut Rng,
    ) -> Result<(Round, Scored)> {
        let (mut round, mut best) = (Round::default(), at.clone());
        while self.goes_on(&round) {
            let case = self.space.neighbour(&at.case, rng);
            let Some(run) = self.attempt(&case, &mut round)? else { continue };
            let cost = cost(measure, &run);
            if cost >= at.cost * (1.0 - slack * rng.fraction().powi(4)) {
                *at = Scored { case, cost };
            }
            if at.cost > best.cost {
                best = at.clone();
            }
        }
        Ok((round, best))
    }

    /// Tries random cases, in the simulator or under an `adversary`, until one breaks a property.
    pub fn hunt(&self, adversary: Option<Strategy>, rng: &mut Rng) -> Result<Round> {
        let (mut round, adversary) = (Round::default(), self.to_beat.map(|it| it.0).or(adversary));
        while self.goes_on(&round) {
            let case = self.space.random_case(rng);
            let faults = &self.space.first.options.faults;
            // Crashes and cuts happen at given times, which only the simulator has.
            let is_timed = !(faults.crashes.is_empty()
                && faults.cuts.is_empty()
                && faults.partitions.is_empty());
            let Some(strategy) = adversary.filter(|_| !is_timed) else {
                self.attempt(&case, &mut round)?;
                continue;
            };
            // Most bugs lie near the beginning, so most runs are cut short. Each of three lengths
            // is four times as frequent as the next, and so gets as much of the time.
            let halvings = match rng.below(21) {
                0 => 0,
                1..=4 => 2,
                _ => 4,
            };
            let most = (1000 + 20 * self.usual_events as usize) >> halvings;
            let most = self.to_beat.map_or(most, |(_, events)| most.min(events as usize));
            let system = self.space.system(&case)?;
            let walk = Adversary::new(&system, self.scope, faults, self.usual_events as usize, rng)
                .run(strategy, most, self.deadline);
            let events = walk.moves() as u64;
            round.tries += 1;
            round.effort += COST_OF_A_MOVE * (events + system.scenario.nodes() as u64);
            if Report::new(&system, &walk.run()?)?.verdict == Verdict::Violated {
                let walk = Some(walk.into_schedule());
                round.breach = Some(Breach { case, walk, events, strategy: adversary });
            }
        }
        Ok(round)
    }
}
