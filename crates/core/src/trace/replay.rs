//! Repeating a trace on today's code.

use super::{Event, Happening, Lasso, Line};
use crate::report::{Conditions, Finish, Run};
use crate::stepper::{Action, Move, Stepper};
use crate::{Error, Problem, Result, System, refuse};

/// A trace being repeated, line by line.
pub struct Replay {
    stepper: Stepper,
    lasso: Option<Lasso>,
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
            return Ok(replay.stepper.run(finish, conditions));
        }
    }
    refuse!("the trace is cut off after event {}: its end is missing", replay.events)
}

impl Replay {
    /// Before the first event.
    pub fn new(system: &System) -> Self {
        Self { stepper: Stepper::new(system), lasso: None, events: 0 }
    }

    /// The state reached.
    pub fn stepper(&self) -> &Stepper {
        &self.stepper
    }

    /// Repeats `line`. At the end of the trace, returns how the run ends.
    pub fn follow(&mut self, line: &Line) -> Result<Option<Finish>> {
        match line {
            Line::Loop(_) => self.lasso = Some(Lasso::new(&self.stepper)),
            Line::Event(event) => {
                self.events += 1;
                let repeated = self.repeat(event);
                repeated.map_err(|cause| {
                    Error(format!("the replay diverges at event {}: {cause}", self.events))
                })?;
            }
            Line::End(recorded) => {
                let finish = match self.lasso.take() {
                    Some(lasso) if self.stepper.violation().is_none() => {
                        lasso.close(&self.stepper)?
                    }
                    _ => self.stepper.finish(),
                };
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

    fn repeat(&mut self, recorded: &Event) -> Result<()> {
        let step = self.stepper.move_of(recorded)?;
        let event = self.stepper.advance(&step, recorded.time)?;
        let id = self.stepper.system().scenario.ids[step.node];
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
        if let Some(lasso) = &mut self.lasso {
            lasso.follow(&step, &self.stepper);
        }
        Ok(())
    }
}

/// `these` as JSON, unless they equal `those`.
fn differing<T: PartialEq + serde::Serialize>(these: &[T], those: &[T]) -> Option<String> {
    (these != those).then(|| serde_json::json!(these).to_string())
}

impl Stepper {
    /// The move that `event` records, if what it names exists in this state.
    pub fn move_of(&self, event: &Event) -> Result<Move> {
        let node = event.node;
        let Some(local) = self.locals().get(node) else {
            refuse!("there is no node at position {node}")
        };
        let parcel = |port, number| {
            let found = self.arriving(node, port).find(|parcel| parcel.number == Some(number));
            let id = self.system().scenario.ids[node];
            found.ok_or_else(|| {
                Error(format!("message {number} is not on its way to port {port} of {id}"))
            })
        };
        let action = match event.happening {
            Happening::Start => Action::Start,
            Happening::Crash => Action::Crash,
            Happening::Deliver { port, message } => Action::Deliver(parcel(port, message)?),
            Happening::Drop { port, message } => Action::Drop(parcel(port, message)?),
            Happening::Duplicate { port, message, .. } => Action::Duplicate(parcel(port, message)?),
            Happening::Request { ref request } => {
                match self.system().problem.parse_request(request) {
                    Ok(request) => Action::Request(request),
                    Err(cause) => refuse!("{request} is no request of this problem: {cause}"),
                }
            }
            Happening::Timer { ref timer } => {
                match local.timers.iter().find(|armed| armed.to_string() == *timer) {
                    Some(armed) => Action::Timer(*armed),
                    None => refuse!("the timer {timer} is not armed"),
                }
            }
        };
        Ok(Move { node, action, choices: event.choices.clone() })
    }
}
