//! Any algorithm, driven by its problem's own application as in a simulated run.

use crate::runtime::{Application, Member, after};
use crate::transport::Mesh;
use crate::{Result, Seat};
use jeton_core::{AnyNode, AnyProblem, AnyValue, Input, Json, Judged, Observation, Place};
use jeton_core::{EventKind, Problem, Rng, Status};
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};
use tokio::time::Instant;

/// Steps kept until they are fetched. A node that gets this far ahead of its reader stops.
const MOST_STEPS: usize = 1 << 20;

/// One node of any program, whose requests come from its problem's own application.
pub struct Workload(pub(crate) Member<AnyNode, Script>);

impl Workload {
    /// Starts the node in `seat`. It runs once every node is present.
    pub fn start(seat: Seat) -> Result<Self> {
        let system = seat.cluster.system.clone();
        let script = Script {
            record: system.problem.new_record(&system.place(seat.position)),
            problem: system.problem.clone(),
            has_application: system.program.has_application,
            rng: Rng::new(seat.seed, &format!("application at {}", seat.position)),
            delay: seat.cluster.timing.delay,
            application: Default::default(),
            call_time: None,
            may_plan: true,
            steps: Vec::new(),
        };
        Member::start(seat, &system, "workload", script).map(Self)
    }

    /// What the node has told its application since the last call, as a trace would show it.
    /// `None` once the node has halted, and all the others too.
    pub async fn indications(&self) -> Result<Option<Vec<Json>>> {
        let next = self.0.until(|engine, _| {
            let told: Vec<_> = engine.app.steps.drain(..).flat_map(|step| step.told).collect();
            Ok(if told.is_empty() { engine.has_halted().then_some(None) } else { Some(Some(told)) })
        });
        let told = self.0.or_leave(next.await).await?;
        if told.is_none() {
            self.0.close().await?;
        }
        Ok(told)
    }

    /// Stops the whole cluster, giving the other nodes `cause`.
    pub async fn stop(&self, cause: &str) {
        self.0.stop(cause).await;
    }
}

/// One step of a node, with enough to repeat it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    /// By [`clock`].
    pub at: u64,
    pub kind: EventKind,
    pub choices: Vec<usize>,
    /// What the node indicated.
    pub told: Vec<Json>,
}

/// A time that the processes of one machine share, in nanoseconds.
pub(crate) fn clock() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

pub(crate) struct Script {
    pub problem: AnyProblem,
    record: AnyValue,
    has_application: bool,
    rng: Rng,
    delay: Duration,
    application: jeton_core::Application<AnyProblem>,
    /// When its planned call is to be made.
    call_time: Option<Instant>,
    /// Whether there has been a request or an indication since the application was last asked.
    may_plan: bool,
    pub steps: Vec<Step>,
}

impl Application<AnyNode> for Script {
    fn begin(&mut self, input: &Input<AnyNode>) {
        let kind = input.logged(&self.problem);
        self.steps.push(Step { at: clock(), kind, choices: Vec::new(), told: Vec::new() });
    }

    fn chose(&mut self, picked: usize) {
        self.steps.last_mut().expect("a step has begun").choices.push(picked);
    }

    fn observe(&mut self, place: &Place, seen: Observation<AnyProblem>) -> Judged {
        if let Observation::Indicated(indication) = seen {
            let step = self.steps.last_mut().expect("a step has begun");
            step.told.extend(self.problem.show_indication(indication));
        }
        self.may_plan |= matches!(seen, Observation::Indicated(_) | Observation::Requested(_));
        self.problem.note(place, seen, &mut self.record)
    }

    fn settle(&mut self, mesh: &mut Mesh) -> Result<Option<AnyValue>> {
        if self.steps.len() > MOST_STEPS {
            return Err(crate::Error::Stopped("it makes steps faster than they are read".into()));
        }
        if self.call_time.take_if(|due| *due <= Instant::now()).is_some() {
            if self.application.confirm(&self.problem, &mesh.place, &self.record) {
                return Ok(self.application.planned.take());
            }
            self.may_plan = true;
        }
        let caller = (&mesh.place, &self.record, Status::Running);
        if std::mem::take(&mut self.may_plan)
            && self.has_application
            && let Some(wait) = self.application.plan(&self.problem, caller, &mut self.rng)
        {
            self.call_time = Some(after(wait, self.delay));
        }
        Ok(None)
    }

    fn alarm(&self) -> Option<Instant> {
        self.call_time
    }
}
