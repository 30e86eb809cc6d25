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
            "f two-way",
            RIGHT.replace("one-way-ring", "oriented-ring").replace("send(NEXT", "send(1"),
            "failed",
            "leads backwards",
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
    fs::write(folder.path().join("class/._d right.py"), [0, 5, 0xff]).unwrap();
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
        ("ring:1\"", "ring:1 --except 'the right leader'\"", 0, "1 of 1 passed"),
        ("ring:1\"", "ring:1 --except 'the right\"", 2, "missing closing quote"),
        ("seeds = 3", "points = -1", 2, "points must be a number from 0"),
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
fn a_slow_submission_is_stopped_at_its_time() {
    let folder = tempfile::tempdir().unwrap();
    let slow = RIGHT.replace("match message:", "sum(range(10**6))\n        match message:");
    fs::write(folder.path().join("slow.py"), slow).unwrap();
    // Too few events for the simulator to look at its clock, but minutes of them.
    let exercise = "title = ''\nproblem = 'election'\ntopology = 'one-way-ring'\nseconds = 1\n\
        [[run]]\non = 'ring:150 --ids descending'\nseeds = 1";
    fs::write(folder.path().join("exercise"), exercise).unwrap();
    let ran = jeton_in(folder.path(), "grade exercise slow.py");
    assert!(ran.code == 3 && ran.stdout.contains("its 1 seconds ran out"), "{}", ran.stdout);
}

#[cfg(unix)]
const WEIGHTED: &str = "title = ''\nproblem = 'election'\ntopology = 'one-way-ring'\n\
    [[check]]\non = 'ring:1'\npoints = 0.1\n[[check]]\non = 'ring:3'\npoints = 0.2\n";

#[cfg(unix)]
#[test]
fn odd_folders_cost_nobody_else_their_marks() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let long = ["é".repeat(100), "y".repeat(200)].join("/");
    let wrong = RIGHT.replace("candidate > ctx.id", "candidate > 99");
    for (student, text) in [("=ann;=1", RIGHT), ("b.ob", &wrong), (&long, &wrong)] {
        fs::create_dir_all(at(student)).unwrap();
        fs::write(at(student).join("a.py"), text).unwrap();
    }
    fs::create_dir(at("empty")).unwrap();
    fs::write(at("exercise"), WEIGHTED).unwrap();
    let words = format!("grade exercise =ann;=1 b.ob empty {long} --pages p --csv c --junit j");
    let ran = jeton_in(folder.path(), &words);
    assert!(ran.code == 1 && ran.stdout.contains("1 of 4 passed"), "{}", ran.stderr);
    let csv = fs::read_to_string(at("c")).unwrap();
    let rows = [
        "submission,standing,points,out_of,check ring:1,check ring:3,reason",
        "'=ann;'=1/a.py,passed,0.3,0.3,0.1,0.2,",
        "b.ob/a.py,failed,0.1,0.3,0.1,0,",
        "empty,broken,0,0.3,0,0,check ring:1: it holds no Python file",
    ];
    assert!(csv.lines().zip(rows).all(|(line, row)| line.starts_with(row)), "{csv}");
    assert!(fs::read_to_string(at("j")).unwrap().contains("classname=\"b_ob/a\""));
    assert_eq!(at("p").read_dir().unwrap().count(), 2);
    for student in ["b.ob", &long] {
        fs::write(at(student).join("a.py"), RIGHT).unwrap();
    }
    assert!(jeton_in(folder.path(), &words).stdout.contains("3 of 4 passed"));
    assert_eq!(at("p").read_dir().unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn an_interruption_keeps_the_marks_so_far() {
    use crate::processes::{Running, eventually};
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("exercise"), WEIGHTED).unwrap();
    fs::write(at("a.py"), RIGHT).unwrap();
    crate::shell_in(folder.path(), r"printf '#!/bin/sh\n: > reached; read line' > b; chmod +x b");
    let earlier = "the marks of an earlier grading";
    for (signal, saved) in [("INT", "c"), ("TERM", "c.partial-1"), ("INT", "c.partial-2")] {
        let words = ["grade", "exercise", "a.py", "b", "--csv", "c", "--json"];
        let mut grading = Running::start(folder.path(), &words);
        eventually("the second is reached", || fs::remove_file(at("reached")).is_ok());
        grading.signal(signal);
        let ran = grading.end();
        // The submission is started a second time, for its audit.
        fs::remove_file(at("reached")).ok();
        assert_eq!((ran.code, &ran.json()["ungraded"]), (3, &1.into()));
        let csv = fs::read_to_string(at(saved)).unwrap();
        assert!(csv.contains("\na.py,passed,0.3,") && csv.contains("\n./b,inconclusive,,0.3,,,"));
        if saved == "c" {
            fs::write(at("c"), earlier).unwrap();
        } else {
            assert!(ran.stderr.contains(saved), "{}", ran.stderr);
            assert_eq!(fs::read_to_string(at("c")).unwrap(), earlier);
        }
    }
}

/// The exercises of the built-in problems are tried with each property in `refutations`.
#[test]
fn an_exercise_with_its_own_properties_passes_a_right_solution_and_fails_a_wrong_one() {
    let examples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let folder = tempfile::tempdir().unwrap();
    let right = fs::read_to_string(examples.join("python/ticket_server.py")).unwrap();
    fs::write(folder.path().join("wrong.py"), right.replace("ctx.port_to(0)", "ctx.own_port"))
        .unwrap();
    fs::write(folder.path().join("right.py"), right).unwrap();
    let mut command = crate::command_in(folder.path(), "grade --json --pages pages");
    let marks = crate::ran(command.arg(examples.join("exercises/tickets.toml")).arg(".")).json();
    let [right, wrong] = [0, 1].map(|index| &marks["submissions"][index]);
    assert_eq!(right["standing"], "passed", "{right}");
    assert!(wrong["standing"] == "failed" && wrong["page"].is_string(), "{wrong}");
    assert!(wrong["marks"].to_string().contains("distinct"), "{wrong}");
}
