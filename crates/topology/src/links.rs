//! From lists of links to networks with sorted ports.

use jeton_core::network::Weights;
use jeton_core::{Network, prefetch};

/// Two ends, the lower in the high half, so that sorted links give sorted ports.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link(u64);

impl Link {
    #[inline]
    pub fn new(a: u32, b: u32) -> Self {
        Self(u64::from(a.min(b)) << 32 | u64::from(a.max(b)))
    }

    #[inline]
    pub fn ends(self) -> (u32, u32) {
        ((self.0 >> 32) as u32, self.0 as u32)
    }
}

/// The network of these sorted, distinct links.
pub(crate) fn wired(nodes: usize, links: &[Link]) -> Network {
    Network::from_links(nodes, links.iter().map(|link| link.ends()))
}

/// The network of these links, of which parallel ones merge into the lightest.
pub(crate) fn merged(nodes: usize, mut links: Vec<(Link, f64)>, weighted: bool) -> Network {
    const AHEAD: usize = 16;
    links.sort_unstable_by_key(|(link, _)| *link);
    links.dedup_by(|(link, weight), (kept, least)| {
        let parallel = link == kept;
        if parallel {
            *least = least.min(*weight);
        }
        parallel
    });
    let mut network = Network::from_links(nodes, links.iter().map(|(link, _)| link.ends()));
    if weighted {
        let mut next_slot = network.adjacency().0.to_vec();
        let mut weights = vec![0.0; 2 * links.len()];
        for (index, &(link, weight)) in links.iter().enumerate() {
            // Higher ends come in no order, so their slots are fetched ahead.
            if let Some((far, _)) = links.get(index + 2 * AHEAD) {
                let [near, far] = [links[index + AHEAD].0, *far].map(|it| it.ends().1 as usize);
                prefetch(&next_slot, far..far + 1);
                prefetch(&weights, next_slot[near] as usize..next_slot[near] as usize + 1);
            }
            for end in <[u32; 2]>::from(link.ends()) {
                weights[next_slot[end as usize] as usize] = weight;
                next_slot[end as usize] += 1;
            }
        }
        network.weights = Weights::Listed(weights);
    }
    network
}

/// The links and weights among the `kept` nodes, which are renumbered in that order.
pub(crate) fn induced(network: &Network, kept: &[usize]) -> Network {
    let mut numbers = vec![None; network.nodes()];
    kept.iter().zip(0u32..).for_each(|(&node, number)| numbers[node] = Some(number));
    let links = network.all_links().filter_map(|(a, b)| {
        let link = Link::new(numbers[a.node as usize]?, numbers[b.node as usize]?);
        Some((link, network.weight(a.node as usize, a.port)))
    });
    merged(kept.len(), links.collect(), network.weights != Weights::Unit)
}
