//! A bounded channel on credits, from the other nodes to the first.

use super::payloads::Payloads;
use crate::runtime::{Application, Member};
use crate::transport::{Mesh, Tag};
use crate::{Error, Result, Seat};
use jeton_algorithms::flow::credits::{ProducerConsumer, StaticCredits};
use jeton_algorithms::flow::{CONSUMER, FlowControl, Indication, Request};
use jeton_core::{Id, Judged, Observation, Place, Port, Scenario, System, refuse};
use serde::{Serialize, de::DeserializeOwned};
use std::marker::PhantomData;

/// A producer's only link.
const TO_CONSUMER: Port = Port::new(0);

/// A producer's end of a channel. The cluster's `buffer` parameter is the channel's capacity.
pub struct Sender<T: ?Sized>(Member<StaticCredits, End<()>>, PhantomData<fn(&T)>);

/// The consumer's end of a channel, at the first node of the cluster.
pub struct Receiver<T: DeserializeOwned + Send + 'static>(Member<StaticCredits, End<T>>);

struct End<T> {
    payloads: Payloads<T>,
    stored: usize,
    /// The producer's rank and the handle of the item just served.
    served: (usize, u64),
}

async fn join<T: DeserializeOwned + Send + 'static>(
    seat: Seat,
    consumes: bool,
) -> Result<Member<StaticCredits, End<T>>> {
    let given = &seat.cluster.system;
    // With one producer the two are the same code.
    let system = match given.typed::<ProducerConsumer>() {
        Some(_) => System::of::<StaticCredits>(Scenario::clone(&given.scenario))?
            .typed()
            .expect("just built"),
        None => super::typed::<StaticCredits>(&seat)?,
    };
    let ids = &system.scenario.ids;
    if consumes != (seat.position == CONSUMER) {
        refuse!("the first node listed, {}, receives, and the others send", ids[CONSUMER]);
    }
    for node in (0..ids.len()).filter(|&node| node != CONSUMER) {
        if !has_credit(&system.new_node(&system.place(node)).map_err(Error::Broken)?) {
            refuse!("node {} has no cell of the buffer, so it could never send", ids[node]);
        }
    }
    let payloads = Payloads::new(system.place(seat.position).degree());
    Member::join(seat, &system, "channel", End { payloads, stored: 0, served: (0, 0) }).await
}

#[inline]
fn has_credit(node: &StaticCredits) -> bool {
    matches!(node, StaticCredits::Producer { credits: 1.., .. })
}

impl<T: Serialize + ?Sized> Sender<T> {
    /// Waits until every node of the cluster is present.
    pub async fn join(seat: Seat) -> Result<Self> {
        Ok(Self(join(seat, false).await?, PhantomData))
    }

    /// Waits for a free cell, then sends `item`. A call that is dropped has sent nothing.
    /// [`Error::Closed`] means that the receiver takes no more.
    pub async fn send(&self, item: &T) -> Result<()> {
        let sent = self.0.until(|engine, mesh| {
            mesh.ensure_not_closed()?;
            if mesh.neighbour_has_closed(TO_CONSUMER) {
                return Err(Error::Closed);
            }
            // An item is offered only when it will be accepted, so no call stays open.
            if !has_credit(engine.node()) || mesh.is_congested(TO_CONSUMER) {
                return Ok(None);
            }
            let (handle, _) = engine.app.payloads.send(TO_CONSUMER, &item, mesh)?;
            engine.call(Request::Produce(handle), mesh).map(Some)
        });
        sent.await
    }

    /// Ends this producer's items, and waits until every node has closed.
    pub async fn close(&self) -> Result<()> {
        self.0.close().await
    }
}

impl<T: DeserializeOwned + Send + 'static> Receiver<T> {
    /// Waits until every node of the cluster is present.
    pub async fn join(seat: Seat) -> Result<Self> {
        join(seat, true).await.map(Self)
    }

    /// The next item with its producer's id, or `None` once all producers have closed and all
    /// their items are received. A call that is dropped has taken nothing.
    pub async fn recv(&self) -> Result<Option<(Id, T)>> {
        let received = self.0.until(|engine, mesh| {
            mesh.ensure_not_closed()?;
            if engine.app.stored == 0 {
                return Ok(mesh.all_neighbours_have_closed().then_some(None));
            }
            engine.call(Request::Consume, mesh)?;
            let (producer, handle) = engine.app.served;
            let port = mesh.place.port_to(producer).expect("the item came by a link");
            Ok(Some(Some((mesh.neighbour(port), engine.app.payloads.take(port, handle).value))))
        });
        received.await
    }

    /// Takes no more items, and waits until every producer has closed.
    pub async fn close(&self) -> Result<()> {
        self.0.close().await
    }
}

impl<T: DeserializeOwned + Send + 'static> Application<StaticCredits> for End<T> {
    #[inline]
    fn observe(&mut self, _: &Place, seen: Observation<FlowControl>) -> Judged {
        match seen {
            Observation::Indicated(Indication::Stored) => self.stored += 1,
            Observation::Indicated(&Indication::Item { producer, item }) => {
                self.stored -= 1;
                self.served = (producer, item);
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn receive(&mut self, port: Port, _: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()> {
        self.payloads.receive(port, body, mesh)
    }
}
