//! `list`, `explain`, `run` and `replay`.

use crate::{jeton, jeton_in};
use serde_json::json;
use std::fs;

#[test]
fn json_has_the_keys_that_scripts_rely_on() {
    let report = jeton("run chang-roberts ring:8 --ids 16,4,12,9,20,18,7,13 --initiators 9,12,13,16 --delay unit --json").json();
    assert_eq!(report["algorithm"], "chang-roberts");
    assert_eq!(report["network"], json!({"nodes": 8, "links": 8}));
    assert_eq!(
        (&report["verdict"], &report["messages"], &report["time"]),
        (&json!("holds"), &json!(24), &json!(17.0))
    );
    assert_eq!(report["messages_by_kind"], json!({"Elect": 16, "Fin": 8}));
    assert_eq!(report["outcome"], json!({"leader": 20}));
    assert_eq!(report["properties"][0]["verdict"], "holds");
    let bound = &report["bounds"][0];
    assert_eq!(
        [&bound["measure"], &bound["formula"], &bound["value"], &bound["met"]],
        [&json!("messages"), &json!("n(n+1)/2 + n"), &json!(44), &json!(true)]
    );
    assert!(report["seconds"].is_f64());
}

#[test]
fn exit_codes_give_the_verdict() {
    for (options, code) in [("", 0), ("--loss 1", 1), ("--loss 2", 2), ("--max-events 3", 3)] {
        assert_eq!(jeton(&format!("run franklin ring:9 {options}")).code, code, "{options}");
    }
}

#[test]
fn bad_input_gets_one_line_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("two.txt"), "1 2\n3 4\n4 5\n").unwrap();
    for (words, cause) in [
        ("run franklyn ring:3", "did you mean franklin?"),
        ("explain chang-robert", "did you mean chang-roberts?"),
        ("run phase rign:3", "did you mean ring"),
        ("run franklin grid:3x3", "needs a two-way ring"),
        ("run grid-election torus:4x4", "needs a grid"),
        ("run tree-election ring:4", "needs a tree"),
        ("run phase ring:3 --ids 1,2,1", "1 appears twice"),
        ("run phase ring:3 --ids 1,2", "2 ids"),
        ("run phase ring:3 --ids all", "only check"),
        ("run phase ring:3 --initiators 9", "no node has the id 9"),
        ("run echo ring:3 --initiators all", "exactly one initiator"),
        ("run phase two.txt", "--largest-component"),
        ("run phase missing.gml", "missing.gml"),
        ("run phase ring:3 --param diametre=2", "did you mean diameter?"),
        ("run phase ring:3 --param diameter=far", "diameter=far"),
        ("run phase ring:3 --delay uniform:5..2", "1 <= A <= B"),
        ("run phase ring:5 --ids ascending --cut 1-3", "no link between 1 and 3"),
        ("run phase ring:3 --crash 1@soon", "--crash 1@soon"),
        ("run phase ring:3 --sed 1", "--seed"),
        ("run echo torus:1000000x1000000", "torus"),
        ("run echo ring:3 --trace no/such/folder", "cannot write"),
        ("replay two.txt", "not a Jeton trace"),
    ] {
        let ran = jeton_in(folder.path(), words);
        assert_eq!(
            (ran.code, ran.stderr.lines().count(), &*ran.stdout),
            (2, 1, ""),
            "{words}: {}",
            ran.stderr
        );
        assert!(ran.stderr.contains(cause), "{words}: {}", ran.stderr);
    }
    assert_eq!(
        jeton_in(folder.path(), "run phase two.txt --largest-component --json").json()["outcome"]["leader"],
        5
    );
}

#[test]
fn a_trace_replays_and_a_failed_run_leaves_the_old_one() {
    let folder = tempfile::tempdir().unwrap();
    let ran = jeton_in(folder.path(), "run phase grid:3x3 --loss 0.2 --trace t.jsonl --json");
    assert_eq!(jeton_in(folder.path(), "run phase grid:3x3 --loss 7 --trace t.jsonl").code, 2);
    let replayed = jeton_in(folder.path(), "replay t.jsonl --json");
    assert_eq!((replayed.code, &replayed.json()["properties"]), (1, &ran.json()["properties"]));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn everything_listed_is_explained() {
    let listed = jeton("list --json").json();
    let text = jeton("list").stdout + &jeton("list --wrong").stdout;
    for entry in listed["algorithms"].as_array().unwrap() {
        let name = entry["name"].as_str().unwrap();
        assert!(entry["problem"].is_string() && text.contains(name));
        let explained = jeton(&format!("explain {name}")).stdout;
        assert!(explained.contains("\nassumes ") && explained.contains("\nsource "), "{explained}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn work_keeps_within_ulimit() {
    for (words, code, said) in [
        ("run echo ring:100000000", 2, "of memory"),
        ("check chang-roberts ring:14 --ids descending --no-reduction --threads 1", 3, "memory"),
        ("check chang-roberts ring:4", 0, "holds"),
    ] {
        let ran = crate::shell_in(".".as_ref(), &format!("ulimit -v 300000; jeton {words} 2>&1"));
        assert!(ran.code == code && ran.stdout.contains(said), "{words}: {}", ran.stdout);
    }
}
