//! Building a network and numbering its ports.

use super::{End, Network, Shape, Weights};
use crate::{Port, Result, Rng, refuse};

impl Network {
    pub(super) fn stored(offsets: Vec<u32>, ends: Vec<End>) -> Self {
        Self { nodes: offsets.len() - 1, offsets, ends, shape: Shape::Unknown, ..Self::complete(1) }
    }

    /// Every node linked to every other, with nothing stored link by link.
    pub fn complete(nodes: usize) -> Self {
        assert!(nodes > 0, "a network has a node");
        Self {
            nodes,
            offsets: Vec::new(),
            ends: Vec::new(),
            rule: None,
            weights: Weights::Unit,
            shape: Shape::Complete,
            labels: None,
            coordinates: None,
        }
    }

    /// The oriented ring through the nodes of `order`. A ring of two has two parallel links and a
    /// ring of one a loop, so that every node has [`Port::NEXT`] and [`Port::PREVIOUS`].
    pub fn ring(order: &[u32]) -> Self {
        let nodes = order.len();
        let mut ends = vec![End { node: 0, port: Port::NEXT }; 2 * nodes];
        for (place, &node) in order.iter().enumerate() {
            let next = order[(place + 1) % nodes];
            ends[2 * node as usize] = End { node: next, port: Port::PREVIOUS };
            ends[2 * next as usize + 1] = End { node, port: Port::NEXT };
        }
        let shape = if order.is_sorted() { Shape::Ring } else { Shape::Unknown };
        Self { shape, ..Self::stored((0..=nodes as u32).map(|node| 2 * node).collect(), ends) }
    }

    /// The network with these links, each node's ports numbered in the order its links come.
    /// Links sorted as (lower end, higher end) give sorted ports. `links` is walked twice.
    pub fn from_links(nodes: usize, links: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut offsets = vec![0u32; nodes + 1];
        // `for_each` runs nested iterators as plain loops; `for` does not.
        links.clone().for_each(|(a, b)| {
            offsets[a as usize + 1] += 1;
            offsets[b as usize + 1] += 1;
        });
        for node in 0..nodes {
            offsets[node + 1] += offsets[node];
        }
        let mut ends = vec![End { node: 0, port: Port::NEXT }; offsets[nodes] as usize];
        // Each node's first slot beside its next port, so that an end costs one cache miss.
        let mut rows: Vec<[u32; 2]> = offsets.iter().map(|&first| [first, 0]).collect();
        let mut next_end = |node: u32| {
            let [first, port] = &mut rows[node as usize];
            *port += 1;
            ((*first + *port - 1) as usize, End { node, port: Port::new(*port as usize - 1) })
        };
        links.for_each(|(a, b)| {
            let ((a_slot, a), (b_slot, b)) = (next_end(a), next_end(b));
            (ends[a_slot], ends[b_slot]) = (b, a);
        });
        Self::stored(offsets, ends)
    }

    /// The network in which port `p` of node `i` leads to `rows[i][p]`.
    pub fn from_ports(rows: &[Vec<End>]) -> Result<Self> {
        let mut offsets = vec![0];
        for (node, row) in rows.iter().enumerate() {
            for (port, far) in row.iter().enumerate() {
                let near = End { node: node as u32, port: Port::new(port) };
                let back = rows.get(far.node as usize).and_then(|row| row.get(far.port.index()));
                if back != Some(&near) || *far == near {
                    refuse!("port {port} of node {node} leads to a port that does not lead back");
                }
            }
            offsets.push(offsets[node] + row.len() as u32);
        }
        Ok(Self::stored(offsets, rows.concat()))
    }

    /// The same links, with port `p` of `node` renumbered `numbers[self.slot(node, p)]`.
    pub fn with_ports(&self, numbers: &[Port]) -> Self {
        let mut offsets = vec![0u32];
        let mut ends = vec![End { node: 0, port: Port::NEXT }; numbers.len()];
        let mut weights = self.weights.clone();
        for node in 0..self.nodes {
            for port in self.ports(node) {
                let far = self.far_end(node, port);
                let slot = self.slot(node, numbers[self.slot(node, port)]);
                ends[slot] = End { port: numbers[self.slot(far.node as usize, far.port)], ..far };
                if let Weights::Listed(weights) = &mut weights {
                    weights[slot] = self.weight(node, port);
                }
            }
            offsets.push(offsets[node] + self.degree(node) as u32);
        }
        let (labels, coordinates) = (self.labels.clone(), self.coordinates.clone());
        Self { weights, shape: self.shape, labels, coordinates, ..Self::stored(offsets, ends) }
    }

    /// The same links, with each node's ports in a random order.
    pub fn with_random_ports(&self, rng: &mut Rng) -> Self {
        let mut numbers = Vec::new();
        for node in 0..self.nodes {
            let first = numbers.len();
            numbers.extend(self.ports(node));
            rng.shuffle(&mut numbers[first..]);
        }
        self.with_ports(&numbers)
    }

    /// `overlay`, whose links are all links of this network or loops, with this one's weights,
    /// labels and coordinates.
    pub fn restricted_to(&self, mut overlay: Network) -> Self {
        overlay.weights = match &self.weights {
            Weights::Listed(_) => {
                let weight = |node, other| self.port_to(node, other).map(|p| self.weight(node, p));
                let overlay = &overlay;
                let row =
                    |node| overlay.neighbours(node).map(move |o| weight(node, o).unwrap_or(1.0));
                Weights::Listed((0..self.nodes).flat_map(row).collect())
            }
            computed => computed.clone(),
        };
        Self { labels: self.labels.clone(), coordinates: self.coordinates.clone(), ..overlay }
    }
}
