//! Putting the nodes' steps in one order that causality allows, and judging that run.

use super::script::{Cue, OWN_STEP, Script};
use super::{Log, Trigger, causes, decisions, register, token, urgency};
use jeton_algorithms::log::ReplicatedLog;
use jeton_core::report::{Conditions, Finish, Report};
use jeton_core::schedule::merge::{CausalMerge, Turn};
use jeton_core::trace::{Event, Header, Line, Writer};
use jeton_core::{Action, EventKind, Move, Stepper};
use jeton_core::{Port, Problem, Result, System};
use jeton_foreign::ProblemSpec;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;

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
    /// as leaving a critical section, wait until no other can be taken. But no message can tell of
    /// a crash, so a crash gets the benefit of the doubt, and comes as early as it can.
    pub fn judge(
        self,
        problem: &str,
        params: BTreeMap<String, String>,
        trace: Option<&mut dyn Write>,
    ) -> Result<Merged> {
        let (system, script) = self.system(ProblemSpec::named(problem)?, params)?;
        let mut run = merged(&system, &script)?;
        decisions::expose(&system, &mut run);
        causes::check_items(&system, &run)?;
        register::expose(&system, &mut run)?;
        let header = Header::new(&system, Conditions::default(), "merged from a program's log");
        let mut writer = trace.map(|output| Writer::new(output, &header)).transpose()?;
        let mut stepper = Stepper::new(&system);
        // For each step, the port that each of its messages arrives on and its number in the trace.
        let mut sent: Vec<Vec<(Port, u64)>> = vec![Vec::new(); run.len()];
        for &(node, cue) in &run {
            if stepper.violation().is_some() {
                break;
            }
            let arrival = cue.cause.map(|(step, send)| sent[step][send]);
            let is_last = cue.index + 1 == script.cues[node].len();
            let event = repeat(&mut stepper, (node, cue, is_last), arrival);
            let event = event.map_err(|cause| cue.step.blamed(cause))?;
            let far = |port| system.scenario.network.far_end(node, port).port;
            sent[cue.order] = event.sends.iter().map(|it| (far(it.port), it.message)).collect();
            if let Some(writer) = &mut writer {
                writer.write(&Line::Event(as_logged(event, cue, arrival)))?;
            }
        }
        let mut may_yet_arrive = false;
        for (node, port, message, is_certain) in lost_in_crashes(&system, &run, &sent) {
            if stepper.violation().is_none() {
                let oldest = stepper.arriving(node, port).next().expect("it never arrived").clone();
                let drop = Move::new(node, Action::Drop { port, message: oldest });
                let event = Event {
                    kind: EventKind::Drop { port, message },
                    ..stepper.advance(&drop, None)?
                };
                writer
                    .iter_mut()
                    .try_for_each(|writer| writer.write(&Line::Event(event.clone())))?;
                may_yet_arrive |= !is_certain;
            }
        }
        let cut_short = || {
            let reason = "the log ends with a message in transit or a call due; nothing in it breaks a property";
            Finish::Stopped(reason.to_owned())
        };
        // Heartbeats never end, so the next one might have brought every node up to date.
        let may_catch_up = problem == ReplicatedLog::NAME && !stepper.is_served();
        let finish = match stepper.finish() {
            Finish::Completed(_) if may_catch_up => Finish::Stopped(
                "the log ends before every node has caught up; nothing in it breaks a property"
                    .to_owned(),
            ),
            Finish::Stopped(_) => cut_short(),
            Finish::Completed(debts) if may_yet_arrive && !debts.is_empty() => cut_short(),
            finish => finish,
        };
        let finish = match (finish, token::overdue(&system, &run)) {
            (Finish::Completed(debts), Some(reason)) if debts.is_empty() => Finish::Stopped(reason),
            (finish, _) => finish,
        };
        writer.map(|writer| writer.end(finish.clone())).transpose()?;
        let report = Report::new(&system, &stepper.run(finish, header.conditions))?;
        Ok(Merged { system, report })
    }
}

/// Every step with its node, in the order to judge.
fn merged<'a>(system: &System, script: &'a Script) -> Result<Vec<(usize, &'a Cue)>> {
    let mut merge = CausalMerge::new(script.cues.len());
    // For each step, its node and how many steps of that node end with it.
    let mut places = vec![(0, 0); script.cues.iter().map(Vec::len).sum()];
    for (node, cues) in script.cues.iter().enumerate() {
        for (cue, count) in cues.iter().zip(1..) {
            places[cue.order] = (node, count);
            merge.push(node, cue);
        }
    }
    let before_crashes = before_crashes(script, &places);
    let priorities = urgency::of_steps(system, script);
    let turn = |node: usize, cue: &&Cue, taken: &[u64]| {
        let key = (priorities[node][cue.index], cue.index >= before_crashes[node], cue.order);
        Turn::after(cue.cause.map(|(step, _)| places[step]), taken, key)
    };
    let run = std::iter::from_fn(|| merge.pop(None, turn)).collect();
    match merge.waiting().min_by_key(|cue| cue.order) {
        None => Ok(run),
        Some(Cue { step, .. }) => Err(step.blamed(format!(
            "no step that can come before this one sends {}; are each node's lines in order?",
            step.message
        ))),
    }
}

/// For each node, how many of its steps happened before some crash, or are one.
fn before_crashes(script: &Script, places: &[(usize, u64)]) -> Vec<usize> {
    let crashes = script.cues.iter().flatten().filter(|cue| cue.step.event == Trigger::Crash);
    let mut wanted: Vec<_> = crashes.map(|cue| places[cue.order]).collect();
    let mut counts = vec![0; script.cues.len()];
    while let Some((node, count)) = wanted.pop() {
        let new = script.cues[node].get(counts[node]..count as usize).unwrap_or_default();
        wanted.extend(new.iter().filter_map(|cue| Some(places[cue.cause?.0])));
        counts[node] += new.len();
    }
    counts
}

fn repeat(
    stepper: &mut Stepper,
    (node, cue, is_last): (usize, &Cue, bool),
    arrival: Option<(Port, u64)>,
) -> Result<Event> {
    let action = match (arrival, &cue.request) {
        // A script does not read its messages, so the link's oldest stands for the one logged.
        // That saves searching a long queue.
        (Some((port, _)), _) => {
            let message = stepper.arriving(node, port).next().expect("its send came first").clone();
            Action::Deliver { port, message }
        }
        _ if cue.step.event == Trigger::Crash && is_last => Action::Crash,
        _ if cue.step.event == Trigger::Crash => Action::Outage,
        _ if cue.step.event == Trigger::Restart => Action::Restart,
        _ if !stepper.locals()[node].status.is_live() => {
            jeton_core::refuse!("this node has halted already")
        }
        (_, Some(request)) => Action::Request { request: request.clone() },
        _ if cue.is_start => Action::Start,
        _ => Action::Timer { timer: OWN_STEP },
    };
    stepper.advance(&Move { node, action, choices: vec![cue.index] }, None)
}

/// The messages of `run` that never arrive, and that a crash may have lost: each with its receiver,
/// its port there, its number, and whether its sender crashed. If only its receiver was down for a
/// while, it may also be still on its way.
fn lost_in_crashes(
    system: &System,
    run: &[(usize, &Cue)],
    sent: &[Vec<(Port, u64)>],
) -> Vec<(usize, Port, u64, bool)> {
    let delivered: HashSet<_> = run.iter().filter_map(|(_, cue)| cue.cause).collect();
    let last = |event| -> HashMap<usize, usize> {
        let steps = run.iter().filter(|(_, cue)| cue.step.event == event);
        steps.map(|(node, cue)| (*node, cue.index)).collect()
    };
    let (crashes, restarts, mut lost) = (last(Trigger::Crash), last(Trigger::Restart), Vec::new());
    for &(node, cue) in run {
        let is_orphaned = crashes.get(&node).is_some_and(|&crash| crash > cue.index);
        for (send, &(port, number)) in sent[cue.order].iter().enumerate() {
            let to = system.scenario.network.far_end(node, cue.sends[send].0).node as usize;
            if !delivered.contains(&(cue.order, send))
                && (is_orphaned || restarts.contains_key(&to))
            {
                lost.push((to, port, number, is_orphaned));
            }
        }
    }
    lost
}

/// `event` with the state, the bodies and the message delivered that the log gives.
fn as_logged(mut event: Event, Cue { step, .. }: &Cue, arrival: Option<(Port, u64)>) -> Event {
    (event.state, event.choices) = (step.state.clone(), Vec::new());
    if let Some((port, message)) = arrival {
        event.kind = EventKind::Deliver { port, message };
    }
    for (sent, logged) in event.sends.iter_mut().zip(&step.sends) {
        sent.body =
            if logged.body.is_null() { sent.kind.clone().into() } else { logged.body.clone() };
    }
    event
}
