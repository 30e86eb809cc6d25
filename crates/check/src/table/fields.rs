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
    pub own_links: bool,
    /// The value of a link to a node that is dead for good, if there can be one.
    pub closed: u32,
    pub monitor: usize,
    /// What the scheduler may still do.
    pub environment: usize,
    /// The outputs that formulas read.
    pub outputs: usize,
    /// The reduction's note on how to expand the state.
    pub mark: usize,
}

impl Fields {
    /// Far above any network whose schedules can all be explored.
    const MOST: u64 = 100_000;

    /// With `own_links`, each node's last link is the one to itself. If links `may_close`, their
    /// value 1 means that they lead to a dead node.
    pub fn new(network: &Network, own_links: bool, may_close: bool) -> Result<Self> {
        let nodes = network.nodes();
        if nodes as u64 + network.slots() > Self::MOST {
            let most = Self::MOST;
            refuse!("a check takes at most {most} nodes and ports in all; use run or sweep");
        }
        let (mut links, mut first_links) = (Vec::new(), vec![nodes]);
        for receiver in 0..nodes {
            links.extend(network.ports(receiver).chain(own_links.then_some(Port::OWN)).map(
                |port| {
                    let sender = network.far_end(receiver, port).node as usize;
                    Link { sender, receiver, port, back: 0 }
                },
            ));
            first_links.push(nodes + links.len());
        }
        let [monitor, environment, outputs, mark] =
            std::array::from_fn(|index| nodes + links.len() + index);
        let closed = u32::from(may_close);
        let mut fields = Self {
            nodes,
            links,
            first_links,
            own_links,
            closed,
            monitor,
            environment,
            outputs,
            mark,
        };
        for index in 0..fields.links.len() {
            let far = network.far_end(fields.links[index].receiver, fields.links[index].port);
            fields.links[index].back = fields.arriving(far.node as usize, far.port);
        }
        Ok(fields)
    }

    /// Whether a link with this `value` holds a message.
    #[inline]
    pub fn is_busy(&self, value: u32) -> bool {
        value > self.closed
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
        if port == Port::OWN {
            self.first_links[node + 1] - 1
        } else {
            self.first_links[node] + port.index()
        }
    }
}
