//! Another program's log, merged by causality and judged by a problem.

mod causes;
mod cues;
mod decisions;
mod line;
mod merge;
mod names;
mod register;
pub(crate) mod script;
mod snapshot;
mod system;
mod token;
mod urgency;

pub use merge::Merged;

use jeton_core::text::JsonLines;
use jeton_core::{Error, Result, refuse};
use line::{Parser, Step, Trigger};
use std::{collections::HashSet, io::Read, sync::Arc};

/// The steps that a program's nodes logged, each node's in its own order.
#[derive(Clone, Debug, Default)]
pub struct Log {
    steps: Vec<Step>,
    parser: Parser,
    /// The nodes whose last line so far is a crash.
    dead: HashSet<names::Name>,
}

impl Log {
    /// Room for a step that sends a million messages.
    const MOST_LINE_BYTES: usize = 64 << 20;

    /// Adds the lines of the file called `name`.
    pub fn read(&mut self, name: &str, mut input: impl Read) -> Result<()> {
        self.read_from(name, &mut input)
    }

    fn read_from(&mut self, name: &str, input: &mut dyn Read) -> Result<()> {
        let file: Arc<str> = name.into();
        let mut lines = JsonLines::new(input, Self::MOST_LINE_BYTES)
            .map_err(|cause| Error(format!("cannot read {name}: {cause}")))?;
        let blamed = |line: u64, cause| Error(format!("{name}, line {line}: {cause}"));
        while lines.advance().map_err(|cause| blamed(lines.number(), cause))? {
            let (text, line) = (lines.line(), lines.number());
            if line == 1 && text.contains("\"jeton_trace\"") {
                refuse!("{name} is one of Jeton's own traces; use jeton replay");
            }
            let step = self.parser.step(text, (file.clone(), line));
            self.add(step.map_err(|cause| blamed(line, cause))?)?;
        }
        Ok(())
    }

    fn add(&mut self, step: Step) -> Result<()> {
        match (step.event, self.dead.remove(&step.node)) {
            (Trigger::Restart, false) => self.steps.push(step.implied_crash()),
            (Trigger::Restart, true) => {}
            (_, true) => return Err(step.blamed("this node has crashed; log its restart first")),
            (Trigger::Crash, false) => _ = self.dead.insert(step.node),
            (_, false) => {}
        }
        self.steps.push(step);
        Ok(())
    }

    /// What the user should know about how it was read, a line each.
    pub fn notes(&self) -> Vec<String> {
        const MOST_LISTED: usize = 100;
        let keys: Vec<&str> = self.parser.ignored.iter().map(String::as_str).collect();
        let (names, numbering) = (&self.parser.names, self.parser.names.numbering());
        let told = |&name: &usize| format!("{} is {}", numbering.ids[name], names.text(name));
        let mut ids: Vec<String> =
            numbering.unnumbered.iter().take(MOST_LISTED).map(told).collect();
        ids.extend((numbering.unnumbered.len() > MOST_LISTED).then(|| "and so on".to_owned()));
        let ids = (!ids.is_empty()).then(|| format!("node {}", ids.join(", ")));
        let keys =
            (!keys.is_empty()).then(|| format!("these keys are ignored: {}", keys.join(", ")));
        ids.into_iter().chain(keys).collect()
    }
}
