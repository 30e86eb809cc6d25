//! A recording in other tools' notations.

use crate::Recording;
use jeton_core::trace::{Event, Happening, Sent};
use jeton_core::{Json, Result, refuse};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// ShiViz anchors a pattern that the file gives, but not its default one, which would take the
/// text of a message with braces for a clock. The blank line says that there is one run.
const SHIVIZ_HEAD: &str = "(?<event>.*)\\n(?<host>\\S*) (?<clock>{.*})\n\n";
/// Mermaid's default `maxTextSize`, past which it draws nothing.
const MAX_MERMAID_BYTES: usize = 50_000;

/// An event, with the sender and the message that it delivers, loses or duplicates.
type Step = (Event, Option<(usize, Sent)>);

impl Recording {
    fn steps(&self) -> impl Iterator<Item = Step> {
        let mut in_transit = self.opening.in_transit.clone();
        self.events().map(move |event| {
            let subject = match event.happening {
                Happening::Deliver { message, .. } | Happening::Drop { message, .. } => {
                    in_transit.remove(&message)
                }
                Happening::Duplicate { message, copy, .. } => {
                    let original = in_transit.get(&message).cloned();
                    in_transit.extend(original.clone().map(|original| (copy, original)));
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

    /// A log that ShiViz opens: each event of a node, with its vector time within the window.
    pub fn shiviz(&self) -> Result<String> {
        type Clock = Rc<BTreeMap<usize, u64>>;
        let ids = &self.network.ids;
        let mut clocks = vec![Clock::default(); ids.len()];
        let mut stamps: HashMap<u64, Clock> = HashMap::new();
        let mut log = SHIVIZ_HEAD.to_owned();
        for (index, (event, subject)) in self.steps().enumerate() {
            let stamp = subject.as_ref().and_then(|(_, sent)| stamps.get(&sent.message).cloned());
            let cause = match (&event.happening, &subject) {
                (Happening::Drop { .. } | Happening::Duplicate { .. }, _) => continue,
                (_, Some((from, sent))) => format!("receives {} from n{}", spell(sent), ids[*from]),
                (happening, None) => local_cause(happening),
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
        Ok(log)
    }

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
        for (index, (event, subject)) in self.steps().enumerate() {
            if self.loop_start == Some(self.skipped + index as u64) && self.reaches_end() {
                diagram += "  loop for ever\n";
                ending.insert_str(0, "  end\n");
            }
            let (node, mut notes) = (event.node, Vec::new());
            let message = subject.map(|(from, sent)| (from, for_mermaid(&spell(&sent))));
            match (&event.happening, message) {
                (Happening::Deliver { .. }, Some((from, text))) => {
                    diagram += &format!("  n{from}->>n{node}: {text}\n")
                }
                (Happening::Drop { .. }, Some((from, text))) => {
                    diagram += &format!("  n{from}--xn{node}: {text} is lost\n")
                }
                (happening, _) => notes.push(local_cause(happening)),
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

/// What sets an event off, told without its message.
fn local_cause(happening: &Happening) -> String {
    match happening {
        Happening::Start => "starts".to_owned(),
        Happening::Crash => "crashes".to_owned(),
        Happening::Request { request } => format!("calls {}", show(request)),
        Happening::Timer { timer } => format!("times out on {timer}"),
        Happening::Deliver { .. } => "receives a message".to_owned(),
        Happening::Drop { .. } => "a message to it is lost".to_owned(),
        Happening::Duplicate { .. } => "a message to it is duplicated".to_owned(),
    }
}

fn outcomes(event: &Event) -> impl Iterator<Item = String> {
    let indications = event.indications.iter().map(|told| format!("indicates {}", show(told)));
    indications.chain(event.halted.then(|| "halts".to_owned()))
}

/// `value` with an enum's variant written as in Rust.
fn show(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(show)).join(", ")),
        Json::Object(fields) => {
            let field = |(name, value): (&String, &Json)| match name.starts_with(char::is_uppercase)
            {
                true => format!("{name}({})", show(value)),
                false => format!("{name}: {}", show(value)),
            };
            Vec::from_iter(fields.iter().map(field)).join(", ")
        }
        Json::Null => "none".to_owned(),
        Json::Bool(_) | Json::Number(_) => value.to_string(),
    }
}

fn spell(Sent { kind, body, .. }: &Sent) -> String {
    match show(body) {
        _ if body.is_null() => kind.to_string(),
        text if text.contains(&**kind) => text,
        text => format!("{kind}({text})"),
    }
}

/// `text` with all that Mermaid or HTML could act on written as Mermaid's entity codes.
fn for_mermaid(text: &str) -> String {
    let escape = |c: char| match c.is_alphanumeric() || " ()[],.-_".contains(c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    text.chars().map(escape).collect()
}
