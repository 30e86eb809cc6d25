//! One node's links and its phase: joining, open, closed or failed. No I/O.

use super::barrier::Barrier;
use super::hello::{Hello, Terms};
use super::link::{Link, Tag};
use crate::clock::{Clock, wall_time};
use crate::cluster::{Incarnation, Membership};
use crate::{Error, Result, Seat};
use jeton_core::{Id, Place, Port, refuse};
use serde::Serialize;
use std::task::Waker;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::Instant;

pub(crate) struct Mesh {
    pub place: Place,
    pub membership: Membership,
    pub clock: Clock,
    /// Whether there are steps whose messages must wait for a [commit](super::Handler::commit).
    pub is_uncommitted: bool,
    pub(super) links: Vec<Link>,
    terms: Terms,
    incarnation: Incarnation,
    /// No fail-stop node runs before all are present. Otherwise restarted nodes that see only each other
    /// could make a second token.
    opening: Barrier,
    /// Every node serves the algorithm until all have closed. This barrier runs one extra round,
    /// which tells each neighbour that the sender has passed it.
    closing: Barrier,
    /// Whether only the opening barrier keeps the node from opening.
    pub(super) is_released: bool,
    is_open: bool,
    /// When the last node started, in nanoseconds since 1970. All agree on it once open.
    pub epoch: u64,
    failure: Option<Error>,
    /// When the node next has something to do by itself.
    pub(super) alarm: Option<Instant>,
    /// The application's pending calls.
    waiters: Vec<Waker>,
    pub(super) supervisor: Option<Waker>,
    /// Dropped when the algorithm is over, which wakes the calls that wait only for that.
    running: Option<watch::Sender<()>>,
}

impl Mesh {
    pub(super) fn new(seat: &Seat, service: &str) -> Self {
        let Seat { cluster, position, membership, incarnation, .. } = seat;
        let place = cluster.system.place(*position);
        let (diameter, degree) = (place.scenario().diameter().max(1), place.degree());
        let is_fail_stop = *membership == Membership::FailStop;
        let neighbours = place.scenario().network.neighbours(*position);
        let mut mesh = Self {
            links: neighbours.map(|node| Link::new(cluster.addresses[node].clone())).collect(),
            place,
            membership: *membership,
            clock: Clock::new(cluster.timing.delay),
            is_uncommitted: false,
            terms: Terms::new(cluster, service),
            incarnation: *incarnation,
            opening: Barrier::new(if is_fail_stop { diameter } else { 0 }, degree),
            // Where nodes may crash, one that closes only tells its neighbours.
            closing: Barrier::new(if is_fail_stop { diameter + 1 } else { 1 }, degree),
            is_released: is_fail_stop,
            is_open: false,
            epoch: wall_time(),
            failure: None,
            alarm: None,
            waiters: Vec::new(),
            supervisor: None,
            running: Some(watch::Sender::new(())),
        };
        mesh.opening.has_arrived = true;
        mesh.advance();
        mesh
    }

    pub fn id(&self) -> Id {
        self.place.scenario().ids[self.place.position()]
    }

    /// The id of the neighbour behind `port`.
    pub fn neighbour(&self, port: Port) -> Id {
        let scenario = self.place.scenario();
        scenario.ids[scenario.network.far_end(self.place.position(), port).node as usize]
    }

    /// Queues a record on the link at `port`, and returns the size of its body.
    #[inline]
    pub fn post(&mut self, port: Port, tag: Tag, body: &impl Serialize) -> Result<usize> {
        match self.links[port.index()].post(tag, body) {
            Ok(size) => Ok(size),
            Err(cause) => refuse!("cannot send to node {}: {cause}", self.neighbour(port)),
        }
    }

    fn announce(&mut self, tag: Tag, body: &impl Serialize) {
        for link in &mut self.links {
            // Only a full link refuses a record, and its neighbour then times out instead.
            link.post(tag, body).ok();
        }
    }

    /// Whether the application should wait before it sends more on `port`.
    #[inline]
    pub fn is_congested(&self, port: Port) -> bool {
        self.links[port.index()].is_congested()
    }

    /// Whether the neighbour behind `port` is dead, or has been silent for the timeout.
    pub fn is_lost(&self, port: Port) -> bool {
        self.links[port.index()].is_lost
    }

    /// Whether every neighbour has been met.
    pub fn is_connected(&self) -> bool {
        self.links.iter().all(|link| link.peer.is_some())
    }

    /// Has the handler called at the time `due` of the clock.
    #[inline]
    pub fn set_alarm(&mut self, due: Option<Duration>) {
        let alarm = due.and_then(|due| self.clock.alarm(due));
        if self.alarm != alarm {
            self.alarm = alarm;
            self.wake_supervisor();
        }
    }

    fn wake_supervisor(&mut self) {
        self.supervisor.take().into_iter().for_each(Waker::wake);
    }

    /// Wakes every pending call, so that it tests its condition again.
    #[inline]
    pub fn wake(&mut self) {
        while let Some(waiter) = self.waiters.pop() {
            waiter.wake();
        }
    }

    pub(super) fn wait(&mut self, waker: &Waker) {
        if !self.waiters.iter().any(|other| other.will_wake(waker)) {
            self.waiters.push(waker.clone());
        }
    }

    /// Handles a control record: a round of a barrier, or an abort.
    pub(super) fn hear(&mut self, port: Port, tag: Tag, body: &[u8]) -> Result<()> {
        match tag {
            Tag::Opening => {
                self.epoch = self.epoch.max(self.decode(port, body)?);
                self.opening.hear(port);
            }
            Tag::Closing => self.closing.hear(port),
            Tag::Abort => {
                let cause: String = self.decode(port, body)?;
                self.stop(Error::Stopped(cause.clone()), &cause);
            }
            Tag::Message | Tag::Payload | Tag::Taken | Tag::Marker | Tag::MarkerSeen => {
                unreachable!("these are the handler's")
            }
        }
        self.links[port.index()].acknowledge_soon();
        self.advance();
        Ok(())
    }

    /// The value that the neighbour behind `port` sent as `body`.
    #[inline]
    pub fn decode<T: serde::de::DeserializeOwned>(&self, port: Port, body: &[u8]) -> Result<T> {
        match postcard::take_from_bytes(body) {
            Ok((value, [])) => Ok(value),
            _ => Err(Error::Stopped(format!(
                "node {} sent a value that is no {}; do both run the same program?",
                self.neighbour(port),
                std::any::type_name::<T>()
            ))),
        }
    }

    fn advance(&mut self) {
        while self.failure.is_none() && self.opening.advance() {
            self.announce(Tag::Opening, &{ self.epoch });
        }
        while self.failure.is_none() && self.closing.advance() {
            self.announce(Tag::Closing, &());
        }
        if self.is_over() {
            self.running = None;
        }
        self.wake_supervisor();
    }

    /// Opens, if it may and has not yet.
    pub(super) fn open(&mut self) -> bool {
        if self.is_open || self.failure.is_some() {
            return false;
        }
        self.is_released |= self.membership == Membership::Heartbeats && self.is_connected();
        let opens = self.is_released && self.opening.is_passed();
        self.is_open |= opens;
        opens
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Says that this node's application needs nothing more.
    pub fn close(&mut self) {
        self.closing.has_arrived = true;
        self.advance();
        self.wake();
    }

    /// Refuses a call from an application that has closed.
    #[inline]
    pub fn ensure_not_closed(&self) -> Result<()> {
        if self.closing.has_arrived { Err(Error::Closed) } else { Ok(()) }
    }

    /// Whether the neighbour behind `port` has closed. All that it sent before has arrived.
    pub fn neighbour_has_closed(&self, port: Port) -> bool {
        self.closing.has_heard(port)
    }

    pub fn all_neighbours_have_closed(&self) -> bool {
        self.place.ports().all(|port| self.neighbour_has_closed(port))
    }

    /// The port that leads to the node `id`.
    pub fn port_to(&self, id: Id) -> Result<Port> {
        match self.place.ports().find(|&port| self.neighbour(port) == id) {
            Some(port) => Ok(port),
            None => refuse!("node {} has no link to a node {id}", self.id()),
        }
    }

    /// Whether the algorithm has stopped for good: all nodes have closed, or one has failed.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.failure.is_some() || self.closing.has_sent_all()
    }

    /// Waits until it [is over](Self::is_over).
    pub fn over(&self) -> impl Future<Output = ()> + use<> {
        let running = self.running.as_ref().map(watch::Sender::subscribe);
        async {
            if let Some(mut running) = running {
                running.changed().await.ok();
            }
        }
    }

    /// Whether nothing more needs to cross the link at `port`, either way.
    pub(super) fn is_finished(&self, port: Port) -> bool {
        if self.membership != Membership::FailStop {
            let is_unwanted = self.failure.is_some() || self.closing.has_heard(port);
            return self.is_over() && (is_unwanted || self.links[port.index()].is_drained());
        }
        let has_said_all = self.closing.has_sent_all() && self.closing.has_heard_all(port);
        (has_said_all || self.failure.is_some()) && self.links[port.index()].is_drained()
    }

    #[inline]
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Stops this node for good. If that stops the cluster, it tells its neighbours why.
    pub fn fail(&mut self, error: Error) {
        let told = format!("node {} stopped: {error}", self.id());
        self.stop(error, &told);
    }

    fn stop(&mut self, error: Error, told: &str) {
        if !self.is_over() {
            self.failure = Some(error);
            match self.membership {
                Membership::FailStop => self.announce(Tag::Abort, &told),
                // As in a crash. The steps that sent them may never be committed.
                Membership::Heartbeats => self.links.iter_mut().for_each(Link::discard_unsent),
                // The parent ends the run, once the others have caught up with the failed step.
                Membership::Supervised => {}
            }
            self.advance();
            self.wake();
        }
    }

    /// The greeting for the link at `port`.
    pub(super) fn hello(&self, port: Option<Port>) -> Hello {
        Hello {
            terms: self.terms.clone(),
            node: self.place.position() as u32,
            port,
            incarnation: self.incarnation,
            expects: port.and_then(|port| self.links[port.index()].peer),
        }
    }

    /// The port of the link that `hello` says it comes by, if this node has that link.
    pub(super) fn port_of(&self, hello: &Hello) -> Option<Port> {
        let (network, node) = (&self.place.scenario().network, self.place.position());
        self.place.ports().find(|&port| {
            let far = network.far_end(node, port);
            far.node == hello.node && Some(far.port) == hello.port
        })
    }

    /// Why the sender of `hello` is not the neighbour behind `port`, if it is not.
    pub(super) fn refusal(&mut self, port: Option<Port>, hello: &Hello) -> Option<String> {
        let difference = self.terms.difference(&hello.terms);
        let Some(port) = port.filter(|&port| self.port_of(hello) == Some(port)) else {
            return difference.or(Some("it is not the node that its address promises".into()));
        };
        if difference.is_some() {
            return difference;
        }
        // Only before the link is in use: a survivor of an earlier cluster must not stop this one.
        let is_new = self.links[port.index()].peer.is_none();
        let (rule, verdict) = match self.membership {
            Membership::FailStop => {
                ("a node cannot rejoin, so restart them all", "it was restarted, and cannot rejoin")
            }
            _ => (
                "this node's store is new or out of date, and it would break what it has promised",
                "its store is new or out of date",
            ),
        };
        if is_new && hello.expects.is_some_and(|expected| !self.incarnation.continues(expected)) {
            let (neighbour, id) = (self.neighbour(port), self.id());
            let cause = format!("node {neighbour} knows an earlier node {id}: {rule}");
            self.fail(Error::Stopped(cause.clone()));
            return Some(cause);
        }
        let link = &mut self.links[port.index()];
        if link.peer.is_some_and(|known| !hello.incarnation.continues(known)) {
            return Some(verdict.to_owned());
        }
        if link.peer.replace(hello.incarnation).is_some_and(|known| known != hello.incarnation) {
            link.reset();
            self.closing.forget(port);
        }
        None
    }
}
