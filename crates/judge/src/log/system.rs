//! The system whose nodes do what a log says.

use super::cues::CueReader;
use super::names::{Name, Numbering};
use super::script::Script;
use super::{Log, Step, Trigger, causes, snapshot};
use jeton_algorithms::{log::ReplicatedLog, snapshot::Snapshot, termination::Termination};
use jeton_core::network::UNREACHED;
use jeton_core::{Channels, Ending, Entry, Id, Initiators, Knows, Needs, Network};
use jeton_core::{Problem, Program, Result, Scenario, System, refuse};
use jeton_foreign::ProblemSpec;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

impl Log {
    pub(super) fn system(
        mut self,
        spec: &ProblemSpec,
        mut params: BTreeMap<String, String>,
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
        if spec.name == Termination::NAME {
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
        let mut ending = spec.entry.ending;
        if spec.name == ReplicatedLog::NAME {
            // Heartbeats never end, so a log is whole once every node has caught up.
            let told = self.steps.iter().flat_map(|step| &step.indications);
            let last = told.filter_map(|it| it.pointer("/Commit/index")?.as_u64()).max();
            params.entry("entries".to_owned()).or_insert(last.unwrap_or(1).to_string());
            ending = Ending::Forever;
        }
        let starts = !self.starters().is_empty();
        let initiators = if starts { Initiators::Any } else { Initiators::None };
        let needs = Needs { initiators, knows: spec.entry.needs.knows, ..Needs::NOTHING };
        let entry = Entry { name: "a logged program", needs, ending, ..spec.entry };
        let is_snapshot = spec.name == Snapshot::NAME;
        let program = |script: Script| {
            spec.program(entry, move |scenario, usual| {
                Ok(script.parts(if is_snapshot {
                    snapshot::problem(scenario, &script)
                } else {
                    usual
                }))
            })
        };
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
        reader.link_deliveries();
        let script = Script { cues: Arc::new(reader.cues), kinds: reader.kinds };
        Ok((System::new(&program(script.clone()), Scenario::clone(&blank.scenario))?, script))
    }

    /// The nodes that take a step by themselves before any crash.
    fn starters(&self) -> BTreeSet<Name> {
        let mut crashed = BTreeSet::new();
        let starts = |step: &&Step| {
            crashed.extend((step.event == Trigger::Crash).then_some(step.node));
            step.is_own() && !crashed.contains(&step.node)
        };
        self.steps.iter().filter(starts).map(|step| step.node).collect()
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
        let starters = self.starters().into_iter().map(position).collect();
        let mut scenario = Scenario::with(network, ids.to_vec(), starters);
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
