//! Putting the nodes' steps in one order that causality allows, and judging that run.

use super::script::{Cue, OWN_STEP, Script};
use super::{Log, Trigger, causes};
use jeton_core::report::{Conditions, Finish, Report};
use jeton_core::schedule::merge::{CausalMerge, Turn};
use jeton_core::trace::{Event, Header, Line, Writer};
use jeton_core::{Action, EventKind, Move, Stepper};
use jeton_core::{Interest, Observation, Port, Problem, Result, System};
use jeton_foreign::ProblemSpec;
use std::{collections::BTreeMap, io::Write};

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
        let (system, script) = self.system(ProblemSpec::named(problem)?, params)?;
        let run = merged(&system, &script)?;
        causes::check_items(&system, &run)?;
        let header = Header::new(&system, Conditions::default(), "merged from a program's log");
        let mut writer = trace.map(|output| Writer::new(output, &header)).transpose()?;
        let mut stepper = Stepper::new(&system);
        // For each step, the port that each of its messages arrives on and its number in the trace.
        let mut sent: Vec<Vec<(Port, u64)>> = vec![Vec::new(); run.len()];
        for (node, cue) in run {
            if stepper.violation().is_some() {
                break;
            }
            let arrival = cue.cause.map(|(step, send)| sent[step][send]);
            let event = repeat(&mut stepper, node, cue, arrival).map_err(|e| cue.step.blamed(e))?;
            let far = |port| system.scenario.network.far_end(node, port).port;
            sent[cue.order] = event.sends.iter().map(|it| (far(it.port), it.message)).collect();
            if let Some(writer) = &mut writer {
                writer.write(&Line::Event(as_logged(event, cue, arrival)))?;
            }
        }
        let finish = match stepper.finish() {
            Finish::Stopped(_) => Finish::Stopped(
                "the log ends with a message in transit or a call due; nothing in it breaks a property".to_owned(),
            ),
            finish => finish,
        };
        writer.map(|writer| writer.end(finish.clone())).transpose()?;
        let report = Report::new(&system, &stepper.run(finish, header.conditions))?;
        Ok(Merged { system, report })
    }
}

/// Which of two steps goes first when causality leaves it open. After this the order of the lines
/// decides, and never a node's name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    DeadFromTheStart,
    Hastened,
    HeldBack,
    Crash,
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
    let turn = |node: usize, cue: &&Cue, taken: &[u64]| {
        let requests = cue.request.iter().map(Observation::Requested);
        let mut seen = requests.chain(cue.indications.iter().map(Observation::Indicated));
        let urgency = match cue.step.event {
            Trigger::Crash if taken[node] == 0 => Urgency::DeadFromTheStart,
            Trigger::Crash => Urgency::Crash,
            _ if seen.any(|it| system.problem.interest(it) == Interest::Ordered) => {
                Urgency::HeldBack
            }
            _ => Urgency::Hastened,
        };
        Turn::after(cue.cause.map(|(step, _)| places[step]), taken, (urgency, cue.order))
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

fn repeat(
    stepper: &mut Stepper,
    node: usize,
    cue: &Cue,
    arrival: Option<(Port, u64)>,
) -> Result<Event> {
    let action = match (arrival, &cue.request) {
        // A script does not read its messages, so the link's oldest stands for the one logged.
        // That saves searching a long queue.
        (Some((port, _)), _) => {
            let message = stepper.arriving(node, port).next().expect("its send came first").clone();
            Action::Deliver { port, message }
        }
        _ if !stepper.locals()[node].status.is_live() => {
            jeton_core::refuse!("this node has halted or crashed already")
        }
        (_, Some(request)) => Action::Request { request: request.clone() },
        _ if cue.step.event == Trigger::Crash => Action::Crash,
        _ if cue.is_start => Action::Start,
        _ => Action::Timer { timer: OWN_STEP },
    };
    stepper.advance(&Move::new(node, action), None)
}

/// `event` with the state, the bodies and the message delivered that the log gives.
fn as_logged(mut event: Event, Cue { step, .. }: &Cue, arrival: Option<(Port, u64)>) -> Event {
    event.state = step.state.clone();
    if let Some((port, message)) = arrival {
        event.kind = EventKind::Deliver { port, message };
    }
    for (sent, logged) in event.sends.iter_mut().zip(&step.sends) {
        sent.body =
            if logged.body.is_null() { sent.kind.clone().into() } else { logged.body.clone() };
    }
    event
}
