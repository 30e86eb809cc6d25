//! The problem: meetings are mutual, and nodes that name each other are not kept from meeting.

use crate::application::{Gauge, Numbering, Pause, Roster, calls_name_nodes_by_id};
use crate::application::{blame, id_at, need_two_nodes, outcome};
use jeton_core::{Call, Debts, Interest, Judged, Observation, Outcome, Param, Place};
use jeton_core::{Problem, Property, Result, Rng, Scenario, View, refuse};
use serde::{Deserialize, Serialize};

/// Safety.
pub const MATCHED: Property = Property::safety(
    "meetings match",
    "A call meets at most one node, which it names and which meets no other, and they swap items.",
);
/// A meeting does not stay half done.
pub const BOTH_MEET: Property = Property::new(
    "both partners meet",
    "Once a node has met another, that one meets it in the end.",
);
/// Liveness. A given node may wait for ever while others meet.
pub const PROGRESS: Property = Property::new(
    "some meeting takes place",
    "While two open calls name each other, some nodes meet in the end.",
);

/// What the application asks. A node has at most one call open.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// Meet any one of `partners`.
    Meet {
        /// The ranks of other nodes, at least one, in increasing order.
        partners: Vec<usize>,
        /// What the partner is to get, which may be a handle to something larger.
        item: u64,
    },
}

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// The call is over.
    Met {
        /// The rank of the node that it met.
        partner: usize,
        /// The item of that node's call.
        item: u64,
    },
}

/// Whom a call names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Partners {
    All,
    Neighbours,
    Any,
}

/// Meeting in pairs, with a choice of partners.
#[derive(Clone, Debug)]
pub struct Rendezvous {
    partners: Partners,
    numbering: Numbering,
    think: Pause,
    roster: Roster,
    waiting: Gauge,
}

/// The application at one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Caller {
    open: bool,
    made: u32,
}

/// A call that has not been answered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Open {
    partners: Vec<usize>,
    item: u64,
    /// The only answer that it may get, once its partner has had the matching one.
    promised: Option<Indication>,
}

impl Open {
    fn is_free_to_meet(&self, node: usize) -> bool {
        self.promised.is_none() && self.partners.binary_search(&node).is_ok()
    }
}

impl Rendezvous {
    /// With more nodes, the sets that one call could name are too many to list.
    const MOST_NODES_FOR_ANY_SET: usize = 16;

    /// The problem with the application that the settings of `scenario` describe.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        need_two_nodes(scenario, "a rendezvous")?;
        let partners = jeton_core::choice("partners", &scenario.param::<String>("partners")?)?;
        let most = Self::MOST_NODES_FOR_ANY_SET;
        if partners == Partners::Any && scenario.nodes() > most {
            refuse!("--param partners=any takes at most {most} nodes; use all or neighbours");
        }
        Ok(Self {
            partners,
            numbering: Numbering::new(scenario, 1),
            think: Pause::read(scenario, "think")?,
            roster: Roster::new(scenario),
            waiting: Gauge::default(),
        })
    }

    /// How many different calls the node at `place` could make now.
    fn choices(&self, place: &Place, caller: &Caller) -> u64 {
        match self.partners {
            _ if caller.open => 0,
            Partners::All | Partners::Neighbours => 1,
            Partners::Any => (1 << (place.scenario().nodes() - 1)) - 1,
        }
    }

    fn call(&self, place: &Place, choice: u64, item: u64) -> Request {
        let (me, n) = (place.position(), place.scenario().nodes());
        let others = (0..n).filter(|&node| node != me);
        let partners = match self.partners {
            Partners::All => others.collect(),
            Partners::Neighbours => {
                let (before, after) = ((me + n - 1) % n, (me + 1) % n);
                let mut pair = vec![before.min(after), before.max(after)];
                pair.dedup();
                pair
            }
            Partners::Any => {
                let named = others.zip(0..).filter(|(_, bit)| (choice + 1) >> bit & 1 == 1);
                named.map(|(node, _)| node).collect()
            }
        };
        Request::Meet { partners, item }
    }
}

fn judge_meeting(place: &Place, answer: Indication, calls: &mut [Option<Open>]) -> Judged {
    let (me, Indication::Met { partner, item }) = (place.position(), answer);
    let broken = |why: &str| {
        let partner =
            place.scenario().ids.get(partner).map_or("nobody".into(), |id| format!("node {id}"));
        blame(place, MATCHED, format!("meets {partner}, {why}"))
    };
    let Some(call) = calls[me].take() else { return broken("but has no call open") };
    match (call.promised, calls.get_mut(partner).and_then(Option::as_mut)) {
        (Some(promised), _) if promised == answer => Ok(()),
        (Some(Indication::Met { partner: other, .. }), _) if other != partner => {
            broken(&format!("but node {} has met it", id_at(place, other)))
        }
        (None, _) if !call.is_free_to_meet(partner) => broken("which its call does not name"),
        (None, theirs) if theirs.as_ref().is_none_or(|theirs| !theirs.is_free_to_meet(me)) => {
            broken("which is not waiting for it")
        }
        (None, Some(theirs)) if theirs.item == item => {
            theirs.promised = Some(Indication::Met { partner: me, item: call.item });
            Ok(())
        }
        _ => broken("but gets the wrong item"),
    }
}

impl Problem for Rendezvous {
    const NAME: &'static str = "rendezvous";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const PARAMS: &'static [Param] = &[
        Param {
            check_default: Some("any"),
            ..Param::new(
                "partners",
                "all",
                "whom a call names: all others, its two neighbours in the list, or any set",
            )
        },
        Param::new("think", "1", "mean time from a meeting to the next call, in largest delays"),
    ];
    const HAS_APPLICATION: bool = true;
    type Request = Request;
    type Indication = Indication;
    type Record = Caller;
    /// By position.
    type Monitor = Vec<Option<Open>>;

    fn properties(&self) -> Vec<Property> {
        vec![MATCHED, BOTH_MEET, PROGRESS]
    }

    fn new_monitor(&self, scenario: &Scenario) -> Self::Monitor {
        vec![None; scenario.nodes()]
    }

    #[inline]
    fn note(&self, _: &Place, seen: Observation<Self>, caller: &mut Caller) -> Judged {
        match seen {
            Observation::Requested(_) => {
                *caller = Caller { open: true, made: self.numbering.after(caller.made) }
            }
            Observation::Indicated(_) => caller.open = false,
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, calls: &mut Self::Monitor) -> Judged {
        match seen {
            Observation::Requested(Request::Meet { partners, item }) => {
                let open = Open { partners: partners.clone(), item: *item, promised: None };
                calls[place.position()] = Some(open);
                Ok(())
            }
            Observation::Indicated(&answer) => judge_meeting(place, answer, calls),
            Observation::Did(_) | Observation::WrappedDid(_) => Ok(()),
        }
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(_) | Observation::Indicated(_) => Interest::Ordered,
            Observation::Did(_) | Observation::WrappedDid(_) => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let ids = &view.scenario.ids;
        let call_of =
            |node: usize| view.monitor[node].as_ref().filter(|_| !view.status(node).is_crashed());
        let calls = || (0..ids.len()).filter_map(|node| Some((node, call_of(node)?)));
        for (node, call) in calls() {
            if let Some(Indication::Met { partner, .. }) = call.promised {
                debts.owe(BOTH_MEET, node, || {
                    format!(
                        "node {} has met node {}, which never learns it",
                        ids[partner], ids[node]
                    )
                });
            }
        }
        // Every meeting passes through a state in which it is half done. Owing nothing there
        // keeps a loop in which some nodes meet from counting as a livelock.
        if calls().any(|(_, call)| call.promised.is_some()) {
            return;
        }
        let mutual = calls().find_map(|(node, call)| {
            let names_it =
                |&&other: &&usize| call_of(other).is_some_and(|c| c.is_free_to_meet(node));
            Some((ids[node], ids[*call.partners.iter().find(names_it)?]))
        });
        if let Some((one, other)) = mutual {
            debts.owe(PROGRESS, 0, || {
                format!("nodes {one} and {other} name each other, but nobody meets")
            });
        }
    }

    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        match seen {
            Observation::Requested(&Request::Meet { item, .. }) => Some((place.position(), item)),
            Observation::Indicated(&Indication::Met { partner, item }) => Some((partner, item)),
            _ => None,
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        outcome([
            ("meetings", (self.waiting.falls / 2).into()),
            ("unanswered", view.monitor.iter().flatten().count().into()),
            ("mean_wait", self.waiting.mean_stay()),
        ])
    }

    fn calls(&self, place: &Place, caller: &Caller) -> Vec<Call<Request>> {
        let item = Numbering::distinct(place, caller.made);
        let requests = (0..self.choices(place, caller)).map(|pick| self.call(place, pick, item));
        requests.map(|request| Call { request, due: false }).collect()
    }

    fn allows(&self, place: &Place, caller: &Caller, request: &Request) -> bool {
        let &Request::Meet { ref partners, item } = request;
        // The inverse of `call`.
        let bit = |&node: &usize| {
            1u64.unbounded_shl((node - usize::from(node > place.position())) as u32)
        };
        let choice = match self.partners {
            Partners::Any => partners.iter().map(bit).fold(0, |set, bit| set | bit).wrapping_sub(1),
            Partners::All | Partners::Neighbours => 0,
        };
        choice < self.choices(place, caller)
            && Numbering::is_next(place, caller.made, item)
            && self.call(place, choice, item) == *request
    }

    fn is_due(&self, _: &Place, _: &Caller, _: &Request) -> bool {
        false
    }

    fn next_call(
        &self,
        place: &Place,
        caller: &Caller,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Request)> {
        let choices =
            Some(self.choices(place, caller)).filter(|&choices| may_ask && choices > 0)?;
        Some((self.think.draw(rng), self.call(place, rng.below(choices), caller.made.into())))
    }

    #[inline]
    fn measure(&mut self, time: f64, _: &Place, seen: Observation<Self>) {
        match seen {
            Observation::Requested(_) => self.waiting.rise(time, 1),
            Observation::Indicated(_) => self.waiting.fall(time),
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
    }

    calls_name_nodes_by_id!();
}
