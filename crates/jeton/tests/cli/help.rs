//! Help, completions, the man page, and output that nobody reads.

use crate::{jeton, jeton_in};
use std::process::{Command, Stdio};

fn commands() -> Vec<String> {
    let help = jeton("--help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn every_command_has_an_example_and_a_man_page() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(jeton_in(folder.path(), "man pages").code, 0);
    assert!(commands().len() > 5);
    for command in commands() {
        let help = jeton(&format!("{command} --help")).stdout;
        let example = help.split_once("\nExample").map_or("", |(_, example)| example);
        assert!(example.contains(&format!("jeton {command}")), "{command}");
        assert!(folder.path().join(format!("pages/jeton-{command}.1")).exists());
    }
}

#[test]
fn completions_know_the_catalogue() {
    let script = jeton("completions bash").stdout;
    assert!(script.contains("hirschberg-sinclair") && script.contains("dijkstra-scholten"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for words in [
        "list",
        "run echo ring:9 --trace /dev/stdout",
        "graph ring:9",
        "sweep echo ring --sizes 4 --runs 2",
        "man",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_jeton"));
        let output =
            command.args(words.split(' ')).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{words}");
    }
}

#[test]
fn the_lectures_labels_find_their_algorithms() {
    let labels =
        [("CR79", "chang-roberts"), ("f82", "franklin"), ("GaHS83", "ghs"), ("L78", "lamport")];
    for (label, name) in labels.into_iter().chain([("AC1", "ac1"), ("ACx", "acx"), ("DFS1", "dfs")])
    {
        assert_eq!(jeton(&format!("explain {label} --json")).json()["name"], name);
        assert_eq!(jeton(&format!("list {label} --json")).json()["algorithms"][0]["name"], name);
    }
}

#[test]
fn wrong_versions_are_listed_apart_with_their_faults() {
    assert!(!jeton("list").stdout.contains("paxos-forgets"));
    let wrong = jeton("list consensus --wrong").stdout;
    assert!(wrong.contains("paxos-forgets") && wrong.contains("A node that restarts forgets"));
    assert!(!wrong.contains("ben-or"), "{wrong}");
}

#[test]
fn a_problem_leads_to_its_algorithms() {
    let listed = jeton("list mutual-exclusion").stdout;
    assert!(listed.contains("naimi-trehel") && !listed.contains("franklin"), "{listed}");
    assert!(jeton("list elections").stderr.contains("did you mean election?"));
    for words in ["run election ring:3", "explain election"] {
        assert!(jeton(words).stderr.contains("`jeton list election`"), "{words}");
    }
}
