//! What all input files have in common.

use crate::jeton_in;
use std::fs;

const LOG: &str = include_str!("../../../../examples/lock-log.jsonl");

#[test]
fn every_kind_of_file_opens_as_windows_saves_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, run) = (|name| folder.path().join(name), |words| jeton_in(folder.path(), words));
    fs::write(path("net"), "Sète Nîmes\nNîmes Alès\n").unwrap();
    fs::write(path("log"), LOG.replace("Grant", "Accordé")).unwrap();
    run("run echo net --trace trace");
    for (file, words, shown) in [
        ("net", "graph net --to dot", "Nîmes"),
        ("log", "judge mutual-exclusion log", "Accordé"),
        ("trace", "replay trace", "Sète"),
    ] {
        let (original, expected) = (fs::read_to_string(path(file)).unwrap(), run(words).stdout);
        assert!(expected.contains(shown), "{expected}");
        for bytes in as_windows_saves(&original) {
            fs::write(path(file), bytes).unwrap();
            assert_eq!(run(words).stdout, expected, "{words}");
        }
    }
    for bytes in as_windows_saves("# Élection\ncouleur = 1\njeton_cluster = 1\n") {
        fs::write(path("settings"), bytes).unwrap();
        for words in
            ["grade settings net", "node 1 --cluster settings"].iter().take(1 + cfg!(unix) as usize)
        {
            let stderr = run(words).stderr;
            assert!(stderr.contains("couleur"), "{words}: {stderr}");
        }
    }
}

fn as_windows_saves(text: &str) -> [Vec<u8>; 4] {
    let text = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{text}");
    [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|letter| letter as u8).collect(),
        marked.into(),
    ]
}

#[cfg(unix)]
#[test]
fn an_endless_line_is_refused_by_every_reader() {
    for words in
        ["graph @", "judge election @", "replay @", "view @", "grade @ a.py", "node 1 --cluster @"]
    {
        let ran = crate::jeton(&words.replace('@', "/dev/zero"));
        assert!(ran.code == 2 && ran.stderr.contains("/dev/zero"), "{words}: {}", ran.stderr);
    }
    let object = std::io::Read::chain(&b"{\"node\": \""[..], std::io::repeat(b'a'));
    let refusal = jeton::judge::Log::default().read("log", object).unwrap_err();
    assert_eq!(refusal.0, "log, line 1: the line is longer than 64 MiB");
}

#[test]
fn view_says_what_it_was_given_in_place_of_a_trace() {
    let folder = tempfile::tempdir().unwrap();
    jeton_in(folder.path(), "run echo ring:3 --trace trace");
    jeton_in(folder.path(), "view trace --shiviz own");
    fs::write(folder.path().join("bare"), "starts\nleft {\"left\": 1}\n").unwrap();
    fs::write(folder.path().join("log"), LOG).unwrap();
    for (file, what) in [("own", "ShiViz log"), ("bare", "ShiViz log"), ("log", "jeton judge")] {
        let ran = jeton_in(folder.path(), &format!("view {file} --html page.html"));
        assert!(ran.code == 2 && ran.stderr.contains(what), "{}", ran.stderr);
    }
}

#[test]
fn control_characters_are_shown_as_escapes() {
    let folder = tempfile::tempdir().unwrap();
    let name = "a\u{1b}[2J\u{9b}\u{202e}";
    let line = serde_json::json!({"node": 1, "event": "start", name: 0});
    fs::write(folder.path().join("log"), line.to_string()).unwrap();
    let [report, json, error] = ["log", "log --json", name]
        .map(|words| jeton_in(folder.path(), &format!("judge election {words}")));
    for text in [&report.stdout, &json.stdout, &error.stderr] {
        assert!(text.contains(r"a\u001b[2J\u009b\u202e"), "{text}");
    }
    assert_eq!(json.json()["notes"][0], format!("these keys are ignored: {name}"));
}
