//! The exact diameter, without a search from every node.
//!
//! A few searches bound every other node's eccentricity (Takes and Kosters 2011), and the nodes far
//! from the centre are settled first (Crescenzi et al. 2013). Where distances are short and bounds
//! settle little, as in a random network, many searches share one pass as the bits of a word.

use super::{Network, Shape, UNREACHED};
use std::ops::RangeInclusive;

/// One bit for each search of a shared pass.
type Sources = [u64; 4];
const SHARED_SEARCHES: usize = 8 * size_of::<Sources>();
/// Searches spent on finding the centre and a long path, whatever they settle.
const OPENING_SEARCHES: usize = 16;

impl Network {
    /// The greatest distance between two nodes, in hops; [`UNREACHED`] if some are not connected.
    pub fn diameter(&self) -> u32 {
        *self.diameter_bounds(|_| true).start()
    }

    /// Narrows a range around the diameter until it is one value or `go_on` declines.
    pub fn diameter_bounds(
        &self,
        mut go_on: impl FnMut(RangeInclusive<u32>) -> bool,
    ) -> RangeInclusive<u32> {
        self.narrow_diameter(&mut go_on)
    }

    /// Not generic, so that it is compiled here and optimised, whoever calls it.
    fn narrow_diameter(
        &self,
        go_on: &mut dyn FnMut(RangeInclusive<u32>) -> bool,
    ) -> RangeInclusive<u32> {
        if self.is_implicit() {
            let diameter = u32::from(self.nodes > 1);
            return diameter..=diameter;
        }
        if let Some(rule) = self.rule {
            // The searches read stored links.
            return Self { shape: self.shape, ..Self::of_rule(rule) }.narrow_diameter(go_on);
        }
        let mut search = Search::new(self);
        if search.longest == UNREACHED || self.all_nodes_are_alike() {
            return search.longest..=search.longest;
        }
        while !search.open.is_empty() && go_on(search.bounds()) {
            search.narrow();
        }
        search.bounds()
    }

    /// Whether this connected network is known to look the same from every node.
    fn all_nodes_are_alike(&self) -> bool {
        matches!(self.shape, Shape::Torus { .. } | Shape::Hypercube | Shape::Complete)
            || (0..self.nodes).all(|node| self.degree(node) == 2)
    }
}

struct Search<'a> {
    network: &'a Network,
    /// The longest distance seen.
    longest: u32,
    /// The nodes that may still be an end of a longer one.
    open: Vec<u32>,
    /// A lower bound on each node's eccentricity.
    at_least: Vec<u32>,
    /// For each open node, an upper bound on its distance to any other open node.
    at_most: Vec<u32>,
    /// The least eccentricity seen, and the distances from the node that has it.
    radius: u32,
    from_centre: Vec<u32>,
    searches: usize,
    /// How many nodes the last two single searches settled.
    settled: [usize; 2],
}

impl<'a> Search<'a> {
    fn new(network: &'a Network) -> Self {
        let nodes = network.nodes;
        let mut search = Self {
            network,
            longest: 0,
            open: (0..nodes as u32).collect(),
            at_least: vec![0; nodes],
            at_most: vec![UNREACHED; nodes],
            radius: UNREACHED,
            from_centre: Vec::new(),
            searches: 0,
            settled: [0; 2],
        };
        search.search_from((0..nodes).max_by_key(|&node| network.degree(node)).unwrap_or(0));
        search
    }

    fn bounds(&self) -> RangeInclusive<u32> {
        let highest = self.open.iter().map(|&node| self.at_most[node as usize]).max();
        self.longest..=highest.unwrap_or(self.longest)
    }

    fn narrow(&mut self) {
        // A shared pass costs about one search for each hop.
        let single_rate = self.settled.iter().sum::<usize>() / 2;
        let sharing_pays = single_rate.max(1) * (self.longest as usize) < SHARED_SEARCHES;
        if self.searches >= OPENING_SEARCHES && sharing_pays {
            self.settle_outermost();
        } else if self.searches % 2 == 1 {
            let outermost = self.open.iter().map(|&node| node as usize);
            let outermost =
                outermost.max_by_key(|&node| (self.at_most[node], self.from_centre[node]));
            self.search_from(outermost.expect("a node is open"));
        } else {
            let promise = |&node: &usize| (self.at_least[node], !self.network.degree(node));
            let unsearched = (0..self.network.nodes).filter(|&node| self.at_most[node] > 0);
            self.search_from(unsearched.min_by_key(promise).expect("an open node is unsearched"));
        }
    }

    fn search_from(&mut self, source: usize) {
        let distances = self.network.distances(source);
        let eccentricity = distances.iter().copied().max().unwrap_or(0);
        self.longest = self.longest.max(eccentricity);
        if eccentricity == UNREACHED {
            return;
        }
        for (bound, &distance) in self.at_least.iter_mut().zip(&distances) {
            *bound = (*bound).max(distance).max(eccentricity - distance);
        }
        let before = self.open.len();
        self.at_most[source] = 0;
        self.close_by_detour(&distances);
        if eccentricity < self.radius {
            (self.radius, self.from_centre) = (eccentricity, distances);
        }
        self.close_by_centre();
        self.settled[self.searches % 2] = before - self.open.len();
        self.searches += 1;
    }

    /// Two open nodes are no farther apart than by way of the source of `distances`.
    fn close_by_detour(&mut self, distances: &[u32]) {
        let farthest = self.open.iter().map(|&node| distances[node as usize]).max().unwrap_or(0);
        self.open.retain(|&node| {
            let bound = &mut self.at_most[node as usize];
            *bound = (*bound).min(distances[node as usize] + farthest);
            *bound > self.longest
        });
    }

    fn close_by_centre(&mut self) {
        let from_centre = std::mem::take(&mut self.from_centre);
        self.close_by_detour(&from_centre);
        self.from_centre = from_centre;
    }

    /// Searches at once from the open nodes that lie farthest from the centre.
    fn settle_outermost(&mut self) {
        self.open.sort_by_key(|&node| self.from_centre[node as usize]);
        let sources = self.open.split_off(self.open.len().saturating_sub(SHARED_SEARCHES));
        self.longest = self.longest.max(greatest_eccentricity(self.network, &sources));
        self.close_by_centre();
    }
}

fn greatest_eccentricity(network: &Network, sources: &[u32]) -> u32 {
    let (offsets, ends) = network.adjacency();
    let (mut reached, mut all) = (vec![Sources::default(); network.nodes], Sources::default());
    for (bit, &source) in sources.iter().enumerate() {
        reached[source as usize][bit / 64] |= 1 << (bit % 64);
        all[bit / 64] |= 1 << (bit % 64);
    }
    let mut next = reached.clone();
    let mut hops = 0;
    while reached.iter().any(|by| *by != all) {
        for (node, range) in offsets.windows(2).enumerate() {
            let mut by = reached[node];
            if by != all {
                for end in &ends[range[0] as usize..range[1] as usize] {
                    by = std::array::from_fn(|word| by[word] | reached[end.node as usize][word]);
                }
            }
            next[node] = by;
        }
        std::mem::swap(&mut reached, &mut next);
        hops += 1;
    }
    hops
}
