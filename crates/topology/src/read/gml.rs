//! GML (Himsolt 1997): nested lists of keys and values, where a value is a number, a string with
//! `&entities;` and no other escapes, or a list in brackets.

use super::draft::{Draft, Look};
use super::weights::Weight;
use super::{MAX_NESTING, TOO_DEEP, fault_at, quoted};
use html_escape::decode_html_entities;
use jeton_core::{Error, Result};
use std::borrow::Cow;

pub(super) fn recognises(text: &str) -> bool {
    // Only a few pairs, such as `Creator` and `Version`, come before the graph.
    let mut parser = Parser::new(text);
    let pairs = std::iter::from_fn(|| parser.pair().ok()?);
    pairs.take(16).any(|(key, value)| is(key, "graph") && value.is_none())
}

pub(super) fn read(draft: &mut Draft) -> Result<()> {
    let mut parser = Parser::new(draft.text);
    let (mut found, mut y_grows_down) = (false, false);
    while let Some((key, value)) = parser.pair()? {
        match value {
            Some(value) => y_grows_down |= is(key, "creator") && value.contains("yFiles"),
            None if !is(key, "graph") => parser.skip_list()?,
            None if found => return Err(parser.fault("a second graph; a file may hold only one")),
            None => {
                found = true;
                graph(&mut parser, draft, y_grows_down)?;
            }
        }
    }
    if found { Ok(()) } else { Err(Error("the file has no `graph [ ... ]`, as GML must".into())) }
}

fn is(key: &str, name: &str) -> bool {
    key.eq_ignore_ascii_case(name)
}

fn graph(parser: &mut Parser, draft: &mut Draft, y_grows_down: bool) -> Result<()> {
    while let Some((key, value)) = parser.pair()? {
        draft.blame(key);
        match value {
            None if is(key, "edge") => edge(parser, draft)?,
            None if is(key, "node") => node(parser, draft, y_grows_down)?,
            None => parser.skip_list()?,
            Some(_) => {}
        }
    }
    Ok(())
}

fn node(parser: &mut Parser, draft: &mut Draft, y_grows_down: bool) -> Result<()> {
    let (mut id, mut look) = (None, Look::default());
    while let Some((key, value)) = parser.pair()? {
        match value {
            Some(value) if is(key, "id") => parser.set_once(&mut id, key, value)?,
            Some(value) => look.attribute(key, &value),
            None if is(key, "graphics") => {
                while let Some((key, value)) = parser.pair()? {
                    match value {
                        Some(value) => look.attribute(key, &value),
                        None => parser.skip_list()?,
                    }
                }
            }
            None => parser.skip_list()?,
        }
    }
    if y_grows_down {
        look.flip();
    }
    let node = draft.declare(&id.ok_or_else(|| draft.fault("this node has no id"))?)?;
    draft.set_look(node, look);
    Ok(())
}

fn edge(parser: &mut Parser, draft: &mut Draft) -> Result<()> {
    let (mut source, mut target, mut weight) = (None, None, Weight::default());
    while let Some((key, value)) = parser.pair()? {
        match value {
            Some(value) if is(key, "source") => parser.set_once(&mut source, key, value)?,
            Some(value) if is(key, "target") => parser.set_once(&mut target, key, value)?,
            Some(value) => draft.link_attribute(&mut weight, key, &value),
            None => parser.skip_list()?,
        }
    }
    let ends =
        source.zip(target).ok_or_else(|| draft.fault("this edge lacks a source or target"))?;
    draft.link_named(&ends.0, &ends.1, weight);
    Ok(())
}

/// A key and its value; no value means that a list has just opened.
type Pair<'a> = (&'a str, Option<Cow<'a, str>>);

struct Parser<'a> {
    text: &'a str,
    offset: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, offset: 0, depth: 0 }
    }

    #[cold]
    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        fault_at(self.text, self.offset, cause)
    }

    fn set_once<T>(&self, place: &mut Option<T>, key: &str, value: T) -> Result<()> {
        place.replace(value).map_or(Ok(()), |_| Err(self.fault(format!("{key} is given twice"))))
    }

    /// The next pair of the open list, or none once it has closed.
    fn pair(&mut self) -> Result<Option<Pair<'a>>> {
        let key = match (self.peek(), self.depth) {
            (None, 0) => return Ok(None),
            (None, _) => return Err(self.fault("the file ends before a closing ]; it is cut off")),
            (Some(b']'), 0) => return Err(self.fault("this ] closes nothing")),
            (Some(b']'), _) => {
                (self.offset, self.depth) = (self.offset + 1, self.depth - 1);
                return Ok(None);
            }
            (Some(first), _) if first.is_ascii_alphabetic() || first == b'_' || first > 127 => {
                self.word()
            }
            (Some(_), _) => {
                let found = quoted(self.text[self.offset..].lines().next().unwrap_or_default());
                return Err(self.fault(format!("expected a GML key, but found {found}")));
            }
        };
        let value = match self.peek() {
            None => return Err(self.fault("the file ends before a value; it is cut off")),
            Some(b']') => return Err(self.fault(format!("{} has no value", quoted(key)))),
            Some(b'[') if self.depth == MAX_NESTING => return Err(self.fault(TOO_DEEP)),
            Some(b'[') => {
                (self.offset, self.depth) = (self.offset + 1, self.depth + 1);
                None
            }
            Some(b'"') => Some(self.string()?),
            Some(_) => Some(self.word().into()),
        };
        Ok(Some((key, value)))
    }

    fn skip_list(&mut self) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            self.pair()?;
        }
        Ok(())
    }

    /// The next byte that is neither space nor comment.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.offset)? {
                b'#' => _ = self.take_until(|byte| byte == b'\n' || byte == b'\r'),
                ..=b' ' => self.offset += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline]
    fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.offset..];
        let length = rest.bytes().position(stops).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    #[inline]
    fn word(&mut self) -> &'a str {
        self.take_until(|byte| matches!(byte, 0..=b' ' | b'[' | b']' | b'"'))
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        let closed = self.text[self.offset + 1..].split_once('"');
        let (content, _) = closed.ok_or_else(|| self.fault("this string is never closed"))?;
        self.offset += content.len() + 2;
        Ok(decode_html_entities(content))
    }
}
