//! The first line of a trace, which holds the whole scenario.

use super::Disconnection;
use crate::network::{End, Shape, Weights};
use crate::report::Conditions;
use crate::{
    Channels, Id, Network, Node, Port, Result, Scenario, Selection, System, Timing, refuse,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A network as a trace holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    /// What its generator promises.
    pub shape: Shape,
    /// For each port of each node, the node and port that it leads to. Absent if the network is
    /// complete with sorted ports.
    pub ports: Option<Vec<Vec<(u32, Port)>>>,
    /// What the links weigh.
    pub weights: Weights,
    /// What people call each node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<String>>,
    /// Where each node lies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coordinates: Option<Vec<Option<[f64; 2]>>>,
}

impl Wiring {
    /// The description of `network`.
    pub fn of(network: &Network) -> Self {
        let row = |node| {
            network
                .ports(node)
                .map(|port| network.far_end(node, port))
                .map(|end| (end.node, end.port))
                .collect()
        };
        Self {
            shape: network.shape,
            ports: (!network.is_implicit()).then(|| (0..network.nodes()).map(row).collect()),
            weights: network.weights.clone(),
            labels: network
                .labels
                .as_ref()
                .map(|labels| labels.iter().map(str::to_owned).collect()),
            coordinates: network.coordinates.clone(),
        }
    }

    /// The network of so many nodes that it describes.
    pub fn network(&self, nodes: usize) -> Result<Network> {
        let lengths = [
            self.ports.as_ref().map(Vec::len),
            self.labels.as_ref().map(Vec::len),
            self.coordinates.as_ref().map(Vec::len),
        ];
        if nodes == 0 || lengths.into_iter().flatten().any(|length| length != nodes) {
            refuse!("its network does not have one node for each of its {nodes} ids");
        }
        let row =
            |row: &Vec<(u32, Port)>| row.iter().map(|&(node, port)| End { node, port }).collect();
        let mut network = match &self.ports {
            Some(rows) => Network::from_ports(&rows.iter().map(row).collect::<Vec<_>>())?,
            None => Network::complete(nodes),
        };
        if matches!(&self.weights, Weights::Listed(weights) if weights.len() as u64 != network.slots())
        {
            refuse!("its network does not have one weight for each port");
        }
        if network.eccentricity(0) == crate::network::UNREACHED {
            refuse!("its network is not connected");
        }
        network.shape = self.shape;
        network.weights = self.weights.clone();
        network.labels = self.labels.as_ref().map(|labels| labels.iter().collect());
        network.coordinates = self.coordinates.clone();
        Ok(network)
    }
}

/// All that is needed to repeat a run, apart from its events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The version of the format, [`Header::VERSION`].
    pub jeton_trace: u32,
    /// The algorithm's name.
    pub algorithm: String,
    /// Its layers, innermost first.
    pub layers: Vec<String>,
    /// Its problem's name.
    pub problem: String,
    /// How the run was made, for people to read.
    pub origin: String,
    /// How it was scheduled.
    pub conditions: Conditions,
    /// See [`Scenario::channels`].
    pub channels: Channels,
    /// See [`Scenario::requests`].
    pub requests: Option<u32>,
    /// See [`Scenario::params`].
    pub params: BTreeMap<String, String>,
    /// See [`Scenario::anonymous`].
    pub anonymous: bool,
    /// See [`Scenario::ids`].
    pub ids: Vec<Id>,
    /// See [`Scenario::initiators`].
    pub initiators: Vec<u32>,
    /// What was assumed of time, unless that is nothing and the algorithm declares so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// Which properties were judged.
    #[serde(default, skip_serializing_if = "Selection::is_empty")]
    pub selection: Selection,
    /// See [`Program::properties_file`](crate::Program).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub properties: Option<String>,
    /// The cuts and partitions that it had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disconnections: Vec<Disconnection>,
    /// The network.
    pub network: Wiring,
}

impl Header {
    /// The version that this release writes.
    pub const VERSION: u32 = 1;

    /// The header of a run of `system`.
    pub fn new<N: Node>(
        system: &System<N>,
        conditions: Conditions,
        origin: impl Into<String>,
    ) -> Self {
        let (program, scenario) = (&system.program, &system.scenario);
        Self {
            jeton_trace: Self::VERSION,
            algorithm: program.entry.name.to_owned(),
            layers: program.layers.iter().map(|layer| layer.name.to_owned()).collect(),
            problem: program.problem.to_owned(),
            origin: origin.into(),
            conditions,
            channels: scenario.channels,
            requests: scenario.requests,
            params: scenario.params.clone(),
            anonymous: scenario.anonymous,
            ids: scenario.ids.clone(),
            initiators: scenario.initiators.clone(),
            timing: scenario.timing.filter(|&it| (it, program.entry.timing) != Default::default()),
            selection: scenario.selection.clone(),
            properties: program.properties_file.clone(),
            disconnections: Vec::new(),
            network: Wiring::of(&scenario.network),
        }
    }

    /// The scenario that it holds.
    pub fn scenario(&self) -> Result<Scenario> {
        let network = self.network.network(self.ids.len())?;
        Ok(Scenario {
            channels: self.channels,
            requests: self.requests,
            params: self.params.clone(),
            anonymous: self.anonymous,
            timing: self.timing,
            selection: self.selection.clone(),
            ..Scenario::with(network, self.ids.clone(), self.initiators.clone())
        })
    }
}
