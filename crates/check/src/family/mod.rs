//! A family of instances as a numbered list, so that threads or machines can share it out.

#[cfg(feature = "journal")]
mod coordinator;
mod graphs;
#[cfg(feature = "journal")]
mod journal;
#[cfg(feature = "journal")]
mod part;
mod report;
#[cfg(feature = "journal")]
mod searcher;
mod tally;

#[cfg(feature = "journal")]
pub use coordinator::{Coordinator, Keeping};
pub use graphs::{connected_graphs, placings};
#[cfg(feature = "journal")]
pub use journal::JournalFile;
#[cfg(feature = "journal")]
pub use part::Answer;
pub use report::{CheckReport, CostReport, Counterexample, Coverage, Span};
#[cfg(feature = "journal")]
pub use searcher::Searcher;
pub use tally::Tally;

use jeton_core::network::Weights;
use jeton_core::{Id, Initiators, Knows, Network, Port, Program, Result, Scenario, System};
use jeton_core::{Topology, refuse};
use serde::Serialize;
use std::sync::Arc;

/// What differs between the instances on one network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Varying {
    /// Every order of the ids 1 to n.
    pub ids: bool,
    /// With those, the initiators are the nodes of certain ids, wherever they are.
    #[serde(skip)]
    pub initiators_follow_ids: bool,
    /// Every set of initiators that the program allows.
    pub initiators: bool,
    /// Every numbering of each node's ports.
    pub ports: bool,
    /// Every order of the weights 1 to m.
    pub weights: bool,
    /// Requests for ever, without costs, before the bounded number that costs need. Some
    /// starvation shows only there.
    #[serde(skip)]
    pub endless_first: bool,
}

/// A program on several scenarios.
#[derive(Clone)]
pub struct Family {
    /// What runs.
    pub program: Program,
    /// One scenario for each network.
    pub scenarios: Vec<Scenario>,
    /// What differs beyond the network.
    pub varying: Varying,
    /// For each scenario, the number after that of its last instance.
    ends: Vec<u64>,
}

impl Family {
    /// More instances than a check could finish in days.
    const MOST: u64 = 10_000_000_000;

    /// `program` on each of `scenarios`, with all that is `varying` taking every value.
    pub fn new(program: &Program, scenarios: Vec<Scenario>, mut varying: Varying) -> Result<Self> {
        let needs = program.needs;
        varying.ports &= !needs.topology.is_oriented();
        varying.initiators &= matches!(needs.initiators, Initiators::Any | Initiators::One);
        let fitted = |scenario| Ok(Scenario::clone(&System::new(program, scenario)?.scenario));
        let scenarios = scenarios.into_iter().map(fitted).collect::<Result<Vec<_>>>()?;
        let mut family = Self { program: program.clone(), scenarios, varying, ends: Vec::new() };
        for scenario in &family.scenarios {
            let count = family.count(&scenario.network).saturating_add(family.len());
            if count > Self::MOST {
                refuse!("this family has over {} instances; use a smaller network", Self::MOST);
            }
            family.ends.push(count);
        }
        Ok(family)
    }

    /// How many instances it numbers, with those that a symmetry makes needless.
    pub fn len(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Whether it has no instance.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn initiator_sets(&self, nodes: usize) -> u64 {
        match self.program.needs.initiators {
            _ if !self.varying.initiators => 1,
            Initiators::One => nodes as u64,
            _ => 2u64.saturating_pow(nodes as u32) - 1,
        }
    }

    fn count(&self, network: &Network) -> u64 {
        let Varying { ids, ports, weights, .. } = self.varying;
        let degrees =
            (0..network.nodes()).filter(|_| ports).map(|node| network.degree(node) as u64);
        let ordered = [ids.then_some(network.nodes() as u64), weights.then(|| network.links())];
        let factors = ordered.into_iter().flatten().chain(degrees).flat_map(|n| 1..=n.min(32));
        factors.fold(self.initiator_sets(network.nodes()), u64::saturating_mul)
    }

    /// The instance numbered `index`, unless a symmetry that keeps port numbers maps it to another
    /// one that is not skipped.
    pub fn instance(&self, index: u64) -> Result<Option<System>> {
        let which = self.ends.partition_point(|&end| end <= index);
        let mut digits = Digits(index - which.checked_sub(1).map_or(0, |before| self.ends[before]));
        let mut scenario = self.scenarios[which].clone();
        let (network, nodes) = (scenario.network.clone(), scenario.nodes());
        if self.varying.ids {
            scenario.ids = digits.order(nodes).into_iter().map(|id| id as Id + 1).collect();
            if self.varying.initiators_follow_ids {
                let base = &self.scenarios[which];
                let moved = |&node: &u32| Ok(scenario.position_of(base.ids[node as usize])? as u32);
                scenario.initiators = base.initiators.iter().map(moved).collect::<Result<_>>()?;
                scenario.initiators.sort_unstable();
            }
        }
        if self.varying.initiators {
            let set = digits.take(self.initiator_sets(nodes));
            scenario.initiators = match self.program.needs.initiators {
                Initiators::One => vec![set as u32],
                _ => (0..nodes as u32).filter(|node| (set + 1) >> node & 1 == 1).collect(),
            };
        }
        if self.varying.weights {
            let mut weights = vec![0.0; network.slots() as usize];
            for ((near, far), rank) in
                network.all_links().zip(digits.order(network.links() as usize))
            {
                for end in [near, far] {
                    weights[network.slot(end.node as usize, end.port)] = rank as f64 + 1.0;
                }
            }
            Arc::make_mut(&mut scenario.network).weights = Weights::Listed(weights);
        }
        if self.varying.ports {
            let orders = (0..nodes).flat_map(|node| digits.order(network.degree(node)));
            let numbers: Vec<Port> = orders.map(Port::new).collect();
            scenario.network = Arc::new(scenario.network.with_ports(&numbers));
        }
        if self.is_mirrored(&scenario) {
            return Ok(None);
        }
        System::new(&self.program, scenario).map(Some)
    }

    /// Whether a symmetry of its network turns `scenario` into an instance with smaller ids.
    fn is_mirrored(&self, scenario: &Scenario) -> bool {
        let (program, network, ids) = (&self.program, &scenario.network, &scenario.ids);
        // A setting may single out a position, as these assumptions do.
        let tells_positions = program.tells_ranks()
            || !program.params.is_empty()
            || program.needs.knows.intersects(Knows::DESIGNATED | Knows::WEIGHTS)
            || program.needs.initiators == Initiators::First
            || program.needs.topology == Topology::Star;
        if !self.varying.ids || tells_positions {
            return false;
        }
        let keeps_initiators = |images: Vec<usize>| {
            let mut nodes = 0..images.len();
            self.varying.initiators
                || self.varying.initiators_follow_ids
                || nodes
                    .all(|node| scenario.is_initiator(node) == scenario.is_initiator(images[node]))
        };
        let mut smaller = (1..ids.len()).filter(|&node| ids[node] < ids[0]);
        smaller.any(|image| symmetry(network, image).is_some_and(keeps_initiators))
    }
}

/// Each node's image under the symmetry that keeps port numbers and takes the first node to
/// `image`, if there is one. Ports leave it no choice anywhere else.
fn symmetry(network: &Network, image: usize) -> Option<Vec<usize>> {
    let (mut images, mut pending) = (vec![None; network.nodes()], vec![(0, image)]);
    while let Some((node, image)) = pending.pop() {
        match images[node].replace(image) {
            Some(known) if known == image => continue,
            None if network.degree(node) == network.degree(image) => {}
            _ => return None,
        }
        for port in network.ports(node) {
            let (far, far_image) = (network.far_end(node, port), network.far_end(image, port));
            (far.port == far_image.port).then_some(())?;
            pending.push((far.node as usize, far_image.node as usize));
        }
    }
    images.into_iter().collect()
}

/// A number, read off as digits of any bases.
struct Digits(u64);

impl Digits {
    fn take(&mut self, base: u64) -> u64 {
        let digit = self.0 % base;
        self.0 /= base;
        digit
    }

    /// One order of `0..count`.
    fn order(&mut self, count: usize) -> Vec<usize> {
        let mut left: Vec<usize> = (0..count).collect();
        (1..=count).rev().map(|base| left.remove(self.take(base as u64) as usize)).collect()
    }
}
