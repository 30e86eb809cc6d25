use crate::{read, trace};
use jeton_core::trace::Causality;
use std::collections::BTreeMap;

/// The host and the clock of each event of a ShiViz log.
fn clocks(log: &str) -> Vec<(&str, BTreeMap<String, u64>)> {
    let lines = log.lines().skip(3).step_by(2).map(|line| line.split_once(' ').unwrap());
    lines.map(|(host, clock)| (host, serde_json::from_str(clock).unwrap())).collect()
}

const FAULTY: &str = "echo grid:3x3 --ids ascending --with reliable --loss 0.2 --duplicate 0.2";

#[test]
fn shiviz_clocks_are_the_vector_times_of_the_trace() {
    let trace = trace(FAULTY);
    assert!(trace.contains(r#""event":"drop""#) && trace.contains(r#""event":"duplicate""#));
    let order = Causality::read(trace.as_bytes()).unwrap();
    let named = |vector: Vec<u64>| {
        let known = (1..).zip(vector).filter(|&(_, count)| count > 0);
        known.map(|(id, count)| (format!("n{id}"), count)).collect::<BTreeMap<_, _>>()
    };
    let at_nodes = (0..order.len()).filter(|&event| order.lamport(event) > 0);
    let expected: Vec<_> = at_nodes.map(|event| named(order.vector(event))).collect();
    let log = read(&trace, "..").unwrap().shiviz().unwrap();
    assert!(log.starts_with("(?<event>.*)\\n(?<host>\\S*) (?<clock>{.*})\n\n"));
    assert_eq!(Vec::from_iter(clocks(&log).into_iter().map(|(_, clock)| clock)), expected);
}

#[test]
fn a_window_for_shiviz_counts_each_host_from_one() {
    let log = read(&trace(FAULTY), "20..70").unwrap().shiviz().unwrap();
    let mut counts = BTreeMap::new();
    for (host, clock) in clocks(&log) {
        *counts.entry(host).or_insert(0) += 1;
        assert_eq!(clock[host], counts[host]);
        assert!(clock.iter().all(|(other, known)| (1..=counts[other.as_str()]).contains(known)));
    }
    assert!(counts.len() > 3);
}

#[test]
fn mermaid_has_an_arrow_for_each_delivery() {
    let diagram = read(&trace("chang-roberts ring:2 --ids 7,3 --initiators 7"), "..").unwrap();
    let expected = "sequenceDiagram
  participant n0 as 7
  participant n1 as 3
  Note over n0: starts
  n0->>n1: Elect(7)
  n1->>n0: Elect(7)
  n0->>n1: Fin(7)
  Note over n1: indicates Elected(7), halts
  n1->>n0: Fin(7)
  Note over n0: indicates Elected(7), halts
";
    assert_eq!(diagram.mermaid().unwrap(), expected);
}

#[test]
fn text_cannot_break_out_of_an_export() {
    let trace = trace("echo path:2 --ids 1,2").replace("Question", r"<b>;#\nend");
    let recording = read(&trace, "..").unwrap();
    assert!(recording.mermaid().unwrap().contains("n0->>n1: #60;b#62;#59;#35; end\n"));
    assert_eq!(clocks(&recording.shiviz().unwrap()).len(), 3);
}

#[test]
fn a_diagram_too_large_for_mermaid_names_a_window_that_fits() {
    let trace = trace("chang-roberts ring:80 --ids descending");
    let refusal = read(&trace, "..").unwrap().mermaid().unwrap_err().0;
    let (_, window) = refusal.split_once("--window ").unwrap();
    assert!((45_000..=50_000).contains(&read(&trace, window).unwrap().mermaid().unwrap().len()));
}

#[test]
fn steps_in_which_no_node_acts_are_refused_for_shiviz() {
    let trace = trace(FAULTY);
    let loss = trace.lines().position(|line| line.contains(r#""event":"drop""#)).unwrap();
    let refusal = read(&trace, &format!("{loss}..{loss}")).unwrap().shiviz().unwrap_err().0;
    assert!(refusal.contains("no node acts"), "{refusal}");
}

#[test]
fn a_message_is_named_once_and_its_layers_come_after() {
    let plain = trace("echo path:2");
    for (body, words) in [
        (r#"["Question",2]"#, "Question(2)"),
        (r#""Question 2""#, "Question(2)"),
        (r#"{"id":2,"type":"Question"}"#, "Question(id: 2)"),
        (r#"[["type","Question"],["id",2]]"#, "Question(id: 2)"),
        (r#"{"First":{"Second":13}}"#, "Question(13)"),
        (r#"[4,{"First":13}]"#, "Question(4, 13)"),
        (r#"{"Second":null}"#, "Question"),
        (
            r#"{"time":4,"message":{"Sent":[0,{"Question":7}]}}"#,
            "Question(7) with Sent(0), time: 4",
        ),
    ] {
        let altered = plain.replace(r#""body":"Question""#, &format!(r#""body":{body}"#));
        let log = read(&altered, "..").unwrap().shiviz().unwrap();
        assert!(log.contains(&format!("sends {words} to")), "{body}: {log}");
    }
}

#[test]
fn a_crashed_node_receives_nothing() {
    let crashed = trace("echo path:2 --ids 1,2 --crash 2@0").replace(r#""drop""#, r#""deliver""#);
    for window in ["..", "3.."] {
        let diagram = read(&crashed, window).unwrap().mermaid().unwrap();
        assert!(diagram.contains("n0--xn1: Question is lost"), "{diagram}");
    }
}

#[test]
fn exports_tell_rounds_and_suspicions_and_give_no_node_a_tick() {
    let rounds = trace("floodset complete:3 --ids ascending");
    let recording = read(&rounds, "..").unwrap();
    let (diagram, log) = (recording.mermaid().unwrap(), recording.shiviz().unwrap());
    let notes = diagram.lines().filter_map(|line| line.strip_prefix("  Note over n0,n2: round "));
    // Surviving one crash takes two exchanges, which lie between three rounds of computing.
    assert_eq!(Vec::from_iter(notes), ["0", "1", "2"]);
    assert!(!diagram.contains("time passes") && !log.contains("time passes"));

    let crash = trace("two-phase-commit complete:2 --ids 7,3 --crash 7");
    let diagram = read(&crash, "..").unwrap().mermaid().unwrap();
    assert!(diagram.contains("Note over n1: suspects node 7"), "{diagram}");
}
