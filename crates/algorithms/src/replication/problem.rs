//! The problem: all replicas apply every update, in one order.

use crate::application::{Gauge, Numbering, Pause, Roster, calls_name_nodes_by_id};
use crate::application::{blame, id_at, need_two_nodes, nodes_param, outcome};
use jeton_core::{Activity, Property, Result, Rng, Scenario, View};
use jeton_core::{Call, Debts, Interest, Judged, Observation, Outcome, Param, Place, Problem};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// Safety.
pub const SAME_ORDER: Property = Property::safety(
    "replicas agree",
    "Of two nodes' sequences of updates, one is a prefix of the other, and each was asked for once.",
);
/// Liveness.
pub const ALL_APPLIED: Property =
    Property::new("every update is applied", "In the end every node applies every update.");

/// What the application asks. The call is open until its own node applies the update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    /// Have every node apply this.
    Update(u64),
}

/// What a node tells its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Indication {
    /// Apply this update to the local copy.
    Apply {
        /// The rank of the node that asked for it.
        author: usize,
        /// What that node asked for.
        update: u64,
    },
    /// This node takes no more updates, as the token has been here for the last time. It counts
    /// only where `--param laps` bounds a replica of the catalogue: no other algorithm may turn its
    /// application away.
    Closed,
}

/// Keeping copies alike.
#[derive(Clone, Debug)]
pub struct Replication {
    nodes: usize,
    /// How many nodes, from the first, make updates.
    writers: usize,
    /// Whether [`Indication::Closed`] counts.
    may_close: bool,
    numbering: Numbering,
    think: Pause,
    roster: Roster,
    /// Updates that wait for their turn.
    waiting: Gauge,
    /// One for each update and each node that has not applied it.
    stale: Gauge,
}

/// The application at one node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Writer {
    open: bool,
    closed: bool,
    made: u32,
}

/// The agreed order. An update is forgotten once all have applied it, so memory does not grow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Log {
    /// By author, the update that no node has applied yet.
    asked: Vec<Option<u64>>,
    entries: VecDeque<Logged>,
    /// By node, how many of the entries it has applied; none while it is not waited for.
    applied: Vec<Option<usize>>,
    living: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
struct Logged {
    author: usize,
    update: u64,
    /// How many of the nodes that are waited for have yet to apply it.
    missing: usize,
}

impl Log {
    fn apply(&mut self, place: &Place, author: usize, update: u64) -> Judged {
        let (me, nodes, id) = (place.position(), self.applied.len(), |node| id_at(place, node));
        if author >= nodes {
            let what = format!("applies an update from rank {author}, which no node has");
            return blame(place, SAME_ORDER, what);
        }
        let what = || format!("applies update {update} from node {}", id(author));
        let Some(index) = self.applied[me] else { return Ok(()) };
        if index == self.entries.len() {
            if self.asked[author].take_if(|asked| *asked == update).is_none() {
                return blame(place, SAME_ORDER, what() + " twice, or though nobody asked for it");
            }
            self.entries.push_back(Logged { author, update, missing: self.living });
        }
        let entry = &mut self.entries[index];
        if (entry.author, entry.update) != (author, update) {
            let ahead =
                self.applied.iter().position(|&applied| applied > Some(index)).unwrap_or(me);
            let (ahead, update, author) = (id(ahead), entry.update, id(entry.author));
            let rival = format!(" where node {ahead} applied update {update} from node {author}");
            return blame(place, SAME_ORDER, what() + &rival);
        }
        entry.missing -= 1;
        self.applied[me] = Some(index + 1);
        self.forget_applied();
        Ok(())
    }

    /// Stops waiting for `node`.
    fn crash(&mut self, node: usize) {
        if let Some(applied) = self.applied[node].take() {
            self.living -= 1;
            self.entries.range_mut(applied..).for_each(|entry| entry.missing -= 1);
            self.forget_applied();
        }
    }

    /// Waits for `node` again, from the oldest entry on.
    fn restart(&mut self, node: usize) {
        if self.applied[node].is_none() {
            (self.applied[node], self.living) = (Some(0), self.living + 1);
            self.entries.iter_mut().for_each(|entry| entry.missing += 1);
        }
    }

    fn forget_applied(&mut self) {
        while self.entries.pop_front_if(|oldest| oldest.missing == 0).is_some() {
            self.applied.iter_mut().flatten().for_each(|applied| *applied -= 1);
        }
    }
}

impl Replication {
    /// The problem with the application that the settings of `scenario` describe.
    pub fn new(scenario: &Scenario) -> Result<Self> {
        need_two_nodes(scenario, "replication")?;
        let nodes = scenario.nodes();
        let writers = nodes_param(scenario, "writers")?;
        Ok(Self {
            nodes,
            writers,
            may_close: false,
            // Two labels tell an update from its author's last.
            numbering: Numbering::new(scenario, 2),
            think: Pause::read(scenario, "think")?,
            roster: Roster::new(scenario),
            waiting: Gauge::default(),
            stale: Gauge::default(),
        })
    }

    /// The same for a token that makes only so many laps, after which nodes take no updates.
    pub(crate) fn closing(self) -> Self {
        Self { may_close: true, ..self }
    }

    #[inline]
    fn is_free(&self, place: &Place, writer: &Writer) -> bool {
        place.position() < self.writers && !writer.open && !writer.closed
    }
}

impl Problem for Replication {
    const NAME: &'static str = "replication";
    const SET_UP: fn(&Scenario) -> Result<Self> = Self::new;
    const PARAMS: &'static [Param] = &[
        Param::optional("writers", "how many nodes, from the first, make updates; by default all"),
        Param::new("think", "1", "mean time from a node's update to its next, in largest delays"),
    ];
    const HAS_APPLICATION: bool = true;
    type Request = Request;
    type Indication = Indication;
    type Record = Writer;
    type Monitor = Log;

    fn properties(&self) -> Vec<Property> {
        vec![SAME_ORDER, ALL_APPLIED]
    }

    fn new_monitor(&self, _: &Scenario) -> Log {
        let (asked, applied) = (vec![None; self.nodes], vec![Some(0); self.nodes]);
        Log { asked, entries: VecDeque::new(), applied, living: self.nodes }
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, writer: &mut Writer) -> Judged {
        match seen {
            Observation::Requested(_) => {
                (writer.open, writer.made) = (true, self.numbering.after(writer.made));
            }
            Observation::Indicated(&Indication::Apply { author, .. }) => {
                writer.open &= author != place.position();
            }
            Observation::Indicated(Indication::Closed) => writer.closed = self.may_close,
            Observation::Did(_) | Observation::WrappedDid(_) => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn watch(&self, place: &Place, seen: Observation<Self>, log: &mut Log) -> Judged {
        match seen {
            Observation::Requested(&Request::Update(update)) => {
                log.asked[place.position()] = Some(update);
                Ok(())
            }
            Observation::Indicated(&Indication::Apply { author, update }) => {
                log.apply(place, author, update)
            }
            // A node that restarts goes on from its last update, so those that it misses are kept.
            // Only with endless requests, where they would pile up, does it skip them.
            Observation::Did(Activity::Crashed) if place.scenario().requests.is_none() => {
                log.crash(place.position());
                Ok(())
            }
            Observation::Did(Activity::Restarted) => {
                log.restart(place.position());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Requested(_)
            | Observation::Indicated(Indication::Apply { .. })
            | Observation::Did(Activity::Crashed | Activity::Restarted) => Interest::Ordered,
            _ => Interest::None,
        }
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (ids, log) = (&view.scenario.ids, view.monitor);
        for (node, _) in view.survivors() {
            // The update's label is in the key: a node that lags but moves on is not starving.
            let next = log.applied[node].and_then(|applied| log.entries.get(applied));
            if let Some(&Logged { author, update, .. }) = next {
                debts.owe(ALL_APPLIED, 3 * node + update as usize % 2, || {
                    format!(
                        "node {} never applies update {update} from node {}",
                        ids[node], ids[author]
                    )
                });
            }
            if let Some(update) = log.asked[node] {
                debts.owe(ALL_APPLIED, 3 * node + 2, || {
                    format!("nobody applies update {update} from node {}", ids[node])
                });
            }
        }
    }

    fn item(&self, place: &Place, seen: Observation<Self>) -> Option<(usize, u64)> {
        match seen {
            Observation::Requested(&Request::Update(item)) => Some((place.position(), item)),
            Observation::Indicated(&Indication::Apply { author, update }) => Some((author, update)),
            _ => None,
        }
    }

    fn outcome(&self, _: &View<Self>) -> Outcome {
        outcome([
            ("updates", self.waiting.falls.into()),
            ("throughput", self.waiting.rate()),
            ("mean_wait", self.waiting.mean_stay()),
            ("mean_latency", self.stale.mean_stay()),
        ])
    }

    fn calls(&self, place: &Place, writer: &Writer) -> Vec<Call<Request>> {
        let request = Request::Update(Numbering::distinct(place, writer.made));
        Vec::from_iter(self.is_free(place, writer).then_some(Call { request, due: false }))
    }

    #[inline]
    fn allows(&self, place: &Place, writer: &Writer, &Request::Update(update): &Request) -> bool {
        self.is_free(place, writer) && Numbering::is_next(place, writer.made, update)
    }

    #[inline]
    fn is_due(&self, _: &Place, _: &Writer, _: &Request) -> bool {
        false
    }

    #[inline]
    fn next_call(
        &self,
        place: &Place,
        writer: &Writer,
        may_ask: bool,
        rng: &mut Rng,
    ) -> Option<(f64, Request)> {
        let request = Request::Update(writer.made.into());
        (may_ask && self.is_free(place, writer)).then(|| (self.think.draw(rng), request))
    }

    #[inline(always)]
    fn measure(&mut self, time: f64, place: &Place, seen: Observation<Self>) {
        match seen {
            Observation::Requested(_) => {
                self.waiting.rise(time, 1);
                self.stale.rise(time, self.nodes as u64);
            }
            Observation::Indicated(&Indication::Apply { author, .. }) => {
                self.stale.fall(time);
                if author == place.position() {
                    self.waiting.fall(time);
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn is_served(&self) -> bool {
        self.numbering.is_used_up(self.writers, self.stale.falls / self.nodes as u64)
    }

    calls_name_nodes_by_id!();
}
