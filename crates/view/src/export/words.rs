//! Events as text.

use crate::body::Body;
use crate::chart::Chart;
use jeton_core::trace::{Event, Sent};
use jeton_core::{EventKind, Json, Port};
use serde::Deserialize;

/// The cause of an event in words, leaving out any message's contents.
pub fn local_cause(event: &Event, network: &Chart) -> String {
    let behind = |port: &Port| match network.id_behind(event.node, *port) {
        Some(id) => format!("node {id}"),
        None => format!("the node at port {port}"),
    };
    match &event.kind {
        EventKind::Start => "starts".to_owned(),
        EventKind::Crash | EventKind::Outage => "crashes".to_owned(),
        EventKind::Restart => "restarts".to_owned(),
        EventKind::Suspect { port } => format!("suspects {}", behind(port)),
        EventKind::Restore { port } => format!("no longer suspects {}", behind(port)),
        EventKind::Init => "gets its first state".to_owned(),
        EventKind::Round => "computes a round".to_owned(),
        EventKind::Tick => "time passes".to_owned(),
        EventKind::Request { request } => format!("calls {}", show(request)),
        EventKind::Timer { timer } => format!("times out on {timer}"),
        EventKind::Deliver { .. } => "receives a message".to_owned(),
        EventKind::Drop { .. } => "a message to it is lost".to_owned(),
        EventKind::Duplicate { .. } => "a message to it is duplicated".to_owned(),
    }
}

pub fn outcomes(event: &Event) -> impl Iterator<Item = String> {
    let indications = event.indications.iter().map(|told| format!("indicates {}", show(told)));
    let outputs =
        event.outputs.iter().map(|(name, value)| format!("outputs {name} {}", show(value)));
    indications.chain(outputs).chain(event.halted.then(|| "halts".to_owned()))
}

/// `value` with an enum's variant written as in Rust.
fn show(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Array(_) => format!("[{}]", contents(value)),
        Json::Object(fields) => {
            let field = |(name, value): (&String, &Json)| match name.starts_with(char::is_uppercase)
            {
                true => format!("{name}({})", contents(value)),
                false => format!("{name}: {}", show(value)),
            };
            Vec::from_iter(fields.iter().map(field)).join(", ")
        }
        Json::Null => "none".to_owned(),
        Json::Bool(_) | Json::Number(_) => value.to_string(),
    }
}

/// `value` as it stands between brackets.
fn contents(value: &Json) -> String {
    match value.as_array() {
        Some(items) => Vec::from_iter(items.iter().map(show)).join(", "),
        None => show(value),
    }
}

pub fn spell(Sent { kind, body, .. }: &Sent) -> String {
    let Body { own, added } = Body::deserialize(body).expect("a recording holds bodies");
    let own = own.map(|own| format!("({})", contents(&own))).unwrap_or_default();
    let added = Vec::from_iter(added.iter().map(contents)).join(", ");
    format!("{kind}{own}{}{added}", if added.is_empty() { "" } else { " with " })
}
