//! Making the user's moves, and saying what may come next.

use super::form::Form;
use super::registry::{MAX_MOVES, Registry};
use super::watch::Code;
use crate::{Recording, Window, html};
use jeton_check::{Limits, Options, Progress, Schedule};
use jeton_core::faults::Faults;
use jeton_core::report::Conditions;
use jeton_core::trace::{Disconnection, Event, Header};
use jeton_core::{Move, Result, Scenario, Scope, Stepper, Verdict, Violation, refuse};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The server keeps no state, so each request replays all its moves. These limits and
/// [`MAX_MOVES`] bound that work.
const MAX_TRACE_BYTES: usize = 10_000_000;
/// The time allowed for the replay, and again for listing the next moves: a handler can be slow.
const PATIENCE: Duration = Duration::from_secs(10);
/// The most ways to answer one handler's choices that are offered.
const MAX_ANSWERS: usize = 32;
/// Where a check gives up as inconclusive.
const CHECK_SECONDS: f64 = 10.0;
const CHECK_BYTES: u64 = 1_000_000_000;

/// The `Work` of `web/src/studio/api.ts`.
#[derive(Deserialize)]
pub struct Work {
    setup: Form,
    moves: Vec<Event>,
    #[serde(rename = "loop")]
    loop_start: Option<usize>,
    /// Only to be recorded: the page offers no delivery across them.
    #[serde(default)]
    disconnections: Vec<Disconnection>,
}

/// The `Position` of `web/src/studio/api.ts`.
#[derive(Serialize)]
pub struct Position {
    recording: Recording,
    trace: String,
    enabled: Vec<Offer>,
    shortfall: Option<Shortfall>,
    version: String,
    check: Option<Checked>,
}

/// How many of the moves could be made, and why the next could not.
#[derive(Serialize)]
struct Shortfall {
    kept: usize,
    cause: String,
}

#[derive(Serialize)]
struct Offer {
    event: Event,
    due: bool,
}

#[derive(Serialize)]
struct Checked {
    verdict: Verdict,
    from: usize,
    states: u64,
    requests: Option<u32>,
    params: BTreeMap<String, String>,
    stopped: Option<String>,
    unjudged: BTreeSet<String>,
    left_out: u64,
    unreached: Option<Violation>,
}

fn keep_time(started: Instant) -> Result<()> {
    if started.elapsed() > PATIENCE {
        refuse!("the handlers take more than {} s; use fewer nodes", PATIENCE.as_secs());
    }
    Ok(())
}

/// The run of `work`, as far as its moves apply: the code or the setup may have changed under them.
fn schedule(
    registry: &Registry,
    code: &Code,
    work: &Work,
) -> Result<(Schedule, Option<Shortfall>)> {
    let Work { setup, moves, loop_start, .. } = work;
    if moves.len() > MAX_MOVES {
        refuse!(
            "a run in the studio has at most {MAX_MOVES} steps; for more, use jeton run --html FILE"
        );
    }
    let mut stepper = Stepper::new(&registry.system(code, setup)?);
    let (started, mut bytes, mut made, mut shortfall) = (Instant::now(), 0, Vec::new(), None);
    for event in moves {
        keep_time(started)?;
        if let Some(violation) = stepper.violation() {
            let cause = format!("the last of them breaks \"{}\"", violation.property);
            shortfall = Some(Shortfall { kept: made.len(), cause });
            break;
        }
        let applied =
            stepper.move_of(event).and_then(|step| Ok((stepper.apply(&step, None)?, step)));
        match applied {
            Ok((event, step)) => {
                bytes += html::json(&event).len();
                made.push(step);
            }
            Err(cause) => {
                shortfall = Some(Shortfall { kept: made.len(), cause: cause.0 });
                break;
            }
        }
        if bytes > MAX_TRACE_BYTES {
            refuse!(
                "a run in the studio has at most {} MB of states and messages; use fewer nodes",
                MAX_TRACE_BYTES / 1_000_000
            );
        }
    }
    let faults = made.iter().any(|step| step.action.is_fault());
    let plain =
        Schedule::new(stepper.system(), Conditions { faults, ..Conditions::default() }, made);
    // A loop is kept only while it still closes and breaks a property.
    let starves =
        |lasso: &Schedule| lasso.run().is_ok_and(|run| !run.finish.violations().is_empty());
    let lasso =
        loop_start.map(|_| Schedule { loop_start: *loop_start, ..plain.clone() }).filter(starves);
    Ok((lasso.unwrap_or(plain), shortfall))
}

pub fn step(registry: &Registry, work: Work) -> Result<Position> {
    let code = registry.watch.last();
    let (schedule, shortfall) = schedule(registry, &code, &work)?;
    Ok(Position { shortfall, ..position(&code, &schedule, work.disconnections)? })
}

/// Checks every schedule that begins with the moves, and goes on to a counterexample if any.
pub fn check(registry: &Registry, work: Work, progress: Arc<Progress>) -> Result<Position> {
    let code = registry.watch.fresh();
    let (start, shortfall) = schedule(registry, &code, &work)?;
    let usual = Limits::default();
    let limits =
        Limits { seconds: Some(CHECK_SECONDS), bytes: usual.bytes.min(CHECK_BYTES), ..usual };
    let options = Options { prefix: start.moves.clone(), limits, progress, ..Options::default() };
    let checked = jeton_check::check(&start.system, &options)?;
    let unjudged = start.system.unjudged().into_iter().chain(checked.unjudged.clone());
    let check = Some(Checked {
        verdict: checked.verdict(),
        from: start.moves.len(),
        states: checked.states,
        requests: start.system.scenario.requests,
        params: start.system.scenario.params.clone(),
        stopped: checked.stopped,
        unjudged: unjudged.map(|it| it.property.into()).collect(),
        left_out: checked.left_out,
        unreached: checked.unreached,
    });
    let conditions = start.conditions;
    let shown = Schedule { conditions, ..checked.counterexample.unwrap_or(start) };
    Ok(Position { check, shortfall, ..position(&code, &shown, work.disconnections)? })
}

/// Any number of each fault that makes sense in `scenario`.
fn widest_scope(scenario: &Scenario) -> Scope {
    let any = Faults::FOREVER;
    let all = Faults { losses: any, duplicates: any, crashes: any, restarts: any, mistakes: any };
    let faults = all.check(scenario).map_or(Faults { restarts: 0, ..all }, |()| all);
    Scope { faults, ..Scope::default() }
}

fn position(
    code: &Code,
    schedule: &Schedule,
    disconnections: Vec<Disconnection>,
) -> Result<Position> {
    let system = &schedule.system;
    let stepper =
        Schedule { scope: widest_scope(&system.scenario), ..schedule.clone() }.stepper()?;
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
    schedule.system.program.audit()?;
    let mut trace = Vec::new();
    let header = Header::new(system, schedule.conditions, "driven in the studio");
    schedule.write_under(&Header { disconnections, ..header }, &mut trace)?;
    let trace = String::from_utf8(trace).expect("JSON is UTF-8");
    let recording = Recording::read(&code.workbench, trace.as_bytes(), Window::ALL)?;
    Ok(Position {
        recording,
        trace,
        enabled,
        shortfall: None,
        version: code.version(),
        check: None,
    })
}
