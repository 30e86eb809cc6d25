//! A network as the page takes it.

use jeton_core::network::{Shape, Weights};
use jeton_core::trace::Header;
use jeton_core::{Network, Port, Result, refuse};
use serde::Serialize;

/// With more nodes or links than these, the picture is a grey blot and every step crawls.
const MAX_NODES: usize = 20_000;
const MAX_LINKS: u64 = 100_000;

#[derive(Debug, Serialize)]
pub(crate) struct Chart {
    shape: Shape,
    pub ids: Vec<String>,
    labels: Option<Vec<String>>,
    coordinates: Option<Vec<Option<[f64; 2]>>>,
    /// Absent if the network is complete with sorted ports.
    neighbours: Option<Vec<Vec<usize>>>,
    weights: Option<Vec<Vec<f64>>>,
}

impl Chart {
    /// Refuses a network that is too large to draw.
    pub fn admit(network: &Network) -> Result<()> {
        let (nodes, links) = (network.nodes(), network.links());
        if nodes > MAX_NODES || (links > MAX_LINKS && !network.is_implicit()) {
            refuse!(
                "a network of {nodes} nodes and {links} links is too large to draw: a page holds \
                 {MAX_NODES} nodes and {MAX_LINKS} links; record the run on a smaller one"
            );
        }
        Ok(())
    }

    /// The id of the neighbour at `port` of `node`, if it has that port.
    pub fn id_behind(&self, node: usize, port: Port) -> Option<&String> {
        self.ids.get(match &self.neighbours {
            Some(neighbours) => *neighbours[node].get(port.index())?,
            None => port.index() + usize::from(port.index() >= node),
        })
    }

    pub fn new(header: Header, network: &Network, weights_matter: bool) -> Self {
        fn by_port<T>(network: &Network, of: impl Fn(usize, Port) -> T) -> Vec<Vec<T>> {
            let row = |node| network.ports(node).map(|port| of(node, port)).collect();
            (0..network.nodes()).map(row).collect()
        }
        let far_node = |node, port| network.far_end(node, port).node as usize;
        let is_weighted =
            weights_matter && network.weights != Weights::Unit && network.links() <= MAX_LINKS;
        Self {
            shape: network.shape,
            ids: header.ids.iter().map(ToString::to_string).collect(),
            labels: header.network.labels,
            coordinates: header.network.coordinates,
            neighbours: (!network.is_implicit()).then(|| by_port(network, far_node)),
            weights: is_weighted.then(|| by_port(network, |node, port| network.weight(node, port))),
        }
    }
}
