//! The words and signs of DOT.

use crate::read::{fault_at, quoted};
use jeton_core::{Error, Result};
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name, a numeral, a quoted string or an HTML string.
    Id(Cow<'a, str>),
    /// In lower case.
    Keyword(&'static str),
    /// `--` or `->`.
    Edge,
    Sign(u8),
    End,
}

const KEYWORDS: [&str; 6] = ["node", "edge", "graph", "digraph", "subgraph", "strict"];

/// One token at a time.
pub(super) struct Tokens<'a> {
    text: &'a str,
    rest: &'a str,
    pub current: Token<'a>,
    /// Where the current token starts.
    pub offset: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut tokens = Self { text, rest: text, current: Token::End, offset: 0 };
        tokens.advance().map(|_| tokens)
    }

    #[cold]
    pub fn fault(&self, cause: impl std::fmt::Display) -> Error {
        fault_at(self.text, self.offset, cause)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        match self.text[self.offset..].lines().next() {
            Some(found) => self.fault(format!("expected {what}, but found {}", quoted(found))),
            None => self.fault(format!("the file ends before {what}; it is cut off")),
        }
    }

    /// Moves on if `token` is the current one.
    #[inline]
    pub fn accept(&mut self, token: Token) -> Result<bool> {
        if self.current == token { self.advance().map(|_| true) } else { Ok(false) }
    }

    pub fn require(&mut self, sign: u8) -> Result<()> {
        match self.accept(Token::Sign(sign))? {
            true => Ok(()),
            false => Err(self.expected(&format!("a {}", sign as char))),
        }
    }

    /// Moves past the current token if it is an id.
    pub fn id(&mut self) -> Result<Option<Cow<'a, str>>> {
        let Token::Id(id) = &mut self.current else { return Ok(None) };
        let id = std::mem::take(id);
        self.advance().map(|()| Some(id))
    }

    pub fn require_id(&mut self, what: &str) -> Result<Cow<'a, str>> {
        self.id()?.ok_or_else(|| self.expected(what))
    }

    fn advance(&mut self) -> Result<()> {
        self.skip_blanks()?;
        self.offset = self.text.len() - self.rest.len();
        self.current = match self.rest.as_bytes() {
            [] => Token::End,
            [b'-', b'-' | b'>', ..] => {
                self.take(2);
                Token::Edge
            }
            [b'"', ..] => Token::Id(self.joined_strings()?),
            [b'<', ..] => Token::Id(self.html()?.into()),
            [b'-' | b'.' | b'0'..=b'9', ..] => Token::Id(self.numeral()?.into()),
            &[first, ..] if is_letter(first) => {
                let word = self.take_while(0, |byte| is_letter(byte) || byte.is_ascii_digit());
                // Graphviz would take it for a letter, and make a node of an indentation.
                if word.contains('\u{a0}') {
                    return Err(self.fault("a no-break space stands outside quotes"));
                }
                let keyword = KEYWORDS.into_iter().find(|key| key.eq_ignore_ascii_case(word));
                keyword.map_or(Token::Id(word.into()), Token::Keyword)
            }
            &[sign, ..] => {
                self.take(1);
                Token::Sign(sign)
            }
        };
        Ok(())
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    /// Takes `first` bytes and then those that belong.
    #[inline]
    fn take_while(&mut self, first: usize, belongs: impl Fn(u8) -> bool) -> &'a str {
        self.take(first + self.rest.bytes().skip(first).take_while(|&byte| belongs(byte)).count())
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            self.take_while(0, |byte| byte <= b' ');
            match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => {
                    self.take_while(1, |byte| !b"\r\n".contains(&byte))
                }
                [b'/', b'*', ..] => {
                    self.offset = self.text.len() - self.rest.len();
                    let end = self.rest[2..].find("*/");
                    self.take(4 + end.ok_or_else(|| self.fault("this comment is never closed"))?)
                }
                _ => return Ok(()),
            };
        }
    }

    /// Graphviz would split `2a` or `1.2.3` into two nodes, which nobody means.
    fn numeral(&mut self) -> Result<&'a str> {
        let word = self.take_while(1, |byte| is_letter(byte) || matches!(byte, b'.' | b'0'..=b'9'));
        let unsigned = word.strip_prefix('-').unwrap_or(word);
        let digits = unsigned.bytes().filter(u8::is_ascii_digit).count();
        match digits > 0 && unsigned.len() == digits + usize::from(unsigned.contains('.')) {
            true => Ok(word),
            false => {
                Err(self.fault(format!("{} is no number, so DOT needs it in quotes", quoted(word))))
            }
        }
    }

    fn html(&mut self) -> Result<&'a str> {
        let mut depth = 0;
        let end = self.rest.bytes().position(|byte| {
            depth += i64::from(byte == b'<') - i64::from(byte == b'>');
            depth == 0
        });
        let end = end.ok_or_else(|| self.fault("this < is never closed"))?;
        Ok(&self.take(end + 1)[1..end])
    }

    /// `"a" + "b"` is `"ab"`.
    fn joined_strings(&mut self) -> Result<Cow<'a, str>> {
        let mut joined = Cow::Borrowed("");
        loop {
            self.string(&mut joined)?;
            let start = self.offset;
            self.skip_blanks()?;
            self.offset = start;
            let Some(rest) = self.rest.strip_prefix('+') else { return Ok(joined) };
            self.rest = rest;
            self.skip_blanks()?;
            if !self.rest.starts_with('"') {
                return Err(self.fault("a + must join two quoted strings"));
            }
        }
    }

    /// A backslash escapes only a quote or a line end; before anything else it stays.
    fn string(&mut self, content: &mut Cow<'a, str>) -> Result<()> {
        self.take(1);
        loop {
            *content += self.take_while(0, |byte| byte != b'"' && byte != b'\\');
            let (length, meaning) = match self.rest.as_bytes() {
                [] => return Err(self.fault("this string is never closed")),
                [b'"', ..] => break,
                [_, b'"', ..] => (2, "\""),
                [_, b'\\', ..] => (2, "\\\\"),
                [_, b'\r', b'\n', ..] => (3, ""),
                [_, b'\n', ..] => (2, ""),
                _ => (1, "\\"),
            };
            self.take(length);
            *content += meaning;
        }
        self.take(1);
        Ok(())
    }
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || byte > 127
}
