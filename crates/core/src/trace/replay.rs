//! Repeating a trace on today's code.

use super::{Event, Line, Reader, Sent};
use crate::report::{Conditions, Finish, Run};
use crate::{AnyValue, Error, Json, Result, Stepper, System, Walk, refuse};
use serde::Serialize;
use std::io::BufRead;

/// A trace being repeated, line by line.
pub struct Replay {
    walk: Walk,
    events: u64,
    /// Room for the texts of two values that are compared.
    texts: [Vec<u8>; 2],
}

/// Repeats the `lines` of a trace of `system` and judges the run afresh, or says where it diverges.
pub fn replay(system: &System, conditions: Conditions, lines: Reader<impl BufRead>) -> Result<Run> {
    let mut replay = Replay::new(system);
    let finish = lines.follow(|line| replay.follow(line))?;
    Ok(replay.stepper().run(finish, conditions))
}

impl Replay {
    /// Before the first event.
    pub fn new(system: &System) -> Self {
        let walk = Walk::new(system, Conditions::default(), crate::Scope::default());
        Self { walk, events: 0, texts: Default::default() }
    }

    /// The state reached.
    pub fn stepper(&self) -> &Stepper {
        self.walk.stepper()
    }

    /// Repeats `line`. At the end of the trace, returns how the run ends.
    pub fn follow(&mut self, line: &Line<impl Serialize>) -> Result<Option<Finish>> {
        match line {
            Line::Loop(_) => self.walk.start_loop(),
            // The engine may have noticed later than we do, and gone on.
            Line::Event(_) if self.stepper().violation().is_some() => {}
            Line::Event(event) => {
                self.events += 1;
                let repeated = self.repeat(event);
                repeated.map_err(|cause| {
                    Error(format!("the replay diverges at event {}: {cause}", self.events))
                })?;
            }
            Line::End(recorded) => {
                let walk = &self.walk;
                let finish =
                    walk.finish().or_else(|it| walk.finish_after_second_lap().ok_or(it))?;
                return Ok(Some(match (finish, recorded) {
                    (Finish::Stopped(_), Finish::Stopped(_)) => recorded.clone(),
                    (Finish::Stopped(_), _) => {
                        refuse!(
                            "the replay diverges after event {}: the trace ends, but the run is not over",
                            self.events
                        )
                    }
                    (finish, _) => finish,
                }));
            }
        }
        Ok(None)
    }

    fn repeat<B: Serialize>(&mut self, recorded: &Event<B>) -> Result<()> {
        let step = self.stepper().move_of(recorded)?;
        let event = self.walk.make(&step, recorded.time)?;
        let id = self.stepper().system().scenario.ids[step.node];
        let is_alike = |(now, then): (&Sent<AnyValue>, &Sent<B>)| {
            (now.message, now.port, now.to, &now.kind)
                == (then.message, then.port, then.to, &then.kind)
                && are_written_alike(&mut self.texts, &now.body, &then.body)
        };
        let sends_agree = event.sends.len() == recorded.sends.len()
            && event.sends.iter().zip(&recorded.sends).all(is_alike);
        // Texts that differ may still mean the same, as after another program has rewritten them.
        let as_json = || event.clone().shown();
        let compare = |what: &str, now: Json, then: Json| match now == then {
            true => Ok(()),
            false => refuse!("{id} {what} {now}, but the trace has {then}"),
        };
        if !sends_agree {
            compare("sends", parsed(&as_json().sends), parsed(&recorded.sends))?;
        }
        if event.indications != recorded.indications {
            compare("indicates", parsed(&event.indications), parsed(&recorded.indications))?;
        }
        let has_outputs = !event.outputs.is_empty() || !recorded.outputs.is_empty();
        if has_outputs && !are_written_alike(&mut self.texts, &event.outputs, &recorded.outputs) {
            compare("outputs", parsed(&as_json().outputs), parsed(&recorded.outputs))?;
        }
        // `!=` would call `memcmp`, which is slow on the dangling pointer of an empty vector.
        if event.choices.iter().ne(&recorded.choices) {
            compare("chooses", parsed(&event.choices), parsed(&recorded.choices))?;
        }
        if event.halted != recorded.halted {
            refuse!(
                "{id} {}, unlike in the trace",
                if event.halted { "halts" } else { "does not halt" }
            );
        }
        Ok(())
    }
}

fn are_written_alike(
    texts: &mut [Vec<u8>; 2],
    one: &impl Serialize,
    other: &impl Serialize,
) -> bool {
    let [first, second] = texts;
    first.clear();
    second.clear();
    serde_json::to_writer(&mut *first, one).is_ok()
        && serde_json::to_writer(&mut *second, other).is_ok()
        && first == second
}

/// A recorded value may be too deep, or hold too large a number, to be parsed.
fn parsed(value: &impl Serialize) -> Json {
    serde_json::to_value(value).unwrap_or_else(|cause| cause.to_string().into())
}
