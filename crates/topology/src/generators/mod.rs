//! Networks named like `ring:8`: simple graphs whose ports are sorted by neighbour.

mod random;

use crate::Options;
use crate::memory::ensure_network_fits;
use jeton_core::network::{Regular, Shape, Weights};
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

/// The generator called `name`, in any letter case, as [`FAMILIES`] spells it.
pub fn family(name: &str) -> Option<&'static str> {
    find(name).map(|(family, _)| family)
}

fn find(name: &str) -> Option<(&'static str, &'static str)> {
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
    let rule_fits = |nodes, links| fits(nodes, if options.computes_links { 0 } else { links });
    let wired = if options.computes_links { Network::computed } else { Network::of_rule };
    let rng = || Rng::new(options.seed, "network");
    let (mut network, shape) = match (family, &numbers.ok_or_else(malformed)?[..]) {
        ("ring", &[n]) => (wired(ring(rule_fits(n, n)?)), Shape::Ring),
        ("path", &[n]) => (wired(path(rule_fits(n, n)?)), Shape::Path),
        ("star", &[n]) => (wired(Regular::Star(rule_fits(n, n)?)), Shape::Star),
        ("tree", &[n]) => (random::tree(fits(n, n)?, &mut rng()), Shape::Tree),
        ("complete", &[n]) => (Network::complete(fits(n, 0)? as usize), Shape::Complete),
        ("grid" | "torus", &[rows, columns]) => {
            rule_fits(rows * columns, (rows * columns).saturating_mul(2))?;
            let (rows, columns, wraps) = (rows as u32, columns as u32, family == "torus");
            let shape =
                if wraps { Shape::Torus { rows, columns } } else { Shape::Grid { rows, columns } };
            (wired(Regular::Lattice { rows, columns, wraps }), shape)
        }
        ("hypercube", &[dimensions]) => {
            if dimensions > 40 {
                refuse!("{spec} is too large: it would have 2^{dimensions} nodes");
            }
            rule_fits(1 << dimensions, (dimensions << dimensions) / 2)?;
            (wired(Regular::Hypercube(dimensions as u32)), Shape::Hypercube)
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

fn path(nodes: u32) -> Regular {
    Regular::Lattice { rows: 1, columns: nodes, wraps: false }
}

/// Fewer than three nodes would have a loop or parallel links.
fn ring(nodes: u32) -> Regular {
    if nodes < 3 { path(nodes) } else { Regular::Ring(nodes) }
}
