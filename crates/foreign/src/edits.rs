//! Long states cross the link to Python as edits, so that a step costs what it changes.
//!
//! The process keeps the last long state in which each node was asked. The next question says how
//! its state differs from that one, and the answer how the step changes it. Jeton still holds every
//! state whole, so the cache and the audit see no difference.

use crate::text::Text;
use foldhash::HashMap;
use std::ops::Range;

/// In the text of the attribute with this index, the bytes from one offset to another are replaced.
pub(crate) type Edit<T> = (usize, usize, usize, T);

/// How a question gives its state.
pub(crate) enum Sent<'a> {
    Whole,
    ToKeep,
    AsEdits(Vec<Edit<&'a str>>),
}

/// The states that one process keeps, by the number of the node.
#[derive(Default)]
pub(crate) struct Kept {
    states: HashMap<usize, Text>,
    bytes: usize,
}

impl Kept {
    /// Python's values take about ten times the room of their text.
    const MOST_BYTES: usize = 1 << 25;

    pub fn is_full(&self) -> bool {
        self.bytes > Self::MOST_BYTES
    }

    pub fn send<'a>(&mut self, node: usize, state: &'a Text) -> Sent<'a> {
        let old = self.states.insert(node, state.clone());
        self.bytes += state.as_str().len();
        self.bytes -= old.as_ref().map_or(0, |old| old.as_str().len());
        old.and_then(|old| between(&old, state)).map_or(Sent::ToKeep, Sent::AsEdits)
    }
}

/// Whether `state` has its attributes marked, and is long. A shorter one often recurs whole, and
/// Python then finds it parsed.
pub(crate) fn suit(state: &Text) -> bool {
    const SHORTEST: usize = 1 << 9;
    state.as_str().len() >= SHORTEST && state.as_str().starts_with("{\r")
}

/// Where each attribute lies in `state`: after a carriage return, and up to a comma or the brace.
fn attributes(state: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 2;
    let marks = memchr::memchr_iter(b'\r', state.as_bytes()).skip(1).chain([state.len()]);
    marks.map(move |mark| std::mem::replace(&mut start, mark + 1)..mark - 1)
}

/// What turns `old` into `new`, if they have as many attributes.
fn between<'a>(old: &Text, new: &'a Text) -> Option<Vec<Edit<&'a str>>> {
    let mut edits = Vec::new();
    if old == new {
        return Some(edits);
    }
    let (old, new) = (old.as_str(), new.as_str());
    let mut olds = attributes(old);
    for (index, now) in attributes(new).enumerate() {
        let (was, now) = (&old.as_bytes()[olds.next()?], &new[now]);
        if was != now.as_bytes() {
            let head = count_alike(was, now.as_bytes(), |_, part| part);
            let tail = count_alike(&was[head..], &now.as_bytes()[head..], |length, part| {
                length - part.end..length - part.start
            });
            edits.push((index, head, was.len() - tail, now.get(head..now.len() - tail)?));
        }
    }
    olds.next().is_none().then_some(edits)
}

/// How many bytes are alike from one end, by bisection. `locate` says where a part that is counted
/// from that end lies in a text of some length.
fn count_alike(a: &[u8], b: &[u8], locate: impl Fn(usize, Range<usize>) -> Range<usize>) -> usize {
    let (mut alike, mut most) = (0, a.len().min(b.len()));
    while alike < most {
        let middle = (alike + most).div_ceil(2);
        match a[locate(a.len(), alike..middle)] == b[locate(b.len(), alike..middle)] {
            true => alike = middle,
            false => most = middle - 1,
        }
    }
    alike
}

/// `state` after `edits`, if those are in order and lie within it.
pub(crate) fn apply(state: &Text, edits: &[Edit<String>]) -> Option<Text> {
    if edits.is_empty() {
        return Some(state.clone());
    }
    let (old, mut copied) = (state.as_str(), 0);
    let added: usize = edits.iter().map(|(.., part)| part.len()).sum();
    let (mut new, mut ranges) =
        (String::with_capacity(old.len() + added), attributes(old).enumerate());
    for (index, start, end, part) in edits {
        let (_, attribute) = ranges.find(|(at, _)| at == index)?;
        new.extend([old.get(copied..attribute.start + start)?, part]);
        copied = attribute.start + end;
    }
    new.push_str(old.get(copied..)?);
    Some(Text::new(&new))
}
