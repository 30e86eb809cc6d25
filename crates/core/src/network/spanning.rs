//! Components and minimum spanning trees.

use super::{End, Network};
use std::cmp::Ordering;

/// The connected parts of a network, numbered in the order of their first nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Components {
    /// Each node's component.
    pub of: Vec<u32>,
    /// Each component's number of nodes.
    pub sizes: Vec<usize>,
}

impl Components {
    /// The component with most nodes; the first, if several tie.
    pub fn largest(&self) -> u32 {
        (0..self.sizes.len()).min_by_key(|&part| !self.sizes[part]).unwrap_or(0) as u32
    }
}

impl Network {
    /// Its connected parts.
    pub fn components(&self) -> Components {
        if self.is_implicit() {
            return Components { of: vec![0; self.nodes], sizes: vec![self.nodes] };
        }
        let mut forest = Forest::new(self.nodes);
        self.all_links().for_each(|(a, b)| _ = forest.join(a.node, b.node));
        let (mut of, mut sizes) = (Vec::with_capacity(self.nodes), Vec::new());
        for node in 0..self.nodes {
            // A parent comes before its children, so its component is known.
            let parent = forest.parents[node] as usize;
            let part = if parent == node { sizes.len() as u32 } else { of[parent] };
            sizes.resize(sizes.len().max(part as usize + 1), 0);
            sizes[part as usize] += 1;
            of.push(part);
        }
        Components { of, sizes }
    }

    /// The links of the minimum spanning tree (a forest, if disconnected), lightest first, each
    /// with its earlier end first. Links of equal weight are ordered by `tie_break`, which gets the
    /// positions of the two ends.
    pub fn minimum_tree<K: Ord>(&self, tie_break: impl Fn(usize, usize) -> K) -> Vec<(End, End)> {
        let far = |near: End| self.far_end(near.node as usize, near.port);
        let tie = |link: &Link| tie_break(link.near.node as usize, far(link.near).node as usize);
        // Kruskal's algorithm on one batch after another keeps memory linear in the nodes.
        let batch = 5 * self.nodes + 1024;
        let mut links = Vec::with_capacity(batch.min(self.links() as usize));
        let mut heaviest_needed: Option<Link> = None;
        self.all_links().for_each(|(near, _)| {
            let link = Link { weight: self.weight(near.node as usize, near.port), near };
            let is_lighter = |other: Link| {
                link.by_weight(&other).then_with(|| tie(&link).cmp(&tie(&other))).is_lt()
            };
            if heaviest_needed.is_none_or(is_lighter) {
                links.push(link);
            }
            if links.len() == batch {
                let tree = self.kruskal(&mut links, tie);
                heaviest_needed = tree.last().copied().filter(|_| tree.len() + 1 == self.nodes);
                links.clone_from(&tree);
            }
        });
        self.kruskal(&mut links, tie).iter().map(|link| (link.near, far(link.near))).collect()
    }

    /// What a minimum spanning tree weighs.
    pub fn minimum_tree_weight(&self) -> f64 {
        let weight = |(near, _): &(End, End)| self.weight(near.node as usize, near.port);
        Self::total_weight(self.minimum_tree(|_, _| ()).iter().map(weight))
    }

    /// The sum of decimal `weights`, without the noise in its last binary places.
    pub fn total_weight(weights: impl Iterator<Item = f64>) -> f64 {
        let sum = weights.fold(0.0, |sum, weight| sum + weight);
        if sum.fract() == 0.0 { sum } else { format!("{sum:.12e}").parse().unwrap_or(sum) }
    }

    fn kruskal<K: Ord>(&self, links: &mut [Link], tie: impl Fn(&Link) -> K) -> Vec<Link> {
        let far = |link: &Link| self.far_end(link.near.node as usize, link.near.port).node;
        links.sort_unstable_by(Link::by_weight);
        let mut forest = Forest::new(self.nodes);
        let (mut tree, mut tied) = (Vec::with_capacity(self.nodes - 1), Vec::new());
        for equals in links.chunk_by(|a, b| a.weight == b.weight) {
            if tree.len() + 1 == self.nodes {
                break;
            }
            // Most links close a cycle already, and need no place in the order.
            tied.extend(equals.iter().map(|link| (*link, far(link))));
            tied.retain(|(link, far)| forest.root(link.near.node) != forest.root(*far));
            tied.sort_by_cached_key(|(link, _)| tie(link));
            let joining = tied.drain(..).filter(|(link, far)| forest.join(link.near.node, *far));
            tree.extend(joining.map(|(link, _)| link));
        }
        tree
    }
}

#[derive(Clone, Copy)]
struct Link {
    weight: f64,
    near: End,
}

impl Link {
    fn by_weight(&self, other: &Self) -> Ordering {
        // Adding zero makes -0 and 0 one weight.
        (self.weight + 0.0).total_cmp(&(other.weight + 0.0))
    }
}

/// Disjoint sets, each rooted at its first node.
struct Forest {
    parents: Vec<u32>,
}

impl Forest {
    fn new(nodes: usize) -> Self {
        Self { parents: (0..nodes as u32).collect() }
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            let grandparent = self.parents[self.parents[node as usize] as usize];
            self.parents[node as usize] = grandparent;
            node = grandparent;
        }
        node
    }

    /// False if they were in one set already.
    fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a != b
    }
}
