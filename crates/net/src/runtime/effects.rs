//! Carrying out what a handler does.

use super::Application;
use super::injector::Injector;
use crate::Error;
use crate::clock::Clock;
use crate::transport::{Mesh, Tag};
use jeton_core::step::Host;
use jeton_core::{Activity, Indication, Node, Observation, Place, Port, PortSet, Request};
use jeton_core::{Rng, Signal, Timer, Violation};
use std::collections::BTreeMap;
use std::time::Duration;

/// What a node's handlers act on, apart from its links and its application.
pub(super) struct Surroundings<N: Node> {
    pub params: N::Params,
    pub timers: BTreeMap<Timer, Duration>,
    /// Messages that are here and not delivered yet, by when they are due and then as they came:
    /// the node's own, and those that the injector delays.
    pub waiting: BTreeMap<(Duration, u64), (Port, N::Message)>,
    pub arrivals: u64,
    pub injector: Option<Injector>,
    /// See [`Injector::silenced`].
    pub silenced: PortSet,
    pub rng: Rng,
}

impl<N: Node> Surroundings<N> {
    pub fn enqueue(&mut self, port: Port, message: N::Message, clock: &Clock, is_delayed: bool) {
        let injector = self.injector.as_mut().filter(|_| is_delayed);
        let due = injector.map_or_else(|| clock.now(), |injector| injector.due(port, clock));
        self.arrivals += 1;
        self.waiting.insert((due, self.arrivals), (port, message));
    }
}

pub(super) struct Effects<'a, N: Node, A> {
    pub app: &'a mut A,
    pub mesh: &'a mut Mesh,
    pub around: &'a mut Surroundings<N>,
    pub failure: Option<Error>,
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
    // A service reports no verdicts, and a cluster's run is judged from its merged steps.
    const SHOWS_MESSAGES: bool = false;

    #[inline]
    fn place(&self) -> &Place {
        &self.mesh.place
    }

    #[inline]
    fn params(&self) -> &N::Params {
        &self.around.params
    }

    #[inline]
    fn send(&mut self, port: Port, message: N::Message) {
        if port == Port::OWN {
            let is_delayed = self.mesh.place.scenario().timing() != jeton_core::Timing::Rounds;
            self.around.enqueue(port, message, &self.mesh.clock, is_delayed);
        } else if !self.around.silenced.contains(port)
            && let Err(error) = self.mesh.post(port, Tag::Message, &message)
        {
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
        // Time must pass, or a timer that sets itself again would stop a held clock.
        const SHORTEST: f64 = 1e-3;
        self.around.timers.insert(timer, self.mesh.clock.after(delays.max(SHORTEST))).is_none()
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        self.around.timers.remove(&timer).is_some()
    }

    fn choose(&mut self, count: usize) -> usize {
        let picked = self.around.rng.below(count as u64) as usize;
        self.app.chose(picked);
        picked
    }

    fn violate(&mut self, violation: Violation) {
        self.failure.get_or_insert(Error::Broken(violation));
    }

    fn signal(&mut self, signal: Signal) {
        if let Signal::Output(name, value) = signal {
            self.app.output(name, &value);
        }
    }
}
