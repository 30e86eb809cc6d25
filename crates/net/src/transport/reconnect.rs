//! The task that keeps one link connected.

use super::Hub;
use super::hello::Hello;
use super::listener::in_time;
use super::noise::{Reader, Secured, Writer};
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
const HEARTBEATS: u32 = 10;
/// A connection that misses so many is replaced, since TCP can take minutes to notice.
const MISSED_HEARTBEATS: u32 = 3;
const FIRST_RETRY: Duration = Duration::from_millis(2);
const SLOWEST_RETRY: Duration = Duration::from_millis(250);

/// Whether this end of the link at `port` makes the connection: the node listed later does.
pub(super) fn dials(place: &Place, port: Port) -> bool {
    let far = place.scenario().network.far_end(place.position(), port);
    (place.position(), port) > (far.node as usize, far.port)
}

/// Keeps the link at `port` going until it is finished or its neighbour is lost.
pub(super) async fn keep_connected(hub: Arc<Hub>, port: Port, arrivals: mpsc::Receiver<Secured>) {
    let place = hub.lock().mesh.place.clone();
    let far = place.scenario().network.far_end(place.position(), port).node as usize;
    let address = &hub.cluster.addresses[far];
    let name = format!("node {} at {address}", place.scenario().ids[far]);
    let task = ReconnectTask { hub: &hub, port, address, name };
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
    address: &'a str,
    name: String,
}

impl ReconnectTask<'_> {
    fn with_link<T>(&self, action: impl FnOnce(&mut super::link::Link) -> T) -> T {
        action(&mut self.hub.lock().mesh.links[self.port.index()])
    }

    fn is_finished(&self) -> bool {
        self.hub.lock().mesh.is_finished(self.port)
    }

    /// Returns once the neighbour has been silent for too long.
    async fn watch(&self) {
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
        loop {
            match in_time(self.hub, self.dial()).await {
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

    async fn dial(&self) -> Result<Secured> {
        let stream = TcpStream::connect(self.address).await?;
        let mut connection = Secured::new(stream, &self.hub.cluster.key, true).await?;
        let ours = self.hub.lock().mesh.hello(Some(self.port));
        ours.send(&mut connection).await?;
        let theirs = Hello::receive(&mut connection).await?;
        let refusal = self.hub.lock().mesh.refusal(Some(self.port), &theirs);
        refusal.map_or(Ok(connection), |refusal| Err(Error::other(refusal)))
    }

    /// Uses the neighbour's latest connection: it dials again only when it has given one up.
    async fn serve(&self, mut arrivals: mpsc::Receiver<Secured>) {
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
    async fn pump(&self, Secured { reader, writer }: Secured) {
        self.with_link(|link| link.reconnect());
        let Err(error) = tokio::select! {
            // Reading first lets the answers leave in the same turn.
            biased;
            ended = self.read(reader) => ended,
            ended = self.write(writer) => ended,
            ended = self.heartbeat() => ended,
        };
        self.note(error);
    }

    async fn read(&self, mut reader: Reader) -> Result<std::convert::Infallible> {
        loop {
            let frame = reader.receive().await?;
            self.hub.lock().accept(self.port, frame);
        }
    }

    async fn write(&self, mut writer: Writer) -> Result<std::convert::Infallible> {
        let mut frame = Vec::new();
        loop {
            let has_frame = poll_fn(|cx| {
                let mesh = &mut self.hub.lock().mesh;
                if mesh.links[self.port.index()].next_frame(&mut frame, cx.waker()) {
                    Poll::Ready(true)
                } else if mesh.is_finished(self.port) {
                    Poll::Ready(false)
                } else {
                    Poll::Pending
                }
            });
            if !has_frame.await {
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
