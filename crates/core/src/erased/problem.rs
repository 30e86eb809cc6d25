//! Any problem.

use crate::AnyValue;
use crate::{Activity, Port, Rng, Scenario, View};
use crate::{Call, Debts, Interest, Json, Judged, Observation, Outcome, Place, Problem, Property};
use std::any::Any;

/// A problem chosen at run time. Its name and settings are those of its [`Program`](crate::Program).
pub struct AnyProblem(Box<dyn Erased>);

impl AnyProblem {
    /// Erases the type of `problem`.
    pub fn new<P: Problem>(problem: P) -> Self {
        Self(Box::new(Typed(problem)))
    }

    /// The problem inside, if it is a `P`.
    pub fn downcast_ref<P: Problem>(&self) -> Option<&P> {
        (&*self.0 as &dyn Any).downcast_ref::<Typed<P>>().map(|typed| &typed.0)
    }
}

impl Clone for AnyProblem {
    fn clone(&self) -> Self {
        self.0.duplicate()
    }
}

struct Typed<P>(P);
type Seen<'a> = Observation<'a, AnyProblem>;
type At<'a> = (f64, &'a Place);
/// A record and the monitor.
type Memory<'a> = (&'a mut AnyValue, &'a mut AnyValue);

impl<P: Problem> Typed<P> {
    #[inline(always)]
    fn show(&mut self, at: At, seen: Observation<P>, (record, monitor): Memory) -> Judged {
        self.0.observe(at, seen, record.get_mut(), monitor.get_mut())
    }
}

#[inline(always)]
fn seeing<P: Problem, T>(seen: Seen, then: impl FnOnce(Observation<P>) -> T) -> T {
    let (request, indication);
    then(match seen {
        Observation::Requested(erased) => {
            request = erased.decoded();
            Observation::Requested(&*request)
        }
        Observation::Indicated(erased) => {
            indication = erased.decoded();
            Observation::Indicated(&*indication)
        }
        Observation::Did(activity) => Observation::Did(activity),
        Observation::WrappedDid(activity) => Observation::WrappedDid(activity),
    })
}

fn viewing<P: Problem, T>(view: &View<AnyProblem>, then: impl FnOnce(&View<P>) -> T) -> T {
    let View { scenario, statuses, monitor, .. } = *view;
    then(&View {
        scenario,
        statuses,
        records: &|node| view.record(node).get(),
        monitor: monitor.get(),
    })
}

/// From one list of methods, writes the object-safe trait, its implementation for every problem
/// `P` (the bodies given, where `$p` is that problem) and the forwarding from [`AnyProblem`].
macro_rules! erase {
    ($p:ident; $($name:ident$(<$life:lifetime>)?($(&$mut:tt self,)? ($($arg:ident: $type:ty),*)) -> $out:ty $body:block)*) => {
        trait Erased: Any + Send + Sync {
            fn duplicate(&self) -> AnyProblem;
            fn observe(&mut self, at: At, seen: Seen, memory: Memory) -> Judged;
            fn observe_sent(&mut self, at: At, port: Port, memory: Memory) -> Judged;
            fn observe_delivered(&mut self, at: At, port: Port, memory: Memory) -> Judged;
            $(fn $name$(<$life>)?(&$($mut)? self, $($arg: $type),*) -> $out;)*
        }

        impl<P: Problem> Erased for Typed<P> {
            fn duplicate(&self) -> AnyProblem {
                AnyProblem::new(self.0.clone())
            }
            fn observe(&mut self, at: At, seen: Seen, memory: Memory) -> Judged {
                seeing(seen, #[inline(always)] |seen| self.show(at, seen, memory))
            }
            fn observe_sent(&mut self, at: At, port: Port, memory: Memory) -> Judged {
                self.show(at, Observation::Did(Activity::Sent(port)), memory)
            }
            fn observe_delivered(&mut self, at: At, port: Port, memory: Memory) -> Judged {
                self.show(at, Observation::Did(Activity::Delivered(port)), memory)
            }
            $(fn $name$(<$life>)?(&$($mut)? self, $($arg: $type),*) -> $out {
                let $p = &$($mut)? self.0;
                $body
            })*
        }

        impl Problem for AnyProblem {
            const NAME: &'static str = "any";
            type Request = AnyValue;
            type Indication = AnyValue;
            type Record = AnyValue;
            type Monitor = AnyValue;

            /// Most observations are of messages. For those, a problem's code folds to almost nothing.
            #[inline(always)]
            fn observe(&mut self, at: At, seen: Seen, record: &mut AnyValue, monitor: &mut AnyValue) -> Judged {
                let memory = (record, monitor);
                match seen {
                    Observation::Did(Activity::Sent(port)) => self.0.observe_sent(at, port, memory),
                    Observation::Did(Activity::Delivered(port)) => self.0.observe_delivered(at, port, memory),
                    _ => self.0.observe(at, seen, memory),
                }
            }
            $(#[inline] fn $name$(<$life>)?(&$($mut)? self, $($arg: $type),*) -> $out { self.0.$name($($arg),*) })*
        }
    };
}

erase! { problem;
    properties(()) -> Vec<Property> { problem.properties() }
    new_record((place: &Place)) -> AnyValue { AnyValue::new(problem.new_record(place)) }
    new_monitor((scenario: &Scenario)) -> AnyValue { AnyValue::new(problem.new_monitor(scenario)) }
    note((place: &Place, seen: Seen, record: &mut AnyValue)) -> Judged {
        place.scenario.sift_for::<P>(seeing(seen, |seen| problem.note(place, seen, record.get_mut())))
    }
    unjudged(()) -> Vec<crate::property::Unjudged> { problem.unjudged() }
    watch((place: &Place, seen: Seen, monitor: &mut AnyValue)) -> Judged {
        place.scenario.sift_for::<P>(seeing(seen, |seen| problem.watch(place, seen, monitor.get_mut())))
    }
    interest((seen: Seen)) -> Interest { seeing(seen, |seen| problem.interest(seen)) }
    cross_check<'a>((place: &Place, told: Option<&AnyValue>, records: &dyn Fn(usize) -> &'a AnyValue)) -> Judged {
        let told = told.map(AnyValue::decoded);
        place.scenario.sift_for::<P>(problem.cross_check(place, told.as_deref(), &|node| records(node).get()))
    }
    quota((place: &Place)) -> Option<u32> { problem.quota(place) }
    item((place: &Place, seen: Seen)) -> Option<(usize, u64)> {
        seeing(seen, |seen| problem.item(place, seen))
    }
    shared_quota(()) -> Option<u32> { problem.shared_quota() }
    least_requests(()) -> u32 { problem.least_requests() }
    heeds_only_indications(()) -> bool { problem.heeds_only_indications() }
    debts((view: &View<AnyProblem>, debts: &mut Debts)) -> () {
        viewing(view, |view| problem.debts(view, debts))
    }
    outcome((view: &View<AnyProblem>)) -> Outcome { viewing(view, |view| problem.outcome(view)) }
    calls((place: &Place, record: &AnyValue)) -> Vec<Call<AnyValue>> {
        let erase = |Call { request, due }| Call { request: AnyValue::new::<P::Request>(request), due };
        problem.calls(place, record.get()).into_iter().map(erase).collect()
    }
    allows((place: &Place, record: &AnyValue, request: &AnyValue)) -> bool {
        problem.allows(place, record.get(), &request.decoded())
    }
    is_due((place: &Place, record: &AnyValue, request: &AnyValue)) -> bool {
        problem.is_due(place, record.get(), &request.decoded())
    }
    next_call((place: &Place, record: &AnyValue, may_ask: bool, rng: &mut Rng)) -> Option<(f64, AnyValue)> {
        let (wait, request) = problem.next_call(place, record.get(), may_ask, rng)?;
        Some((wait, AnyValue::new(request)))
    }
    call_at_rest(&mut self, (view: &View<AnyProblem>, rng: &mut Rng)) -> Option<(usize, AnyValue)> {
        let (node, request) = viewing(view, |view| problem.call_at_rest(view, rng))?;
        Some((node, AnyValue::new(request)))
    }
    measure(&mut self, (time: f64, place: &Place, seen: Seen)) -> () {
        seeing(seen, |seen| problem.measure(time, place, seen))
    }
    is_served(()) -> bool { problem.is_served() }
    parse_record((json: &Json)) -> Option<AnyValue> { problem.parse_record(json).map(AnyValue::new) }
    show_request((request: &AnyValue)) -> Json { problem.show_request(&request.decoded()) }
    parse_request((json: &Json)) -> serde_json::Result<AnyValue> {
        problem.parse_request(json).map(AnyValue::new)
    }
    show_indication((indication: &AnyValue)) -> Option<Json> {
        problem.show_indication(&indication.decoded())
    }
    parse_indication((json: &Json)) -> serde_json::Result<AnyValue> {
        problem.parse_indication(json).map(AnyValue::new)
    }
}
