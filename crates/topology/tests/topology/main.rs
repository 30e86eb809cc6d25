//! Generators, readers and writers, through the public API.

mod formats;
mod generators;
mod measures;
mod refusals;
mod round_trips;
mod tables;

use jeton_core::network::Weights;
use jeton_topology::{Loaded, Options, read};

fn loaded(name: &str, bytes: impl AsRef<[u8]>) -> Loaded {
    let options = Options { weights_matter: true, ..Options::default() };
    read(bytes.as_ref(), name, &options).unwrap_or_else(|error| panic!("{error}"))
}

/// The links by name as `a-b` or `a-b:weight`, and the nodes without any, sorted.
fn outline(loaded: &Loaded) -> String {
    let (network, names) = (&loaded.network, loaded.names.as_ref().unwrap());
    let lone = (0..network.nodes()).filter(|&node| network.degree(node) == 0);
    let mut parts: Vec<String> = lone.map(|node| names.get(node).to_owned()).collect();
    parts.extend(network.all_links().map(|(near, far)| {
        let (a, b) = (names.get(near.node as usize), names.get(far.node as usize));
        let weight = match network.weights {
            Weights::Unit => String::new(),
            _ => format!(":{}", network.weight(near.node as usize, near.port)),
        };
        format!("{}-{}{weight}", a.min(b), a.max(b))
    }));
    parts.sort();
    parts.join(" ")
}

#[track_caller]
fn assert_reads(name: &str, text: &str, expected: &str) {
    assert_eq!(outline(&loaded(name, text)), expected, "{text}");
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut out = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut out, bytes).unwrap();
    out.finish().unwrap()
}
