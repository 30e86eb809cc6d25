//! Starting a node's tasks, and ending them together.

use super::hub::{Handler, Hub, State};
use super::listener::listen;
use super::mesh::Mesh;
use super::reconnect::{HEARTBEATS, keep_connected};
use crate::cluster::Membership;
use crate::{Result, Seat};
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

/// How long a failed node tries to tell its neighbours, who otherwise learn it by its silence.
const ABORT_GRACE: Duration = Duration::from_millis(250);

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
