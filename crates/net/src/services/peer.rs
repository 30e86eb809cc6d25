//! Any algorithm, through its own requests and indications.

use crate::runtime::{Application, Member};
use crate::{Result, Seat};
use jeton_core::{Algorithm, Indication, Judged, Observation, Place, Problem, Record, Request};
use std::collections::VecDeque;

/// One node of the algorithm `A`, for problems that have no service of their own. What its
/// problem can judge at one node is judged as it runs.
pub struct Peer<A: Algorithm>(Member<A, Caller<A>>);

struct Caller<A: Algorithm> {
    problem: A::Problem,
    record: Record<A>,
    told: VecDeque<Indication<A>>,
}

impl<A: Algorithm> Peer<A> {
    /// Waits until every node of the cluster is present.
    pub async fn join(seat: Seat) -> Result<Self> {
        let system = super::typed::<A>(&seat)?;
        let record = system.problem.new_record(&system.place(seat.position));
        let caller = Caller { problem: system.problem.clone(), record, told: VecDeque::new() };
        Member::join(seat, &system, "peer", caller).await.map(Self)
    }

    /// Makes `request` as soon as the links have room, unless the problem forbids it now.
    pub async fn request(&self, request: Request<A>) -> Result<()> {
        let called = self.0.until(|engine, mesh| {
            mesh.ensure_not_closed()?;
            let Caller { problem, record, .. } = &engine.app;
            if engine.has_halted() || !problem.allows(&mesh.place, record, &request) {
                jeton_core::refuse!("node {} cannot ask for {request:?} now", mesh.id());
            }
            let has_room = !mesh.place.ports().any(|port| mesh.is_congested(port));
            has_room.then(|| engine.call(request.clone(), mesh)).transpose()
        });
        called.await
    }

    /// The node's next indication, or `None` once it has halted. They are kept until read.
    pub async fn indication(&self) -> Result<Option<Indication<A>>> {
        let next = self.0.until(|engine, mesh| match engine.app.told.pop_front() {
            None if !engine.has_halted() => mesh.ensure_not_closed().map(|()| None),
            told => Ok(Some(told)),
        });
        next.await
    }

    /// Goes on serving the other nodes until all have closed.
    pub async fn close(&self) -> Result<()> {
        self.0.close().await
    }
}

impl<A: Algorithm> Application<A> for Caller<A> {
    fn observe(&mut self, place: &Place, seen: Observation<A::Problem>) -> Judged {
        if let Observation::Indicated(indication) = seen {
            self.told.push_back(indication.clone());
        }
        self.problem.note(place, seen, &mut self.record)
    }
}
