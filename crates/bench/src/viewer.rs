//! The page of 100,000 events on a real network of 754 nodes, in Chromium.

use crate::harness::{Bench, Target, measure};
use anyhow::Result;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../view/web/test/bench.js");
/// Kentucky Datalink, from the Internet Topology Zoo.
const NETWORK: &str = "../topologies/zoo-Kdl.gml";
const STAND_IN: &str = "random:754,895";

pub fn run(bench: &Bench) -> Result<()> {
    let file = bench.peers.as_ref().and_then(|peers| peers.join(NETWORK).canonicalize().ok());
    let network = file.unwrap_or_else(|| {
        println!("There is no {NETWORK} from the --peers folder, so {STAND_IN} stands in for it.");
        STAND_IN.into()
    });
    let binary = format!("JETON={}", bench.jeton.display());
    let page = measure("env", [&binary, "node", SCRIPT, &network.to_string_lossy()])?;
    bench.note("writing the page", page.number("write_seconds"), "s");
    bench.note("its size", page.number("megabytes"), "MB");
    bench.judge("opening it", page.number("open_seconds"), "s", Target::AtMost(2.0));
    bench.note("one step, median", page.number("median_step_ms"), "ms");
    bench.judge(
        "one step, slowest of 108",
        page.number("slowest_step_ms"),
        "ms",
        Target::AtMost(50.0),
    );
    Ok(())
}
