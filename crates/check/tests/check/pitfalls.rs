//! Mistakes that checkers are known to make. Each case runs with and without the reduction, on one
//! thread and on several, and each counterexample is saved and replayed.

use crate::toy::{self, Ctx, DONE, EXCLUSION, Game, Sign, Toy, replayed, scenario, send};
use Input::{Receive, Start};
use jeton_check::{Checked, Faults, Limits, Options, Schedule, check};
use jeton_core::property::{NO_FAILURE, TERMINATES};
use jeton_core::trace::{Reader, replay};
use jeton_core::{Action, Move};
use jeton_core::{Channels, Ending, Input, Interest, Property, Scenario, System, Timer, Verdict};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;
const T: Timer = Timer::named("t");

fn system(
    scenario: Scenario,
    finishers: &[usize],
    rules: impl Fn(usize, &mut u32, Input<Toy>, &mut Ctx) + Send + Sync + 'static,
) -> System {
    let game = Game { finishers: finishers.to_vec(), ..Game::default() };
    toy::system(scenario, (game, Ending::Forever), move |state, input, ctx| {
        rules(ctx.rank(), state, input, ctx)
    })
}

fn started_by_a(channels: Channels) -> Scenario {
    let mut scenario = scenario(2);
    (scenario.initiators, scenario.channels) = (vec![0], channels);
    scenario
}

fn every_way(options: &Options) -> [Options; 4] {
    let ways = [(true, 1), (true, 4), (false, 1), (false, 4)];
    ways.map(|(reduction, threads)| Options { reduction, threads, ..options.clone() })
}

fn verdicts(system: &System, options: &Options, verdict: Verdict) -> [Checked; 4] {
    every_way(options).map(|options| {
        let checked = check(system, &options).unwrap();
        assert_eq!(checked.verdict(), verdict, "{options:?}");
        checked
    })
}

fn holds(system: &System) {
    verdicts(system, &Options::default(), Verdict::Holds);
}

/// The counterexample, which has so many `steps` whichever way it is found.
fn breaks(system: &System, property: Property, steps: usize) -> Schedule {
    let found = verdicts(system, &Options::default(), Verdict::Violated).map(|checked| {
        let schedule = checked.counterexample.unwrap();
        assert_eq!((&*replayed(&schedule), schedule.moves.len()), (property.name, steps));
        schedule
    });
    found[0].clone()
}

fn bounce(node: usize, _: &mut u32, input: Input<Toy>, ctx: &mut Ctx) {
    match (node, input) {
        (A, Start) => send(ctx, B, 0),
        (_, Receive(port, ball)) => ctx.send(port, ball),
        _ => {}
    }
}

#[test]
fn a_cycle_that_never_finishes_is_a_lasso() {
    let lasso = breaks(&system(started_by_a(Channels::Fifo), &[A, B], bounce), DONE, 3);
    assert_eq!(lasso.loop_start, Some(1));
}

#[test]
fn an_endless_run_breaks_a_promise_to_fall_silent() {
    let promise = (Game::default(), Ending::FallsSilent);
    let rules = |state: &mut u32, input, ctx: &mut Ctx| bounce(ctx.rank(), state, input, ctx);
    let system = toy::system(started_by_a(Channels::Fifo), promise, rules);
    breaks(&system, TERMINATES, 3);
    verdicts(&system, &Options { safety_only: true, ..Options::default() }, Verdict::Holds);
}

/// A and B each send C their bit, and C reacts to the set that it has.
fn diamond(finishers: &[usize], react: impl Fn(u32, &mut Ctx) + Send + Sync + 'static) -> System {
    let mut scenario = scenario(3);
    scenario.initiators = vec![0, 1];
    system(scenario, finishers, move |node, state, input, ctx| match input {
        Receive(_, bit) => {
            *state |= bit;
            react(*state, ctx);
        }
        _ => send(ctx, C, 1 << node),
    })
}

#[test]
fn both_sides_of_a_diamond_are_judged() {
    for ready in [1, 2] {
        let react = move |has, ctx: &mut Ctx| {
            if has == ready {
                ctx.indicate(Sign::Done)
            }
        };
        breaks(&diamond(&[C], react), DONE, 4);
    }
}

#[test]
fn a_panic_is_a_violation_with_its_text() {
    for first in [1, 2] {
        let system = diamond(&[], move |has, _| assert!(has != first, "too soon"));
        let run = breaks(&system, NO_FAILURE, 2).run().unwrap();
        assert!(run.finish.violations()[0].detail.contains("too soon"));
    }
}

fn count_to_100(below: u32) -> System {
    system(started_by_a(Channels::Fifo), &[A], move |_, _, input, ctx| match input {
        Receive(_, count) if count >= below => panic!("{count} is too large"),
        Receive(_, 100) => ctx.indicate(Sign::Done),
        Receive(port, count) => ctx.send(port, count + 1),
        _ => send(ctx, B, 1),
    })
}

#[test]
fn a_limit_is_never_a_verdict() {
    breaks(&count_to_100(50), NO_FAILURE, 51);
    let usual = Limits::default();
    for system in [count_to_100(50), count_to_100(101)] {
        let limited = |limits| Options { limits, ..Options::default() };
        for limits in [Limits { seconds: Some(0.0), ..usual }, Limits { bytes: 10_000, ..usual }] {
            verdicts(&system, &limited(limits), Verdict::Inconclusive);
        }
        // The reduction stores one state of this chain, so these limits do not stop it.
        for limits in [Limits { states: Some(20), ..usual }, Limits { depth: Some(20), ..usual }] {
            let checked = check(&system, &Options { reduction: false, ..limited(limits) }).unwrap();
            assert_eq!(checked.verdict(), Verdict::Inconclusive);
            assert!((20..=21).contains(&checked.states));
        }
        let interrupted = Options::default();
        interrupted.progress.interrupted.store(true, Relaxed);
        verdicts(&system, &interrupted, Verdict::Inconclusive);
    }
}

#[test]
fn endless_new_states_stop_at_the_memory_limit() {
    let system = system(started_by_a(Channels::Fifo), &[], |_, _, input, ctx| match input {
        Receive(port, count) => ctx.send(port, count + 1),
        _ => send(ctx, B, 0),
    });
    let limits = Limits { bytes: 2_000_000, ..Limits::default() };
    let checked =
        verdicts(&system, &Options { limits, ..Options::default() }, Verdict::Inconclusive);
    assert!(checked[0].stopped.as_ref().unwrap().contains("memory limit of 2 MB"));
}

#[test]
fn colliding_hashes_lose_no_state() {
    let options = Options { hash_mask: 0, ..Options::default() };
    verdicts(&count_to_100(50), &options, Verdict::Violated);
    // Before the start, a state for each count in transit, and the end.
    assert_eq!(verdicts(&count_to_100(101), &options, Verdict::Holds)[2].states, 102);
}

#[test]
fn an_armed_timer_and_a_crash_make_different_states() {
    let system = system(scenario(1), &[], |_, _, input, ctx| {
        if input == Start {
            ctx.set_timer(T, 1.0);
        }
    });
    for (crashes, states) in [(0, 3), (1, 4)] {
        let faults = Faults { crashes, ..Faults::default() };
        let options = Options { hash_mask: 0, faults, ..Options::default() };
        assert_eq!(verdicts(&system, &options, Verdict::Holds)[2].states, states);
    }
}

#[test]
fn a_node_is_not_put_off_all_round_a_cycle() {
    for growth in [0, 1] {
        let system = system(scenario(3), &[], move |node, _, input, ctx| match (node, input) {
            (A, Start) => send(ctx, B, 0),
            (C, Start) => ctx.set_timer(T, 1.0),
            (C, _) => panic!("the second step"),
            (_, Receive(port, ball)) => ctx.send(port, ball + growth),
            _ => {}
        });
        breaks(&system, NO_FAILURE, 2);
    }
}

#[test]
fn steps_that_commute_may_still_show_a_bad_state() {
    let system = system(scenario(2), &[], |_, _, input, ctx| {
        if input == Start {
            ctx.indicate(Sign::Enter);
            ctx.set_timer(T, 1.0);
        } else {
            ctx.indicate(Sign::Leave);
        }
    });
    breaks(&system, EXCLUSION, 2);
}

#[test]
fn an_invariant_sees_the_states_between() {
    let system = system(scenario(2), &[], |_, state, input, ctx| {
        *state += 1;
        if input == Start {
            ctx.set_timer(T, 1.0);
        }
    });
    breaks(&toy::with_invariant(&system, |nodes, _| nodes != [1, 1]), toy::INVARIANT, 2);
}

#[test]
fn mirror_states_make_no_false_loop() {
    holds(&system(started_by_a(Channels::Fifo), &[A, B], |node, _, input, ctx| {
        if let Input::Timer(_) = input {
            ctx.indicate(Sign::Undone);
            send(ctx, 1 - node, 0);
        } else {
            ctx.indicate(Sign::Done);
            ctx.set_timer(T, 1.0);
        }
    }));
}

#[test]
fn a_message_is_dead_only_if_every_image_ignores_it_later_too() {
    const HELLO: u32 = 0;
    const PING: u32 = 1;
    const STALE: u32 = 2;
    const GO: u32 = 3;
    for flawed in [B, C] {
        let mut scenario = scenario(3);
        (scenario.initiators, scenario.channels) = (vec![1, 2], Channels::Unordered);
        // Only the first to say hello gets the stale message, so a search need see only one do so.
        // It is sent along with GO, so a search that takes it for dead never delivers it after GO.
        let system = system(scenario, &[], move |node, state, input, ctx| match (input, *state) {
            (Start, _) => send(ctx, A, HELLO),
            (Receive(port, HELLO), 0) | (Receive(port, PING), 0) => {
                *state = 1;
                ctx.send(port, PING);
            }
            (Receive(port, PING), _) => [STALE, GO].into_iter().for_each(|it| ctx.send(port, it)),
            (Receive(_, GO), _) => *state = 2,
            (Receive(_, STALE), 2) => assert!(node != flawed),
            _ => {}
        });
        let options = Options { link_capacity: Some(9), ..Options::default() };
        verdicts(&system, &options, Verdict::Violated);
    }
}

#[test]
fn equal_messages_are_each_delivered() {
    holds(&system(started_by_a(Channels::Unordered), &[B], |_, state, input, ctx| {
        *state += 1;
        match (input, *state) {
            (Start, _) => (0..2).for_each(|_| send(ctx, B, 7)),
            (_, 1) => {}
            (_, 2) => ctx.indicate(Sign::Done),
            _ => panic!("a third delivery"),
        }
    }));
}

#[test]
fn fairness_is_to_each_message() {
    const STOP: u32 = 1;
    holds(&system(started_by_a(Channels::Unordered), &[B], |_, state, input, ctx| match input {
        Receive(_, STOP) => {
            *state = STOP;
            ctx.indicate(Sign::Done);
        }
        Receive(_, _) if *state == STOP => {}
        Receive(port, ball) => ctx.send(port, ball),
        _ => [STOP, 0].into_iter().for_each(|message| send(ctx, B, message)),
    }));
}

#[test]
fn an_impure_handler_is_an_error() {
    static CLOCK: AtomicU32 = AtomicU32::new(0);
    let system =
        system(started_by_a(Channels::Fifo), &[], |node, _, input, ctx| match (node, input) {
            (A, Start) => send(ctx, B, 41),
            (B, _) => send(ctx, A, CLOCK.fetch_add(1, Relaxed)),
            _ => {}
        });
    for options in every_way(&Options::default()) {
        let error = check(&system, &options).err().unwrap().to_string();
        assert!(error.contains("node 2 for 41 from 1 is not a pure function"), "{error}");
    }
}

#[test]
fn a_handler_that_chooses_without_end_is_an_error() {
    let system = system(scenario(1), &[], |_, _, _, ctx| while ctx.choose(2) == 0 {});
    assert!(check(&system, &Options::default()).err().unwrap().0.contains("chooses 1024 times"));
}

#[test]
fn a_trace_that_delivers_what_was_never_sent_is_refused() {
    let schedule = breaks(&count_to_100(2), NO_FAILURE, 3);
    let mut trace = Vec::new();
    schedule.write_trace("a test", &mut trace).unwrap();
    let forged = String::from_utf8(trace)
        .unwrap()
        .replace(r#""port":0,"message":1"#, r#""port":0,"message":9"#);
    let (header, lines) = Reader::new(forged.as_bytes()).unwrap();
    let error = replay(&schedule.system, header.conditions, lines).unwrap_err().to_string();
    assert!(error.contains("event 3: message 9 is not on its way"), "{error}");
}

/// A arms its timer twice and asks B, whose reply cancels it. `fires` is told A's state: 1 after
/// the reply, and 2 after a firing.
fn timer_race(fires: fn(u32)) -> System {
    system(started_by_a(Channels::Fifo), &[], move |node, state, input, ctx| match (node, input) {
        (A, Start) => {
            (0..2).for_each(|_| ctx.set_timer(T, 1.0));
            send(ctx, B, 0);
        }
        (A, Receive(..)) => {
            *state |= 1;
            ctx.cancel_timer(T);
        }
        (A, _) => fires(std::mem::replace(state, 2)),
        _ => send(ctx, A, 0),
    })
}

#[test]
fn a_timer_may_win_its_race_but_fires_once_and_never_when_cancelled() {
    breaks(&timer_race(|_| panic!("timed out")), NO_FAILURE, 2);
    holds(&timer_race(|state| assert_eq!(state, 0)));
}

#[test]
fn a_start_that_is_idle_only_for_a_while_is_kept() {
    let system = system(scenario(2), &[], |node, state, input, ctx| match (node, input) {
        (A, _) => (0..2).for_each(|_| send(ctx, B, 0)),
        (_, Start) => assert!(*state != 2, "a very late start"),
        _ => *state += 1,
    });
    breaks(&system, NO_FAILURE, 4);
    verdicts(&system, &Options { early_starts: true, ..Options::default() }, Verdict::Holds);
}

#[test]
fn a_prefix_fixes_the_first_moves() {
    let system = diamond(&[], |has, _| assert!(has != 1));
    let mut stepper = jeton_core::Stepper::new(&system);
    let mut prefix = vec![Move::new(B, Action::Start)];
    stepper.apply(&prefix[0], None).unwrap();
    let from = |prefix: &[Move]| Options { prefix: prefix.to_vec(), ..Options::default() };
    for checked in verdicts(&system, &from(&prefix), Verdict::Violated) {
        let moves = checked.counterexample.unwrap().moves;
        assert_eq!((&moves[..1], moves.len()), (&prefix[..], 3));
    }
    prefix.extend(
        stepper
            .in_transit()
            .map(|(to, port, it)| Move::new(to, Action::Deliver { port, message: it.clone() })),
    );
    verdicts(&system, &from(&prefix), Verdict::Holds);
}

#[test]
fn a_timer_that_is_set_again_for_ever_need_never_fire() {
    let watchdog = |rearms: bool| {
        system(started_by_a(Channels::Fifo), &[A], move |node, _, input, ctx| {
            match (node, &input) {
                (A, Input::Timer(_)) => return ctx.indicate(Sign::Done),
                (A, Start) => ctx.set_timer(T, 10.0),
                (A, _) if rearms => ctx.set_timer(T, 10.0),
                _ => {}
            }
            bounce(node, &mut 0, input, ctx);
        })
    };
    assert_eq!(breaks(&watchdog(true), DONE, 3).loop_start, Some(1));
    holds(&watchdog(false));
}

#[test]
fn the_engine_holds_an_application_to_its_requests() {
    let asked = |requests| {
        let mut scenario = scenario(2);
        scenario.requests = Some(requests);
        system(scenario, &[], |_, opened, input, _| {
            *opened += u32::from(matches!(input, Input::Request(toy::Ask::Open)));
            assert!(*opened < 3, "a third request");
        })
    };
    holds(&asked(2));
    breaks(&asked(3), NO_FAILURE, 5);
}

#[test]
fn an_understated_interest_hides_nothing() {
    // A enters and leaves. Only if B enters in between does exclusion break, and the first monitor
    // state shows no interest in leaving.
    for (understates, overlaps) in [(Interest::None, false), (Interest::MayHasten, true)] {
        let game = Game { understates: Some(understates), ..Game::default() };
        let rules = move |_: &mut u32, input: Input<Toy>, ctx: &mut Ctx| match (ctx.rank(), input) {
            (A, Start) => {
                ctx.indicate(Sign::Enter);
                send(ctx, B, 0);
            }
            (A, _) => {
                ctx.indicate(Sign::Leave);
                send(ctx, B, 1);
            }
            (B, Receive(_, 0)) => {
                send(ctx, A, 0);
                (0..usize::from(overlaps)).for_each(|_| ctx.set_timer(T, 1.0));
            }
            (B, _) => ctx.indicate(Sign::Enter),
            _ => {}
        };
        let system = toy::system(started_by_a(Channels::Fifo), (game, Ending::Forever), rules);
        if overlaps { drop(breaks(&system, EXCLUSION, 3)) } else { holds(&system) }
    }
}

#[test]
fn invariants_are_judged_after_a_fault() {
    let system =
        toy::with_invariant(&system(started_by_a(Channels::Fifo), &[], bounce), |_, balls| {
            balls < 2
        });
    holds(&system);
    let options =
        Options { faults: Faults { duplicates: 1, ..Faults::default() }, ..Options::default() };
    for checked in verdicts(&system, &options, Verdict::Violated) {
        let moves = checked.counterexample.unwrap().moves;
        assert!(matches!(moves[..], [_, Move { action: Action::Duplicate { .. }, .. }]));
    }
}

#[test]
fn limits_on_states_and_memory_are_kept() {
    let counting = system(scenario(3), &[], |_, count, _, ctx| {
        *count += 1;
        ctx.send_all(*count % 7);
    });
    for most in [10, 1000, 50_000] {
        let limits = Limits { states: Some(most), ..Limits::default() };
        for checked in
            verdicts(&counting, &Options { limits, ..Options::default() }, Verdict::Inconclusive)
        {
            assert!((most - most / 10..=most).contains(&checked.states), "{}", checked.states);
        }
    }
    // Without the limit, the queues of this one step would take 20 GB.
    let burst =
        system(scenario(2), &[], |_, _, _, ctx| (0..100_000).for_each(|it| ctx.send_all(it)));
    let limits = Limits { bytes: 50_000_000, ..Limits::default() };
    let checked = check(&burst, &Options { limits, ..Options::default() }).unwrap();
    assert_eq!(checked.stopped.unwrap(), "the memory limit of 50 MB was reached");
}
