//! The problem: reads and writes take effect one at a time, each between its call and its return.

use super::history::History;
use crate::application::{Gauge, Pause, blame, fresh_item, need_bounded_requests, nodes_param};
use crate::application::{origin_of, outcome};
use jeton_core::{Activity, Call, Debts, Interest, Judged, Observation, Outcome, Param};
use jeton_core::{Place, Problem, Property, Result, Rng, Scenario, View};
use serde::{Deserialize, Serialize};

/// Safety.
pub const LINEARIZABLE: Property = Property::safety(
    "linearizable",
    "Each operation has an instant between call and return, such that a read returns the latest write, or 0.",
);
/// Liveness.
pub const ALL_RETURN: Property =
    Property::new("operations return", "In the end each operation of a living node has returned.");

/// What the application asks. A node has one operation open at a time, and a crash abandons it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// Read the register.
    Read,
    /// Write this value, which no other write has.
    Write(u64),
}

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// The read returns this value.
    Read(u64),
    /// The write returns.
    Written,
}

/// Which operations are reads and which writes.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Operations {
    Any,
    Alternate,
    OneWriter,
}

/// A linearizable register.
#[derive(Clone, Debug)]
pub struct Register {
    clients: usize,
    operations: Operations,
    think: Pause,
    waiting: Gauge,
}

/// The application at one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Client {
    is_waiting: bool,
    made: u64,
}

/// What the problem remembers across nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Calls {
    /// By position.
    open: Vec<Option<Request>>,
    history: History,
}

impl Calls {
    fn answer(&mut self, place: &Place, answer: Indication) -> Judged {
        let me = place.position();
        let fault = match (self.open[me].take(), answer) {
            (Some(Request::Write(value)), Indication::Written) => {
                self.history.return_write(value);
                return Ok(());
            }
            (Some(Request::Read), Indication::Read(value)) => {
                if self.history.return_read(me, value) {
                    return Ok(());
                }
                format!("reads {value}, which has been overwritten or was never written")
            }
            _ => "gives an answer that no call awaits".to_owned(),
        };
        blame(place, LINEARIZABLE, fault)
    }
}

impl Register {
    /// The problem with the application that the settings of `scenario` describe.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        need_bounded_requests(scenario, "a register")?;
        let operations =
            jeton_core::choice("operations", &scenario.param::<String>("operations")?)?;
        let (clients, think) = (nodes_param(scenario, "clients")?, Pause::read(scenario, "think")?);
        Ok(Self { clients, operations, think, waiting: Gauge::default() })
    }
}

impl Problem for Register {
    const NAME: &'static str = "register";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const PARAMS: &'static [Param] = &[
        Param {
            check_default: Some("2"),
            ..Param::optional(
                "clients",
                "how many nodes, from the first, make calls; by default all",
            )
        },
        Param::new(
            "operations",
            "any",
            "any mix of reads and writes; alternate; or one-writer, where the first client writes \
             and the others read",
        ),
        Param::new("think", "1", "mean time from a return to the next call, in largest delays"),
    ];
    const HAS_APPLICATION: bool = true;
    type Request = Request;
    type Indication = Indication;
    type Record = Client;
    type Monitor = Calls;

    fn properties(&self) -> Vec<Property> {
        vec![LINEARIZABLE, ALL_RETURN]
    }

    fn new_monitor(&self, scenario: &Scenario) -> Calls {
        Calls { open: vec![None; scenario.nodes()], history: History::default() }
    }

    #[inline]
    fn note(&self, _: &Place, seen: Observation<Self>, client: &mut Client) -> Judged {
        match seen {
            Observation::Requested(_) => {
                *client = Client { is_waiting: true, made: client.made + 1 }
            }
            Observation::Indicated(_) | Observation::Did(Activity::Crashed) => {
                client.is_waiting = false
            }
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, calls: &mut Calls) -> Judged {
        match seen {
            Observation::Requested(&request) => {
                calls.open[place.position()] = Some(request);
                match request {
                    Request::Read => calls.history.call_read(place.position()),
                    Request::Write(value) => calls.history.call_write(value),
                }
            }
            Observation::Indicated(&answer) => calls.answer(place, answer)?,
            Observation::Did(Activity::Crashed) => {
                calls.open[place.position()] = None;
                calls.history.abandon_read(place.position());
            }
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(_)
            | Observation::Indicated(_)
            | Observation::Did(Activity::Crashed) => Interest::Ordered,
            Observation::Did(_) | Observation::WrappedDid(_) => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        for (node, _) in view.survivors().filter(|(_, client)| client.is_waiting) {
            let id = view.scenario.ids[node];
            debts.owe(ALL_RETURN, node, || format!("the operation of node {id} never returns"));
        }
    }

    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        match seen {
            Observation::Requested(&Request::Write(value))
            | Observation::Indicated(&Indication::Read(value)) => {
                Some((origin_of(place, value)?.0, value))
            }
            _ => None,
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        let made = (0..self.clients).map(|node| view.record(node).made);
        outcome([("operations", made.sum::<u64>().into()), ("mean_wait", self.waiting.mean_stay())])
    }

    fn calls(&self, place: &Place, client: &Client) -> Vec<Call<Request>> {
        let (me, write) = (place.position(), Request::Write(fresh_item(place, client.made)));
        let requests = match self.operations {
            _ if client.is_waiting || me >= self.clients => &[][..],
            Operations::Any => &[write, Request::Read],
            Operations::Alternate if (me as u64 + client.made).is_multiple_of(2) => &[write],
            Operations::OneWriter if me == 0 => &[write],
            Operations::Alternate | Operations::OneWriter => &[Request::Read],
        };
        requests.iter().map(|&request| Call { request, due: false }).collect()
    }

    /// Another program's clients write values of their own.
    fn allows(&self, place: &Place, client: &Client, request: &Request) -> bool {
        let is_alike =
            |call: &Call<_>| (call.request == Request::Read) == (*request == Request::Read);
        *request != Request::Write(0) && self.calls(place, client).iter().any(is_alike)
    }

    fn parse_record(&self, json: &jeton_core::Json) -> Option<Client> {
        Client::deserialize(json).ok()
    }

    fn is_due(&self, _: &Place, _: &Client, _: &Request) -> bool {
        false
    }

    fn next_call(
        &self,
        place: &Place,
        client: &Client,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Request)> {
        let calls = Some(self.calls(place, client)).filter(|calls| may_ask && !calls.is_empty())?;
        Some((self.think.draw(rng), calls[rng.below(calls.len() as u64) as usize].request))
    }

    #[inline]
    fn measure(&mut self, time: f64, _: &Place, seen: Observation<Self>) {
        match seen {
            Observation::Requested(_) => self.waiting.rise(time, 1),
            Observation::Indicated(_) => self.waiting.fall(time),
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
    }
}
