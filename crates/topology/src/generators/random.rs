//! Random trees and random connected networks.

use crate::links::{Link, wired};
use jeton_core::{Network, Rng};

/// Uniform among the labelled trees.
pub(super) fn tree(nodes: u32, rng: &mut Rng) -> Network {
    wired(nodes as usize, &tree_links(nodes, rng))
}

/// A uniform tree, and the other links drawn uniformly from those that it lacks.
pub(super) fn connected(nodes: u32, links: usize, rng: &mut Rng) -> Network {
    let tree = tree_links(nodes, rng);
    let pairs = nodes as usize * (nodes as usize - 1) / 2;
    if links <= pairs / 2 {
        return wired(nodes as usize, &grown(tree, nodes, links, rng));
    }
    // Draws would mostly repeat, so draw the links to leave out.
    let drawn = grown(tree.clone(), nodes, tree.len() + pairs - links, rng);
    let mut absent = drawn.into_iter().filter(|link| tree.binary_search(link).is_err()).peekable();
    let all = (0..nodes).flat_map(|a| (a + 1..nodes).map(move |b| Link::new(a, b)));
    wired(nodes as usize, &Vec::from_iter(all.filter(|link| absent.next_if_eq(link).is_none())))
}

/// Decodes a random Prüfer sequence in linear time. The links come sorted.
fn tree_links(nodes: u32, rng: &mut Rng) -> Vec<Link> {
    let mut parents: Vec<u32> = (2..nodes).map(|_| rng.below(nodes.into()) as u32).collect();
    parents.extend((nodes > 1).then(|| nodes - 1));
    let mut children = vec![0u32; nodes as usize];
    parents.iter().for_each(|&parent| children[parent as usize] += 1);
    let mut links = Vec::with_capacity(parents.len());
    let (mut unscanned, mut freed) = (0..nodes, None);
    for parent in parents {
        let leaf = freed.or_else(|| unscanned.find(|&node| children[node as usize] == 0));
        links.push(Link::new(leaf.expect("a tree has a leaf"), parent));
        children[parent as usize] -= 1;
        freed = (children[parent as usize] == 0 && parent < unscanned.start).then_some(parent);
    }
    links.sort_unstable();
    links
}

/// Adds distinct random links to the sorted `links` until they number `count`.
fn grown(mut links: Vec<Link>, nodes: u32, count: usize, rng: &mut Rng) -> Vec<Link> {
    links.reserve_exact(count - links.len());
    while links.len() < count {
        let known = links.len();
        links.resize_with(count, || {
            let a = rng.below(nodes.into()) as u32;
            let b = rng.below(u64::from(nodes) - 1) as u32;
            Link::new(a, b + u32::from(b >= a))
        });
        links[known..].sort_unstable();
        // The stable sort merges two sorted runs in linear time.
        links.sort();
        links.dedup();
    }
    links
}
