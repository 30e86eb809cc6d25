//! The simulator on the random machines, under random faults. Each of its runs must be one that a
//! check covers, and get the same verdict whether or not it is watched.

use crate::case::Case;
use jeton_core::faults::{Crash, FaultPlan, Partition};
use jeton_core::report::Finish;
use jeton_core::{Action, Move, Rng, Scope, Stepper, Timing};
use jeton_sim::{Limits, Options, Watchers, simulate};
use std::collections::HashSet;
use std::mem::discriminant;

fn draw_plan(case: &Case, rng: &mut Rng) -> FaultPlan {
    let (mut plan, scenario) = (FaultPlan::default(), &case.system.scenario);
    for node in 0..scenario.nodes() {
        let time = rng.below(6) as f64 / 2.0;
        let may_restart = scenario.timing() != Timing::Rounds && rng.chance(0.6);
        let restart = may_restart.then(|| time + 0.1 + 3.0 * rng.fraction());
        plan.crashes.extend(rng.chance(0.3).then_some(Crash { node, time, restart }));
    }
    if rng.chance(0.3) {
        (plan.loss, plan.duplicate) = (0.2, 0.2);
        plan.partitions.push(Partition { groups: [(0, 0)].into(), during: 1.0..2.0 });
    }
    plan
}

/// The names of what `finish` breaks, unless a limit came first.
fn broken(finish: &Finish) -> Option<Vec<String>> {
    let names = finish.violations().iter().map(|it| it.property.to_string());
    (!matches!(finish, Finish::Stopped(_))).then(|| names.collect())
}

#[test]
fn a_simulated_run_is_one_that_a_check_covers() {
    let mut kinds = HashSet::new();
    for seed in 0..10_000 {
        let case = Case::draw(seed);
        let (system, faults) = (&case.system, draw_plan(&case, &mut Rng::new(seed, "plan")));
        let scope =
            Scope { faults: faults.budget(), ignores_assumptions: true, ..Scope::default() };
        let limits = Limits { events: Some(300), ..Limits::default() };
        let options = Options { seed, faults, limits, ..Options::default() };
        let mut stepper = Stepper::within(system, scope);
        let mut follow = |step: &Move, time| {
            // The simulator keeps its own clock, and visits the links of a round in its own order.
            let is_comparable = system.scenario.timing() == Timing::Asynchronous
                && stepper.locals()[step.node].status != jeton_core::Status::Crashed;
            let mut enabled = stepper.enabled().into_iter().map(|it| it.step);
            let is_same = |it: &Move| {
                let plain = |action: &Action| action.clone().map_message(|it| it.body);
                it.node == step.node && plain(&it.action) == plain(&step.action)
            };
            assert!(!is_comparable || enabled.any(|it| is_same(&it)), "seed {seed}: {step:?}");
            kinds.insert(discriminant(&step.action));
            stepper.advance(step, Some(time)).map(drop)
        };
        let watchers = Watchers { moves: Some(&mut follow), ..Watchers::default() };
        let watched = simulate(system, &options, watchers).unwrap();
        let bare = simulate(system, &options, Watchers::default()).unwrap();
        if let (Some(verdict), Some(unwatched)) = (broken(&watched.finish), broken(&bare.finish)) {
            assert_eq!((&verdict, watched.events), (&unwatched, bare.events), "seed {seed}");
            assert_eq!(Some(verdict), broken(&stepper.finish()), "seed {seed}");
        }
    }
    assert_eq!(kinds.len(), 13, "every kind of event happens, but for a request");
}
