//! A global state is a vector of small numbers. This says what each one stands for.

use jeton_core::{Network, Port, Result, refuse};
use std::ops::Range;

/// One direction of a link.
#[derive(Clone, Copy)]
pub struct Link {
    pub sender: usize,
    pub receiver: usize,
    /// The receiver's port.
    pub port: Port,
    /// The field of the opposite direction.
    pub back: usize,
}

/// The nodes by position, the links by receiver, then a few fields of the whole system.
pub struct Fields {
    pub nodes: usize,
    links: Vec<Link>,
    first_links: Vec<usize>,
    pub monitor: usize,
    /// What the scheduler may still do.
    pub environment: usize,
    /// The reduction's note on how to expand the state.
    pub mark: usize,
}

impl Fields {
    /// Far above any network whose schedules can all be explored.
    const MOST: u64 = 100_000;

    pub fn new(network: &Network) -> Result<Self> {
        let nodes = network.nodes();
        if nodes as u64 + network.slots() > Self::MOST {
            let most = Self::MOST;
            refuse!("a check takes at most {most} nodes and ports in all; use run or sweep");
        }
        let (mut links, mut first_links) = (Vec::new(), vec![nodes]);
        for receiver in 0..nodes {
            links.extend(network.ports(receiver).map(|port| {
                let far = network.far_end(receiver, port);
                let sender = far.node as usize;
                Link { sender, receiver, port, back: nodes + network.slot(sender, far.port) }
            }));
            first_links.push(nodes + links.len());
        }
        let [monitor, environment, mark] = std::array::from_fn(|index| nodes + links.len() + index);
        Ok(Self { nodes, links, first_links, monitor, environment, mark })
    }

    pub fn count(&self) -> usize {
        self.mark + 1
    }

    pub fn links(&self) -> Range<usize> {
        self.nodes..self.monitor
    }

    #[inline]
    pub fn link(&self, field: usize) -> &Link {
        &self.links[field - self.nodes]
    }

    /// The links that lead to `node`, in port order.
    #[inline]
    pub fn inbound(&self, node: usize) -> Range<usize> {
        self.first_links[node]..self.first_links[node + 1]
    }

    /// The node that `field` is, or that it leads to.
    #[inline]
    pub fn node_of(&self, field: usize) -> usize {
        if field < self.nodes { field } else { self.link(field).receiver }
    }

    /// The link that arrives at `port` of `node`.
    pub fn arriving(&self, node: usize, port: Port) -> usize {
        self.first_links[node] + port.index()
    }
}
