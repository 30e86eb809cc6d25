//! A directed graph with labelled edges, and its strongly connected components.

use std::collections::VecDeque;

pub type Map<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;

/// An edge, by its target.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: u32,
    pub label: u32,
}

/// An edge, with its source.
pub type EdgeFrom = (u32, Edge);

/// Edges in compressed rows.
pub struct Graph {
    offsets: Vec<usize>,
    edges: Vec<Edge>,
}

impl Graph {
    /// The graph on so many `vertices` whose edges `list` gives, each time it is called.
    pub fn new<I: Iterator<Item = EdgeFrom>>(vertices: usize, list: impl Fn() -> I) -> Self {
        let mut offsets = vec![0; vertices + 2];
        list().for_each(|(from, _)| offsets[from as usize + 2] += 1);
        for vertex in 2..offsets.len() {
            offsets[vertex] += offsets[vertex - 1];
        }
        let mut edges = vec![Edge { to: 0, label: 0 }; offsets[vertices + 1]];
        list().for_each(|(from, edge)| {
            edges[offsets[from as usize + 1]] = edge;
            offsets[from as usize + 1] += 1;
        });
        offsets.pop();
        Self { offsets, edges }
    }

    pub fn vertices(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn from(&self, vertex: u32) -> &[Edge] {
        &self.edges[self.offsets[vertex as usize]..self.offsets[vertex as usize + 1]]
    }

    pub fn components(&self) -> Components {
        self.components_of(|_| true, |_| true)
    }

    /// The components of the part with the vertices that `has` accepts and the edges that `keeps`
    /// does (Tarjan).
    pub fn components_of(
        &self,
        has: impl Fn(u32) -> bool,
        keeps: impl Fn(EdgeFrom) -> bool,
    ) -> Components {
        const DONE: u32 = u32::MAX;
        let mut found = Components { of: vec![DONE; self.vertices()], members: Vec::new() };
        // 0 until a vertex is met, then the least number that it is known to reach.
        let all = 0..self.vertices() as u32;
        let mut low: Vec<u32> =
            all.clone().map(|vertex| if has(vertex) { 0 } else { DONE }).collect();
        let (mut open, mut calls, mut count) = (Vec::new(), Vec::new(), 0);
        for root in all {
            let mut entering = (low[root as usize] == 0).then_some(root);
            loop {
                if let Some(vertex) = entering.take() {
                    count += 1;
                    low[vertex as usize] = count;
                    calls.push((vertex, count, open.len() as u32, self.from(vertex).iter()));
                    open.push(vertex);
                }
                let Some((vertex, number, depth, edges)) = calls.last_mut() else { break };
                let (vertex, mut least) = (*vertex as usize, low[*vertex as usize]);
                for edge in edges.filter(|edge| keeps((vertex as u32, **edge))) {
                    match low[edge.to as usize] {
                        0 => {
                            entering = Some(edge.to);
                            break;
                        }
                        reached => least = least.min(reached),
                    }
                }
                low[vertex] = least;
                if entering.is_some() {
                    continue;
                }
                if least == *number {
                    for member in open.drain(*depth as usize..) {
                        (low[member as usize], found.of[member as usize]) = (DONE, least);
                        found.members.push(member);
                    }
                }
                calls.pop();
                if let Some(&(caller, ..)) = calls.last() {
                    low[caller as usize] = low[caller as usize].min(low[vertex]);
                }
            }
        }
        found
    }

    /// Each vertex that `sources` lead to through vertices that `has` accepts, with the edge by
    /// which a shortest path reaches it; none for a source.
    pub fn reach(
        &self,
        sources: impl Iterator<Item = u32>,
        has: impl Fn(u32) -> bool,
    ) -> Map<u32, Option<EdgeFrom>> {
        let mut queue: VecDeque<u32> = sources.filter(|&it| has(it)).collect();
        let mut reached: Map<_, _> = queue.iter().map(|&source| (source, None)).collect();
        while let Some(vertex) = queue.pop_front() {
            for &edge in self.from(vertex).iter().filter(|edge| has(edge.to)) {
                queue.extend(
                    reached.try_insert(edge.to, Some((vertex, edge))).is_ok().then_some(edge.to),
                );
            }
        }
        reached
    }

    /// A shortest path from `start`, by edges that `keeps` accepts, whose last edge `ends` accepts.
    pub fn path(
        &self,
        start: u32,
        keeps: impl Fn(EdgeFrom) -> bool,
        mut ends: impl FnMut(Edge) -> bool,
    ) -> Option<Vec<EdgeFrom>> {
        let mut reached_by = Map::<u32, EdgeFrom>::default();
        let mut queue = VecDeque::from([start]);
        while let Some(vertex) = queue.pop_front() {
            for &edge in self.from(vertex).iter().filter(|edge| keeps((vertex, **edge))) {
                if ends(edge) {
                    let before = |(from, _): &EdgeFrom| reached_by.get(from).copied();
                    let mut edges: Vec<_> =
                        std::iter::successors(Some((vertex, edge)), before).collect();
                    edges.reverse();
                    return Some(edges);
                }
                if edge.to != start && reached_by.try_insert(edge.to, (vertex, edge)).is_ok() {
                    queue.push_back(edge.to);
                }
            }
        }
        None
    }
}

/// Strongly connected components.
pub struct Components {
    /// For each vertex of the part, a number that its component shares.
    of: Vec<u32>,
    members: Vec<u32>,
}

impl Components {
    #[inline]
    pub fn joins(&self, one: u32, other: u32) -> bool {
        self.of[one as usize] == self.of[other as usize]
    }

    /// Each component, after all that it leads to.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        self.members.chunk_by(|&one, &other| self.joins(one, other))
    }
}
