//! One line of a log, as programs really write it.

use jeton_core::{Error, Id, Json, Result, refuse};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

type Object = serde_json::Map<String, Json>;

/// What set a logged step off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Trigger {
    Start,
    #[serde(alias = "send", alias = "indicate")]
    Timer,
    Request,
    #[serde(alias = "receive")]
    Deliver,
    Crash,
}

#[derive(Clone, Debug)]
pub(super) struct Posted {
    pub message: Json,
    pub to: Id,
    pub kind: Option<String>,
    pub body: Json,
}

/// One step of a node.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub node: Id,
    pub event: Trigger,
    pub request: Json,
    pub message: Json,
    pub sends: Vec<Posted>,
    pub indications: Vec<Json>,
    pub halted: bool,
    pub state: Option<Json>,
    /// Its file and line.
    pub source: (Arc<str>, usize),
}

impl Step {
    pub fn blamed(&self, cause: impl std::fmt::Display) -> Error {
        Error(format!("{}, line {}: {cause}", self.source.0, self.source.1))
    }
}

/// Reads lines, and keeps what they have in common.
#[derive(Clone, Debug, Default)]
pub(super) struct Parser {
    /// The name that each id was taken from.
    names: BTreeMap<Id, String>,
    /// The keys that are the logger's own, such as `level`.
    pub ignored: BTreeSet<String>,
}

impl Parser {
    /// Enough to tell the user of, however many keys a log makes up.
    const MOST_IGNORED: usize = 12;

    pub fn step(&mut self, text: &str, source: (Arc<str>, usize)) -> Result<Step> {
        if !text.starts_with('{') {
            refuse!("this is no JSON object; a log has one on each line, and nothing else");
        }
        let mut line: Object =
            serde_json::from_str(text).map_err(|cause| match cause.is_eof() {
                true => Error("the line is cut off".to_owned()),
                false => Error(format!("this is not JSON, from column {}", cause.column())),
            })?;
        let node = self.id(&required(&mut line, "node")?)?;
        let mut sends = Vec::new();
        if line.get("event").is_some_and(|event| event == "send") && line.contains_key("to") {
            sends.push(self.posted(&mut line)?);
        }
        for mut sent in optional::<Vec<Object>>(&mut line, "sends")?.unwrap_or_default() {
            sends.push(self.posted(&mut sent)?);
            self.ignore(sent)?;
        }
        let event = required(&mut line, "event")?;
        let mut needed = |key, when| match event == when {
            true => required(&mut line, key),
            false => optional(&mut line, key).map(Option::unwrap_or_default),
        };
        let mut step = Step {
            node,
            event,
            request: needed("request", Trigger::Request)?,
            message: needed("message", Trigger::Deliver)?,
            sends,
            indications: optional(&mut line, "indications")?.unwrap_or_default(),
            halted: optional(&mut line, "halted")?.unwrap_or_default(),
            state: optional(&mut line, "state")?,
            source,
        };
        // Clocks of different machines do not agree, so only causality orders a log.
        line.remove("time");
        self.ignore(line)?;
        for call in step.indications.iter_mut().chain([&mut step.request]) {
            self.number_nodes(call);
        }
        if event == Trigger::Crash && !(step.sends.is_empty() && step.indications.is_empty()) {
            refuse!("a crash sends and indicates nothing");
        }
        if step.sends.iter().any(|sent| sent.to == node) {
            refuse!("a node's message to itself is no message; log a timer");
        }
        Ok(step)
    }

    fn posted(&mut self, sent: &mut Object) -> Result<Posted> {
        Ok(Posted {
            message: required(sent, "message")?,
            to: self.id(&required(sent, "to")?)?,
            kind: optional(sent, "kind")?,
            body: optional(sent, "body")?.unwrap_or_default(),
        })
    }

    /// An integer, or the number that a name such as "n3" ends in.
    fn id(&mut self, node: &Json) -> Result<Id> {
        let name = node.as_str().unwrap_or_default();
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = name.parse().or_else(|_| name[stem.len()..].parse()).ok();
        let Some(id) = node.as_i64().or(number) else {
            refuse!("{node} names no node; use an integer, or a name that ends in one, as \"n3\"");
        };
        if name.parse::<Id>().is_err() && !name.is_empty() {
            let first = self.names.entry(id).or_insert_with(|| name.to_owned());
            if first != name {
                refuse!("{first:?} and {name:?} would both be node {id}");
            }
        }
        Ok(id)
    }

    /// Puts ids for the names inside a request or an indication, which holds no other text.
    fn number_nodes(&mut self, call: &mut Json) {
        match call {
            Json::Object(fields) => fields.values_mut().for_each(|field| self.number_nodes(field)),
            Json::Array(items) => items.iter_mut().for_each(|item| self.number_nodes(item)),
            Json::String(_) => *call = self.id(call).map_or_else(|_| call.take(), Json::from),
            _ => {}
        }
    }

    /// A misspelt key is refused, since ignoring it could hide a violation.
    fn ignore(&mut self, rest: Object) -> Result<()> {
        for (key, _) in rest {
            if self.ignored.contains(&key) {
                continue;
            }
            let is_near = |known: &&str| strsim::osa_distance(&key.to_lowercase(), known) <= 1;
            if let Some(meant) = ["sends", "indications", "halted"].into_iter().find(is_near) {
                refuse!("unknown key {key:?}; did you mean {meant}?");
            }
            if self.ignored.len() < Self::MOST_IGNORED {
                self.ignored.insert(key);
            }
        }
        Ok(())
    }
}

/// Takes the value at `key`. Many languages write null for what is absent or empty.
fn optional<T: serde::de::DeserializeOwned>(object: &mut Object, key: &str) -> Result<Option<T>> {
    let value = object.remove(key).unwrap_or_default();
    serde_json::from_value(value).map_err(|cause| Error(format!("in {key:?}: {cause}")))
}

fn required<T: serde::de::DeserializeOwned>(object: &mut Object, key: &str) -> Result<T> {
    optional(object, key)?.ok_or_else(|| Error(format!("the key {key:?} is missing")))
}
