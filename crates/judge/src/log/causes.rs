//! What each step of a log depends on: the send of its message, and the calls that it tells of.

use super::names::{Names, Numbering};
use super::script::Cue;
use super::{Step, Trigger};
use jeton_core::{Id, Observation, Problem, Result, System};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

/// For each of `steps` that is a delivery, the step that sent its message and which send that was.
pub(super) fn of_deliveries(
    steps: &[Step],
    names: &Names,
    numbering: &Numbering,
) -> Result<Vec<Option<(usize, usize)>>> {
    // By receiver and name, the only sender if there is just one; and with the sender, the send.
    let mut senders: HashMap<(Id, &str), Option<Id>> = HashMap::new();
    let mut sends = HashMap::new();
    for (order, step) in steps.iter().enumerate() {
        let from = numbering.ids[step.node];
        for (index, sent) in step.sends.iter().enumerate() {
            let (to, message) = (numbering.ids[sent.to], &*sent.message);
            if to == from {
                return Err(step.blamed("a node's message to itself is no message; log a timer"));
            } else if sends.insert((from, to, message), (order, index)).is_some() {
                let [from, to] = [step.node, sent.to].map(|name| names.text(name));
                return Err(step.blamed(format!("{from} has already sent {message} to {to}")));
            }
            senders.entry((to, message)).and_modify(|only| *only = None).or_insert(Some(from));
        }
    }
    let mut delivered = HashSet::new();
    let mut cause = |step: &Step| {
        let (to, name, message) = (numbering.ids[step.node], names.text(step.node), &*step.message);
        let only = senders.get(&(to, message));
        if only == Some(&None) && step.from.is_null() {
            return Err(format!("several nodes send {message} to {name}; say which with \"from\""));
        }
        let from = only.and_then(|only| only.or_else(|| names.id_of(&step.from, numbering)));
        let sender = if only.is_some() { format!(" of {}", step.from) } else { String::new() };
        match from.and_then(|from| sends.get(&(from, to, message))) {
            None => Err(format!("no step{sender} sends {message} to {name}; is a log missing?")),
            Some(&send) if delivered.insert(send) => Ok(send),
            Some(_) => Err(format!(
                "{message} is delivered to {name} twice; log a message that is sent again under a new name"
            )),
        }
    };
    let checked = |step: &Step| {
        let cause = (step.event == Trigger::Deliver).then(|| cause(step));
        cause.transpose().map_err(|fault| step.blamed(fault))
    };
    steps.iter().map(checked).collect()
}

/// Refuses a `run`, given in causal order, in which a node tells of an [item](Problem::item) whose
/// call did not happen before. Other orders of the same log would have it tell of the future.
///
/// It keeps vector clocks that count only the calls that offer an item.
pub(super) fn check_items(system: &System, run: &[(usize, &Cue)]) -> Result<()> {
    let item = |node, seen| system.problem.item(&system.place(node), seen);
    let offered = |node, cue| item(node, Observation::Requested(Option::as_ref(cue)?));
    // The nodes that offer items, each with its place in a clock; and each item's first call.
    let (mut origins, mut calls) = (HashMap::new(), HashMap::new());
    for &(node, cue) in run {
        if let Some(item) = offered(node, &cue.request) {
            let new = (origins.len(), 0u32);
            let (slot, count) = origins.entry(node).or_insert(new);
            *count += 1;
            if let Some((_, _, first)) = calls.insert(item, (*slot, *count, &cue.step)) {
                let ((file, line), request) = (&first.source, &cue.step.request);
                return Err(cue.step.blamed(format!(
                    "{request} repeats the call at {file}, line {line}; give each call a value of its own"
                )));
            }
        }
    }
    let mut clocks = Clocks::new(system.scenario.nodes(), origins.len());
    for &(node, cue) in run.iter().filter(|_| !calls.is_empty()) {
        let clock = clocks.follow(node, cue, offered(node, &cue.request).map(|_| origins[&node].0));
        // What the problem reads in a message comes before what is logged.
        for (indication, logged) in
            cue.indications.iter().rev().zip(cue.step.indications.iter().rev())
        {
            let call = item(node, Observation::Indicated(indication)).and_then(|it| calls.get(&it));
            if let Some((_, _, call)) = call.filter(|&&(slot, count, _)| clock[slot] < count) {
                let (file, line) = &call.source;
                return Err(cue.step.blamed(format!(
                    "no chain of messages brings {logged} here from its call at {file}, line {line}"
                )));
            }
        }
    }
    Ok(())
}

/// Vector clocks that count only some steps of some nodes, each of which has a slot.
pub(super) struct Clocks {
    of_nodes: Vec<Rc<Vec<u32>>>,
    /// By line and send.
    in_transit: HashMap<(usize, usize), Rc<Vec<u32>>>,
}

impl Clocks {
    pub fn new(nodes: usize, slots: usize) -> Self {
        let zero = Rc::new(vec![0; slots]);
        Self { of_nodes: vec![zero; nodes], in_transit: HashMap::new() }
    }

    /// The clock after the next step of a causal order, which may be `counted` in a slot.
    pub fn follow(&mut self, node: usize, cue: &Cue, counted: Option<usize>) -> &Rc<Vec<u32>> {
        let clock = &mut self.of_nodes[node];
        if let Some(sent) = cue.cause.and_then(|cause| self.in_transit.remove(&cause)) {
            let pairs = Rc::make_mut(clock).iter_mut().zip(sent.iter());
            pairs.for_each(|(known, &learnt)| *known = learnt.max(*known));
        }
        if let Some(slot) = counted {
            Rc::make_mut(clock)[slot] += 1;
        }
        self.in_transit.extend((0..cue.sends.len()).map(|send| ((cue.order, send), clock.clone())));
        clock
    }
}
