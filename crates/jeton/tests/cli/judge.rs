//! `judge`.

use crate::{Ran, jeton_in};
use serde_json::{Value, json};
use std::fs;

const LOCK: &str = include_str!("../../../../examples/lock-log.jsonl");

fn judge(words: &str, log: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("log"), log).unwrap();
    let ran = jeton_in(folder.path(), &format!("judge {words} log --json --html page.html"));
    assert_eq!(folder.path().join("page.html").exists(), ran.code != 2);
    ran
}

/// The log that a program would have written, node by node, of the run `words`.
fn log_of(words: &str) -> (Value, String) {
    let folder = tempfile::tempdir().unwrap();
    let report =
        jeton_in(folder.path(), &format!("run {words} --ids ascending --trace t --json")).json();
    let trace = fs::read_to_string(folder.path().join("t")).unwrap();
    let mut lines: Vec<Value> =
        trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    lines.retain(|line| line["event"].is_string());
    lines.sort_by_key(|line| line["node"].as_u64());
    for line in &mut lines {
        line["node"] = json!(line["node"].as_u64().unwrap() + 1);
        line.as_object_mut()
            .unwrap()
            .retain(|key, _| !["port", "timer", "choices"].contains(&&**key));
        for sent in line.get_mut("sends").and_then(Value::as_array_mut).into_iter().flatten() {
            *sent = json!({"message": sent["message"], "kind": sent["kind"], "to": sent["to"].as_u64().unwrap() + 1});
        }
    }
    (report, lines.iter().map(|line| format!("{line}\n")).collect())
}

#[test]
fn a_log_of_a_simulated_run_gets_the_simulators_verdict() {
    for (problem, words) in [
        ("election", "franklin ring:7"),
        ("election", "franklin-as-printed ring:4"),
        ("mutual-exclusion", "naimi-trehel complete:5"),
        ("order", "causal-matrix complete:4"),
        (
            "order",
            "direct-delivery complete:4 --channels unordered --requests 30 --param think=0.01",
        ),
        ("flow-control", "static-credits star:4"),
        ("rendezvous", "rendezvous complete:4"),
    ] {
        let (simulated, log) = log_of(words);
        let ran = judge(problem, &log);
        assert_eq!(ran.json()["verdict"], simulated["verdict"], "{words}: {}", ran.stdout);
        assert!(ran.code == 1 || ran.json()["messages_by_kind"] == simulated["messages_by_kind"]);
    }
}

#[test]
fn sections_that_no_message_separates_overlap() {
    assert_eq!(judge("mutual-exclusion", LOCK).json()["outcome"]["entries"], 2);
    assert_eq!(
        judge("mutual-exclusion", &format!("\u{feff}{}", LOCK.replace('\n', "\r\n\r\n"))).code,
        0
    );
    // The second grant no longer waits for the first holder's release.
    let hasty = LOCK
        .replace(r#""message": "d"}"#, "@")
        .replace(r#""message": "c", "sends""#, r#""message": "d", "sends""#)
        .replace('@', r#""message": "c"}"#);
    let mut lines: Vec<&str> = hasty.lines().collect();
    lines.swap(7, 8);
    let ran = judge("mutual-exclusion", &lines.join("\n"));
    assert_eq!(
        (ran.code, &ran.json()["properties"][0]["detail"]),
        (1, &json!("2 enters while 1 is inside"))
    );
}

#[test]
fn a_log_may_be_written_as_loggers_write() {
    let log = r#"
        {"level": "info", "node": "n7", "event": "start", "sends": null, "indications": null}
        {"level": "info", "node": "n7", "event": "send", "to": "n12", "message": 1, "kind": "Hi"}
        {"node": "n12", "event": "receive", "message": 1, "from": "n7", "time": "12:00:01"}
        {"node": "n12", "event": "indicate", "indications": [{"Elected": "n7"}]}
        {"node": "7", "event": "indicate", "indications": [{"Elected": 7}]}"#;
    let report = judge("election", log).json();
    assert_eq!((&report["verdict"], &report["outcome"]["leader"]), (&json!("holds"), &json!(7)));
    assert_eq!(report["messages_by_kind"], json!({"Hi": 1}));
    assert_eq!(report["notes"], json!(["these keys are ignored: from, level"]));
    assert_eq!(judge("election --param winner=largest", log).code, 1);
}

#[test]
fn a_tree_is_logged_by_id() {
    let tree = |children: &str| {
        let root = format!(
            r#"{{"node": 30, "event": "start", "sends": [{{"message": 1, "to": 7}}], "indications": [{{"parent": null, "children": [{children}]}}]}}"#
        );
        root + "\n"
            + r#"{"node": 7, "event": "deliver", "message": 1, "indications": [{"parent": 30, "children": []}]}"#
    };
    assert_eq!(judge("spanning-tree", &tree("7")).json()["outcome"]["root"], 30);
    assert_eq!(judge("spanning-tree", &tree("")).code, 1);
}

#[test]
fn a_partial_log_never_holds_and_a_bad_one_names_its_line() {
    let first = |lines: usize| LOCK.lines().take(lines).collect::<Vec<_>>().join("\n");
    assert_eq!(judge("mutual-exclusion", &first(9)).code, 3);
    for (log, cause) in [
        (first(6), "line 2: no step that can come before this one sends \"b\" to 1"),
        (LOCK[..LOCK.len() - 5].to_owned(), "line 10: the line is cut off"),
        (LOCK.replace("indications", "indication"), "line 2: unknown key \"indication\""),
        (LOCK.replace("Enter", "Entre"), "line 2: \"Entre\" is no indication of mutual-exclusion"),
        (LOCK.replacen("Acquire", "Release", 1), "line 1: the application of 1 cannot ask"),
        (LOCK.replace("\"d\"", "\"a\""), "line 4: another message to 0 is called \"a\""),
        (format!("starting\n{LOCK}"), "line 1: this is no JSON object"),
        (LOCK.replace("\"node\": 2", "\"node\": \"bob\""), "line 4: \"bob\" names no node"),
        (LOCK.replace(" 1,", " \"a1\",").replace(" 2,", " \"b1\","), "would both be node 1"),
        (LOCK.replace(", \"message\": \"d\"}", "}"), "line 8: the key \"message\" is missing"),
        (String::new(), "the log is empty"),
    ] {
        let ran = judge("mutual-exclusion", &log);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{cause}: {}", ran.stderr);
    }
}
