//! When the applications ask, and how long they stay inside.

use crate::application::Pause;
use jeton_core::{Error, Id, Param, Place, Result, Rng, Scenario, refuse};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What the application asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// Let me in. Only while idle.
    Acquire,
    /// I have left. Only while inside, and then due.
    Release,
}

pub(super) const PARAMS: &[Param] = &[
    Param::optional(
        "think",
        "mean time from leaving to asking again, in largest delays; 1 unless load is given",
    ),
    Param::optional(
        "load",
        "requests per largest delay from all nodes together while none waits: think = n / load",
    ),
    Param::new("hold", "0.1", "mean time inside, in largest delays"),
    Param::optional(
        "order",
        "one request at a time, each once the network is empty: from these ids, such as 4,4,2, \
         or from n × requests random nodes, with random",
    ),
];

const DEFAULT_THINK: Pause = Pause::with_mean(1.0).unwrap();

#[derive(Clone, Debug)]
enum Arrivals {
    /// Each node asks by itself, after thinking this long on average.
    Concurrent { think: Pause },
    /// Uniformly random nodes ask in turn.
    Random,
    /// The nodes at these positions ask in turn, each as often as its quota says.
    Listed { order: Vec<usize>, quotas: Vec<u32> },
}

#[derive(Clone, Debug)]
pub(super) struct Workload {
    arrivals: Arrivals,
    hold: Pause,
    /// All the requests of a run; `None` if they never end.
    pub total: Option<u64>,
    turns_taken: u64,
}

impl Workload {
    pub fn read(scenario: &Scenario) -> Result<Self> {
        let nodes = scenario.nodes();
        let order = scenario.params.get("order").map(|text| text.trim());
        let has_think = scenario.params.contains_key("think");
        let arrivals = match (has_think, scenario.optional_param::<f64>("load")?, order) {
            (false, None, None) => Arrivals::Concurrent { think: DEFAULT_THINK },
            (true, None, None) => Arrivals::Concurrent { think: Pause::read(scenario, "think")? },
            (false, Some(load), None) => match Pause::with_mean(nodes as f64 / load) {
                Some(think) => Arrivals::Concurrent { think },
                None => refuse!("--param load={load}: nobody would ask; give a larger load"),
            },
            (false, None, Some("random")) => Arrivals::Random,
            (false, None, Some(list)) => listed(scenario, list)?,
            _ => refuse!("--param think, load and order each say when nodes ask; give only one"),
        };
        let total = match &arrivals {
            Arrivals::Listed { order, .. } => Some(order.len() as u64),
            _ => scenario.requests.map(|each| u64::from(each) * nodes as u64),
        };
        let hold = Pause::read(scenario, "hold")?;
        Ok(Self { arrivals, hold, total, turns_taken: 0 })
    }

    pub fn is_sequential(&self) -> bool {
        !matches!(self.arrivals, Arrivals::Concurrent { .. })
    }

    pub fn is_listed(&self) -> bool {
        matches!(self.arrivals, Arrivals::Listed { .. })
    }

    /// How often the node at `place` may ask.
    pub fn quota(&self, place: &Place) -> Option<u32> {
        match &self.arrivals {
            Arrivals::Concurrent { .. } => place.scenario().requests,
            // One node could be drawn every time.
            Arrivals::Random => self.total.and_then(|total| total.try_into().ok()),
            Arrivals::Listed { quotas, .. } => Some(quotas[place.position()]),
        }
    }

    /// How long the application waits before `request`, unless it waits for its turn.
    #[inline]
    pub fn wait_before(&self, request: Request, rng: &mut Rng) -> Option<f64> {
        match (request, &self.arrivals) {
            (Request::Release, _) => Some(self.hold.draw(rng)),
            (Request::Acquire, Arrivals::Concurrent { think }) => Some(think.draw(rng)),
            (Request::Acquire, _) => None,
        }
    }

    /// The next node whose turn it is. One that has crashed or is still waiting loses its turn.
    pub fn next_in_turn(
        &mut self,
        nodes: usize,
        can_ask: impl Fn(usize) -> bool,
        rng: &mut Rng,
    ) -> Option<usize> {
        let mut somebody_can = None;
        while self.total.is_none_or(|total| self.turns_taken < total) {
            let node = match &self.arrivals {
                Arrivals::Concurrent { .. } => return None,
                Arrivals::Random => rng.below(nodes as u64) as usize,
                Arrivals::Listed { order, .. } => order[self.turns_taken as usize],
            };
            self.turns_taken += 1;
            if can_ask(node) {
                return Some(node);
            }
            if !*somebody_can.get_or_insert_with(|| (0..nodes).any(&can_ask)) {
                break;
            }
        }
        None
    }
}

fn listed(scenario: &Scenario, list: &str) -> Result<Arrivals> {
    let positions: BTreeMap<Id, usize> = scenario.ids.iter().copied().zip(0..).collect();
    let position = |id: &str| {
        let known = id.trim().parse().ok().and_then(|id: Id| positions.get(&id).copied());
        known.ok_or_else(|| {
            Error(format!("--param order: no node has the id {id:?}; list ids, or say random"))
        })
    };
    let order = list.split(',').map(position).collect::<Result<Vec<_>>>()?;
    let mut quotas = vec![0; scenario.nodes()];
    order.iter().for_each(|&node| quotas[node] += 1);
    Ok(Arrivals::Listed { order, quotas })
}
