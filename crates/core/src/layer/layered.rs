//! The problem of a layer and of the node that it wraps, side by side.

use crate::property::{ALL_HALT, Unjudged};
use crate::{Activity, Call, Debts, Interest, Json, Judged, Observation, Outcome, Param, Place};
use crate::{Problem, Property, Rng, Scenario, Status, View};
use serde::{Deserialize, Serialize};

/// Judges a layer by `Own` and the wrapped node by `Inner`, which also owns the application.
#[derive(Clone)]
pub struct Layered<Own, Inner> {
    /// The layer's problem.
    pub own: Own,
    /// The wrapped node's problem.
    pub inner: Inner,
    /// Whether the wrapped node promises to halt.
    pub inner_halts: bool,
}

/// What a [`Stack`](crate::Stack) indicates.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LayeredIndication<Own, Inner> {
    /// The layer indicates this.
    Own(Own),
    /// The wrapped node indicates this.
    Inner(Inner),
    /// The wrapped node did this.
    InnerDid(Activity),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Records<Own, Inner> {
    own: Own,
    inner: Inner,
    inner_halted: bool,
}

impl<Own, Inner> Records<Own, Inner> {
    #[inline(always)]
    fn follow(&mut self, inner: Option<Observation<impl Problem>>) {
        if let Some(Observation::Did(did @ (Activity::Halted | Activity::Restarted))) = inner {
            self.inner_halted = did == Activity::Halted;
        }
    }
}

impl<Own: Problem, Inner: Problem> Layered<Own, Inner> {
    /// What each of the two problems sees of `seen`.
    #[inline(always)]
    fn split(seen: Observation<Self>) -> (Option<Observation<Own>>, Option<Observation<Inner>>) {
        use Observation::{Did, Indicated, Requested, WrappedDid};
        match seen {
            Requested(request) => (None, Some(Requested(request))),
            Indicated(LayeredIndication::Own(own)) => (Some(Indicated(own)), None),
            Indicated(LayeredIndication::Inner(inner)) => (None, Some(Indicated(inner))),
            Indicated(&LayeredIndication::InnerDid(did)) => (Some(WrappedDid(did)), Some(Did(did))),
            Did(fate @ (Activity::Crashed | Activity::Restarted)) => {
                (Some(Did(fate)), Some(Did(fate)))
            }
            Did(activity) => (Some(Did(activity)), None),
            WrappedDid(_) => (None, None),
        }
    }

    fn viewing<T>(view: &View<Self>, then: impl FnOnce(&View<Own>, &View<Inner>) -> T) -> T {
        let View { scenario, statuses, monitor, .. } = *view;
        let inner_status = |node| match view.status(node) {
            dead @ (Status::Crashed | Status::Down) => dead,
            _ if view.record(node).inner_halted => Status::Halted,
            Status::StartDue => Status::StartDue,
            Status::Running | Status::Halted => Status::Running,
        };
        then(
            &View {
                scenario,
                statuses,
                records: &|node| &view.record(node).own,
                monitor: &monitor.0,
            },
            &View {
                scenario,
                statuses: &inner_status,
                records: &|node| &view.record(node).inner,
                monitor: &monitor.1,
            },
        )
    }
}

impl<Own: Problem, Inner: Problem> Problem for Layered<Own, Inner> {
    const NAME: &'static str = Inner::NAME;
    const PARAMS: &'static [Param] = Inner::PARAMS;
    const HAS_APPLICATION: bool = Inner::HAS_APPLICATION;
    const HAS_ROLES: bool = Inner::HAS_ROLES || Own::HAS_ROLES;
    type Request = Inner::Request;
    type Indication = LayeredIndication<Own::Indication, Inner::Indication>;
    type Record = Records<Own::Record, Inner::Record>;
    type Monitor = (Own::Monitor, Inner::Monitor);

    fn properties(&self) -> Vec<Property> {
        let halting = self.inner_halts.then_some(ALL_HALT);
        self.inner.properties().into_iter().chain(halting).chain(self.own.properties()).collect()
    }

    fn new_record(&self, place: &Place) -> Self::Record {
        let (own, inner) = (self.own.new_record(place), self.inner.new_record(place));
        Records { own, inner, inner_halted: false }
    }

    fn new_monitor(&self, scenario: &Scenario) -> Self::Monitor {
        (self.own.new_monitor(scenario), self.inner.new_monitor(scenario))
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, record: &mut Self::Record) -> Judged {
        let (own, inner) = Self::split(seen);
        let sift = |judged| place.scenario.sift_for::<Own>(judged);
        record.follow(inner);
        own.map_or(Ok(()), |seen| sift(self.own.note(place, seen, &mut record.own)))?;
        inner.map_or(Ok(()), |seen| self.inner.note(place, seen, &mut record.inner))
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, monitor: &mut Self::Monitor) -> Judged {
        let (own, inner) = Self::split(seen);
        let sift = |judged| place.scenario.sift_for::<Own>(judged);
        own.map_or(Ok(()), |seen| sift(self.own.watch(place, seen, &mut monitor.0)))?;
        inner.map_or(Ok(()), |seen| self.inner.watch(place, seen, &mut monitor.1))
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        let (own, inner) = Self::split(seen);
        let own = own.map(|seen| self.own.interest(seen));
        own.max(inner.map(|seen| self.inner.interest(seen))).unwrap_or(Interest::None)
    }

    #[inline(always)]
    fn cross_check<'a>(
        &self,
        place: &Place,
        told: Option<&Self::Indication>,
        records: &dyn Fn(usize) -> &'a Self::Record,
    ) -> Judged {
        let own = |told| self.own.cross_check(place, told, &|node| &records(node).own);
        let inner = |told| self.inner.cross_check(place, told, &|node| &records(node).inner);
        match told {
            Some(LayeredIndication::Own(told)) => own(Some(told)),
            Some(LayeredIndication::Inner(told)) => inner(Some(told)),
            Some(LayeredIndication::InnerDid(_)) => Ok(()),
            None => own(None).and_then(|()| inner(None)),
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        Self::viewing(view, |own, inner| {
            self.inner.debts(inner, debts);
            if self.inner_halts {
                crate::problem::owe_halts(inner, debts);
            }
            self.own.debts(own, debts);
        });
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        Self::viewing(view, |own, inner| {
            self.inner.outcome(inner).into_iter().chain(self.own.outcome(own)).collect()
        })
    }

    fn unjudged(&self) -> Vec<Unjudged> {
        [self.inner.unjudged(), self.own.unjudged()].concat()
    }

    fn quota(&self, place: &Place) -> Option<u32> {
        self.inner.quota(place)
    }

    fn shared_quota(&self) -> Option<u32> {
        self.inner.shared_quota()
    }

    fn least_requests(&self) -> u32 {
        self.inner.least_requests()
    }

    fn calls(&self, place: &Place, record: &Self::Record) -> Vec<Call<Self::Request>> {
        self.inner.calls(place, &record.inner)
    }

    fn allows(&self, place: &Place, record: &Self::Record, request: &Self::Request) -> bool {
        self.inner.allows(place, &record.inner, request)
    }

    fn is_due(&self, place: &Place, record: &Self::Record, request: &Self::Request) -> bool {
        self.inner.is_due(place, &record.inner, request)
    }

    fn next_call(
        &self,
        place: &Place,
        record: &Self::Record,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Self::Request)> {
        self.inner.next_call(place, &record.inner, may_ask, rng)
    }

    #[inline(always)]
    fn is_for_application(indication: &Self::Indication) -> bool {
        matches!(indication, LayeredIndication::Inner(_))
    }

    fn call_at_rest(&mut self, view: &View<Self>, rng: &mut Rng) -> Option<(usize, Self::Request)> {
        Self::viewing(view, |_, inner| self.inner.call_at_rest(inner, rng))
    }

    #[inline]
    fn measure(&mut self, time: f64, place: &Place, seen: Observation<Self>) {
        let (own, inner) = Self::split(seen);
        if let Some(seen) = own {
            self.own.measure(time, place, seen);
        }
        if let Some(seen) = inner {
            self.inner.measure(time, place, seen);
        }
    }

    #[inline(always)]
    fn observe(
        &mut self,
        at: (f64, &Place),
        seen: Observation<Self>,
        record: &mut Self::Record,
        monitor: &mut Self::Monitor,
    ) -> Judged {
        let (own, inner) = Self::split(seen);
        record.follow(inner);
        if let Some(seen) = own {
            self.own.observe(at, seen, &mut record.own, &mut monitor.0)?;
        }
        match inner {
            Some(seen) => self.inner.observe(at, seen, &mut record.inner, &mut monitor.1),
            None => Ok(()),
        }
    }

    fn is_served(&self) -> bool {
        self.inner.is_served()
    }

    fn show_request(&self, request: &Self::Request) -> Json {
        self.inner.show_request(request)
    }

    fn parse_request(&self, json: &Json) -> serde_json::Result<Self::Request> {
        self.inner.parse_request(json)
    }

    fn show_indication(&self, indication: &Self::Indication) -> Option<Json> {
        match indication {
            LayeredIndication::Own(own) => self.own.show_indication(own),
            LayeredIndication::Inner(inner) => self.inner.show_indication(inner),
            LayeredIndication::InnerDid(_) => None,
        }
    }

    fn parse_indication(&self, json: &Json) -> serde_json::Result<Self::Indication> {
        let inner = self.inner.parse_indication(json).map(LayeredIndication::Inner);
        inner.or_else(|_| self.own.parse_indication(json).map(LayeredIndication::Own))
    }
}
