//! Random machines, on which the reduced search, the full search and the reference must agree.

use crate::machine::Case;
use crate::reference::{Answer, answer};
use crate::toy::{TIMERS, replayed};
use jeton_check::{Checked, Faults, Limits, Options, check};
use jeton_core::{Action, Port, Scope, Verdict};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many machines showed each thing, so that the test cannot pass by testing nothing.
type Census = BTreeMap<String, u64>;

fn compare(seed: u64, limits: Limits, census: &mut Census) {
    let case = Case::draw(seed);
    let Scope { faults, early_starts, link_capacity, .. } = case.scope;
    let options = Options {
        faults,
        early_starts,
        link_capacity,
        costs: true,
        threads: 1,
        limits,
        ..USUAL.clone()
    };
    let search = |reduction| {
        let checked = check(&case.system, &Options { reduction, ..options.clone() }).unwrap();
        let answer = match (checked.verdict(), &checked.costs) {
            (Verdict::Violated, _) => Some(Answer::Violated),
            (Verdict::Holds, Some(costs)) => Some(Answer::Holds(costs.min, costs.max)),
            (Verdict::Holds, None) => Some(Answer::Bounded),
            _ => None,
        };
        let schedule = checked.counterexample.as_ref().filter(|_| checked.unreached.is_none());
        schedule.map(replayed);
        (answer, checked, std::mem::take(&mut *case.game.seen.lock().unwrap()))
    };
    let mut count = |what: &str| *census.entry(what.to_owned()).or_default() += 1;
    let (Some(full), whole, all_rests) = search(false) else { return };
    let (reduced, part, rests) = search(true);
    if reduced.is_none() && full == Answer::Violated {
        // Where states never end, the reduced search may spend its limit elsewhere.
        return count("undecided");
    }
    if link_capacity.is_some() && full == Answer::Bounded && part.left_out == 0 {
        // Only dead messages fill the links, so the reduced search covers links of any capacity.
        return count("undecided");
    }
    assert_eq!(reduced.as_ref(), Some(&full), "seed {seed}");
    if part.reduced && (case.claim.is_some() || faults.restarts > 0) && part.states < whole.states {
        count("purged");
    }
    if full != Answer::Violated {
        assert_eq!(rests, all_rests, "seed {seed}: the states at rest differ");
        (2 * part.states < whole.states).then(|| count("reduced"));
    }
    if let Some(expected) = answer(&case, 250) {
        assert_eq!(full, expected, "seed {seed}");
        count("referenced");
        let verdict = if full == Answer::Violated { "violated" } else { "held" };
        features(&case, &whole).iter().for_each(|feature| count(&format!("{feature} {verdict}")));
    }
}

/// What `case` puts to the test.
fn features(case: &Case, checked: &Checked) -> Vec<String> {
    let (entry, faults) = (case.system.program.entry, case.scope.faults);
    let mut found = vec![format!("{:?}", entry.timing)];
    found.extend(entry.detector.map(|it| format!("{it:?}")));
    found.extend(case.claim.map(|it| format!("{:?}", it.form)));
    for (name, count) in [
        ("losses", faults.losses),
        ("duplicates", faults.duplicates),
        ("crashes", faults.crashes),
        ("restarts", faults.restarts),
    ] {
        found.extend(
            (count > 0).then(|| {
                format!("{name}{}", if count == Faults::FOREVER { " for ever" } else { "" })
            }),
        );
    }
    let moves = checked.counterexample.as_ref().map_or(&[][..], |run| &run.moves);
    let turn = &moves
        [checked.counterexample.as_ref().and_then(|run| run.loop_start).unwrap_or(moves.len())..];
    let is_armed = || {
        checked
            .counterexample
            .as_ref()
            .unwrap()
            .stepper()
            .unwrap()
            .locals()
            .iter()
            .any(|it| it.timers.contains_key(&TIMERS[0]))
    };
    let flags = [
        ("first states", entry.any_first_state),
        ("outputs", case.claim.is_some_and(|it| it.outputs.is_some())),
        ("left out", checked.left_out > 0),
        ("no most", checked.costs.as_ref().is_some_and(|it| it.max.is_none())),
        ("loop", !turn.is_empty()),
        ("loop that chooses", turn.iter().any(|it| !it.choices.is_empty())),
        (
            "timer set for ever",
            !turn.is_empty()
                && is_armed()
                && !turn.iter().any(|it| matches!(it.action, Action::Timer { .. })),
        ),
        (
            "own link",
            moves.iter().any(|it| it.action.message().is_some_and(|it| it.0 == Port::OWN)),
        ),
        (
            "lost with its sender",
            moves.iter().any(|it| it.action.message().is_some_and(|it| it.1.is_last)),
        ),
    ];
    found.extend(flags.into_iter().filter(|it| it.1).map(|it| it.0.to_owned()));
    found
}

static USUAL: std::sync::LazyLock<Options> = std::sync::LazyLock::new(Options::default);

fn compare_all(seeds: std::ops::Range<u64>, most_states: u64) {
    let limits = Limits { states: Some(most_states), bytes: 4000 * most_states, ..USUAL.limits };
    let (mut census, count) = (Census::default(), seeds.end - seeds.start);
    let fails = |&seed: &u64| {
        catch_unwind(AssertUnwindSafe(|| compare(seed, limits, &mut census))).is_err()
    };
    let failed: Vec<u64> = seeds.filter(fails).take(10).collect();
    println!("{census:?}");
    assert!(failed.is_empty(), "the searches disagree on the seeds {failed:?}");
    let seen = |what: &str| census.get(what).copied().unwrap_or(0);
    assert!(
        seen("referenced") > count / 2
            && seen("reduced") > count / 50
            && seen("purged") > count / 100
            && seen("undecided") < count / 100
    );
    let both_ways = "Asynchronous,Bounded,Rounds,Perfect,EventuallyPerfect,Always,Reachable,Eventually,\
        AlwaysEventually,EventuallyAlways,LeadsTo,losses,losses for ever,duplicates,duplicates for ever,\
        crashes,restarts,restarts for ever,first states,outputs,left out";
    let broken = "loop,loop that chooses,timer set for ever,own link,lost with its sender";
    let held = both_ways.split(',').chain(["no most"]).map(|it| format!("{it} held"));
    for what in
        both_ways.split(',').chain(broken.split(',')).map(|it| format!("{it} violated")).chain(held)
    {
        assert!(seen(&what) >= count / 2000, "only {} machines: {what}", seen(&what));
    }
}

#[test]
fn three_searches_agree() {
    compare_all(0..6000, 2000);
}

#[test]
#[ignore = "takes minutes"]
fn three_searches_agree_on_more_and_larger_machines() {
    compare_all(6000..100_000, 20_000);
}
