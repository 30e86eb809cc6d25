//! Another program's log, merged by causality and judged by a problem.

mod merge;
pub(crate) mod script;

pub use merge::Merged;

use jeton_core::{Error, Id, Json, Result, refuse};
use serde::Deserialize;
use std::{collections::BTreeMap, io::BufRead, sync::Arc};

/// What set a logged step off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Trigger {
    Start,
    Timer,
    Request,
    Deliver,
    Crash,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Posted {
    message: Json,
    to: Id,
    kind: Option<String>,
    #[serde(default)]
    body: Json,
}

/// One line of a log. A misspelt key is refused, since ignoring it could hide a violation.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    node: Id,
    event: Trigger,
    #[serde(default)]
    request: Json,
    #[serde(default)]
    message: Json,
    #[serde(default)]
    sends: Vec<Posted>,
    #[serde(default)]
    indications: Vec<Json>,
    #[serde(default)]
    halted: bool,
    state: Option<Json>,
    /// Clocks of different machines do not agree, so only causality orders a log.
    #[serde(default, rename = "time")]
    _time: serde::de::IgnoredAny,
    #[serde(skip)]
    source: (Arc<str>, usize),
}

impl Step {
    fn blamed(&self, cause: impl std::fmt::Display) -> Error {
        Error(format!("{}, line {}: {cause}", self.source.0, self.source.1))
    }
}

/// The steps that a program's nodes logged, each node's in its own order.
#[derive(Clone, Debug, Default)]
pub struct Log {
    steps: BTreeMap<Id, Vec<Step>>,
}

impl Log {
    /// Adds the lines of the file called `name`.
    pub fn read(&mut self, name: &str, input: impl BufRead) -> Result<()> {
        let file: Arc<str> = name.into();
        for (text, line) in input.lines().zip(1..) {
            let blamed =
                |cause: &dyn std::fmt::Display| Error(format!("{name}, line {line}: {cause}"));
            let text = text.map_err(|cause| blamed(&cause))?;
            let text = text.trim_start_matches('\u{feff}').trim();
            if line == 1 && text.contains("\"jeton_trace\"") {
                refuse!("{name} is one of Jeton's own traces; use jeton replay");
            }
            if text.is_empty() {
                continue;
            }
            let step: Step = serde_json::from_str(text).map_err(|cause| {
                let text = cause.to_string();
                let said = text.rsplit_once(" at line ").map_or(&*text, |(said, _)| said);
                blamed(if cause.is_eof() { &"the line is cut off" } else { &said })
            })?;
            let step = Step { source: (file.clone(), line), ..step };
            let acts = !step.sends.is_empty() || !step.indications.is_empty();
            if step.event == Trigger::Crash && acts {
                return Err(step.blamed("a crash sends and indicates nothing"));
            }
            for sent in &step.sends {
                if sent.to == step.node {
                    return Err(
                        step.blamed("a node's message to itself is no message; log a timer")
                    );
                }
                self.steps.entry(sent.to).or_default();
            }
            self.steps.entry(step.node).or_default().push(step);
        }
        Ok(())
    }
}
