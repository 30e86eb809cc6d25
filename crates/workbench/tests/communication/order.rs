use crate::Shape::Ends;
use crate::script::Script;
use crate::{CHANNELS, breaks, figure, holds, proved, refused, refuted};
use jeton_algorithms::order::{CAUSAL_ORDER, EXACTLY_ONCE, FIFO_ORDER};
use jeton_core::Action;
use jeton_core::Rng;
use serde_json::json;
use std::collections::BTreeSet;

/// All of the triangle but the arrival of `a`, which `c` has overtaken by way of node 1.
const TRIANGLE: &str = "S0>2:a S0>1:b 0>1:b S1>2:c 1>2:c";

#[test]
fn each_keeps_its_promise_on_every_schedule() {
    proved("direct-delivery complete:3");
    for name in ["fifo-delivery", "causal-history", "causal-matrix"] {
        proved(&format!("{name} complete:3 --param to=later --requests 3 --channels unordered"));
        proved(&format!("{name} complete:3 --requests 1 --channels unordered"));
    }
    proved("causal-matrix complete:3");
    // For two nodes, FIFO order is causal order.
    proved("fifo-delivery complete:2 --param order=causal --requests 3 --channels unordered");
}

#[test]
#[ignore = "a larger check"]
fn six_sends_hold_on_every_schedule() {
    for name in ["fifo-delivery", "causal-history", "causal-matrix"] {
        proved(&format!("{name} complete:3 --channels unordered"));
    }
}

#[test]
fn seeded_runs_hold_on_large_networks() {
    for (seed, to) in ["any", "next", "first"].iter().enumerate() {
        let load = format!("--param to={to} --param think=0.1 --seed {seed}");
        assert_eq!(holds(&format!("direct-delivery complete:300 {load}")).messages, 3000);
        for (name, nodes) in [("fifo-delivery", 300), ("causal-history", 50), ("causal-matrix", 50)]
        {
            let report = holds(&format!("{name} complete:{nodes} {load} --channels unordered"));
            assert_eq!(report.messages, 10 * nodes);
        }
    }
    assert_eq!(figure(&holds("direct-delivery complete:9 --delay unit"), "mean_latency"), 1.0);
}

#[test]
fn fifo_delivery_is_not_causal() {
    for name in ["direct-delivery", "fifo-delivery"] {
        let broken = Script::new(name, 3, "--param order=causal").play(TRIANGLE).broken().unwrap();
        assert_eq!(
            broken,
            "causal order: 2 delivers item 0 of 1 before item 0 of 0, which precedes it"
        );
        refuted(&format!("{name} complete:3 --param order=causal"), CAUSAL_ORDER, Ends);
    }
}

#[test]
fn a_history_brings_the_late_message_along() {
    let mut script = Script::new("causal-history", 3, "");
    assert_eq!(script.play(TRIANGLE).told("Deliver", "from"), [0, 0, 1]);
    assert_eq!(script.play("0>2:a").told("Deliver", "from"), [0, 0, 1]);
    let lengths = script.sent.iter().map(|sent| sent.body.as_array().unwrap().len());
    assert_eq!(lengths.collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn a_matrix_holds_the_early_message_back() {
    let mut script = Script::new("causal-matrix", 3, "");
    assert_eq!(script.play(TRIANGLE).told("Deliver", "from"), [0]);
    assert_eq!(script.play("0>2:a").told("Deliver", "from"), [0, 0, 1]);
    let stamps: Vec<_> = script.sent.iter().map(|sent| &sent.body[0]).collect();
    let first_rows = [[0, 0, 0], [0, 0, 1], [0, 1, 1]];
    assert_eq!(json!(stamps), json!(first_rows.map(|row| [row, [0; 3], [0; 3]].concat())));
    assert_eq!(json!(script.stepper.locals()[2].node)["known"], json!([0, 1, 1, 0, 0, 1, 0, 0, 0]));
}

#[test]
fn one_counter_for_each_destination_is_too_few() {
    let mut script = Script::new("causal-count", 3, "");
    let broken = script.play("S0>1:a S0>2:b S2>1:c 0>2:b S2>1:d 2>1:c 2>1:d").broken().unwrap();
    assert_eq!(
        broken,
        "causal order: 1 delivers item 1 of 2 before item 0 of 0, which precedes it"
    );
    refuted("causal-count complete:3", CAUSAL_ORDER, Ends);
    // No run with three sends in all breaks it.
    let mut open = vec![Script::new("causal-count", 3, "")];
    let mut seen = std::collections::HashSet::new();
    while let Some(script) = open.pop() {
        assert_eq!(script.broken(), None);
        for step in script.moves() {
            let mut next = script.clone();
            next.apply(&step);
            if next.sent.len() <= 3 && seen.insert((next.state(), next.stepper.monitor().clone())) {
                open.push(next);
            }
        }
    }
}

#[test]
fn sending_to_oneself_breaks_both_causal_algorithms() {
    let stuck = Script::new("causal-history-as-printed", 2, "").play("S0>0 T0").stuck();
    assert_eq!(stuck.unwrap(), "0 never delivers item 0 of 0");
    let mut matrix = Script::new("causal-matrix-as-printed", 2, "");
    assert!(matrix.play("S0>0 S0>1:b 0>1:b S1>0:c 1>0:c").broken().unwrap().starts_with("causal"));
    refuted("causal-history-as-printed complete:2", EXACTLY_ONCE, Ends);
    refuted("causal-matrix-as-printed complete:2", CAUSAL_ORDER, Ends);
}

#[test]
fn direct_delivery_needs_good_links() {
    let mut script = Script::new("direct-delivery", 2, CHANNELS[1]);
    let broken = script.play("S0>1:a S0>1:b 0>1:b").broken().unwrap();
    assert_eq!(broken, "FIFO order: 1 delivers item 1 of 0 before its item 0");
    refuted("direct-delivery complete:2 --channels unordered", FIFO_ORDER, Ends);
    assert_eq!(breaks("direct-delivery complete:3 --duplicate 0.5"), EXACTLY_ONCE.name);
    assert_eq!(breaks("direct-delivery complete:3 --loss 1"), EXACTLY_ONCE.name);
}

/// The monitor against the definition: each message carries the set of all that precede it.
#[test]
fn the_monitor_agrees_with_the_transitive_closure() {
    let start = Script::new("direct-delivery", 4, "--param order=causal --requests 4");
    let (mut rng, mut breaches) = (Rng::new(0, "schedules"), 0);
    for _ in 0..300 {
        let mut script = start.clone();
        let mut pasts = vec![BTreeSet::new(); 4];
        let (mut preceding, mut delivered) = (Vec::<BTreeSet<usize>>::new(), BTreeSet::new());
        while let moves @ [_, ..] = &script.moves()[..] {
            let step = &moves[rng.below(moves.len() as u64) as usize];
            script.apply(step);
            let Action::Deliver { message, .. } = &step.action else {
                preceding.push(pasts[step.node].clone());
                pasts[step.node].insert(preceding.len() - 1);
                continue;
            };
            let message = message.number.unwrap() as usize;
            let mut missing = preceding[message].difference(&delivered);
            let is_early = missing.any(|&other| script.sent[other].to == step.node);
            assert_eq!(script.broken().is_some(), is_early);
            breaches += usize::from(is_early);
            delivered.insert(message);
            pasts[step.node].extend(preceding[message].iter().chain([&message]));
        }
    }
    assert!((10..290).contains(&breaches), "{breaches} of 300 runs break causal order");
}

#[test]
fn bad_settings_are_refused() {
    refused("causal-matrix complete:1", "at least two nodes");
    refused("causal-matrix complete:1000", "use fewer nodes");
    refused("causal-history complete:5000", "at most 4096 nodes");
    refused("direct-delivery complete:3 --param order=total", "unknown order");
    refused("direct-delivery complete:3 --param to=nxt", "did you mean next");
}
