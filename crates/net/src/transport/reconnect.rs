//! The task that keeps one link connected.

use super::Hub;
use super::hello::Hello;
use super::hub::in_time;
use super::noise::{Reader, Secured, Writer};
use crate::cluster::{Incarnation, Membership};
use jeton_core::{Place, Port};
use std::future::{pending, poll_fn};
use std::io::{Error, Result};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

/// How many heartbeats an end sends in one timeout.
pub(super) const HEARTBEATS: u32 = 10;
/// A connection that misses so many is replaced, since TCP can take minutes to notice.
const MISSED_HEARTBEATS: u32 = 3;
const FIRST_RETRY: Duration = Duration::from_millis(2);
const SLOWEST_RETRY: Duration = Duration::from_millis(250);
const SUPERSEDED: &str = "its process has ended";

/// A connection, with the life of the neighbour that is at its other end.
pub(super) type Connection = (Secured, Incarnation);

/// Whether this end of the link at `port` makes the connection: the node listed later does.
pub(super) fn dials(place: &Place, port: Port) -> bool {
    let far = place.scenario().network.far_end(place.position(), port);
    (place.position(), port) > (far.node as usize, far.port)
}

/// Keeps the link at `port` going until it is finished or its neighbour is lost.
pub(super) async fn keep_connected(
    hub: Arc<Hub>,
    port: Port,
    arrivals: mpsc::Receiver<Connection>,
) {
    let place = hub.lock().mesh.place.clone();
    let far = place.scenario().network.far_end(place.position(), port).node as usize;
    let address = &hub.cluster.addresses[far];
    let name = format!("node {} at {address}", place.scenario().ids[far]);
    let task = ReconnectTask { hub: &hub, port, name };
    let connections = async {
        if dials(&place, port) { task.keep_dialling().await } else { task.serve(arrivals).await }
    };
    tokio::select! {
        // After a pause of this process, what has arrived meanwhile counts before the silence does.
        biased;
        () = connections => {}
        () = task.watch() => {}
    }
}

struct ReconnectTask<'a> {
    hub: &'a Hub,
    port: Port,
    name: String,
}

impl ReconnectTask<'_> {
    fn with_link<T>(&self, action: impl FnOnce(&mut super::link::Link) -> T) -> T {
        action(&mut self.hub.lock().mesh.links[self.port.index()])
    }

    fn is_finished(&self) -> bool {
        self.hub.lock().mesh.is_finished(self.port)
    }

    /// Returns once the link is given up.
    async fn watch(&self) {
        let membership = self.hub.lock().mesh.membership;
        match membership {
            Membership::FailStop => self.stop_on_silence().await,
            Membership::Heartbeats => self.suspect_on_silence().await,
            Membership::Supervised => pending().await,
        }
    }

    /// Counts a silent neighbour as lost. Returns once the node has closed, and either the link is
    /// finished or the neighbour has stayed away.
    async fn suspect_on_silence(&self) {
        let timing = self.hub.cluster.timing;
        loop {
            sleep(timing.timeout / HEARTBEATS).await;
            let (silence, is_met, was_lost) =
                self.with_link(|link| (link.heard.elapsed(), link.peer.is_some(), link.is_lost));
            let patience = if is_met { timing.timeout } else { timing.join_timeout };
            if self.is_finished() || silence >= patience && self.hub.lock().mesh.is_over() {
                return;
            }
            if silence >= timing.timeout && !was_lost {
                (self.hub.notices)(&format!("going on without {}, which is silent", self.name));
                self.hub.lock().set_lost(self.port, true);
            }
        }
    }

    async fn stop_on_silence(&self) {
        let timing = self.hub.cluster.timing;
        loop {
            let (heard, is_met) = self.with_link(|link| (link.heard, link.peer.is_some()));
            let deadline = heard + if is_met { timing.timeout } else { timing.join_timeout };
            if Instant::now() < deadline {
                sleep_until(deadline.min(Instant::now() + timing.timeout)).await;
                continue;
            }
            let mut cause = match is_met {
                true => format!("{} is lost, silent for {:?}", self.name, timing.timeout),
                false => format!("{} did not join within {:?}", self.name, timing.join_timeout),
            };
            let mesh = &mut self.hub.lock().mesh;
            cause.extend(
                mesh.links[self.port.index()].last_error.iter().map(|it| format!(": {it}")),
            );
            return mesh.fail(crate::Error::Stopped(cause));
        }
    }

    /// Remembers what went wrong, and tells the log unless it is the same as last time.
    fn note(&self, error: Error) {
        let error = error.to_string();
        let before = self.with_link(|link| link.last_error.replace(error.clone()));
        if before.as_ref() != Some(&error) && !self.hub.lock().mesh.is_over() {
            (self.hub.notices)(&format!("waiting for {}: {error}", self.name));
        }
    }

    async fn keep_dialling(&self) {
        let mut retry = FIRST_RETRY;
        let mut addresses = self.with_link(|link| link.address.subscribe());
        loop {
            let known = addresses.wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
            let Some(address) = known else { return };
            match in_time(self.hub, self.dial(&address)).await {
                Ok(connection) => {
                    self.pump(connection).await;
                    retry = FIRST_RETRY;
                }
                Err(error) => self.note(error),
            }
            if self.is_finished() {
                return;
            }
            sleep(retry).await;
            retry =
                (retry * 2).min(SLOWEST_RETRY).min(self.hub.cluster.timing.timeout / HEARTBEATS);
        }
    }

    async fn dial(&self, address: &str) -> Result<Connection> {
        let stream = TcpStream::connect(address).await?;
        let mut connection = Secured::new(stream, &self.hub.cluster.key, true).await?;
        let ours = self.hub.lock().mesh.hello(Some(self.port));
        ours.send(&mut connection).await?;
        let theirs = Hello::receive(&mut connection).await?;
        let refusal = self.hub.lock().mesh.refusal(Some(self.port), &theirs);
        refusal.map_or(Ok((connection, theirs.incarnation)), |refusal| Err(Error::other(refusal)))
    }

    /// Uses the neighbour's latest connection: it dials again only when it has given one up.
    async fn serve(&self, mut arrivals: mpsc::Receiver<Connection>) {
        let mut next = arrivals.recv().await;
        while let Some(connection) = next {
            next = tokio::select! {
                biased;
                () = self.pump(connection) => {
                    if self.is_finished() { None } else { arrivals.recv().await }
                }
                newer = arrivals.recv() => newer,
            };
        }
    }

    /// Moves frames both ways until the connection ends.
    async fn pump(&self, (Secured { reader, writer }, peer): Connection) {
        if !self.with_link(|link| link.leads_to(peer)) {
            return;
        }
        self.with_link(|link| link.reconnect());
        let Err(error) = tokio::select! {
            // Reading first lets the answers leave in the same turn.
            biased;
            ended = self.read(reader, peer) => ended,
            ended = self.write(writer, peer) => ended,
            ended = self.heartbeat() => ended,
        };
        self.note(error);
    }

    async fn read(
        &self,
        mut reader: Reader,
        peer: Incarnation,
    ) -> Result<std::convert::Infallible> {
        loop {
            let frame = reader.receive().await?;
            let mut state = self.hub.lock();
            if !state.mesh.links[self.port.index()].leads_to(peer) {
                return Err(Error::other(SUPERSEDED));
            }
            state.accept(self.port, frame);
        }
    }

    async fn write(
        &self,
        mut writer: Writer,
        peer: Incarnation,
    ) -> Result<std::convert::Infallible> {
        let mut frame = Vec::new();
        loop {
            let mut has_yielded = false;
            let has_frame = poll_fn(|cx| {
                let mut state = self.hub.lock();
                let link = &state.mesh.links[self.port.index()];
                if !link.leads_to(peer) {
                    return Poll::Ready(Err(Error::other(SUPERSEDED)));
                }
                if state.mesh.is_uncommitted && link.has_unsent() {
                    // The other links first hand over what they have, so that one sync serves all.
                    if !std::mem::replace(&mut has_yielded, true) {
                        cx.waker().wake_by_ref();
                        return Poll::Pending;
                    }
                    state.commit();
                }
                let mesh = &mut state.mesh;
                if mesh.links[self.port.index()].next_frame(&mut frame, cx.waker()) {
                    Poll::Ready(Ok(true))
                } else if mesh.is_finished(self.port) {
                    Poll::Ready(Ok(false))
                } else {
                    Poll::Pending
                }
            });
            if !has_frame.await? {
                // The reader goes on until the neighbour hangs up too: closing a socket with
                // unread bytes resets it, which could destroy the last acknowledgement.
                writer.finish().await?;
                return pending().await;
            }
            writer.send(&frame).await?;
        }
    }

    async fn heartbeat(&self) -> Result<std::convert::Infallible> {
        let beat = self.hub.cluster.timing.timeout / HEARTBEATS;
        loop {
            sleep(beat).await;
            if self.with_link(|link| link.heard).elapsed() > beat * MISSED_HEARTBEATS {
                return Err(Error::other("its connection fell silent"));
            }
            self.with_link(|link| link.acknowledge_soon());
        }
    }
}
