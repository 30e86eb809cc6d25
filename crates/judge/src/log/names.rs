//! Ids for the names that a log gives its nodes.

use indexmap::IndexSet;
use jeton_core::{Id, Json, Result, refuse};
use std::collections::{HashMap, HashSet};

/// A name, by the order in which the log first uses it.
pub(super) type Name = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    texts: IndexSet<String>,
    /// By the number that they end in, the last name with lines of its own.
    actors: HashMap<Id, Name>,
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

fn text_of(node: &Json) -> Option<String> {
    let text = node.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    text.or_else(|| (node.is_i64() || node.is_u64()).then(|| node.to_string()))
}

impl Names {
    pub fn add(&mut self, node: &Json) -> Result<Name> {
        let Some(text) = text_of(node) else {
            refuse!("{node} names no node; use an integer or a string");
        };
        Ok(self.texts.insert_full(text).0)
    }

    /// The same for the node of a line. "3" and "n3" might be one node or two.
    pub fn add_actor(&mut self, node: &Json) -> Result<Name> {
        let name = self.add(node)?;
        let other = number_in(self.text(name)).and_then(|id| self.actors.insert(id, name));
        let both = [other.unwrap_or(name), name].map(|name| self.text(name));
        if both[0] != both[1] && both.iter().any(|text| text.parse::<Id>().is_ok()) {
            refuse!(
                "{:?} and {:?} may be one node or two; spell each node one way, or number them apart",
                both[0],
                both[1]
            );
        }
        Ok(name)
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name]
    }

    /// "n3" is node 3, unless two nodes' names end in the same number, as "c1" and "n1" do. The
    /// names that give no id get the smallest free ones, in alphabetical order.
    pub fn numbering(&self) -> Numbering {
        let words = self.texts.iter().filter(|text| text.parse::<Id>().is_err());
        let mut endings = HashSet::new();
        let are_distinct = words.filter_map(|word| number_in(word)).all(|id| endings.insert(id));
        let own = |text: &String| if are_distinct { number_in(text) } else { text.parse().ok() };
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
        let known = self.texts.get_index_of(&text).map(|name| numbering.ids[name]);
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
