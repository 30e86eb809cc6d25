use crate::repeat;
use jeton_core::Verdict;
use jeton_sweep::search::{Found, Searched, search};
use jeton_workbench::Workbench;

fn on_threads(words: &str, threads: usize) -> Searched {
    let threads = threads.try_into().unwrap();
    search(&Workbench::new(), &words.parse().unwrap(), threads, &mut |_| {}).unwrap()
}

/// What the search finds, after its trace and its command were seen to repeat it.
fn found(words: &str) -> Found {
    let (workbench, mut trace) = (Workbench::new(), Vec::new());
    let found = on_threads(words, 2).found.unwrap_or_else(|| panic!("{words}: nothing"));
    found.record(&workbench, &mut trace).unwrap();
    let replayed = workbench.replay(&trace[..]).unwrap().1;
    for again in [Some(replayed), found.command.as_deref().map(repeat)].into_iter().flatten() {
        let figures = |run: &jeton_core::report::Report| (run.verdict, run.messages, run.time);
        assert_eq!(figures(&again), figures(&found.report), "{words}");
    }
    found
}

#[test]
fn it_finds_the_known_worst_cases() {
    assert_eq!(found("chang-roberts ring:16 --tries 20000").report.messages, 16 * 17 / 2 + 16);
    assert_eq!(found("franklin ring:8 --tries 5000").report.messages, 72);
    assert_eq!(found("chang-roberts ring:12 --for time --tries 5000").report.time, Some(35.0));
}

#[test]
fn it_looks_for_the_fault_of_a_wrong_layer() {
    let found = found("chatter ring:3 --with dijkstra-scholten-as-printed --tries 2000");
    assert_eq!(found.report.verdict, Verdict::Violated);
}

#[test]
fn it_holds_fixed_what_is_given() {
    let scenario =
        found("chang-roberts ring:5 --ids 2,4,1,5,3 --for time --tries 500").system.scenario;
    assert_eq!((&scenario.ids[..], &scenario.initiators[..]), (&[2, 4, 1, 5, 3][..], &[4][..]));
}

#[test]
fn it_varies_delays_and_weights_alone() {
    for subject in ["extinction complete:6", "ghs grid:3x3"] {
        let fixed = format!("{subject} --ids ascending --initiators all");
        let usual = crate::sweep(&format!("{fixed} --runs 100")).rows[0].messages.unwrap().max;
        assert!(
            found(&format!("{fixed} --tries 8000")).report.messages as f64 > usual,
            "{subject}"
        );
    }
}

#[test]
fn it_breaks_lamport_without_fifo_in_the_fewest_steps() {
    let report = found("lamport complete:10 --channels unordered --tries 100000").report;
    // Two requests, each of which nine nodes receive and answer.
    assert_eq!((report.verdict, report.events), (Verdict::Violated, 2 * (1 + 9 + 9)));
}

#[test]
fn it_breaks_quorums_of_five_nodes_in_few_steps() {
    for (subject, most_steps) in
        [("raft-commits-old-term complete:5", 80), ("paxos-forgets complete:5 --restarts 1", 30)]
    {
        for seed in 0..2 {
            let found = found(&format!("{subject} --seed {seed} --tries 6000"));
            assert!(found.counterexample.is_some(), "{subject}, seed {seed}");
            assert!(found.report.events <= most_steps, "{subject}: {}", found.report.events);
        }
    }
}

#[test]
fn it_shrinks_a_run_that_ends_in_debt() {
    let found = found("ricart-agrawala complete:6 --loss 0.01 --tries 50");
    // One request and five losses is the least; a loss among the replies takes five more.
    assert!(
        found.report.verdict == Verdict::Violated && found.report.events <= 11,
        "{:?}",
        found.report
    );
}

#[test]
fn it_blames_no_right_algorithm() {
    let workbench = Workbench::new();
    for program in workbench.programs().iter().filter(|program| program.entry.fault.is_none()) {
        let (name, example) = (program.entry.name, program.entry.example.split(' ').next());
        let network = example.filter(|network| !network.starts_with("all:"));
        let network = network.unwrap_or(program.needs.topology.example());
        let searched =
            on_threads(&format!("{name} {network} --for violation --requests 2 --tries 40"), 2);
        assert!(searched.progress.tries >= 40, "{name}");
        assert!(searched.found.is_none(), "{name}: {:?}", searched.found.map(|found| found.report));
    }
}

#[test]
fn it_blames_no_algorithm_for_faults_that_it_tolerates() {
    for subject in [
        "raft complete:1 --for violation",
        "raft complete:3 --crashes 1",
        "raft complete:3 --crash 1@0",
        "raft complete:3 --restarts 1 --losses 2",
        "paxos complete:3 --crashes 1 --restarts 1 --losses 2",
        "abd complete:3 --crashes 1",
        "ben-or complete:3 --crashes 1",
        "bully complete:3 --crashes 2",
        "two-phase-commit complete:3 --restarts 2",
    ] {
        let found = on_threads(&format!("{subject} --tries 80"), 2).found;
        assert!(found.is_none(), "{subject}: {:?}", found.map(|found| found.report));
    }
}

#[test]
fn threads_do_not_change_the_result() {
    let result = |threads| {
        let searched = on_threads("acx grid:3x4 --tries 6000", threads);
        (searched.progress, searched.found.unwrap().system.scenario.ids.clone())
    };
    assert_eq!(result(1), result(3));
}

#[test]
fn a_violation_spares_most_of_the_tries() {
    let searched = on_threads("best-effort-broadcast complete:3 --crashes 1 --tries 5000", 2);
    assert!(searched.found.is_some() && searched.progress.tries < 2000, "{:?}", searched.progress);
}
