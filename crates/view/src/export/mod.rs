//! A recording in other tools' notations.

mod mermaid;
mod shiviz;
mod words;

use crate::Recording;
use jeton_core::EventKind;
use jeton_core::trace::{Event, Sent};
use jeton_core::{Result, refuse};

/// An event, with the sender and the message that it delivers, loses or duplicates.
type Step = (Event, Option<(usize, Sent)>);

impl Recording {
    fn steps(&self) -> impl Iterator<Item = Step> {
        let mut in_transit = self.opening.in_transit.clone();
        let mut is_crashed = Vec::from_iter(self.opening.crashes());
        self.events.iter().map(move |mut event| {
            match event.kind {
                EventKind::Crash | EventKind::Outage => is_crashed[event.node] = true,
                EventKind::Restart => is_crashed[event.node] = false,
                EventKind::Deliver { port, message } if is_crashed[event.node] => {
                    event.kind = EventKind::Drop { port, message };
                }
                _ => {}
            }
            let subject = match event.kind {
                EventKind::Deliver { message, .. } | EventKind::Drop { message, .. } => {
                    in_transit.remove(&message)
                }
                EventKind::Duplicate { message, .. } => {
                    let original = in_transit.get(&message).cloned();
                    in_transit.extend(event.copy.zip(original.clone()));
                    original
                }
                _ => None,
            };
            in_transit
                .extend(event.sends.iter().map(|sent| (sent.message, (event.node, sent.clone()))));
            (event, subject)
        })
    }

    /// Refuses an export whose `text` has outgrown `limit` at the event of this index.
    fn bound(&self, tool: &str, text: &str, limit: usize, index: usize) -> Result<()> {
        if text.len() > limit {
            let (first, last) = (self.skipped + 1, self.skipped + index.max(1) as u64);
            refuse!(
                "the run is too large for {tool}, at over {limit} bytes; pick a part, as with \
                 --window {first}..{last}"
            );
        }
        Ok(())
    }
}
