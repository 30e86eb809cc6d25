//! What a report may claim: nothing that was not judged, and the same with or without a trace.

use crate::{jeton, jeton_in};
use serde_json::Value;

fn verdict_of(report: &Value, property: &str) -> String {
    let mut properties = report["properties"].as_array().unwrap().iter();
    let found = properties.find(|it| it["name"] == property).unwrap_or_else(|| panic!("{report}"));
    assert_eq!(found["verdict"] == "unjudged", found["reason"].is_string());
    found["verdict"].as_str().unwrap().to_owned()
}

/// The name of the first invariant of `static-credits`, which comes after its problem's four properties.
fn invariant() -> String {
    jeton("run static-credits star:3 --json").json()["properties"][4]["name"]
        .as_str()
        .unwrap()
        .to_owned()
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
        ("run static-credits star:3", "holds"),
        ("run static-credits star:100", "unjudged"),
        ("run static-credits star:3 --with fifo", "unjudged"),
        ("check static-credits star:2", "holds"),
        ("check static-credits star:2 --with fifo --requests 1", "unjudged"),
    ];
    cases
        .extend(cfg!(target_os = "linux").then_some(("cluster static-credits star:2", "unjudged")));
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
    // With unit delays the wave leaves 1 at time 0, 2 at time 1, and 3 at time 2. What a node
    // has sent may be lost with it.
    for (crash, messages) in
        [("1", 0..=0), ("1@0.4", 1..=4), ("2@0.6", 1..=1), ("2@1", 2..=3), ("3@1.9", 2..=2)]
    {
        let words = format!(
            "run echo path:3 --ids 1,2,3 --initiators 1 --delay unit --crash {crash} --json"
        );
        assert!(messages.contains(&jeton(&words).json()["messages"].as_u64().unwrap()), "{crash}");
    }
}

#[test]
fn only_and_except_choose_what_is_judged() {
    // Losing the only message leaves a request unserved, and breaks nothing else.
    let words = "check central complete:2 --losses 1 --requests 1";
    assert_eq!(jeton(words).code, 1);
    for choice in ["--except every-request-is-served", "--only At_most_one_inside"] {
        let ran = jeton(&format!("{words} {choice} --json"));
        assert_eq!(ran.code, 0, "{choice}");
        assert_eq!(verdict_of(&ran.json(), "every request is served"), "unjudged");
        assert_eq!(verdict_of(&ran.json(), "at most one inside"), "holds");
    }
    let unjudgeable = "check central complete:2 --safety-only --only every-request-is-served";
    assert_eq!(jeton(unjudgeable).code, 3);
}

#[test]
fn a_search_chooses_a_fault_and_keeps_only_what_it_needs() {
    let ran = jeton("search echo path:6 --initiators one --losses 3 --tries 200 --json");
    let steps = &ran.json()["counterexample"]["steps"];
    assert_eq!((ran.code, steps.as_array().unwrap().len()), (1, 2), "{steps}");
    assert!(steps[1]["event"].as_str().unwrap().ends_with("is lost"));
}

#[test]
fn senseless_faults_and_selections_are_refused_in_one_line() {
    for (words, cause) in [
        ("run echo ring:4 --partition 1,2/2,3", "names 2 twice"),
        ("run echo ring:4 --partition 1/9", "9"),
        ("run echo ring:4 --crash 2@3..1", "ends before it begins"),
        ("run echo ring:4 --crash 2@1..4,2@2..3", "while it is down"),
        ("run echo ring:4 --timing rounds", "rounds"),
        ("check echo ring:4 --mistakes 1", "detector"),
        ("check central complete:2 --only at-most-on-inside", "mean at most one inside"),
        ("check central complete:2 --except no-handler-fails", "cannot leave out"),
    ] {
        let ran = jeton(words);
        assert_eq!((ran.code, ran.stderr.lines().count()), (2, 1), "{words}: {}", ran.stderr);
        assert!(ran.stderr.contains(cause), "{words}: {}", ran.stderr);
    }
}

#[test]
fn leaving_out_a_broken_property_hides_no_other() {
    // With equal ids every node elects itself.
    let all_win = "check chang-roberts ring:3 --anonymous --except the-right-leader --json";
    assert_eq!(verdict_of(&jeton(all_win).json(), "exactly one leader"), "violated");
    let overtaken = "check causal-count complete:3 --except causal-order";
    let ran = jeton(overtaken);
    assert!(ran.code == 2 && ran.stderr.contains("is left out, but a step"), "{}", ran.stderr);
    assert_eq!(jeton("check causal-count complete:3 --requests 1 --only terminates").code, 0);
}

#[test]
fn a_sweep_says_what_it_did_not_judge() {
    let words = "sweep static-credits star:100 --runs 2";
    let ran = jeton(words);
    assert!(ran.code == 0 && ran.stdout.contains("is unjudged"), "{}", ran.stdout);
    assert_eq!(
        jeton(&format!("{words} --json")).json()["rows"][0]["unjudged"][0]["property"],
        invariant()
    );
    assert_eq!(jeton(&format!("{words} --only {}", invariant().replace(' ', "-"))).code, 3);
}

#[test]
fn two_nodes_of_a_log_are_never_taken_for_one() {
    let folder = tempfile::tempdir().unwrap();
    for (other, code) in [("server1", 2), ("01", 2), ("2", 1)] {
        let visit = |node| {
            let start = format!(r#"{{"node": "{node}", "event": "request", "request""#);
            format!(
                "{start}: \"Acquire\", \"indications\": [\"Enter\"]}}\n{start}: \"Release\"}}\n"
            )
        };
        std::fs::write(folder.path().join("log.jsonl"), visit("1") + &visit(other)).unwrap();
        assert_eq!(
            jeton_in(folder.path(), "judge mutual-exclusion log.jsonl").code,
            code,
            "{other}"
        );
    }
}

#[test]
fn a_check_needs_a_first_state() {
    let folder = tempfile::tempdir().unwrap();
    let source = "from jeton import Node\nclass Never(Node):\n    def __init__(self, ctx):\n        \
                  ctx.assume(ctx.choose(2) > 5)\n    def receive(self, port, message, ctx): pass\n";
    std::fs::write(folder.path().join("never.py"), source).unwrap();
    let ran = jeton_in(folder.path(), "check never.py ring:3");
    assert!(ran.code == 2 && ran.stderr.contains("every first state"), "{}", ran.stderr);
}

#[cfg(target_os = "linux")]
#[test]
fn a_check_whose_journal_fills_up_still_gives_its_verdict() {
    let folder = tempfile::tempdir().unwrap();
    // One block is room for the header, and not for the lines.
    let script = "trap '' XFSZ; ulimit -f 1; jeton check franklin ring:5 --ids all --initiators any --journal j --json";
    let ran = crate::shell_in(folder.path(), script);
    assert_eq!((ran.code, &ran.json()["verdict"]), (2, &"holds".into()));
    assert!(ran.stderr.contains("cannot use the journal"), "{}", ran.stderr);
}

#[test]
fn a_check_names_the_settings_that_it_assumes() {
    let notes = |option| {
        jeton(&format!("check abd complete:3 --safety-only{option} --json")).json()["notes"]
            .to_string()
    };
    assert!(notes("").contains("assumes clients=2"));
    assert!(!notes(" --param clients=1").contains("clients"));
}
