use crate::Shape::Ends;
use crate::walk::Walk;
use crate::{breaks, figure, holds, proved, refused, refuted};
use jeton_algorithms::order::{AT_MOST_ONCE, CAUSAL_ORDER, EXACTLY_ONCE, FIFO_ORDER};
use jeton_core::Action;
use jeton_core::Rng;
use std::collections::BTreeSet;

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
        refuted(&format!("{name} complete:3 --param order=causal"), CAUSAL_ORDER, Ends);
    }
}

#[test]
fn one_counter_for_each_destination_is_too_few() {
    refuted("causal-count complete:3", CAUSAL_ORDER, Ends);
    // No run with three sends in all breaks it.
    let mut open = vec![Walk::new("causal-count", 3, "")];
    let mut seen = std::collections::HashSet::new();
    while let Some(walk) = open.pop() {
        assert_eq!(walk.stepper.violation(), None);
        for step in walk.moves() {
            let mut next = walk.clone();
            next.apply(&step);
            if next.sent.len() <= 3 && seen.insert((next.state(), next.stepper.monitor().clone())) {
                open.push(next);
            }
        }
    }
}

#[test]
fn sending_to_oneself_breaks_both_causal_algorithms() {
    refuted("causal-history-as-printed complete:2", EXACTLY_ONCE, Ends);
    refuted("causal-matrix-as-printed complete:2", CAUSAL_ORDER, Ends);
}

#[test]
fn direct_delivery_needs_good_links() {
    refuted("direct-delivery complete:2 --channels unordered", FIFO_ORDER, Ends);
    assert_eq!(breaks("direct-delivery complete:3 --duplicate 0.5"), AT_MOST_ONCE.name);
    assert_eq!(breaks("direct-delivery complete:3 --loss 1"), EXACTLY_ONCE.name);
}

/// The monitor against the definition: each message carries the set of all that precede it.
#[test]
fn the_monitor_agrees_with_the_transitive_closure() {
    let start = Walk::new("direct-delivery", 4, "--param order=causal --requests 4");
    let (mut rng, mut breaches) = (Rng::new(0, "schedules"), 0);
    for _ in 0..300 {
        let mut walk = start.clone();
        let mut pasts = vec![BTreeSet::new(); 4];
        let (mut preceding, mut delivered) = (Vec::<BTreeSet<usize>>::new(), BTreeSet::new());
        while let moves @ [_, ..] = &walk.moves()[..] {
            let step = &moves[rng.below(moves.len() as u64) as usize];
            walk.apply(step);
            let Action::Deliver { message, .. } = &step.action else {
                preceding.push(pasts[step.node].clone());
                pasts[step.node].insert(preceding.len() - 1);
                continue;
            };
            let message = message.number.unwrap() as usize;
            let mut missing = preceding[message].difference(&delivered);
            let is_early = missing.any(|&other| walk.sent[other].to == step.node);
            assert_eq!(walk.stepper.violation().is_some(), is_early);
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
