//! Another program's log, merged by causality and judged by a problem.

mod line;
mod merge;
pub(crate) mod script;

pub use merge::Merged;

use jeton_core::{Error, Id, Result, refuse};
use line::{Parser, Step, Trigger};
use std::{collections::BTreeMap, io::BufRead, sync::Arc};

/// The steps that a program's nodes logged, each node's in its own order.
#[derive(Clone, Debug, Default)]
pub struct Log {
    steps: BTreeMap<Id, Vec<Step>>,
    parser: Parser,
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
            let step = self.parser.step(text, (file.clone(), line)).map_err(|e| blamed(&e))?;
            for sent in &step.sends {
                self.steps.entry(sent.to).or_default();
            }
            self.steps.entry(step.node).or_default().push(step);
        }
        Ok(())
    }

    /// What the user should know about how it was read, a line each.
    pub fn notes(&self) -> Vec<String> {
        let keys: Vec<&str> = self.parser.ignored.iter().map(String::as_str).collect();
        let note = || format!("these keys are ignored: {}", keys.join(", "));
        (!keys.is_empty()).then(note).into_iter().collect()
    }
}
