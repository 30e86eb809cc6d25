//! The runs that claims are tried on, and the bad cases that no option spells out.

use std::fmt::Write;

/// Runs of one algorithm at several sizes.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    runs: Runs,
}

#[derive(Clone, Copy)]
enum Runs {
    Swept(&'static str),
    /// The words of a sweep for each of these sizes.
    Built(fn(usize) -> String, &'static [usize]),
}

/// The sweep with these words.
pub const fn swept(name: &'static str, words: &'static str) -> Case {
    Case { name, runs: Runs::Swept(words) }
}

/// A sweep for each of `sizes`, whose `words` may name a file that they write.
pub const fn built(
    name: &'static str,
    words: fn(usize) -> String,
    sizes: &'static [usize],
) -> Case {
    Case { name, runs: Runs::Built(words, sizes) }
}

impl Case {
    pub fn sweeps(&self) -> Vec<String> {
        match self.runs {
            Runs::Swept(words) => vec![words.to_owned()],
            Runs::Built(words, sizes) => sizes.iter().copied().map(words).collect(),
        }
    }
}

/// Franklin on a ring of `nodes` that all start. The first `contenders`, a power of two, lose
/// exactly half their number in each round, and the others all lose in the first. The loser beside
/// the rest of the ring is at each end in turn.
pub fn halving_ring(nodes: usize, contenders: usize) -> String {
    let mut ids = vec![1];
    while ids.len() < contenders {
        let (count, loses_first) = (ids.len(), ids.len().ilog2() % 2 == 0);
        let pair = |(id, loser)| if loses_first { [loser, id] } else { [id, loser] };
        ids = ids.into_iter().zip(count + 1..).flat_map(pair).collect();
    }
    ids.extend(contenders + 1..=nodes);
    let ids = ids.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    format!("franklin ring:{nodes} --ids {ids} --initiators all --delay unit --runs 1")
}

/// `algorithm` on a path whose first half GHS joins at once. That then waits for blocks of 2, 4,
/// 8, ... nodes in turn, and is searched whole for each.
pub fn stairs(algorithm: &str, nodes: usize) -> String {
    let inner = |link: usize| 1 << link.trailing_zeros();
    let block = |size: usize| std::iter::once(nodes + size).chain((1..size).map(inner));
    let weights = (1..=nodes / 2 + 1).chain((1..nodes.ilog2() - 1).flat_map(|j| block(1 << j)));
    let links = weights.enumerate().map(|(node, weight)| [node, node + 1, weight]);
    let file = edge_list(&format!("stairs-{nodes}"), links);
    format!("{algorithm} {file} --ids ascending --initiators all --delay unit --runs 1")
}

/// GHS on a hypercube whose links weigh their dimension, so that all fragments merge in pairs.
pub fn ghs_by_dimension(nodes: usize) -> String {
    let flips =
        |node: usize| (0..nodes.ilog2() as usize).map(move |bit| [node, node ^ 1 << bit, bit + 1]);
    let file = edge_list(&format!("cube-{nodes}"), (0..nodes).flat_map(flips));
    format!("ghs {file} --initiators one --delay unit --runs 1")
}

/// `algorithm` on a row of cliques, each joined to the next by one link: dense, yet long.
pub fn row_of_cliques(algorithm: &str, nodes: usize) -> String {
    const CLIQUE: usize = 64;
    let links = |node: usize| {
        let last = (node | (CLIQUE - 1)).max(node + 1).min(nodes - 1);
        (node + 1..=last)
            .map(move |other| [node, other, 1 + (node * 7919 + other * 104_729) % 1000])
    };
    let file = edge_list(&format!("cliques-{nodes}"), (0..nodes).flat_map(links));
    format!("{algorithm} {file} --ids random --delay unit --runs 5")
}

fn edge_list(name: &str, links: impl Iterator<Item = [usize; 3]>) -> String {
    let (file, mut text) = (format!("{name}.csv"), "source,target,weight\n".to_owned());
    for [a, b, weight] in links.filter(|[a, b, _]| a < b) {
        writeln!(text, "{},{},{weight}", a + 1, b + 1).expect("a string takes any text");
    }
    std::fs::write(&file, text).expect("the scratch folder takes a file");
    file
}
