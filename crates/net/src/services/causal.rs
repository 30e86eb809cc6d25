//! Messages that are received in causal order.

use super::payloads::{Payload, Payloads};
use crate::runtime::{Application, Member};
use crate::transport::{Mesh, Tag};
use crate::{Error, Result, Seat};
use jeton_algorithms::order::causal_matrix::CausalMatrix;
use jeton_algorithms::order::{Indication, Order, Request};
use jeton_core::{Id, Judged, Observation, Place, Port};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::VecDeque;

/// A sender waits while one destination has this many of its bytes unread. That cannot deadlock:
/// a message that is held back for causal order waits only for messages that are sent already.
const WINDOW: usize = 4 << 20;

/// One node's end of causal messaging: if one message was sent before another in causal order,
/// and both go to one node, they are received in that order.
pub struct Causal<T: DeserializeOwned + Send + 'static>(Member<CausalMatrix, Mailbox<T>>);

struct Mailbox<T> {
    payloads: Payloads<T>,
    /// The port and the handle of each message whose turn has come.
    delivered: VecDeque<(Port, u64)>,
    /// What a message costs its destination beyond its value.
    stamp_size: usize,
    /// For each port, the bytes sent that are not known to be read.
    unread: Vec<usize>,
    /// For each port, the bytes read that its sender has not been told of.
    read: Vec<usize>,
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Causal<T> {
    /// Waits until every node of the cluster is present.
    pub async fn join(seat: Seat) -> Result<Self> {
        let system = super::typed::<CausalMatrix>(&seat)?;
        let nodes = system.scenario.nodes();
        let mailbox = Mailbox {
            payloads: Payloads::new(nodes - 1),
            delivered: VecDeque::new(),
            stamp_size: nodes * nodes * size_of::<u64>(),
            unread: vec![0; nodes - 1],
            read: vec![0; nodes - 1],
        };
        Member::join(seat, &system, "causal messaging", mailbox).await.map(Self)
    }

    /// Sends `message` to the node `to`, waiting while that has 4 MiB from this node unread. A
    /// call that is dropped has sent nothing. [`Error::Closed`] means that `to` takes no more.
    pub async fn send(&self, to: Id, message: &T) -> Result<()> {
        let sent = self.0.until(|engine, mesh| {
            mesh.ensure_not_closed()?;
            let (port, mailbox) = (mesh.port_to(to)?, &mut engine.app);
            if mesh.neighbour_has_closed(port) {
                return Err(Error::Closed);
            }
            if mailbox.unread[port.index()] >= WINDOW {
                return Ok(None);
            }
            let (item, size) = mailbox.payloads.send(port, message, mesh)?;
            mailbox.unread[port.index()] += size + mailbox.stamp_size;
            engine.call(Request::Send { to: mesh.place.neighbour_rank(port), item }, mesh).map(Some)
        });
        sent.await
    }

    /// The next message with its sender's id, or `None` once all other nodes have closed and all
    /// their messages are received. A call that is dropped has taken nothing.
    pub async fn recv(&self) -> Result<Option<(Id, T)>> {
        let received = self.0.until(|engine, mesh| {
            mesh.ensure_not_closed()?;
            let mailbox = &mut engine.app;
            let Some((port, handle)) = mailbox.delivered.pop_front() else {
                return Ok(mesh.all_neighbours_have_closed().then_some(None));
            };
            let Payload { value, size } = mailbox.payloads.take(port, handle);
            let read = &mut mailbox.read[port.index()];
            *read += size + mailbox.stamp_size;
            if *read >= WINDOW / 2 {
                mesh.post(port, Tag::Taken, &std::mem::take(read))?;
            }
            Ok(Some(Some((mesh.neighbour(port), value))))
        });
        received.await
    }

    /// Sends and receives no more, and waits until every node has closed.
    pub async fn close(&self) -> Result<()> {
        self.0.close().await
    }
}

impl<T: DeserializeOwned + Send + 'static> Application<CausalMatrix> for Mailbox<T> {
    fn observe(&mut self, place: &Place, seen: Observation<Order>) -> Judged {
        if let Observation::Indicated(&Indication::Deliver { from, item }) = seen {
            self.delivered.push_back((place.port_to(from).expect("all nodes are linked"), item));
        }
        Ok(())
    }

    fn receive(&mut self, port: Port, tag: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()> {
        if tag == Tag::Payload {
            return self.payloads.receive(port, body, mesh);
        }
        let unread = &mut self.unread[port.index()];
        *unread = unread.saturating_sub(mesh.decode(port, body)?);
        Ok(())
    }
}
