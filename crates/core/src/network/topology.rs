//! The kinds of network that algorithms need, and fitting a network to one.

use crate::network::Shape;
use crate::{Network, Port};
use std::sync::Arc;

/// The networks that an algorithm runs on. All are connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    /// Any.
    Any,
    /// One without a cycle.
    Tree,
    /// A grid without wrap-around.
    Grid,
    /// A ring, with its ports numbered either way.
    Ring,
    /// A ring on which [`Port::NEXT`] leads the same way round at every node.
    OrientedRing,
    /// An oriented ring on which nodes send to [`Port::NEXT`] only.
    OneWayRing,
    /// The first node linked to each of the others.
    Star,
    /// Every node linked to every other.
    Complete,
}

impl Topology {
    /// It in words.
    pub fn describe(self) -> &'static str {
        match self {
            Topology::Any => "any connected network",
            Topology::Tree => "a tree",
            Topology::Grid => "a grid without wrap-around",
            Topology::Ring => "a two-way ring",
            Topology::OrientedRing => "an oriented two-way ring",
            Topology::OneWayRing => "a one-way ring",
            Topology::Star => "a star round the first node",
            Topology::Complete => "a complete network",
        }
    }

    /// A network of this kind, as users type it.
    pub fn example(self) -> &'static str {
        match self {
            Topology::Any => "random:20,40",
            Topology::Tree => "tree:20",
            Topology::Grid => "grid:4x3",
            Topology::Ring | Topology::OrientedRing | Topology::OneWayRing => "ring:8",
            Topology::Star => "star:6",
            Topology::Complete => "complete:5",
        }
    }

    /// Whether it fixes the numbering of ports.
    pub fn is_oriented(self) -> bool {
        matches!(self, Topology::OrientedRing | Topology::OneWayRing)
    }

    /// The kind that suits both.
    pub fn and(self, other: Self) -> Option<Self> {
        let is_ring = |kind: Self| kind == Topology::Ring || kind.is_oriented();
        match (self, other) {
            // What runs on any network sends both ways.
            (Topology::Any, Topology::OneWayRing) | (Topology::OneWayRing, Topology::Any) => {
                Some(Topology::OrientedRing)
            }
            (Topology::Any, kind) | (kind, Topology::Any) => Some(kind),
            _ if self == other => Some(self),
            (Topology::Tree, Topology::Star) | (Topology::Star, Topology::Tree) => {
                Some(Topology::Star)
            }
            _ => (is_ring(self) && is_ring(other)).then_some(Topology::OrientedRing),
        }
    }

    /// The connected `network` as an algorithm of this kind uses it, if it can. A ring or a star
    /// is cut out of a complete network. A network that already fits comes back as it is.
    pub fn fit(self, network: &Arc<Network>) -> Option<Arc<Network>> {
        let (nodes, links) = (network.nodes(), network.links());
        let is_tree = links + 1 == nodes as u64;
        let is_complete = links == nodes as u64 * (nodes as u64 - 1) / 2;
        let overlay = |overlay| Arc::new(network.restricted_to(overlay));
        let fits = match self {
            Topology::Any => true,
            Topology::Tree => is_tree,
            Topology::Grid => network.grid_sides().is_some(),
            Topology::Complete => is_complete,
            Topology::Star if is_complete && !is_tree => {
                let mut star = Network::from_links(nodes, (1..nodes as u32).map(|leaf| (0, leaf)));
                star.shape = Shape::Star;
                return Some(overlay(star));
            }
            Topology::Star => is_tree && network.degree(0) == nodes - 1,
            Topology::Ring | Topology::OrientedRing | Topology::OneWayRing => {
                let is_cycle = (0..nodes).all(|node| network.degree(node) == 2);
                let turns_one_way = |node| network.far_end(node, Port::NEXT).port == Port::PREVIOUS;
                if is_cycle && (!self.is_oriented() || (0..nodes).all(turns_one_way)) {
                    true
                } else if is_complete {
                    return Some(overlay(Network::ring(&(0..nodes as u32).collect::<Vec<_>>())));
                } else {
                    return is_cycle.then(|| overlay(Network::ring(&walk_round(network))));
                }
            }
        };
        fits.then(|| network.clone())
    }
}

/// The nodes of a cycle, from the first towards its earlier neighbour.
fn walk_round(cycle: &Network) -> Vec<u32> {
    let first = cycle.ports(0).map(|port| cycle.far_end(0, port)).min_by_key(|end| end.node);
    let ends =
        std::iter::successors(first, |at| Some(cycle.far_end(at.node as usize, at.port.other())));
    std::iter::once(0).chain(ends.map(|end| end.node)).take(cycle.nodes()).collect()
}
