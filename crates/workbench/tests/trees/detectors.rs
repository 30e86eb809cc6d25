//! The stop flood, the detectors and Bellman-Ford on single runs.

use crate::schedule::{broken, random_run};
use crate::{cost, holds, random_network, system, try_run};
use jeton_core::EventKind;
use jeton_core::trace::Event;
use jeton_core::{Action, Move, Stepper};

const DETECTORS: [&str; 5] =
    ["dijkstra-scholten", "shavit-francez", "safra", "max-wave", "tree-wave"];

/// A random network and the weakest assumptions that `detector` accepts.
fn setting(detector: &str, seed: u64, most: u64) -> String {
    let network = match detector {
        "safra" => format!("ring:{} --seed {seed}", 1 + seed % most),
        _ => random_network(seed, most),
    };
    let channels = if detector == "max-wave" { "fifo" } else { "unordered" };
    let initiators = if detector == "dijkstra-scholten" { "--initiators one" } else { "" };
    format!("{network} --channels {channels} {initiators}")
}

#[test]
fn worked_costs_of_the_stop_flood() {
    assert_eq!(cost("stop-flood complete:3 --initiators one"), (6, 2));
    assert_eq!(cost("stop-flood grid:4x3 --initiators one"), (34, 6));
    assert_eq!(cost("stop-flood grid:4x3"), (34, 1));
    assert_eq!(cost("stop-flood path:1"), (0, 0));
}

#[test]
fn worked_costs_over_dfs() {
    for (network, m, total) in [("complete:3", 3, 18), ("complete:4", 6, 36), ("grid:4x3", 17, 102)]
    {
        let report = holds(&format!("dfs {network} --with dijkstra-scholten"));
        assert_eq!((report.messages, report.messages_by_part["dfs"]), (total, 2 * m));
        assert_eq!(holds(&format!("dfs {network} --with shavit-francez")).messages, 8 * m);
    }
}

#[test]
fn a_computation_that_sends_nothing_costs_one_round() {
    let idle = |words: &str| holds(&format!("chatter {words} --param messages=0")).messages;
    assert_eq!(idle("grid:4x3 --with dijkstra-scholten"), 34);
    assert_eq!(idle("grid:4x3 --with shavit-francez"), 2 * 34);
    assert_eq!(idle("grid:4x3 --with tree-wave"), 2 * 34);
    // The first wave finds the initiator still active.
    assert_eq!(idle("grid:4x3 --with max-wave --initiators one"), 3 * 34);
    for n in 1..8 {
        assert_eq!(idle(&format!("ring:{n} --with safra")), 3 * n);
    }
}

#[test]
fn repeated_waves_cost_the_same_each_time() {
    for seed in 0..20 {
        let sent = |detector| {
            holds(&format!("dfs grid:4x3 --with {detector} --seed {seed}")).messages_by_kind
        };
        let (max, tree) = (sent("max-wave"), sent("tree-wave"));
        assert!(max["Wave"] > 34 && max["Wave"] % 34 == 0);
        assert_eq!((tree["Probe"] % 11, tree["Answer"] - tree["Probe"]), (0, 11));
    }
}

#[test]
fn detectors_hold_over_silent_and_halting_algorithms() {
    for detector in DETECTORS {
        for seed in 0..40 {
            let setting = setting(detector, seed, 12);
            for basic in ["chatter", "bellman-ford", "parallel-trees", "echo", "tree-to-extremum"] {
                let outcome = holds(&format!("{basic} {setting} --with {detector}")).outcome;
                let time = |name: &str| outcome.get(name).and_then(|time| time.as_f64());
                assert!(time("terminated_at") <= time("announced_at"));
            }
        }
        holds(&format!("ghs ring:9 --with {detector}"));
        for n in 1..4 {
            holds(&format!("chang-roberts ring:{n} --with {detector}"));
        }
    }
    holds("bellman-ford grid:4x3 --with dijkstra-scholten --with tree-wave");
}

/// Without its control messages, a run is a complete run of the basic algorithm alone.
#[test]
fn detectors_do_not_interfere() {
    let cases = DETECTORS.iter().flat_map(|detector| (0..20).map(move |seed| (detector, seed)));
    for (detector, seed) in cases {
        for basic in ["chatter --param messages=4", "bellman-ford"] {
            let words = format!("{basic} {} --with {detector}", setting(detector, seed, 6));
            let (watched, steps) = random_run(&words, seed);
            let program = system(&format!("{basic} path:1")).program;
            let scenario = (*watched.system().scenario).clone();
            let mut alone = Stepper::new(&jeton_core::System::new(&program, scenario).unwrap());
            for (step, event) in steps {
                let sends = event.sends.iter();
                let sends: Vec<_> =
                    sends.filter_map(|s| Some((s.port, s.body.get("Basic")?))).collect();
                let told = event.indications.iter().filter(|told| *told != "Terminated");
                let Some(action) = basic_action(&alone, &step) else {
                    assert!(sends.is_empty() && told.count() == 0, "{words}");
                    continue;
                };
                let same = alone.apply(&Move { action, ..step }, None).unwrap();
                assert!(same.sends.iter().map(|sent| (sent.port, &sent.body)).eq(sends), "{words}");
                assert!(same.indications.iter().eq(told), "{words}");
            }
            assert_eq!(broken(&alone), [""; 0], "{words}");
        }
    }
}

/// What `step` of a watched run is to the algorithm `alone`; nothing if it is a control message.
fn basic_action(alone: &Stepper, step: &Move) -> Option<Action> {
    let json = |message| serde_json::to_value(message).unwrap();
    Some(match &step.action {
        Action::Deliver { port, message } => {
            let basic = json(message.body.clone()).get("Basic")?.clone();
            let mut arriving = alone.arriving(step.node, *port);
            let bare = arriving.find(|bare| json(bare.body.clone()) == basic).unwrap();
            Action::Deliver { port: *port, message: bare.clone() }
        }
        Action::Timer { .. } => {
            Action::Timer { timer: *alone.locals()[step.node].timers.keys().next().unwrap() }
        }
        other => other.clone(),
    })
}

#[test]
fn safra_sends_at_most_3n_minus_2_tokens_after_termination() {
    let is_basic = |(step, event): &(Move, Event)| match &step.action {
        Action::Deliver { message, .. } => format!("{:?}", message.body).starts_with("Basic"),
        _ => matches!(event.kind, EventKind::Start | EventKind::Timer { .. }),
    };
    for n in 2..5 {
        let tokens_after = |seed| {
            let words = format!("chatter ring:{n} --with safra --param messages=3");
            let (_, steps) = random_run(&words, seed);
            let after = &steps[steps.iter().rposition(is_basic).unwrap() + 1..];
            after.iter().flat_map(|(_, event)| &event.sends).filter(|s| s.kind == "Token").count()
        };
        let most = (0..200).map(tokens_after).max().unwrap();
        assert!(2 * n <= most && most <= 3 * n - 2, "{most} tokens on ring:{n}");
    }
}

#[test]
fn detectors_refuse_what_they_cannot_watch() {
    let refusal = |words: &str| try_run(words).unwrap_err().0;
    for detector in DETECTORS {
        let refusal = refusal(&format!("ricart-agrawala complete:3 --with {detector}"));
        assert!(refusal.contains("its application") || refusal.contains("ring"), "{refusal}");
    }
    assert!(
        refusal("chatter ring:3 --with dijkstra-scholten --initiators all").contains("one init")
    );
    assert!(refusal("chatter star:5 --with safra").contains("ring"));
}

#[test]
fn bellman_ford_finds_the_distances_of_floyd_and_warshall() {
    for seed in 0..100 {
        let words = format!("bellman-ford {} --channels unordered", random_network(seed, 20));
        let network = system(&words).scenario.network.clone();
        let n = network.nodes();
        let direct = |a, b| network.port_to(a, b).map_or(f64::INFINITY, |p| network.weight(a, p));
        let mut far: Vec<Vec<_>> = (0..n).map(|a| (0..n).map(|b| direct(a, b)).collect()).collect();
        for (via, a, b) in (0..n.pow(3)).map(|i| (i / n / n, i / n % n, i % n)) {
            far[a][b] = far[a][b].min(far[a][via] + far[via][b]);
        }
        let largest = far[0][1..].iter().fold(0.0, |most: f64, &next| most.max(next));
        assert_eq!(holds(&words).outcome["largest_distance"].as_f64(), Some(largest), "{words}");
    }
}

#[test]
fn the_printed_stop_flood_holds_on_two_nodes() {
    let pair = try_run("stop-flood-as-printed path:2").unwrap();
    assert_eq!(pair.verdict, jeton_core::Verdict::Holds);
}
