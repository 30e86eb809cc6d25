//! The problem: the recorded states form a consistent cut, with the messages that cross it.
//!
//! On FIFO links it counts each link's messages. On others it also tells them apart by their
//! contents, since two that swap places across the cut would hide each other from a count.

use crate::application::{Reading, blame, id_at, outcome};
use jeton_core::Observation::{Indicated, WrappedDid};
use jeton_core::{Activity, Debts, Interest, Judged, NoRequest, Observation, Outcome, Place, Port};
use jeton_core::{AnyValue, Channels, Passage, Readings, Value, property::Unjudged};
use jeton_core::{Problem, Property, Result, Scenario, View};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

/// The cut is consistent.
pub const NO_ORPHAN: Property = Property::safety(
    "no orphan",
    "A node records its state once, and what it received before that was sent before the cut.",
);
/// Nothing is missed.
pub const EXACT_LINKS: Property = Property::safety(
    "links recorded exactly",
    "A link's record is what was sent before the cut and is received after it.",
);
/// Liveness.
pub const RECORDING_ENDS: Property =
    Property::new("recording ends", "In the end every node has recorded its state and its links.");

/// What a layer tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Recorded {
    /// It records the wrapped node's state now.
    State,
    /// Its record of the link that arrives at `port` is complete.
    Link {
        /// The port.
        port: Port,
        /// How many messages the record holds.
        messages: usize,
    },
    /// The wrapped node sends a message with this digest on an unordered link.
    #[doc(hidden)]
    Sends(Port, Reading),
    /// It receives one.
    #[doc(hidden)]
    Receives(Port, Reading),
}

/// Taking one snapshot of the wrapped algorithm.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    recorded_messages: usize,
    /// The nodes and ports at which a link arrives, unless one does at every port.
    links: Option<Arc<BTreeSet<(usize, Port)>>>,
    /// Set, for all copies, once a record has had the right count but may hold the wrong messages.
    is_in_doubt: Arc<OnceLock<()>>,
}

impl Snapshot {
    /// The problem where links may be one-way, and arrive only at these nodes and ports.
    pub fn of_links(links: BTreeSet<(usize, Port)>) -> Self {
        Self { links: Some(Arc::new(links)), ..Self::default() }
    }
}

/// The cut so far.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Cut {
    /// By position, whether the node has recorded its state.
    has_recorded: Vec<bool>,
    /// By the slot of the port where it arrives.
    links: Vec<Link>,
    /// On unordered links, how many of their messages in transit have each slot and digest.
    #[serde(skip)]
    digests: BTreeMap<(usize, u64), usize>,
}

/// The messages on a link that were sent before the cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Link {
    in_transit: usize,
    received_after: usize,
    is_recorded: bool,
    /// Whether a message sent after the cut has overtaken one that is still in transit.
    is_overtaken: bool,
}

impl Cut {
    fn arriving(&mut self, place: &Place, node: usize, port: Port) -> &mut Link {
        &mut self.links[place.scenario().network.slot(node, port)]
    }

    /// The wrapped node at `place` receives a message that `is_from_before` the cut, or not.
    fn receive(&mut self, place: &Place, port: Port, is_from_before: bool) -> Judged {
        let (me, network) = (place.position(), &place.scenario().network);
        let is_after = self.has_recorded[me];
        let link = self.arriving(place, me, port);
        link.in_transit -= usize::from(is_from_before);
        link.received_after += usize::from(is_from_before && is_after);
        link.is_overtaken = link.in_transit > 0 && (link.is_overtaken || !is_from_before);
        if is_from_before || is_after {
            return Ok(());
        }
        let sender = id_at(place, network.far_end(me, port).node as usize);
        blame(place, NO_ORPHAN, format!("receives before the cut what node {sender} sent after it"))
    }

    fn record_link(&mut self, place: &Place, port: Port, messages: usize) -> Judged {
        let me = place.position();
        if port.index() >= place.degree() {
            return blame(place, EXACT_LINKS, format!("names port {port}, which it does not have"));
        }
        let sender = place.scenario().network.far_end(me, port).node as usize;
        let is_cut = self.has_recorded[me] && self.has_recorded[sender];
        let link = self.arriving(place, me, port);
        link.is_recorded = true;
        let fault = match link.in_transit + link.received_after {
            _ if !is_cut => "before both have recorded their states".to_owned(),
            crossing if crossing != messages => {
                format!("with {messages} in transit, but it has {crossing} at the cut")
            }
            _ => return Ok(()),
        };
        let sender = id_at(place, sender);
        blame(place, EXACT_LINKS, format!("records the link from node {sender} {fault}"))
    }
}

impl Problem for Snapshot {
    const NAME: &'static str = "snapshot";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self::default());
    const JUDGES_APART: bool = true;
    const READS_MESSAGES: bool = true;
    type Request = NoRequest;
    type Indication = Recorded;
    type Record = ();
    type Monitor = Cut;

    fn properties(&self) -> Vec<Property> {
        vec![NO_ORPHAN, EXACT_LINKS, RECORDING_ENDS]
    }

    fn new_monitor(&self, scenario: &Scenario) -> Cut {
        let links = vec![Link::default(); scenario.network.slots() as usize];
        Cut { has_recorded: vec![false; scenario.nodes()], links, digests: BTreeMap::new() }
    }

    fn note(&self, _: &Place, _: Observation<Self>, _: &mut ()) -> Judged {
        Ok(())
    }

    #[inline]
    fn read_message(place: &Place, passage: Passage, message: &impl Value) -> Readings<Self> {
        let (_own, digest) =
            (place.unwatched(), || Reading(AnyValue::new(message.clone()).digest()));
        Readings::<Self>::from_iter(match passage {
            _ if place.scenario().channels == Channels::Fifo => None,
            Passage::WrappedSent(port) => Some(Recorded::Sends(port, digest())),
            Passage::WrappedReceived(port) => Some(Recorded::Receives(port, digest())),
            Passage::Received => None,
        })
    }

    #[inline]
    fn watch(&self, place: &Place, seen: Observation<Self>, cut: &mut Cut) -> Judged {
        let (me, network) = (place.position(), &place.scenario().network);
        let is_after = cut.has_recorded[me];
        match seen {
            WrappedDid(Activity::Sent(port)) if !is_after => {
                let far = network.far_end(me, port);
                cut.arriving(place, far.node as usize, far.port).in_transit += 1;
            }
            Indicated(&Recorded::Sends(port, Reading(digest))) if !is_after => {
                let far = network.far_end(me, port);
                let slot = network.slot(far.node as usize, far.port);
                *cut.digests.entry((slot, digest)).or_default() += 1;
            }
            WrappedDid(Activity::Delivered(port))
                if place.scenario().channels == Channels::Fifo =>
            {
                let is_from_before = cut.arriving(place, me, port).in_transit > 0;
                cut.receive(place, port, is_from_before)?
            }
            // Of two equal messages it does not matter which arrives, so the older does.
            Indicated(&Recorded::Receives(port, Reading(digest))) => {
                let key = (network.slot(me, port), digest);
                let count = cut.digests.remove(&key).unwrap_or(0);
                cut.digests.extend((count > 1).then(|| (key, count - 1)));
                cut.receive(place, port, count > 0)?
            }
            Indicated(Recorded::State) if is_after => {
                return blame(place, NO_ORPHAN, "records twice");
            }
            Indicated(Recorded::State) => cut.has_recorded[me] = true,
            Indicated(&Recorded::Link { port, messages }) => {
                cut.record_link(place, port, messages)?;
                // Chandy and Lamport would have recorded the newer message, Lai and Yang the older.
                if cut.arriving(place, me, port).is_overtaken {
                    _ = self.is_in_doubt.set(());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn unjudged(&self) -> Vec<Unjudged> {
        let reason = "a message overtook an older one across the cut, and a count does not show \
                      which was recorded";
        Vec::from_iter(self.is_in_doubt.get().map(|()| EXACT_LINKS.unjudged(reason)))
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            WrappedDid(Activity::Sent(_) | Activity::Delivered(_)) | Indicated(_) => {
                Interest::Ordered
            }
            _ => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (network, cut) = (&view.scenario.network, view.monitor);
        for (node, ()) in view.survivors() {
            let is_absent =
                |port| self.links.as_ref().is_some_and(|it| !it.contains(&(node, port)));
            let is_recorded =
                |port| cut.links[network.slot(node, port)].is_recorded || is_absent(port);
            if !cut.has_recorded[node] || !network.ports(node).all(is_recorded) {
                let id = view.scenario.ids[node];
                debts.owe(RECORDING_ENDS, node, || format!("node {id} never completes its record"));
            }
        }
    }

    fn outcome(&self, _: &View<Self>) -> Outcome {
        outcome([("recorded_in_transit", self.recorded_messages.into())])
    }

    fn measure(&mut self, _: f64, _: &Place, seen: Observation<Self>) {
        if let Indicated(Recorded::Link { messages, .. }) = seen {
            self.recorded_messages += messages;
        }
    }

    fn show_indication(&self, told: &Recorded) -> Option<jeton_core::Json> {
        matches!(told, Recorded::State | Recorded::Link { .. }).then(|| serde_json::json!(told))
    }
}
