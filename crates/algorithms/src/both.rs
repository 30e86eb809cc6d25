//! Two problems solved by one run: a tree with its leader, or the stages of a reduction.

use jeton_core::{Context, Effect, Indication, Input, Interest, Node, Scenario, Value};
use jeton_core::{Debts, Json, Judged, NoRequest, Observation, Outcome, Place, Problem, Property};
use jeton_core::{View, Wrapped};
use serde::{Deserialize, Serialize};

/// Something of the first problem or stage, or of the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Either<A, B> {
    /// Of the first.
    First(A),
    /// Of the second.
    Second(B),
}

/// Lets the `stage` of a node `O` handle `input`. Its messages leave as `wrap` makes them, and its
/// indications go to `told`. `params` finds its settings among those of `O`.
#[inline(always)]
pub(crate) fn run_stage<O: Node, N: Node, C: Context<O>>(
    stage: &mut Wrapped<N>,
    input: Input<N>,
    ctx: &mut C,
    params: fn(&O::Params) -> &N::Params,
    wrap: impl Fn(N::Message) -> O::Message,
    mut told: impl FnMut(Indication<N>, &mut C),
) {
    stage.handle::<O, _>(input, ctx, params, |effect, ctx| match effect {
        Effect::Send(port, message) => ctx.send(port, wrap(message)),
        Effect::Indicated(indication) => told(indication, ctx),
        Effect::Requested(_) | Effect::Did(_) | Effect::SetTimer(..) => {}
    });
}

/// A problem that has no application.
pub trait OneShot: Problem<Request = NoRequest> {}
impl<P: Problem<Request = NoRequest>> OneShot for P {}

/// Judges a run by both problems. The second is the goal, and gives the pair its name.
#[derive(Clone)]
pub struct Both<A: OneShot, B: OneShot> {
    first: A,
    second: B,
    tie: Option<Tie<A::Record, B::Record>>,
}

/// A property of one node's two records, `A` and `B`.
#[derive(Clone)]
pub struct Tie<A: Value, B: Value> {
    /// What it says.
    pub property: Property,
    /// Judges the records after each indication.
    pub judge: fn(&Place, &A, &B) -> Judged,
}

impl<A: OneShot, B: OneShot> Both<A, B> {
    /// The two problems, judged apart.
    pub fn new(first: A, second: B) -> Self {
        Self { first, second, tie: None }
    }

    /// These problems, with a property that joins them.
    pub fn tied_by(self, tie: Tie<A::Record, B::Record>) -> Self {
        Self { tie: Some(tie), ..self }
    }

    /// What each of the two problems sees of `seen`.
    #[inline(always)]
    fn split(seen: Observation<Self>) -> (Option<Observation<A>>, Option<Observation<B>>) {
        use Observation::{Did, Indicated, Requested, WrappedDid};
        match seen {
            Indicated(Either::First(told)) => (Some(Indicated(told)), None),
            Indicated(Either::Second(told)) => (None, Some(Indicated(told))),
            Did(activity) => (Some(Did(activity)), Some(Did(activity))),
            Requested(_) | WrappedDid(_) => (None, None),
        }
    }

    fn viewing<T>(view: &View<Self>, then: impl FnOnce(&View<A>, &View<B>) -> T) -> T {
        let View { scenario, statuses, monitor, .. } = *view;
        then(
            &View {
                scenario,
                statuses,
                monitor: &monitor.0,
                records: &|node| &view.record(node).0,
            },
            &View {
                scenario,
                statuses,
                monitor: &monitor.1,
                records: &|node| &view.record(node).1,
            },
        )
    }
}

impl<A: OneShot, B: OneShot> Problem for Both<A, B> {
    const NAME: &'static str = B::NAME;
    const CROSS_CHECKS_IN_BULK: bool = A::CROSS_CHECKS_IN_BULK || B::CROSS_CHECKS_IN_BULK;
    type Request = NoRequest;
    type Indication = Either<A::Indication, B::Indication>;
    type Record = (A::Record, B::Record);
    type Monitor = (A::Monitor, B::Monitor);

    fn properties(&self) -> Vec<Property> {
        let tie = self.tie.as_ref().map(|tie| tie.property);
        self.second.properties().into_iter().chain(self.first.properties()).chain(tie).collect()
    }

    fn new_record(&self, place: &Place) -> Self::Record {
        (self.first.new_record(place), self.second.new_record(place))
    }

    fn new_monitor(&self, scenario: &Scenario) -> Self::Monitor {
        (self.first.new_monitor(scenario), self.second.new_monitor(scenario))
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, record: &mut Self::Record) -> Judged {
        let (first, second) = Self::split(seen);
        if let Some(seen) = first {
            self.first.note(place, seen, &mut record.0)?;
        }
        if let Some(seen) = second {
            self.second.note(place, seen, &mut record.1)?;
        }
        match (seen, &self.tie) {
            (Observation::Indicated(_), Some(tie)) => (tie.judge)(place, &record.0, &record.1),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn watch(&self, place: &Place, seen: Observation<Self>, monitor: &mut Self::Monitor) -> Judged {
        let (first, second) = Self::split(seen);
        if let Some(seen) = first {
            self.first.watch(place, seen, &mut monitor.0)?;
        }
        match second {
            Some(seen) => self.second.watch(place, seen, &mut monitor.1),
            None => Ok(()),
        }
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        let (first, second) = Self::split(seen);
        let first = first.map(|seen| self.first.interest(seen));
        first.max(second.map(|seen| self.second.interest(seen))).unwrap_or(Interest::None)
    }

    fn cross_check<'a>(
        &self,
        place: &Place,
        told: Option<&Self::Indication>,
        records: &dyn Fn(usize) -> &'a Self::Record,
    ) -> Judged {
        let first = |told| self.first.cross_check(place, told, &|node| &records(node).0);
        let second = |told| self.second.cross_check(place, told, &|node| &records(node).1);
        match told {
            Some(Either::First(told)) => first(Some(told)),
            Some(Either::Second(told)) => second(Some(told)),
            None => first(None).and_then(|()| second(None)),
        }
    }

    fn heeds_only_indications(&self) -> bool {
        self.first.heeds_only_indications() && self.second.heeds_only_indications()
    }

    #[inline]
    fn passes_cross_checks<'a>(
        &self,
        place: &mut Place,
        records: &dyn Fn(usize) -> &'a Self::Record,
    ) -> bool {
        self.first.passes_cross_checks(place, &|node| &records(node).0)
            && self.second.passes_cross_checks(place, &|node| &records(node).1)
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        Self::viewing(view, |first, second| {
            self.second.debts(second, debts);
            self.first.debts(first, debts);
        });
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        Self::viewing(view, |first, second| {
            self.first.outcome(first).into_iter().chain(self.second.outcome(second)).collect()
        })
    }

    fn show_indication(&self, indication: &Self::Indication) -> Option<Json> {
        match indication {
            Either::First(told) => self.first.show_indication(told),
            Either::Second(told) => self.second.show_indication(told),
        }
    }

    fn parse_indication(&self, json: &Json) -> serde_json::Result<Self::Indication> {
        let first = self.first.parse_indication(json).map(Either::First);
        first.or_else(|_| self.second.parse_indication(json).map(Either::Second))
    }
}
