//! The system whose nodes do what a log says.

use super::names::{Names, Numbering};
use super::script::{Cue, Script};
use super::{Log, Step, Trigger, causes};
use jeton_core::network::UNREACHED;
use jeton_core::{Channels, Entry, Id, Initiators, Json, Knows, Needs, Network, Port};
use jeton_core::{Problem, Program, Result, Scenario, System, refuse};
use jeton_foreign::ProblemSpec;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

/// The names of kinds live as long as the process, so a log may not make up too many.
const MAX_KINDS: usize = 1000;

impl Log {
    pub(super) fn system(
        mut self,
        spec: &ProblemSpec,
        params: BTreeMap<String, String>,
    ) -> Result<(System, Script)> {
        if self.steps.is_empty() {
            refuse!("the log is empty");
        }
        if spec.entry.needs.knows.contains(Knows::WEIGHTS) {
            refuse!(
                "a log has no weights, so it cannot be judged as {}; try spanning-tree",
                spec.name
            );
        }
        if spec.is_detection() {
            refuse!("a log does not say when nodes are passive, so termination cannot be judged");
        }
        let (names, numbering) = (&self.parser.names, &self.parser.names.numbering());
        if let Some(&name) = numbering.unnumbered.first()
            && let Some(winner) = params.get("winner").filter(|winner| *winner != "any")
        {
            let name = names.text(name);
            refuse!("winner={winner} compares ids, but {name:?} ends in no number of its own");
        }
        for step in &mut self.steps {
            let calls = step.indications.iter_mut().chain([&mut step.request]);
            calls.for_each(|call| names.number_nodes(call, numbering));
        }
        let starts = self.steps.iter().any(Step::is_own);
        let initiators = if starts { Initiators::Any } else { Initiators::None };
        let needs = Needs { initiators, knows: spec.entry.needs.knows, ..Needs::NOTHING };
        let entry = Entry { name: "a logged program", needs, ..spec.entry };
        let program =
            |script: Script| spec.program(entry, move |_, problem| Ok(script.parts(problem)));
        let blank = program(Script::default());
        let mut ids = Vec::from_iter(BTreeSet::from_iter(numbering.ids.iter().copied()));
        let listing =
            |ids: &[Id]| System::new(&blank, self.scenario(&blank, ids, numbering, &params));
        if let Some(first) = self.needs_first_place(&listing(&ids)?, numbering) {
            ids[..=first].rotate_right(1);
        }
        let blank = listing(&ids)?;
        let causes = causes::of_deliveries(&self.steps, names, numbering)?;
        let mut reader = CueReader::new(&blank, names, numbering);
        for (order, (step, cause)) in self.steps.into_iter().zip(causes).enumerate() {
            reader.add(step, order, cause)?;
        }
        let script = Script { cues: Arc::new(reader.cues), kinds: reader.kinds };
        Ok((System::new(&program(script.clone()), Scenario::clone(&blank.scenario))?, script))
    }

    /// The nodes in the order of `ids`, on the links that were used, unless an application may
    /// name any node or those links do not connect.
    fn scenario(
        &self,
        program: &Program,
        ids: &[Id],
        numbering: &Numbering,
        params: &BTreeMap<String, String>,
    ) -> Scenario {
        let positions: HashMap<Id, u32> = ids.iter().copied().zip(0..).collect();
        let position = |name: usize| positions[&numbering.ids[name]];
        let ends = self.steps.iter().filter(|_| !program.has_application).flat_map(|step| {
            step.sends.iter().map(|sent| (position(step.node), position(sent.to)))
        });
        let links: BTreeSet<_> =
            ends.filter(|(a, b)| a != b).map(|(a, b)| (a.min(b), a.max(b))).collect();
        let mut network = Network::from_links(ids.len(), links.iter().copied());
        if program.has_application || network.eccentricity(0) == UNREACHED {
            network = Network::complete(ids.len());
        }
        if !numbering.unnumbered.is_empty() {
            let mut labels = vec![""; ids.len()];
            for name in 0..numbering.ids.len() {
                labels[position(name) as usize] = self.parser.names.text(name);
            }
            network.labels = Some(labels.into_iter().collect());
        }
        let starters = self.steps.iter().filter(|step| step.is_own());
        let starters: BTreeSet<u32> = starters.map(|step| position(step.node)).collect();
        let mut scenario = Scenario::with(network, ids.to_vec(), starters.into_iter().collect());
        (scenario.channels, scenario.requests, scenario.params) =
            (Channels::Unordered, Some(u32::MAX), params.clone());
        scenario
    }

    /// A problem may give the first node a role, as flow control does its consumer. This finds the
    /// node that opens with a call which only the first may make, unless it is the first already.
    fn needs_first_place(&self, system: &System, numbering: &Numbering) -> Option<usize> {
        let (problem, mut has_called) = (&system.problem, BTreeSet::new());
        let mut calls = self.steps.iter().filter(|step| step.event == Trigger::Request);
        calls.find_map(|step| {
            let id = Some(numbering.ids[step.node]).filter(|&id| has_called.insert(id))?;
            let node = system.scenario.ids.binary_search(&id).ok()?;
            let request = problem.parse_request(&step.request).ok()?;
            let allows = |node| {
                let place = system.place(node);
                problem.allows(&place, &problem.new_record(&place), &request)
            };
            let last = system.scenario.nodes() - 1;
            (allows(0) && !allows(node) && !allows(last)).then_some(node)
        })
    }
}

/// Puts logged steps in the terms of a system.
struct CueReader<'a> {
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
    cues: Vec<Vec<Cue>>,
    kinds: Vec<&'static str>,
}

impl<'a> CueReader<'a> {
    fn new(system: &'a System, names: &'a Names, numbering: &'a Numbering) -> Self {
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
            cues: (0..nodes).map(|_| Vec::new()).collect(),
            kinds: Vec::new(),
        }
    }

    fn add(&mut self, mut step: Step, order: usize, cause: Option<(usize, usize)>) -> Result<()> {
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
            let parsed = problem.parse_indication(&json);
            indications.push(parsed.map_err(|cause| misfit("indication", logged, cause))?);
        }
        let request =
            (step.event == Trigger::Request).then(|| problem.parse_request(&step.request));
        let request =
            request.transpose().map_err(|cause| misfit("request", &step.request, cause))?;
        // A problem may ask that an indication come in the step that receives its cause.
        if !step.is_sequel {
            self.receiving[node] = cause.map(|_| self.cues[node].len());
        } else if let Some(delivery) = self.receiving[node].map(|at| &mut self.cues[node][at]) {
            delivery.indications.append(&mut indications);
            delivery.step.indications.append(&mut step.indications);
        }
        let is_start = step.is_own() && !std::mem::replace(&mut self.has_started[node], true);
        self.cues[node].push(Cue { step, order, cause, is_start, request, sends, indications });
        Ok(())
    }
}
