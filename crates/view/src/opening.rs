//! The state of a run before the first step that a page shows.

use jeton_core::trace::{Event, Sent};
use jeton_core::{EventKind, Json, Port};
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

#[derive(Debug, Serialize)]
pub(crate) struct Opening {
    nodes: Vec<NodeSummary>,
    /// With their senders, by number.
    #[serde(serialize_with = "values")]
    pub in_transit: BTreeMap<u64, (usize, Sent)>,
    /// How many messages of each kind, in order of first appearance.
    sent: Vec<(String, u64)>,
    /// The instant of the last delivery.
    last_delivery: f64,
    /// How often time has passed.
    pub ticks: u64,
}

#[derive(Debug, Default, Serialize)]
struct NodeSummary {
    state: Json,
    awake: bool,
    halted: bool,
    crashed: bool,
    /// Whether it has crashed and will restart.
    down: bool,
    /// The ports of the neighbours that it suspects.
    suspected: Vec<Port>,
    /// Its latest output of each name.
    outputs: BTreeMap<String, Json>,
    /// Its latest request or indication of each sort, oldest first.
    said: Vec<Json>,
}

fn values<S: Serializer>(map: &BTreeMap<u64, impl Serialize>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(map.values())
}

/// An enum's variant or a struct's first field, and the root of the tree that it is about.
fn sort(word: &Json) -> (Option<&str>, Option<&Json>) {
    let first_key = || word.as_object()?.keys().next().map(String::as_str);
    (word.as_str().or_else(first_key), word.get("root"))
}

impl Opening {
    /// Before any event, with nodes in these `states`.
    pub fn new(states: impl Iterator<Item = Json>) -> Self {
        let nodes = states.map(|state| NodeSummary { state, ..NodeSummary::default() }).collect();
        Self { nodes, in_transit: BTreeMap::new(), sent: Vec::new(), last_delivery: 0.0, ticks: 0 }
    }

    /// Whether each node has crashed.
    pub fn crashes(&self) -> impl Iterator<Item = bool> {
        self.nodes.iter().map(|node| node.crashed)
    }

    /// Moves past `event`.
    pub fn absorb(&mut self, event: Event) {
        let node = &mut self.nodes[event.node];
        let request = match event.kind {
            EventKind::Crash | EventKind::Outage => {
                (node.crashed, node.down) = (true, event.kind == EventKind::Outage);
                return node.suspected.clear();
            }
            EventKind::Tick => return self.ticks += 1,
            EventKind::Drop { message, .. } => return drop(self.in_transit.remove(&message)),
            EventKind::Duplicate { message, .. } => {
                if let Some(((from, sent), copy)) =
                    self.in_transit.get(&message).cloned().zip(event.copy)
                {
                    self.in_transit.insert(copy, (from, Sent { message: copy, ..sent }));
                }
                return;
            }
            EventKind::Deliver { message, .. } => {
                self.in_transit.remove(&message);
                self.last_delivery = event.time.unwrap_or_default();
                if node.crashed {
                    return;
                }
                None
            }
            EventKind::Request { request } => Some(request),
            EventKind::Suspect { port } => {
                node.suspected.push(port);
                None
            }
            EventKind::Restore { port } => {
                node.suspected.retain(|&other| other != port);
                None
            }
            EventKind::Restart => {
                (node.crashed, node.down) = (false, false);
                node.said.clear();
                None
            }
            _ => None,
        };
        (node.awake, node.halted) = (true, event.halted);
        if let Some(state) = event.state {
            node.state = state;
        }
        for word in request.into_iter().chain(event.indications) {
            node.said.retain(|earlier| sort(earlier) != sort(&word));
            node.said.push(word);
        }
        node.outputs.extend(event.outputs.into_iter().map(|(name, value)| (name.into(), value)));
        for sent in event.sends {
            match self.sent.iter_mut().find(|(kind, _)| *kind == sent.kind) {
                Some((_, count)) => *count += 1,
                None => self.sent.push((sent.kind.to_string(), 1)),
            }
            self.in_transit.insert(sent.message, (event.node, sent));
        }
    }
}
