//! Reading network files beside igraph and networkx, at ten times the size, and exact diameters.

use crate::harness::{Bench, Measured, Target, best_of, measure};
use anyhow::{Result, ensure};
use jeton_topology::{Export, Format, Options, load};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

const LINKS: u64 = 1_000_000;
const FILES: [&str; 8] = [
    "plain.txt",
    "named.txt",
    "table.csv",
    "flow.gr",
    "network.gml",
    "network.graphml",
    "network.json",
    "network.dot",
];
/// A slower peer is stopped, and counts as having taken this long.
const PEER_SECONDS: &str = "4";

pub fn beside_peers(bench: &Bench) -> Result<()> {
    let imports = Command::new("python3").args(["-c", "import igraph, networkx, pydot"]).output();
    let has_peers = imports.is_ok_and(|output| output.status.success());
    if !has_peers {
        println!("python3 lacks igraph, networkx or pydot, so the comparisons are left out.");
    }
    for name in FILES {
        with_file(name, LINKS, |path| {
            let seconds = best_of(3, || Ok(read(bench, path, LINKS)?.number("load_seconds")))?;
            bench.note(&format!("{name}, a million links"), seconds, "s");
            if has_peers {
                let faster = peer(bench, "igraph", path)?.min(peer(bench, "networkx", path)?);
                bench.judge(
                    "  speed against the faster",
                    faster / seconds,
                    "times",
                    Target::AtLeast(2.0),
                );
            }
            Ok(())
        })?;
    }
    let grid =
        best_of(3, || Ok(bench.jeton("graph grid:1000x1000 --draw-weights equal")?.wall_seconds))?;
    bench.judge("grid:1000x1000 with its diameter, whole command", grid, "s", Target::AtMost(1.0));
    Ok(())
}

/// Measures the whole command: reading, components, one search and the minimum tree.
pub fn at_ten_times(bench: &Bench) -> Result<()> {
    for name in FILES {
        let cost = |links| {
            with_file(name, links, |path| {
                let mut bytes = 0.0;
                let seconds = best_of(3, || {
                    let run = read(bench, path, links)?;
                    bytes = run.peak_bytes;
                    Ok(run.processor_seconds)
                })?;
                Ok((seconds, bytes))
            })
        };
        let (small, large) = (cost(LINKS)?, cost(10 * LINKS)?);
        bench.note(&format!("{name}, ten million links"), large.0, "s of processor time");
        bench.note("  peak memory", large.1 / 1e6, "MB");
        bench.judge("  time against a million", large.0 / small.0, "times", Target::AtMost(14.0));
        bench.judge("  memory against a million", large.1 / small.1, "times", Target::AtMost(11.0));
    }
    Ok(())
}

fn read(bench: &Bench, path: &Path, links: u64) -> Result<Measured> {
    let run =
        measure(&bench.jeton, ["graph", &path.to_string_lossy(), "--max-seconds=0", "--json"])?;
    ensure!(run.json["links"] == links, "Jeton misread {}", path.display());
    Ok(run)
}

/// NaN if the peer does not read this format.
fn peer(bench: &Bench, peer: &str, path: &Path) -> Result<f64> {
    let script = include_str!("../read_network.py");
    let time = || {
        let run = measure("python3", ["-c", script, peer, &path.to_string_lossy(), PEER_SECONDS])?;
        ensure!(
            run.json.get("links").is_none_or(|links| *links == LINKS),
            "{peer} misread {}",
            path.display()
        );
        Ok(run)
    };
    let first = time()?;
    let repeats = if first.number("seconds") < 1.0 { 2 } else { 0 };
    let seconds = first.number("seconds").min(best_of(repeats, || Ok(time()?.number("seconds")))?);
    if !seconds.is_nan() {
        let unit = if first.json["stopped"] == true { "s, then stopped" } else { "s" };
        bench.note(&format!("  {peer}"), seconds, unit);
    }
    Ok(seconds)
}

/// Writes a random network, its links in random order, in the format of `name`.
fn with_file<T>(name: &str, links: u64, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let network = load(&format!("random:{},{links}", links / 4), &Options::default())?.network;
    let mut ends: Vec<_> = network.all_links().map(|(near, _)| near).collect();
    jeton_core::Rng::new(0, "order").shuffle(&mut ends);
    let mut rows = ends.iter().map(|near| {
        let node = near.node as usize;
        (node, network.far_end(node, near.port).node, network.weight(node, near.port))
    });
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(name);
    let mut out = BufWriter::new(File::create(&path)?);
    match name {
        "plain.txt" => rows.try_for_each(|(a, b, _)| writeln!(out, "{a} {b}"))?,
        "named.txt" => rows.try_for_each(|(a, b, w)| writeln!(out, "host-{a} host-{b} {w}.5"))?,
        "table.csv" => rows.try_for_each(|(a, b, w)| writeln!(out, "{a},{b},{w}.5"))?,
        "flow.gr" => {
            writeln!(out, "p max {} {links}\nn 1 s\nn 2 t", network.nodes())?;
            rows.try_for_each(|(a, b, w)| writeln!(out, "a {} {} {w}", a + 1, b + 1))?;
        }
        "network.gml" => {
            writeln!(out, "graph [")?;
            (0..network.nodes()).try_for_each(|node| writeln!(out, "  node [ id {node} ]"))?;
            rows.try_for_each(|(a, b, w)| {
                writeln!(out, "  edge [ source {a} target {b} weight {w} ]")
            })?;
            writeln!(out, "]")?;
        }
        _ => Export { network: &network, names: None, links: Some(&ends) }
            .write(Format::of_file(name)?, &mut out)?,
    }
    out.flush()?;
    work(&path)
}
