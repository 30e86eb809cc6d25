//! Ids for the names that a log gives its nodes.

use jeton_core::{Id, Json, Result, refuse};
use std::collections::{HashMap, HashSet};

/// A name, by the order in which the log first uses it.
pub(super) type Name = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    texts: Vec<String>,
    known: HashMap<String, Name>,
    /// Those that have lines of their own, and so are surely different nodes.
    actors: HashSet<Name>,
}

/// The id of each [`Name`].
pub(super) struct Numbering {
    pub ids: Vec<Id>,
    /// The names that give no id of their own, in the order of the ids made up for them.
    pub unnumbered: Vec<Name>,
}

/// An integer, or the number that a name such as "n3" ends in.
fn number_in(text: &str) -> Option<Id> {
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
    text.parse().or_else(|_| text[stem.len()..].parse()).ok()
}

fn end_apart<'a>(texts: impl Iterator<Item = &'a String>) -> bool {
    let mut endings = HashSet::new();
    texts.filter_map(|text| number_in(text)).all(|id| endings.insert(id))
}

fn text_of(node: &Json) -> Option<String> {
    let text = node.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    text.or_else(|| (node.is_i64() || node.is_u64()).then(|| node.to_string()))
}

impl Names {
    pub fn add(&mut self, node: &Json) -> Result<Name> {
        let Some(text) = text_of(node) else {
            refuse!("{node} names no node; use an integer or a string");
        };
        Ok(*self.known.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            self.texts.len() - 1
        }))
    }

    pub fn add_actor(&mut self, node: &Json) -> Result<Name> {
        self.add(node).inspect(|&name| _ = self.actors.insert(name))
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name]
    }

    /// "n3" is node 3, unless two nodes' names end in the same number, as "c1" and "n1" do. The
    /// names that give no id get the smallest free ones, in alphabetical order.
    pub fn numbering(&self) -> Numbering {
        let integer = |text: &String| text.parse().ok().filter(|id: &Id| id.to_string() == *text);
        let words = self.texts.iter().filter(|text| text.parse::<Id>().is_err());
        let are_distinct =
            end_apart(words) && end_apart(self.actors.iter().map(|&name| &self.texts[name]));
        let own = |text: &String| if are_distinct { number_in(text) } else { integer(text) };
        let given: Vec<Option<Id>> = self.texts.iter().map(own).collect();
        let mut unnumbered: Vec<Name> =
            (0..given.len()).filter(|&at| given[at].is_none()).collect();
        unnumbered.sort_by_key(|&name| self.text(name));
        let taken: HashSet<Id> = given.iter().flatten().copied().collect();
        let mut ids: Vec<Id> = given.into_iter().map(Option::unwrap_or_default).collect();
        for (&name, free) in unnumbered.iter().zip((1..).filter(|id| !taken.contains(id))) {
            ids[name] = free;
        }
        Numbering { ids, unnumbered }
    }

    /// The id of the node that is called `node` inside a call, or as a message's sender.
    pub fn id_of(&self, node: &Json, numbering: &Numbering) -> Option<Id> {
        let text = text_of(node)?;
        let known = self.known.get(&text).map(|&name| numbering.ids[name]);
        known.or_else(|| text.parse().ok().filter(|_| numbering.unnumbered.is_empty()))
    }

    /// Puts ids for the names inside a request or an indication, which holds no other text.
    pub fn number_nodes(&self, call: &mut Json, numbering: &Numbering) {
        let number = |part: &mut Json| match part.is_string().then(|| self.id_of(part, numbering)) {
            Some(Some(id)) => *part = id.into(),
            _ => self.number_nodes(part, numbering),
        };
        match call {
            Json::Object(fields) => fields.values_mut().for_each(number),
            Json::Array(items) => items.iter_mut().for_each(number),
            _ => {}
        }
    }
}
