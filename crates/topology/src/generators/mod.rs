//! Networks named like `ring:8`: simple graphs whose ports are sorted by neighbour.

mod random;

use crate::Options;
use crate::memory::ensure_network_fits;
use jeton_core::network::{Shape, Weights};
use jeton_core::{Error, Network, Result, Rng, refuse};

/// Each generator's name, with an example of its size.
pub const FAMILIES: [(&str, &str); 9] = [
    ("ring", "8"),
    ("path", "5"),
    ("star", "6"),
    ("tree", "20"),
    ("complete", "5"),
    ("grid", "4x3"),
    ("torus", "300x300"),
    ("hypercube", "10"),
    ("random", "1000,4000"),
];

pub(crate) fn find(name: &str) -> Option<(&'static str, &'static str)> {
    FAMILIES.into_iter().find(|(family, _)| family.eq_ignore_ascii_case(name))
}

pub(crate) fn generate(spec: &str, options: &Options) -> Result<Network> {
    let (name, size) = spec.split_once(':').unwrap_or((spec, ""));
    let Some((family, example)) = find(name) else {
        return Err(Error::unknown("network", name, FAMILIES.map(|(family, _)| family)));
    };
    let malformed = || Error(format!("cannot read the size in {spec:?}; try {family}:{example}"));
    let separators: &[char] = if family == "random" { &[','] } else { &['x', 'X', '×'] };
    let numbers: Option<Vec<u128>> = size.split(separators).map(whole_number).collect();
    let fits = |nodes: u128, links: u128| {
        if nodes == 0 {
            refuse!("{spec} has no node; a network needs at least one");
        }
        ensure_network_fits(spec, nodes, links).map(|()| nodes as u32)
    };
    let rng = || Rng::new(options.seed, "network");
    let (mut network, shape) = match (family, &numbers.ok_or_else(malformed)?[..]) {
        ("ring", &[n]) => (ring(fits(n, n)?), Shape::Ring),
        ("path", &[n]) => (path(fits(n, n)?), Shape::Path),
        ("star", &[n]) => (star(fits(n, n)?), Shape::Star),
        ("tree", &[n]) => (random::tree(fits(n, n)?, &mut rng()), Shape::Tree),
        ("complete", &[n]) => (Network::complete(fits(n, 0)? as usize), Shape::Complete),
        ("grid" | "torus", &[rows, columns]) => {
            fits(rows * columns, (rows * columns).saturating_mul(2))?;
            let (rows, columns, wraps) = (rows as u32, columns as u32, family == "torus");
            let shape =
                if wraps { Shape::Torus { rows, columns } } else { Shape::Grid { rows, columns } };
            (lattice(rows, columns, wraps), shape)
        }
        ("hypercube", &[dimensions]) => {
            if dimensions > 40 {
                refuse!("{spec} is too large: it would have 2^{dimensions} nodes");
            }
            fits(1 << dimensions, (dimensions << dimensions) / 2)?;
            (hypercube(dimensions as u32), Shape::Hypercube)
        }
        ("random", &[n, links]) => {
            if n > 0 && !(n - 1..=n * (n - 1) / 2).contains(&links) {
                let (least, most) = (n - 1, n * (n - 1) / 2);
                refuse!("{spec}: a connected network of {n} nodes has {least} to {most} links");
            }
            (random::connected(fits(n, links)?, links as usize, &mut rng()), Shape::Unknown)
        }
        _ => return Err(malformed()),
    };
    network.shape = shape;
    if !options.equal_weights {
        network.weights = Weights::Drawn(Rng::new(options.seed, "weights").word());
    }
    Ok(network)
}

/// A size as typed, perhaps `1_000_000`. One past 64 bits is still a size, and too large.
fn whole_number(text: &str) -> Option<u128> {
    let digit =
        |sum: u64, c: char| Some(sum.saturating_mul(10).saturating_add(c.to_digit(10)?.into()));
    let text = Some(text.trim()).filter(|text| text.starts_with(|c: char| c.is_ascii_digit()))?;
    text.chars().filter(|&c| c != '_').try_fold(0, digit).map(u128::from)
}

fn ring(nodes: u32) -> Network {
    if nodes < 3 { path(nodes) } else { Network::ring(&Vec::from_iter(0..nodes)) }
}

fn path(nodes: u32) -> Network {
    Network::from_links(nodes as usize, (1..nodes).map(|node| (node - 1, node)))
}

fn star(nodes: u32) -> Network {
    Network::from_links(nodes as usize, (1..nodes).map(|leaf| (0, leaf)))
}

/// Row-major. A side shorter than 3 has nothing to wrap that is not linked already.
fn lattice(rows: u32, columns: u32, wraps: bool) -> Network {
    let later_neighbours = move |row: u32, column: u32| {
        let node = row * columns + column;
        let steps = [
            (column + 1 < columns, 1),
            (wraps && column == 0 && columns > 2, columns - 1),
            (row + 1 < rows, columns),
            (wraps && row == 0 && rows > 2, (rows - 1) * columns),
        ];
        steps.into_iter().filter(|(exists, _)| *exists).map(move |(_, step)| (node, node + step))
    };
    let links_of = move |row| (0..columns).flat_map(move |column| later_neighbours(row, column));
    Network::from_links((rows * columns) as usize, (0..rows).flat_map(links_of))
}

fn hypercube(dimensions: u32) -> Network {
    let flips = move |node: u32| (0..dimensions).map(move |bit| (node, node ^ 1 << bit));
    let links = (0..1 << dimensions).flat_map(flips).filter(|(low, high)| low < high);
    Network::from_links(1 << dimensions, links)
}
