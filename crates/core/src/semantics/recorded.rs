//! An event with all that it did, as a stepper reports it and a trace holds it.

use super::EventKind;
use crate::{AnyValue, Json, Port, problem::show};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// A message as it was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent<B = Json> {
    /// Its number.
    pub message: u64,
    /// The port that it left by.
    pub port: Port,
    /// The node that it goes to.
    pub to: usize,
    /// What it is counted as.
    pub kind: Cow<'static, str>,
    /// Its contents.
    pub body: B,
}

/// One step of a run, with all that it did. It holds the algorithm's own values as `B`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "B: Deserialize<'de>"))]
pub struct Event<B = Json> {
    /// When, in largest delays, if the run is timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// Where.
    pub node: usize,
    /// What.
    #[serde(flatten)]
    pub kind: EventKind,
    /// The number of the copy that a duplication makes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<u64>,
    /// The answers to the handler's choices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<usize>,
    /// What the node sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sends: Vec<Sent<B>>,
    /// What it told its application.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub indications: Vec<Json>,
    /// What it output, each value with its name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<(Cow<'static, str>, B)>,
    /// Whether it has halted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub halted: bool,
    /// Its state afterwards, for people to read. A replay does not compare it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<B>,
}

impl<B> Event<B> {
    /// An event that did nothing.
    pub fn new(time: Option<f64>, node: usize, kind: EventKind) -> Self {
        let (copy, choices, sends, indications, outputs) = Default::default();
        Self {
            time,
            node,
            kind,
            copy,
            choices,
            sends,
            indications,
            outputs,
            halted: false,
            state: None,
        }
    }

    /// The same event with each of its values turned into another form.
    pub(crate) fn map<C>(self, turn: impl Fn(B) -> C) -> Event<C> {
        let sends = self.sends.into_iter().map(|Sent { message, port, to, kind, body }| Sent {
            message,
            port,
            to,
            kind,
            body: turn(body),
        });
        Event {
            sends: sends.collect(),
            outputs: self.outputs.into_iter().map(|(name, value)| (name, turn(value))).collect(),
            state: self.state.map(turn),
            copy: self.copy,
            choices: self.choices,
            indications: self.indications,
            halted: self.halted,
            ..Event::new(self.time, self.node, self.kind)
        }
    }
}

impl Event<AnyValue> {
    /// The same event with its values as JSON.
    pub fn shown(self) -> Event {
        self.map(|value| show(&value))
    }
}
