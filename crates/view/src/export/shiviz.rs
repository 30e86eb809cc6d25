//! A log for ShiViz.

use super::words::{local_cause, outcomes, spell};
use crate::Recording;
use jeton_core::EventKind;
use jeton_core::{Result, refuse};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// ShiViz anchors a pattern that the file gives, but not its default one, which would take the
/// text of a message with braces for a clock. The blank line says that there is one run.
const SHIVIZ_HEAD: &str = "(?<event>.*)\\n(?<host>\\S*) (?<clock>{.*})\n\n";

impl Recording {
    /// A log that ShiViz opens: each event of a node, with its vector time within the window.
    pub fn shiviz(&self) -> Result<String> {
        type Clock = Rc<BTreeMap<usize, u64>>;
        let ids = &self.network.ids;
        let mut clocks = vec![Clock::default(); ids.len()];
        let mut stamps: HashMap<u64, Clock> = HashMap::new();
        let mut log = SHIVIZ_HEAD.to_owned();
        for (index, (event, subject)) in self.steps().enumerate() {
            let stamp = subject.as_ref().and_then(|(_, sent)| stamps.get(&sent.message).cloned());
            let cause = match (&event.kind, &subject) {
                (EventKind::Drop { .. } | EventKind::Duplicate { .. } | EventKind::Tick, _) => {
                    continue;
                }
                (_, Some((from, sent))) => format!("receives {} from n{}", spell(sent), ids[*from]),
                (_, None) => local_cause(&event, &self.network),
            };
            let clock = Rc::make_mut(&mut clocks[event.node]);
            for (&node, &known) in stamp.iter().flat_map(|stamp| stamp.iter()) {
                let entry = clock.entry(node).or_default();
                *entry = known.max(*entry);
            }
            *clock.entry(event.node).or_default() += 1;
            let entries = clock.iter().map(|(&node, count)| format!("\"n{}\":{count}", ids[node]));
            let entries = Vec::from_iter(entries).join(",");
            stamps
                .extend(event.sends.iter().map(|sent| (sent.message, clocks[event.node].clone())));
            let sends = event
                .sends
                .iter()
                .map(|sent| format!("sends {} to n{}", spell(sent), ids[sent.to]));
            let text =
                Vec::from_iter([cause].into_iter().chain(sends).chain(outcomes(&event))).join("; ");
            let text = text.replace(|c: char| c.is_control() || c.is_whitespace(), " ");
            log += &format!("{text}\nn{} {{{entries}}}\n", ids[event.node]);
            self.bound("ShiViz", &log, Self::MAX_BYTES, index)?;
        }
        if log == SHIVIZ_HEAD {
            refuse!("no node acts in these steps, and ShiViz opens no empty log");
        }
        Ok(log)
    }
}
