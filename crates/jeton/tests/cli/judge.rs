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
    // A program knows nothing of a loss, and a killed one logs no crash before its restart.
    let unlogged = ["drop", "outage", "tick"];
    lines.retain(|line| line["event"].as_str().is_some_and(|event| !unlogged.contains(&event)));
    lines.sort_by_key(|line| line["node"].as_u64());
    for line in &mut lines {
        line["node"] = json!(line["node"].as_u64().unwrap() + 1);
        if ["init", "round", "suspect", "restore"].contains(&line["event"].as_str().unwrap()) {
            line["event"] = json!("timer");
        }
        line.as_object_mut()
            .unwrap()
            .retain(|key, _| !["port", "timer", "choices"].contains(&&**key));
        for sent in line.get_mut("sends").and_then(Value::as_array_mut).into_iter().flatten() {
            *sent = json!({"message": sent["message"], "kind": sent["kind"], "body": sent["body"], "to": sent["to"].as_u64().unwrap() + 1});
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
        ("consensus", "floodset complete:4 --param values=9 --crash 1@0.5"),
        ("consensus", "paxos complete:3"),
        ("consensus", "ben-or complete:5 --crash 2@0.5"),
        ("atomic-commit", "two-phase-commit complete:4 --param unanimous=true --crash 2@0.1"),
        ("atomic-commit", "two-phase-commit complete:4 --param unanimous=true --crash 1@1.2..5"),
        ("reliable-broadcast --param uniform=true", "uniform-broadcast complete:5 --crash 1@1"),
        ("replicated-log", "raft complete:3 --requests 20 --crash 1@12..30"),
        ("replicated-log", "raft complete:5 --requests 20 --crash 1@12,2@15"),
        ("register", "abd complete:5 --requests 9 --crash 1@3"),
        ("self-stabilisation", "dijkstra-stabilising ring:5 --param laps=5"),
        ("repeated-election", "bully complete:5 --crash 5@0.1,4@3.5"),
    ] {
        let (simulated, log) = log_of(words);
        let ran = judge(problem, &log);
        assert_eq!(ran.json()["verdict"], simulated["verdict"], "{words}: {}", ran.stdout);
        assert!(!ran.stdout.contains("no stored message showed"), "{words}: {}", ran.stdout);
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
        (1, &json!("node 2 enters while node 1 is inside"))
    );
}

#[test]
fn a_log_may_be_written_as_loggers_write() {
    let log = r#"
        {"level": "info", "node": "n7", "event": "start", "sends": null, "indications": null}
        {"level": "info", "node": "n7", "event": "send", "to": "n12", "message": 1, "kind": "Hi"}
        {"node": "n12", "event": "receive", "message": 1, "from": "n7", "time": "12:00:01"}
        {"node": "n12", "event": "indicate", "indications": [{"Elected": "n7"}]}
        {"node": "n7", "event": "indicate", "indications": [{"Elected": 7}]}"#;
    let report = judge("election", log).json();
    assert_eq!((&report["verdict"], &report["outcome"]["leader"]), (&json!("holds"), &json!(7)));
    assert_eq!(report["messages_by_kind"], json!({"Hi": 1}));
    assert_eq!(report["notes"], json!(["these keys are ignored: level"]));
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
        (first(6), "line 2: no step sends \"b\" to 1"),
        (LOCK[..LOCK.len() - 5].to_owned(), "line 10: the line is cut off"),
        (LOCK.replace("indications", "indication"), "line 2: unknown key \"indication\""),
        (LOCK.replace("Enter", "Entre"), "line 2: \"Entre\" is no indication of mutual-exclusion"),
        (LOCK.replacen("Acquire", "Release", 1), "line 1: the application of 1 cannot ask"),
        (LOCK.replace("\"d\"", "\"a\""), "line 7: several nodes send \"a\" to 0"),
        (format!("starting\n{LOCK}"), "line 1: this is no JSON object"),
        (LOCK.replace("\"node\": 2", "\"node\": 2.5"), "line 4: 2.5 names no node"),
        (LOCK.replace("\"c\"", "\"a\""), "line 3: 1 has already sent \"a\" to 0"),
        (
            format!("{LOCK}{}", LOCK.lines().last().unwrap()),
            "line 11: \"f\" is delivered to 0 twice",
        ),
        (LOCK.replacen("\"request\",", "\"timer\",", 1), "line 1: a request is a step of its own"),
        (r#"{"node": 1, "event": "send", "message": 1}"#.into(), "the key \"to\" is missing"),
        (r#"{"node": 1, "event": "indicate", "output": 1}"#.into(), "\"indications\" is missing"),
        (LOCK.replace(", \"message\": \"d\"}", "}"), "line 8: the key \"message\" is missing"),
        (String::new(), "the log is empty"),
    ] {
        let ran = judge("mutual-exclusion", &log);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{cause}: {}", ran.stderr);
    }
}

/// A log in which `A` offers an item and `B` tells of it, with or without a message between them.
fn handing_over(problem: &str, is_sent: bool) -> String {
    let (at_a, at_b) = match problem {
        "order" => (
            vec![json!({"request": {"Send": {"to": "B", "item": 0}}})],
            vec![json!({"indications": [{"Deliver": {"from": "A", "item": 0}}]})],
        ),
        "replication" => {
            let applied = json!({"indications": [{"Apply": {"author": "A", "update": 0}}]});
            (vec![json!({"request": {"Update": 0}}), applied.clone()], vec![applied])
        }
        _ => (
            vec![json!({"request": {"Produce": 0}}), json!({"indications": ["Accepted"]})],
            vec![
                json!({"indications": ["Stored"]}),
                json!({"request": "Consume", "indications": [{"Item": {"producer": "A", "item": 0}}]}),
                json!({"request": "Consume"}),
            ],
        ),
    };
    let send = json!({"node": "A", "event": "send", "message": 1, "to": "B"});
    let receive = json!({"node": "B", "event": "receive", "message": 1});
    let steps = |node: &str, steps: Vec<Value>| {
        let whole = |mut step: Value| {
            step["event"] = json!(if step["request"].is_null() { "indicate" } else { "request" });
            step["node"] = json!(node);
            step
        };
        Vec::from_iter(steps.into_iter().map(whole))
    };
    // A message that leaves before the call brings nothing.
    let lines = match is_sent {
        true => [steps("A", at_a), vec![send, receive], steps("B", at_b)],
        false => [vec![send, receive], steps("A", at_a), steps("B", at_b)],
    };
    lines.concat().iter().map(|line| format!("{line}\n")).collect()
}

const RENAMINGS: [[&str; 2]; 5] =
    [["1", "2"], ["2", "1"], ["\"c1\"", "\"n1\""], ["\"zoe\"", "\"al\""], ["\"hub\"", "1"]];

fn renamed(log: &str, [a, b]: [&str; 2]) -> String {
    log.replace("\"A\"", a).replace("\"B\"", b)
}

#[test]
fn an_item_needs_a_chain_of_messages_whatever_the_nodes_are_called() {
    for problem in ["order", "replication", "flow-control"] {
        for names in RENAMINGS {
            let sent = judge(problem, &renamed(&handing_over(problem, true), names));
            assert_eq!(sent.code, 0, "{problem} {names:?}: {}{}", sent.stdout, sent.stderr);
            let unsent = judge(problem, &renamed(&handing_over(problem, false), names));
            assert!(unsent.stderr.contains("no chain of messages"), "{problem} {names:?}");
        }
    }
}

#[test]
fn both_sides_of_a_meeting_need_a_chain_of_messages() {
    let log = r#"
        {"node": "A", "event": "request", "request": {"Meet": {"partners": ["B", 7], "item": 0}}, "sends": [{"message": 1, "to": 7}]}
        {"node": "B", "event": "request", "request": {"Meet": {"partners": [7, "A"], "item": 0}}}
        {"node": 7, "event": "deliver", "message": 1, "sends": [{"message": 1, "to": "B"}]}
        {"node": "B", "event": "deliver", "message": 1, "indications": [{"Met": {"partner": "A", "item": 0}}]}
        {"node": "A", "event": "indicate", "indications": [{"Met": {"partner": "B", "item": 0}}]}"#;
    let answer = r#"{"node": "B", "event": "send", "message": 2, "to": "A"}
        {"node": "A", "event": "deliver", "message": 2"#;
    let answered = log.replace(r#"{"node": "A", "event": "indicate""#, answer);
    for names in RENAMINGS {
        assert_eq!(judge("rendezvous", &renamed(&answered, names)).code, 0, "{names:?}");
        let stderr = judge("rendezvous", &renamed(log, names)).stderr;
        assert!(stderr.contains("line 6: no chain") && stderr.contains("line 3"), "{stderr}");
    }
}

#[test]
fn each_sender_may_number_its_own_messages() {
    let log = r#"
        {"node": "left", "event": "start", "sends": [{"message": 1, "to": "hub", "kind": "L"}]}
        {"node": "right", "event": "start", "sends": [{"message": 1, "to": "hub", "kind": "R"}]}
        {"node": "hub", "event": "deliver", "message": 1, "from": "right"}
        {"node": "hub", "event": "deliver", "message": 1, "from": "left", "indications": [{"Elected": "left"}]}
        {"node": "left", "event": "indicate", "indications": [{"Elected": "left"}]}
        {"node": "right", "event": "indicate", "indications": [{"Elected": "left"}]}"#;
    let report = judge("election", log).json();
    assert_eq!((&report["verdict"], &report["outcome"]["leader"]), (&json!("holds"), &json!(2)));
    assert_eq!(report["notes"], json!(["node 1 is hub, 2 is left, 3 is right"]));
    assert!(judge("election --param winner=largest", log).stderr.contains("compares ids"));
}

#[test]
fn the_trace_names_the_message_that_the_log_delivers() {
    let folder = tempfile::tempdir().unwrap();
    let log = r#"{"node": 1, "event": "start", "sends": [{"message": "x", "to": 2}, {"message": "y", "to": 2}]}
        {"node": 2, "event": "deliver", "message": "y"}
        {"node": 2, "event": "deliver", "message": "x"}"#;
    fs::write(folder.path().join("log"), log).unwrap();
    jeton_in(folder.path(), "judge election log --trace t");
    let trace = fs::read_to_string(folder.path().join("t")).unwrap();
    let lines = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(Vec::from_iter(lines.filter_map(|line| line["message"].as_u64())), [1, 0]);
}

#[test]
fn an_indication_on_its_own_line_belongs_to_the_delivery_before_it() {
    let folder = tempfile::tempdir().unwrap();
    let log = renamed(&handing_over("flow-control", true), ["2", "1"]);
    fs::write(folder.path().join("log"), log).unwrap();
    jeton_in(folder.path(), "judge flow-control log --trace t");
    let trace = fs::read_to_string(folder.path().join("t")).unwrap();
    assert!(
        trace.lines().any(|line| line.contains("deliver") && line.contains("Stored")),
        "{trace}"
    );
}

/// A log from rows of `NODE EVENT [MESSAGE or REQUEST] [>TO:MESSAGE].. [INDICATION]..`, parted by
/// semicolons. A message whose name begins with M is a marker.
fn rows(rows: &str) -> String {
    let value = |word: &str| serde_json::from_str(word).unwrap_or_else(|_| json!(word));
    let line = |row: &str| {
        let mut words = row.split_whitespace();
        let (node, event) = (value(words.next().unwrap()), words.next().unwrap());
        let mut line = json!({"node": node, "event": event});
        match event {
            "deliver" => line["message"] = json!(words.next()),
            "request" => line["request"] = value(words.next().unwrap()),
            _ => {}
        }
        let (sends, told): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('>'));
        let sent = |word: &&str| {
            let (to, name) = word[1..].split_once(':').unwrap();
            json!({"to": value(to), "message": name, "kind": name.starts_with('M').then_some("Marker")})
        };
        line["sends"] = sends.iter().map(sent).collect();
        line["indications"] = told.into_iter().map(value).collect();
        format!("{line}\n")
    };
    rows.split(';').map(line).collect()
}

/// Each row is `PROBLEM | ROWS | EXIT CODE | WORDS PRINTED`, whichever node's lines come first.
fn assert_logs(table: &str) {
    for row in table.split("\n\n") {
        let [problem, log, code, words] = row.split('|').map(str::trim).collect::<Vec<_>>()[..]
        else {
            panic!("{row}")
        };
        let log = rows(log);
        for sign in [1, -1] {
            let mut lines = Vec::from_iter(log.lines());
            let node = |line: &&str| serde_json::from_str::<Value>(line).unwrap()["node"].as_i64();
            lines.sort_by_key(|line| sign * node(line).unwrap());
            let ran = judge(problem, &lines.join("\n"));
            let printed = ran.stdout + &ran.stderr;
            assert!(ran.code.to_string() == code && printed.contains(words), "{row}\n{printed}");
        }
    }
}

#[test]
fn a_crash_comes_as_early_as_the_log_allows() {
    assert_logs(
        r#"election --param winner=largest | 1 start >3:a; 3 deliver a; 3 crash; 2 start >1:b {"Elected":2};
            1 deliver b {"Elected":2} | 0 | holds

        election --param winner=largest | 2 start >1:b >3:c {"Elected":2}; 1 deliver b {"Elected":2};
            3 deliver c; 3 crash | 1 | node 3 should win

        repeated-election | 2 start >1:a {"Elected":2}; 1 deliver a {"Elected":2}; 1 timer >2:b; 2 deliver b;
            2 crash; 1 timer {"Elected":1} | 0 | holds

        repeated-election | 2 start {"Elected":2}; 1 start >2:a {"Elected":1}; 2 deliver a; 2 crash
            | 1 | takes the lead while

        atomic-commit | 1 start {"Vote":true}; 2 start {"Vote":true}; 2 crash; 1 timer Abort | 0 | holds

        mutual-exclusion | 1 request Acquire Enter; 1 crash; 2 request Acquire Enter; 2 request Release
            | 0 | holds

        mutual-exclusion | 1 request Acquire Enter; 1 request Release; 1 crash; 2 request Acquire Enter;
            2 request Release | 1 | is inside

        election | 1 crash; 1 start {"Elected":1} | 2 | log its restart first"#,
    );
}

#[test]
fn the_problems_that_outlive_crashes_are_judged_from_logs() {
    assert_logs(
        r#"consensus | 1 start >2:a {"Propose":7} {"Decide":7}; 1 restart {"Decide":7}; 2 deliver a {"Decide":7}
            | 0 | holds

        consensus | 1 start {"Propose":7} {"Decide":7}; 1 restart; 1 timer {"Propose":8} {"Decide":8}
            | 1 | but 7 was decided

        consensus | 1 start >2:a {"Propose":7} {"Decide":7}; 2 restart | 3 | in transit

        atomic-commit | 1 start {"Vote":true} >2:a; 1 timer Commit; 2 deliver a {"Vote":true} | 1 | has not voted yes

        reliable-broadcast | 1 request {"Broadcast":0} >2:a >3:b; 1 crash;
            2 deliver a {"Deliver":{"from":1,"item":0}} | 1 | node 3 never delivers

        register | 1 request {"Write":40} >2:a; 2 deliver a >1:b; 1 deliver b Written;
            2 request Read {"Read":40} | 0 | holds

        register | 1 request {"Write":40} Written >2:a; 2 deliver a; 2 request Read {"Read":0}
            | 1 | overwritten

        register | 1 request {"Write":4} Written; 2 request {"Write":4} Written | 2 | a value of its own

        replicated-log | 1 start {"Lead":1}; 1 request {"Submit":70} >2:a {"Commit":{"index":1,"command":70}};
            2 deliver a >1:b {"Commit":{"index":1,"command":70}} | 0 | holds

        replicated-log | 1 start {"Lead":1}; 1 request {"Submit":70} {"Commit":{"index":1,"command":70}};
            2 start {"Lead":2}; 2 request {"Submit":9} {"Commit":{"index":1,"command":9}} | 1 | was committed

        replicated-log | 1 start {"Lead":1}; 1 request {"Submit":70} >2:a; 2 deliver a >1:b;
            1 deliver b {"Commit":{"index":1,"command":70}} | 3 | caught up

        replicated-log | 1 start {"Lead":1} >2:a; 2 deliver a | 3 | caught up

        snapshot | 2 start >1:a; 1 start State >2:M1; 1 deliver a;
            2 deliver M1 State >1:M2 {"Link":{"from":1,"messages":0}};
            1 deliver M2 {"Link":{"from":2,"messages":1}} | 0 | holds

        snapshot | 2 start >1:a; 1 start >2:M1; 1 deliver a; 1 indicate State;
            2 deliver M1 State >1:M2 {"Link":{"from":1,"messages":0}};
            1 deliver M2 {"Link":{"from":2,"messages":1}} | 1 | records the link

        snapshot | 1 start State >2:M1 >2:a; 2 deliver a; 2 deliver M1 State | 1 | receives before the cut

        snapshot | 1 start >2:a; 1 timer State >2:M1 >2:b; 2 deliver b; 2 timer State >1:M2; 2 deliver a
            | 1 | receives before the cut

        snapshot | 1 start >2:a; 1 timer State >2:M1 >2:b; 2 start State >1:M2; 2 deliver b;
            2 deliver M1 {"Link":{"from":1,"messages":1}}; 2 deliver a;
            1 deliver M2 {"Link":{"from":2,"messages":0}} | 0 | a count does not show

        self-stabilisation --param laps=1 | 1 start; 1 send >2:a; 2 start; 2 send >1:b; 1 deliver b; 1 send >2:c;
            2 deliver a; 2 deliver c; 2 send >1:d; 1 deliver d; 1 send >2:e; 2 deliver e; 2 send >1:f | 0 | holds

        self-stabilisation | 1 start >2:a; 2 deliver a >1:b; 1 deliver b >2:c >2:d | 1 | adds a message"#,
    );
}

#[test]
fn a_decision_needs_its_grounds_in_its_past_but_a_concurrent_crash_excuses_an_abort() {
    assert_logs(
        r#"atomic-commit | 1 start {"Vote":true} >2:a; 2 deliver a {"Vote":true} >1:b; 2 crash; 1 timer Abort
            | 0 | holds

        atomic-commit | 1 start {"Vote":true} Abort >2:a; 2 deliver a {"Vote":true}; 2 crash | 1 | voted no or crashed

        atomic-commit | 1 start {"Vote":true} Abort >2:a; 2 deliver a; 2 crash; 3 start {"Vote":true}; 3 crash
            | 0 | holds

        atomic-commit | 1 start {"Vote":false} Abort; 2 start {"Vote":true} Abort | 1 | node 2 aborts

        atomic-commit | 1 start {"Vote":false} Abort >2:a; 2 deliver a Abort | 0 | holds

        atomic-commit | 1 start {"Vote":true}; 2 start {"Vote":true} Commit >1:a; 1 deliver a Commit
            | 1 | node 1 has not voted yes

        atomic-commit | 1 start {"Vote":true} >2:a; 2 deliver a {"Vote":true} Commit >1:b; 1 deliver b Commit
            | 0 | holds

        consensus | 1 start {"Propose":4} {"Decide":4}; 2 start {"Propose":6} {"Decide":4} | 1 | no node has proposed

        consensus | 1 start {"Propose":4} {"Decide":4}; 2 start {"Propose":4} {"Decide":4} | 0 | holds"#,
    );
}

#[test]
fn no_verdict_turns_on_whose_lines_come_first() {
    assert_logs(
        r#"repeated-election | 1 start {"Elected":1}; 1 timer {"Elected":2}; 2 start {"Elected":2} | 1 | takes the lead

        repeated-election | 1 start {"Elected":1} {"Elected":2}; 2 start {"Elected":2} | 1 | takes the lead

        repeated-election | 1 start {"Elected":1}; 1 timer {"Elected":2} >2:a; 2 deliver a {"Elected":2} | 0 | holds

        repeated-election | 2 crash; 1 start {"Elected":2} | 1 | without ever leading

        register | 1 request {"Write":3} Written; 2 request Read {"Read":0} | 1 | overwritten

        register | 1 request {"Write":5} >2:a; 2 deliver a; 2 request Read {"Read":5};
            3 request Read {"Read":0} >1:b; 1 deliver b Written | 1 | overwritten"#,
    );
}

#[test]
fn a_snapshot_may_have_one_way_links_and_a_token_must_circulate_to_the_end() {
    let ring = r#"snapshot | 1 start State >2:M1; 2 deliver M1 State >3:M2 {"Link":{"from":1,"messages":0}};
        3 deliver M2 State >1:M3 {"Link":{"from":2,"messages":0}}; 1 deliver M3"#;
    assert_logs(&format!(r#"{ring} {{"Link":{{"from":3,"messages":0}}}} | 0 | holds"#));
    assert_logs(&format!("{ring} | 1 | node 1 never completes"));
    for (tail, verdict) in [(&[2, 3, 1][..], "0 | holds"), (&[2, 1], "3 | not reached node 3")] {
        let path = [[2, 3, 1].repeat(5), tail.repeat(6)].concat();
        let hop = |at: usize| format!("; {} deliver t{at} >{}:t{}", path[at], path[at + 1], at + 1);
        let hops: String = (0..path.len() - 1).map(hop).collect();
        assert_logs(&format!("self-stabilisation | 1 start >2:t0{hops} | {verdict}"));
    }
}
