//! Every connected graph on a few nodes, once up to isomorphism, and the ways to list its nodes.

use jeton_core::{Knows, Network, Port, Program, Result, refuse};
use std::collections::BTreeSet;

/// Each node's neighbours, as bits.
type Rows = Vec<u8>;

/// There are 11,117 graphs on so many nodes, and 261,080 on one more.
const MOST_NODES: usize = 8;

/// Every connected graph on so many `nodes`, sparsest first, with nodes in order of falling degree.
pub fn connected_graphs(nodes: usize) -> Result<Vec<Network>> {
    if !(1..=MOST_NODES).contains(&nodes) {
        refuse!("all:N takes 1 to {MOST_NODES} nodes");
    }
    // A connected graph stays connected without some node, so each comes from a smaller one.
    let mut graphs = BTreeSet::from([vec![0u8]]);
    for last in 1..nodes {
        let grown = |rows: &Rows, neighbours: u8| {
            let linked =
                rows.iter().enumerate().map(|(node, row)| row | (neighbours >> node & 1) << last);
            canonical(&linked.chain([neighbours]).collect::<Rows>())
        };
        graphs =
            graphs.iter().flat_map(|rows| (1..1 << last).map(|set| grown(rows, set))).collect();
    }
    let network = |rows: Rows| {
        let pairs = (0..nodes as u32).flat_map(|a| (a + 1..nodes as u32).map(move |b| (a, b)));
        Network::from_links(nodes, pairs.filter(|&(a, b)| rows[a as usize] >> b & 1 == 1))
    };
    let mut networks: Vec<Network> = graphs.into_iter().map(network).collect();
    networks.sort_by_key(Network::links);
    Ok(networks)
}

/// `network` and its other numberings that `program` can tell from it, if every instance has these
/// `initiators`. Those are all, if it [tells ranks](Program::tells_ranks). Otherwise they put the
/// initiators and the designated node in each place.
pub fn placings(network: &Network, program: &Program, initiators: &[u32]) -> Vec<Network> {
    let needs = program.needs;
    let (nodes, is_oriented) = (network.nodes() as u32, needs.topology.is_oriented());
    let first_initiator = initiators.first().copied().unwrap_or(0);
    let role = |position: u32| {
        let is_told_apart = program.tells_ranks()
            || needs.knows.contains(Knows::DESIGNATED) && position == first_initiator;
        (is_told_apart.then_some(position), initiators.contains(&position))
    };
    let roles = Vec::from_iter((0..nodes).map(role));
    if is_oriented && roles.iter().skip(1).all(|role| *role == roles[roles.len() - 1]) {
        return vec![network.clone()];
    }
    let next = |node: u32| (node, network.far_end(node as usize, Port::NEXT).node);
    let links: Vec<_> = match is_oriented {
        true => (0..nodes).map(next).collect(),
        false => network.all_links().map(|(a, b)| (a.node, b.node)).collect(),
    };
    // The sorted links between the new positions. A ring's keep their direction.
    let renumbered = |positions: Vec<u32>| {
        let pairs = links.iter().map(|&(a, b)| (positions[a as usize], positions[b as usize]));
        let pairs = pairs.map(|(a, b)| if is_oriented || a < b { (a, b) } else { (b, a) });
        Vec::from_iter(BTreeSet::from_iter(pairs))
    };
    let mut seen = BTreeSet::new();
    let distinct = arrangements(&roles).into_iter().map(renumbered);
    let others = distinct.filter(|links| seen.insert(links.clone())).skip(1).map(|links| {
        let round = std::iter::successors(Some(0), |&node| Some(links[node as usize].1));
        let mut placing = match is_oriented {
            true => Network::ring(&Vec::from_iter(round.take(nodes as usize))),
            false => Network::from_links(nodes as usize, links.iter().copied()),
        };
        placing.weights = network.weights.clone();
        placing
    });
    std::iter::once(network.clone()).chain(others).collect()
}

/// Each distinct order of `roles`, as a list of their indices. The given order comes first.
fn arrangements<T: PartialEq>(roles: &[T]) -> Vec<Vec<u32>> {
    let extended = |start: Vec<u32>| {
        let free = Vec::from_iter((0..roles.len()).filter(|&it| !start.contains(&(it as u32))));
        let is_first_of_its_role =
            |it: &&usize| free.iter().find(|&&other| roles[other] == roles[**it]) == Some(it);
        let choices = free.iter().filter(is_first_of_its_role);
        Vec::from_iter(choices.map(|&it| [&start[..], &[it as u32]].concat()))
    };
    roles.iter().fold(vec![Vec::new()], |starts, _| starts.into_iter().flat_map(extended).collect())
}

/// The least renumbering of `rows` among those that list the nodes by falling degree.
fn canonical(rows: &[u8]) -> Rows {
    // Any measure that does not depend on the numbering narrows the orders to try.
    let degree = |node: usize| rows[node].count_ones();
    let around = |node: usize| {
        (0..rows.len()).filter(|other| rows[node] >> other & 1 == 1).map(degree).sum::<u32>()
    };
    let ranks: Vec<_> = (0..rows.len()).map(|node| (degree(node), around(node))).collect();
    let mut best = None;
    try_orders(rows, &ranks, &mut Vec::new(), &mut best);
    best.expect("there is an order")
}

fn try_orders(rows: &[u8], ranks: &[(u32, u32)], order: &mut Vec<usize>, best: &mut Option<Rows>) {
    let left: Vec<usize> = (0..rows.len()).filter(|node| !order.contains(node)).collect();
    let Some(top) = left.iter().map(|&node| ranks[node]).max() else {
        let row = |&node: &usize| {
            order.iter().enumerate().map(|(new, old)| (rows[node] >> old & 1) << new).sum()
        };
        let renumbered: Rows = order.iter().map(row).collect();
        *best = best.take().into_iter().chain([renumbered]).min();
        return;
    };
    for node in left.into_iter().filter(|&node| ranks[node] == top) {
        order.push(node);
        try_orders(rows, ranks, order, best);
        order.pop();
    }
}
