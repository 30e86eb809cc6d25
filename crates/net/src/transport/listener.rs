//! Accepting connections, and authenticating their callers as neighbours.

use super::hello::Hello;
use super::hub::{Hub, in_time};
use super::noise::Secured;
use super::reconnect::{Connection, dials};
use std::collections::VecDeque;
use std::io::{Error, Result};
use std::sync::Arc;
use std::time::Duration;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep};

/// How many handshakes may be under way, beyond one for each link. The oldest makes room for a
/// newcomer, so
/// callers that stall cannot keep a neighbour out.
const SPARE_HANDSHAKES: usize = 64;
/// The least time between two notices of refusals, so that a scanner cannot fill the log.
const NOTICE_GAP: Duration = Duration::from_secs(1);

/// Hands each neighbour's connection to the reconnect task of its link, for ever.
pub(super) async fn listen(
    hub: &Arc<Hub>,
    listener: TcpListener,
    handoffs: &[mpsc::Sender<Connection>],
) {
    let (mut handshakes, mut oldest_first) = (JoinSet::new(), VecDeque::<AbortHandle>::new());
    let mut quiet_until = Instant::now();
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                let Ok((stream, address)) = accepted else {
                    // Out of file descriptors, most likely. Stalled handshakes will free some.
                    sleep(Duration::from_millis(50)).await;
                    continue;
                };
                oldest_first.retain(|handshake| !handshake.is_finished());
                if oldest_first.len() >= handoffs.len() + SPARE_HANDSHAKES {
                    oldest_first.pop_front().inspect(AbortHandle::abort);
                }
                let hub = hub.clone();
                let handshake = async move { (address, in_time(&hub, greet(&hub, stream)).await) };
                oldest_first.push_back(handshakes.spawn(handshake));
            }
            Some(ended) = handshakes.join_next() => match ended {
                Ok((_, Ok((link, connection)))) => drop(handoffs[link].try_send(connection)),
                Ok((address, Err(cause))) if Instant::now() >= quiet_until => {
                    quiet_until = Instant::now() + NOTICE_GAP;
                    (hub.notices)(&format!("turned away {}: {cause}", address.ip()));
                }
                _ => {}
            }
        }
    }
}

async fn greet(hub: &Hub, stream: TcpStream) -> Result<(usize, Connection)> {
    let mut connection = Secured::new(stream, &hub.cluster.key, false).await?;
    // A handshake's first message can be replayed. Only this frame proves that the caller has the key.
    let theirs = Hello::receive(&mut connection).await?;
    let (port, ours, refusal) = {
        let mesh = &mut hub.lock().mesh;
        let port = mesh.port_of(&theirs).filter(|&port| !dials(&mesh.place, port));
        let (ours, refusal) = (mesh.hello(port), mesh.refusal(port, &theirs));
        if let (Some(port), Some(refusal)) = (port, &refusal) {
            mesh.links[port.index()].last_error = Some(refusal.clone());
        }
        (port, ours, refusal)
    };
    // Sent even with a refusal, so that the caller can see the cause too.
    ours.send(&mut connection).await?;
    match (port, refusal) {
        (Some(port), None) => Ok((port.index(), (connection, theirs.incarnation))),
        (_, refusal) => Err(Error::other(refusal.unwrap_or_default())),
    }
}
