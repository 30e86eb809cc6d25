//! Events as text.

use jeton_core::Json;
use jeton_core::trace::{Event, Happening, Sent};

/// What sets an event off, told without its message.
pub fn local_cause(happening: &Happening) -> String {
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

pub fn outcomes(event: &Event) -> impl Iterator<Item = String> {
    let indications = event.indications.iter().map(|told| format!("indicates {}", show(told)));
    indications.chain(event.halted.then(|| "halts".to_owned()))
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
    match show(body) {
        _ if body.is_null() => kind.to_string(),
        text if text.contains(&**kind) && !body.is_array() => text,
        _ => format!("{kind}({})", contents(body)),
    }
}
