//! A page of 100,000 events on a real network of 754 nodes, and the largest pages, in Chromium.

use crate::harness::{Bench, Target, measure};
use anyhow::Result;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../view/web/test/bench.js");
/// Kentucky Datalink, from the Internet Topology Zoo.
const NETWORK: &str = "../topologies/zoo-Kdl.gml";
const STAND_IN: &str = "random:754,895";
/// Runs with a crowded network, many messages in transit, large states, the most steps that a page
/// holds, and nearly the most nodes.
const LARGE: [&str; 5] = [
    "chang-roberts ring:1000",
    "ricart-agrawala complete:50 --requests 10",
    "lamport complete:50 --requests 10",
    "chang-roberts ring:1000 --ids descending",
    "echo torus:140x140",
];
const MOST_STEPS: &str = "250000";

pub fn run(bench: &Bench) -> Result<()> {
    let file = bench.peers.as_ref().and_then(|peers| peers.join(NETWORK).canonicalize().ok());
    let network = file.unwrap_or_else(|| {
        println!("There is no {NETWORK} from the --peers folder, so {STAND_IN} stands in for it.");
        STAND_IN.into()
    });
    let binary = format!("JETON={}", bench.jeton.display());
    let time = |name: &str, steps: &str, words: &[&str]| -> Result<f64> {
        let page = measure("env", [&[&binary, "node", SCRIPT, steps], words].concat())?;
        bench.note(&format!("{name}: steps"), page.number("steps"), "");
        bench.note("writing the page", page.number("write_seconds"), "s");
        bench.note("its size", page.number("megabytes"), "MB");
        bench.note("one step, median", page.number("median_step_ms"), "ms");
        let slowest = page.number("slowest_step_ms");
        bench.judge("one step, slowest of 108", slowest, "ms", Target::AtMost(50.0));
        Ok(page.number("open_seconds"))
    };
    let opening = time("phase", "100000", &["phase", &network.to_string_lossy()])?;
    bench.judge("opening it", opening, "s", Target::AtMost(2.0));
    for run in LARGE {
        let opening = time(run, MOST_STEPS, &Vec::from_iter(run.split(' ')))?;
        bench.note("opening it", opening, "s");
    }
    Ok(())
}
