//! Making the user's moves, and saying what may come next.

use super::form::{Form, Shelf};
use crate::{Recording, Window};
use jeton_core::report::{Conditions, Finish};
use jeton_core::stepper::{Action, Move, Stepper};
use jeton_core::trace::{Event, Happening, Header, Recorder};
use jeton_core::{Error, Input, Result, System, Verdict, refuse};
use serde::{Deserialize, Serialize};

/// Each request makes all its moves again, so their number bounds its work.
const MAX_MOVES: usize = 2000;
/// The most ways to answer one handler's choices that are offered.
const MAX_ANSWERS: usize = 32;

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

/// The system and the moves that a request's `body` holds, and the state that they lead to.
fn read(shelf: &Shelf, body: &[u8]) -> Result<(Stepper, Vec<Move>)> {
    let Question { setup, moves } = serde_json::from_slice(body)
        .map_err(|cause| Error(format!("the request is malformed: {cause}")))?;
    if moves.len() > MAX_MOVES {
        refuse!(
            "a run in the studio has at most {MAX_MOVES} steps; for more, use jeton run --html FILE"
        );
    }
    let mut stepper = Stepper::new(&shelf.system(&setup)?);
    let make = |event: &Event| {
        let step = stepper.move_of(event)?;
        stepper.apply(&step, None).map(|_| step)
    };
    let moves = moves.iter().map(make).collect::<Result<_>>()?;
    Ok((stepper, moves))
}

pub fn step(shelf: &Shelf, body: &[u8]) -> Result<Position> {
    let (stepper, moves) = read(shelf, body)?;
    position(shelf, stepper.system(), &moves, None, stepper.finish())
}

pub fn check(shelf: &Shelf, body: &[u8]) -> Result<Position> {
    step(shelf, body)
}

/// The run that makes `moves`, of which those from `loop_start` on repeat for ever.
fn position(
    shelf: &Shelf,
    system: &System,
    moves: &[Move],
    loop_start: Option<usize>,
    finish: Finish,
) -> Result<Position> {
    let is_fault =
        |step: &Move| matches!(step.action, Action::Drop(_) | Action::Duplicate(_) | Action::Crash);
    let conditions = Conditions { faults: moves.iter().any(is_fault), ..Conditions::default() };
    let header = Header::new(system, conditions, "driven in the studio");
    let mut recorder = Recorder::new(system, &header, Vec::new())?;
    for (index, step) in moves.iter().enumerate() {
        if loop_start == Some(index) {
            recorder.start_loop()?;
        }
        recorder.record(step, None)?;
    }
    let stepper = recorder.stepper();
    let mut enabled = Vec::new();
    for possible in stepper.enabled() {
        let Move { node, action, .. } = &possible.step;
        let event = Event::new(None, *node, stepper.admit(&possible.step)?);
        let offer =
            |choices| Offer { event: Event { choices, ..event.clone() }, due: possible.due };
        enabled.extend(answers(stepper, *node, action).into_iter().map(offer));
    }
    let losses = stepper.in_transit().filter_map(|(node, parcel)| {
        Some(Event::new(None, node, Happening::Drop { port: parcel.port, message: parcel.number? }))
    });
    let losses = losses.collect();
    let trace = String::from_utf8(recorder.end(finish)?).expect("JSON is UTF-8");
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
