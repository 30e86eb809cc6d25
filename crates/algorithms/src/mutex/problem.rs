//! The problem: never two nodes inside, and every request is served.

use super::statistics::Statistics;
use super::workload::{self, Request, Workload};
use crate::application::{blame, id_at, owe_each};
use jeton_core::{Activity, Call, Context, Debts, Interest, Judged, Node, Observation, Outcome};
use jeton_core::{Param, Place, Problem, Property, Result, Rng, Scenario, View};
use serde::{Deserialize, Serialize};

/// Safety.
pub const AT_MOST_ONE_INSIDE: Property =
    Property::safety("at most one inside", "No two nodes are in the critical section together.");
/// Nobody is let in unasked.
pub const ONLY_ON_REQUEST: Property =
    Property::safety("enters only on request", "Only a node that is waiting enters.");
/// Liveness.
pub const EVERY_REQUEST_SERVED: Property =
    Property::new("every request is served", "A node that is waiting enters in the end.");

/// What a node tells its application. An enum, since a trace would show a unit struct as `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Enter {
    /// The node is now in the critical section.
    Enter,
}

// A glob, so that `Enter` names both the type and its value.
pub use self::Enter::*;

/// Where a node stands with the critical section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Mode {
    /// It does not want it.
    #[default]
    Idle,
    /// It has asked.
    Waiting,
    /// It is in it.
    Inside,
}

impl Mode {
    /// Goes inside and tells the application.
    #[inline]
    pub fn enter<N: Node<Problem = MutualExclusion>>(&mut self, ctx: &mut impl Context<N>) {
        *self = Mode::Inside;
        ctx.indicate(Enter);
    }

    /// The one call that the application can make.
    #[inline]
    fn call(self) -> Option<Request> {
        match self {
            Mode::Idle => Some(Request::Acquire),
            Mode::Waiting => None,
            Mode::Inside => Some(Request::Release),
        }
    }
}

/// Sharing one critical section.
#[derive(Clone, Debug)]
pub struct MutualExclusion {
    workload: Workload,
    statistics: Statistics,
}

impl MutualExclusion {
    /// The problem with the application that the settings of `scenario` describe.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        let workload = Workload::read(scenario)?;
        Ok(Self { statistics: Statistics::new(workload.is_listed()), workload })
    }

    /// Whether each request waits until the network is empty.
    pub fn is_sequential(&self) -> bool {
        self.workload.is_sequential()
    }
}

impl Problem for MutualExclusion {
    const NAME: &'static str = "mutual-exclusion";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const JUDGES_APART: bool = true;
    const PARAMS: &'static [Param] = workload::PARAMS;
    const HAS_APPLICATION: bool = true;
    const HAS_ROLES: bool = false;
    type Request = Request;
    type Indication = Enter;
    type Record = Mode;
    /// The position of the living node inside. It follows from the nodes, so it adds no state.
    type Monitor = Option<u32>;

    fn properties(&self) -> Vec<Property> {
        vec![AT_MOST_ONE_INSIDE, ONLY_ON_REQUEST, EVERY_REQUEST_SERVED]
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, mode: &mut Mode) -> Judged {
        match seen {
            Observation::Requested(Request::Acquire) => *mode = Mode::Waiting,
            Observation::Requested(Request::Release) | Observation::Did(Activity::Restarted) => {
                *mode = Mode::Idle
            }
            Observation::Indicated(Enter) => {
                let how = match std::mem::replace(mode, Mode::Inside) {
                    Mode::Waiting => return Ok(()),
                    Mode::Idle => "without having asked",
                    Mode::Inside => "again while it is inside",
                };
                return blame(place, ONLY_ON_REQUEST, format!("enters {how}"));
            }
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn watch(&self, place: &Place, seen: Observation<Self>, inside: &mut Option<u32>) -> Judged {
        let node = place.position() as u32;
        match seen {
            Observation::Requested(Request::Release) | Observation::Did(Activity::Crashed) => {
                inside.take_if(|inside| *inside == node);
            }
            Observation::Indicated(Enter) => {
                if let Some(other) = inside.replace(node).filter(|&other| other != node) {
                    let what =
                        format!("enters while node {} is inside", id_at(place, other as usize));
                    return blame(place, AT_MOST_ONE_INSIDE, what);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(Request::Release) | Observation::Did(Activity::Crashed) => {
                Interest::Ordered
            }
            Observation::Indicated(Enter) => Interest::MayHasten,
            _ => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        owe_each(view, debts, EVERY_REQUEST_SERVED, "asks and never enters", |&it| {
            it == Mode::Waiting
        });
    }

    fn outcome(&self, _: &View<Self>) -> Outcome {
        self.statistics.outcome()
    }

    #[inline]
    fn quota(&self, place: &Place) -> Option<u32> {
        self.workload.quota(place)
    }

    fn calls(&self, _: &Place, mode: &Mode) -> Vec<Call<Request>> {
        let call = |request| Call { request, due: request == Request::Release };
        mode.call().map(call).into_iter().collect()
    }

    #[inline]
    fn allows(&self, _: &Place, mode: &Mode, request: &Request) -> bool {
        mode.call() == Some(*request)
    }

    #[inline]
    fn is_due(&self, _: &Place, _: &Mode, request: &Request) -> bool {
        *request == Request::Release
    }

    #[inline]
    fn next_call(
        &self,
        _: &Place,
        mode: &Mode,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Request)> {
        let request = mode.call().filter(|&call| may_ask || call == Request::Release)?;
        Some((self.workload.wait_before(request, rng)?, request))
    }

    fn call_at_rest(&mut self, view: &View<Self>, rng: &mut Rng) -> Option<(usize, Request)> {
        let can_ask = |node| !view.status(node).is_crashed() && *view.record(node) == Mode::Idle;
        let node = self.workload.next_in_turn(view.scenario.nodes(), can_ask, rng)?;
        Some((node, Request::Acquire))
    }

    #[inline(always)]
    fn measure(&mut self, time: f64, place: &Place, seen: Observation<Self>) {
        match seen {
            Observation::Requested(Request::Acquire) => self.statistics.asked(place, time),
            Observation::Requested(Request::Release) => self.statistics.left(time),
            Observation::Indicated(Enter) => self.statistics.entered(place, time),
            Observation::Did(Activity::Sent(_)) => self.statistics.messages += 1,
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
    }

    fn is_served(&self) -> bool {
        self.workload.total.is_some_and(|total| self.statistics.releases >= total)
    }
}
