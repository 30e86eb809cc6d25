//! JSON that Jeton holds without reading it: states, messages and places.

use indexmap::IndexMap;
use jeton_core::{Json, Result, refuse};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

/// One JSON value on one line, without tabs. Two are equal if they are written alike.
#[derive(Clone, Eq)]
pub(crate) struct Text {
    hash: u64,
    json: Arc<str>,
}

impl Text {
    pub fn new(json: &str) -> Self {
        Self { hash: foldhash::fast::FixedState::default().hash_one(json), json: json.into() }
    }

    pub fn as_str(&self) -> &str {
        &self.json
    }

    /// The members of an object, in order.
    pub fn members(&self) -> Option<IndexMap<String, &RawValue>> {
        serde_json::from_str(&self.json).ok()
    }

    /// The word that a message begins with, past any tags and a key `type` or `kind`.
    pub fn first_word(&self) -> Option<&str> {
        let mut rest = self.as_str();
        loop {
            let opened = rest.trim_start_matches(['[', '{', ':', ',', ' ']).strip_prefix('"')?;
            let string;
            (string, rest) = opened.split_once('"')?;
            if !string.starts_with('$') && string != "type" && string != "kind" {
                let is_letter = |c: char| c.is_alphabetic() || c == '_' || c == '-';
                return string.split(|c| !is_letter(c)).next().filter(|word| !word.is_empty());
            }
        }
    }

    /// The value as people should see it, or the bare text if it is too deep to read.
    pub fn shown(&self) -> Json {
        self.untagged(&|tag, content| as_object(tag, &content).unwrap_or(content))
    }

    fn untagged(&self, read: &Read) -> Json {
        let parsed = serde_json::from_str(&self.json);
        parsed.map_or_else(|_| self.as_str().into(), |value| untagged(value, read))
    }
}

/// What a tag and its content stand for.
type Read = dyn Fn(&str, Json) -> Json;

/// Python's dicts, which are written as pairs, unless two keys would look alike.
fn as_object(tag: &str, content: &Json) -> Option<Json> {
    let pairs = match tag {
        "$dict" | "$ordered dict" | "$counter" => content,
        "$defaultdict" => content.get(1)?,
        _ => return None,
    };
    let pairs = Vec::<(Json, Json)>::deserialize(pairs).ok()?;
    let (length, name) =
        (pairs.len(), |key: Json| key.as_str().map_or(key.to_string(), Into::into));
    let fields = serde_json::Map::from_iter(pairs.into_iter().map(|(key, it)| (name(key), it)));
    (fields.len() == length).then_some(Json::Object(fields))
}

/// An object whose one key begins with `$` stands for its value.
fn untagged(value: Json, read: &Read) -> Json {
    match value {
        Json::Array(items) => items.into_iter().map(|item| untagged(item, read)).collect(),
        Json::Object(fields) => {
            let mut fields: Vec<_> =
                fields.into_iter().map(|(k, v)| (k, untagged(v, read))).collect();
            match &mut fields[..] {
                [(tag, content)] if tag.starts_with('$') => read(tag, content.take()),
                _ => fields.into_iter().collect(),
            }
        }
        plain => plain,
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && (Arc::ptr_eq(&self.json, &other.json) || self.json == other.json)
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.hash);
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.shown();
        let only = shown.as_object().filter(|named| named.len() == 1).and_then(|o| o.iter().next());
        match only {
            Some((class, Json::Object(fields))) if class.starts_with(char::is_uppercase) => {
                let fields: Vec<_> = fields.iter().map(|(k, v)| format!("{k}={v}")).collect();
                write!(f, "{class}({})", fields.join(", "))
            }
            _ => write!(f, "{shown}"),
        }
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            // A replay compares messages with those of a stored trace, where dicts are pairs.
            true => self.untagged(&|_, content| content).serialize(serializer),
            false => serializer.serialize_str(&self.json),
        }
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            let json = <&RawValue>::deserialize(deserializer)?.get();
            return Ok(match json.contains('\t') {
                true => Self::new(&json.replace('\t', " ")),
                false => Self::new(json),
            });
        }
        // It comes from a peer, and will be written into a line of the protocol.
        let json = String::deserialize(deserializer)?.replace(['\n', '\r', '\t'], " ");
        let checked: &RawValue = serde_json::from_str(&json).map_err(serde::de::Error::custom)?;
        Ok(Self::new(checked.get()))
    }
}

/// The one static copy of `name`, which timers, outputs and kinds of message need.
pub(crate) fn intern(name: &str) -> Result<&'static str> {
    /// Far above what an algorithm with a timer for each neighbour needs.
    const MOST: usize = 1 << 20;
    static KEPT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().expect("nothing panics while it is held");
    if let Some(known) = kept.get(name) {
        return Ok(known);
    }
    if kept.len() >= MOST {
        refuse!(
            "it uses over {MOST} names for timers and outputs, which is Jeton's limit; use the same few again"
        );
    }
    let name = &*name.to_owned().leak();
    kept.insert(name);
    Ok(name)
}
