//! A run, told step by step for people.

use super::Schedule;
use crate::semantics::Event;
use crate::{Action, Id, Json, Knows, Move, Port, Problem, Result, Status, Stepper, Timing};
use serde::Serialize;

/// One step of a story. Nodes are called by id.
#[derive(Clone, Debug, Serialize)]
pub struct Told {
    /// Where it happens.
    pub node: Id,
    /// That node as the story names it, as in `node 3`, or `time` if only time passes.
    #[serde(skip)]
    pub subject: String,
    /// What happens, as in `receives Elect(3) from 2`.
    pub event: String,
    /// What the node then does, as in `sends Elect(3) to 1`.
    pub effects: Vec<String>,
    /// The node's state afterwards, if a handler ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
}

impl Schedule {
    /// Each move in words.
    pub fn story(&self) -> Result<Vec<Told>> {
        let (mut stepper, mut ticks) = (Stepper::new(&self.system), 0);
        let tell = |step: &Move| {
            ticks += u64::from(step.action == Action::Tick);
            let (was, event) =
                (stepper.locals()[step.node].status, self.event(&stepper, step, ticks));
            let happened = stepper.apply(step, None)?;
            let mut effects = self.effects(&stepper, &happened);
            effects.extend((happened.halted && was != Status::Halted).then(|| "halts".to_owned()));
            let state = happened.state.map(|_| format!("{:?}", stepper.locals()[step.node].node));
            let (node, subject) = match &step.action {
                Action::Tick => (step.node, "time".to_owned()),
                Action::Drop { port, message } if message.is_last => {
                    self.subject(self.behind(step.node, *port))
                }
                _ => self.subject(step.node),
            };
            Ok(Told { node: self.system.scenario.ids[node], subject, event, effects, state })
        };
        self.moves.iter().map(tell).collect()
    }

    fn subject(&self, node: usize) -> (usize, String) {
        (node, format!("node {}", self.name(node)))
    }

    /// A node's id. States and messages show ranks if the algorithm knows them, so then both.
    fn name(&self, node: usize) -> String {
        let scenario = &self.system.scenario;
        match scenario.ids[node] {
            id if scenario.knows().contains(Knows::RANK) => format!("{id} (rank {node})"),
            id => id.to_string(),
        }
    }

    fn behind(&self, node: usize, port: Port) -> usize {
        self.system.scenario.network.far_end(node, port).node as usize
    }

    /// What `step` is, in the state of `stepper`, after so many `ticks`.
    fn event(
        &self,
        stepper: &Stepper,
        &Move { node, ref action, .. }: &Move,
        ticks: u64,
    ) -> String {
        let neighbour = |port: &Port| self.name(self.behind(node, *port));
        let message =
            action.message().map(|(port, it)| format!("{:?} from {}", it.body, neighbour(&port)));
        let (message, was) = (message.unwrap_or_default(), stepper.locals()[node].status);
        let in_rounds = self.system.scenario.timing() == Timing::Rounds;
        match action {
            Action::Start => "starts".to_owned(),
            Action::Drop { message, .. } if message.is_last => {
                format!("has crashed, and its {:?} to {} is lost", message.body, self.name(node))
            }
            Action::Deliver { .. } | Action::Drop { .. } if was.is_crashed() => {
                format!("is down, and misses {message}")
            }
            Action::Deliver { .. } => format!("receives {message}"),
            Action::Request { request } => {
                let halted = if was == Status::Halted { "has halted, and " } else { "" };
                format!("{halted}is asked: {}", plain(&self.system.problem.show_request(request)))
            }
            Action::Timer { timer } => format!("times out on {timer}"),
            Action::Drop { .. } => format!("never gets {message}: it is lost"),
            Action::Duplicate { .. } => format!("will get {message} twice"),
            Action::Crash => "crashes".to_owned(),
            Action::Outage => "crashes, and will restart".to_owned(),
            Action::Restart => "restarts".to_owned(),
            Action::Suspect { port } => format!("suspects {}", neighbour(port)),
            Action::Restore { port } => format!("no longer suspects {}", neighbour(port)),
            Action::Init => "gets its first state".to_owned(),
            Action::Round => format!("computes round {}", ticks / 2),
            Action::Tick if !in_rounds => format!("passes: it is now {ticks}"),
            Action::Tick if ticks % 2 == 1 => format!("passes: round {} begins", ticks / 2),
            Action::Tick => format!("passes: the messages of round {} arrive", ticks / 2 - 1),
        }
    }

    /// What was done in the event that has just `happened`.
    fn effects(&self, stepper: &Stepper, happened: &Event) -> Vec<String> {
        let mut sends: Vec<(String, Vec<String>)> = Vec::new();
        for sent in &happened.sends {
            let far = self.system.scenario.network.far_end(happened.node, sent.port);
            let envelope =
                stepper.arriving(sent.to, far.port).rfind(|it| it.number == Some(sent.message));
            let message = format!("{:?}", envelope.expect("it was just sent").body);
            match sends.last_mut() {
                Some((same, receivers)) if *same == message => receivers.push(self.name(sent.to)),
                _ => sends.push((message, vec![self.name(sent.to)])),
            }
        }
        let choices = happened.choices.iter().map(|picked| format!("chooses {picked}"));
        let sends =
            sends.iter().map(|(message, to)| format!("sends {message} to {}", to.join(", ")));
        let indications =
            happened.indications.iter().map(|json| format!("indicates {}", plain(json)));
        let outputs =
            happened.outputs.iter().map(|(name, json)| format!("outputs {name} {}", plain(json)));
        choices.chain(sends).chain(indications).chain(outputs).collect()
    }
}

/// `json` without its quotes and outer braces.
fn plain(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Object(fields) => {
            let field = |(name, value): (&String, &Json)| format!("{name}({})", plain(value));
            fields.iter().map(field).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}
