//! The default check of users' own protocols, which every reduction may take part in.

use crate::{Ran, jeton, jeton_in};

/// The first node asks all the others, and counts their votes in silence.
const POLL: &str = r#"
from jeton import Node, always

class Poll(Node):
    topology = "complete"
    initiators = "first"
    knows = ["n", "rank"]
    durable = ["voted"]

    def __init__(self, ctx):
        self.voted, self.votes, self.twice = False, frozenset(), False

    def start(self, ctx):
        ctx.send_all("Ask")
        ctx.send_all("Ask")

    def receive(self, port, message, ctx):
        if message == "Vote":
            self.twice |= port in self.votes
            self.votes |= {port}
        elif not self.voted or FLAW:
            self.voted = True
            ctx.send(port, "Vote")

@always
def claim(world):
    return CLAIM
"#;

const FAULTS: &str = "--channels unordered --crashes 1 --restarts forever --losses forever";

/// Checks the poll on five nodes. A counterexample must replay to the same verdict.
fn poll(flaw: &str, claim: &str, options: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("poll.py"),
        POLL.replace("FLAW", flaw).replace("CLAIM", claim),
    )
    .unwrap();
    let words =
        format!("check poll.py complete:5 --ids ascending --json --trace run.jsonl {options}");
    let checked = jeton_in(folder.path(), &words);
    if checked.code == 1 {
        assert_eq!(jeton_in(folder.path(), "replay run.jsonl --algorithm poll.py").code, 1);
    }
    checked
}

fn applied(checked: &Ran) -> Vec<String> {
    let all = checked.json()["reductions"].as_array().unwrap().clone();
    all.iter()
        .filter(|it| it["applied"] == true)
        .map(|it| it["name"].as_str().unwrap().to_owned())
        .collect()
}

fn steps(checked: &Ran) -> usize {
    checked.json()["counterexample"]["steps"].as_array().map_or(0, Vec::len)
}

#[test]
fn a_flaw_in_one_rank_is_found_however_alike_the_nodes_are() {
    for options in ["", &format!("--safety-only {FAULTS}")] {
        let right = poll("False", "not world.nodes[0].twice", options);
        assert_eq!(right.code, 0, "{}", right.stderr);
        assert!(applied(&right).contains(&"symmetry".to_owned()), "{}", right.stdout);
        for rank in 1..5 {
            // Its second Ask is a message that every other node ignores.
            let flawed = poll(&format!("ctx.rank == {rank}"), "not world.nodes[0].twice", options);
            assert_eq!((flawed.code, steps(&flawed)), (1, 5), "{rank} {options}");
        }
    }
}

#[test]
fn an_invariant_sees_each_state_between_silent_deliveries_and_each_image() {
    for options in ["", &format!("--safety-only {FAULTS}")] {
        for ports in ["{0, 1}", "{0, 3}", "{2, 3}"] {
            let checked = poll("False", &format!("world.nodes[0].votes != {ports}"), options);
            assert_eq!((checked.code, steps(&checked)), (1, 5), "{ports} {options}");
        }
    }
}

#[test]
fn an_invariant_sees_a_crash_even_if_it_looks_only_late() {
    let claim = "len(world.nodes[0].votes) < 4 or len(world.alive) >= LEAST";
    let options = "--safety-only --channels unordered --crashes 2";
    assert_eq!(poll("False", &claim.replace("LEAST", "3"), options).code, 0);
    assert_eq!(poll("False", &claim.replace("LEAST", "4"), options).code, 1);
}

#[test]
fn five_nodes_are_decided_under_any_faults_and_a_small_quorum_is_refuted() {
    let source = include_str!("../../../bench/raft.py");
    let words = format!("check raft.py complete:5 --safety-only --json {FAULTS}");
    for (quorum, code) in [("> ctx.n // 2", 0), (">= ctx.n // 2", 1)] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("raft.py"), source.replace("> ctx.n // 2", quorum))
            .unwrap();
        let checked = jeton_in(folder.path(), &words);
        assert_eq!(checked.code, code, "{}", checked.stderr);
        assert_eq!(
            applied(&checked),
            ["dead messages", "symmetry", "late steps", "covered states"]
        );
        assert!(checked.json()["states"].as_u64() < Some(1000));
    }
}

#[test]
fn a_report_says_why_a_reduction_is_not_used_and_what_grows() {
    let checked = poll("False", "len(world.in_transit) < 99", "--max-states 100");
    let reductions = checked.json()["reductions"].to_string();
    assert!(reductions.contains("a property reads the messages in transit"), "{reductions}");
    let endless =
        jeton("check crates/bench/raft.py complete:1 --param terms=1000000 --max-states 300");
    assert!(endless.code == 3 && endless.stdout.contains("`term` of node 1"), "{}", endless.stdout);
}

#[test]
fn a_step_that_no_run_takes_is_not_refused() {
    // An Ask after the End would store what cannot be compared, but links are FIFO.
    let flaw = "setattr(self, 'votes', object()) if self.twice else False";
    let source = POLL.replace("FLAW", flaw).replace("CLAIM", "True");
    let source = source.replace("\"Ask\")\n\n", "\"Ask\")\n        ctx.send_all(\"End\")\n\n");
    let source = source.replace(
        "        elif not",
        "        elif message == \"End\":\n            self.twice = True\n        elif not",
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("poll.py"), source).unwrap();
    let checked = jeton_in(folder.path(), "check poll.py complete:2");
    assert_eq!(checked.code, 0, "{}", checked.stderr);
}

#[test]
fn a_timer_that_waits_for_silence_still_fires() {
    for words in ["flood path:2 --losses 1", "ricart-agrawala complete:2 --losses forever"] {
        assert_eq!(jeton(&format!("check {words} --with reliable")).code, 0, "{words}");
    }
}

#[test]
fn a_circling_token_under_a_layer_that_counts_is_decided_within_a_bound() {
    for layer in ["fifo", "reliable --losses 1", "vector-clock"] {
        let checked = jeton(&format!("check token-ring ring:3 --with {layer}"));
        assert_eq!(checked.code, 0, "{}{}", checked.stdout, checked.stderr);
        assert!(checked.stdout.contains("most-sends=8"), "{}", checked.stdout);
    }
}

#[test]
fn python_learns_persistent_sets_only_if_the_full_search_is_long_or_meets_a_limit() {
    let source = include_str!("../../../../examples/python/peterson.py");
    for (words, is_reduced) in
        [("ring:6", false), ("ring:6 --max-states 300", true), ("ring:14", true)]
    {
        let checked = crate::python::with(source, &format!("check a.py {words} --json"));
        assert_eq!(
            (checked.code, applied(&checked) == ["persistent sets"]),
            (0, is_reduced),
            "{words}"
        );
    }
}
