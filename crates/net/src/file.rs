//! The cluster file: a scenario with addresses, in TOML.

use crate::cluster::{built_in, default_initiators};
use crate::{Cluster, Key, Timing};
use jeton_core::network::{End, Weights};
use jeton_core::{Error, Id, Knows, Network, Port, Program, Result, Scenario, System, refuse};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// What a cluster file says. Every node reads a copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClusterFile {
    jeton_cluster: u32,
    algorithm: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    layers: Vec<String>,
    key_file: PathBuf,
    timeout_seconds: Option<f64>,
    join_timeout_seconds: Option<f64>,
    delay_seconds: Option<f64>,
    initiators: Option<Vec<Id>>,
    requests: Option<u32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    anonymous: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    params: BTreeMap<String, toml::Value>,
    #[serde(rename = "node")]
    nodes: Vec<NodeEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NodeEntry {
    id: Id,
    address: String,
    /// In the order of its ports. Absent everywhere if the network is complete.
    neighbours: Option<Vec<Id>>,
    weights: Option<Vec<f64>>,
}

impl Cluster {
    /// The cluster that the file at `path` describes, with an algorithm of Jeton's own catalogue.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), &|name, layers| match layers {
            [] => built_in(name),
            _ => refuse!("layers need Cluster::load_with"),
        })
    }

    /// The same, with `resolve` to turn the names of the algorithm and its layers into a program.
    pub fn load_with(
        path: &Path,
        resolve: &dyn Fn(&str, &[String]) -> Result<Program>,
    ) -> Result<Self> {
        let file = ClusterFile::read(path)?;
        let checked = || {
            let program = resolve(&file.algorithm, &file.layers)?;
            Ok((System::new(&program, file.scenario(&program)?)?, file.timing()?))
        };
        let (system, timing) = checked().map_err(|cause| within(path, cause))?;
        let key = Key::load(&path.with_file_name(&file.key_file))?;
        let addresses = file.nodes.into_iter().map(|node| node.address).collect();
        Ok(Self { system, addresses, key, timing })
    }
}

fn within(path: &Path, cause: Error) -> Error {
    Error(format!("{}: {cause}", path.display()))
}

impl ClusterFile {
    /// The version of the format that this release reads and writes.
    pub const VERSION: u32 = 1;

    /// The file for `program` on `scenario`, whose nodes are at `addresses`. `key_file` is
    /// relative to the cluster file.
    pub fn new(
        program: &Program,
        scenario: &Scenario,
        addresses: &[String],
        key_file: PathBuf,
        timing: Timing,
    ) -> Result<Self> {
        crate::cluster::ensure_heartbeats_suffice(program)?;
        let (network, ids) = (&scenario.network, &scenario.ids);
        if addresses.len() != ids.len() {
            refuse!("{} addresses are given for {} nodes", addresses.len(), ids.len());
        }
        let has_weights = program.needs.knows.contains(Knows::WEIGHTS);
        let entry = |node: usize| NodeEntry {
            id: ids[node],
            address: addresses[node].clone(),
            neighbours: (has_weights || !network.is_implicit())
                .then(|| network.neighbours(node).map(|other| ids[other]).collect()),
            weights: has_weights
                .then(|| network.ports(node).map(|port| network.weight(node, port)).collect()),
        };
        let usual = 0..default_initiators(program, ids.len()) as u32;
        let starters = scenario.initiators.iter().copied();
        let file = Self {
            jeton_cluster: Self::VERSION,
            algorithm: program.entry.name.to_owned(),
            layers: program.layers.iter().map(|layer| layer.name.to_owned()).collect(),
            key_file,
            timeout_seconds: Some(timing.timeout.as_secs_f64()),
            join_timeout_seconds: Some(timing.join_timeout.as_secs_f64()),
            delay_seconds: (timing.delay != Timing::default().delay)
                .then_some(timing.delay.as_secs_f64()),
            initiators: (!usual.eq(starters.clone()))
                .then(|| starters.map(|node| ids[node as usize]).collect()),
            requests: scenario.requests,
            anonymous: scenario.anonymous,
            params: scenario
                .params
                .iter()
                .map(|(name, it)| (name.clone(), (&**it).into()))
                .collect(),
            nodes: (0..ids.len()).map(entry).collect(),
        };
        file.check_addresses()?;
        file.timing()?;
        System::new(program, file.scenario(program)?)?;
        Ok(file)
    }

    /// Reads the file at `path`, without its key.
    pub fn read(path: &Path) -> Result<Self> {
        let text = jeton_core::text::read(std::fs::File::open(path)).map_err(|cause| {
            Error(format!("cannot read the cluster file {}: {cause}", path.display()))
        })?;
        text.parse().map_err(|cause| within(path, cause))
    }

    /// The file's text.
    pub fn to_toml(&self) -> Result<String> {
        toml::to_string(self).map_err(|cause| Error(format!("cannot write the file: {cause}")))
    }

    /// The ids of the nodes, as listed.
    pub fn ids(&self) -> Vec<Id> {
        self.nodes.iter().map(|node| node.id).collect()
    }

    fn check_addresses(&self) -> Result<()> {
        let mut seen = BTreeSet::new();
        for NodeEntry { address, .. } in &self.nodes {
            let is_sound = address.rsplit_once(':').is_some_and(|(host, port)| {
                let is_name = !host.is_empty() && !host.contains([':', '/', ' ', ',']);
                port.parse::<u16>().is_ok_and(|port| port > 0)
                    && (is_name || address.parse::<std::net::SocketAddr>().is_ok())
            });
            if !is_sound {
                refuse!("{address:?} is no address; write host:port, such as 10.0.0.1:7100");
            }
            if !seen.insert(address) {
                refuse!("two nodes have the address {address}");
            }
        }
        Ok(())
    }

    fn timing(&self) -> Result<Timing> {
        const LONGEST: f64 = 1e8;
        let seconds = |name, given: Option<f64>, least: f64, default| match given {
            None => Ok(default),
            Some(given) if (least..=LONGEST).contains(&given) => Ok(Duration::from_secs_f64(given)),
            Some(given) => Err(Error(format!("{name} is {given}; give {least} to {LONGEST}"))),
        };
        let Timing { timeout, join_timeout, delay } = Timing::default();
        Ok(Timing {
            timeout: seconds("timeout_seconds", self.timeout_seconds, 0.1, timeout)?,
            join_timeout: seconds(
                "join_timeout_seconds",
                self.join_timeout_seconds,
                0.1,
                join_timeout,
            )?,
            delay: seconds("delay_seconds", self.delay_seconds, 0.0, delay)?,
        })
    }

    fn scenario(&self, program: &Program) -> Result<Scenario> {
        let ids = self.ids();
        let mut positions = BTreeMap::new();
        for (position, &id) in ids.iter().enumerate() {
            if positions.insert(id, position as u32).is_some() {
                refuse!("two nodes have the id {id}");
            }
        }
        let positions_of = |listed: &[Id]| -> Result<Vec<u32>> {
            let find =
                |id| positions.get(id).ok_or_else(|| Error(format!("no node has the id {id}")));
            listed.iter().map(|id| find(id).copied()).collect()
        };
        let initiators = match &self.initiators {
            Some(listed) => positions_of(listed)?,
            None => (0..default_initiators(program, ids.len()) as u32).collect(),
        };
        let mut network = if self.nodes.iter().all(|node| node.neighbours.is_none()) {
            Network::complete(ids.len())
        } else {
            let row =
                |node: &NodeEntry| positions_of(node.neighbours.as_deref().unwrap_or_default());
            wire(&self.nodes.iter().map(row).collect::<Result<Vec<_>>>()?, &ids)?
        };
        self.weigh(&mut network)?;
        let mut scenario = Scenario::with(network, ids, initiators);
        (scenario.requests, scenario.anonymous) = (self.requests, self.anonymous);
        let text =
            |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        scenario.params = self.params.iter().map(|(name, it)| (name.clone(), text(it))).collect();
        Ok(scenario)
    }

    fn weigh(&self, network: &mut Network) -> Result<()> {
        if self.nodes.iter().all(|node| node.weights.is_none()) {
            return Ok(());
        }
        let mut listed = Vec::new();
        for NodeEntry { id, neighbours, weights, .. } in &self.nodes {
            match (neighbours, weights) {
                (Some(neighbours), Some(weights))
                    if neighbours.len() == weights.len()
                        && weights.iter().all(|it| it.is_finite()) =>
                {
                    listed.extend(weights)
                }
                _ => refuse!("node {id} needs neighbours, and one finite weight for each"),
            }
        }
        network.weights = Weights::Listed(listed);
        let weight = |end: End| network.weight(end.node as usize, end.port);
        if let Some((a, b)) = network.all_links().find(|&(a, b)| weight(a) != weight(b)) {
            let [a, b] = [a, b].map(|end| self.nodes[end.node as usize].id);
            refuse!("nodes {a} and {b} give their link different weights");
        }
        Ok(())
    }
}

/// The network in which the ports of node `i` lead to `rows[i]`. Parallel links, as on a ring of
/// two, are listed in opposite orders at their two ends.
fn wire(rows: &[Vec<u32>], ids: &[Id]) -> Result<Network> {
    let mut ports: BTreeMap<(u32, u32), Vec<Port>> = BTreeMap::new();
    for (node, row) in (0..).zip(rows) {
        for (port, &other) in row.iter().enumerate() {
            ports.entry((node, other)).or_default().push(Port::new(port));
        }
    }
    let mut ends = vec![Vec::new(); rows.len()];
    for (node, row) in (0..).zip(rows) {
        for &other in row {
            let Some(port) = ports.get_mut(&(other, node)).and_then(Vec::pop) else {
                let [node, other] = [node, other].map(|position| ids[position as usize]);
                refuse!(
                    "node {node} lists {other} as a neighbour, but {other} does not list it back"
                );
            };
            ends[node as usize].push(End { node: other, port });
        }
    }
    Network::from_ports(&ends)
}

impl std::str::FromStr for ClusterFile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            jeton_cluster: Option<u32>,
        }
        let located = |cause: toml::de::Error| {
            let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            Error(format!("line {}: {}", before.split('\n').count(), cause.message().trim()))
        };
        match toml::from_str::<Version>(text).map_err(located)?.jeton_cluster {
            Some(Self::VERSION) => {}
            Some(other) => refuse!("it has format {other}, and this Jeton reads {}", Self::VERSION),
            None => {
                refuse!("it lacks the line jeton_cluster = 1; `jeton init` writes a cluster file")
            }
        }
        let file: Self = toml::from_str(text).map_err(located)?;
        if file.nodes.is_empty() {
            refuse!("it lists no node");
        }
        file.check_addresses()?;
        Ok(file)
    }
}
