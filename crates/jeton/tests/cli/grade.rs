//! `grade`.

use crate::jeton_in;
use std::fs;

const RIGHT: &str = include_str!("../../../../examples/python/chang_roberts.py");
const EXERCISE: &str = include_str!("../../../../examples/exercises/election.toml");

#[test]
fn each_submission_gets_its_own_standing() {
    let changed = |from: &str, to: &str| {
        assert!(RIGHT.contains(from), "{from}");
        RIGHT.replace(from, to)
    };
    let class = [
        ("a <&> syntax", "class (".to_owned(), "broken", ""),
        ("b exits", "import os\nos._exit(0)".to_owned(), "broken", ""),
        ("c knows", changed("fifo = True", "knows = ['n']"), "broken", "the number of nodes"),
        ("d right", RIGHT.to_owned(), "passed", ""),
        (
            "e smallest",
            changed("candidate > ctx.id", "candidate < ctx.id")
                .replace("\"largest\"", "\"smallest\""),
            "failed",
            "the right leader",
        ),
        (
            "f restless",
            changed("ctx.halt()", "pass").replace("ending = \"halts\"", ""),
            "failed",
            "never halts",
        ),
        (
            "g raises",
            changed("ctx.elected(leader)", "raise ValueError('\\x1b')"),
            "failed",
            "ValueError",
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("class")).unwrap();
    fs::write(folder.path().join("exercise"), EXERCISE).unwrap();
    for (name, text, ..) in &class {
        fs::write(folder.path().join(format!("class/{name}.py")), text).unwrap();
    }
    let ran =
        jeton_in(folder.path(), "grade exercise class --json --pages pages --junit marks.xml");
    assert_eq!(ran.code, 1, "{}", ran.stderr);
    let rows = ran.json()["submissions"].as_array().unwrap().clone();
    assert_eq!(rows.len(), class.len());
    for (row, (_, _, standing, detail)) in rows.iter().zip(&class) {
        assert!(row["standing"] == *standing && row["marks"].to_string().contains(detail), "{row}");
        assert_eq!(
            row["page"].as_str().is_some_and(|page| folder.path().join(page).exists()),
            *standing == "failed"
        );
    }
    let xml = fs::read_to_string(folder.path().join("marks.xml")).unwrap();
    assert!(xml.contains("a &lt;&amp;&gt; syntax") && !xml.contains('\x1b'));
    assert_eq!(xml.matches("<testcase ").count(), 3 * class.len());
}

#[test]
fn the_exercise_sets_the_budget_and_the_time_and_answers_for_its_mistakes() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("right.py"), RIGHT).unwrap();
    for (from, to, code, said) in [
        ("\n", "\r\n", 0, "1 of 1 passed"),
        ("messages = 14", "messages = 13", 1, "14 messages, over the budget of 13"),
        ("seconds = 60", "seconds = 0.000001", 3, "inconclusive"),
        ("ring:1\"", "grid:3x3\"", 2, "needs a one-way ring"),
        ("winner", "winer", 2, "did you mean winner?"),
        ("seeds", "sedes", 2, "line 20: unknown field `sedes`"),
    ] {
        fs::write(folder.path().join("exercise"), EXERCISE.replace(from, to)).unwrap();
        let ran = jeton_in(folder.path(), "grade exercise right.py");
        let text = ran.stdout + &ran.stderr;
        assert!(ran.code == code && text.contains(said), "{to}: {text}");
    }
}

#[test]
fn every_shipped_exercise_is_sound() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/exercises");
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 8);
    for file in files {
        let exercise = fs::read_to_string(&file).unwrap().parse::<jeton::judge::Exercise>();
        assert_eq!(exercise.err(), None, "{}", file.display());
    }
}
