//! The events of a page, packed. `web/src/model/events.ts` unpacks them.
//!
//! Runs repeat themselves, so each distinct state, message and sort of step is kept once, and an
//! event is a few numbers. That is a fraction of its line in the trace, and quicker to read.

use crate::html;
use indexmap::IndexSet;
use jeton_core::EventKind;
use jeton_core::Port;
use jeton_core::trace::{Event, Sent};
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// A column for each part of an event, with indices into `values` for all that is no number.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Events {
    time: Vec<Option<f64>>,
    node: Vec<usize>,
    /// The message that it delivers, loses or duplicates.
    message: Vec<u64>,
    state: Vec<Option<usize>>,
    /// How many messages it sends.
    sends: Vec<usize>,
    /// The event's remaining fields, which many events share.
    rest: Vec<usize>,
    sent: Messages,
    values: Values,
}

#[derive(Debug, Default, Serialize)]
struct Messages {
    message: Vec<u64>,
    to: Vec<usize>,
    /// Its kind and its body.
    content: Vec<usize>,
}

/// Distinct values, as JSON text.
#[derive(Debug, Default)]
struct Values {
    texts: IndexSet<String>,
    bytes: usize,
}

impl Values {
    fn add(&mut self, value: &impl Serialize) -> usize {
        let text = html::json(value);
        let length = text.len();
        let (index, is_new) = self.texts.insert_full(text);
        self.bytes += if is_new { length } else { 0 };
        index
    }

    fn get<T: DeserializeOwned>(&self, index: usize) -> T {
        serde_json::from_str(&self.texts[index]).expect("written from one")
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let raw = |text| serde_json::from_str::<&RawValue>(text).expect("written as JSON");
        to.collect_seq(self.texts.iter().map(String::as_str).map(raw))
    }
}

fn subject(kind: &mut EventKind) -> Option<&mut u64> {
    match kind {
        EventKind::Deliver { message, .. }
        | EventKind::Drop { message, .. }
        | EventKind::Duplicate { message, .. } => Some(message),
        _ => None,
    }
}

impl Events {
    pub fn len(&self) -> usize {
        self.node.len()
    }

    /// How many messages they send.
    pub fn messages(&self) -> usize {
        self.sent.to.len()
    }

    /// The size of their distinct values.
    pub fn bytes(&self) -> usize {
        self.values.bytes
    }

    pub fn push(&mut self, mut event: Event) {
        self.time.push(event.time.take());
        self.node.push(std::mem::take(&mut event.node));
        self.message.push(subject(&mut event.kind).map_or(0, std::mem::take));
        self.state.push(event.state.take().map(|state| self.values.add(&state)));
        self.sends.push(event.sends.len());
        for Sent { message, to, kind, body, .. } in event.sends.drain(..) {
            self.sent.message.push(message);
            self.sent.to.push(to);
            self.sent.content.push(self.values.add(&(kind, body)));
        }
        self.rest.push(self.values.add(&event));
    }

    /// The events, less what no export shows: times, states and the ports that messages leave by.
    pub fn iter(&self) -> impl Iterator<Item = Event> {
        let mut sent = (0..self.messages()).map(|index| {
            let (kind, body) = self.values.get(self.sent.content[index]);
            let (message, to) = (self.sent.message[index], self.sent.to[index]);
            Sent { message, port: Port::new(0), to, kind, body }
        });
        (0..self.len()).map(move |index| {
            let mut event: Event = self.values.get(self.rest[index]);
            event.node = self.node[index];
            event.sends = sent.by_ref().take(self.sends[index]).collect();
            if let Some(message) = subject(&mut event.kind) {
                *message = self.message[index];
            }
            event
        })
    }
}
