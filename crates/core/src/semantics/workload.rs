//! Planning the calls of a node's application, within its quota of requests.

use crate::{Place, Problem, Rng, Status};

/// Whether the application at `place`, having made so many `requests`, may make another.
#[inline]
pub(super) fn may_ask(problem: &impl Problem, place: &Place, requests: u32) -> bool {
    problem.quota(place).is_none_or(|quota| requests < quota)
}

/// Whether `request` counts against a quota. Without one nothing does, which keeps states finite.
#[inline]
pub(super) fn is_counted<P: Problem>(
    problem: &P,
    place: &Place,
    record: &P::Record,
    request: &P::Request,
) -> bool {
    problem.quota(place).is_some() && !problem.is_due(place, record, request)
}

/// The application at one node, in an engine that has a clock.
pub struct Application<P: Problem> {
    /// The call that it will make next.
    pub planned: Option<P::Request>,
    /// How much of its quota it has used.
    pub requests: u32,
}

impl<P: Problem> Default for Application<P> {
    fn default() -> Self {
        Self { planned: None, requests: 0 }
    }
}

impl<P: Problem> Application<P> {
    /// Plans a call unless one is planned, and says how many largest delays it waits. To be asked
    /// at time 0, after each request or indication at `place`, and after a plan is dropped.
    #[inline]
    pub fn plan(
        &mut self,
        problem: &P,
        (place, record, status): (&Place, &P::Record, Status),
        rng: &mut Rng,
    ) -> Option<f64> {
        if self.planned.is_some() || status.is_crashed() {
            return None;
        }
        let may_ask = may_ask(problem, place, self.requests);
        let (wait, request) = problem.next_call(place, record, may_ask, rng)?;
        self.planned = (may_ask || problem.is_due(place, record, &request)).then_some(request);
        self.planned.as_ref().map(|_| wait)
    }

    /// Whether the planned call, whose time has come, is to be made. If not, the plan is dropped.
    #[inline]
    pub fn confirm(&mut self, problem: &P, place: &Place, record: &P::Record) -> bool {
        self.planned.take_if(|request| !problem.allows(place, record, request));
        let Some(request) = &self.planned else { return false };
        self.requests += u32::from(is_counted(problem, place, record, request));
        true
    }
}
