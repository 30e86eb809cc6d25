//! What an entry costs, and in what order nodes enter.

use crate::{ALGORITHMS, entries, events, figure, holds, state};
use jeton_core::Stepper;
use jeton_workbench::Workbench;
use serde_json::json;
use std::collections::BTreeSet;

const IN_TURN: &str = "complete:4 --ids 0,1,2,3 --param order=3,3,1,2,0,3";

#[test]
fn sequential_entries_cost_what_was_worked_out() {
    let worked = [
        ("lamport", [9; 6]),
        ("ricart-agrawala", [6; 6]),
        ("carvalho-roucairol", [6, 0, 4, 6, 6, 6]),
        ("naimi-trehel", [2, 0, 3, 3, 2, 4]),
        ("naimi-trehel --param tree=path", [4, 0, 2, 3, 3, 2]),
        ("central", [3, 3, 3, 3, 0, 3]),
    ];
    for (algorithm, costs) in worked {
        let report = holds(&format!("{algorithm} {IN_TURN}"));
        assert_eq!(report.outcome["messages_by_entry"], json!(costs), "{algorithm}");
    }
}

#[test]
fn naimi_trehel_leaves_the_pointers_that_were_worked_out() {
    for (tree, pointers) in [("star", json!([3, 3, 3, null])), ("path", json!([3, 2, 0, null]))] {
        let events = events(&format!("naimi-trehel {IN_TURN} --param tree={tree}"));
        let last = |node| events.iter().rfind(|event| event.node == node).unwrap();
        let found: Vec<_> =
            (0..4).map(|node| &last(node).state.as_ref().unwrap()["last"]).collect();
        assert_eq!(json!(found), pointers);
    }
}

#[test]
fn three_concurrent_requests_cost_one_of_the_known_totals() {
    let known: [(&str, &[usize]); 4] = [
        ("ricart-agrawala", &[12]),
        ("carvalho-roucairol", &[6, 8, 10, 12]),
        ("naimi-trehel", &[5, 6, 7]),
        ("central", &[6]),
    ];
    for (algorithm, totals) in known {
        let mut found = BTreeSet::new();
        let start = begin(&format!("{algorithm} complete:3 --requests 1"));
        every_ending(&start, &mut |_, sent| _ = found.insert(sent));
        assert_eq!(Vec::from_iter(found), totals, "{algorithm}");
    }
}

#[test]
fn equal_stamps_let_the_smaller_id_in_first_on_every_schedule() {
    let mut orders = BTreeSet::new();
    let mut asked = begin("lamport complete:2 --requests 1");
    for call in asked.enabled() {
        asked.apply(&call.step, None).unwrap();
    }
    every_ending(&asked, &mut |entered, _| _ = orders.insert(entered.to_vec()));
    assert_eq!(Vec::from_iter(orders), [[0, 1]]);
}

#[test]
fn permission_algorithms_let_nodes_in_by_stamp_then_id() {
    for (algorithm, stamp) in [("lamport", "/queue/0/0"), ("ricart-agrawala", "/stamp")] {
        let events = events(&format!("{algorithm} complete:5 --ids ascending --param think=3"));
        let order: Vec<_> = entries(&events).map(|at| (state(at, stamp), at.node)).collect();
        assert_eq!(order.len(), 50);
        assert!(order.is_sorted_by(|a, b| a < b), "{algorithm}: {order:?}");
    }
}

#[test]
fn random_sequential_requests_cost_the_known_means() {
    let harmonic = [1.0, 3.0 / 2.0, 11.0 / 6.0, 25.0 / 12.0, 137.0 / 60.0];
    for (n, harmonic) in (2..).zip(harmonic) {
        for (algorithm, mean) in
            [("naimi-trehel", harmonic), ("carvalho-roucairol", n as f64 - 1.0)]
        {
            let each = 30_000 / n;
            let words = format!("{algorithm} complete:{n} --requests {each} --param order=random");
            let report = holds(&words);
            assert_eq!(figure(&report, "entries"), 30_000.0);
            let found = figure(&report, "messages_per_entry");
            assert!((found / mean - 1.0).abs() < 0.02, "{words}: {found}, not {mean}");
        }
    }
}

#[test]
fn single_entries_stay_in_their_range() {
    let order: Vec<_> =
        (0..300u64).map(|turn| (turn * turn * turn % 101 % 7 + 1).to_string()).collect();
    let costs = |algorithm: &str| -> BTreeSet<u64> {
        let report = holds(&format!("{algorithm} complete:7 --param order={}", order.join(",")));
        serde_json::from_value(report.outcome["messages_by_entry"].clone()).unwrap()
    };
    assert!(costs("carvalho-roucairol").iter().all(|cost| cost % 2 == 0 && *cost <= 12));
    assert!(costs("naimi-trehel").iter().all(|cost| matches!(cost, 0 | 2..=7)));
    let worst = holds("naimi-trehel complete:7 --ids ascending --param tree=path --param order=7");
    assert_eq!(worst.messages, 7);
}

#[test]
fn a_busy_token_ring_serves_in_ring_order_for_one_message_each() {
    let words = "token-ring ring:4 --requests 3 --param think=0";
    let order: Vec<_> = entries(&events(words)).map(|event| event.node).collect();
    assert_eq!(order, [1, 2, 3, 0].repeat(3));
    // The last release sends the token on once more.
    assert_eq!(holds(words).messages, 12 + 1);
}

#[test]
fn all_hold_on_small_networks_under_any_load() {
    for algorithm in ALGORITHMS {
        for seed in 0..60 {
            let (n, think) = (1 + seed % 6, [0.0, 0.5, 4.0, 30.0][seed / 15]);
            let channels = if algorithm == "lamport" { "fifo" } else { "unordered" };
            let report = holds(&format!(
                "{algorithm} complete:{n} --seed {seed} --channels {channels} --ports random \
                 --param think={think}"
            ));
            assert_eq!(figure(&report, "entries"), 10.0 * n as f64);
        }
    }
}

#[test]
fn all_hold_on_hundreds_of_nodes() {
    for algorithm in ALGORITHMS {
        let report = holds(&format!("{algorithm} complete:200 --requests 2 --param load=1"));
        assert_eq!(figure(&report, "entries"), 400.0);
        match algorithm {
            "lamport" => assert_eq!(report.messages, 400 * 3 * 199),
            "ricart-agrawala" => assert_eq!(report.messages, 400 * 2 * 199),
            "central" => assert_eq!(report.messages, 398 * 3),
            _ => {}
        }
    }
}

#[test]
fn naimi_trehel_runs_on_a_hundred_thousand_nodes() {
    let report = holds("naimi-trehel complete:100000 --requests 1");
    assert_eq!((figure(&report, "entries"), report.network.links), (1e5, 4_999_950_000));
}

#[test]
fn naimi_trehel_starts_from_a_built_tree() {
    for builder in ["echo", "dfs", "ghs"] {
        for seed in 0..20 {
            let n = 1 + seed * 2;
            let report = holds(&format!("naimi-trehel-on-{builder} complete:{n} --seed {seed}"));
            assert_eq!(figure(&report, "entries"), 10.0 * f64::from(n));
        }
    }
    // Echo with equal delays builds the star, and a depth-first search the path.
    for (builder, tree) in [("echo", "star"), ("dfs", "path")] {
        let built = holds(&format!("naimi-trehel-on-{builder} {IN_TURN} --delay unit"));
        let given = holds(&format!("naimi-trehel {IN_TURN} --param tree={tree}"));
        assert_eq!(built.outcome["messages_by_entry"], given.outcome["messages_by_entry"]);
        assert_eq!(built.messages_by_part[builder], 12);
    }
}

/// The system of `jeton run WORDS --ids ascending`, before any event.
fn begin(words: &str) -> Stepper {
    let spec = format!("{words} --ids ascending").parse().unwrap();
    Stepper::new(&Workbench::new().prepare(&spec).unwrap().system)
}

/// Calls `finished` with the nodes that entered and the messages sent, once for each way in which
/// the run can end with every request made.
fn every_ending(stepper: &Stepper, finished: &mut impl FnMut(&[usize], usize)) {
    let mut seen = std::collections::HashSet::new();
    let mut open = vec![(stepper.clone(), Vec::new(), 0)];
    while let Some((stepper, entered, sent)) = open.pop() {
        let enabled = stepper.enabled();
        if enabled.is_empty() {
            assert_eq!(stepper.finish().violations(), []);
            finished(&entered, sent);
        }
        for enabled in enabled {
            let (mut next, mut entered) = (stepper.clone(), entered.clone());
            let event = next.apply(&enabled.step, None).unwrap();
            entered.extend(event.indications.iter().map(|_| event.node));
            let sent = sent + event.sends.len();
            let links = next.in_transit().map(|(to, port, it)| (to, port, it.body.clone()));
            if seen.insert((next.locals().to_vec(), Vec::from_iter(links), entered.clone(), sent)) {
                open.push((next, entered, sent));
            }
        }
    }
}
