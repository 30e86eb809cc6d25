use crate::{breaks, holds, proved, refused, try_run};
use jeton_algorithms::link::{Incoming, Outgoing};
use jeton_core::{Rng, Verdict};
use jeton_workbench::Workbench;

#[test]
fn layers_keep_their_promises_on_every_schedule() {
    let unordered = "--channels unordered";
    proved(&format!("direct-delivery complete:2 --requests 3 --with fifo {unordered}"));
    for layer in ["causal", "causal-by-history"] {
        proved(&format!("direct-delivery complete:3 --param to=later --with {layer} {unordered}"));
        proved(&format!("chang-roberts ring:3 --ids all --with {layer} {unordered}"));
    }
    let faults = "--with reliable --losses 2 --duplicates 1";
    proved(&format!(
        "direct-delivery complete:2 --param to=later --requests 3 {faults} {unordered}"
    ));
    proved(&format!("direct-delivery complete:2 --requests 1 {faults} {unordered}"));
    proved("chang-roberts ring:3 --with reliable --losses 1");
}

#[test]
fn a_causal_layer_is_judged_on_causal_order() {
    for (layer, is_judged) in [("fifo", false), ("causal", true), ("causal-by-history", true)] {
        let load = "--param think=0.05 --requests 50 --channels unordered";
        let report = holds(&format!("direct-delivery complete:6 {load} --with {layer}"));
        assert_eq!(report.properties.iter().any(|judged| judged.name == "causal order"), is_judged);
        assert_eq!(report.messages, 300);
    }
}

#[test]
fn fifo_repairs_lamport_on_unordered_links() {
    let lamport = "lamport complete:2 --channels unordered";
    let report = Workbench::new().check(&lamport.parse().unwrap()).unwrap();
    assert_eq!(report.verdict, Verdict::Violated);
    proved(&format!("{lamport} --with fifo"));
    holds("lamport complete:8 --channels unordered --with fifo");
}

#[test]
fn reliable_repairs_an_election_on_lossy_links() {
    assert_eq!(breaks("chang-roberts ring:20 --loss 0.1"), "known to all");
    let clean = holds("chang-roberts ring:20");
    let lossy = holds("chang-roberts ring:20 --loss 0.1 --with reliable");
    assert_eq!(lossy.outcome["leader"], 20);
    // What is resent is the layer's cost.
    assert_eq!(lossy.messages_by_part["chang-roberts"], clean.messages);
    assert!(lossy.messages_by_kind["Resent"] > 0);
}

#[test]
fn nothing_is_resent_unless_something_is_lost() {
    for delay in ["unit", "uniform:1..100"] {
        let report = holds(&format!("echo grid:20x20 --with reliable --delay {delay}"));
        assert_eq!(report.messages_by_part["reliable"], report.messages_by_part["echo"]);
    }
}

#[test]
fn every_layer_carries_every_kind_of_algorithm() {
    let systems = [
        "franklin ring:30",
        "echo random:30,80 --ports random",
        "ricart-agrawala complete:4",
        "static-credits star:5",
        "credit-ring complete:4",
        "rendezvous complete:5",
        "causal-matrix complete:4",
        "replica-acked complete:4",
    ];
    let faults = "--loss 0.3 --duplicate 0.2 --cut 1-2@1..9";
    for (seed, system) in systems.iter().enumerate() {
        let system = format!("{system} --seed {seed} --channels unordered");
        for layer in ["fifo", "causal", "causal-by-history", "causal,reliable"] {
            holds(&format!("{system} --with {layer}"));
        }
        let faults = if system.contains("complete") { faults } else { "--loss 0.3" };
        holds(&format!("{system} --with reliable {faults}"));
    }
    holds("chang-roberts ring:500 --with reliable --loss 0.1");
    holds("franklin ring:2 --with causal --channels unordered");
}

#[test]
fn resending_to_a_crashed_node_never_counts_as_success() {
    let report = try_run("echo path:2 --ids 1,2 --with reliable --crash 2@0 --max-events 1000");
    assert_eq!(report.unwrap().verdict, Verdict::Inconclusive);
}

#[test]
fn networks_that_a_layer_cannot_serve_are_refused() {
    refused("franklin ring:2 --with causal-by-history", "at least three nodes");
    refused("echo ring:5000 --with causal", "use fewer nodes");
}

#[test]
fn the_two_ends_give_a_stream_back_whatever_the_link_does() {
    let mut rng = Rng::new(0, "link");
    let (mut outgoing, mut incoming) = (Outgoing::default(), Incoming::default());
    let (mut wire, mut given) = (Vec::new(), Vec::new());
    while outgoing.sent() < 500 || !outgoing.is_settled() {
        let next = outgoing.sent();
        match rng.below(8) {
            0 | 1 if next < 500 => wire.push((outgoing.push(next * 7), next * 7)),
            2 => wire.extend(outgoing.unacknowledged().map(|(number, &item)| (number, item))),
            3 => _ = outgoing.acknowledge(incoming.received().saturating_sub(rng.below(3))),
            _ => {
                rng.shuffle(&mut wire);
                for (number, item) in wire.drain(wire.len() / 2..).filter(|_| rng.chance(0.5)) {
                    given.extend(incoming.accept(number, item));
                    given.extend(std::iter::from_fn(|| incoming.release()));
                }
            }
        }
        assert!(!outgoing.acknowledge(outgoing.sent() + 1));
    }
    assert_eq!(given, (0..500).map(|number| number * 7).collect::<Vec<_>>());
}

#[test]
fn traces_name_nodes_by_id_and_replay() {
    let workbench = Workbench::new();
    for (system, field) in [
        ("static-credits", "producer"),
        ("rendezvous", "partner"),
        ("causal-matrix", "to"),
        ("replica-causal", "author"),
        ("direct-delivery --with reliable --loss 0.2", "from"),
    ] {
        let spec = format!("{system} complete:3 --ids 30,10,20").parse().unwrap();
        let (prepared, mut trace) = (workbench.prepare(&spec).unwrap(), Vec::new());
        let report = workbench.run_prepared(&prepared, Some(&mut trace), &mut |_| {}).unwrap();
        assert!(String::from_utf8_lossy(&trace).contains(&format!("\"{field}\":10")), "{system}");
        let (_, replayed) = workbench.replay(&trace[..]).unwrap();
        assert_eq!((replayed.verdict, replayed.outcome), (Verdict::Holds, report.outcome));
    }
}
