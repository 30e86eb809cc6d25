//! Reading the lines of a trace.

use super::pipeline::{Batch, Pipeline};
use super::{Event, Header, Line};
use crate::text::JsonLines;
use crate::{Error, Result, refuse};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::io::BufRead;

/// Reads a trace line by line. It yields an error, not a shorter trace, if the end is missing.
pub struct Reader<R> {
    lines: JsonLines<R>,
    ended: bool,
}

impl<R: BufRead> Reader<R> {
    /// The header holds the whole network, which for ten million nodes takes half of this.
    const MOST_LINE_BYTES: usize = 1 << 30;

    /// Reads the header, and is then ready for the lines after it.
    pub fn new(input: R) -> Result<(Header, Self)> {
        #[derive(Deserialize)]
        struct Version {
            jeton_trace: u32,
        }
        let lines = JsonLines::new(input, Self::MOST_LINE_BYTES)
            .map_err(|cause| Error(format!("cannot read the trace: {cause}")))?;
        let mut reader = Self { lines, ended: false };
        if !reader.advance()? {
            refuse!("the trace is empty");
        }
        match serde_json::from_str(reader.current()) {
            Ok(Version { jeton_trace: Header::VERSION }) => Ok((reader.parse()?, reader)),
            Ok(Version { jeton_trace }) => {
                refuse!(
                    "the trace has format {jeton_trace}, and this Jeton reads format {}; upgrade Jeton",
                    Header::VERSION
                )
            }
            Err(cause) if cause.is_eof() && reader.current().contains("jeton_trace") => {
                Err(cut_off(reader.line()))
            }
            Err(_) => refuse!("this is not a Jeton trace: {}", reader.what_else()),
        }
    }

    /// What a file without a header seems to be.
    fn what_else(&mut self) -> &'static str {
        const LINES_SEEN: usize = 4;
        if self.current().starts_with('{')
            && self.current().contains("\"node\"")
            && !self.current().contains("jeton_trace")
        {
            return "it has no header; if it is a program's log, use jeton judge with --html";
        }
        for _ in 0..LINES_SEEN {
            // ShiViz's pattern names the group `clock`, and each event has a map of counters.
            let line = self.current();
            let braced = line.find('{').zip(line.rfind('}')).and_then(|(a, b)| line.get(a..=b));
            let clock = braced.filter(|braced| braced.len() < line.len()).map(serde_json::from_str);
            if line.contains("(?<clock>")
                || matches!(clock, Some(Ok(HashMap::<String, u64> { .. })))
            {
                return "it is a ShiViz log, which Jeton writes but does not read; open it in ShiViz";
            } else if self.advance() != Ok(true) {
                break;
            }
        }
        "its first line is no trace header"
    }

    /// The number of the line last read.
    pub fn line(&self) -> u64 {
        self.lines.number()
    }

    fn current(&self) -> &str {
        self.lines.line()
    }

    /// Moves to the next line that is not blank, if there is one.
    fn advance(&mut self) -> Result<bool> {
        let advanced = self.lines.advance();
        advanced.map_err(|cause| Error(format!("line {} of the trace: {cause}", self.line())))
    }

    fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        parse(self.current(), self.line())
    }

    /// Moves to the next line, which there must be, and says whether it is surely an event.
    fn next_is_event(&mut self) -> Result<bool> {
        if !self.advance()? {
            return Err(cut_off(self.line()));
        }
        let first_key = self.current().trim_start_matches(['{', ' ']);
        Ok(!first_key.starts_with("\"end\"") && !first_key.starts_with("\"loop\""))
    }

    /// The current line. Parsing an event as one gives a better message than trying each kind.
    fn read<B: serde::de::DeserializeOwned>(&mut self, is_event: bool) -> Result<Line<B>> {
        if !is_event {
            match self.parse::<Line>()? {
                Line::End(_) if self.advance()? => {
                    refuse!("line {} comes after the end of the trace", self.line())
                }
                Line::End(finish) => return Ok(Line::End(finish)),
                Line::Loop(events) => return Ok(Line::Loop(events)),
                Line::Event(_) => {}
            }
        }
        self.parse().map(Line::Event)
    }

    /// Shows `follow` each line, with values as text, until it gives an answer. Events are parsed
    /// ahead, but a fault of the file is reported only in its turn.
    pub(super) fn follow<T>(
        mut self,
        mut follow: impl FnMut(&Line<Box<RawValue>>) -> Result<Option<T>>,
    ) -> Result<T> {
        let mut unparsed = Pipeline::<Unparsed>::default();
        loop {
            let mut empty = |batch: &mut Unparsed| {
                batch.text.clear();
                batch.ends.clear();
                batch
                    .events
                    .iter()
                    .try_for_each(|it| follow(it.as_ref().map_err(Error::clone)?).map(drop))
            };
            let is_event = self.next_is_event();
            if is_event == Ok(true) {
                let Unparsed { text, ends, .. } = &mut unparsed.filling;
                text.push_str(self.current());
                ends.push((text.len(), self.line()));
                if text.len() >= Unparsed::BYTES {
                    unparsed.send(empty)?;
                }
                continue;
            }
            unparsed.finish(&mut empty)?;
            if let Some(answer) = follow(&self.read(is_event?)?)? {
                return Ok(answer);
            }
        }
    }
}

/// Lines that are on their way to being events.
#[derive(Default)]
struct Unparsed {
    text: String,
    /// Where each line ends in `text`, and its number.
    ends: Vec<(usize, u64)>,
    events: Vec<Result<Line<Box<RawValue>>>>,
}

impl Batch for Unparsed {
    fn work(&mut self) {
        let mut start = 0;
        self.events.clear();
        self.events.extend(self.ends.iter().map(|&(end, number)| {
            let event: Event<&RawValue> =
                parse(&self.text[std::mem::replace(&mut start, end)..end], number)?;
            Ok(Line::Event(Event { state: None, ..event }.map(RawValue::to_owned)))
        }));
    }
}

fn parse<'a, T: Deserialize<'a>>(line: &'a str, number: u64) -> Result<T> {
    serde_json::from_str(line).map_err(|cause| match cause.is_eof() {
        true => cut_off(number),
        false => Error(format!("line {number} of the trace is damaged: {cause}")),
    })
}

fn cut_off(line: u64) -> Error {
    Error(format!("the trace is cut off at line {line}: its end is missing; record it again"))
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = (!self.ended).then(|| self.next_is_event().and_then(|it| self.read(it)))?;
        self.ended = matches!(line, Err(_) | Ok(Line::End(_)));
        Some(line)
    }
}
