//! Each whole command that no other suite times, on a small input, a usual one and ten times that.

use crate::harness::{Bench, Target, best_of};
use anyhow::{Result, ensure};
use serde_json::json;
use std::fs;
use std::path::Path;

/// Makes the input of some size in a folder, and gives the arguments that use it.
type Prepare = fn(&Bench, &Path, u32) -> Result<String>;

/// What each command is called here, and its small and its usual size.
const COMMANDS: [(&str, [u32; 2], Prepare); 9] = [
    ("graph, converted", [10, 30_000], |_, _, n| {
        Ok(format!("graph tree:{n} --output out.graphml"))
    }),
    ("run --html", [10, 1_000], |_, _, n| Ok(format!("run echo tree:{n} --html out.html"))),
    ("view --html", [10, 1_000], |bench, folder, n| view(bench, folder, n, "--html")),
    ("view --shiviz", [1, 40], |bench, folder, n| view(bench, folder, n, "--shiviz")),
    ("view --mermaid", [1, 4], |bench, folder, n| view(bench, folder, n, "--mermaid")),
    ("sweep --html, nodes", [16, 1_000], |_, _, n| {
        Ok(format!("sweep franklin,hirschberg-sinclair ring --sizes 4..{n} --html out.html"))
    }),
    ("cluster, requests", [1, 100], |_, _, n| {
        Ok(format!(
            "cluster ricart-agrawala complete:4 --requests {n} --param think=0 --param hold=0"
        ))
    }),
    ("judge, entries", [1, 10_000], judge),
    ("grade, submissions", [1, 2], grade),
];

pub fn run(bench: &Bench) -> Result<()> {
    for (name, [small, usual], prepare) in COMMANDS {
        let mut times = Vec::new();
        for size in [small, usual, 10 * usual] {
            let folder = tempfile::tempdir()?;
            let words = prepare(bench, folder.path(), size)?;
            times.push(best_of(2, || seconds(bench, folder.path(), &words))?);
            bench.note(&format!("{name}: {size}"), 1e3 * times[times.len() - 1], "ms");
        }
        bench.judge("  at ten times the size", times[2] / times[1], "times", Target::AtMost(30.0));
    }
    Ok(())
}

fn seconds(bench: &Bench, folder: &Path, words: &str) -> Result<f64> {
    let (output, seconds) = bench.command(folder, words)?;
    ensure!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(seconds)
}

/// Exports a trace of so many `requests` from each of two nodes.
fn view(bench: &Bench, folder: &Path, requests: u32, option: &str) -> Result<String> {
    let run = format!("run ricart-agrawala complete:2 --requests {requests} --trace run.jsonl");
    seconds(bench, folder, &run)?;
    Ok(format!("view run.jsonl {option} out"))
}

/// The log of two nodes that hand a lock to and fro so many times.
fn judge(_: &Bench, folder: &Path, entries: u32) -> Result<String> {
    let mut log = String::new();
    for entry in 0..entries {
        let (node, other) = (entry % 2, (entry + 1) % 2);
        let enter = match entry {
            0 => {
                json!({"node": node, "event": "request", "request": "Acquire", "indications": ["Enter"]})
            }
            _ => {
                log += &format!(
                    "{}\n",
                    json!({"node": node, "event": "request", "request": "Acquire"})
                );
                json!({"node": node, "event": "deliver", "message": entry, "indications": ["Enter"]})
            }
        };
        let token = json!({"message": entry + 1, "to": other, "kind": "Token"});
        let sends = Vec::from_iter((entry + 1 < entries).then_some(token));
        let leave = json!({"node": node, "event": "request", "request": "Release", "sends": sends});
        log += &format!("{enter}\n{leave}\n");
    }
    fs::write(folder.join("log.jsonl"), log)?;
    Ok("judge mutual-exclusion log.jsonl".to_owned())
}

fn grade(_: &Bench, folder: &Path, submissions: u32) -> Result<String> {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    fs::copy(examples.join("exercises/election.toml"), folder.join("exercise.toml"))?;
    fs::create_dir(folder.join("class"))?;
    for student in 0..submissions {
        fs::copy(
            examples.join("python/chang_roberts.py"),
            folder.join(format!("class/s{student}.py")),
        )?;
    }
    Ok("grade exercise.toml class".to_owned())
}
