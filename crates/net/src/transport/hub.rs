//! The state that a node shares with its links' tasks under one mutex, and those tasks' supervisor.

use super::link::Tag;
use super::listener::listen;
use super::mesh::{Membership, Mesh};
use super::reconnect::{HEARTBEATS, keep_connected};
use crate::cluster::Notices;
use crate::{Cluster, Result, Seat};
use jeton_core::Port;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

/// How long a failed node tries to tell its neighbours, who otherwise learn it by its silence.
const ABORT_GRACE: Duration = Duration::from_millis(250);

/// The layer above the transport, which is called for each event. An error stops the node.
pub(crate) trait Handler: Send + 'static {
    /// The node may run. Nothing but a commit is called before this.
    fn open(&mut self, mesh: &mut Mesh) -> Result<()>;
    /// A record arrives.
    fn receive(&mut self, port: Port, tag: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()>;
    /// The instant in [`Mesh::alarm`] has come.
    fn on_alarm(&mut self, mesh: &mut Mesh) -> Result<()>;
    /// The neighbour at `port` [is lost](Mesh::is_lost), or is back.
    fn on_presence(&mut self, port: Port, mesh: &mut Mesh) -> Result<()>;
    /// Makes all steps so far survive a crash, so that what they sent may leave.
    fn commit(&mut self, mesh: &mut Mesh) -> Result<()>;
}

pub(crate) struct State<S: ?Sized> {
    pub mesh: Mesh,
    pub handler: S,
}

pub(crate) struct Hub<S: ?Sized = dyn Handler> {
    pub cluster: Cluster,
    pub(super) notices: Notices,
    ended: watch::Receiver<()>,
    state: Mutex<State<S>>,
}

impl<S: Handler> Hub<S> {
    /// Starts to connect the node in `seat`, which only meets nodes that give the same `service`.
    pub fn start(seat: Seat, service: &str, handler: S) -> Result<Arc<Self>> {
        let cluster = &seat.cluster;
        let nodes = cluster.system.scenario.nodes();
        if cluster.addresses.len() != nodes {
            jeton_core::refuse!(
                "{} addresses are given for {nodes} nodes",
                cluster.addresses.len()
            );
        }
        let mesh = Mesh::new(&seat, service);
        let Seat { cluster, listener, notices, .. } = seat;
        let listener = listener
            .set_nonblocking(true)
            .and_then(|()| TcpListener::from_std(listener))
            .map_err(|cause| jeton_core::Error(format!("cannot listen: {cause}")))?;
        let (running, ended) = watch::channel(());
        let state = Mutex::new(State { mesh, handler });
        let hub = Arc::new(Self { cluster, notices, ended, state });
        tokio::spawn(Supervisor { hub: hub.clone(), _running: running }.run(listener));
        Ok(hub)
    }
}

impl<S: ?Sized> Hub<S> {
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State<S>> {
        // Only a user's `Serialize` or `Deserialize` can panic in here, and it changes nothing first.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tries `attempt` after every change until it gives an answer or the node fails.
    pub async fn until<T>(
        &self,
        mut attempt: impl FnMut(&mut S, &mut Mesh) -> Result<Option<T>>,
    ) -> Result<T> {
        // A loop of calls that never wait must still let the links run.
        tokio::task::coop::consume_budget().await;
        poll_fn(|cx| {
            let State { mesh, handler } = &mut *self.lock();
            if let Some(failure) = mesh.failure() {
                return Poll::Ready(Err(failure.clone()));
            }
            attempt(handler, mesh).transpose().map_or_else(
                || {
                    mesh.wait(cx.waker());
                    Poll::Pending
                },
                Poll::Ready,
            )
        })
        .await
    }

    /// Waits until the last connection is gone.
    pub async fn ended(&self) {
        self.ended.clone().changed().await.ok();
    }
}

impl State<dyn Handler> {
    /// Takes in a frame from the link at `port`.
    pub(super) fn accept(&mut self, port: Port, frame: &[u8]) {
        self.mesh.links[port.index()].accept(frame);
        if self.mesh.membership == Membership::Heartbeats {
            self.set_lost(port, false);
        }
        self.drain(port);
        self.open();
        self.mesh.wake();
    }

    /// Notes whether the neighbour at `port` is lost, and tells the handler if that is news.
    pub(super) fn set_lost(&mut self, port: Port, is_lost: bool) {
        let was_lost = std::mem::replace(&mut self.mesh.links[port.index()].is_lost, is_lost);
        if was_lost != is_lost && self.mesh.is_open() {
            self.act(|handler, mesh| handler.on_presence(port, mesh));
            self.mesh.wake();
        }
    }

    /// The parent says that `node` is dead, or that its next `life` listens at an `address`.
    #[cfg(unix)]
    pub fn relocate(&mut self, node: usize, life: u64, address: Option<&str>) {
        let place = self.mesh.place.clone();
        let ports = place.ports().zip(place.scenario().network.neighbours(place.position()));
        for (port, _) in ports.filter(|&(_, neighbour)| neighbour == node) {
            let link = &mut self.mesh.links[port.index()];
            if address.is_none() {
                link.reset();
                link.discard_unsent();
            }
            link.earliest_life = life;
            link.address.send_replace(address.map(Into::into));
            self.set_lost(port, address.is_none());
        }
    }

    /// Opens without waiting any longer for absent neighbours.
    pub fn release(&mut self) {
        self.mesh.is_released = true;
        self.open();
    }

    pub fn commit(&mut self) {
        if let Err(error) = self.handler.commit(&mut self.mesh) {
            self.mesh.fail(error);
        }
    }

    fn open(&mut self) {
        if self.mesh.open() {
            self.act(|handler, mesh| handler.open(mesh));
            self.mesh.place.ports().for_each(|port| self.drain(port));
            self.mesh.wake();
        }
    }

    /// Delivers a link's complete records. Those of a neighbour that passed the opening barrier
    /// before this node stay queued until this node has passed it too.
    fn drain(&mut self, port: Port) {
        let mut inbox = std::mem::take(&mut self.mesh.links[port.index()].inbox);
        let is_sound = inbox.drain(|tag, body| {
            match tag {
                Tag::Opening | Tag::Closing | Tag::Abort => {
                    self.mesh.hear(port, tag, body).unwrap_or_else(|error| self.mesh.fail(error))
                }
                _ if !self.mesh.is_open() && !self.mesh.is_over() => return false,
                _ => self.act(|handler, mesh| handler.receive(port, tag, body, mesh)),
            }
            true
        });
        self.mesh.links[port.index()].inbox = inbox;
        if !is_sound {
            let cause = format!("node {} sent a malformed record", self.mesh.neighbour(port));
            self.mesh.fail(crate::Error::Stopped(cause));
        }
    }

    fn act(&mut self, action: impl FnOnce(&mut dyn Handler, &mut Mesh) -> Result<()>) {
        if !self.mesh.is_over()
            && let Err(error) = action(&mut self.handler, &mut self.mesh)
        {
            self.mesh.fail(error);
        }
    }
}

/// Owns a node's tasks. However it ends, pending calls get an answer.
struct Supervisor {
    hub: Arc<Hub>,
    _running: watch::Sender<()>,
}

impl Supervisor {
    async fn run(self, listener: TcpListener) {
        let hub = &self.hub;
        let ports = hub.lock().mesh.place.ports();
        let (mut link_tasks, mut handoffs) = (JoinSet::new(), Vec::new());
        for port in ports {
            let (handoff, arrivals) = mpsc::channel(1);
            handoffs.push(handoff);
            link_tasks.spawn(keep_connected(hub.clone(), port, arrivals));
        }
        // A node without links has nobody to wait for.
        hub.lock().open();
        let links = async { while let Some(Ok(())) = link_tasks.join_next().await {} };
        let life = async {
            let mut links = std::pin::pin!(links);
            tokio::select! {
                () = self.fire_alarms() => {}
                () = &mut links, if !handoffs.is_empty() => return,
            }
            if hub.lock().mesh.failure().is_some() {
                timeout(ABORT_GRACE, links).await.ok();
            } else {
                links.await;
            }
        };
        tokio::select! {
            () = life => {}
            () = listen(hub, listener, &handoffs) => {}
            () = self.open_in_time() => {}
        }
    }

    /// A node that can run without its neighbours gives them one heartbeat to connect. It never
    /// returns.
    async fn open_in_time(&self) {
        if self.hub.lock().mesh.membership == Membership::Heartbeats {
            sleep(self.hub.cluster.timing.timeout / HEARTBEATS).await;
            self.hub.lock().release();
        }
        std::future::pending().await
    }

    /// Returns when the algorithm is over.
    async fn fire_alarms(&self) {
        loop {
            let alarm = self.hub.lock().mesh.alarm;
            let is_over = poll_fn(|cx| {
                let mesh = &mut self.hub.lock().mesh;
                if mesh.is_over() || mesh.alarm != alarm {
                    return Poll::Ready(mesh.is_over());
                }
                mesh.supervisor = Some(cx.waker().clone());
                Poll::Pending
            });
            tokio::select! {
                is_over = is_over => if is_over { return },
                () = sleep_until(alarm.unwrap_or_else(Instant::now)), if alarm.is_some() => {
                    self.hub.lock().act(|handler, mesh| handler.on_alarm(mesh));
                }
            }
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let cause = "its tasks were cancelled or panicked".to_owned();
        self.hub.lock().mesh.fail(crate::Error::Stopped(cause));
    }
}
