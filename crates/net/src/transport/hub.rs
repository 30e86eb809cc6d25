//! The state that a node shares with its links' tasks under one mutex.

use super::link::Tag;
use super::mesh::Mesh;
use crate::cluster::{Membership, Notices};
use crate::{Cluster, Result};
use jeton_core::Port;
use std::future::poll_fn;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use tokio::sync::watch;
use tokio::time::timeout;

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
    pub(super) ended: watch::Receiver<()>,
    pub(super) state: Mutex<State<S>>,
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

    pub(super) fn open(&mut self) {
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

    pub(super) fn act(&mut self, action: impl FnOnce(&mut dyn Handler, &mut Mesh) -> Result<()>) {
        if !self.mesh.is_over()
            && let Err(error) = action(&mut self.handler, &mut self.mesh)
        {
            self.mesh.fail(error);
        }
    }
}

/// Gives up on a `handshake` in time to try again before the neighbour counts as lost.
pub(super) async fn in_time<T>(
    hub: &Hub,
    handshake: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    let ended = timeout(hub.cluster.timing.timeout / 3, handshake).await;
    ended.unwrap_or_else(|_| Err(io::Error::other("it did not answer in time")))
}
