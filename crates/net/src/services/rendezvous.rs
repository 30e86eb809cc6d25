//! Meeting one of several nodes, and swapping values with it.

use super::payloads::Payloads;
use crate::runtime::{Application, Member};
use crate::transport::{Mesh, Tag};
use crate::{Error, MAX_MESSAGE, Result, Seat};
use jeton_algorithms::rendezvous::bagrodia::Bagrodia;
use jeton_algorithms::rendezvous::{self, Indication, Request};
use jeton_core::{Id, Judged, Observation, Place, Port, refuse};
use serde::{Serialize, de::DeserializeOwned};

/// One node's end of rendezvous with choice.
pub struct Rendezvous<T: Serialize + DeserializeOwned + Send + 'static>(Member<Bagrodia, Guest<T>>);

/// A rendezvous that took place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meeting<T> {
    /// The node that was met.
    pub partner: Id,
    /// What it offered.
    pub received: T,
    /// This call's offer, handed back, if the meeting is that of an earlier call that was dropped.
    pub unused: Option<T>,
}

struct Guest<T> {
    payloads: Payloads<T>,
    /// The partners of the open call; empty if there is none.
    wanted: Vec<Port>,
    /// Sent only once the partner is known, so that nobody else sees it.
    offer: Option<T>,
    met: Option<Port>,
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Rendezvous<T> {
    /// Waits until every node of the cluster is present.
    pub async fn join(seat: Seat) -> Result<Self> {
        let system = super::typed::<Bagrodia>(&seat)?;
        let payloads = Payloads::new(system.scenario.nodes() - 1);
        let guest = Guest { payloads, wanted: Vec::new(), offer: None, met: None };
        Member::join(seat, &system, "rendezvous", guest).await.map(Self)
    }

    /// Waits until one of `partners` names this node too, and swaps offers with it.
    ///
    /// A call cannot be withdrawn. If it is dropped it stays open, and the next call returns its
    /// meeting in place of making one. [`Error::Closed`] means that all its partners have closed.
    pub async fn meet(&mut self, partners: &[Id], offer: T) -> Result<Meeting<T>> {
        let size = postcard::serialize_with_flavor(&offer, postcard::ser_flavors::Size::default());
        if !size.is_ok_and(|size| size <= MAX_MESSAGE) {
            refuse!("the offer cannot be encoded in the {MAX_MESSAGE} bytes of a message");
        }
        let mut unused = Some(offer);
        let met = self.0.until(|engine, mesh| {
            mesh.ensure_not_closed()?;
            if engine.app.wanted.is_empty() {
                let (wanted, request) = call(partners, mesh)?;
                (engine.app.wanted, engine.app.offer) = (wanted, unused.take());
                engine.call(request, mesh)?;
            }
            let guest = &mut engine.app;
            let Some(port) = guest.met else {
                return ensure_somebody(&guest.wanted, mesh).map(|()| None);
            };
            Ok(guest.payloads.next(port).map(|payload| {
                (guest.met, guest.wanted) = (None, Vec::new());
                (mesh.neighbour(port), payload.value)
            }))
        });
        let (partner, received) = met.await?;
        Ok(Meeting { partner, received, unused })
    }

    /// Makes no more calls, and waits until every node has closed.
    pub async fn close(&self) -> Result<()> {
        self.0.close().await
    }
}

/// The ports of `partners`, and the request to meet one of them.
fn call(partners: &[Id], mesh: &Mesh) -> Result<(Vec<Port>, Request)> {
    if partners.is_empty() {
        refuse!("a rendezvous needs at least one partner");
    }
    let ports = partners.iter().map(|&id| mesh.port_to(id)).collect::<Result<Vec<_>>>()?;
    ensure_somebody(&ports, mesh)?;
    let mut partners: Vec<_> = ports.iter().map(|&port| mesh.place.neighbour_rank(port)).collect();
    partners.sort_unstable();
    partners.dedup();
    Ok((ports, Request::Meet { partners, item: 0 }))
}

fn ensure_somebody(wanted: &[Port], mesh: &Mesh) -> Result<()> {
    let all_have_closed = wanted.iter().all(|&port| mesh.neighbour_has_closed(port));
    if all_have_closed { Err(Error::Closed) } else { Ok(()) }
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Application<Bagrodia> for Guest<T> {
    fn observe(&mut self, place: &Place, seen: Observation<rendezvous::Rendezvous>) -> Judged {
        if let Observation::Indicated(&Indication::Met { partner, .. }) = seen {
            self.met = place.port_to(partner);
        }
        Ok(())
    }

    fn settle(&mut self, mesh: &mut Mesh) -> Result<Option<Request>> {
        if let Some(port) = self.met
            && let Some(offer) = self.offer.take()
        {
            self.payloads.send(port, &offer, mesh)?;
        }
        Ok(None)
    }

    fn receive(&mut self, port: Port, _: Tag, body: &[u8], mesh: &mut Mesh) -> Result<()> {
        self.payloads.receive(port, body, mesh)
    }
}
