//! What a report may claim: nothing that was not judged, and the same with or without a trace.

use crate::{jeton, jeton_in};
use serde_json::Value;

fn verdict_of(report: &Value, property: &str) -> String {
    let mut properties = report["properties"].as_array().unwrap().iter();
    let found = properties.find(|it| it["name"] == property).unwrap_or_else(|| panic!("{report}"));
    assert_eq!(found["verdict"] == "unjudged", found["reason"].is_string());
    found["verdict"].as_str().unwrap().to_owned()
}

/// The name of the first invariant of `credits`, which comes after its problem's four properties.
fn invariant() -> String {
    jeton("run credits star:3 --json").json()["properties"][4]["name"].as_str().unwrap().to_owned()
}

#[test]
fn liveness_is_unjudged_without_endless_runs() {
    let ran = jeton("check central complete:2 --safety-only --json");
    assert_eq!((ran.code, &ran.json()["verdict"]), (0, &"holds".into()));
    assert_eq!(verdict_of(&ran.json(), "every request is served"), "unjudged");
    assert_eq!(verdict_of(&ran.json(), "no handler fails"), "holds");
    assert!(jeton("check central complete:2 --safety-only").stdout.ends_with("are unjudged\n"));
}

#[test]
fn an_invariant_holds_only_if_every_state_was_judged() {
    let mut cases = vec![
        ("run credits star:3", "holds"),
        ("run credits star:100", "unjudged"),
        ("run credits star:3 --with fifo", "unjudged"),
        ("check credits star:2", "holds"),
        ("check credits star:2 --with fifo --requests 1", "unjudged"),
    ];
    cases.extend(cfg!(target_os = "linux").then_some(("cluster credits star:2", "unjudged")));
    for (words, verdict) in cases {
        let ran = jeton(&format!("{words} --json"));
        assert_eq!((ran.code, &*verdict_of(&ran.json(), &invariant())), (0, verdict), "{words}");
    }
}

#[test]
fn a_trace_changes_no_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let mut violated = 0;
    for (network, seed) in
        ["complete:3", "complete:40"].into_iter().flat_map(|it| (0..8).map(move |seed| (it, seed)))
    {
        let words = format!(
            "run rendezvous {network} --loss 0.05 --duplicate 0.05 --requests 1 --seed {seed} --json"
        );
        let [bare, traced, replayed] =
            [&*words, &format!("{words} --trace t.jsonl"), "replay t.jsonl --json"]
                .map(|words| jeton_in(folder.path(), words).json());
        assert_eq!(
            (&bare["properties"], &bare["events"]),
            (&traced["properties"], &traced["events"])
        );
        assert_eq!(bare["verdict"], replayed["verdict"], "{words}");
        violated += usize::from(bare["verdict"] == "violated");
    }
    assert!(violated > 0);
}

#[test]
fn a_crash_keeps_its_place_in_time() {
    // With unit delays the wave leaves 1 at time 0, 2 at time 1, and 3 at time 2.
    for (crash, messages) in
        [("1", 0), ("1@0.4", 4), ("2@0.6", 1), ("2@1", 3), ("2@1.4", 3), ("3@1.9", 2)]
    {
        let words = format!(
            "run echo path:3 --ids 1,2,3 --initiators 1 --delay unit --crash {crash} --json"
        );
        assert_eq!(jeton(&words).json()["messages"], messages, "{crash}");
    }
}
