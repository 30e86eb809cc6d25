//! Components and minimum spanning trees.

use super::{End, Network};
use crate::prefetch;
use std::cmp::Ordering;

/// How many links before its turn a node's place in a [`Forest`] is fetched.
const AHEAD: usize = 24;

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
        let mut slots = 0..;
        for node in 0..self.nodes {
            for (other, slot) in self.neighbours(node).zip(&mut slots) {
                self.ends.get(slot + 2 * AHEAD).inspect(|end| forest.prefetch(end.node));
                if node < other {
                    forest.join(node as u32, other as u32);
                }
            }
        }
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
        let ends = |Link { weight, ends }| {
            // Searching the end that has fewer ports keeps the total linear.
            let [node, other] = ends.map(|end| end as usize);
            let [node, other] =
                if self.degree(node) <= self.degree(other) { [node, other] } else { [other, node] };
            let mut leading =
                self.ports(node).filter(|&port| self.far_end(node, port).node as usize == other);
            let port =
                leading.find(|&port| self.weight(node, port) == weight).expect("it is a link");
            let (near, far) = (End { node: node as u32, port }, self.far_end(node, port));
            if node < other { (near, far) } else { (far, near) }
        };
        self.lightest_links(tie_break).into_iter().map(ends).collect()
    }

    /// What a minimum spanning tree weighs.
    pub fn minimum_tree_weight(&self) -> f64 {
        Self::total_weight(self.lightest_links(|_, _| ()).iter().map(|link| link.weight))
    }

    /// The sum of decimal `weights`, without the noise in its last binary places.
    pub fn total_weight(weights: impl Iterator<Item = f64>) -> f64 {
        let sum = weights.fold(0.0, |sum, weight| sum + weight);
        if sum.fract() == 0.0 { sum } else { format!("{sum:.12e}").parse().unwrap_or(sum) }
    }

    fn lightest_links<K: Ord>(&self, tie_break: impl Fn(usize, usize) -> K) -> Vec<Link> {
        let tie = |link: &Link| tie_break(link.ends[0] as usize, link.ends[1] as usize);
        // Kruskal's algorithm on one batch after another keeps memory linear in the nodes.
        let batch = 5 * self.nodes + 1024;
        let mut links = Vec::with_capacity(batch.min(self.links() as usize));
        let mut heaviest_needed: Option<Link> = None;
        self.all_links().for_each(|(near, far)| {
            let weight = self.weight(near.node as usize, near.port);
            let link = Link { weight, ends: [near.node, far.node] };
            let is_lighter = |other: Link| {
                link.by_weight(&other).then_with(|| tie(&link).cmp(&tie(&other))).is_lt()
            };
            if heaviest_needed.is_none_or(is_lighter) {
                links.push(link);
            }
            if links.len() == batch {
                self.kruskal(&mut links, tie);
                heaviest_needed = links.last().copied().filter(|_| links.len() + 1 == self.nodes);
            }
        });
        self.kruskal(&mut links, tie);
        links
    }

    /// Keeps only the `links` of their minimum forest.
    fn kruskal<K: Ord>(&self, links: &mut Vec<Link>, tie: impl Fn(&Link) -> K) {
        links.sort_unstable_by(Link::by_weight);
        let (mut forest, mut tied, mut kept) = (Forest::new(self.nodes), Vec::new(), 0);
        for index in 0..links.len() {
            links
                .get(index + AHEAD)
                .inspect(|link| link.ends.into_iter().for_each(|end| forest.prefetch(end)));
            // Most links close a cycle already, and need no place in the order.
            let link = links[index];
            if forest.root(link.ends[0]) != forest.root(link.ends[1]) {
                tied.push(link);
            }
            if links.get(index + 1).is_some_and(|next| next.weight == link.weight) {
                continue;
            }
            tied.sort_by_cached_key(&tie);
            for link in tied.drain(..).filter(|link| forest.join(link.ends[0], link.ends[1])) {
                links[kept] = link;
                kept += 1;
            }
            if kept + 1 == self.nodes {
                break;
            }
        }
        links.truncate(kept);
    }
}

#[derive(Clone, Copy)]
struct Link {
    weight: f64,
    ends: [u32; 2],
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

    fn prefetch(&self, node: u32) {
        prefetch(&self.parents, node as usize..node as usize + 1);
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
