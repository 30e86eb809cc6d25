//! Random machines, on which the reduced search, the full search and the reference must agree.

use crate::case::Case;
use crate::reference::{Answer, answer};
use crate::toy::{TIMERS, replayed};
use jeton_check::{Checked, Faults, Limits, Options, check};
use jeton_core::{Action, Move, Port, Rng, Scope, Stepper, Verdict};
use std::collections::BTreeMap;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many machines showed each thing, so that the test cannot pass by testing nothing.
type Census = BTreeMap<String, u64>;

const REDUCTIONS: [&str; 5] =
    ["persistent sets", "dead messages", "symmetry", "late steps", "covered states"];

fn compare(seed: u64, limits: Limits, census: &mut Census) {
    let case = Case::draw(seed);
    let Scope { faults, early_starts, link_capacity, .. } = case.scope;
    let prefix = if seed % 5 == 4 { first_moves(&case, seed) } else { Vec::new() };
    let has_prefix = !prefix.is_empty();
    let options = Options {
        // The studio checks without faults, whatever the user has made happen.
        faults: if has_prefix && seed.is_multiple_of(2) { Faults::default() } else { faults },
        prefix,
        is_taken_for_large: true,
        early_starts,
        link_capacity,
        costs: case.wants_costs,
        threads: if seed.is_multiple_of(3) { 3 } else { 1 },
        limits,
        ..USUAL.clone()
    };
    let search = |reduction| {
        let checked = check(&case.system, &Options { reduction, ..options.clone() }).unwrap();
        let answer = match (checked.verdict(), &checked.costs) {
            (Verdict::Violated, _) => Some(Answer::Violated),
            (Verdict::Holds, Some(costs)) => Some(Answer::Holds(costs.min, costs.max)),
            (Verdict::Holds, None) if checked.left_out == 0 => Some(Answer::Holds(None, None)),
            (Verdict::Holds, None) => Some(Answer::Bounded),
            _ => None,
        };
        let schedule = checked.counterexample.as_ref().filter(|_| checked.unreached.is_none());
        schedule.map(replayed);
        (
            answer,
            checked,
            take(&mut *case.game.seen.lock().unwrap()),
            take(&mut *case.judged.lock().unwrap()),
        )
    };
    let mut count = |what: &str| *census.entry(what.to_owned()).or_default() += 1;
    let (reduced, part, rests, judged) = search(true);
    let (Some(full), whole, all_rests, all_judged) = search(false) else { return };
    if reduced.is_none() && (full == Answer::Violated || options.threads > 1) {
        // Where states never end, the reduced search may spend its limit elsewhere. Threads
        // reserve states in advance, so they may reach it sooner.
        return count("undecided");
    }
    if link_capacity.is_some()
        && full == Answer::Bounded
        && part.left_out == 0
        && reduced != Some(Answer::Violated)
    {
        // Only dead messages fill the links, so the reduced search covers links of any capacity.
        return count("undecided");
    }
    assert_eq!(reduced.as_ref(), Some(&full), "seed {seed}");
    let verdict = if full == Answer::Violated { "violated" } else { "held" };
    let uses = |name: &str| part.reductions.iter().any(|it| it.applied && it.name == name);
    for name in REDUCTIONS.into_iter().filter(|name| uses(name) && part.states < whole.states) {
        count(&format!("{name} {verdict}"));
    }
    if case.has_flaw == Some(true)
        && part.reductions.iter().any(|it| it.detail.contains("tells them apart"))
    {
        count(&format!("nearly symmetric {verdict}"));
    }
    let is_safety_only = !case.bare.scenario.selection.is_empty();
    let has_loops = || {
        let costs = check(&case.system, &Options { costs: true, ..options.clone() }).unwrap().costs;
        !uses("late steps") && costs.is_some_and(|it| it.max.is_none())
    };
    if full != Answer::Violated {
        // With symmetry, debts are also asked for on loops that turn out to be unfair.
        let has_rests = rests == all_rests || uses("symmetry") && rests.is_superset(&all_rests);
        assert!(has_rests || is_safety_only, "seed {seed}: the states at rest differ");
        if !case.claim.is_some_and(|it| it.reads_links) && link_capacity.is_none() {
            assert_eq!(judged, all_judged, "seed {seed}: the invariant is shown other states");
        }
        (2 * part.states < whole.states).then(|| count("reduced"));
        (uses("late steps") && !is_safety_only).then(|| count("late liveness held"));
        (uses("symmetry") && has_loops()).then(|| count("symmetric loops held"));
        for (name, allowed) in
            [("losses", faults.losses), ("crashes", faults.crashes), ("restarts", faults.restarts)]
        {
            (uses("covered states") && allowed > 0).then(|| count(&format!("late {name} held")));
        }
    }
    if has_prefix {
        count(&format!("prefix {verdict}"));
    } else if let Some(expected) = answer(&case, 250) {
        let is_costly = matches!(expected, Answer::Holds(..)) && !case.wants_costs;
        assert_eq!(
            full,
            if is_costly { Answer::Holds(None, None) } else { expected },
            "seed {seed}"
        );
        count("referenced");
        features(&case, &whole).iter().for_each(|feature| count(&format!("{feature} {verdict}")));
    }
}

/// A few random moves that break nothing.
fn first_moves(case: &Case, seed: u64) -> Vec<Move> {
    let (mut stepper, mut rng) =
        (Stepper::within(&case.system, case.scope), Rng::new(seed, "prefix"));
    let next = || {
        let mut all = stepper.enabled();
        let step = (!all.is_empty())
            .then(|| all.swap_remove(rng.below(all.len() as u64) as usize).step)?;
        stepper.advance(&step, None).unwrap();
        (stepper.violation().is_none() && stepper.out_of_scope() == 0).then_some(step)
    };
    std::iter::from_fn(next).take(1 + seed as usize % 7).collect()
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
    for &seed in &failed {
        println!("seed {seed}: {:?}", Case::draw(seed));
    }
    println!("{census:?}");
    assert!(failed.is_empty(), "the searches disagree on the seeds {failed:?}");
    let seen = |what: &str| census.get(what).copied().unwrap_or(0);
    assert!(
        seen("referenced") > 2 * count / 5
            && seen("reduced") > count / 50
            && seen("undecided") < count / 100
    );
    let both_ways = "Asynchronous,Bounded,Rounds,Perfect,EventuallyPerfect,Always,Reachable,Eventually,\
        AlwaysEventually,EventuallyAlways,LeadsTo,losses,losses for ever,duplicates,duplicates for ever,\
        crashes,restarts,restarts for ever,first states,outputs,left out,prefix,nearly symmetric,";
    let both_ways = both_ways.to_owned() + &REDUCTIONS.join(",");
    let broken = "loop,loop that chooses,timer set for ever,own link,lost with its sender";
    let held = both_ways
        .split(',')
        .chain([
            "no most",
            "symmetric loops",
            "late liveness",
            "late losses",
            "late crashes",
            "late restarts",
        ])
        .map(|it| format!("{it} held"));
    for what in
        both_ways.split(',').chain(broken.split(',')).map(|it| format!("{it} violated")).chain(held)
    {
        assert!(seen(&what) >= count / 2000, "only {} machines: {what}", seen(&what));
    }
}

#[test]
fn three_searches_agree() {
    compare_all(0..10_000, 2000);
}

/// In this machine one thread now and then breaks a property just as another refutes the symmetry.
#[test]
fn a_violation_beside_a_refuted_symmetry_is_searched_for_again() {
    let limits = Limits { states: Some(3000), bytes: 12_000_000, ..USUAL.limits };
    (0..1000).for_each(|_| compare(67_305, limits, &mut Census::default()));
}

#[test]
#[ignore = "takes minutes"]
fn three_searches_agree_on_more_and_larger_machines() {
    compare_all(10_000..100_000, 3000);
}
