//! The problem: the living nodes deliver the same items, even those of a sender that died.

use crate::application::{Numbering, Pause, Roster, blame, calls_name_nodes_by_id};
use crate::application::{need_bounded_requests, nodes_param, outcome};
use crate::order::Indication;
use jeton_core::{Call, Debts, Interest, Judged, Observation, Outcome, Param, Place, Problem};
use jeton_core::{Property, Result, Rng, Scenario, View};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Safety.
pub const INTEGRITY: Property = Property::safety(
    "integrity",
    "A node delivers an item at most once, and only if it was broadcast.",
);
/// Rules out delivering nothing.
pub const VALIDITY: Property =
    Property::new("validity", "In the end a living sender has delivered its own item.");
/// Among the living.
pub const AGREEMENT: Property =
    Property::new("agreement", "What a living node delivers, all living nodes deliver in the end.");
/// With the dead too.
pub const UNIFORM_AGREEMENT: Property = Property::new(
    "uniform agreement",
    "What a node delivered before it died, all living nodes deliver in the end.",
);

/// The setting by which an algorithm promises [`UNIFORM_AGREEMENT`].
pub const UNIFORM: Param = Param::new("uniform", "false", "whether uniform agreement is promised");

/// What the application asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// Have every node deliver this item.
    Broadcast(u64),
}

/// Reliable broadcast.
#[derive(Clone, Debug)]
pub struct Broadcast {
    is_uniform: bool,
    senders: usize,
    think: Pause,
    roster: Roster,
}

/// Items, each after the position of its sender.
type Items = BTreeSet<(usize, u64)>;

/// The application at one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Member {
    made: u32,
    delivered: Items,
}

impl Broadcast {
    /// The problem with the promise and the application that the settings of `scenario` describe.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        need_bounded_requests(scenario, "a broadcast")?;
        Ok(Self {
            is_uniform: scenario.optional_param(UNIFORM.name)?.unwrap_or(false),
            senders: nodes_param(scenario, "senders")?,
            think: Pause::read(scenario, "think")?,
            roster: Roster::new(scenario),
        })
    }
}

fn delivers(place: &Place, from: usize, item: u64) -> String {
    let sender =
        place.scenario().ids.get(from).map_or("no node".to_owned(), |id| format!("node {id}"));
    format!("delivers item {item} of {sender}")
}

impl Problem for Broadcast {
    const NAME: &'static str = "reliable-broadcast";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const JUDGES_APART: bool = true;
    const PARAMS: &'static [Param] = &[
        Param {
            check_default: Some("1"),
            ..Param::optional(
                "senders",
                "how many nodes, from the first, broadcast; by default all",
            )
        },
        Param::new("think", "1", "mean time between a node's broadcasts, in largest delays"),
    ];
    const HAS_APPLICATION: bool = true;
    type Request = Request;
    type Indication = Indication;
    type Record = Member;
    /// All that has been broadcast.
    type Monitor = Items;

    fn properties(&self) -> Vec<Property> {
        let uniform = self.is_uniform.then_some(UNIFORM_AGREEMENT);
        [INTEGRITY, VALIDITY, AGREEMENT].into_iter().chain(uniform).collect()
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, member: &mut Member) -> Judged {
        match seen {
            Observation::Requested(_) => member.made += 1,
            Observation::Indicated(&Indication::Deliver { from, item }) => {
                if !member.delivered.insert((from, item)) {
                    return blame(place, INTEGRITY, delivers(place, from, item) + " twice");
                }
            }
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, broadcast: &mut Items) -> Judged {
        match seen {
            Observation::Requested(&Request::Broadcast(item)) => {
                broadcast.insert((place.position(), item));
            }
            Observation::Indicated(&Indication::Deliver { from, item })
                if !broadcast.contains(&(from, item)) =>
            {
                let detail = delivers(place, from, item) + ", which was not broadcast";
                return blame(place, INTEGRITY, detail);
            }
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(_) => Interest::Ordered,
            Observation::Indicated(_) => Interest::MayHasten,
            Observation::Did(_) | Observation::WrappedDid(_) => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let ids = &view.scenario.ids;
        for (key, &(from, item)) in view.monitor.iter().enumerate() {
            let has = |node: &usize| view.record(*node).delivered.contains(&(from, item));
            let living = || view.survivors().map(|(node, _)| node);
            let Some(lacking) = living().find(|node| !has(node)) else { continue };
            let never = |node: usize| format!("node {} never delivers item {item}", ids[node]);
            let though = |other: usize, how: &str| {
                format!(
                    "{} of node {}, though node {} {how}",
                    never(lacking),
                    ids[from],
                    ids[other]
                )
            };
            if !view.status(from).is_crashed() && !has(&from) {
                debts.owe(VALIDITY, key, || never(from) + ", which it broadcast");
            }
            if let Some(other) = living().find(has) {
                debts.owe(AGREEMENT, key, || though(other, "does"));
            }
            let mut dead = (0..ids.len()).filter(|&node| view.status(node).is_crashed());
            if let Some(other) = dead.find(has).filter(|_| self.is_uniform) {
                debts.owe(UNIFORM_AGREEMENT, key, || though(other, "did before it died"));
            }
        }
    }

    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        match seen {
            Observation::Requested(&Request::Broadcast(item)) => Some((place.position(), item)),
            Observation::Indicated(&Indication::Deliver { from, item }) => Some((from, item)),
            _ => None,
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        outcome([("broadcasts", view.monitor.len().into())])
    }

    fn calls(&self, place: &Place, member: &Member) -> Vec<Call<Request>> {
        let request = Request::Broadcast(Numbering::distinct(place, member.made));
        Vec::from_iter((place.position() < self.senders).then_some(Call { request, due: false }))
    }

    fn allows(&self, place: &Place, member: &Member, &Request::Broadcast(item): &Request) -> bool {
        place.position() < self.senders && Numbering::is_next(place, member.made, item)
    }

    fn is_due(&self, _: &Place, _: &Member, _: &Request) -> bool {
        false
    }

    fn next_call(
        &self,
        place: &Place,
        member: &Member,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Request)> {
        let request = Request::Broadcast(member.made.into());
        (may_ask && place.position() < self.senders).then(|| (self.think.draw(rng), request))
    }

    calls_name_nodes_by_id!();
}
