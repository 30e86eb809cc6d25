//! Judges order from sends and deliveries alone, whatever stamps the algorithm uses.

use crate::application::{blame, id_at};
use jeton_core::{Judged, Place, Property};
use serde::Serialize;
use smallvec::{SmallVec, smallvec};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// Nothing is repeated or made up.
pub const AT_MOST_ONCE: Property = Property::safety(
    "delivered at most once",
    "A node delivers only what was sent to it, and nothing twice.",
);
/// Order between two nodes.
pub const FIFO_ORDER: Property = Property::safety(
    "FIFO order",
    "Messages of one sender to one destination are delivered in the order sent.",
);
/// Order across nodes.
pub const CAUSAL_ORDER: Property = Property::safety(
    "causal order",
    "Of two messages to one destination, one that causally precedes the other is delivered first.",
);

/// The messages that are sent and not delivered. A delivered one is forgotten, so memory does not
/// grow with the run. A check keeps many of these, which share the parts that are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Undelivered {
    /// By destination.
    waiting: SmallVec<[Arc<Inbox>; 4]>,
    /// For each node, the past of its next send.
    pasts: SmallVec<[Past; 4]>,
}

/// By sender, oldest first. No queue is empty.
type Inbox = BTreeMap<usize, VecDeque<Letter>>;

/// How many sends of each node precede an event, itself included, but for those that are
/// [forgotten](Undelivered::forget). Empty if only FIFO is judged.
type Past = SmallVec<[u32; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Letter {
    item: u64,
    past: Past,
}

impl Undelivered {
    pub(super) fn new(nodes: usize, is_causal: bool) -> Self {
        let past = smallvec![0; if is_causal { nodes } else { 0 }];
        Self { waiting: smallvec![Arc::default(); nodes], pasts: smallvec![past; nodes] }
    }

    pub(super) fn send(&mut self, from: usize, to: usize, item: u64) {
        let past = &mut self.pasts[from];
        if !past.is_empty() {
            past[from] += 1;
        }
        Arc::make_mut(&mut self.waiting[to])
            .entry(from)
            .or_default()
            .push_back(Letter { item, past: past.clone() });
    }

    /// The node at `place` delivers `item` as coming from the node `from`.
    pub(super) fn deliver(&mut self, place: &Place, from: usize, item: u64) -> Judged {
        let (to, id) = (place.position(), |node| id_at(place, node));
        if from >= self.waiting.len() {
            let what = format!("delivers an item from rank {from}, which no node has");
            return blame(place, AT_MOST_ONCE, what);
        }
        let what = || format!("delivers item {item} from node {}", id(from));
        let waiting = Arc::make_mut(&mut self.waiting[to]);
        let queue = waiting.entry(from).or_default();
        let Some(letter) = queue.pop_front_if(|oldest| oldest.item == item) else {
            if queue.iter().any(|letter| letter.item == item) {
                let order = format!(" before item {}, which that node sent first", queue[0].item);
                return blame(place, FIFO_ORDER, what() + &order);
            }
            waiting.retain(|_, queue| !queue.is_empty());
            return blame(place, AT_MOST_ONCE, what() + ", which is not on its way there");
        };
        if queue.is_empty() {
            waiting.remove(&from);
        }
        if letter.past.is_empty() {
            return Ok(());
        }
        for (known, &learnt) in self.pasts[to].iter_mut().zip(letter.past.iter()) {
            *known = learnt.max(*known);
        }
        // If any waiting message of a sender precedes this one, its oldest does.
        let mut oldest = waiting.iter().map(|(&sender, queue)| (sender, &queue[0]));
        match oldest.find(|(sender, other)| other.past[*sender] <= letter.past[*sender]) {
            None => {
                self.forget(from, letter.past[from]);
                Ok(())
            }
            Some((sender, Letter { item, .. })) => {
                let order =
                    format!(" before item {item} from node {}, which precedes it", id(sender));
                blame(place, CAUSAL_ORDER, what() + &order)
            }
        }
    }

    /// Takes a delivered message, which has this `number` among those of its `sender`, out of every
    /// past. Monitors that differ only in what is over are then equal, so a check meets far fewer.
    /// No verdict needs that, so it is done only where it costs little.
    fn forget(&mut self, sender: usize, number: u32) {
        const MOST_PASTS: usize = 16;
        let mut queues = self.waiting.iter().flat_map(|it| it.values());
        let add = |pasts: usize, queue: &VecDeque<_>| {
            Some(pasts + queue.len()).filter(|&it| it <= MOST_PASTS)
        };
        if self.pasts.len() > MOST_PASTS || queues.try_fold(self.pasts.len(), add).is_none() {
            return;
        }
        let inboxes = self.waiting.iter_mut().filter(|it| !it.is_empty());
        let letters = inboxes.flat_map(|it| Arc::make_mut(it).values_mut().flatten());
        for past in letters.map(|it| &mut it.past).chain(&mut self.pasts) {
            past[sender] -= u32::from(past[sender] >= number);
        }
    }

    /// The oldest item waiting between each two nodes, as (sender, destination, item).
    pub(super) fn oldest(&self) -> impl Iterator<Item = (usize, usize, u64)> {
        self.waiting.iter().enumerate().flat_map(|(to, waiting)| {
            waiting.iter().map(move |(&from, queue)| (from, to, queue[0].item))
        })
    }
}
