//! Putting logged steps in the terms of a system.

use super::names::{Names, Numbering};
use super::script::Cue;
use super::{Step, Trigger, snapshot};
use jeton_algorithms::{flow::FlowControl, snapshot::Snapshot};
use jeton_core::{AnyValue, Id, Json, Passage, Port, Problem, Result, System};
use std::collections::HashMap;

/// The names of kinds live as long as the process, so a log may not make up too many.
const MAX_KINDS: usize = 1000;

pub(super) struct CueReader<'a> {
    system: &'a System,
    names: &'a Names,
    numbering: &'a Numbering,
    positions: HashMap<Id, usize>,
    /// By the positions of a link's ends, since a hub has too many ports to search. A complete
    /// network computes its own.
    ports: HashMap<(usize, usize), Port>,
    has_started: Vec<bool>,
    /// For each node, the index of its last step if that is a delivery, sequels apart.
    receiving: Vec<Option<usize>>,
    /// For each node, the index of the step that a send on a line of its own belongs to.
    sending: Vec<Option<usize>>,
    /// For each line, where its sends have gone: the node, its step, and the place of the first.
    homes: Vec<(usize, usize, usize)>,
    pub cues: Vec<Vec<Cue>>,
    pub kinds: Vec<&'static str>,
}

impl<'a> CueReader<'a> {
    pub fn new(system: &'a System, names: &'a Names, numbering: &'a Numbering) -> Self {
        let (network, nodes) = (&system.scenario.network, system.scenario.nodes());
        let links = (!network.is_implicit()).then(|| network.all_links()).into_iter().flatten();
        let ends = links.flat_map(|(a, b)| [(a, b), (b, a)]);
        Self {
            system,
            names,
            numbering,
            positions: system.scenario.ids.iter().copied().zip(0..).collect(),
            ports: ends.map(|(a, b)| ((a.node as usize, b.node as usize), a.port)).collect(),
            has_started: vec![false; nodes],
            receiving: vec![None; nodes],
            sending: vec![None; nodes],
            homes: Vec::new(),
            cues: (0..nodes).map(|_| Vec::new()).collect(),
            kinds: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        mut step: Step,
        order: usize,
        cause: Option<(usize, usize)>,
    ) -> Result<()> {
        let System { problem, program, scenario, .. } = self.system;
        let node = self.positions[&self.numbering.ids[step.node]];
        let port_to = |id: Id| {
            let other = self.positions.get(&id).filter(|&&other| other != node);
            let port = other.and_then(|&other| {
                let listed = self.ports.get(&(node, other)).copied();
                listed.or_else(|| scenario.network.port_to(node, other))
            });
            let name = self.names.text(step.node);
            port.ok_or_else(|| step.blamed(format!("{name} exchanged no message with {id}")))
        };
        let misfit = |what: &str, json: &Json, cause| {
            step.blamed(format!("{json} is no {what} of {}: {cause}", program.problem))
        };
        let mut sends = Vec::new();
        for sent in &step.sends {
            let (name, kinds) = (sent.kind.as_deref().unwrap_or("Message"), &mut self.kinds);
            let kind = kinds.iter().position(|kind| *kind == name).unwrap_or(kinds.len());
            if kind == MAX_KINDS {
                return Err(step.blamed(format!("a log has at most {MAX_KINDS} kinds of message")));
            } else if kind == kinds.len() {
                kinds.push(name.to_owned().leak());
            }
            sends.push((port_to(self.numbering.ids[sent.to])?, kind as u32));
        }
        let mut indications = Vec::new();
        for logged in &step.indications {
            // A log has no ports, so it calls a parent and children by id.
            let mut json = logged.clone();
            let fields = json.as_object_mut().into_iter().flatten();
            for (_, value) in fields.filter(|(key, _)| *key == "parent" || *key == "children") {
                let named = match value {
                    Json::Array(children) => &mut children[..],
                    parent => std::slice::from_mut(parent),
                };
                for neighbour in named {
                    if let Some(id) = neighbour.as_i64() {
                        *neighbour = port_to(id)?.index().into();
                    }
                }
            }
            if let Some(link) = json.get_mut("Link").and_then(Json::as_object_mut) {
                let from = link.remove("from").and_then(|from| from.as_i64());
                let from =
                    from.ok_or_else(|| step.blamed("a Link names its sender in \"from\""))?;
                link.insert("port".to_owned(), port_to(from)?.index().into());
            }
            let parsed = problem.parse_indication(&json);
            indications.push(parsed.map_err(|cause| misfit("indication", logged, cause))?);
        }
        let request =
            (step.event == Trigger::Request).then(|| problem.parse_request(&step.request));
        let request =
            request.transpose().map_err(|cause| misfit("request", &step.request, cause))?;
        let (cues, index) = (&mut self.cues[node], self.sending[node]);
        let mut home = (node, cues.len(), 0);
        // A problem may ask that an indication come in the step that receives its cause, or count
        // the messages between steps. A snapshot's lines stay apart, since the cut may part them.
        if !step.is_sequel || program.problem == Snapshot::NAME {
            self.receiving[node] = cause.map(|_| cues.len());
            self.sending[node] = Some(cues.len());
        } else {
            if let Some(delivery) = self.receiving[node].map(|at| &mut cues[at]) {
                delivery.indications.append(&mut indications);
                delivery.step.indications.append(&mut step.indications);
            }
            if let Some(index) = index.filter(|_| indications.is_empty()) {
                home = (node, index, cues[index].sends.len());
                cues[index].sends.append(&mut sends);
                cues[index].step.sends.append(&mut step.sends);
            } else {
                self.sending[node] = Some(cues.len());
            }
        }
        self.homes.push(home);
        let is_start = step.is_own() && !std::mem::replace(&mut self.has_started[node], true);
        self.has_started[node] |= step.event == Trigger::Crash;
        let index = cues.len();
        cues.push(Cue { step, order, index, cause, is_start, request, sends, indications });
        Ok(())
    }

    /// Once all steps are added, points each delivery to the step that now holds its send.
    pub fn link_deliveries(&mut self) {
        for node in 0..self.cues.len() {
            let place = &self.system.place(node);
            for index in 0..self.cues[node].len() {
                let (mut receipt, mut told) = (None, Vec::new());
                if let Some((line, send)) = self.cues[node][index].cause {
                    let (sender, at, first) = self.homes[line];
                    let (source, send) = (&self.cues[sender][at], first + send);
                    let arrival =
                        self.system.scenario.network.far_end(sender, source.sends[send].0);
                    let logged = &source.step.sends[send];
                    receipt =
                        (logged.kind.as_deref() != Some(snapshot::MARKER)).then_some(arrival.port);
                    if self.system.program.problem == FlowControl::NAME {
                        let read =
                            FlowControl::read_message(place, Passage::Received, &logged.body);
                        told.extend(read.into_iter().map(AnyValue::new));
                    }
                    self.cues[node][index].cause = Some((source.order, send));
                }
                self.cues[node][index].indications.splice(..0, told);
                if self.system.program.problem == Snapshot::NAME {
                    snapshot::add_computation(&mut self.cues[node][index], place, receipt);
                }
            }
        }
    }
}
