//! `jeton sweep` and `jeton search`.

use crate::{jeton, jeton_in};
use serde_json::json;
use std::process::{Command, Stdio};

#[test]
fn json_has_the_documented_keys_on_any_number_of_threads() {
    let words = "sweep chang-roberts,franklin ring --sizes 8,64 --runs 600 --ids descending --json";
    let rows = |threads| jeton(&format!("{words} --threads {threads}")).json()["rows"].clone();
    let (rows, others) = (rows(1), rows(3));
    assert_eq!(rows, others);
    let row = &rows[0];
    assert_eq!(
        json!([row["algorithm"], row["nodes"], row["runs"]]),
        json!(["chang-roberts", 8, 600])
    );
    assert_eq!(["mean", "min", "max"].map(|key| row["messages"][key].as_u64()), [Some(44); 3]);
    assert!(row["time"]["min"].as_f64() < row["time"]["max"].as_f64());
}

#[test]
fn a_killed_sweep_has_its_first_rows_and_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let words = "sweep chang-roberts ring --sizes 4,300 --runs 2000 --threads 1 --json";
    let files = "--csv rows.csv --plot rows.svg --html rows.html";
    let mut sweep = Command::new(env!("CARGO_BIN_EXE_jeton"))
        .args(words.split(' ').chain(files.split(' ')))
        .current_dir(&folder)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let csv = folder.path().join("rows.csv");
    while !csv.exists() && sweep.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    sweep.kill().and_then(|()| sweep.wait()).unwrap();
    let lines = || std::fs::read_to_string(&csv).unwrap().lines().count();
    assert_eq!(lines(), 2);
    let resumed = jeton_in(folder.path(), &format!("{words} {files}")).json();
    assert!(resumed["resumed"].as_u64() >= Some(2000));
    assert_eq!((lines(), &resumed["rows"]), (3, &jeton(words).json()["rows"]));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3, "the journal is gone");
}

#[test]
fn exit_codes_tell_the_verdict() {
    for (words, code, said) in [
        ("sweep echo grid --sizes 4..16", 0, "grows like"),
        ("sweep echo ring:8 --loss 0.5", 1, "jeton run echo ring:8 --loss 0.5 --seed 0"),
        ("sweep echo ring:8 --max-events 3", 3, "inconclusive"),
        ("sweep echo ring:8 --csv no/such/folder.csv", 2, "no such folder"),
        ("sweep echo ring:8 --measure tmie", 2, "did you mean time?"),
        ("sweep echo examples/backbone.gml --csv examples/backbone.gml", 2, "would be lost"),
        ("search chang-roberts ring:6 --tries 2000", 0, "messages: 27"),
        ("search chang-roberts ring:6 --tries 20 --json", 0, "\"found\""),
        ("search lamport complete:3 --channels unordered", 1, "at most one inside"),
        ("search echo ring:6 --for violation --tries 50", 3, "inconclusive"),
        ("search echo ring:6 --for mesages", 2, "did you mean messages?"),
    ] {
        let ran = jeton(words);
        let text = ran.stdout + &ran.stderr;
        assert!(ran.code == code && text.contains(said), "{words}: {}\n{text}", ran.code);
    }
}
