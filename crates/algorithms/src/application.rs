//! Parts that the applications of several problems share.

use jeton_core::{Debts, Id, Json, Judged, Place, Problem, Property};
use jeton_core::{Result, Rng, Scenario, View, refuse};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use std::{fmt::Display, sync::Arc};

/// The id that reports use for the node at `position`.
pub(crate) fn id_at(place: &Place, position: usize) -> Id {
    place.scenario().ids[position]
}

/// The node at `place` breaks `property` by doing `what`. Inlined, so that a hot loop knows that it
/// does not go on.
#[inline(always)]
pub(crate) fn blame(place: &Place, property: Property, what: impl Display) -> Judged {
    Err(property.broken(deed(place, &what)))
}

#[cold]
fn deed(place: &Place, what: &dyn Display) -> String {
    format!("node {} {what}", id_at(place, place.position()))
}

/// Each living node whose record `is_owing` owes `property`. If it never pays, it does `what`.
#[inline(always)]
pub(crate) fn owe_each<P: Problem>(
    view: &View<P>,
    debts: &mut Debts,
    property: Property,
    what: &str,
    is_owing: impl Fn(&P::Record) -> bool,
) {
    for (node, _) in view.survivors().filter(|(_, record)| is_owing(record)) {
        debts.owe(property, node, || format!("node {} {what}", view.scenario.ids[node]));
    }
}

/// Refuses a network in which a node has nobody to talk to.
pub(crate) fn need_two_nodes(scenario: &Scenario, what: &str) -> Result<()> {
    if scenario.nodes() < 2 {
        refuse!("{what} needs at least two nodes");
    }
    Ok(())
}

/// How long an application waits between calls, in largest delays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pause {
    mean: f64,
}

impl Pause {
    /// Far above any use, and low enough that a simulator's ticks cannot overflow.
    const LONGEST_MEAN: f64 = 1e9;

    /// The pause with this mean, if it is in range.
    pub const fn with_mean(mean: f64) -> Option<Self> {
        if 0.0 <= mean && mean <= Self::LONGEST_MEAN { Some(Self { mean }) } else { None }
    }

    /// The pause whose mean is the setting `name`.
    pub fn read(scenario: &Scenario, name: &str) -> Result<Self> {
        match Self::with_mean(scenario.param(name)?) {
            Some(pause) => Ok(pause),
            None => {
                let typed = &scenario.params[name];
                refuse!("--param {name}={typed}: give a number from 0 to {}", Self::LONGEST_MEAN)
            }
        }
    }

    /// Uniform rather than exponential: a logarithm may round differently on another platform.
    #[inline]
    pub fn draw(self, rng: &mut Rng) -> f64 {
        2.0 * self.mean * rng.fraction()
    }
}

/// Numbers the items that a node's calls carry, by how many calls it has made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numbering {
    limit: Option<u32>,
    labels: u32,
}

impl Numbering {
    /// The numbering in `scenario`. If requests are endless, counts go round `labels` values, so
    /// that the states stay finite.
    pub fn new(scenario: &Scenario, labels: u32) -> Self {
        Self { limit: scenario.requests, labels }
    }

    /// The item of a check. It differs from node to node, so that mixing up two items is detected:
    /// the first node's are 1000, 1001 and so on. In a run an item is just the count `made`.
    pub fn distinct(place: &Place, made: u32) -> u64 {
        1000 * (place.position() as u64 + 1) + u64::from(made)
    }

    /// Whether `number` lies among the [`distinct`](Self::distinct) items of the network at `place`.
    #[inline]
    pub fn may_be_distinct(place: &Place, number: u64) -> bool {
        (1..=place.scenario().nodes() as u64).contains(&(number / 1000))
    }

    /// Whether `item` has the first number, in a run or in a check.
    pub fn is_first(item: u64) -> bool {
        item.is_multiple_of(1000)
    }

    /// Whether `item` comes next, in a run or in a check.
    #[inline]
    pub fn is_next(place: &Place, made: u32, item: u64) -> bool {
        item == u64::from(made) || item == Self::distinct(place, made)
    }

    /// The count after one more call.
    #[inline]
    pub fn after(self, made: u32) -> u32 {
        if self.limit.is_some() { made.saturating_add(1) } else { (made + 1) % self.labels }
    }

    /// Whether `done` is all the calls of so many `nodes`.
    pub fn is_used_up(self, nodes: usize, done: u64) -> bool {
        self.limit.is_some_and(|limit| done >= u64::from(limit) * nodes as u64)
    }
}

/// A number that a problem has read in a message. No algorithm can make one up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Reading(pub(crate) u64);

impl<'de> Deserialize<'de> for Reading {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        match from.is_human_readable() {
            true => Err(Error::custom("only the problem may say that")),
            false => u64::deserialize(from).map(Self),
        }
    }
}

/// A count that rises and falls over time, such as the calls that are waiting.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Gauge {
    level: u64,
    /// The highest level.
    pub peak: u64,
    /// How often it fell.
    pub falls: u64,
    /// When it last changed.
    pub changed: f64,
    area: f64,
}

impl Gauge {
    #[inline]
    pub fn rise(&mut self, time: f64, by: u64) {
        self.area += self.level as f64 * (time - self.changed);
        self.changed = time;
        self.level += by;
        self.peak = self.peak.max(self.level);
    }

    #[inline]
    pub fn fall(&mut self, time: f64) {
        self.rise(time, 0);
        self.level = self.level.saturating_sub(1);
        self.falls += 1;
    }

    /// Its mean level from time 0 to its last change.
    pub fn mean_level(&self) -> Json {
        ratio(self.area, self.changed)
    }

    /// The time spent in it for each unit that left, if any time has passed.
    pub fn mean_stay(&self) -> Json {
        if self.changed > 0.0 { ratio(self.area, self.falls as f64) } else { Json::Null }
    }

    /// Falls for each largest delay.
    pub fn rate(&self) -> Json {
        ratio(self.falls as f64, self.changed)
    }
}

/// A quotient to four decimals, or null if it has no value, as in a run without time.
pub(crate) fn ratio(amount: f64, per: f64) -> Json {
    ((amount / per * 1e4).round() / 1e4).into()
}

/// Calls carry ranks, which nodes can index by, but readers know nodes by id. This translates.
#[derive(Clone, Debug)]
pub(crate) struct Roster(Arc<[Id]>);

impl Roster {
    /// The fields of requests and indications that hold ranks.
    const FIELDS: [&str; 6] = ["to", "from", "partner", "partners", "producer", "author"];

    pub fn new(scenario: &Scenario) -> Self {
        Self(scenario.ids.as_slice().into())
    }

    /// `call` as JSON, with ids for ranks.
    pub fn show(&self, call: &impl Serialize) -> Json {
        let mut json = serde_json::to_value(call).expect("calls are plain data");
        for node in Self::nodes_in(&mut json) {
            *node = node.as_u64().and_then(|rank| self.0.get(rank as usize).copied()).into();
        }
        json
    }

    /// The call that [`show`](Self::show) writes as `json`.
    pub fn parse<T: DeserializeOwned>(&self, json: &Json) -> serde_json::Result<T> {
        let mut json = json.clone();
        for node in Self::nodes_in(&mut json) {
            let rank = self.0.iter().position(|&id| Some(id) == node.as_i64());
            *node = rank.ok_or_else(|| Error::custom(format!("no node has the id {node}")))?.into();
        }
        // A set of nodes may be written in any order.
        if let Some(Json::Array(partners)) = json.pointer_mut("/Meet/partners") {
            partners.sort_by_key(Json::as_u64);
        }
        serde_json::from_value(json)
    }

    fn nodes_in(call: &mut Json) -> impl Iterator<Item = &mut Json> {
        let variants = call.as_object_mut().into_iter().flat_map(|call| call.values_mut());
        let fields = variants.filter_map(Json::as_object_mut).flatten();
        fields.filter(|(name, _)| Self::FIELDS.contains(&name.as_str())).flat_map(|(_, value)| {
            match value {
                Json::Array(nodes) => nodes.iter_mut(),
                node => std::slice::from_mut(node).iter_mut(),
            }
        })
    }
}

/// The methods of a `Problem` that show and parse calls, through its field `roster`.
macro_rules! calls_name_nodes_by_id {
    () => {
        calls_name_nodes_by_id!(|_| true);
    };
    ($is_shown:expr) => {
        fn show_request(&self, request: &Self::Request) -> jeton_core::Json {
            self.roster.show(request)
        }

        fn parse_request(&self, json: &jeton_core::Json) -> serde_json::Result<Self::Request> {
            self.roster.parse(json)
        }

        fn show_indication(&self, indication: &Self::Indication) -> Option<jeton_core::Json> {
            Some(indication).filter($is_shown).map(|it| self.roster.show(it))
        }

        fn parse_indication(
            &self,
            json: &jeton_core::Json,
        ) -> serde_json::Result<Self::Indication> {
            self.roster.parse(json)
        }
    };
}
pub(crate) use calls_name_nodes_by_id;

/// An outcome with these figures, without those that have no value.
pub(crate) fn outcome<const N: usize>(figures: [(&str, Json); N]) -> jeton_core::Outcome {
    let known = figures.into_iter().filter(|(_, value)| !value.is_null());
    known.map(|(name, value)| (name.to_owned(), value)).collect()
}

/// The port to the node of this `rank`, which must be a neighbour.
#[inline]
pub(crate) fn port_to(place: &Place, rank: usize) -> jeton_core::Port {
    place.port_to(rank).unwrap_or_else(|| panic!("no link leads to the node of rank {rank}"))
}

/// The setting `name`, which counts something and so is at least 1, if it has a value.
pub(crate) fn positive_param(scenario: &Scenario, name: &str) -> Result<Option<usize>> {
    Ok(scenario.optional_param(name)?.map(std::num::NonZeroUsize::get))
}

/// The setting `name`, which says how many nodes have some role: by default all.
pub(crate) fn nodes_param(scenario: &Scenario, name: &str) -> Result<usize> {
    let nodes = scenario.nodes();
    let count = scenario.optional_param(name)?.unwrap_or(nodes);
    if !(1..=nodes).contains(&count) {
        refuse!("--param {name}={count}: give a number of nodes from 1 to {nodes}");
    }
    Ok(count)
}

/// Refuses endless requests, for a problem in which no two calls carry the same item.
pub(crate) fn need_bounded_requests(scenario: &Scenario, what: &str) -> Result<()> {
    if scenario.requests.is_none() {
        refuse!("{what} needs a fresh item for each request, so give --requests a number");
    }
    Ok(())
}

/// An item for the call after so many `made` at `place`. No other call has it, and it is not 0.
pub(crate) fn fresh_item(place: &Place, made: u64) -> u64 {
    made * place.scenario().nodes() as u64 + place.position() as u64 + 1
}

/// The position of the node whose call had this [`fresh_item`], and how many it had made before.
pub(crate) fn origin_of(place: &Place, item: u64) -> Option<(usize, u64)> {
    let (index, nodes) = (item.checked_sub(1)?, place.scenario().nodes() as u64);
    Some(((index % nodes) as usize, index / nodes))
}
