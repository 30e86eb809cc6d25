//! One node's links and its phase: joining, open, closed or failed. No I/O.

use super::barrier::Barrier;
use super::hello::{Hello, Incarnation, Terms};
use super::link::{Link, Tag};
use crate::{Error, Result};
use jeton_core::{Id, Place, Port, refuse};
use serde::Serialize;
use std::task::Waker;
use std::time::SystemTime;
use tokio::sync::watch;
use tokio::time::Instant;

pub(crate) struct Mesh {
    pub place: Place,
    pub(super) links: Vec<Link>,
    terms: Terms,
    incarnation: Incarnation,
    /// No node runs before all are present. Otherwise restarted nodes that see only each other
    /// could make a second token.
    opening: Barrier,
    /// Every node serves the algorithm until all have closed. This barrier runs one extra round,
    /// which tells each neighbour that the sender has passed it.
    closing: Barrier,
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
    pub(super) fn new(place: Place, terms: Terms) -> Self {
        let (diameter, degree) = (place.scenario().diameter().max(1), place.degree());
        let started = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let mut mesh = Self {
            links: place.ports().map(|_| Link::new()).collect(),
            place,
            terms,
            incarnation: crate::key::random(),
            opening: Barrier::new(diameter, degree),
            closing: Barrier::new(diameter + 1, degree),
            is_open: false,
            epoch: started.as_nanos() as u64,
            failure: None,
            alarm: None,
            waiters: Vec::new(),
            supervisor: None,
            running: Some(watch::Sender::new(())),
        };
        mesh.opening.arrive();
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

    pub fn set_alarm(&mut self, alarm: Option<Instant>) {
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
            Tag::Message | Tag::Payload | Tag::Taken => unreachable!("these are the handler's"),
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

    /// Opens, if all nodes are present and it has not yet.
    pub(super) fn open(&mut self) -> bool {
        let opens = !self.is_open && self.failure.is_none() && self.opening.is_passed();
        self.is_open |= opens;
        opens
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Says that this node's application needs nothing more.
    pub fn close(&mut self) {
        self.closing.arrive();
        self.advance();
        self.wake();
    }

    /// Refuses a call from an application that has closed.
    #[inline]
    pub fn ensure_not_closed(&self) -> Result<()> {
        if self.closing.has_arrived() { Err(Error::Closed) } else { Ok(()) }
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
        let has_said_all = self.closing.has_sent_all() && self.closing.has_heard_all(port);
        (has_said_all || self.failure.is_some()) && self.links[port.index()].is_drained()
    }

    #[inline]
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    /// Stops this node for good, and tells its neighbours why.
    pub fn fail(&mut self, error: Error) {
        let told = format!("node {} stopped: {error}", self.id());
        self.stop(error, &told);
    }

    fn stop(&mut self, error: Error, told: &str) {
        if !self.is_over() {
            self.failure = Some(error);
            self.announce(Tag::Abort, &told);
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
        if is_new && hello.expects.is_some_and(|expected| expected != self.incarnation) {
            let cause = format!(
                "node {} knows an earlier node {}: a node cannot rejoin, so restart them all",
                self.neighbour(port),
                self.id()
            );
            self.fail(Error::Stopped(cause.clone()));
            return Some(cause);
        }
        let peer = self.links[port.index()].peer.get_or_insert(hello.incarnation);
        (*peer != hello.incarnation).then(|| "it was restarted, and cannot rejoin".to_owned())
    }
}
