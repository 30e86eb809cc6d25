//! The problem: every item is consumed once and in order, and the buffer never overflows.

use super::arrivals::{Arrivals, Numbers, Route, numbers_in};
use super::{CONSUMER, settings};
use crate::application::{Gauge, Numbering, Pause, Roster, calls_name_nodes_by_id};
use crate::application::{Reading, blame, id_at, outcome};
use jeton_core::property::Unjudged;
use jeton_core::{Activity, Property, Result, Rng, Scenario, View, refuse};
use jeton_core::{
    Call, Debts, Interest, Judged, Observation, Outcome, Param, Place, Port, Problem,
};
use jeton_core::{Passage, Readings, Value};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

/// The point of flow control.
pub const NO_OVERFLOW: Property = Property::safety(
    "no overflow",
    "An item is stored in the step that receives it, and never more than the buffer has cells.",
);
/// Nothing is duplicated or made up.
pub const NO_REPEAT: Property = Property::safety(
    "no item is repeated",
    "Each call gets one answer, and each item consumed was produced and not consumed before.",
);
/// Nothing is reordered or skipped.
pub const IN_ORDER: Property =
    Property::safety("items in order", "Each producer's items are consumed in the order produced.");
/// Liveness.
pub const NO_STARVATION: Property = Property::new(
    "no producer starves",
    "Every item offered is accepted and consumed in the end: none is lost or waits for ever.",
);

/// What the application asks. A node has at most one call open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// At a producer: take this item, which may be a handle to something larger.
    Produce(u64),
    /// At the consumer: give me the next item. It is due again and again.
    Consume,
}

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// Answers `Produce`: the producer may offer its next item.
    Accepted,
    /// An item has arrived in this step, and has entered the buffer. It answers no call.
    Stored,
    /// Answers `Consume`, and frees a cell.
    Item {
        /// The rank of the node that produced it.
        producer: usize,
        /// What that node offered.
        item: u64,
    },
    /// The message that the consumer's node is about to handle holds this number.
    #[doc(hidden)]
    Carries(Reading),
}

/// Sharing one bounded buffer.
#[derive(Clone, Debug)]
pub struct FlowControl {
    capacity: u32,
    /// How many producers, from the first, have anything to produce.
    busy: usize,
    in_order: bool,
    numbering: Numbering,
    think: Pause,
    work: Pause,
    roster: Roster,
    blocked: Gauge,
    buffered: Gauge,
    /// Set once an item could not be followed.
    has_lost_track: Arc<OnceLock<()>>,
}

/// The application at one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Party {
    open: bool,
    produced: u32,
    buffered: u32,
    #[serde(skip)]
    arrivals: Arrivals,
    #[serde(skip)]
    step: WithinStep,
}

/// What each step sets before reading it. It is no part of a state, so all are equal.
#[derive(Clone, Debug, Default, Eq)]
struct WithinStep {
    is_receiving: bool,
    /// The numbers in the message that it receives.
    numbers: Numbers,
}

impl PartialEq for WithinStep {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::hash::Hash for WithinStep {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

/// One producer's items that are not consumed yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Backlog {
    items: VecDeque<u64>,
    /// Flips when an item is consumed before one that looks the same.
    moved: bool,
}

impl FlowControl {
    /// The problem with the buffer and the application that the settings of `scenario` describe.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        Self::with_capacity(scenario, settings::capacity(scenario, None)?)
    }

    pub(super) fn with_capacity(scenario: &Scenario, capacity: u32) -> Result<Self> {
        let producers = settings::producers(scenario);
        let busy = scenario.optional_param("busy")?.unwrap_or(producers);
        if !(1..=producers).contains(&busy) {
            refuse!("--param busy={busy}: give a number of producers from 1 to {producers}");
        }
        let in_order = scenario.param("in-order")?;
        Ok(Self {
            capacity,
            busy,
            in_order,
            // Items that can overtake each other are at most a bufferful.
            numbering: Numbering::new(scenario, if in_order { capacity + 1 } else { 1 }),
            think: Pause::read(scenario, "think")?,
            work: Pause::read(scenario, "work")?,
            roster: Roster::new(scenario),
            blocked: Gauge::default(),
            buffered: Gauge::default(),
            has_lost_track: Arc::default(),
        })
    }

    /// The one call that the application can make, with `item` if it produces.
    #[inline]
    fn call(&self, place: &Place, party: &Party, item: u64) -> Option<Request> {
        match place.position() {
            _ if party.open => None,
            CONSUMER => Some(Request::Consume),
            producer => (producer <= self.busy).then_some(Request::Produce(item)),
        }
    }

    fn consume(&self, place: &Place, producer: usize, item: u64, all: &mut [Backlog]) -> Judged {
        let Some(Backlog { items, moved }) = all.get_mut(producer) else {
            return Err(NO_REPEAT.broken(format!(
                "an item is consumed from rank {producer}, where there is no producer"
            )));
        };
        let named = || format!("item {item} from node {}", id_at(place, producer));
        match items.iter().position(|&waiting| waiting == item) {
            None => {
                Err(NO_REPEAT
                    .broken(format!("{} is consumed twice, or was never produced", named())))
            }
            Some(1..) if self.in_order => {
                Err(IN_ORDER.broken(format!("{} is consumed before item {}", named(), items[0])))
            }
            Some(index) => {
                items.remove(index);
                *moved = !*moved && items.front() == Some(&item);
                Ok(())
            }
        }
    }
}

impl Problem for FlowControl {
    const NAME: &'static str = "flow-control";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const PARAMS: &'static [Param] = &[
        Param::optional("buffer", "cells in the consumer's buffer; by default one for each node"),
        Param::optional("busy", "how many producers, from the first, produce; by default all"),
        Param::new("think", "1", "a producer's mean time to make an item, in largest delays"),
        Param::new("work", "0.1", "the consumer's mean time to use one, in largest delays"),
        Param::new("in-order", "true", "false judges everything but the order of items"),
    ];
    const HAS_APPLICATION: bool = true;
    const READS_MESSAGES: bool = true;
    type Request = Request;
    type Indication = Indication;
    type Record = Party;
    /// By position.
    type Monitor = Vec<Backlog>;

    fn properties(&self) -> Vec<Property> {
        let order = self.in_order.then_some(IN_ORDER);
        [NO_OVERFLOW, NO_REPEAT].into_iter().chain(order).chain([NO_STARVATION]).collect()
    }

    fn new_monitor(&self, scenario: &Scenario) -> Vec<Backlog> {
        vec![Backlog::default(); scenario.nodes()]
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, party: &mut Party) -> Judged {
        match seen {
            Observation::Requested(request) => {
                (party.open, party.step.is_receiving) = (true, false);
                if let Request::Produce(_) = request {
                    party.produced = self.numbering.after(party.produced);
                }
            }
            Observation::Did(Activity::Delivered(port)) => {
                party.step.is_receiving = port != Port::OWN;
                party.step.numbers.clear();
            }
            Observation::Indicated(&Indication::Carries(Reading(number))) => {
                party.step.numbers.push(number);
                party.arrivals.receive(place, number);
            }
            Observation::Did(Activity::Started | Activity::TimerFired | Activity::Restarted) => {
                party.step.is_receiving = false
            }
            Observation::Indicated(Indication::Stored) => {
                if !party.step.is_receiving {
                    let late = "an item is stored in a step that receives nothing from a producer, so \
                                it was kept outside the buffer";
                    return Err(NO_OVERFLOW.broken(late));
                }
                party.arrivals.store(place, &party.step.numbers);
                party.buffered += 1;
                if party.buffered > self.capacity {
                    let (items, cells) = (party.buffered, self.capacity);
                    return Err(NO_OVERFLOW.broken(format!(
                        "node {} holds {items} items in a buffer of {cells}",
                        id_at(place, CONSUMER)
                    )));
                }
            }
            Observation::Indicated(answer) => {
                let is_item = matches!(answer, Indication::Item { .. });
                if !std::mem::take(&mut party.open) || is_item != (place.position() == CONSUMER) {
                    return blame(place, NO_REPEAT, "gives an answer that no call awaits");
                }
                if is_item && party.buffered == 0 {
                    return blame(place, NO_REPEAT, "consumes an item from an empty buffer");
                }
                party.buffered -= u32::from(is_item);
                let &Indication::Item { item, .. } = answer else { return Ok(()) };
                match party.arrivals.consume(place, item) {
                    Route::ThroughBuffer => {}
                    Route::Unknown => _ = self.has_lost_track.set(()),
                    Route::RoundBuffer => {
                        return Err(NO_OVERFLOW.broken(format!(
                            "item {item} arrived in a step that stored nothing, so it was kept outside the buffer"
                        )));
                    }
                }
            }
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    #[inline]
    fn read_message(place: &Place, _: Passage, message: &impl Value) -> Readings<Self> {
        let _own = place.unwatched();
        if place.position() != CONSUMER {
            return Readings::<Self>::new();
        }
        numbers_in(message).into_iter().map(|it| Indication::Carries(Reading(it))).collect()
    }

    fn unjudged(&self) -> Vec<Unjudged> {
        let reason =
            "an item was consumed that no stored message showed, so it may have waited elsewhere";
        Vec::from_iter(self.has_lost_track.get().map(|()| NO_OVERFLOW.unjudged(reason)))
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, all: &mut Vec<Backlog>) -> Judged {
        match seen {
            Observation::Requested(&Request::Produce(item)) => {
                all[place.position()].items.push_back(item);
                Ok(())
            }
            Observation::Indicated(&Indication::Item { producer, item }) => {
                self.consume(place, producer, item, all)
            }
            _ => Ok(()),
        }
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(Request::Produce(_))
            | Observation::Indicated(Indication::Item { .. }) => Interest::Ordered,
            _ => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        if view.status(CONSUMER).is_crashed() {
            return;
        }
        for (node, party) in view.survivors().filter(|&(node, _)| node != CONSUMER) {
            let (id, Backlog { items, moved }) = (view.scenario.ids[node], &view.monitor[node]);
            if let Some(item) = items.front() {
                // A backlog that moves is no starvation, though never empty, so it changes its debt.
                // Endless items either look the same or come round to the first number.
                let turn = *moved != Numbering::is_first(*item);
                debts.owe(NO_STARVATION, 3 * node + usize::from(turn), || {
                    format!("node {id} produces item {item}, which is never consumed")
                });
            }
            if party.open {
                debts.owe(NO_STARVATION, 3 * node + 2, || {
                    format!("the item that node {id} offers is never accepted")
                });
            }
        }
    }

    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        match seen {
            Observation::Requested(&Request::Produce(item)) => Some((place.position(), item)),
            Observation::Indicated(&Indication::Item { producer, item }) => Some((producer, item)),
            _ => None,
        }
    }

    fn outcome(&self, _: &View<Self>) -> Outcome {
        outcome([
            ("items", self.buffered.falls.into()),
            ("throughput", self.buffered.rate()),
            ("mean_wait", self.blocked.mean_stay()),
            ("buffer", self.capacity.into()),
            ("buffer_mean", self.buffered.mean_level()),
            ("buffer_peak", self.buffered.peak.into()),
        ])
    }

    /// Enough to overflow the buffer, and for one item to overtake another.
    fn least_requests(&self) -> u32 {
        (self.capacity / self.busy as u32 + 1).max(2)
    }

    fn calls(&self, place: &Place, party: &Party) -> Vec<Call<Request>> {
        let call = self.call(place, party, Numbering::distinct(place, party.produced));
        call.map(|request| Call { request, due: request == Request::Consume }).into_iter().collect()
    }

    #[inline]
    fn allows(&self, place: &Place, party: &Party, request: &Request) -> bool {
        let item = if let Request::Produce(item) = *request { item } else { party.produced.into() };
        self.call(place, party, item) == Some(*request)
            && Numbering::is_next(place, party.produced, item)
    }

    #[inline]
    fn is_due(&self, _: &Place, _: &Party, request: &Request) -> bool {
        *request == Request::Consume
    }

    #[inline]
    fn next_call(
        &self,
        place: &Place,
        party: &Party,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Request)> {
        let request = self.call(place, party, party.produced.into());
        let request = request.filter(|&request| may_ask || request == Request::Consume)?;
        let pause = if request == Request::Consume { self.work } else { self.think };
        Some((pause.draw(rng), request))
    }

    #[inline]
    fn measure(&mut self, time: f64, _: &Place, seen: Observation<Self>) {
        match seen {
            Observation::Requested(Request::Produce(_)) => self.blocked.rise(time, 1),
            Observation::Indicated(Indication::Accepted) => self.blocked.fall(time),
            Observation::Indicated(Indication::Stored) => self.buffered.rise(time, 1),
            Observation::Indicated(Indication::Item { .. }) => self.buffered.fall(time),
            _ => {}
        }
    }

    fn is_served(&self) -> bool {
        self.numbering.is_used_up(self.busy, self.buffered.falls)
    }

    calls_name_nodes_by_id!(|it| !matches!(it, Indication::Carries(_)));
}
