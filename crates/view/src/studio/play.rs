//! Making the user's moves, and saying what may come next.

use super::form::Form;
use super::shelf::Shelf;
use crate::{Recording, Window, html};
use jeton_check::{Limits, Options, Schedule};
use jeton_core::report::Conditions;
use jeton_core::stepper::{Action, Move, Stepper};
use jeton_core::trace::{Event, Happening};
use jeton_core::{Error, Input, Result, Verdict, refuse};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Each request makes all its moves again, so their number and the size of their trace bound its work.
const MAX_MOVES: usize = 2000;
const MAX_TRACE_BYTES: usize = 10_000_000;
/// How long it may spend making them, and as long trying the next ones: a handler can be slow.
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
fn read(shelf: &Shelf, body: &[u8]) -> Result<Schedule> {
    let Question { setup, moves } = serde_json::from_slice(body)
        .map_err(|cause| Error(format!("the request is malformed: {cause}")))?;
    if moves.len() > MAX_MOVES {
        refuse!(
            "a run in the studio has at most {MAX_MOVES} steps; for more, use jeton run --html FILE"
        );
    }
    let mut stepper = Stepper::new(&shelf.system(&setup)?);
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
    let is_fault =
        |step: &Move| matches!(step.action, Action::Drop(_) | Action::Duplicate(_) | Action::Crash);
    let conditions = Conditions { faults: moves.iter().any(is_fault), ..Conditions::default() };
    Ok(Schedule { system: stepper.system().clone(), conditions, moves, loop_start: None })
}

pub fn step(shelf: &Shelf, body: &[u8]) -> Result<Position> {
    position(shelf, &read(shelf, body)?)
}

/// Checks every schedule that begins with the moves, and goes on to a counterexample if any.
pub fn check(shelf: &Shelf, body: &[u8]) -> Result<Position> {
    let start = read(shelf, body)?;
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
    Ok(Position { check, ..position(shelf, &shown)? })
}

fn position(shelf: &Shelf, schedule: &Schedule) -> Result<Position> {
    let mut stepper = Stepper::new(&schedule.system);
    schedule.moves.iter().try_for_each(|step| stepper.apply(step, None).map(drop))?;
    let (started, mut enabled) = (Instant::now(), Vec::new());
    for possible in stepper.enabled() {
        keep_time(started)?;
        let Move { node, action, .. } = &possible.step;
        let event = Event::new(None, *node, stepper.admit(&possible.step)?);
        let offer =
            |choices| Offer { event: Event { choices, ..event.clone() }, due: possible.due };
        enabled.extend(answers(&stepper, *node, action).into_iter().map(offer));
    }
    let losses = stepper.in_transit().filter_map(|(node, parcel)| {
        Some(Event::new(None, node, Happening::Drop { port: parcel.port, message: parcel.number? }))
    });
    let losses = losses.collect();
    let mut trace = Vec::new();
    schedule.write_trace("driven in the studio", &mut trace)?;
    let trace = String::from_utf8(trace).expect("JSON is UTF-8");
    let recording = Recording::read(shelf.workbench, trace.as_bytes(), Window::ALL)?;
    Ok(Position { recording, trace, enabled, losses, check: None })
}

/// Every way to answer the choices of the handler that `action` calls, found by trying them.
fn answers(stepper: &Stepper, node: usize, action: &Action) -> Vec<Vec<usize>> {
    let input = match action.clone() {
        Action::Start => Input::Start,
        Action::Deliver(parcel) => Input::Receive(parcel.port, parcel.message),
        Action::Request(request) => Input::Request(request),
        Action::Timer(timer) => Input::Timer(timer),
        Action::Drop(_) | Action::Duplicate(_) | Action::Crash => return vec![Vec::new()],
    };
    let (system, mut all, mut next) = (stepper.system(), Vec::new(), Vec::new());
    loop {
        let mut given = next.into_iter();
        let mut choose = |among: usize| given.next().unwrap_or(0).min(among - 1);
        let mut local = stepper.locals()[node].clone();
        let made = local.step(system, &system.place(node), input.clone(), &mut choose).choices;
        next = made.iter().map(|choice| choice.picked).collect();
        all.push(next.clone());
        let open = made.iter().rposition(|choice| choice.picked + 1 < choice.among);
        let Some(last) = open.filter(|_| all.len() < MAX_ANSWERS) else { return all };
        next.truncate(last + 1);
        next[last] += 1;
    }
}
