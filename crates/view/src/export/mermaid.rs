//! A Mermaid sequence diagram.

use super::words::{local_cause, outcomes, spell};
use crate::Recording;
use jeton_core::{EventKind, Result, Timing};

/// Mermaid's default `maxTextSize`, past which it draws nothing.
const MAX_MERMAID_BYTES: usize = 50_000;

impl Recording {
    /// A Mermaid sequence diagram. Its arrows cannot cross, so each is drawn where it arrives.
    pub fn mermaid(&self) -> Result<String> {
        let mut diagram = "sequenceDiagram\n".to_owned();
        for (node, id) in self.network.ids.iter().enumerate() {
            diagram += &format!("  participant n{node} as {}\n", for_mermaid(id));
        }
        let everyone = format!("n0,n{}", self.network.ids.len() - 1);
        let verdict =
            self.finish.violations().iter().filter(|_| self.reaches_end()).map(|broken| {
                let text = format!("violates {}: {}", broken.property, broken.detail);
                format!("  Note over {everyone}: {}\n", for_mermaid(&text))
            });
        let mut ending: String = verdict.collect();
        let mut ticks = self.opening.ticks;
        for (index, (event, subject)) in self.steps().enumerate() {
            if self.loop_start == Some(self.skipped + index as u64) && self.reaches_end() {
                diagram += "  loop for ever\n";
                ending.insert_str(0, "  end\n");
            }
            let (node, mut notes) = (event.node, Vec::new());
            let message = subject.map(|(from, sent)| (from, for_mermaid(&spell(&sent))));
            match (&event.kind, message) {
                (EventKind::Deliver { .. }, Some((from, text))) => {
                    diagram += &format!("  n{from}->>n{node}: {text}\n")
                }
                (EventKind::Drop { .. }, Some((from, text))) => {
                    diagram += &format!("  n{from}--xn{node}: {text} is lost\n")
                }
                (EventKind::Tick, _) if self.timing == Timing::Rounds => {
                    // One tick opens a round, and the next lets its messages arrive.
                    if ticks.is_multiple_of(2) {
                        diagram += &format!("  Note over {everyone}: round {}\n", ticks / 2);
                    }
                    ticks += 1;
                }
                (EventKind::Tick, _) => {
                    diagram += &format!("  Note over {everyone}: time passes\n")
                }
                _ => notes.push(local_cause(&event, &self.network)),
            }
            notes.extend(outcomes(&event));
            if !notes.is_empty() {
                diagram += &format!("  Note over n{node}: {}\n", for_mermaid(&notes.join(", ")));
            }
            self.bound("Mermaid", &diagram, MAX_MERMAID_BYTES.saturating_sub(ending.len()), index)?;
        }
        Ok(diagram + &ending)
    }
}

/// `text` with all that Mermaid or HTML could act on written as Mermaid's entity codes.
fn for_mermaid(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() => " ".to_owned(),
        _ if c.is_alphanumeric() || " ()[],.-_".contains(c) => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    text.chars().map(escape).collect()
}
