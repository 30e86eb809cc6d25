//! Writing the lines of a trace.

use super::pipeline::{Batch, Pipeline};
use super::{Event, Header, Line};
use crate::report::Finish;
use crate::{AnyValue, Error, Move, Result, Schedule, Stepper, System, problem::show};
use std::io::Write;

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
        self.line.clear();
        serde_json::to_writer(&mut self.line, line).map_err(unwritable)?;
        self.line.push(b'\n');
        self.output.write_all(&self.line).map_err(unwritable)
    }
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error(format!("cannot write the trace: {cause}"))
}

/// Events on their way to being text.
#[derive(Default)]
struct Unwritten {
    /// Each with where its state ends in `states`.
    events: Vec<(Event<AnyValue>, usize)>,
    /// A state is written at once, since a copy of it would cost about as much.
    states: Vec<u8>,
    text: Vec<u8>,
}

impl Batch for Unwritten {
    fn work(&mut self) {
        let (text, mut start) = (&mut self.text, 0);
        for (event, end) in &self.events {
            or_shown(text, |text| serde_json::to_writer(text, event), || event.clone().shown());
            if start < *end {
                text.pop();
                text.extend_from_slice(b",\"state\":");
                text.extend_from_slice(&self.states[start..*end]);
                text.push(b'}');
            }
            text.push(b'\n');
            start = *end;
        }
    }
}

impl Unwritten {
    /// Messages may be of any size, so the first batch has only so many events.
    const FIRST_EVENTS: usize = 128;

    /// Moves its text to `output`, and says how many such events make a batch.
    fn write(&mut self, output: &mut impl Write) -> Result<usize> {
        let fitting = Self::BYTES * self.events.len() / self.text.len().max(1);
        output.write_all(&self.text).map_err(unwritable)?;
        self.events.clear();
        self.states.clear();
        self.text.clear();
        Ok(fitting)
    }
}

/// Lets `write` add a value to `text`. One that JSON cannot hold is added as `shown`.
fn or_shown<T: serde::Serialize>(
    text: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    shown: impl FnOnce() -> T,
) {
    let start = text.len();
    if write(text).is_err() {
        text.truncate(start);
        serde_json::to_writer(text, &shown()).expect("it is JSON already");
    }
}

/// Turns an engine's moves into a trace.
pub struct Recorder<W> {
    stepper: Stepper,
    writer: Writer<W>,
    events: u64,
    unwritten: Pipeline<Unwritten>,
    batch_events: usize,
}

impl<W: Write> Recorder<W> {
    /// Starts the trace of a run of `system`.
    pub fn new(system: &System, header: &Header, output: W) -> Result<Self> {
        // The engine judges the run. Recording it must not change the verdict.
        let mut system = system.clone();
        system.formulas = [].into();
        Ok(Self {
            stepper: Stepper::new(&system),
            writer: Writer::new(output, header)?,
            events: 0,
            unwritten: Pipeline::default(),
            batch_events: Unwritten::FIRST_EVENTS,
        })
    }

    /// Makes `step`. What it did is written by the [`end`](Self::end) at the latest.
    pub fn record(&mut self, step: &Move, time: Option<f64>) -> Result<()> {
        self.events += 1;
        let event = self.stepper.make(step, time).map_err(|cause| {
            Error(format!(
                "event {} cannot be repeated, so a handler is not a pure function: {cause}",
                self.events
            ))
        })?;
        let Unwritten { events, states, .. } = &mut self.unwritten.filling;
        if let Some(state) = self.stepper.state_after(step) {
            let params = &self.stepper.system().params;
            or_shown(states, |text| state.write_json(params, text), || show(state));
        }
        events.push((event, states.len()));
        if events.len() < self.batch_events && states.len() < Unwritten::BYTES {
            return Ok(());
        }
        let output = &mut self.writer.output;
        self.unwritten.send(|batch| batch.write(output).map(|fitting| self.batch_events = fitting))
    }

    fn catch_up(&mut self) -> Result<()> {
        self.unwritten.finish(|batch| batch.write(&mut self.writer.output).map(drop))
    }

    /// Says that the moves from here to the end repeat for ever.
    pub fn start_loop(&mut self) -> Result<()> {
        self.catch_up()?;
        self.writer.write(&Line::Loop(self.events))
    }

    /// Ends the trace.
    pub fn end(mut self, finish: Finish) -> Result<W> {
        self.catch_up()?;
        self.writer.end(finish)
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
