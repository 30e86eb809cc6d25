//! The problems in which every node must learn one value: broadcast, census and extremum.

use crate::application::{blame, owe_each};
use jeton_core::{Debts, Error, Judged, NoRequest, Observation, Outcome, Param, Params, Place};
use jeton_core::{Problem, Property, Result, Scenario, View, refuse};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// Safety.
pub const RIGHT_VALUE: Property =
    Property::safety("the right value", "A node learns the value that the problem asks for.");
/// Liveness.
pub const LEARNT_BY_ALL: Property =
    Property::new("learnt by all", "In the end every node has learnt the value.");

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Learnt {
    /// This is the value.
    Value(i64),
}

/// What kind of value is learnt.
pub trait Topic: Clone + Send + Sync + 'static {
    /// The name of the problem, and of the value in its outcome.
    const NAME: &'static str;

    /// The value in `scenario`.
    fn expected(scenario: &Scenario) -> Result<i64>;
}

/// Every node learns one value, which is known beforehand to the problem alone.
#[derive(Clone, Debug)]
pub struct Learning<T> {
    expected: i64,
    topic: PhantomData<T>,
}

impl<T: Topic> Learning<T> {
    /// The problem in `scenario`.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        Ok(Self { expected: T::expected(scenario)?, topic: PhantomData })
    }
}

#[derive(Clone, Debug)]
pub struct News;

impl Topic for News {
    const NAME: &'static str = "broadcast";

    /// The id of the first initiator.
    fn expected(scenario: &Scenario) -> Result<i64> {
        let Some(&first) = scenario.initiators.first() else {
            refuse!("a broadcast needs an initiator")
        };
        Ok(scenario.visible_id(first as usize))
    }
}

/// Every node learns the initiator's id.
pub type Broadcast = Learning<News>;

#[derive(Clone, Debug)]
pub struct Size;

impl Topic for Size {
    const NAME: &'static str = "count";

    fn expected(scenario: &Scenario) -> Result<i64> {
        Ok(scenario.nodes() as i64)
    }
}

/// Every node learns the number of nodes.
pub type Census = Learning<Size>;

/// Which extremum is sought, and of what.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    smallest: bool,
    of_degrees: bool,
}

impl Query {
    /// Its settings.
    pub const PARAMS: &[Param] = &[
        Param::new("find", "max", "the extremum sought: max or min"),
        Param::new("of", "id", "each node's value: id or degree"),
    ];

    /// The better of two values.
    pub fn better(self, a: i64, b: i64) -> i64 {
        if self.smallest { a.min(b) } else { a.max(b) }
    }

    /// The value of the node at `place`.
    pub fn value(self, place: &Place) -> i64 {
        if self.of_degrees { place.degree() as i64 } else { place.id() }
    }
}

impl Params for Query {
    fn read(scenario: &Scenario) -> Result<Self> {
        let is_second =
            |name: &str, words: [&str; 2]| match scenario.optional_param::<String>(name)? {
                Some(word) if !words.contains(&&*word) => {
                    Err(Error::unknown(&format!("--param {name}"), &word, words))
                }
                word => Ok(word.is_some_and(|word| word == words[1])),
            };
        let smallest = is_second("find", ["max", "min"])?;
        Ok(Self { smallest, of_degrees: is_second("of", ["id", "degree"])? })
    }
}

impl Topic for Query {
    const NAME: &'static str = "extremum";

    /// The extremum over all nodes that the settings of `scenario` ask for.
    fn expected(scenario: &Scenario) -> Result<i64> {
        let query = Self::read(scenario)?;
        let value = |node| match query.of_degrees {
            true => scenario.network.degree(node) as i64,
            false => scenario.visible_id(node),
        };
        Ok((1..scenario.nodes()).map(value).fold(value(0), |a, b| query.better(a, b)))
    }
}

/// Every node learns the answer to a [`Query`].
pub type Extremum = Learning<Query>;

impl<T: Topic> Problem for Learning<T> {
    const NAME: &'static str = T::NAME;
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    type Request = NoRequest;
    type Indication = Learnt;
    type Record = Option<i64>;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        vec![RIGHT_VALUE, LEARNT_BY_ALL]
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, learnt: &mut Option<i64>) -> Judged {
        let Observation::Indicated(&Learnt::Value(value)) = seen else { return Ok(()) };
        *learnt = Some(value);
        if value != self.expected {
            return blame(place, RIGHT_VALUE, format!("learns {value}, not {}", self.expected));
        }
        Ok(())
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        owe_each(view, debts, LEARNT_BY_ALL, "never learns the value", Option::is_none);
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        let value = (0..view.scenario.nodes()).find_map(|node| *view.record(node));
        Outcome::from_iter([(T::NAME.to_owned(), value.into())])
    }
}
