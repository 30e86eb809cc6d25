//! Distances and shapes.

use super::Network;
use crate::prefetch;

/// The distance to a node in another component.
pub const UNREACHED: u32 = u32::MAX;

impl Network {
    /// Hops from `source` to every node.
    pub fn distances(&self, source: usize) -> Vec<u32> {
        let mut distances = vec![UNREACHED; self.nodes];
        distances[source] = 0;
        // These bits stay in the cache when the distances no longer do.
        let mut is_reached = vec![0u64; self.nodes.div_ceil(64)];
        is_reached[source / 64] = 1 << (source % 64);
        let mut queue = vec![source as u32; self.nodes + 1];
        let (mut head, mut tail, mut hops) = (0, 1, 0);
        while head < tail && tail < self.nodes {
            let level_end = tail;
            while head < level_end && tail < self.nodes {
                self.prefetch_links(&queue[head..tail]);
                for other in self.neighbours(queue[head] as usize) {
                    // Whether a neighbour is new cannot be predicted, so nothing branches on it.
                    let (word, bit) = (&mut is_reached[other / 64], 1 << (other % 64));
                    queue[tail] = other as u32;
                    tail += usize::from(*word & bit == 0);
                    *word |= bit;
                }
                head += 1;
            }
            hops += 1;
            queue[level_end..tail].iter().for_each(|&node| distances[node as usize] = hops);
        }
        distances
    }

    /// Fetches the links of a node that is `coming` soon, and the offset of a later one.
    #[inline(always)]
    fn prefetch_links(&self, coming: &[u32]) {
        const AHEAD: usize = 16;
        if let Some(&far) = coming.get(2 * AHEAD) {
            prefetch(&self.offsets, far as usize..far as usize + 2);
            let near = coming[AHEAD] as usize;
            if let Some(&[first, end]) = self.offsets.get(near..near + 2) {
                prefetch(&self.ends, first as usize..end as usize);
            }
        }
    }

    /// Hops from `source` to the farthest node; [`UNREACHED`] if the network is disconnected.
    pub fn eccentricity(&self, source: usize) -> u32 {
        self.distances(source).into_iter().max().unwrap_or(0)
    }

    /// If this connected network is a grid without wrap-around, its sides, the shorter first.
    pub fn grid_sides(&self) -> Option<(usize, usize)> {
        let corner = (0..self.nodes).min_by_key(|&node| self.degree(node))?;
        let is_path = (0..self.nodes).all(|node| self.degree(node) <= 2);
        if self.degree(corner) < 2 {
            return is_path.then_some((1, self.nodes));
        }
        // Distances from two corners of one side give each node its row and column.
        let first = self.distances(corner);
        let others = (0..self.nodes).filter(|&node| node != corner && self.degree(node) == 2);
        let next_corner = others.min_by_key(|&node| first[node])?;
        let second = self.distances(next_corner);
        let columns = first[next_corner] as usize + 1;
        let rows = self.nodes / columns;
        let cell = |node: usize| {
            let row = (first[node] as usize + second[node] as usize + 1 - columns) / 2;
            (row, first[node] as usize - row)
        };
        let mut taken = vec![false; self.nodes];
        let fills_a_cell = |node| {
            let (row, column) = cell(node);
            row < rows
                && column < columns
                && !std::mem::replace(&mut taken[row * columns + column], true)
        };
        let joins_next_cells = |(a, b): (super::End, super::End)| {
            let (a, b) = (cell(a.node as usize), cell(b.node as usize));
            a.0.abs_diff(b.0) + a.1.abs_diff(b.1) == 1
        };
        let is_grid = self.links() as usize + rows + columns == 2 * self.nodes
            && (0..self.nodes).all(fills_a_cell)
            && self.all_links().all(joins_next_cells);
        is_grid.then_some((columns, rows))
    }
}
