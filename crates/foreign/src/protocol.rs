//! The lines of the protocol: a declaration, then Jeton's questions and the process's answers.

use crate::edits::{self, Edit, Sent};
use crate::text::Text;
use jeton_core::temporal::{Form, Truth};
use jeton_core::{Error, Json, Knows, Place, Port, Result, Scenario, refuse};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

const PROTOCOL: u32 = 1;

/// A process's first line: what the algorithm says of itself. What it leaves out comes from its problem.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Declaration {
    jeton: u32,
    pub problem: Option<String>,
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
    /// If it is given, even empty, the process is told of restarts.
    pub durable: Option<Vec<String>>,
    pub timing: Option<String>,
    pub period: Option<i64>,
    pub detector: Option<String>,
    #[serde(default)]
    pub tolerates_crashes: bool,
    #[serde(default)]
    pub properties: Vec<StatedProperty>,
    #[serde(default)]
    pub requests: Vec<StatedRequest>,
    /// Outputs that it may make.
    #[serde(default)]
    pub outputs: Vec<String>,
    pub idea: Option<String>,
    pub printed: Option<String>,
    /// Whether an empty line returns the process to the state that it had just after loading. It
    /// then answers with an empty line. The Python shim does so by forking.
    #[serde(default)]
    pub resets: bool,
    /// A digest of a Python file's sources, if that was asked for.
    pub fingerprint: Option<String>,
    /// The files that the digest covers.
    #[serde(default)]
    pub sources: Vec<std::path::PathBuf>,
    /// Whether it is known to hold a cache or an iterator, which earns it a longer audit.
    #[serde(default)]
    pub remembers: bool,
}

/// A property that the process judges.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StatedProperty {
    pub name: String,
    pub form: Form,
    #[serde(default)]
    pub statement: String,
    /// Where its file has it.
    pub line: Option<u32>,
}

/// A request that the process may offer on behalf of a node's application.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StatedRequest {
    pub name: String,
    /// The output that the application then waits for.
    pub answer: Option<String>,
    #[serde(default)]
    pub due: bool,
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

/// What happens to a node, or what is asked about the world.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Event {
    New,
    Start,
    Receive(Port, Text),
    Request(Text),
    Timer(&'static str),
    /// Its number, and the list of ports and messages.
    Round(u64, Text),
    Recover,
    Suspect(Port),
    Restore(Port),
    /// Whether the property of this name is true, given some facts as the state.
    Property(&'static str),
    /// What an application may ask, given its own state.
    Requests,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Event::New | Event::Start => write!(f, "its start"),
            Event::Receive(port, message) => write!(f, "{message:?} on port {port}"),
            Event::Request(request) => write!(f, "the request {request:?}"),
            Event::Timer(name) => write!(f, "its timer {name}"),
            Event::Round(number, inbox) => write!(f, "round {number} with the inbox {inbox:?}"),
            Event::Recover => write!(f, "its restart"),
            Event::Suspect(port) => write!(f, "suspecting the node on port {port}"),
            Event::Restore(port) => write!(f, "restoring the node on port {port}"),
            Event::Property(name) => write!(f, "the property {name}"),
            Event::Requests => write!(f, "the choice of requests"),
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
    pub fn write(&self, node: usize, is_new: bool, sent: Sent, line: &mut String) -> fmt::Result {
        write!(line, r#"{{"node":{node},"#)?;
        if is_new {
            line.extend([r#""place":"#, self.place.as_str(), ","]);
        }
        line.push('\t');
        match (&self.state, sent) {
            (None, _) => {}
            (Some(state), Sent::Whole) => line.extend([r#""state":"#, state.as_str(), ","]),
            (Some(state), Sent::ToKeep) => line.extend([r#""keep":"#, state.as_str(), ","]),
            (Some(_), Sent::AsEdits(edits)) => line.extend([
                r#""edits":"#,
                &serde_json::to_string(&edits).expect("it is plain"),
                ",",
            ]),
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
            Event::Round(number, inbox) => {
                write!(line, r#""event":"round","number":{number},"inbox":{}"#, inbox.as_str())
            }
            Event::Recover => write!(line, r#""event":"recover""#),
            Event::Suspect(port) => write!(line, r#""event":"suspect","port":{port}"#),
            Event::Restore(port) => write!(line, r#""event":"restore","port":{port}"#),
            Event::Property(name) => {
                write!(line, r#""event":"property","property":{}"#, json!(name))
            }
            Event::Requests => write!(line, r#""event":"requests""#),
        }?;
        line.write_str("}\n")
    }
}

/// The settings of `scenario`, with numbers and truth values as such.
pub(crate) fn params(scenario: &Scenario) -> Json {
    let typed = |text: &str| match serde_json::from_str(text) {
        Ok(plain @ (Json::Number(_) | Json::Bool(_))) => plain,
        _ => text.into(),
    };
    scenario.params.iter().map(|(name, text)| (name, typed(text))).collect()
}

/// All that the node at `place` is allowed to know.
pub(crate) fn describe(place: &Place, knows: Knows) -> Text {
    let mut known = json!({
        "id": place.id(),
        "degree": place.degree(),
        "initiator": place.is_initiator(),
        "params": params(place.scenario()),
    });
    type Read = fn(&Place) -> Json;
    let facts: [(_, _, Read); 7] = [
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
    Output(String, Text),
    SetTimer(String, f64),
    CancelTimer(String),
    Halt,
}

/// A part of the world that a property can read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fact {
    Ids,
    Neighbours,
    Alive,
    Nodes,
    Attribute(String),
    Outputs(String),
    History(Vec<String>),
    InTransit,
}

/// A condition's value, or the reason why it is false.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a truth is true, false, or the reason why it is false")]
pub(crate) enum Judgement {
    Plain(bool),
    Reason(String),
}

impl Judgement {
    pub fn truth(&self) -> Truth {
        match self {
            Judgement::Plain(true) => Ok(()),
            Judgement::Plain(false) => Err(String::new()),
            Judgement::Reason(reason) => Err(reason.clone()),
        }
    }
}

/// A reason may hold an address, so it is no part of the answer.
impl PartialEq for Judgement {
    fn eq(&self, other: &Self) -> bool {
        self.truth().is_ok() == other.truth().is_ok()
    }
}

/// A request's name, and its value if it has one.
#[derive(Debug, PartialEq, Deserialize)]
pub(crate) struct Offer(
    pub String,
    #[serde(default, deserialize_with = "even_if_null")] pub Option<Text>,
);

fn even_if_null<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Text>, D::Error> {
    Text::deserialize(from).map(Some)
}

/// How a step ends, or what is found of the world.
#[derive(Debug, PartialEq)]
pub(crate) enum Outcome {
    /// In this state, having done these things.
    Done(Text, Vec<Effect>),
    /// It must be asked again, with one more choice among so many.
    Choose(usize),
    /// The same, with a fair draw.
    Coin(usize),
    /// The property must be asked again, with this fact too: for the node of one rank, or for all.
    Read(Fact, Option<usize>),
    Truth(Judgement),
    /// Each living node whose goal is false, with whether its premise is true.
    Unmet(Vec<(usize, Judgement, bool)>),
    Requests(Vec<Offer>),
    /// The handler failed, which is a fault of the algorithm.
    Failed(String),
    /// Nothing can be said of such a handler.
    Refused(String),
}

impl Outcome {
    /// Why this is not the kind of answer that was asked for.
    pub fn unexpected(&self) -> String {
        match self {
            Outcome::Failed(cause) => format!("it raises {cause}"),
            Outcome::Refused(cause) => cause.clone(),
            other => format!("its answer is to another kind of question: {other}"),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (state, effects) = match self {
            Outcome::Done(state, effects) => (state, effects),
            Outcome::Choose(count) => return write!(f, "it chooses among {count}"),
            Outcome::Coin(count) => return write!(f, "it draws among {count}"),
            Outcome::Read(fact, _) => return write!(f, "it reads {}", json!(fact)),
            Outcome::Truth(found) => return write!(f, "it is {}", found.truth().is_ok()),
            Outcome::Unmet(unmet) => {
                let ranks: Vec<_> =
                    unmet.iter().map(|(rank, _, premise)| (rank, premise)).collect();
                return write!(f, "it is false for these ranks and premises: {ranks:?}");
            }
            Outcome::Requests(offers) => return write!(f, "it offers {offers:?}"),
            Outcome::Failed(cause) | Outcome::Refused(cause) => {
                return write!(f, "it fails with {}", cause.lines().next().unwrap_or_default());
            }
        };
        f.write_str("it ")?;
        for effect in effects {
            match effect {
                Effect::Send(port, message) => write!(f, "sends {message:?} on port {port}, "),
                Effect::Indicate(indication) => write!(f, "indicates {indication}, "),
                Effect::Output(name, value) => write!(f, "outputs {name} {value:?}, "),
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
    /// Whether the handler met all its assumptions.
    pub is_assumed: bool,
    pub printed: Option<String>,
    /// The length of its line, and of its state if the line has only edits.
    pub bytes: usize,
}

impl Answer {
    /// The `line` may give its state as edits if the process has `kept` that of the question.
    pub fn parse(line: &str, kept: Option<&Text>) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Line {
            #[serde(default, deserialize_with = "even_if_null")]
            state: Option<Text>,
            edits: Option<Vec<Edit<String>>>,
            #[serde(default)]
            effects: Vec<Effect>,
            choose: Option<std::num::NonZeroUsize>,
            coin: Option<std::num::NonZeroUsize>,
            read: Option<Fact>,
            of: Option<usize>,
            truth: Option<Judgement>,
            unmet: Option<Vec<(usize, Judgement, bool)>>,
            requests: Option<Vec<Offer>>,
            failed: Option<String>,
            refused: Option<String>,
            assumed: Option<bool>,
            printed: Option<String>,
        }
        let told: Line =
            serde_json::from_str(line).map_err(|cause| misread("its answer", line, &cause))?;
        let edited = kept.zip(told.edits).and_then(|(kept, edits)| edits::apply(kept, &edits));
        let new = edited.as_ref().filter(|&state| Some(state) != kept);
        let bytes = line.len() + new.map_or(0, |state| state.as_str().len());
        let outcomes = [
            told.state.or(edited).map(|state| Outcome::Done(state, told.effects)),
            told.choose.map(|count| Outcome::Choose(count.get())),
            told.coin.map(|count| Outcome::Coin(count.get())),
            told.read.map(|fact| Outcome::Read(fact, told.of)),
            told.truth.map(Outcome::Truth),
            told.unmet.map(Outcome::Unmet),
            told.requests.map(Outcome::Requests),
            told.failed.map(Outcome::Failed),
            told.refused.map(Outcome::Refused),
        ];
        let mut given = outcomes.into_iter().flatten();
        let (Some(outcome), None) = (given.next(), given.next()) else {
            refuse!(
                "its answer needs exactly one of state, choose, coin, read, truth, unmet, \
                 requests, failed and refused"
            );
        };
        let is_assumed = told.assumed.unwrap_or(true);
        Ok(Self { outcome, is_assumed, printed: told.printed, bytes })
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self.outcome, Outcome::Refused(_))
    }

    pub fn refusal(cause: impl Into<String>) -> Self {
        Self { outcome: Outcome::Refused(cause.into()), is_assumed: true, printed: None, bytes: 0 }
    }
}

/// The error for a `line` that cannot be read as `what`.
fn misread(what: &str, line: &str, cause: &serde_json::Error) -> Error {
    const QUOTED: usize = 200;
    let start: String = line.trim_end().chars().take(QUOTED).collect();
    let advice = if cause.is_data() { "" } else { "; print to standard error only" };
    Error(format!("{what} cannot be read ({cause}{advice}): {start}"))
}
