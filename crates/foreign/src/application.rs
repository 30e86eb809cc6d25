//! A problem whose requests a file defines. Its properties are the file's too, but for one: a
//! request that has an answer gets it.

use crate::oracle::Oracle;
use crate::pool::lock;
use crate::protocol::{Event, Offer, Outcome, Question, StatedRequest, params};
use crate::text::{Text, intern};
use jeton_core::{
    Activity, Call, Debts, Error, Json, Judged, Observation, Place, Problem, Property,
};
use jeton_core::{Result, Scenario, View, refuse};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex};

const ANSWERED: Property = Property::new(
    "every request is answered",
    "A node that stays up answers each request in the end.",
);

/// The requests that a file states.
pub(crate) struct Requests {
    oracle: Arc<Oracle>,
    pub stated: Vec<StatedRequest>,
    /// Why they could not be listed. An engine is then given none, and the audit refuses its verdict.
    failure: Mutex<Option<Error>>,
}

impl Requests {
    pub fn new(oracle: &Arc<Oracle>, stated: &[StatedRequest]) -> Result<Option<Self>> {
        for StatedRequest { name, .. } in stated {
            intern(name)?;
            if stated.iter().any(|other| other.answer.as_ref() == Some(name)) {
                refuse!("{name} is the name of a request, so it cannot be that of an answer too");
            }
        }
        let (oracle, stated) = (oracle.clone(), stated.to_vec());
        Ok((!stated.is_empty()).then(|| Self { oracle, stated, failure: Mutex::default() }))
    }

    /// Whether every list of requests so far could be made.
    pub fn soundness(&self) -> Result<()> {
        lock(&self.failure).clone().map_or(Ok(()), Err)
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.stated.iter().position(|request| request.name == name)
    }
}

/// One request.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub name: String,
    pub value: Option<Text>,
}

impl Asked {
    /// The value is written as a trace gives it back, so that a replay finds the two equal.
    fn new(name: &str, value: Option<Json>) -> Self {
        Self { name: name.to_owned(), value: value.map(|value| Text::new(&value.to_string())) }
    }

    /// It as the protocol and traces have it.
    pub fn written(&self) -> Json {
        let parsed =
            |value: &Text| serde_json::from_str::<Json>(value.as_str()).unwrap_or_default();
        let with_value = |value| json!({ &self.name: {"value": parsed(value)} });
        self.value.as_ref().map_or_else(|| json!(self.name), with_value)
    }
}

impl fmt::Debug for Asked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.value.iter().try_for_each(|value| write!(f, "({value:?})"))
    }
}

/// The application at one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Client {
    /// Its requests so far that were not due.
    number: u32,
    /// The index of its latest request.
    last: Option<usize>,
    is_waiting: bool,
}

#[derive(Clone)]
pub(crate) struct Application {
    requests: Arc<Requests>,
    place: Text,
    /// In a run, each node's application, and the ranks of those that are up and have more to do.
    measured: Vec<Client>,
    busy: BTreeSet<usize>,
}

impl Application {
    pub fn new(requests: &Arc<Requests>, scenario: &Scenario) -> Self {
        let place = json!({"n": scenario.nodes(), "params": params(scenario)});
        let (measured, busy) = Default::default();
        Self { requests: requests.clone(), place: Text::new(&place.to_string()), measured, busy }
    }

    fn last(&self, client: &Client) -> Option<&StatedRequest> {
        client.last.map(|index| &self.requests.stated[index])
    }

    /// Notes whether the measured application at `rank` has more to do within `quota`.
    fn reckon(&mut self, rank: usize, quota: Option<u32>) {
        let client = &self.measured[rank];
        let may_ask = quota.is_none_or(|quota| client.number < quota);
        let has_calls = |calls: Vec<Call<_>>| calls.iter().any(|call| call.due || may_ask);
        if client.is_waiting || self.offered(rank, client).is_ok_and(has_calls) {
            self.busy.insert(rank);
        } else {
            self.busy.remove(&rank);
        }
    }

    fn offered(&self, rank: usize, client: &Client) -> Result<Vec<Call<Asked>>> {
        let last = self.last(client).map(|request| &request.name);
        let state =
            Text::new(&json!({"rank": rank, "number": client.number, "last": last}).to_string());
        let question = Question::new(&self.place, Some(&state), Event::Requests);
        let answer = self.requests.oracle.answer(&question, &mut || None);
        let Outcome::Requests(offers) = &answer.outcome else {
            return Err(Error(answer.outcome.unexpected()));
        };
        let call = |Offer(name, value): &Offer| {
            let Some(index) = self.requests.index(name) else {
                refuse!("it does not declare {name}")
            };
            let value =
                value.as_ref().map(|value| serde_json::from_str(value.as_str())).transpose();
            let value = value.map_err(|cause| {
                Error(format!("{name} has a value that cannot be kept: {cause}"))
            })?;
            Ok(Call { request: Asked::new(name, value), due: self.requests.stated[index].due })
        };
        offers.iter().map(call).collect()
    }
}

impl Problem for Application {
    const NAME: &'static str = "requests";
    const HAS_APPLICATION: bool = true;
    type Request = Asked;
    /// The name of an output that answers some request.
    type Indication = String;
    type Record = Client;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        let has_answers = self.requests.stated.iter().any(|request| request.answer.is_some());
        has_answers.then_some(ANSWERED).into_iter().collect()
    }

    fn note(&self, _: &Place, seen: Observation<Self>, client: &mut Client) -> Judged {
        match seen {
            Observation::Requested(asked) => {
                client.last = self.requests.index(&asked.name);
                let last = self.last(client);
                client.number += u32::from(last.is_some_and(|request| !request.due));
                client.is_waiting = last.is_some_and(|request| request.answer.is_some());
            }
            Observation::Indicated(name) => {
                client.is_waiting &=
                    self.last(client).is_some_and(|it| it.answer.as_ref() != Some(name));
            }
            Observation::Did(Activity::Crashed) => (client.last, client.is_waiting) = (None, false),
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        for (node, client) in view.survivors() {
            if let Some(request) = self.last(client).filter(|_| client.is_waiting) {
                let id = view.scenario.ids[node];
                debts.owe(ANSWERED, node, || format!("node {id} never answers {}", request.name));
            }
        }
    }

    fn calls(&self, place: &Place, client: &Client) -> Vec<Call<Asked>> {
        if client.is_waiting {
            return Vec::new();
        }
        self.offered(place.position(), client).unwrap_or_else(|cause| {
            let path = &self.requests.oracle.launch.path;
            let failure = Error(format!("{path}: its requests cannot be listed: {cause}"));
            lock(&self.requests.failure).get_or_insert(failure);
            Vec::new()
        })
    }

    fn measure(&mut self, _: f64, place: &Place, seen: Observation<Self>) {
        let (rank, Scenario { ids, requests, .. }) = (place.position(), place.scenario());
        if self.measured.is_empty() {
            self.measured = vec![Client::default(); ids.len()];
            (0..ids.len()).for_each(|rank| self.reckon(rank, *requests));
        }
        let mut client = self.measured[rank].clone();
        self.note(place, seen, &mut client).expect("it only keeps count");
        let has_changed =
            std::mem::replace(&mut self.measured[rank], client) != self.measured[rank];
        match seen {
            Observation::Did(Activity::Crashed) => _ = self.busy.remove(&rank),
            Observation::Did(Activity::Restarted) => self.reckon(rank, *requests),
            _ if has_changed => self.reckon(rank, *requests),
            _ => {}
        }
    }

    fn is_served(&self) -> bool {
        !self.measured.is_empty() && self.busy.is_empty()
    }

    fn show_request(&self, request: &Asked) -> Json {
        request.written()
    }

    fn parse_request(&self, json: &Json) -> serde_json::Result<Asked> {
        match json.as_object().and_then(|named| named.iter().next()) {
            Some((name, content)) => Ok(Asked::new(name, content.get("value").cloned())),
            None => String::deserialize(json).map(|name| Asked::new(&name, None)),
        }
    }
}
