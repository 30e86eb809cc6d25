//! The problem: every node finds its distance from the initiator.

use crate::application::blame;
use crate::weight::Weight;
use jeton_core::{Debts, Judged, NoRequest, Observation, Outcome, Place, Port, Problem, Property};
use jeton_core::{Result, Scenario, View, network::Weights, refuse};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};
use std::{cmp::Reverse, collections::BinaryHeap};

/// A distance on the way may be too long, but is that of some path.
pub const NONE_TOO_SHORT: Property = Property::safety(
    "no distance is too short",
    "No node gives a distance below that of its shortest path.",
);
/// The distances are those that a sequential algorithm finds.
pub const SHORTEST: Property = Property::new(
    "shortest paths",
    "In the end each node has the distance that Dijkstra's algorithm gives, through its parent.",
);

/// The best path that a node knows so far, which it tells its application each time it improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reached {
    /// Its length.
    pub distance: Weight,
    /// Its first hop towards the source; none at the source.
    pub parent: Option<Port>,
}

/// Shortest paths from the initiator.
#[derive(Clone, Debug)]
pub struct ShortestPaths {
    /// Dijkstra's distances, found once for all the states of a check.
    expected: Arc<OnceLock<Vec<Weight>>>,
}

impl ShortestPaths {
    /// The problem in `scenario`, unless a link weighs less than nothing.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        if let Weights::Listed(weights) = &scenario.network.weights
            && let Some(negative) = weights.iter().find(|&&weight| weight < 0.0)
        {
            refuse!("shortest paths need weights of 0 or more, but a link weighs {negative}");
        }
        Ok(Self { expected: Arc::default() })
    }

    fn distances(&self, scenario: &Scenario) -> &[Weight] {
        self.expected.get_or_init(|| dijkstra(scenario, |_| true))
    }
}

/// The distances by paths whose nodes are all `usable`.
fn dijkstra(scenario: &Scenario, usable: impl Fn(usize) -> bool) -> Vec<Weight> {
    let (network, source) = (&scenario.network, scenario.initiators[0] as usize);
    let mut distances = vec![Weight::from(f64::INFINITY); network.nodes()];
    distances[source] = 0.0.into();
    let mut frontier = BinaryHeap::from([Reverse((distances[source], source))]);
    while let Some(Reverse((distance, node))) = frontier.pop() {
        if distance > distances[node] || !usable(node) {
            continue;
        }
        for (port, other) in network.ports(node).zip(network.neighbours(node)) {
            let further = distance + network.weight(node, port);
            if further < distances[other] {
                distances[other] = further;
                frontier.push(Reverse((further, other)));
            }
        }
    }
    distances
}

impl Problem for ShortestPaths {
    const NAME: &'static str = "shortest-paths";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    type Request = NoRequest;
    type Indication = Reached;
    type Record = Option<Reached>;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        vec![NONE_TOO_SHORT, SHORTEST]
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, record: &mut Option<Reached>) -> Judged {
        let Observation::Indicated(&reached) = seen else { return Ok(()) };
        *record = Some(reached);
        let (scenario, distance) = (place.scenario(), reached.distance);
        let best = self.distances(scenario)[place.position()];
        if distance < best {
            let what = format!("takes its distance to be {distance:?}, but it is {best:?}");
            return blame(place, NONE_TOO_SHORT, what);
        }
        Ok(())
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (scenario, network) = (view.scenario, &view.scenario.network);
        // A path through a node that has crashed may have been found, but is not owed.
        let detours = (view.survivors().count() < scenario.nodes())
            .then(|| dijkstra(scenario, |node| !view.status(node).is_crashed()));
        let expected = detours.as_deref().unwrap_or_else(|| self.distances(scenario));
        let leads_there = |node: usize, Reached { distance, parent }| match parent {
            None => scenario.is_initiator(node),
            Some(port) if port.index() >= network.degree(node) => false,
            Some(port) => {
                let above = self.distances(scenario)[network.far_end(node, port).node as usize];
                above + network.weight(node, port) <= distance
            }
        };
        for (node, record) in view.survivors() {
            let (id, best) = (scenario.ids[node], expected[node]);
            match *record {
                None if detours.is_some() && f64::from(best).is_infinite() => {}
                None => debts.owe(SHORTEST, node, || format!("node {id} is never reached")),
                Some(Reached { distance, .. }) if distance > best => {
                    debts.owe(SHORTEST, node, || {
                        format!(
                            "node {id} takes its distance to be {distance:?}, but it is {best:?}"
                        )
                    });
                }
                Some(reached) if !leads_there(node, reached) => {
                    debts.owe(SHORTEST, node, || {
                        format!("node {id} has a parent on no shortest path")
                    });
                }
                Some(_) => {}
            }
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        let reached = (0..view.scenario.nodes()).filter_map(|node| *view.record(node));
        let farthest = reached.map(|reached| reached.distance).max();
        Outcome::from_iter([("largest_distance".to_owned(), farthest.into())])
    }
}
