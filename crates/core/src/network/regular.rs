//! Networks whose links follow from a rule, so that they need not be stored.

use super::{End, Network, Shape};
use crate::Port;

/// A rule that gives every link. Ports are sorted by neighbour, except on a ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Regular {
    /// So many nodes, wired as [`Network::ring`] would in order.
    Ring(u32),
    /// So many nodes, of which the first is linked to each of the others.
    Star(u32),
    /// A grid in row-major order.
    Lattice {
        /// How many rows.
        rows: u32,
        /// How many nodes in each.
        columns: u32,
        /// Whether opposite borders are linked, which makes it a torus.
        wraps: bool,
    },
    /// The hypercube of so many dimensions.
    Hypercube(u32),
}

impl Network {
    /// The network of `rule`, which computes each link whenever it is asked for it.
    pub fn computed(rule: Regular) -> Self {
        Self { rule: Some(rule), shape: Shape::Unknown, ..Self::complete(rule.nodes()) }
    }

    /// The same network with its links stored, which are faster to follow.
    pub fn of_rule(rule: Regular) -> Self {
        let nodes = rule.nodes();
        let mut offsets = Vec::with_capacity(nodes + 1);
        let mut ends = Vec::with_capacity(rule.first_slot(nodes));
        offsets.push(0);
        for node in 0..nodes {
            ends.extend((0..rule.degree(node) as u32).map(|port| rule.follow(node as u32, port)));
            offsets.push(ends.len() as u32);
        }
        Self::stored(offsets, ends)
    }
}

impl Regular {
    fn nodes(self) -> usize {
        match self {
            Regular::Ring(nodes) | Regular::Star(nodes) => nodes as usize,
            Regular::Lattice { rows, columns, .. } => rows as usize * columns as usize,
            Regular::Hypercube(dimensions) => 1 << dimensions,
        }
    }

    pub(super) fn degree(&self, node: usize) -> usize {
        let degree = match *self {
            Regular::Ring(_) => 2,
            Regular::Star(nodes) if node == 0 => nodes - 1,
            Regular::Star(_) => 1,
            Regular::Lattice { rows, columns, wraps } => {
                let [row, column] = Axis::both(rows, columns, wraps, node as u32);
                row.degree() + column.degree()
            }
            Regular::Hypercube(dimensions) => dimensions,
        };
        degree as usize
    }

    /// How many ports the nodes before `node` have. It may be one past the last.
    pub(super) fn first_slot(&self, node: usize) -> usize {
        match *self {
            Regular::Ring(_) | Regular::Hypercube(_) => node * self.degree(0),
            Regular::Star(_) if node == 0 => 0,
            Regular::Star(nodes) => nodes as usize + node - 2,
            Regular::Lattice { rows, columns, wraps } => {
                let [row, column] = Axis::both(rows, columns, wraps, node as u32);
                let along_a_row = Axis { at: columns, ..column }.ports_before();
                let above = row.at as usize * along_a_row + row.ports_before() * columns as usize;
                above + column.ports_before() + column.at as usize * row.degree() as usize
            }
        }
    }

    pub(super) fn far_end(&self, node: usize, port: Port) -> End {
        self.follow(node as u32, port.index() as u32)
    }

    #[inline(always)]
    fn follow(self, node: u32, port: u32) -> End {
        let (node, port) = match self {
            Regular::Ring(nodes) if port == 0 => (if node + 1 == nodes { 0 } else { node + 1 }, 1),
            Regular::Ring(nodes) => (node.checked_sub(1).unwrap_or(nodes - 1), 0),
            Regular::Star(_) if node == 0 => (port + 1, 0),
            Regular::Star(_) => (0, node - 1),
            Regular::Lattice { rows, columns, wraps } => {
                across_lattice(Axis::both(rows, columns, wraps, node), port)
            }
            Regular::Hypercube(_) => across_hypercube(node, port),
        };
        End { node, port: Port::new(port as usize) }
    }
}

/// A node's ports lead to earlier rows, then along its own, then to later rows.
#[inline(always)]
fn across_lattice([row, column]: [Axis; 2], port: u32) -> (u32, u32) {
    let (upward, sideways) = (row.earlier_neighbours(), column.degree());
    if (upward..upward + sideways).contains(&port) {
        let (at, back) = column.neighbour(port - upward);
        return (row.at * column.length + at, upward + back);
    }
    let (at, back) = row.neighbour(if port < upward { port } else { port - sideways });
    (at * column.length + column.at, if at < row.at { back + sideways } else { back })
}

/// A node's ports clear its set bits from the highest down, then set the others from the lowest up.
#[inline(always)]
fn across_hypercube(node: u32, port: u32) -> (u32, u32) {
    let nth_lowest = |bits: u32, n: u32| {
        let rest = (0..n).fold(bits, |bits, _| bits & (bits - 1));
        rest & rest.wrapping_neg()
    };
    let set = node.count_ones();
    if port < set {
        let bit = nth_lowest(node, set - 1 - port);
        (node ^ bit, port + bit.trailing_zeros())
    } else {
        let bit = nth_lowest(!node, port - set);
        (node ^ bit, port - bit.trailing_zeros())
    }
}

/// A place along one side of a lattice, which is a path or a cycle.
#[derive(Clone, Copy)]
struct Axis {
    at: u32,
    length: u32,
    wraps: bool,
}

impl Axis {
    /// The row and the column of `node`. A side shorter than 3 has nothing to wrap that is not
    /// linked already.
    #[inline(always)]
    fn both(rows: u32, columns: u32, wraps: bool, node: u32) -> [Self; 2] {
        let axis = |at, length| Self { at, length, wraps: wraps && length > 2 };
        [axis(node / columns, rows), axis(node % columns, columns)]
    }

    #[inline(always)]
    fn is_last(self) -> bool {
        self.at + 1 == self.length
    }

    #[inline(always)]
    fn degree(self) -> u32 {
        if self.wraps { 2 } else { u32::from(self.at > 0) + u32::from(!self.is_last()) }
    }

    #[inline(always)]
    fn earlier_neighbours(self) -> u32 {
        u32::from(self.at > 0) + u32::from(self.wraps && self.is_last())
    }

    /// The degrees of the earlier places, added up.
    fn ports_before(self) -> usize {
        let ends_passed = usize::from(self.at > 0) + usize::from(self.at == self.length);
        2 * self.at as usize - if self.wraps { 0 } else { ends_passed }
    }

    /// The first or the second neighbour, and which of its own two this place is.
    #[inline(always)]
    fn neighbour(self, which: u32) -> (u32, u32) {
        let last = self.length - 1;
        match (self.at, which) {
            (0, 0) => (1, 0),
            (0, _) => (last, 0),
            (at, 0) if at == last && self.wraps => (0, 1),
            (at, _) if at == last || which == 0 => (at - 1, u32::from(at > 1)),
            (at, _) => (at + 1, u32::from(at + 1 == last && self.wraps)),
        }
    }
}
