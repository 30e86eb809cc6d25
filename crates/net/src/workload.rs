//! Any algorithm, driven by its problem's own application as in a simulated run.

use crate::clock::wall_time;
use crate::cluster::Membership;
use crate::runtime::{Application, Engine, Event, Member, Saver};
use crate::store::Store;
use crate::transport::{Handler, Mesh};
use crate::{Error, Result, Seat};
use jeton_core::{Activity, AnyNode, AnyProblem, AnyValue, Json, Judged, Observation, Place};
use jeton_core::{EventKind, Problem, Rng, Status, refuse};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::Path;
use std::time::Duration;

/// Lines kept until they are fetched. A node that gets this far ahead of its reader stops.
const MOST_UNREAD: usize = 1 << 20;
/// Steps that send nothing wait for a later commit, but no more than so many.
const MOST_UNCOMMITTED: usize = 1 << 20;

/// One node of any program, whose requests come from its problem's own application.
pub struct Workload(pub(crate) Member<AnyNode, Script>);

impl Workload {
    /// Starts the node in `seat`. It runs once every node is present, and stops if one is lost.
    pub fn start(seat: Seat) -> Result<Self> {
        Self::launch(seat, None, None)
    }

    /// Starts the node in `seat`, whose algorithm must
    /// [tolerate crashes](crate::Cluster::tolerates_crashes). It runs with or without the others,
    /// and keeps its durable state in the file `store`. If that exists, this is a restart.
    pub fn start_durable(mut seat: Seat, store: &Path) -> Result<Self> {
        if !seat.cluster.tolerates_crashes() {
            refuse!("{} cannot go on after a crash", seat.cluster.system.program.name());
        }
        seat.membership = Membership::Heartbeats;
        seat.ensure_detectable()?;
        Self::launch(seat, Some(store), None)
    }

    pub(crate) fn launch(
        mut seat: Seat,
        store: Option<&Path>,
        journal: Option<Journal>,
    ) -> Result<Self> {
        let (store, contents) = store.map(|path| Store::open(path, &seat)).transpose()?.unzip();
        seat.incarnation = store.as_ref().map_or(seat.incarnation, Store::incarnation);
        let system = seat.cluster.system.clone();
        let place = system.place(seat.position);
        let script = Script {
            record: system.problem.new_record(&place),
            problem: system.problem.clone(),
            has_application: system.program.has_application,
            rng: seat.rng("application"),
            application: Default::default(),
            call_time: None,
            may_plan: true,
            steps: Vec::new(),
            history: store.is_some().then(Vec::new),
            store: None,
            journal,
            unread: Vec::new(),
        };
        let mut engine = Engine::new(&seat, &system, script)?;
        if let Some((store, contents)) = store.as_ref().zip(contents)
            && seat.incarnation.life > 0
        {
            let recalled = engine.app.recall(&contents.history, &place);
            if let Err(cause) = recalled.and_then(|()| engine.take_down(&contents.saved, &place)) {
                let (path, name) = (store.path().display(), system.program.name());
                refuse!("the store {path} is from another version of {name}: {cause}");
            }
        }
        engine.app.store = store;
        let is_fail_stop = seat.membership == Membership::FailStop;
        let service = if is_fail_stop { "workload" } else { "workload with restarts" };
        Member::start_engine(seat, service, engine).map(Self)
    }

    /// What the node has told its application since the last call, as a trace would show it, and
    /// its outputs as `{"output": name, "value": value}`. `None` once the node has halted and,
    /// unless it is durable, all the others too.
    pub async fn indications(&self) -> Result<Option<Vec<Json>>> {
        let next = self.0.until(|engine, mesh| {
            if mesh.is_uncommitted {
                engine.commit(mesh)?;
            }
            let told = std::mem::take(&mut engine.app.unread);
            Ok(if told.is_empty() { engine.has_halted().then_some(None) } else { Some(Some(told)) })
        });
        let told = self.0.or_leave(next.await).await?;
        if told.is_none() {
            self.0.close().await?;
        }
        Ok(told)
    }

    /// Stops this node. Unless it is durable, that stops the others too, who are given `cause`.
    pub async fn stop(&self, cause: &str) {
        self.0.stop(cause).await;
    }
}

/// One step of a node, with enough to repeat it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    /// By [`wall_time`].
    pub at: u64,
    pub kind: EventKind,
    pub choices: Vec<usize>,
    /// What the node indicated.
    pub told: Vec<Json>,
    pub outputs: Vec<(String, Json)>,
}

impl Step {
    /// An event of this `kind` that happens now, and has done nothing yet.
    pub fn now(kind: EventKind) -> Self {
        Self { at: wall_time(), kind, choices: Vec::new(), told: Vec::new(), outputs: Vec::new() }
    }
}

/// Is given steps before they are saved, with the count of [saves](Store::saves) that includes them.
pub(crate) type Journal = Box<dyn FnMut(Vec<Step>, u64) -> std::io::Result<()> + Send>;

/// An entry of the application's history. In the model an application outlives its node's crash,
/// so a restarted one reads back what it has asked and been told.
#[derive(Serialize, Deserialize)]
enum Memory {
    Requested(AnyValue),
    Indicated(AnyValue),
    Did(Activity),
    /// Stands for all earlier entries: the problem's record as JSON, and the quota used.
    Summary(String, u32),
}

pub(crate) struct Script {
    pub problem: AnyProblem,
    record: AnyValue,
    has_application: bool,
    rng: Rng,
    application: jeton_core::Application<AnyProblem>,
    /// When its planned call is to be made.
    call_time: Option<Duration>,
    /// Whether there has been a request or an indication since the application was last asked.
    may_plan: bool,
    /// The steps since the last commit, and what they add to the history if that is kept.
    steps: Vec<Step>,
    history: Option<Vec<u8>>,
    pub store: Option<Store>,
    journal: Option<Journal>,
    /// What committed steps have told, unless the journal has taken them.
    unread: Vec<Json>,
}

impl Script {
    /// Brings the application to where it stood just after its node crashed.
    fn recall(&mut self, mut history: &[u8], place: &Place) -> jeton_core::Result<()> {
        let Self { problem, record, application, .. } = self;
        while !history.is_empty() {
            let recalled = jeton_core::step::guarded(|| {
                let memory;
                (memory, history) =
                    postcard::take_from_bytes(history).map_err(|it| it.to_string())?;
                let seen = match &memory {
                    Memory::Requested(request) => {
                        application.planned = Some(request.clone());
                        application.confirm(problem, place, record);
                        application.planned = None;
                        Observation::Requested(request)
                    }
                    Memory::Indicated(indication) => Observation::Indicated(indication),
                    Memory::Did(activity) => Observation::Did(*activity),
                    Memory::Summary(json, requests) => {
                        let parsed = json.parse().ok().and_then(|it| problem.parse_record(&it));
                        *record = parsed.ok_or("its application's record cannot be read")?;
                        application.requests = *requests;
                        return Ok(());
                    }
                };
                problem.note(place, seen, record).map_err(|broken| broken.detail.to_string())
            });
            recalled.flatten().map_err(jeton_core::Error)?;
        }
        let crashed = self.observe(place, Observation::Did(Activity::Crashed));
        crashed.map_err(|broken| jeton_core::Error(broken.detail.to_string()))
    }

    /// A history of one entry that leads to the same, if the problem can read its record back.
    fn summary(&self) -> Option<Vec<u8>> {
        let json = serde_json::to_value(&self.record).ok()?;
        self.problem.parse_record(&json).filter(|parsed| *parsed == self.record)?;
        postcard::to_stdvec(&Memory::Summary(json.to_string(), self.application.requests)).ok()
    }

    fn step(&mut self) -> &mut Step {
        self.steps.last_mut().expect("a step has begun")
    }
}

impl Application<AnyNode> for Script {
    const COMMITS: bool = true;

    fn begin(&mut self, event: &Event<AnyNode>) {
        let request = |request| self.problem.show_request(&request);
        let kind = event.clone().map(|message| message.digest(), request, |it| it.to_string());
        self.steps.push(Step::now(kind));
    }

    fn chose(&mut self, picked: usize) {
        self.step().choices.push(picked);
    }

    fn output(&mut self, name: &'static str, value: &AnyValue) {
        let value = serde_json::to_value(value).unwrap_or_else(|_| format!("{value:?}").into());
        self.step().outputs.push((name.to_owned(), value));
    }

    fn observe(&mut self, place: &Place, seen: Observation<AnyProblem>) -> Judged {
        use Activity::{Crashed, Halted, Restarted, Started};
        if let Observation::Indicated(indication) = seen {
            let shown = self.problem.show_indication(indication);
            self.step().told.extend(shown);
        }
        if let Some(history) = &mut self.history {
            let memory = match seen {
                Observation::Requested(request) => Some(Memory::Requested(request.clone())),
                Observation::Indicated(told) => Some(Memory::Indicated(told.clone())),
                Observation::Did(it @ (Started | Halted | Crashed | Restarted)) => {
                    Some(Memory::Did(it))
                }
                _ => None,
            };
            if let Some(memory) = memory {
                postcard::to_io(&memory, history).expect("it can be encoded");
            }
        }
        self.may_plan |= matches!(seen, Observation::Indicated(_) | Observation::Requested(_));
        self.problem.note(place, seen, &mut self.record)
    }

    fn settle(&mut self, mesh: &mut Mesh) -> Result<Option<AnyValue>> {
        if self.unread.len() > MOST_UNREAD || self.steps.len() > MOST_UNCOMMITTED {
            return Err(Error::Stopped("it makes steps faster than they are read".into()));
        }
        if self.call_time.take_if(|due| *due <= mesh.clock.now()).is_some() {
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
            self.call_time = Some(mesh.clock.after(wait));
        }
        Ok(None)
    }

    fn alarm(&self) -> Option<Duration> {
        self.call_time
    }

    /// The journal hears of the steps first. If the process is then killed, its store tells whether
    /// they happened.
    fn commit(&mut self, save: &mut Saver) -> Result<()> {
        let steps = std::mem::take(&mut self.steps);
        let history = self.history.as_mut().map(std::mem::take).unwrap_or_default();
        let saves = self.store.as_ref().map_or(0, Store::saves);
        let change: Result<_> = self.store.as_ref().map_or(Ok(None), |store| {
            Ok(Some(save(false)?).filter(|changes| !store.has(changes) || !history.is_empty()))
        });
        let mut told = Vec::new();
        match &mut self.journal {
            Some(journal) => journal(steps, saves + u64::from(matches!(change, Ok(Some(_)))))
                .map_err(|cause| Error::Stopped(format!("its parent is gone: {cause}")))?,
            None => {
                for step in steps {
                    let output = |(name, value)| json!({"output": name, "value": value});
                    told.extend(step.told.into_iter().chain(step.outputs.into_iter().map(output)));
                }
            }
        }
        let stopped = |cause: jeton_core::Error| Error::Stopped(cause.0);
        if let (Some(store), Some(changes)) = (&mut self.store, change?) {
            store.save(changes, history).map_err(stopped)?;
        }
        let summary = self.store.iter().any(Store::is_overgrown).then(|| self.summary());
        if let Some((store, summary)) = self.store.as_mut().zip(summary) {
            store.compact(save(true)?, summary).map_err(stopped)?;
        }
        self.unread.append(&mut told);
        Ok(())
    }
}
