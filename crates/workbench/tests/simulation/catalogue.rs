//! What every entry of the catalogue must do.

use crate::traces::{comparable, record, round_trip};
use jeton_core::Verdict;
use jeton_workbench::Workbench;

#[test]
fn each_example_holds_unless_its_algorithm_is_wrong() {
    let workbench = Workbench::new();
    let algorithms = workbench.programs().iter().map(|program| &program.entry);
    let algorithms = algorithms.map(|entry| (entry, format!("{} {}", entry.name, entry.example)));
    let layers =
        workbench.layers().map(|entry| (entry, format!("{} --with {}", entry.example, entry.name)));
    let mut surprises = Vec::new();
    for (entry, words) in algorithms.chain(layers) {
        let expected = if entry.fault.is_some() { Verdict::Violated } else { Verdict::Holds };
        let report =
            format!("{words} --max-seconds 60").parse().and_then(|spec| workbench.check(&spec));
        let verdict = report.map(|report| report.verdict);
        surprises.extend((verdict != Ok(expected)).then_some((words, verdict)));
    }
    assert_eq!(surprises, []);
}

#[test]
fn each_right_algorithm_holds_in_a_run_that_replays() {
    let workbench = Workbench::new();
    for program in workbench.programs().iter().filter(|program| program.entry.fault.is_none()) {
        let network = program.entry.example.split(' ').next().unwrap().replace("all:", "tree:");
        let words = format!("{} {network} --requests 2", program.entry.name);
        assert_eq!(round_trip(&workbench, &words).verdict, Verdict::Holds, "{words}");
    }
}

#[test]
fn recording_changes_no_run_with_faults() {
    let (workbench, mut compared) = (Workbench::new(), 0);
    let programs = workbench.programs().iter().filter(|program| program.entry.fault.is_none());
    let bare = programs.map(|it| (it.entry.name, it.entry.example));
    let mut subjects = Vec::from_iter(bare.map(|(name, example)| {
        format!("{name} {}", example.split(' ').next().unwrap().replace("all:", "tree:"))
    }));
    subjects.push("dijkstra-stabilising ring:4 --with lamport-clock".to_owned());
    for subject in subjects {
        let faults =
            ["--crash 2@0.5", "--crash 2@0.5..1.5", "--crash 1@2 --loss 0.1", "--duplicate 0.1"];
        for (seed, faults) in faults.repeat(2).into_iter().enumerate() {
            let words = format!("{subject} {faults} --seed {seed} --requests 2 --max-events 2000");
            // Not every algorithm takes every fault.
            let Ok(plain) = workbench.run(&words.parse().unwrap()) else { continue };
            assert_eq!(comparable(&record(&workbench, &words).0), comparable(&plain), "{words}");
            compared += 1;
        }
    }
    assert!(compared > 400, "{compared}");
}

#[test]
fn asking_for_costs_hides_no_starvation() {
    let check = |name: &str| {
        Workbench::new()
            .check(&format!("{name} complete:3 --param buffer=1 --costs").parse().unwrap())
            .unwrap()
    };
    let starved = check("credit-ring-as-printed");
    assert_eq!((starved.verdict, starved.covered.requests), (Verdict::Violated, None));
    assert_eq!(check("credit-ring").verdict, Verdict::Holds);
}

#[test]
fn a_fault_that_breaks_an_invariant_is_recorded_and_replayed() {
    let workbench = Workbench::new();
    for words in [
        "producer-consumer path:2 --crash 2@1",
        "rendezvous complete:3 --loss 0.2",
        "static-credits complete:3 --loss 0.2",
        "credit-ring complete:3 --duplicate 0.2",
    ] {
        let (recorded, trace) = record(&workbench, words);
        let (plain, replayed) = (crate::run(words), workbench.replay(trace.as_bytes()).unwrap().1);
        assert_eq!(
            [plain.verdict, recorded.verdict, replayed.verdict],
            [Verdict::Violated; 3],
            "{words}"
        );
    }
}
