//! Faults between real processes: `jeton cluster` makes them, and `jeton node` survives them.

use super::processes::{Running, eventually};
use super::{Ran, command_in, jeton, jeton_in};
use jeton::Rng;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::path::Path;

/// Runs a cluster, whose trace must replay to the same report. Gives that and the trace's events.
fn cluster(words: &str) -> (Value, Vec<Value>) {
    let folder = tempfile::tempdir().unwrap();
    let report = jeton_in(folder.path(), &format!("cluster {words} --trace t --json")).json();
    let replayed = jeton_in(folder.path(), "replay t --json").json();
    for key in ["verdict", "messages", "events", "outcome", "rounds"] {
        assert_eq!(report[key], replayed[key], "{key} of {words}");
    }
    let trace = std::fs::read_to_string(folder.path().join("t")).unwrap();
    (report, trace.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn count(events: &[Value], kind: &str) -> usize {
    events.iter().filter(|event| event["event"] == kind).count()
}

fn broken(report: &Value) -> Vec<&str> {
    let properties = report["properties"].as_array().unwrap().iter();
    let broken = properties.filter(|property| property["verdict"] == "violated");
    broken.map(|property| property["name"].as_str().unwrap()).collect()
}

#[test]
fn algorithms_hold_under_the_faults_that_they_tolerate() {
    for (words, kinds) in [
        ("paxos complete:5 --crash 2@1.5..4 --crash 3@1", "outage restart crash"),
        ("paxos complete:3 --crash 1@0..2,2@0..3,3@0..1,1@5..6", "outage restart"),
        ("paxos complete:5 --partition 1,2/3,4,5@0..20", "drop"),
        ("paxos complete:4 --loss 0.3 --duplicate 0.5", "drop duplicate"),
        ("ben-or complete:4 --crash 2@1.5", "init crash"),
        ("floodset complete:4 --param faults=2 --crash 1@0.5,3@1.5", "init round tick crash"),
        ("two-phase-commit complete:3 --ids ascending --crash 1@0..30", "suspect restore"),
        ("two-phase-commit complete:3 --param unanimous=true --crash 2@1..5,3@1.5..2", "restart"),
        ("bully complete:4 --crash 4@0,3@2.5", "crash timer"),
        ("paxos complete:5 --loss 0.1 --delay-seconds 0.0005", "deliver"),
        ("raft complete:3 --requests 20 --crash 1@0..1,2@10..14,3@18..20", "restart request"),
        ("raft complete:3 --requests 1 --crash 1@62..64,1@60..62", "outage restart"),
        ("abd complete:3 --requests 4 --crash 1@2", "crash request"),
        ("uniform-broadcast complete:4 --crash 1@0.5", "crash"),
        ("echo complete:4 --with reliable --loss 0.3 --cut 1-2@0..5", "drop timer"),
    ] {
        let (report, events) = cluster(words);
        assert_eq!(report["verdict"], "holds", "{words}: {report}");
        for kind in kinds.split(' ') {
            assert!(count(&events, kind) > 0, "{words} has no {kind}");
        }
    }
}

#[test]
fn faults_that_an_algorithm_does_not_tolerate_refute_it() {
    for words in ["echo complete:3 --ids ascending --crash 3", "echo ring:3 --cut 1-2"] {
        assert_eq!(cluster(words).0["verdict"], "violated", "{words}");
    }
}

#[test]
fn rounds_count_only_the_algorithm_s_messages() {
    let (report, _) = cluster("floodset complete:4 --param faults=2");
    assert_eq!((&report["rounds"], &report["messages"]), (&json!(3), &json!(3 * 4 * 3)));
}

#[test]
fn a_crash_in_a_round_reaches_some_neighbours_only() {
    let is_caught = |seed| {
        let words = format!("floodset-one-round-short complete:4 --crash 1@0.5 --seed {seed}");
        broken(&cluster(&format!("{words} --param values=4")).0) == ["agreement"]
    };
    assert!((0..100).any(is_caught));
}

#[test]
fn under_bounded_timing_no_message_is_late_however_slow_the_machine() {
    let (report, events) = cluster("bully complete:5 --crash 5@1 --delay-seconds 0");
    assert_eq!(report["verdict"], "holds", "{report}");
    let mut sent_at = Vec::new();
    for event in events.iter().filter(|event| event["event"].is_string()) {
        let time = event["time"].as_f64().unwrap();
        if event["event"] == "deliver" {
            let sent: f64 = sent_at[event["message"].as_u64().unwrap() as usize];
            assert!((0.0..=1.0).contains(&(time - sent)), "{event} was sent at {sent}");
        }
        sent_at.extend(event["sends"].as_array().into_iter().flatten().map(|_| time));
    }
    assert!(sent_at.len() >= 20);
}

#[test]
fn a_python_node_restarts_from_its_store_and_writes_to_itself() {
    const SOURCE: &str = r#"
from jeton import Node, eventually_always

class Lives(Node):
    durable = ["lives"]
    lives = 0

    def start(self, ctx):
        self.lives += 1
        ctx.send(ctx.own_port, self.lives)

    def recover(self, ctx):
        self.start(ctx)

    def receive(self, port, message, ctx):
        ctx.output("life", message)

@eventually_always
def counts(world):
    """One node has had three lives."""
    return max(max(lives, default=0) for lives in world.outputs("life")) == 3
"#;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("lives.py");
    for (source, verdict) in [(SOURCE, "holds"), (&SOURCE.replace("\"lives\"]", "]"), "violated")] {
        std::fs::write(&file, source).unwrap();
        let words = format!("cluster {} complete:2 --crash 1@1..2,1@3..4 --json", file.display());
        assert_eq!(jeton(&words).json()["verdict"], verdict);
    }
}

#[test]
fn impossible_faults_are_refused() {
    for (words, cause) in [
        ("paxos complete:3 --partition 1,2/2,3", "names 2 twice"),
        ("floodset complete:3 --crash 1@1..2", "cannot restart in rounds"),
        ("paxos complete:3 --crash 1@1 --delay-seconds 0", "must be above 0"),
    ] {
        assert_refused(&jeton(&format!("cluster {words}")), cause);
    }
}

fn assert_refused(Ran { code, stderr, .. }: &Ran, cause: &str) {
    assert!(*code == 2 && stderr.contains(cause) && stderr.lines().count() == 1, "{stderr}");
}

/// Has five processes make so many `decisions`. In each, one to five of them get a `kill -9` at a
/// random moment and restart. Gives the count of kills, or the first run that breaks agreement.
fn decide_under_fire(algorithm: &str, decisions: u64) -> Result<usize, String> {
    let (mut rng, mut kills) = (Rng::new(0, "kills"), 0);
    for seed in 0..decisions {
        let (mut words, mut victims) =
            (format!("{algorithm} complete:5 --seed {seed}"), [1, 2, 3, 4, 5]);
        rng.shuffle(&mut victims);
        for victim in &victims[rng.below(5) as usize..] {
            let time = 4.0 * rng.fraction();
            words += &format!(" --crash {victim}@{time}..{}", time + 0.1 + 4.0 * rng.fraction());
        }
        let (report, events) = cluster(&words);
        if broken(&report) == ["agreement"] {
            return Err(words);
        }
        let has_decided = report["outcome"]["decision"].is_number();
        assert!(report["verdict"] == "holds" && has_decided, "{words}: {report}");
        kills += count(&events, "outage");
    }
    Ok(kills)
}

#[test]
fn paxos_keeps_agreement_through_kills() {
    assert!(decide_under_fire("paxos", 10).unwrap() >= 10);
    decide_under_fire("paxos-forgets", 1000).unwrap_err();
}

#[test]
#[ignore = "takes minutes; .ci/slow runs it"]
fn paxos_keeps_agreement_through_a_thousand_kills() {
    let kills = decide_under_fire("paxos", 1000).unwrap();
    assert!(kills >= 1000);
    let caught = decide_under_fire("paxos-forgets", 1000).unwrap_err();
    println!("paxos holds through {kills} kills; caught: {caught}");
}

/// The report of one cluster of five processes, which commits entries through so many `kills`.
/// They come in waves that take one node to all five, and a partition follows each wave.
fn replicate_under_fire(algorithm: &str, kills: u64, seed: u64) -> Value {
    let (mut rng, mut faults, mut nodes) =
        (Rng::new(seed, "kills"), String::new(), [1, 2, 3, 4, 5]);
    let (mut time, mut left) = (5.0, kills as usize);
    while left > 0 {
        rng.shuffle(&mut nodes);
        for victim in nodes[rng.below(5) as usize..].iter().take(left) {
            let down = time + 4.0 * rng.fraction();
            faults += &format!(" --crash {victim}@{down}..{}", down + 0.1 + 4.0 * rng.fraction());
            left -= 1;
        }
        let ([a, b, c, d, e], from) = (nodes, time + 25.0 * rng.fraction());
        faults += &format!(" --partition {a},{b}/{c},{d},{e}@{from}..{}", from + 15.0);
        time += 30.0;
    }
    // Leader completeness is left out, so that only what the processes commit can give them away.
    let (entries, limit) = (time as u64, 60 + 2 * kills);
    let words = format!("--requests {entries} --max-seconds {limit} --except leader-completeness");
    jeton(&format!("cluster {algorithm} complete:5 {words} --delay-seconds 0.02 --json{faults}"))
        .json()
}

/// By *same order* no entry changes its place, and by *progress* every node has them all in the end.
fn assert_no_entry_is_lost(kills: u64) {
    let report = replicate_under_fire("raft", kills, 0);
    assert_eq!(report["verdict"], "holds", "{report}");
    assert_eq!(report["outcome"]["restarts"], kills, "{report}");
    println!("raft holds: {}", report["outcome"]);
    let is_caught =
        |seed| broken(&replicate_under_fire("raft-forgets-log", kills, seed)) == ["same order"];
    assert!((0..10).any(is_caught));
}

#[test]
fn raft_loses_no_entry_through_kills_and_partitions() {
    assert_no_entry_is_lost(12);
}

#[test]
#[ignore = "takes minutes; .ci/slow runs it"]
fn raft_loses_no_entry_through_a_thousand_kills() {
    assert_no_entry_is_lost(1000);
}

#[test]
fn an_interrupted_cluster_leaves_no_store() {
    for name in ["INT", "TERM"] {
        let folder = tempfile::tempdir().unwrap();
        let mut command = command_in(folder.path(), "cluster raft complete:3 --requests 100000000");
        let mut cluster = Running(command.env("TMPDIR", folder.path()).spawn().unwrap());
        let made = || std::fs::read_dir(folder.path()).unwrap().next().map(|it| it.unwrap().path());
        eventually("a node has a store", || made().is_some_and(|it| it.join("2").exists()));
        // A test that runs in the background of a script inherits an ignored SIGINT.
        cluster.signal(name);
        cluster.signal("TERM");
        cluster.0.wait().unwrap();
        assert_eq!(made(), None);
    }
}

/// A node alone is its own majority, so it commits as fast as it can save.
#[test]
fn a_store_is_compacted_and_its_application_goes_on() {
    const ENTRIES: u64 = 70_000;
    let folder = tempfile::tempdir().unwrap();
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let init = format!("init raft {address} --requests {ENTRIES} --param clients=64");
    assert_eq!(jeton_in(folder.path(), &init).code, 0);
    let commands = |count: u64| {
        let mut node = Running::start(folder.path(), &["node", "1"]);
        let lines = BufReader::new(node.0.stdout.take().unwrap()).lines();
        let told = lines.map(|line| line.unwrap().parse::<Value>().unwrap());
        Vec::from_iter(told.filter_map(|it| it["Commit"]["command"].as_u64()).take(count as usize))
    };
    assert!(commands(ENTRIES) == Vec::from_iter(1..=ENTRIES));
    // Only a compaction writes the application's record, as JSON, in place of its history.
    let store = std::fs::read(folder.path().join("cluster.1.store")).unwrap();
    assert!(String::from_utf8_lossy(&store).contains(r#""committed":"#));
    assert!(commands(ENTRIES + 1) == Vec::from_iter(1..=ENTRIES + 1));
}

/// Writes the cluster file of three nodes on free ports.
fn init(folder: &Path, algorithm: &str) {
    let listeners = [0; 3].map(|_| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let addresses = listeners.map(|it| it.local_addr().unwrap().to_string()).join(",");
    assert_eq!(jeton_in(folder, &format!("init {algorithm} {addresses} --timeout 2")).code, 0);
}

/// The first line that is no proposal.
fn first_line(node: &mut Running) -> String {
    let mut lines = BufReader::new(node.0.stdout.as_mut().unwrap()).lines();
    let line = lines.find(|line| !line.as_ref().is_ok_and(|line| line.contains("Propose")));
    line.unwrap_or_else(|| panic!("{}", node.end().stderr)).unwrap()
}

#[test]
fn nodes_decide_without_one_and_remember_through_kills() {
    let folder = tempfile::tempdir().unwrap();
    init(folder.path(), "paxos");
    let start = |id| Running::start(folder.path(), &["node", id]);
    let (mut one, mut two) = (start("1"), start("2"));
    let decision = first_line(&mut one);
    assert!(decision.contains("Decide") && first_line(&mut two) == decision, "{decision}");
    assert_refused(&jeton_in(folder.path(), "node 1 --listen 127.0.0.1:0"), "is in use");
    drop((one, two));
    // Alone it has no majority, so it can only have read this from its disk.
    let mut two = start("2");
    assert_eq!(first_line(&mut two), decision);
    assert_eq!(first_line(&mut start("3")), decision);
    two.signal("TERM");
    assert_eq!(two.end().code, 0);

    assert_refused(&jeton_in(folder.path(), "node 1 --store cluster.2.store"), "another node");
    let store = folder.path().join("cluster.1.store");
    let whole = std::fs::read(&store).unwrap();
    for damaged in [&[], &whole[..whole.len() - 1]] {
        std::fs::write(&store, damaged).unwrap();
        assert_refused(&jeton_in(folder.path(), "node 1"), "cluster.1.store is damaged");
    }
}

#[test]
fn nodes_in_rounds_decide_alike_and_end() {
    let folder = tempfile::tempdir().unwrap();
    init(folder.path(), "floodset");
    let nodes = ["1", "2", "3"].map(|id| Running::start(folder.path(), &["node", id]));
    let told = nodes.map(|mut node| {
        let ran = node.end();
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        Vec::from_iter(ran.stdout.lines().map(|line| line.parse::<Value>().unwrap()))
    });
    let least = told.iter().map(|lines| lines[0]["Propose"].as_u64().unwrap()).min();
    assert!(told.iter().all(|lines| lines[1..] == [json!({"Decide": least})]), "{told:?}");
}

#[test]
fn a_node_refuses_a_perfect_detector() {
    let folder = tempfile::tempdir().unwrap();
    // `init` would refuse it too, so the file is edited.
    init(folder.path(), "paxos");
    let file = folder.path().join("cluster.toml");
    let edited = std::fs::read_to_string(&file).unwrap().replace("paxos", "two-phase-commit");
    std::fs::write(&file, edited).unwrap();
    assert_refused(&jeton_in(folder.path(), "node 1"), "perfect detector");
    assert!(!folder.path().join("cluster.1.store").exists());
}
