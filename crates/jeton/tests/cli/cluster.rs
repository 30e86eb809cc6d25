//! `jeton cluster`.

use super::processes::{Running, eventually, is_alive, signal};
use super::{jeton, jeton_in};
use jeton::{Program, Relation, Topology, Workbench};

/// A small network that `program` accepts, with the options of a short run.
fn setting(workbench: &Workbench, program: &Program) -> String {
    let network = match program.needs.topology {
        Topology::Any => "random:6,9",
        Topology::Tree => "tree:6",
        Topology::Grid => "grid:3x2",
        Topology::Ring | Topology::OrientedRing | Topology::OneWayRing => "ring:5",
        Topology::Star => "star:4",
        Topology::Complete => "complete:4",
    };
    let example = program.entry.example.split(' ').next().unwrap();
    let settings = [network, example].map(|it| format!("{} {it} --requests 4", program.entry.name));
    let runs = |words: &String| workbench.run(&words.parse().unwrap()).is_ok();
    settings.into_iter().find(runs).unwrap_or_else(|| panic!("{} needs more", program.entry.name))
}

/// The simulator's count of messages, if that is proved exact and no schedule changes it.
fn fixed_count(workbench: &Workbench, words: &str) -> Option<u64> {
    let mut prepared = workbench.prepare(&words.parse().unwrap()).unwrap();
    let mut counts = (0..40).map(|seed| {
        prepared.options.seed = seed;
        let report = workbench.run_prepared(&prepared, None, &mut |_| {}).unwrap();
        let mut bounds = report.bounds.iter().filter(|bound| bound.measure == "messages");
        bounds.any(|bound| bound.relation == Relation::Exactly).then_some(report.messages)
    });
    let first = counts.next()?;
    first.filter(|_| counts.all(|count| count == first))
}

#[test]
fn every_correct_algorithm_holds_over_tcp() {
    let (workbench, mut compared) = (Workbench::new(), 0);
    for program in workbench.programs().iter().filter(|program| program.entry.fault.is_none()) {
        let words = setting(&workbench, program);
        let ran = jeton(&format!("cluster {words} --delay-seconds 0.002 --json"));
        assert_eq!((ran.code, &*ran.stderr), (0, ""), "jeton cluster {words}\n{}", ran.stdout);
        if let Some(count) = fixed_count(&workbench, &words) {
            assert_eq!(ran.json()["messages"], count, "jeton cluster {words}");
            compared += 1;
        }
    }
    assert!(compared >= 8, "only {compared} counts were compared");
}

#[test]
fn every_layer_holds_over_tcp() {
    for layer in Workbench::new().layers() {
        let words = format!("echo complete:3 --with {}", layer.name);
        let words = if jeton(&format!("run {words}")).code == 0 {
            words
        } else {
            words.replace("complete", "ring")
        };
        let ran = jeton(&format!("cluster {words}"));
        assert_eq!(ran.code, 0, "jeton cluster {words}\n{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn a_run_has_its_formula_s_cost_and_its_trace_replays() {
    let folder = tempfile::tempdir().unwrap();
    let words = "cluster chang-roberts ring:6 --ids descending --json --trace t --html t.html";
    for words in [words, "replay t --json"] {
        let report = jeton_in(folder.path(), words).json();
        assert_eq!((&report["messages"], &report["outcome"]["leader"]), (&27.into(), &6.into()));
    }
    assert!(folder.path().join("t.html").exists());
}

#[test]
fn requests_in_turn_cost_what_they_cost_in_the_simulator() {
    let words = "naimi-trehel complete:4 --ids ascending --param order=4,4,2,3,1,4 --json";
    let costs = &jeton(&format!("cluster {words}")).json()["outcome"]["messages_by_entry"];
    assert_eq!(*costs, serde_json::json!([2, 0, 3, 3, 2, 4]));
}

#[test]
fn a_wrong_algorithm_is_refuted() {
    let ran = jeton("cluster lamport-as-printed complete:2");
    assert!(ran.code == 1 && ran.stdout.contains("asks and never enters"), "{}", ran.stdout);
}

#[test]
fn limits_and_bad_input_are_reported() {
    let ran = jeton("cluster token-ring ring:3 --requests 1000000 --max-seconds 0.5");
    assert!(ran.code == 3 && ran.stdout.contains("raise --max-seconds"), "{}", ran.stdout);
    for (words, cause) in [
        ("echo ring:501", "at most 500 nodes"),
        ("echo ring:3 --channels unordered", "real links are FIFO"),
        ("echo ring:3 --delay-seconds nan", "number of seconds"),
    ] {
        let ran = jeton(&format!("cluster {words}"));
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn no_process_outlives_the_command() {
    for victim_is_a_node in [false, true] {
        let words = ["cluster", "token-ring", "ring:3", "--requests", "1000000"];
        let mut cluster = Running::start(".".as_ref(), &words);
        eventually("three nodes run", || cluster.children().len() == 3);
        let nodes = cluster.children();
        std::thread::sleep(std::time::Duration::from_millis(200));
        if victim_is_a_node {
            signal(nodes[1], "KILL");
            let ran = cluster.end();
            assert!(ran.code == 3 && ran.stdout.contains("SIGKILL"), "{}", ran.stdout);
        } else {
            cluster.signal("KILL");
        }
        eventually("all have ended", || !nodes.iter().any(|&node| is_alive(node)));
    }
}
