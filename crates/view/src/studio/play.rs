//! Making the user's moves, and saying what may come next.

use super::form::Form;
use super::registry::Registry;
use crate::{Recording, Window, html};
use jeton_check::{Limits, Options, Schedule};
use jeton_core::EventKind;
use jeton_core::report::Conditions;
use jeton_core::trace::Event;
use jeton_core::{Error, Result, Verdict, refuse};
use jeton_core::{Move, Stepper};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// The server keeps no state, so each request replays all its moves. These limits bound that work.
const MAX_MOVES: usize = 2000;
const MAX_TRACE_BYTES: usize = 10_000_000;
/// The time allowed for the replay, and again for listing the next moves: a handler can be slow.
const PATIENCE: Duration = Duration::from_secs(10);
/// The most ways to answer one handler's choices that are offered.
const MAX_ANSWERS: usize = 32;
/// Where a check gives up as inconclusive.
const CHECK_SECONDS: f64 = 10.0;
const CHECK_BYTES: u64 = 1_000_000_000;

#[derive(Deserialize)]
struct Question {
    setup: Form,
    moves: Vec<Event>,
}

/// The `Position` of `web/src/studio/api.ts`.
#[derive(Serialize)]
pub struct Position {
    recording: Recording,
    trace: String,
    enabled: Vec<Offer>,
    losses: Vec<Event>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<Checked>,
}

#[derive(Serialize)]
struct Offer {
    event: Event,
    due: bool,
}

#[derive(Serialize)]
struct Checked {
    verdict: Verdict,
    states: u64,
    stopped: Option<String>,
}

fn keep_time(started: Instant) -> Result<()> {
    if started.elapsed() > PATIENCE {
        refuse!("the handlers take more than {} s; use fewer nodes", PATIENCE.as_secs());
    }
    Ok(())
}

/// The run that a request's `body` holds.
fn read(registry: &Registry, body: &[u8]) -> Result<Schedule> {
    let Question { setup, moves } = serde_json::from_slice(body)
        .map_err(|cause| Error(format!("the request is malformed: {cause}")))?;
    if moves.len() > MAX_MOVES {
        refuse!(
            "a run in the studio has at most {MAX_MOVES} steps; for more, use jeton run --html FILE"
        );
    }
    let mut stepper = Stepper::new(&registry.system(&setup)?);
    let (started, mut bytes) = (Instant::now(), 0);
    let make = |event: &Event| {
        keep_time(started)?;
        let step = stepper.move_of(event)?;
        bytes += html::json(&stepper.apply(&step, None)?).len();
        if bytes > MAX_TRACE_BYTES {
            refuse!(
                "a run in the studio has at most {} MB of states and messages; use fewer nodes",
                MAX_TRACE_BYTES / 1_000_000
            );
        }
        Ok(step)
    };
    let moves: Vec<Move> = moves.iter().map(make).collect::<Result<_>>()?;
    let faults = moves.iter().any(|step| step.action.is_fault());
    Ok(Schedule::new(stepper.system(), Conditions { faults, ..Conditions::default() }, moves))
}

pub fn step(registry: &Registry, body: &[u8]) -> Result<Position> {
    position(registry, &read(registry, body)?)
}

/// Checks every schedule that begins with the moves, and goes on to a counterexample if any.
pub fn check(registry: &Registry, body: &[u8]) -> Result<Position> {
    let start = read(registry, body)?;
    let usual = Limits::default();
    let limits =
        Limits { seconds: Some(CHECK_SECONDS), bytes: usual.bytes.min(CHECK_BYTES), ..usual };
    let options = Options { prefix: start.moves.clone(), limits, ..Options::default() };
    let checked = jeton_check::check(&start.system, &options)?;
    let check = Some(Checked {
        verdict: checked.verdict(),
        states: checked.states,
        stopped: checked.stopped,
    });
    let conditions = start.conditions;
    let shown = Schedule { conditions, ..checked.counterexample.unwrap_or(start) };
    Ok(Position { check, ..position(registry, &shown)? })
}

fn position(registry: &Registry, schedule: &Schedule) -> Result<Position> {
    let (system, stepper) = (&schedule.system, schedule.stepper()?);
    let (started, mut enabled) = (Instant::now(), Vec::new());
    for possible in stepper.enabled() {
        keep_time(started)?;
        let Move { node, action, .. } = &possible.step;
        let event = Event::new(None, *node, stepper.admit(&possible.step)?);
        let offer =
            |choices| Offer { event: Event { choices, ..event.clone() }, due: possible.due };
        let place = system.place(*node);
        let outcomes = stepper.locals()[*node].outcomes(system, &place, action).take(MAX_ANSWERS);
        enabled.extend(outcomes.map(|(_, stepped)| offer(stepped.answers())));
    }
    let losses = stepper.in_transit().filter_map(|(node, port, envelope)| {
        Some(Event::new(None, node, EventKind::Drop { port, message: envelope.number? }))
    });
    let losses = losses.collect();
    schedule.system.program.audit()?;
    let mut trace = Vec::new();
    schedule.write_trace("driven in the studio", &mut trace)?;
    let trace = String::from_utf8(trace).expect("JSON is UTF-8");
    let recording = Recording::read(registry.workbench, trace.as_bytes(), Window::ALL)?;
    Ok(Position { recording, trace, enabled, losses, check: None })
}
