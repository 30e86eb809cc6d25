//! Output files, whichever command writes them.

use crate::processes::{Running, eventually};
use crate::{jeton_in, shell_in};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// A folder with one input of each kind.
fn inputs() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let exercise = "title = ''\nproblem = 'spanning-tree'\n[[check]]\non = 'net.edgelist'";
    for (name, text) in [
        ("net.edgelist", "1 2\n2 3\n"),
        ("echo.py", include_str!("../../../../examples/python/echo.py")),
        ("imported.py", "LIMIT = 3\n"),
        ("exercise", exercise),
        ("log", "{}\n"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let script = "jeton run echo.py net.edgelist --trace t && ln -s t link && ln t twin";
    assert_eq!(shell_in(folder.path(), script).code, 0);
    folder
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

/// Each command up to the name of an output, and one of its inputs.
const COMMANDS: [(&str, &str); 21] = [
    ("run echo net.edgelist --trace", "./net.edgelist"),
    ("run echo net.edgelist --tree", "net.edgelist"),
    ("run echo.py ring:3 --html", "imported.py"),
    ("check echo net.edgelist --costs --trace", "net.edgelist"),
    ("check echo net.edgelist --journal", "net.edgelist"),
    ("search echo net.edgelist --tries 5 --trace", "net.edgelist"),
    ("search echo.py ring:3 --tries 5 --html", "echo.py"),
    ("sweep echo net.edgelist --csv", "net.edgelist"),
    ("sweep echo.py ring:3 --html", "echo.py"),
    ("sweep echo net.edgelist --journal", "net.edgelist"),
    ("cluster echo net.edgelist --trace", "net.edgelist"),
    ("graph net.edgelist --to dot --out", "net.edgelist"),
    ("replay t --algorithm echo.py --html", "echo.py"),
    ("replay t --algorithm echo.py --html", "link"),
    ("view link --html", "t"),
    ("view t --shiviz", "twin"),
    ("view t --algorithm echo.py --mermaid", "echo.py"),
    ("judge election log --trace", "log"),
    ("grade exercise echo.py --junit", "exercise"),
    ("grade exercise echo.py --csv", "net.edgelist"),
    ("grade exercise . --csv", "echo.py"),
];

#[test]
fn an_output_that_would_lose_something_or_fail_is_refused_before_the_work() {
    let folder = inputs();
    let before = contents(folder.path());
    for (words, input) in COMMANDS {
        for (output, cause) in [
            (input, "would be lost"),
            ("absent/a.dot", "no such folder"),
            (".", "a folder"),
            (&"long".repeat(99), "too long"),
        ] {
            let ran = jeton_in(folder.path(), &format!("{words} {output}"));
            let is_refused = ran.code == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause);
            assert!(is_refused, "{words} {output}: {}", ran.stderr);
        }
    }
    for words in [
        "run echo ring:3 --trace a --html ./a",
        "check echo ring:3 --trace a --journal a",
        "sweep echo ring:3 --csv a --html a.journal",
        "view t --html a --mermaid a",
    ] {
        assert!(jeton_in(folder.path(), words).stderr.contains("two outputs"), "{words}");
    }
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn the_verdict_is_printed_although_a_write_fails() {
    let folder = inputs();
    for (script, verdict) in [
        ("jeton run echo ring:3000 --trace /dev/full", "holds"),
        ("ulimit -f 1; jeton run echo ring:3000 --trace t", "holds"),
        ("jeton run echo ring:90000 --html large.html", "holds"),
        ("jeton check echo ring:3 --losses 1 --html /dev/full", "violated"),
        ("jeton search echo ring:3 --tries 5 --trace /dev/full", "holds"),
        ("jeton replay t --algorithm echo.py --html /dev/full", "holds"),
        ("jeton sweep echo ring:3 --csv /dev/full", "holds"),
        ("jeton cluster echo ring:3 --trace /dev/full", "holds"),
        ("jeton grade exercise echo.py --csv /dev/full", "1 of 1 passed"),
    ] {
        let before = contents(folder.path());
        let ran = shell_in(folder.path(), script);
        assert!(ran.code == 2 && ran.stdout.contains(verdict), "{script}: {}", ran.stderr);
        assert_eq!(contents(folder.path()), before, "{script}");
    }
}

#[test]
fn streams_are_written_to_and_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let report = jeton_in(folder.path(), "run echo ring:3 --trace t").stdout;
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    for (redirection, before, after) in [
        ("/dev/stdout >> out", "earlier\n", &*report),
        ("/dev/stdout > out", "", &report),
        ("out >> out", "earlier\n", &report),
        ("/dev/stdout | cat >> out", "earlier\n", &report),
        ("/dev/stderr 2>> out", "earlier\n", ""),
        ("/dev/fd/3 3>> out", "earlier\n", ""),
        ("fifo & cat fifo >> out; wait; test -p fifo", "earlier\n", ""),
        ("link && test -L link", "", ""),
    ] {
        let script = format!(
            "echo earlier > out; mkfifo fifo; ln -s out link; \
             jeton run echo ring:3 --trace {redirection}"
        );
        assert_eq!(shell_in(folder.path(), &script).code, 0, "{redirection}");
        assert_eq!(read("out"), format!("{before}{}{after}", read("t")), "{redirection}");
    }
}

#[test]
fn a_signal_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("t"), "earlier").unwrap();
    let before = contents(folder.path());
    for signal in ["INT", "TERM", "HUP"] {
        // Whatever this test itself was told to ignore.
        let words = "--default-signal JETON run chang-roberts ring:9999 --ids descending --trace t";
        let words = words.replace("JETON", env!("CARGO_BIN_EXE_jeton"));
        let mut command = std::process::Command::new("env");
        let mut run = Running(command.args(words.split(' ')).current_dir(&folder).spawn().unwrap());
        let sizes = || folder.path().read_dir().unwrap().flatten().flat_map(|it| it.metadata());
        eventually("it writes", || sizes().any(|file| file.len() > 1000));
        run.signal(signal);
        assert_eq!(run.0.wait().unwrap().code(), None, "{signal} ends it");
        assert_eq!(contents(folder.path()), before, "{signal}");
    }
}
