//! Repeating a trace on today's code.

use super::{Event, Line};
use crate::report::{Conditions, Finish, Run};
use crate::{Error, Result, Stepper, System, Walk, refuse};

/// A trace being repeated, line by line.
pub struct Replay {
    walk: Walk,
    events: u64,
}

/// Repeats the `lines` of a trace of `system` and judges the run afresh, or says where it diverges.
pub fn replay(
    system: &System,
    conditions: Conditions,
    lines: impl IntoIterator<Item = Result<Line>>,
) -> Result<Run> {
    let mut replay = Replay::new(system);
    for line in lines {
        if let Some(finish) = replay.follow(&line?)? {
            return Ok(replay.stepper().run(finish, conditions));
        }
    }
    refuse!("the trace is cut off after event {}: its end is missing", replay.events)
}

impl Replay {
    /// Before the first event.
    pub fn new(system: &System) -> Self {
        Self { walk: Walk::new(system, Conditions::default(), crate::Scope::default()), events: 0 }
    }

    /// The state reached.
    pub fn stepper(&self) -> &Stepper {
        self.walk.stepper()
    }

    /// Repeats `line`. At the end of the trace, returns how the run ends.
    pub fn follow(&mut self, line: &Line) -> Result<Option<Finish>> {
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
                return Ok(Some(match (self.walk.finish()?, recorded) {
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

    fn repeat(&mut self, recorded: &Event) -> Result<()> {
        let step = self.stepper().move_of(recorded)?;
        let event = self.walk.make(&step, recorded.time)?;
        let id = self.stepper().system().scenario.ids[step.node];
        for (what, now, then) in [
            (
                "sends",
                differing(&event.sends, &recorded.sends),
                differing(&recorded.sends, &event.sends),
            ),
            (
                "indicates",
                differing(&event.indications, &recorded.indications),
                differing(&recorded.indications, &event.indications),
            ),
            (
                "outputs",
                differing(&event.outputs, &recorded.outputs),
                differing(&recorded.outputs, &event.outputs),
            ),
            (
                "chooses",
                differing(&event.choices, &recorded.choices),
                differing(&recorded.choices, &event.choices),
            ),
        ] {
            if let (Some(now), Some(then)) = (now, then) {
                refuse!("{id} {what} {now}, but the trace has {then}");
            }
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

/// `these` as JSON, unless they equal `those`.
fn differing<T: PartialEq + serde::Serialize>(these: &[T], those: &[T]) -> Option<String> {
    (these != those).then(|| serde_json::json!(these).to_string())
}
