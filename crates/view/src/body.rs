//! A message's body as people read it: what the algorithm sent, apart from what its layers add.

use jeton_core::Json;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Variants that only say which stage or layer a message belongs to.
const ROUTING: [&str; 3] = ["First", "Second", "Basic"];

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Body {
    /// What the message itself carries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own: Option<Json>,
    /// What was wrapped round it, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<Json>,
}

impl Body {
    /// The body of a message of this `kind`, from its JSON in a trace.
    pub fn of(kind: &str, value: &Json) -> Self {
        let value = as_dict(value).unwrap_or_else(|| value.clone());
        Self::split(kind, &value).unwrap_or_else(|| Self::carrying(Some(unrouted(value))))
    }

    fn carrying(own: Option<Json>) -> Self {
        Self { own: own.filter(|own| !own.is_null()), added: Vec::new() }
    }

    /// `value` taken apart at the place that names `kind`, if one does.
    fn split(kind: &str, value: &Json) -> Option<Self> {
        let parts: Vec<(&str, &Json)> = match (value, variant(value)) {
            // A foreign message may be one string, as in `"elect 2"`.
            (Json::String(text), _) => {
                let rest =
                    text.strip_prefix(kind).filter(|it| !it.starts_with(char::is_alphabetic));
                return rest.map(|it| Self::carrying((!it.is_empty()).then(|| it.trim().into())));
            }
            (_, Some((name, own))) if name == kind => {
                return Some(Self::carrying(Some(own.clone())));
            }
            (Json::Array(items), _) => items.iter().map(|item| ("", item)).collect(),
            (Json::Object(fields), _) => fields.iter().map(|(key, v)| (key.as_str(), v)).collect(),
            _ => return None,
        };
        parts.into_iter().enumerate().find_map(|(index, (key, inner))| {
            // As in `("Elect", 2)` and `{"type": "Elect", "id": 2}`.
            if inner == kind && matches!((key, index), ("", 0) | ("type" | "kind", _)) {
                return Some(Self::carrying(without(value, index)));
            }
            let mut body = Self::split(kind, inner)?;
            match without(value, index) {
                Some(rest) => body.added.push(rest),
                None if key.is_empty() || ROUTING.contains(&key) => {}
                // A layer's own variant, as in `Sent(0, Question)`, names what it adds.
                None => {
                    let last = body.added.pop();
                    body.added.push(last.map_or(key.into(), |last| json!({key: last})));
                }
            }
            Some(body)
        })
    }
}

fn variant(value: &Json) -> Option<(&str, &Json)> {
    let (name, inner) = value.as_object().filter(|fields| fields.len() == 1)?.iter().next()?;
    Some((name, inner))
}

fn unrouted(value: Json) -> Json {
    match (variant(&value), &value) {
        (Some((name, inner)), _) if ROUTING.contains(&name) => unrouted(inner.clone()),
        (_, Json::Array(items)) => items.iter().cloned().map(unrouted).collect(),
        (_, Json::Object(fields)) => {
            fields.iter().map(|(key, inner)| (key, unrouted(inner.clone()))).collect()
        }
        _ => value,
    }
}

/// A message that is a Python dict, which a trace holds as a list of pairs.
fn as_dict(value: &Json) -> Option<Json> {
    let pairs = Vec::<(String, Json)>::deserialize(value).ok()?;
    let (length, fields) = (pairs.len(), serde_json::Map::from_iter(pairs));
    (fields.len() == length).then_some(Json::Object(fields))
}

/// A list or an object without its part at `index`, unless that is all of it.
fn without(value: &Json, index: usize) -> Option<Json> {
    fn others<T>(all: impl Iterator<Item = T>, index: usize) -> impl Iterator<Item = T> {
        all.enumerate().filter(move |(at, _)| *at != index).map(|(_, part)| part)
    }
    match value {
        Json::Array(items) if items.len() > 1 => {
            Some(others(items.iter().cloned(), index).collect())
        }
        Json::Object(fields) if fields.len() > 1 => {
            Some(others(fields.clone().into_iter(), index).collect())
        }
        _ => None,
    }
}
