//! Two problems solved by one run: a tree with its leader, or the stages of a reduction.

use jeton_core::{Debts, Json, Judged, NoRequest, Observation, Outcome, Place, Problem, Property};
use jeton_core::{Value, View};
use serde::{Deserialize, Serialize};

/// Something of the first problem or stage, or of the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Either<A, B> {
    /// Of the first.
    First(A),
    /// Of the second.
    Second(B),
}

/// A problem that has no application and is judged on its records alone.
pub trait OneShot: Problem<Request = NoRequest, Monitor = ()> {}
impl<P: Problem<Request = NoRequest, Monitor = ()>> OneShot for P {}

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

    fn viewing<T>(view: &View<Self>, then: impl FnOnce(&View<A>, &View<B>) -> T) -> T {
        let View { scenario, statuses, monitor, .. } = *view;
        then(
            &View { scenario, statuses, monitor, records: &|node| &view.record(node).0 },
            &View { scenario, statuses, monitor, records: &|node| &view.record(node).1 },
        )
    }
}

impl<A: OneShot, B: OneShot> Problem for Both<A, B> {
    const NAME: &'static str = B::NAME;
    type Request = NoRequest;
    type Indication = Either<A::Indication, B::Indication>;
    type Record = (A::Record, B::Record);
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        let tie = self.tie.as_ref().map(|tie| tie.property);
        self.second.properties().into_iter().chain(self.first.properties()).chain(tie).collect()
    }

    fn new_record(&self, place: &Place) -> Self::Record {
        (self.first.new_record(place), self.second.new_record(place))
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, record: &mut Self::Record) -> Judged {
        use Observation::{Did, Indicated, Requested, WrappedDid};
        let (first, second) = record;
        match seen {
            Indicated(Either::First(told)) => self.first.note(place, Indicated(told), first)?,
            Indicated(Either::Second(told)) => self.second.note(place, Indicated(told), second)?,
            Did(activity) => {
                self.first.note(place, Did(activity), first)?;
                return self.second.note(place, Did(activity), second);
            }
            Requested(_) | WrappedDid(_) => return Ok(()),
        }
        self.tie.as_ref().map_or(Ok(()), |tie| (tie.judge)(place, first, second))
    }

    fn heeds_only_indications(&self) -> bool {
        self.first.heeds_only_indications() && self.second.heeds_only_indications()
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
