//! One node, stepped by its links, its timers and its application.

use crate::transport::{Handler, Mesh, Tag};
use crate::{Error, Result, Seat};
use jeton_core::step::{Host, step};
use jeton_core::{Activity, Indication, Input, Judged, Node, Observation, Place, Port, Request};
use jeton_core::{Rng, Status, System, Timer, Violation};
use std::collections::BTreeMap;
use std::time::Duration;
use tokio::time::Instant;

/// What sits on top of a node `N`. It runs under the node's lock, so it never waits.
#[allow(unused_variables)]
pub(crate) trait Application<N: Node>: Send + 'static {
    /// The node is about to handle `input`.
    #[inline]
    fn begin(&mut self, input: &Input<N>) {}

    /// The node's handler was given this answer to a choice.
    fn chose(&mut self, picked: usize) {}

    /// The node did something.
    fn observe(&mut self, place: &Place, seen: Observation<N::Problem>) -> Judged;

    /// A call to make now. Asked on opening, after every step and when the alarm rings.
    #[inline]
    fn settle(&mut self, mesh: &mut Mesh) -> Result<Option<Request<N>>> {
        Ok(None)
    }

    /// When it wants to be asked again.
    #[inline]
    fn alarm(&self) -> Option<Instant> {
        None
    }

    /// A neighbour's application sent a record.
    fn receive(&mut self, port: Port, tag: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()> {
        Err(Error::Stopped(format!("node {} sent a stray {tag:?}", mesh.neighbour(port))))
    }
}

pub(crate) struct Engine<N: Node, A> {
    pub app: A,
    node: N,
    status: Status,
    params: N::Params,
    timers: BTreeMap<Timer, Instant>,
    delay: Duration,
    rng: Rng,
}

impl<N: Node, A: Application<N>> Engine<N, A> {
    pub fn new(seat: &Seat, system: &System<N>, app: A) -> Result<Self> {
        let place = system.place(seat.position);
        Ok(Self {
            app,
            node: system.new_node(&place).map_err(Error::Broken)?,
            status: Status::initial(&place),
            params: system.params.clone(),
            timers: BTreeMap::new(),
            delay: seat.cluster.timing.delay,
            rng: Rng::new(seat.seed, &format!("choices at {}", seat.position)),
        })
    }

    pub fn node(&self) -> &N {
        &self.node
    }

    pub fn has_halted(&self) -> bool {
        self.status == Status::Halted
    }

    /// Whether only a message can make the node act again.
    #[cfg(unix)]
    pub fn is_idle(&self) -> bool {
        self.status != Status::StartDue && self.alarm().is_none()
    }

    /// Makes a call for the application. If the node has failed or fails now, so does the call.
    #[inline]
    pub fn call(&mut self, request: Request<N>, mesh: &mut Mesh) -> Result<()> {
        if mesh.is_over() {
            return Err(mesh.failure().cloned().unwrap_or(Error::Closed));
        }
        let handled = self.handle(Input::Request(request), mesh);
        mesh.wake();
        handled.inspect_err(|error| mesh.fail(error.clone()))
    }

    #[inline]
    fn handle(&mut self, input: Input<N>, mesh: &mut Mesh) -> Result<()> {
        self.step(input, mesh)?;
        self.settle(mesh)
    }

    #[inline]
    fn settle(&mut self, mesh: &mut Mesh) -> Result<()> {
        while let Some(request) = self.app.settle(mesh)? {
            self.step(Input::Request(request), mesh)?;
        }
        if !self.status.is_live() {
            self.timers.clear();
        }
        mesh.set_alarm(self.alarm());
        Ok(())
    }

    #[inline]
    fn alarm(&self) -> Option<Instant> {
        self.timers.values().copied().chain(self.app.alarm()).min()
    }

    fn step(&mut self, input: Input<N>, mesh: &mut Mesh) -> Result<()> {
        let Self { app, node, status, params, timers, delay, rng } = self;
        app.begin(&input);
        let mut host = Effects { app, mesh, params, timers, delay: *delay, rng, failure: None };
        step(node, status, input, &mut host);
        host.failure.map_or(Ok(()), Err)
    }
}

impl<N: Node, A: Application<N>> Handler for Engine<N, A> {
    fn open(&mut self, mesh: &mut Mesh) -> Result<()> {
        if self.status == Status::StartDue {
            self.step(Input::Start, mesh)?;
        }
        self.settle(mesh)
    }

    fn receive(&mut self, port: Port, tag: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()> {
        match tag {
            Tag::Message => self.handle(Input::Receive(port, mesh.decode(port, body)?), mesh),
            _ => self.app.receive(port, tag, body, mesh),
        }
    }

    fn on_alarm(&mut self, mesh: &mut Mesh) -> Result<()> {
        let first = self.timers.iter().min_by_key(|&(_, due)| due);
        if let Some((&timer, _)) = first.filter(|&(_, &due)| due <= Instant::now()) {
            self.step(Input::Timer(timer), mesh)?;
        }
        mesh.wake();
        self.settle(mesh)
    }
}

/// The instant `delays` largest delays from now.
pub(crate) fn after(delays: f64, delay: Duration) -> Instant {
    const NEVER: f64 = 1e9;
    Instant::now() + Duration::from_secs_f64((delay.as_secs_f64() * delays).clamp(0.0, NEVER))
}

struct Effects<'a, N: Node, A> {
    app: &'a mut A,
    mesh: &'a mut Mesh,
    params: &'a N::Params,
    timers: &'a mut BTreeMap<Timer, Instant>,
    delay: Duration,
    rng: &'a mut Rng,
    failure: Option<Error>,
}

impl<N: Node, A: Application<N>> Effects<'_, N, A> {
    #[inline]
    fn observe(&mut self, seen: Observation<N::Problem>) {
        if let Err(violation) = self.app.observe(&self.mesh.place, seen) {
            self.violate(violation);
        }
    }
}

impl<N: Node, A: Application<N>> Host<N> for Effects<'_, N, A> {
    #[inline]
    fn place(&self) -> &Place {
        &self.mesh.place
    }

    #[inline]
    fn params(&self) -> &N::Params {
        self.params
    }

    #[inline]
    fn send(&mut self, port: Port, message: N::Message) {
        if let Err(error) = self.mesh.post(port, Tag::Message, &message) {
            self.failure.get_or_insert(Error::Stopped(error.to_string()));
        }
    }

    #[inline]
    fn requested(&mut self, request: &Request<N>) {
        self.observe(Observation::Requested(request));
    }

    #[inline]
    fn indicated(&mut self, indication: Indication<N>) {
        self.observe(Observation::Indicated(&indication));
    }

    #[inline]
    fn did(&mut self, activity: Activity) {
        self.observe(Observation::Did(activity));
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        self.timers.insert(timer, after(delays, self.delay)).is_none()
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.timers.remove(&timer).is_some()
    }

    fn choose(&mut self, count: usize) -> usize {
        let picked = self.rng.below(count as u64) as usize;
        self.app.chose(picked);
        picked
    }

    fn violate(&mut self, violation: Violation) {
        self.failure.get_or_insert(Error::Broken(violation));
    }
}
