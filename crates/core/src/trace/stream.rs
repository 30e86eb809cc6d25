//! Writing and reading the lines of a trace.

use super::{Event, Header, Line};
use crate::Schedule;
use crate::report::Finish;
use crate::text::JsonLines;
use crate::{
    AnyNode, AnyParams, AnyValue, Error, Move, Result, Stepper, System, problem::show, refuse,
};
use serde::Deserialize;
use std::collections::HashMap;
use std::io::{BufRead, Write};

/// Writes a trace line by line.
pub struct Writer<W> {
    output: W,
    /// A line is put together here, since the output would be called for each of its tokens.
    line: Vec<u8>,
}

impl<W: Write> Writer<W> {
    /// Starts a trace with `header`.
    pub fn new(output: W, header: &Header) -> Result<Self> {
        let mut writer = Self { output, line: Vec::new() };
        writer.put(header)?;
        Ok(writer)
    }

    /// Adds `line`.
    pub fn write(&mut self, line: &Line) -> Result<()> {
        self.put(line)
    }

    /// Adds the last line and flushes.
    pub fn end(mut self, finish: Finish) -> Result<W> {
        self.write(&Line::End(finish))?;
        self.output.flush().map_err(unwritable)?;
        Ok(self.output)
    }

    fn put(&mut self, line: &impl serde::Serialize) -> Result<()> {
        compose(&mut self.line, line).map_err(unwritable)?;
        self.output.write_all(&self.line).map_err(unwritable)
    }

    /// Adds `event`, with the state of its node if a handler ran. Both go straight to text.
    fn write_event(
        &mut self,
        event: Event<AnyValue>,
        state: Option<&AnyNode>,
        params: &AnyParams,
    ) -> Result<()> {
        let line = &mut self.line;
        let composed = compose(line, &event).and_then(|()| {
            let Some(state) = state else { return Ok(()) };
            line.truncate(line.len() - "}\n".len());
            line.extend_from_slice(b",\"state\":");
            state.write_json(params, line).map(|()| line.extend_from_slice(b"}\n"))
        });
        match composed {
            Ok(()) => self.output.write_all(&self.line).map_err(unwritable),
            Err(_) => self.put(&Event { state: state.map(show), ..event.shown() }),
        }
    }
}

fn compose(line: &mut Vec<u8>, value: &impl serde::Serialize) -> serde_json::Result<()> {
    line.clear();
    serde_json::to_writer(&mut *line, value)?;
    line.push(b'\n');
    Ok(())
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error(format!("cannot write the trace: {cause}"))
}

/// Turns an engine's moves into a trace.
pub struct Recorder<W> {
    stepper: Stepper,
    writer: Writer<W>,
    events: u64,
}

impl<W: Write> Recorder<W> {
    /// Starts the trace of a run of `system`.
    pub fn new(system: &System, header: &Header, output: W) -> Result<Self> {
        // The engine judges the run. Recording it must not change the verdict.
        let mut system = system.clone();
        system.formulas = [].into();
        Ok(Self { stepper: Stepper::new(&system), writer: Writer::new(output, header)?, events: 0 })
    }

    /// Makes `step` and writes what it did.
    pub fn record(&mut self, step: &Move, time: Option<f64>) -> Result<()> {
        self.events += 1;
        let event = self.stepper.make(step, time).map_err(|cause| {
            Error(format!(
                "event {} cannot be repeated, so a handler is not a pure function: {cause}",
                self.events
            ))
        })?;
        self.writer.write_event(
            event,
            self.stepper.state_after(step),
            &self.stepper.system().params,
        )
    }

    /// Says that the moves from here to the end repeat for ever.
    pub fn start_loop(&mut self) -> Result<()> {
        self.writer.write(&Line::Loop(self.events))
    }

    /// Ends the trace.
    pub fn end(self, finish: Finish) -> Result<W> {
        self.writer.end(finish)
    }
}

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
                Err(reader.cut_off())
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
        serde_json::from_str(self.current()).map_err(|cause| match cause.is_eof() {
            true => self.cut_off(),
            false => Error(format!("line {} of the trace is damaged: {cause}", self.line())),
        })
    }

    fn cut_off(&self) -> Error {
        Error(format!(
            "the trace is cut off at line {}: its end is missing; record it again",
            self.line()
        ))
    }

    /// The next line, whose values may borrow their text.
    pub(super) fn read<'a, B: Deserialize<'a>>(&'a mut self) -> Result<Line<B>> {
        if !self.advance()? {
            return Err(self.cut_off());
        }
        let first_key = self.current().trim_start_matches(['{', ' ']);
        // Parsing an event as one gives a better message than trying each kind of line.
        if first_key.starts_with("\"end\"") || first_key.starts_with("\"loop\"") {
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
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        let line = (!self.ended).then(|| self.read())?;
        self.ended = matches!(line, Err(_) | Ok(Line::End(_)));
        Some(line)
    }
}

impl Schedule {
    /// Writes it as a trace that `replay` repeats. `origin` tells people how it was found.
    pub fn write_trace(&self, origin: &str, output: &mut dyn Write) -> Result<()> {
        self.write_under(&Header::new(&self.system, self.conditions, origin), output)
    }

    /// The same, under a `header` that says more of it.
    pub fn write_under(&self, header: &Header, output: &mut dyn Write) -> Result<()> {
        let mut recorder = Recorder::new(&self.system, header, output)?;
        for (index, step) in self.moves.iter().enumerate() {
            if self.loop_start == Some(index) {
                recorder.start_loop()?;
            }
            recorder.record(step, None)?;
        }
        recorder.end(self.run()?.finish).map(drop)
    }
}
