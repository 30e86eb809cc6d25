//! What algorithms solve: the application that drives the nodes, and the properties that judge them.

use crate::Result;
use crate::property::{ALL_HALT, Unjudged};
use crate::{Debts, Judged, Param, Place, Port, Property, Rng, Scenario, Status, Value, Wire};
use serde::{Deserialize, Serialize};

/// Any JSON value.
pub type Json = serde_json::Value;
/// What a run achieved, such as `leader`, by name.
pub type Outcome = serde_json::Map<String, Json>;

/// The request of a problem that has no application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum NoRequest {}

/// What any node can be seen to do, whatever its problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Activity {
    /// Its `start` handler is about to run.
    Started,
    /// It sent a message on this port.
    Sent(Port),
    /// It is about to handle a message from this port.
    Delivered(Port),
    /// It armed a timer that was not armed.
    TimerSet,
    /// It disarmed an armed timer.
    TimerCancelled,
    /// It is about to handle a timer.
    TimerFired,
    /// It halted, which also disarms its timers.
    Halted,
    /// It crashed, for good or until it restarts. Its timers are gone.
    Crashed,
    /// It has restarted, and its `recover` handler is about to run.
    Restarted,
    /// A message on its way to this port is lost.
    Lost(Port),
    /// A message on its way to this port gains a copy.
    Doubled(Port),
}

/// What the problem `P` makes of one message.
pub type Readings<P> = smallvec::SmallVec<[<P as Problem>::Indication; 2]>;

/// Where a message is when a problem [reads](Problem::read_message) it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    /// The node receives it.
    Received,
    /// The wrapped node sends it on this port.
    WrappedSent(Port),
    /// The wrapped node receives it from this port.
    WrappedReceived(Port),
}

/// One thing that a problem sees. It never sees a node's private fields.
#[derive(Debug)]
pub enum Observation<'a, P: Problem> {
    /// The application made this call, which the node is about to handle.
    Requested(&'a P::Request),
    /// The node told its application this.
    Indicated(&'a P::Indication),
    /// The node did this.
    Did(Activity),
    /// The node is a layer, and the node that it wraps did this.
    WrappedDid(Activity),
}

impl<P: Problem> Copy for Observation<'_, P> {}
impl<P: Problem> Clone for Observation<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

/// How far the checker may reorder an observation against those of other nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    /// The monitor ignores it.
    None,
    /// Seeing it sooner hides no violation, as with entering a critical section.
    MayHasten,
    /// Its place in the run matters.
    Ordered,
}

/// A call that the application could make now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call<R> {
    /// What it asks.
    pub request: R,
    /// Whether it must be made in the end, as leaving a critical section must.
    pub due: bool,
}

/// All that a problem knows of one global state.
pub struct View<'a, P: Problem> {
    /// The scenario.
    pub scenario: &'a Scenario,
    /// The record of the node at a position.
    pub records: &'a dyn Fn(usize) -> &'a P::Record,
    /// The status of the node at a position.
    pub statuses: &'a dyn Fn(usize) -> Status,
    /// The monitor.
    pub monitor: &'a P::Monitor,
}

impl<'a, P: Problem> View<'a, P> {
    /// The record of `node`.
    #[inline]
    pub fn record(&self, node: usize) -> &'a P::Record {
        (self.records)(node)
    }

    /// The status of `node`.
    #[inline]
    pub fn status(&self, node: usize) -> Status {
        (self.statuses)(node)
    }

    /// The nodes that have not crashed, which alone can owe anything, with their records.
    #[inline]
    pub fn survivors(&self) -> impl Iterator<Item = (usize, &'a P::Record)> {
        let View { records, statuses, .. } = *self;
        let alive = move |node| (!statuses(node).is_crashed()).then(|| (node, records(node)));
        (0..self.scenario.nodes()).filter_map(alive)
    }
}

/// A problem, set up for one scenario.
///
/// Its memory has three parts. A `Record` for each node and one `Monitor` are part of every state
/// that the checker explores, so they hold as little as the properties need; prefer the record,
/// which does not hinder the reduction. Statistics live in the problem itself: a run
/// [measures](Problem::measure) into a copy of it, and a check never does.
#[allow(unused_variables)]
pub trait Problem: Clone + Send + Sync + 'static {
    /// What the catalogue calls it.
    const NAME: &'static str;
    /// Its settings, which every algorithm for it accepts.
    const PARAMS: &'static [Param] = &[];
    /// Whether an application makes requests.
    const HAS_APPLICATION: bool = false;
    /// Whether it gives nodes roles by their rank, as when only the first two may ask.
    const HAS_ROLES: bool = Self::HAS_APPLICATION;
    /// Whether [`passes_cross_checks`](Self::passes_cross_checks) costs far less than a
    /// [`cross_check`](Self::cross_check) after each indication. A large run then relies on it, and
    /// is repeated to find the step only if it fails.
    const CROSS_CHECKS_IN_BULK: bool = false;
    /// Whether it judges each property rightly even after another has been broken, in the same step
    /// or earlier. Only then can a run go on past the breach of one that is left out.
    const JUDGES_APART: bool = false;
    /// Whether it has a [`read_message`](Self::read_message).
    const READS_MESSAGES: bool = false;
    /// Sets it up for an algorithm or a layer that has no `problem` function of its own.
    const SET_UP: fn(&Scenario) -> Result<Self> =
        panic!("this problem has no SET_UP, so its algorithm needs `fn problem`");

    /// What the application asks, or [`NoRequest`].
    type Request: Wire;
    /// What a node tells its application.
    type Indication: Wire;
    /// What is remembered of one node, its application's state included.
    type Record: Value + Default;
    /// What is remembered across nodes, or `()`.
    type Monitor: Value + Default;

    /// The properties that it judges.
    fn properties(&self) -> Vec<Property>;

    /// A node's record before any event.
    fn new_record(&self, place: &Place) -> Self::Record {
        Self::Record::default()
    }

    /// The monitor before any event.
    fn new_monitor(&self, scenario: &Scenario) -> Self::Monitor {
        Self::Monitor::default()
    }

    /// Updates the record of the node at `place`, and judges what that node alone can break.
    fn note(&self, place: &Place, seen: Observation<Self>, record: &mut Self::Record) -> Judged;

    /// Reads a `message` at `place`. What it returns counts as that node's indications.
    fn read_message(place: &Place, passage: Passage, message: &impl Value) -> Readings<Self> {
        Readings::<Self>::new()
    }

    /// The properties that it has found itself unable to judge, in any run that it or a copy has seen.
    fn unjudged(&self) -> Vec<Unjudged> {
        Vec::new()
    }

    /// Updates the monitor, and judges what takes several nodes to break.
    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, monitor: &mut Self::Monitor) -> Judged {
        Ok(())
    }

    /// How much [`watch`](Problem::watch) cares about `seen`. The default is the cautious answer.
    /// The checker verifies any other against each monitor that it meets, and overrules a wrong one.
    fn interest(&self, seen: Observation<Self>) -> Interest {
        if size_of::<Self::Monitor>() == 0 { Interest::None } else { Interest::Ordered }
    }

    /// Judges the record at `place` against other nodes' `records`, after each indication, which
    /// is `told`. With none, as after a crash, it judges all that the node has indicated.
    ///
    /// This is for results that are final, such as a node's parent, which would make a monitor as
    /// large as the network. A breach must be stable (Chandy and Lamport 1985): in every later
    /// state, unless a node crashes, some node's record still fails this test. The checker relies
    /// on that to look only where runs end or loop, and then finds the step that broke it.
    #[inline]
    fn cross_check<'a>(
        &self,
        place: &Place,
        told: Option<&Self::Indication>,
        records: &dyn Fn(usize) -> &'a Self::Record,
    ) -> Judged {
        Ok(())
    }

    /// Whether every node passes its [`cross_check`](Self::cross_check), in a run where none has
    /// crashed. `place` may be moved to any node.
    #[inline]
    fn passes_cross_checks<'a>(
        &self,
        place: &mut Place,
        records: &dyn Fn(usize) -> &'a Self::Record,
    ) -> bool {
        (0..place.scenario.nodes()).all(|node| {
            place.move_to(node);
            self.cross_check(place, None, records).is_ok()
        })
    }

    /// True if, in a run without faults, the problem needs only each node's indications.
    /// MPI ranks then send rank 0 no other events.
    fn heeds_only_indications(&self) -> bool {
        false
    }

    /// Lists what must still happen in this state, and what is wrong with it as a final state.
    fn debts(&self, view: &View<Self>, debts: &mut Debts);

    /// The item that a request offers or an indication tells of, if any, after the position of the
    /// node that offers it. Only a chain of messages can bring an item to another node, so a log
    /// without one is refused.
    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        None
    }

    /// What the run achieved, with the statistics measured.
    fn outcome(&self, view: &View<Self>) -> Outcome {
        Outcome::new()
    }

    /// How many calls that are not due the application at `place` may make; `None` is any number.
    /// Engines count them, so [`calls`](Problem::calls) need not.
    #[inline]
    fn quota(&self, place: &Place) -> Option<u32> {
        place.scenario.requests
    }

    /// How many calls a check or a search may make at all nodes together, if that is limited. Even a
    /// call that is due counts.
    fn shared_quota(&self) -> Option<u32> {
        None
    }

    /// The fewest requests for each node with which every property can be broken. A check that
    /// chooses its own bound allows at least so many.
    fn least_requests(&self) -> u32 {
        1
    }

    /// Every call that the application at `place` could make now, if its quota allows.
    fn calls(&self, place: &Place, record: &Self::Record) -> Vec<Call<Self::Request>> {
        Vec::new()
    }

    /// Whether the application at `place` could make this call now.
    fn allows(&self, place: &Place, record: &Self::Record, request: &Self::Request) -> bool {
        self.calls(place, record).iter().any(|call| call.request == *request)
    }

    /// Whether this call, which the application may make now, is due.
    fn is_due(&self, place: &Place, record: &Self::Record, request: &Self::Request) -> bool {
        self.calls(place, record).iter().any(|call| call.due && call.request == *request)
    }

    /// In a run, the application's next call and how many largest delays it waits first. Asked at
    /// time 0 and after each request or indication at `place`, unless a call is waiting there.
    /// Unless it `may_ask`, its quota is used up and only a call that is due will be made.
    fn next_call(
        &self,
        place: &Place,
        record: &Self::Record,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Self::Request)> {
        let mut calls = self.calls(place, record);
        calls.retain(|call| call.due || may_ask);
        let pick = (!calls.is_empty()).then(|| rng.below(calls.len() as u64) as usize)?;
        Some((rng.fraction(), calls.swap_remove(pick).request))
    }

    /// Whether the application hears `indication`. It does not hear a layer's bookkeeping.
    #[doc(hidden)]
    #[inline(always)]
    fn is_for_application(indication: &Self::Indication) -> bool {
        true
    }

    /// In a run, a node and the call that it makes once nothing else is left to happen.
    fn call_at_rest(&mut self, view: &View<Self>, rng: &mut Rng) -> Option<(usize, Self::Request)> {
        None
    }

    /// In a run, gathers statistics. `time` is in largest delays.
    #[inline]
    fn measure(&mut self, time: f64, place: &Place, seen: Observation<Self>) {}

    /// In a run, [`measure`](Problem::measure), [`note`](Problem::note) and
    /// [`watch`](Problem::watch) in one call, which is all that an erased problem then costs.
    #[doc(hidden)]
    #[inline(always)]
    fn observe(
        &mut self,
        (time, place): (f64, &Place),
        seen: Observation<Self>,
        record: &mut Self::Record,
        monitor: &mut Self::Monitor,
    ) -> Judged {
        self.measure(time, place, seen);
        place.scenario.sift_for::<Self>(self.note(place, seen, record))?;
        place.scenario.sift_for::<Self>(self.watch(place, seen, monitor))
    }

    /// Whether all that was measured completes the workload. Ends a run whose nodes never rest.
    fn is_served(&self) -> bool {
        false
    }

    /// The record that serialises to `json`. With this, a real node's store keeps the record in
    /// place of all that its application has asked and been told.
    fn parse_record(&self, json: &Json) -> Option<Self::Record> {
        None
    }

    /// A request as a trace holds it.
    fn show_request(&self, request: &Self::Request) -> Json {
        show(request)
    }

    /// The request that a trace holds as `json`.
    fn parse_request(&self, json: &Json) -> serde_json::Result<Self::Request> {
        Deserialize::deserialize(json)
    }

    /// An indication as a trace holds it; `None` if it is only bookkeeping.
    fn show_indication(&self, indication: &Self::Indication) -> Option<Json> {
        Some(show(indication))
    }

    /// The indication that a trace holds as `json`.
    fn parse_indication(&self, json: &Json) -> serde_json::Result<Self::Indication> {
        Deserialize::deserialize(json)
    }
}

/// `value` as JSON, or as its debug text if JSON cannot hold it, as with a map keyed by pairs.
pub(crate) fn show(value: &impl Value) -> Json {
    serde_json::to_value(value).unwrap_or_else(|_| format!("{value:?}").into())
}

#[inline(always)]
pub(crate) fn owe_halts<P: Problem>(view: &View<P>, debts: &mut Debts) {
    for node in (0..view.scenario.nodes()).filter(|&node| view.status(node).is_live()) {
        debts.owe(ALL_HALT, node, || format!("node {} never halts", view.scenario.ids[node]));
    }
}

impl Scenario {
    /// [`sift`](Self::sift) for what the problem `P` has `judged`. A problem may stop halfway through a step
    /// that breaks a property, and then misjudge the others, so such a step usually ends the run.
    #[inline]
    pub(crate) fn sift_for<P: Problem>(&self, judged: Judged) -> Judged {
        if P::JUDGES_APART || self.ignores_problem { self.sift(judged) } else { judged }
    }
}

/// Declares a problem that judges nothing, with the name under which its algorithms are listed.
#[doc(hidden)]
#[macro_export]
macro_rules! empty_problem {
    ($(#[$doc:meta])* $visibility:vis $problem:ident, $name:expr, requests: $request:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $problem;

        impl $crate::Problem for $problem {
            const NAME: &'static str = $name;
            const SET_UP: fn(&$crate::Scenario) -> $crate::Result<Self> = |_| Ok(Self);
            type Request = $request;
            type Indication = $crate::NoRequest;
            type Record = ();
            type Monitor = ();

            fn properties(&self) -> Vec<$crate::Property> {
                Vec::new()
            }

            fn note(&self, _: &$crate::Place, _: $crate::Observation<Self>, _: &mut ()) -> $crate::Judged {
                Ok(())
            }

            fn heeds_only_indications(&self) -> bool {
                true
            }

            fn debts(&self, _: &$crate::View<Self>, _: &mut $crate::Debts) {}
        }
    };
}

empty_problem! {
    /// The problem of an algorithm that is judged only by its own properties.
    pub NoProblem, "none", requests: NoRequest
}
