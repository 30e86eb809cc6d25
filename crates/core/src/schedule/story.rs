//! A run, told step by step for people.

use super::Schedule;
use crate::{Action, Envelope, Id, Json, Move, Port, Problem, Result, Status, Stepper};
use serde::Serialize;

/// One step of a story. Nodes are called by id.
#[derive(Clone, Debug, Serialize)]
pub struct Told {
    /// Where it happens.
    pub node: Id,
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
        let mut stepper = Stepper::new(&self.system);
        self.moves.iter().map(|step| self.tell(&mut stepper, step)).collect()
    }

    fn tell(&self, stepper: &mut Stepper, step: &Move) -> Result<Told> {
        let scenario = &self.system.scenario;
        let behind = |port: Port| scenario.network.far_end(step.node, port);
        let named = |(port, envelope): (Port, &Envelope)| {
            format!("{:?} from {}", envelope.body, scenario.ids[behind(port).node as usize])
        };
        let message = step.action.message().map(named).unwrap_or_default();
        let was = stepper.locals()[step.node].status;
        let event = match &step.action {
            Action::Start => "starts".to_owned(),
            Action::Deliver { .. } if was.is_crashed() => format!("is down, and misses {message}"),
            Action::Deliver { .. } => format!("receives {message}"),
            Action::Request { request } => {
                let halted = if was == Status::Halted { "has halted, and " } else { "" };
                format!("{halted}is asked: {}", plain(&self.system.problem.show_request(request)))
            }
            Action::Timer { timer } => format!("times out on {timer}"),
            Action::Drop { .. } => format!("never gets {message}: it is lost"),
            Action::Duplicate { .. } => format!("will get {message} twice"),
            Action::Crash => "crashes".to_owned(),
        };
        let happened = stepper.apply(step, None)?;
        let mut effects: Vec<String> =
            happened.choices.iter().map(|picked| format!("chooses {picked}")).collect();
        let mut sends: Vec<(String, Vec<String>)> = Vec::new();
        for sent in &happened.sends {
            let mut arriving = stepper.arriving(sent.to, behind(sent.port).port);
            let envelope = arriving.rfind(|envelope| envelope.number == Some(sent.message));
            let message = format!("{:?}", envelope.expect("it was just sent").body);
            let to = scenario.ids[sent.to].to_string();
            match sends.last_mut() {
                Some((same, receivers)) if *same == message => receivers.push(to),
                _ => sends.push((message, vec![to])),
            }
        }
        effects.extend(
            sends.iter().map(|(message, to)| format!("sends {message} to {}", to.join(", "))),
        );
        effects
            .extend(happened.indications.iter().map(|json| format!("indicates {}", plain(json))));
        effects.extend((happened.halted && was != Status::Halted).then(|| "halts".to_owned()));
        let state = happened.state.map(|_| format!("{:?}", stepper.locals()[step.node].node));
        Ok(Told { node: scenario.ids[step.node], event, effects, state })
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
