//! Traces are the same for one seed, and replay or say why not.

use jeton_core::report::Report;
use jeton_workbench::Workbench;

/// A trace of format 1. Every later release must replay it as it stands.
const STORED: &str = include_str!("data/chang-roberts-v1.jsonl");

pub fn record(workbench: &Workbench, words: &str) -> (Report, String) {
    let (prepared, mut trace) = (workbench.prepare(&words.parse().unwrap()).unwrap(), Vec::new());
    let report = workbench.run_prepared(&prepared, Some(&mut trace), &mut |_| {}).unwrap();
    (report, String::from_utf8(trace).unwrap())
}

pub fn comparable(report: &Report) -> serde_json::Value {
    serde_json::to_value(Report { seconds: 0.0, ..report.clone() }).unwrap()
}

/// Checks that recording changes nothing, and that the replay gives the same report.
pub fn round_trip(workbench: &Workbench, words: &str) -> Report {
    let plain = workbench.run(&words.parse().unwrap()).unwrap();
    let (recorded, trace) = record(workbench, words);
    assert_eq!(comparable(&recorded), comparable(&plain), "{words}");
    assert_eq!(
        comparable(&workbench.replay(trace.as_bytes()).unwrap().1),
        comparable(&plain),
        "{words}"
    );
    plain
}

fn refusal(trace: &str) -> String {
    Workbench::new().replay(trace.as_bytes()).err().expect("a refusal").0
}

#[test]
fn a_seed_gives_the_stored_trace_byte_for_byte() {
    for _ in 0..2 {
        assert_eq!(record(&Workbench::new(), "chang-roberts ring:3 --seed 7").1, STORED);
    }
    assert_ne!(record(&Workbench::new(), "chang-roberts ring:3 --seed 8").1, STORED);
}

#[test]
fn the_stored_trace_replays_however_an_editor_saved_it() {
    for trace in [
        STORED.to_owned(),
        format!("\u{feff}{}\r\n", STORED.replace('\n', "\r\n")),
        STORED.trim().to_owned(),
    ] {
        let (_, report) = Workbench::new().replay(trace.as_bytes()).unwrap();
        assert_eq!(
            (report.verdict, &report.outcome["leader"]),
            (jeton_core::Verdict::Holds, &3.into())
        );
    }
}

#[test]
fn a_stored_loop_replays_though_the_problem_now_remembers_more() {
    let trace = include_str!("data/starvation-v1.jsonl");
    let (_, report) = Workbench::new().replay(trace.as_bytes()).unwrap();
    let broken = report.properties.iter().filter(|it| it.detail.is_some()).map(|it| &*it.name);
    assert_eq!((Vec::from_iter(broken), report.events), (vec!["no producer starves"], 14));
    let mut open = Vec::from_iter(trace.lines());
    open.remove(open.len() - 2);
    assert!(refusal(&open.join("\n")).contains("does not return to its first state"));
}

#[test]
fn a_replay_reports_what_the_run_did() {
    let workbench = Workbench::new();
    let faults = [
        "",
        "--loss 0.05",
        "--duplicate 0.05",
        "--crash 2@1.5",
        "--crash 1",
        "--max-events 20",
        "--channels unordered --duplicate 0.1",
    ];
    for (seed, faults) in faults.iter().enumerate() {
        for run in [
            "franklin ring:9 --ports random",
            "phase complete:6",
            "echo random:30,70 --delay weight",
        ] {
            round_trip(&workbench, &format!("{run} --seed {seed} {faults}"));
        }
    }
}

#[test]
fn a_trace_cut_at_any_byte_is_refused() {
    for length in 15..STORED.trim().len() {
        assert!(refusal(&STORED[..length]).contains("cut off"), "at byte {length}");
    }
    assert_eq!(refusal(""), "the trace is empty");
    assert!(refusal("1 2\n2 3\n").starts_with("this is not a Jeton trace"));
    assert!(
        refusal(&STORED.replace("\"jeton_trace\":1", "\"jeton_trace\":9")).contains("format 9")
    );
}

#[test]
fn a_replay_says_where_it_diverges() {
    let other_algorithm = STORED.replace("chang-roberts", "franklin");
    assert!(refusal(&other_algorithm).starts_with("the replay diverges at event 1: "));
    let mut lines: Vec<&str> = STORED.lines().collect();
    let twice = [&lines[..5], &lines[4..]].concat().join("\n");
    assert!(
        refusal(&twice).starts_with("the replay diverges at event 5: message "),
        "{}",
        refusal(&twice)
    );
    lines.remove(lines.len() - 2);
    assert!(refusal(&lines.join("\n")).contains("the run is not over"));
}

#[test]
fn the_first_fault_of_a_long_trace_is_the_one_reported() {
    let (workbench, words) = (Workbench::new(), "chang-roberts ring:100 --ids descending");
    round_trip(&workbench, words);
    let trace = record(&workbench, words).1;
    let lines: Vec<&str> = trace.lines().collect();
    let with = |damaged: usize, diverging: usize| {
        let mut lines = Vec::from_iter(lines.iter().map(|&line| line.to_owned()));
        lines[damaged] = lines[damaged].replace("\"state\":", "\"state\":[");
        lines[diverging] = lines[diverging].replace("\"state\":", "\"choices\":[1],\"state\":");
        // Without its end, too.
        refusal(&lines[..lines.len() - 1].join("\n"))
    };
    for (first, second) in [(1, 2), (10, 1000), (3000, 3001), (4000, lines.len() - 2)] {
        let said = with(first, second);
        assert!(said.starts_with(&format!("line {} of the trace is damaged", first + 1)), "{said}");
        let said = with(second, first);
        assert!(said.starts_with(&format!("the replay diverges at event {first}: ")), "{said}");
    }
}
