//! The lines of the protocol: a declaration, then Jeton's questions and the process's answers.

use crate::text::Text;
use jeton_core::{Error, Json, Knows, Place, Port, Result, refuse};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

const PROTOCOL: u32 = 1;

/// A process's first line: what the algorithm says of itself. What it leaves out comes from its problem.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Declaration {
    jeton: u32,
    pub problem: String,
    pub topology: Option<String>,
    pub initiators: Option<String>,
    pub ending: Option<String>,
    #[serde(default)]
    pub knows: Vec<String>,
    #[serde(default)]
    pub fifo: bool,
    #[serde(default)]
    pub finite: bool,
    #[serde(default)]
    pub params: BTreeMap<String, Json>,
    pub idea: Option<String>,
    pub printed: Option<String>,
    /// Whether an empty line returns the process to the state that it had just after loading. It
    /// then answers with an empty line. The Python shim does so by forking.
    #[serde(default)]
    pub resets: bool,
    /// A digest of a Python file's sources, if that was asked for.
    pub fingerprint: Option<String>,
}

impl Declaration {
    pub fn parse(line: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Trouble {
            #[serde(alias = "failed")]
            refused: String,
        }
        if let Ok(Trouble { refused }) = serde_json::from_str(line) {
            return Err(Error(refused));
        }
        let declaration: Self =
            serde_json::from_str(line).map_err(|cause| misread("its declaration", line, &cause))?;
        if declaration.jeton != PROTOCOL {
            refuse!("it speaks version {} of the protocol, not {PROTOCOL}", declaration.jeton);
        }
        Ok(declaration)
    }
}

/// What happens to a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    New,
    Start,
    Receive(Port, Text),
    Request(Text),
    Timer(&'static str),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Event::New | Event::Start => write!(f, "its start"),
            Event::Receive(port, message) => write!(f, "{message:?} on port {port}"),
            Event::Request(request) => write!(f, "the request {request:?}"),
            Event::Timer(name) => write!(f, "its timer {name}"),
        }
    }
}

/// All that a step depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Question {
    pub place: Text,
    /// There is none before [`Event::New`].
    pub state: Option<Text>,
    pub event: Event,
    /// The answers to the handler's first choices.
    pub choices: Vec<usize>,
}

impl Question {
    pub fn new(place: &Text, state: Option<&Text>, event: Event) -> Self {
        Self { place: place.clone(), state: state.cloned(), event, choices: Vec::new() }
    }

    /// Appends its line. The process calls the place `node`, and is told it only if `is_new`.
    /// Tabs, which no [`Text`] holds, let it tell the state and the event apart without parsing.
    pub fn write(&self, node: usize, is_new: bool, line: &mut String) -> fmt::Result {
        write!(line, r#"{{"node":{node},"#)?;
        if is_new {
            line.extend([r#""place":"#, self.place.as_str(), ","]);
        }
        line.push('\t');
        if let Some(state) = &self.state {
            line.extend([r#""state":"#, state.as_str(), ","]);
        }
        line.push('\t');
        if !self.choices.is_empty() {
            write!(line, r#""choices":{},"#, json!(self.choices))?;
        }
        match &self.event {
            Event::New => write!(line, r#""event":"new""#),
            Event::Start => write!(line, r#""event":"start""#),
            Event::Receive(port, message) => {
                write!(line, r#""event":"receive","port":{port},"message":{}"#, message.as_str())
            }
            Event::Request(call) => {
                write!(line, r#""event":"request","request":{}"#, call.as_str())
            }
            Event::Timer(name) => write!(line, r#""event":"timer","timer":{}"#, json!(name)),
        }?;
        line.write_str("}\n")
    }
}

/// All that the node at `place` is allowed to know.
pub(crate) fn describe(place: &Place, knows: Knows) -> Text {
    let typed = |text: &str| match serde_json::from_str(text) {
        Ok(plain @ (Json::Number(_) | Json::Bool(_))) => plain,
        _ => text.into(),
    };
    let params = place.scenario().params.iter();
    let mut known = json!({
        "id": place.id(),
        "degree": place.degree(),
        "initiator": place.is_initiator(),
        "params": params.map(|(name, text)| (name, typed(text))).collect::<Json>(),
    });
    type Fact = fn(&Place) -> Json;
    let facts: [(_, _, Fact); 7] = [
        (Knows::SIZE, "n", |place| place.n().into()),
        (Knows::RANK, "rank", |place| place.rank().into()),
        (Knows::RANK, "ranks", |place| place.ports().map(|p| place.neighbour_rank(p)).collect()),
        (Knows::DIAMETER, "diameter", |place| place.diameter().into()),
        (Knows::NEIGHBOURS, "neighbours", |at| at.ports().map(|p| at.neighbour_id(p)).collect()),
        (Knows::WEIGHTS, "weights", |place| place.ports().map(|p| place.weight(p)).collect()),
        (Knows::DESIGNATED, "designated", |place| place.is_designated().into()),
    ];
    for (_, key, read) in facts.into_iter().filter(|(fact, ..)| knows.contains(*fact)) {
        known[key] = read(place);
    }
    Text::new(&known.to_string())
}

/// One thing that a handler did.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    Send(usize, Text),
    Indicate(Json),
    SetTimer(String, f64),
    CancelTimer(String),
    Halt,
}

/// How a step ends.
#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    /// In this state, having done these things.
    Done(Text, Vec<Effect>),
    /// It must be asked again, with one more choice among so many.
    Choose(usize),
    /// The handler failed, which is a fault of the algorithm.
    Failed(String),
    /// Nothing can be said of such a handler.
    Refused(String),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (state, effects) = match self {
            Outcome::Done(state, effects) => (state, effects),
            Outcome::Choose(count) => return write!(f, "it chooses among {count}"),
            Outcome::Failed(cause) | Outcome::Refused(cause) => {
                return write!(f, "it fails with {}", cause.lines().next().unwrap_or_default());
            }
        };
        f.write_str("it ")?;
        for effect in effects {
            match effect {
                Effect::Send(port, message) => write!(f, "sends {message:?} on port {port}, "),
                Effect::Indicate(indication) => write!(f, "indicates {indication}, "),
                Effect::SetTimer(name, delays) => write!(f, "sets {name} to {delays}, "),
                Effect::CancelTimer(name) => write!(f, "cancels {name}, "),
                Effect::Halt => write!(f, "halts, "),
            }?;
        }
        write!(f, "ends in the state {state:?}")
    }
}

/// The answer to a [`Question`].
#[derive(Debug)]
pub(crate) struct Answer {
    pub outcome: Outcome,
    pub printed: Option<String>,
    /// The length of its line.
    pub bytes: usize,
}

impl Answer {
    pub fn parse(line: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Line {
            #[serde(default, deserialize_with = "even_if_null")]
            state: Option<Text>,
            #[serde(default)]
            effects: Vec<Effect>,
            choose: Option<std::num::NonZeroUsize>,
            failed: Option<String>,
            refused: Option<String>,
            printed: Option<String>,
        }
        fn even_if_null<'de, D: serde::Deserializer<'de>>(
            from: D,
        ) -> Result<Option<Text>, D::Error> {
            Text::deserialize(from).map(Some)
        }
        let Line { state, effects, choose, failed, refused, printed } =
            serde_json::from_str(line).map_err(|cause| misread("its answer", line, &cause))?;
        let outcome = match (state, choose, failed, refused) {
            (Some(state), None, None, None) => Outcome::Done(state, effects),
            (None, Some(count), None, None) => Outcome::Choose(count.get()),
            (None, None, Some(cause), None) => Outcome::Failed(cause),
            (None, None, None, Some(cause)) => Outcome::Refused(cause),
            _ => refuse!("its answer needs exactly one of state, choose, failed and refused"),
        };
        Ok(Self { outcome, printed, bytes: line.len() })
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self.outcome, Outcome::Refused(_))
    }

    pub fn refusal(cause: impl Into<String>) -> Self {
        Self { outcome: Outcome::Refused(cause.into()), printed: None, bytes: 0 }
    }
}

/// The error for a `line` that cannot be read as `what`.
fn misread(what: &str, line: &str, cause: &serde_json::Error) -> Error {
    const QUOTED: usize = 200;
    let start: String = line.trim_end().chars().take(QUOTED).collect();
    let advice = if cause.is_data() { "" } else { "; print to standard error only" };
    Error(format!("{what} cannot be read ({cause}{advice}): {start}"))
}
