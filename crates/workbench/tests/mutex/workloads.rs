//! The application's settings, and what a run measures.

use crate::{ALGORITHMS, entries, events, figure, holds, traced, try_run};
use jeton_core::EventKind;
use jeton_core::Verdict;
use jeton_workbench::Workbench;

#[test]
fn a_lone_request_waits_one_round_trip_and_nothing_is_handed_off() {
    let report = holds("ricart-agrawala complete:5 --delay unit --param order=random");
    assert_eq!(figure(&report, "waiting_time_mean"), 2.0);
    assert_eq!(figure(&report, "waiting_time_max"), 2.0);
    assert!(!report.outcome.contains_key("hand_off_delay_mean"));
}

#[test]
fn under_full_load_a_hand_off_takes_one_message_or_two_through_a_coordinator() {
    let busy = "complete:9 --delay unit --requests 1 --param think=0 --param hold=1000";
    for algorithm in ALGORITHMS {
        let report = holds(&format!("{algorithm} {busy}"));
        let longest = if algorithm == "central" { 2.0 } else { 1.0 };
        assert_eq!(figure(&report, "hand_off_delay_max"), longest, "{algorithm}");
    }
}

#[test]
fn think_load_and_hold_are_the_means_that_they_say() {
    for pace in ["think=8", "load=0.25"] {
        let events =
            events(&format!("central star:2 --requests 1000 --param hold=3 --param {pace}"));
        let (mut since, mut thinking, mut holding) = ([0.0; 2], 0.0, 0.0);
        for event in &events {
            let time = event.time.unwrap();
            if let EventKind::Request { request } = &event.kind {
                let sum = if request == "Acquire" { &mut thinking } else { &mut holding };
                *sum += (time - since[event.node]) / 2000.0;
                since[event.node] = time;
            }
            if !event.indications.is_empty() {
                since[event.node] = time;
            }
        }
        assert!((thinking - 8.0f64).abs() < 0.4 && (holding - 3.0f64).abs() < 0.15, "{pace}");
    }
}

#[test]
fn an_order_names_nodes_by_id() {
    let events = events("lamport complete:3 --ids 30,10,20 --param order=10,30,30,20");
    assert_eq!(entries(&events).map(|event| event.node).collect::<Vec<_>>(), [1, 0, 0, 2]);
}

#[test]
fn a_replay_measures_what_the_run_did() {
    let plain = ALGORITHMS.map(|algorithm| format!("{algorithm} complete:4"));
    let others =
        ["naimi-trehel complete:4 --param order=random", "central star:3 --with vector-clock"];
    for words in plain.iter().map(String::as_str).chain(others) {
        let (report, trace) = traced(words);
        let replayed = Workbench::new().replay(&trace[..]).unwrap().1;
        assert_eq!((replayed.verdict, replayed.outcome), (Verdict::Holds, report.outcome));
    }
}

#[test]
fn a_lost_message_leaves_a_request_unserved() {
    for words in ["token-ring ring:4", "naimi-trehel complete:4 --param order=random"] {
        let report = try_run(&format!("{words} --loss 0.5")).unwrap();
        let broken = report.properties.iter().filter(|it| it.verdict == Verdict::Violated);
        assert_eq!(broken.map(|it| &it.name).collect::<Vec<_>>(), ["every request is served"]);
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let refusals = [
        ("lamport complete:3 --param think=-1", "think=-1"),
        ("lamport complete:3 --param hold=nan", "hold=nan"),
        ("lamport complete:3 --param think=soon", "think=soon"),
        ("lamport complete:3 --param load=0", "larger load"),
        ("lamport complete:3 --param load=1 --param think=1", "only one"),
        ("lamport complete:3 --param order=1,9", "\"9\""),
        ("lamport complete:3 --param order=", "list ids"),
        ("lamport ring:5", "complete network"),
        ("token-ring ring:3 --param order=random", "never rests"),
        ("naimi-trehel complete:3 --param tree=stra", "star"),
        ("echo ring:5001 --with vector-clock", "at most 5000"),
    ];
    for (words, cause) in refusals {
        let error = try_run(words).expect_err(words).to_string();
        assert!(error.contains(cause), "{words}: {error}");
    }
}
