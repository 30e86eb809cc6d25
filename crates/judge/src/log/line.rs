//! One line of a log, as programs really write it.

use super::names::{Name, Names};
use jeton_core::{Error, Json, Result, refuse};
use serde::Deserialize;
use std::collections::BTreeSet;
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
    Restart,
}

#[derive(Clone, Debug)]
pub(super) struct Posted {
    /// Its name, as JSON text.
    pub message: String,
    pub to: Name,
    pub kind: Option<String>,
    pub body: Json,
}

/// One step of a node.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub node: Name,
    pub event: Trigger,
    /// Whether it is a `send` or `indicate` line, which tells more of the step before it.
    pub is_sequel: bool,
    pub request: Json,
    /// For a delivery, the message's name as JSON text, and its sender if the log gives one.
    pub message: String,
    pub from: Json,
    pub sends: Vec<Posted>,
    pub indications: Vec<Json>,
    pub halted: bool,
    pub state: Option<Json>,
    /// Its file and line.
    pub source: (Arc<str>, u64),
}

impl Step {
    /// Whether the node took it by itself.
    pub fn is_own(&self) -> bool {
        matches!(self.event, Trigger::Start | Trigger::Timer)
    }

    /// The crash that this restart implies. A program that is killed cannot log it.
    pub fn implied_crash(&self) -> Self {
        let (sends, indications) = Default::default();
        Self {
            event: Trigger::Crash,
            sends,
            indications,
            halted: false,
            state: None,
            ..self.clone()
        }
    }

    pub fn blamed(&self, cause: impl std::fmt::Display) -> Error {
        Error(format!("{}, line {}: {cause}", self.source.0, self.source.1))
    }
}

/// Reads lines, and keeps what they have in common.
#[derive(Clone, Debug, Default)]
pub(super) struct Parser {
    pub names: Names,
    /// The keys that are the logger's own, such as `level`.
    pub ignored: BTreeSet<String>,
}

impl Parser {
    /// Enough to tell the user of, however many keys a log makes up.
    const MOST_IGNORED: usize = 12;

    pub fn step(&mut self, text: &str, source: (Arc<str>, u64)) -> Result<Step> {
        if !text.starts_with('{') {
            refuse!("this is no JSON object; a log has one on each line, and nothing else");
        }
        let mut line: Object =
            serde_json::from_str(text).map_err(|cause| match cause.is_eof() {
                true => Error("the line is cut off".to_owned()),
                false => Error(format!("this is not JSON, from column {}", cause.column())),
            })?;
        let node = self.names.add_actor(&required(&mut line, "node")?)?;
        let mut sends = Vec::new();
        let [is_send, is_indication] =
            ["send", "indicate"].map(|name| line.get("event").is_some_and(|event| event == name));
        if is_send && (line.contains_key("to") || !line.contains_key("sends")) {
            sends.push(self.posted(&mut line)?);
        }
        for mut sent in optional::<Vec<Object>>(&mut line, "sends")?.unwrap_or_default() {
            sends.push(self.posted(&mut sent)?);
            self.ignore(sent)?;
        }
        let event = required(&mut line, "event")?;
        let request = match event {
            Trigger::Request => required(&mut line, "request")?,
            _ if optional::<Json>(&mut line, "request")?.is_none() => Json::Null,
            _ => refuse!("a request is a step of its own; log it with \"event\": \"request\""),
        };
        let (message, from) = match event {
            Trigger::Deliver => {
                (required::<Json>(&mut line, "message")?.to_string(), optional(&mut line, "from")?)
            }
            _ => Default::default(),
        };
        let lacks_indications = is_indication && !line.contains_key("indications");
        let step = Step {
            node,
            event,
            is_sequel: is_send || is_indication,
            request,
            message,
            from: from.unwrap_or_default(),
            sends,
            indications: optional(&mut line, "indications")?.unwrap_or_default(),
            halted: optional(&mut line, "halted")?.unwrap_or_default(),
            state: optional(&mut line, "state")?,
            source,
        };
        // Clocks of different machines do not agree, so only causality orders a log.
        line.remove("time");
        self.ignore(line)?;
        if lacks_indications {
            refuse!("the key \"indications\" is missing");
        }
        if event == Trigger::Crash && !(step.sends.is_empty() && step.indications.is_empty()) {
            refuse!("a crash sends and indicates nothing");
        }
        Ok(step)
    }

    fn posted(&mut self, sent: &mut Object) -> Result<Posted> {
        Ok(Posted {
            message: required::<Json>(sent, "message")?.to_string(),
            to: self.names.add(&required(sent, "to")?)?,
            kind: optional(sent, "kind")?,
            body: optional(sent, "body")?.unwrap_or_default(),
        })
    }

    /// A misspelt key is refused, since ignoring it could hide a violation.
    fn ignore(&mut self, rest: Object) -> Result<()> {
        for (key, value) in rest {
            if self.ignored.contains(&key) || (value.is_null() && key == "message") {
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
