//! Putting the nodes' steps in one order that causality allows.

use super::script::{Cue, OWN_STEP, Script};
use super::{Log, Step, Trigger};
use jeton_core::network::UNREACHED;
use jeton_core::report::{Conditions, Finish, Report};
use jeton_core::stepper::{Action, Move, Parcel, Stepper};
use jeton_core::trace::{Header, Line, Writer};
use jeton_core::{
    AnyValue, Channels, Entry, Id, Initiators, Interest, Json, Knows, Needs, Network,
};
use jeton_core::{Observation, Problem, Result, Scenario, System, refuse};
use jeton_foreign::Posed;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::{io::Write, sync::Arc};

/// The names of kinds live as long as the process, so a log may not make up too many.
const MAX_KINDS: usize = 1000;

/// A log as one run.
pub struct Merged {
    /// Its nodes and problem.
    pub system: System,
    /// Its judgement.
    pub report: Report,
}

impl Log {
    /// Judges the log as a run of `problem` with these settings, and writes it as a trace.
    ///
    /// Of the orders that causality allows it takes the most dangerous: steps that end something, such
    /// as leaving a critical section, wait until no other can be taken.
    pub fn judge(
        self,
        problem: &str,
        params: BTreeMap<String, String>,
        trace: Option<&mut dyn Write>,
    ) -> Result<Merged> {
        let (system, script) = self.cast(Posed::named(problem)?, params)?;
        let header = Header::new(&system, Conditions::default(), "merged from a program's log");
        let mut writer = trace.map(|output| Writer::new(output, &header)).transpose()?;
        let mut merger = Merger::new(&system, &script);
        while let Some(line) = merger.next()? {
            writer.iter_mut().try_for_each(|writer| writer.write(&line))?;
        }
        let finish = match merger.stepper.finish() {
            Finish::Stopped(_) => Finish::Stopped(
                "the log ends with a message in transit or a call due; nothing in it breaks a property".to_owned(),
            ),
            finish => finish,
        };
        writer.map(|writer| writer.end(finish.clone())).transpose()?;
        let report = Report::new(&system, &merger.stepper.run(finish, header.conditions))?;
        Ok(Merged { system, report })
    }

    /// The system whose nodes act this log out.
    fn cast(self, posed: &Posed, params: BTreeMap<String, String>) -> Result<(System, Script)> {
        if self.steps.is_empty() {
            refuse!("the log is empty");
        }
        if posed.entry.needs.knows.contains(Knows::WEIGHTS) {
            refuse!(
                "a log has no weights, so it cannot be judged as {}; try spanning-tree",
                posed.name
            );
        }
        if posed.is_detection() {
            refuse!("a log does not say when nodes are passive, so termination cannot be judged");
        }
        let ids: Vec<Id> = self.steps.keys().copied().collect();
        let start = |steps: &[Step]| {
            steps.iter().position(|step| matches!(step.event, Trigger::Start | Trigger::Timer))
        };
        let starters = (0..).zip(self.steps.values()).filter(|(_, steps)| start(steps).is_some());
        let starters: Vec<u32> = starters.map(|(node, _)| node).collect();
        let initiators = if starters.is_empty() { Initiators::None } else { Initiators::Any };
        let needs = Needs { initiators, knows: posed.entry.needs.knows, ..Needs::NOTHING };
        let entry = Entry { name: "a logged program", needs, ..posed.entry };
        let program =
            |script: Script| posed.program(entry, move |_, problem| Ok(script.parts(problem)));
        let blank = program(Script::default());
        let mut scenario = Scenario::with(self.network(&ids, blank.has_application), ids, starters);
        (scenario.channels, scenario.requests, scenario.params) =
            (Channels::Unordered, Some(u32::MAX), params);
        let (stage, mut kinds, mut cues) =
            (System::new(&blank, scenario.clone())?, Vec::new(), Vec::new());
        for (node, steps) in self.steps.into_values().enumerate() {
            let start = start(&steps);
            let cue = |(index, step)| cue(&stage, node, step, start == Some(index), &mut kinds);
            cues.push(steps.into_iter().enumerate().map(cue).collect::<Result<_>>()?);
        }
        let script = Script { cues: Arc::new(cues), kinds };
        Ok((System::new(&program(script.clone()), scenario)?, script))
    }

    /// The links that were used, unless an application may name any node or they do not connect.
    fn network(&self, ids: &[Id], has_application: bool) -> Network {
        let position = |id: Id| ids.partition_point(|&other| other < id) as u32;
        let ends = self
            .steps
            .values()
            .flatten()
            .flat_map(|step| step.sends.iter().map(|sent| (step.node, sent.to)));
        let links: BTreeSet<_> =
            ends.map(|(a, b)| (position(a.min(b)), position(a.max(b)))).collect();
        let used = Network::from_links(ids.len(), links.iter().copied());
        if has_application || used.eccentricity(0) == UNREACHED {
            Network::complete(ids.len())
        } else {
            used
        }
    }
}

fn cue(
    stage: &System,
    node: usize,
    step: Step,
    is_start: bool,
    kinds: &mut Vec<&'static str>,
) -> Result<Cue> {
    let (problem, scenario) = (&stage.problem, &stage.scenario);
    let port_to = |id: Id| {
        let port = scenario
            .ids
            .binary_search(&id)
            .ok()
            .and_then(|other| scenario.network.port_to(node, other));
        port.ok_or_else(|| step.blamed(format!("{} exchanged no message with {id}", step.node)))
    };
    let misfit = |what: &str, json: &Json, cause| {
        step.blamed(format!("{json} is no {what} of {}: {cause}", stage.program.problem))
    };
    let mut sends = Vec::new();
    for sent in &step.sends {
        let name = sent.kind.as_deref().unwrap_or("Message");
        let kind = kinds.iter().position(|kind| *kind == name).unwrap_or(kinds.len());
        if kind == MAX_KINDS {
            return Err(step.blamed(format!("a log has at most {MAX_KINDS} kinds of message")));
        } else if kind == kinds.len() {
            kinds.push(name.to_owned().leak());
        }
        sends.push((port_to(sent.to)?, kind as u32));
    }
    let mut indications = Vec::new();
    for logged in &step.indications {
        // A log has no ports, so it calls a parent and children by id.
        let mut json = logged.clone();
        for (_, value) in json
            .as_object_mut()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key == "parent" || *key == "children")
        {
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
        indications.push(
            problem.parse_indication(&json).map_err(|cause| misfit("indication", logged, cause))?,
        );
    }
    let request = (step.event == Trigger::Request).then(|| problem.parse_request(&step.request));
    let request = request.transpose().map_err(|cause| misfit("request", &step.request, cause))?;
    Ok(Cue { step, is_start, request, sends, indications })
}

/// A message's receiver, and its name in the log.
type Address = (usize, String);

struct Merger<'a> {
    system: &'a System,
    cues: &'a [Vec<Cue>],
    stepper: Stepper,
    taken: Vec<usize>,
    in_transit: HashMap<Address, Parcel>,
    named: HashSet<Address>,
    /// Nodes whose next step can be taken: those to hasten, and those to hold back.
    ready: [VecDeque<usize>; 2],
    is_blocked: Vec<bool>,
}

impl<'a> Merger<'a> {
    fn new(system: &'a System, script: &'a Script) -> Self {
        let nodes = system.scenario.nodes();
        let (stepper, in_transit, ready) =
            (Stepper::new(system), HashMap::new(), Default::default());
        let mut merger = Self {
            system,
            cues: &script.cues,
            stepper,
            taken: vec![0; nodes],
            in_transit,
            named: HashSet::new(),
            ready,
            is_blocked: vec![true; nodes],
        };
        (0..nodes).for_each(|node| merger.offer(node));
        merger
    }

    fn upcoming(&self, node: usize) -> Option<&'a Cue> {
        self.cues[node].get(self.taken[node])
    }

    /// Queues the blocked `node` if its next step has all that it needs.
    fn offer(&mut self, node: usize) {
        let Some(cue) = self.upcoming(node).filter(|_| self.is_blocked[node]) else { return };
        if cue.step.event == Trigger::Deliver
            && !self.in_transit.contains_key(&(node, cue.step.message.to_string()))
        {
            return;
        }
        let mut seen = cue
            .request
            .iter()
            .map(Observation::Requested)
            .chain(cue.indications.iter().map(Observation::Indicated));
        let is_held = seen.any(|seen| self.system.problem.interest(seen) == Interest::Ordered);
        self.is_blocked[node] = false;
        self.ready[usize::from(is_held)].push_back(node);
    }

    fn next(&mut self) -> Result<Option<Line>> {
        if self.stepper.violation().is_some() {
            return Ok(None);
        }
        let Some(node) = self.ready.iter_mut().find_map(VecDeque::pop_front) else {
            let Some(Cue { step, .. }) = (0..self.taken.len()).find_map(|node| self.upcoming(node))
            else {
                return Ok(None);
            };
            return Err(step.blamed(format!(
                "no step that can come before this one sends {} to {}; is a node's log missing?",
                step.message, step.node
            )));
        };
        let Cue { step, is_start, request, sends, .. } = &self.cues[node][self.taken[node]];
        if step.event != Trigger::Deliver && !self.stepper.locals()[node].status.is_live() {
            return Err(step.blamed(format!("{} has halted or crashed already", step.node)));
        }
        let action = match (step.event, request) {
            (_, Some(request)) => Action::Request(request.clone()),
            (Trigger::Deliver, _) => Action::Deliver(
                self.in_transit.remove(&(node, step.message.to_string())).expect("it was offered"),
            ),
            (Trigger::Crash, _) => Action::Crash,
            _ if *is_start => Action::Start,
            _ => Action::Timer(OWN_STEP),
        };
        let mut event = self
            .stepper
            .apply(&Move::new(node, action), None)
            .map_err(|cause| step.blamed(cause))?;
        event.state = step.state.clone();
        for ((sent, logged), &(port, kind)) in event.sends.iter_mut().zip(&step.sends).zip(sends) {
            sent.body =
                if logged.body.is_null() { sent.kind.clone().into() } else { logged.body.clone() };
            let port = self.system.scenario.network.far_end(node, port).port;
            let parcel = Parcel { port, message: AnyValue::new(kind), number: Some(sent.message) };
            let address = (sent.to, logged.message.to_string());
            self.in_transit.insert(address.clone(), parcel);
            // A name used twice would make the order of the log ambiguous.
            if !self.named.insert(address) {
                return Err(step.blamed(format!(
                    "another message to {} is called {}",
                    logged.to, logged.message
                )));
            }
            self.offer(sent.to);
        }
        self.taken[node] += 1;
        self.is_blocked[node] = true;
        self.offer(node);
        Ok(Some(Line::Event(event)))
    }
}
