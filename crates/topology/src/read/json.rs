//! Node-link JSON, as networkx and d3 write it: `{"nodes": [...], "links": [...]}`, where `edges`
//! may stand for `links`. A bare list of links is read too.

use super::draft::{Draft, Look};
use super::weights::Weight;
use super::{digits, quoted};
use jeton_core::{Error, Result};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;

pub(super) fn recognises(text: &str) -> bool {
    let mut marks = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{'))
    )
}

/// Python writes `Infinity` and `NaN`, which JSON lacks. As strings they do no harm in an attribute
/// that nobody reads, and are refused as weights.
pub(super) fn with_infinities_quoted(text: Cow<str>) -> Cow<str> {
    const WORDS: [&str; 3] = ["-Infinity", "Infinity", "NaN"];
    if !recognises(&text) || !WORDS[1..].iter().any(|word| text.contains(word)) {
        return text;
    }
    let (mut mended, mut copied) = (String::with_capacity(text.len()), 0);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for (at, letter) in text.char_indices() {
        is_in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        if !is_in_string
            && at >= copied
            && let Some(word) = WORDS.iter().find(|word| text[at..].starts_with(**word))
        {
            mended.extend([&text[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    (mended + &text[copied..]).into()
}

pub(super) fn read(draft: &mut Draft) -> Result<()> {
    let (mut nodes, mut links) = (None, None);
    let (mut is_networkx, mut is_networkx_1) = (false, false);
    let broken = |error: serde_json::Error| {
        let state = if error.is_eof() { "cut off" } else { "broken" };
        let place = format!(" at line {} column {}", error.line(), error.column());
        let cause = error.to_string().replace(&place, &format!(" at column {}", error.column()));
        Error(format!("line {}: the JSON is {state}: {cause}", error.line()))
    };
    // From here on the text is known to be JSON, and each part knows its place in it.
    let whole: &RawValue = serde_json::from_str(draft.text).map_err(broken)?;
    if whole.get().starts_with('[') {
        links = Some(whole);
    } else {
        for (key, value) in members(draft, whole, "the file")? {
            is_networkx |= key == "multigraph";
            is_networkx_1 |= key == "graph" && value.get().starts_with('[');
            let list = match &*key.to_lowercase() {
                "nodes" => &mut nodes,
                "links" | "edges" => &mut links,
                _ => continue,
            };
            // Jeton writes both keys, since networkx changed its default from one to the other.
            if list.replace(value).is_some_and(|first: &RawValue| !words(first).eq(words(value))) {
                draft.blame(value.get());
                return Err(draft.fault(format!(
                    "{key:?} differs from an earlier list of the same things; keep one"
                )));
            }
        }
    }
    let links = links.ok_or_else(|| {
        Error(r#"this JSON has no "links" or "edges", so it is not in node-link form"#.into())
    })?;
    let read_all = |draft: &mut Draft, by_position: bool| {
        let mut known = nodes.map(|nodes| read_nodes(draft, nodes)).transpose()?;
        if let Some(known) = &mut known {
            // networkx never writes a text id as a number.
            let numbers_are_no_ids = !known.has_number && (is_networkx || !known.has_digits);
            known.by_position = by_position || numbers_are_no_ids;
        }
        items(draft, links)?.into_iter().try_for_each(|link| read_link(draft, link, known.as_ref()))
    };
    // Up to version 1.11, networkx gave a link's ends by position even where nodes had ids. It
    // leaves no end dangling, so an unknown id shows such a file.
    read_all(draft, is_networkx && is_networkx_1).or_else(|fault| {
        draft.restart();
        is_networkx.then(|| read_all(draft, true).ok()).flatten().ok_or(fault)
    })
}

fn words(json: &RawValue) -> impl Iterator<Item = &str> {
    json.get().split_ascii_whitespace()
}

/// How a link may name the nodes of the list, apart from their ids.
#[derive(Default)]
struct Nodes<'a> {
    /// Where nodes have no ids, the position of the only node with each `name`.
    positions: foldhash::HashMap<Cow<'a, str>, Option<u32>>,
    /// Whether some id is a JSON number, and whether some id is made of digits.
    has_number: bool,
    has_digits: bool,
    /// Whether a number is a position in the list.
    by_position: bool,
}

fn read_nodes<'a>(draft: &mut Draft, nodes: &'a RawValue) -> Result<Nodes<'a>> {
    let (mut known, mut have_ids) = (Nodes::default(), None);
    let is_number =
        |raw: &RawValue| raw.get().starts_with(|c: char| c == '-' || c.is_ascii_digit());
    for (position, node) in items(draft, nodes)?.into_iter().enumerate() {
        draft.blame(node.get());
        let (mut id, mut name, mut look) = (None, None, Look::default());
        if node.get().starts_with('{') {
            for (key, raw) in members(draft, node, "a node")? {
                let Some(value) = text(draft, raw)? else { continue };
                look.attribute(&key, &value);
                if key == "id" || (id.is_none() && key.eq_ignore_ascii_case("id")) {
                    known.has_number |= is_number(raw);
                    id = Some(value);
                } else if key == "name" {
                    name = Some(value);
                }
            }
        } else {
            known.has_number |= is_number(node);
            id = text(draft, node)?;
        }
        known.has_digits |= id.as_deref().and_then(digits).is_some();
        if *have_ids.get_or_insert(id.is_some()) != id.is_some() {
            return Err(draft.fault("some nodes have an id and some have none"));
        }
        if let (None, Some(name)) = (&id, name) {
            let entry = known.positions.entry(name);
            entry.and_modify(|only| *only = None).or_insert(Some(position as u32));
        }
        let node = draft.declare(&id.unwrap_or_else(|| position.to_string().into()))?;
        draft.set_look(node, look);
    }
    Ok(known)
}

fn read_link(draft: &mut Draft, link: &RawValue, known: Option<&Nodes>) -> Result<()> {
    let (mut source, mut target, mut weight) = (None, None, Weight::default());
    let (mut from, mut to) = (None, None);
    for (key, value) in members(draft, link, "a link")? {
        let is = |name: &str| key.eq_ignore_ascii_case(name);
        let place = match () {
            () if is("source") => &mut source,
            () if is("target") => &mut target,
            () if is("from") => &mut from,
            () if is("to") => &mut to,
            () => {
                let value = text(draft, value)?.unwrap_or_default();
                draft.link_attribute(&mut weight, &key, &value);
                continue;
            }
        };
        if place.replace(value).is_some() {
            return Err(draft.fault(format!("{key} is given twice")));
        }
    }
    let lacking = |draft: &Draft| draft.fault("this link lacks a source or target");
    let ends = source.zip(target).or(from.zip(to)).ok_or_else(|| lacking(draft))?;
    let mut node = |end: &RawValue| {
        let name = text(draft, end)?.ok_or_else(|| lacking(draft))?;
        let Some(known) = known else { return Ok(draft.node(&name)) };
        if let Some(position) = digits(end.get()).filter(|_| known.by_position) {
            let node = (position < draft.names.count() as u64).then_some(position as u32);
            return node.ok_or_else(|| {
                draft.fault(format!("no single node has the id or position {position}"))
            });
        }
        let by_name = known.positions.get(&name).filter(|_| end.get().starts_with('"'));
        let node = by_name.copied().unwrap_or_else(|| draft.names.find(&name));
        node.ok_or_else(|| draft.fault(format!("no single node has the id {}", quoted(&name))))
    };
    let (a, b) = (node(ends.0)?, node(ends.1)?);
    draft.link(a, b, weight);
    Ok(())
}

/// A string's content, a list or object without its spaces, a number as written; none for null.
fn text<'a>(draft: &Draft, value: &'a RawValue) -> Result<Option<Cow<'a, str>>> {
    let raw = value.get();
    let broken = |_| draft.fault(format!("{} is no valid text", quoted(raw)));
    Ok(match raw.as_bytes()[0] {
        b'n' => None,
        b'"' if raw.contains('\\') => Some(Cow::Owned(serde_json::from_str(raw).map_err(broken)?)),
        b'"' => Some(raw[1..raw.len() - 1].into()),
        b'[' | b'{' => {
            Some(serde_json::from_str::<serde_json::Value>(raw).map_err(broken)?.to_string().into())
        }
        _ => Some(raw.into()),
    })
}

fn items<'a>(draft: &mut Draft, list: &'a RawValue) -> Result<Vec<&'a RawValue>> {
    draft.blame(list.get());
    serde_json::from_str(list.get()).map_err(|_| draft.fault("nodes and links must be lists"))
}

type Members<'a> = Vec<(Cow<'a, str>, &'a RawValue)>;

fn members<'a>(draft: &mut Draft, object: &'a RawValue, what: &str) -> Result<Members<'a>> {
    /// Keeps repeated keys, which a map would lose, and borrows the keys.
    struct InOrder;

    #[derive(serde::Deserialize)]
    struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

    impl<'a> Visitor<'a> for InOrder {
        type Value = Members<'a>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Members<'a>, M::Error> {
            let entries = std::iter::from_fn(|| map.next_entry().transpose());
            entries.map(|entry| entry.map(|(Key(key), value)| (key, value))).collect()
        }
    }

    draft.blame(object.get());
    let members = serde_json::Deserializer::from_str(object.get()).deserialize_map(InOrder);
    members.map_err(|_| draft.fault(format!("{what} must be a JSON object")))
}
