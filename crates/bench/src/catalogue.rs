//! Every algorithm and layer in `run` and `check`, on inputs found by growing them, ranked by the
//! distance from the best figure of their kind.

use crate::harness::{Bench, Measured, Target, best_of};
use anyhow::{Context, Result};
use serde_json::Value;

/// The events of a small run, a usual one, and one of ten times the size.
const EVENTS: [f64; 3] = [1e3, 2e5, 2e6];
/// A check grows until it has so many states without the reduction, or would pass the most.
const STATES: (f64, u32) = (1e5, 8_000_000);
/// The worst that any figure may be beside the one that explains it.
const EXPLAINED: Target = Target::AtMost(3.0);
const WITH_APPLICATION: [&str; 5] =
    ["mutual-exclusion", "flow-control", "rendezvous", "order", "replication"];

/// An algorithm as `jeton list` describes it.
struct Listed(Value);

impl Listed {
    fn all(bench: &Bench) -> Result<Vec<Self>> {
        let listed = bench.jeton("list")?.json["algorithms"].take();
        let entries = listed.as_array().context("jeton list gave no algorithms")?;
        Ok(entries.iter().filter(|entry| entry["fault"].is_null()).cloned().map(Self).collect())
    }

    fn text(&self, key: &str) -> &str {
        self.0[key].as_str().unwrap_or_default()
    }

    fn is_layer(&self) -> bool {
        self.0["layer"] == true
    }

    fn has_application(&self) -> bool {
        WITH_APPLICATION.contains(&self.text("problem"))
    }

    /// A network of about so many `nodes` that it accepts.
    fn network(&self, nodes: u64) -> String {
        let (topology, side) = (self.0["assumes"][0].as_str().unwrap_or_default(), nodes.isqrt());
        let families = ["ring", "tree", "star", "complete"];
        match families.into_iter().find(|family| topology.contains(family)) {
            _ if self.text("name") == "producer-consumer" => "path:2".to_owned(),
            Some(family) => format!("{family}:{nodes}"),
            None if topology.contains("grid") => format!("grid:{side}x{}", nodes / side),
            None => format!(
                "random:{nodes},{}",
                (3 * nodes).min(nodes * (nodes - 1) / 3).max(nodes - 1)
            ),
        }
    }

    /// Its workload of this `size`: more requests if it takes any, or else more nodes.
    fn workload(&self, size: u64) -> String {
        let name = self.text("name");
        match self.has_application() {
            true => format!("{name} {} --requests {size}", self.network(7)),
            false => format!("{name} {}", self.network(size.max(3))),
        }
    }
}

/// The first of a growing series of workloads that has so many `events`, with its nanoseconds for
/// each. It stops growing at one that takes half a second.
fn grown(bench: &Bench, events: f64, workload: impl Fn(u64) -> String) -> Result<(String, f64)> {
    let mut size = 4;
    loop {
        let (words, run) = (workload(size), bench.jeton(&format!("run {}", workload(size)))?);
        let shortfall = events / run.number("events");
        if shortfall <= 1.0 || run.number("seconds") > 0.5 {
            return Ok((words.clone(), per_event(&run).min(timed(bench, &words)?)));
        }
        // The root is safe for a cost that grows with the square of the size.
        size = (size as f64 * shortfall.sqrt().clamp(1.4, 3.0)).ceil() as u64;
    }
}

fn per_event(run: &Measured) -> f64 {
    run.number("seconds") * 1e9 / run.number("events")
}

fn timed(bench: &Bench, words: &str) -> Result<f64> {
    best_of(2, || Ok(per_event(&bench.jeton(&format!("run {words}"))?)))
}

/// Prints `figures`, the worst first, each beside the best of its group.
fn rank(bench: &Bench, figures: &[(&str, String, f64)], unit: &str) {
    let best = |group: &str| {
        let alike = figures.iter().filter(|(other, ..)| *other == group);
        alike.map(|(.., figure)| *figure).fold(f64::NAN, f64::min)
    };
    let mut ranked: Vec<_> =
        figures.iter().map(|(group, what, figure)| (figure / best(group), what, *figure)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("\nRanked:");
    for (distance, what, figure) in ranked {
        bench.note(what, figure, &format!("{unit}, {distance:.1} times the best of its kind"));
    }
}

pub fn runs(bench: &Bench) -> Result<()> {
    let (listed, mut figures) = (Listed::all(bench)?, Vec::new());
    for algorithm in listed.iter().filter(|listed| !listed.is_layer()) {
        let [small, usual, large] =
            EVENTS.map(|events| grown(bench, events, |size| algorithm.workload(size)));
        let (small, usual, large) = (small?, usual?, large?);
        for (words, nanoseconds) in [&small, &usual, &large] {
            bench.note(words, *nanoseconds, "ns an event");
        }
        bench.judge("  at ten times the size", large.1 / usual.1, "times", EXPLAINED);
        let kind = if algorithm.has_application() { "with an application" } else { "without" };
        figures.push((kind, usual.0, usual.1));
    }
    rank(bench, &figures, "ns an event");
    Ok(())
}

pub fn layers(bench: &Bench) -> Result<()> {
    let mut figures = Vec::new();
    for layer in Listed::all(bench)?.iter().filter(|listed| listed.is_layer()) {
        let workload = |size: u64| match layer.text("problem") {
            "termination" => format!("bellman-ford {}", layer.network(size)),
            _ => format!("ricart-agrawala complete:7 --requests {size}"),
        };
        let layered = |size| format!("{} --with {}", workload(size), layer.text("name"));
        let (bare, usual) = (grown(bench, EVENTS[1], workload)?, grown(bench, EVENTS[1], layered)?);
        let large = grown(bench, EVENTS[2], layered)?;
        bench.note(&usual.0, usual.1, "ns an event");
        bench.judge("  against no layer", usual.1 / bare.1, "times", Target::AtMost(2.5));
        bench.judge("  at ten times the size", large.1 / usual.1, "times", EXPLAINED);
        figures.push(("layer", usual.0, usual.1));
    }
    rank(bench, &figures, "ns an event");
    Ok(())
}

/// Writing a trace and repeating it, beside the work of its bytes.
pub fn traces(bench: &Bench) -> Result<()> {
    let (folder, listed, mut figures) = (tempfile::tempdir()?, Listed::all(bench)?, Vec::new());
    let trace = folder.path().join("run.jsonl");
    for algorithm in listed.iter().filter(|listed| !listed.is_layer()) {
        // Messages that carry their whole history would fill gigabytes.
        let events = if algorithm.text("name") == "causal-history" { EVENTS[0] } else { 5e4 };
        let (words, _) = grown(bench, events, |size| algorithm.workload(size))?;
        let run = bench.jeton(&format!("run {words} --trace {}", trace.display()))?;
        let replay = bench.jeton(&format!("replay {}", trace.display()))?;
        let bytes = trace.metadata()?.len() as f64;
        bench.judge(&words, per_event(&run), "ns an event, traced", Target::AtMost(1000.0));
        bench.judge("  replayed", per_event(&replay), "ns an event", Target::AtMost(1000.0));
        bench.note("  trace", bytes / run.number("events"), "bytes an event");
        figures.push(("run", format!("run {words}"), run.number("seconds") * 1e9 / bytes));
        figures.push(("replay", format!("replay {words}"), replay.number("seconds") * 1e9 / bytes));
    }
    rank(bench, &figures, "ns a byte");
    Ok(())
}

pub fn checks(bench: &Bench) -> Result<()> {
    const MOST_NODES: u64 = 16;
    let mut figures = Vec::new();
    for algorithm in Listed::all(bench)?.iter().filter(|listed| !listed.is_layer()) {
        let mut largest = None;
        for nodes in 2..=MOST_NODES {
            let words = format!("{} {}", algorithm.text("name"), algorithm.network(nodes));
            let limits = format!("--max-states {} --max-seconds 3", STATES.1);
            let Ok(full) = bench.jeton(&format!("check {words} --no-reduction {limits}")) else {
                // Some algorithms refuse the smallest networks; any later failure is a limit.
                if largest.is_some() { break } else { continue }
            };
            if largest.insert((words, full)).1.number("states") >= STATES.0 {
                break;
            }
        }
        let (words, full) = largest.with_context(|| format!("{} holds nowhere", algorithm.0))?;
        let usual = bench.jeton(&format!("check {words}"))?;
        bench.note(&words, full.number("states"), "states");
        bench.note("  full search", full.number("seconds"), "s");
        let ratio = usual.wall_seconds / full.wall_seconds;
        bench.judge("  with the reduction, against it", ratio, "times", EXPLAINED);
        if full.number("states") >= STATES.0 / 10.0 {
            figures.push((
                "check",
                words,
                full.number("seconds") * 1e9 / full.number("transitions"),
            ));
        }
    }
    rank(bench, &figures, "ns a transition");
    Ok(())
}
