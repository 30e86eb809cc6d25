//! The problem: each message is delivered once, in FIFO or in causal order.

use super::monitor::{AT_MOST_ONCE, CAUSAL_ORDER, FIFO_ORDER, Undelivered};
use crate::application::{Gauge, Numbering, Pause, Roster, calls_name_nodes_by_id};
use crate::application::{need_two_nodes, outcome};
use jeton_core::{Call, Debts, Error, Interest, Judged, Observation, Outcome, Param, Place};
use jeton_core::{Problem, Property, Result, Rng, Scenario, View, refuse};
use serde::{Deserialize, Serialize};

/// Nothing is lost either.
pub const EXACTLY_ONCE: Property =
    Property::new("delivered exactly once", "Each message sent is delivered once, in the end.");

/// What the application asks. It needs no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// Send `item` to another node.
    Send {
        /// That node's rank.
        to: usize,
        /// What to send, which may be a handle to something larger.
        item: u64,
    },
}

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// A message has come, and its turn too.
    Deliver {
        /// Its sender's rank.
        from: usize,
        /// What that node sent.
        item: u64,
    },
}

/// Who talks to whom.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Traffic {
    Any,
    Next,
    First,
    Later,
    #[serde(skip)]
    AnyOrSelf,
}

/// Delivering messages in order.
#[derive(Clone, Debug)]
pub struct Order {
    is_causal: bool,
    traffic: Traffic,
    numbering: Numbering,
    think: Pause,
    roster: Roster,
    undelivered: Gauge,
}

impl Order {
    /// The monitor of causal order keeps n counters for each node and each message in transit.
    const MOST_CAUSAL_NODES: usize = 4096;

    /// The problem with the application that the settings of `scenario` describe. It judges
    /// causal order, unless the algorithm has a setting `order` that says `fifo`.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        need_two_nodes(scenario, "sending a message")?;
        let is_causal = match scenario.optional_param::<String>("order")?.as_deref() {
            None | Some("causal") => true,
            Some("fifo") => false,
            Some(other) => return Err(Error::unknown("order", other, ["fifo", "causal"])),
        };
        if is_causal && scenario.nodes() > Self::MOST_CAUSAL_NODES {
            refuse!("causal order is judged on at most {} nodes", Self::MOST_CAUSAL_NODES);
        }
        let traffic = jeton_core::choice("destination", &scenario.param::<String>("to")?)?;
        Ok(Self {
            is_causal,
            traffic,
            numbering: Numbering::new(scenario, u32::MAX),
            think: Pause::read(scenario, "think")?,
            roster: Roster::new(scenario),
            undelivered: Gauge::default(),
        })
    }

    /// The same with an application that sends to any node, its own included.
    pub fn with_sends_to_self(self) -> Self {
        Self { traffic: Traffic::AnyOrSelf, ..self }
    }

    /// The nodes to which a node may send: a range of ranks modulo n.
    #[inline]
    fn destinations(&self, place: &Place) -> std::ops::Range<usize> {
        let (me, n) = (place.position(), place.scenario().nodes());
        match self.traffic {
            Traffic::First if me > 0 => 0..1,
            Traffic::Any | Traffic::First => me + 1..me + n,
            Traffic::Next => me + 1..me + 2,
            Traffic::Later => me + 1..n,
            Traffic::AnyOrSelf => 0..n,
        }
    }
}

fn send(place: &Place, destination: usize, item: u64) -> Request {
    Request::Send { to: destination % place.scenario().nodes(), item }
}

impl Problem for Order {
    const NAME: &'static str = "order";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const PARAMS: &'static [Param] = &[
        Param::new(
            "to",
            "any",
            "whom a node sends to: any other, the next in the list, the first (which sends to \
             any), or any later one",
        ),
        Param::new("think", "1", "mean time between a node's sends, in largest delays"),
    ];
    const HAS_APPLICATION: bool = true;
    type Request = Request;
    type Indication = Indication;
    /// How many messages the node has sent.
    type Record = u32;
    type Monitor = Undelivered;

    fn properties(&self) -> Vec<Property> {
        [AT_MOST_ONCE, EXACTLY_ONCE, FIFO_ORDER]
            .into_iter()
            .chain(self.is_causal.then_some(CAUSAL_ORDER))
            .collect()
    }

    fn new_monitor(&self, scenario: &Scenario) -> Undelivered {
        Undelivered::new(scenario.nodes(), self.is_causal)
    }

    #[inline]
    fn note(&self, _: &Place, seen: Observation<Self>, sent: &mut u32) -> Judged {
        if let Observation::Requested(_) = seen {
            *sent = self.numbering.after(*sent);
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, monitor: &mut Undelivered) -> Judged {
        match seen {
            Observation::Requested(&Request::Send { to, item }) => {
                monitor.send(place.position(), to, item);
                Ok(())
            }
            Observation::Indicated(&Indication::Deliver { from, item }) => {
                monitor.deliver(place, from, item)
            }
            Observation::Did(_) | Observation::WrappedDid(_) => Ok(()),
        }
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(_) => Interest::Ordered,
            // What precedes a delivery is settled by then, wherever other nodes have got to.
            Observation::Indicated(_) => Interest::MayHasten,
            Observation::Did(_) | Observation::WrappedDid(_) => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let ids = &view.scenario.ids;
        for (from, to, item) in view.monitor.oldest() {
            if !view.status(from).is_crashed() && !view.status(to).is_crashed() {
                debts.owe(EXACTLY_ONCE, from * ids.len() + to, || {
                    format!("node {} never delivers item {item} from node {}", ids[to], ids[from])
                });
            }
        }
    }

    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        match seen {
            Observation::Requested(&Request::Send { item, .. }) => Some((place.position(), item)),
            Observation::Indicated(&Indication::Deliver { from, item }) => Some((from, item)),
            _ => None,
        }
    }

    fn outcome(&self, _: &View<Self>) -> Outcome {
        outcome([
            ("delivered", self.undelivered.falls.into()),
            ("mean_latency", self.undelivered.mean_stay()),
            ("undelivered_peak", self.undelivered.peak.into()),
        ])
    }

    /// The shortest breach of either order has two sends from one node.
    fn least_requests(&self) -> u32 {
        2
    }

    fn calls(&self, place: &Place, &sent: &u32) -> Vec<Call<Request>> {
        let requests =
            self.destinations(place).map(|to| send(place, to, Numbering::distinct(place, sent)));
        requests.map(|request| Call { request, due: false }).collect()
    }

    #[inline]
    fn allows(&self, place: &Place, &sent: &u32, &Request::Send { to, item }: &Request) -> bool {
        let (range, n) = (self.destinations(place), place.scenario().nodes());
        Numbering::is_next(place, sent, item)
            && to < n
            && (range.contains(&to) || range.contains(&(to + n)))
    }

    #[inline]
    fn is_due(&self, _: &Place, _: &u32, _: &Request) -> bool {
        false
    }

    #[inline]
    fn next_call(
        &self,
        place: &Place,
        &sent: &u32,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Request)> {
        let range = Some(self.destinations(place)).filter(|range| may_ask && !range.is_empty())?;
        let to = range.start + rng.below(range.len() as u64) as usize;
        Some((self.think.draw(rng), send(place, to, sent.into())))
    }

    #[inline]
    fn measure(&mut self, time: f64, _: &Place, seen: Observation<Self>) {
        match seen {
            Observation::Requested(_) => self.undelivered.rise(time, 1),
            Observation::Indicated(_) => self.undelivered.fall(time),
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
    }

    calls_name_nodes_by_id!();
}
