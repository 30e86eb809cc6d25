//! Covered states, for safety on unordered links.
//!
//! Of two states that differ only in their links, the one whose messages include the other's can
//! do all that the other can (Finkel and Schnoebelen 2001). So a state that a stored one covers is
//! not stored, and one that comes to be covered is not expanded. This needs what
//! [late steps](super::late) need.
//!
//! The state that covers has usually taken more steps, so breadth first it would come too late.
//! States are therefore expanded in order of their nodes' *progress*, which two such states share:
//! the longest way to each local state. The order affects only how many states are stored.

use crate::budget::Flow;
use crate::graph::{Edge, Graph};
use crate::store::{IdAllocator, Layout, Store, hash_of};
use crate::table::{Map, Shared, Table, index_of};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

/// A bit for each message in transit, of which many share one.
type Signature = [u64; 2];
/// By the hash of all but their links, the states that none covers.
type Shard = Map<u64, SmallVec<[(Signature, u32); 1]>>;

/// What the threads of one pass share.
pub struct Covering {
    shards: Vec<Mutex<Shard>>,
    /// By node and local state.
    progress: Vec<Vec<u32>>,
    /// How many of the steps met that takes in exactly, and how many roughly.
    steps_known: (usize, usize),
    /// The states that are still to be expanded, by their turn.
    waiting: BTreeMap<u64, Vec<u32>>,
    turn: u64,
}

impl Covering {
    /// What it takes for each stored state, at most.
    pub const BYTES_PER_STATE: u64 = 64;
    const SHARDS: usize = 64;
    /// After so many steps without progress, the states that have made some get their turn too.
    const TURNS_PER_STEP: u64 = 32;

    /// For a search that has stored only its `first` state.
    pub fn new(first: u32) -> Self {
        let shards = (0..Self::SHARDS).map(|_| Mutex::default()).collect();
        Self {
            shards,
            progress: Vec::new(),
            steps_known: (0, 0),
            waiting: [(0, vec![first])].into(),
            turn: 0,
        }
    }

    /// How many states wait.
    pub fn waiting(&self) -> usize {
        self.waiting.values().map(Vec::len).sum()
    }

    pub fn put_off(&mut self, (turn, state): (u64, u32)) {
        self.waiting.entry(turn).or_default().push(state);
    }

    /// The states whose turn is next.
    pub fn next_turn(&mut self, table: &Table) -> Vec<u32> {
        self.progress.resize(table.fields.nodes, Vec::new());
        self.progress
            .iter_mut()
            .enumerate()
            .for_each(|(node, all)| all.resize(table.locals(node), 0));
        if table.met.len() > self.steps_known.0 + self.steps_known.0 / 4 {
            (0..table.fields.nodes)
                .for_each(|node| self.progress[node] = longest_ways(table, node));
            self.steps_known = (table.met.len(), table.met.len());
        }
        for &step in &table.met[std::mem::replace(&mut self.steps_known.1, table.met.len())..] {
            let step = &table.steps[step as usize];
            let progress = &mut self.progress[step.node];
            if progress[index_of(step.to)] == 0 {
                progress[index_of(step.to)] = progress[index_of(step.from)] + 1;
            }
        }
        let states;
        (self.turn, states) = self.waiting.pop_first().unwrap_or_default();
        states
    }

    fn turn_of(&self, state: &[u32]) -> u64 {
        let each =
            self.progress.iter().zip(state).filter_map(|(all, &local)| all.get(index_of(local)));
        Self::TURNS_PER_STEP * each.map(|&it| u64::from(it)).sum::<u64>()
    }

    fn shard(&self, shared: &Shared, state: &[u32]) -> (u64, MutexGuard<'_, Shard>) {
        let fields = &shared.fields;
        let key =
            hash_of(&state[..fields.nodes]) ^ hash_of(&state[fields.monitor..]).rotate_left(1);
        (
            key,
            self.shards[key as usize % Self::SHARDS]
                .lock()
                .expect("no thread of the search panics"),
        )
    }
}

/// For each local state of `node`, how many steps lead to it at most. Those on a cycle do not count.
fn longest_ways(table: &Table, node: usize) -> Vec<u32> {
    let own = table
        .met
        .iter()
        .map(|&it| &table.steps[it as usize])
        .filter(|it| it.node == node && it.to != it.from);
    let edges = Vec::from_iter(
        own.map(|it| (index_of(it.from) as u32, Edge { to: index_of(it.to) as u32, label: 0 })),
    );
    let graph = Graph::new(table.locals(node), || edges.iter().copied());
    let mut longest = vec![0; graph.vertices()];
    for members in graph.components().iter().rev() {
        let length = members.iter().map(|&it| longest[it as usize]).max().unwrap_or(0);
        for edge in members.iter().flat_map(|&it| graph.from(it)) {
            longest[edge.to as usize] = longest[edge.to as usize].max(length + 1);
        }
        members.iter().for_each(|&it| longest[it as usize] = length);
    }
    longest
}

/// One thread's part in one pass.
pub struct Coverer<'a> {
    shared: &'a Shared<'a>,
    /// By link and contents, the sorted deliveries; empty until looked up.
    messages: Vec<Vec<SmallVec<[u32; 4]>>>,
    /// The states that it has stored or put off, each after its turn.
    pub put_off: Vec<(u64, u32)>,
    packed: Vec<u64>,
    other: Vec<u32>,
}

impl<'a> Coverer<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let (messages, (put_off, packed, other)) =
            (vec![Vec::new(); shared.fields.count()], Default::default());
        Self { shared, messages, put_off, packed, other }
    }

    /// Whether the state with this `number` is to be expanded now. It is put off if its nodes have
    /// turned out to be further on.
    pub fn is_due(&mut self, covering: &Covering, stored: (&Layout, &Store), number: u32) -> bool {
        self.read(stored, number);
        let ((key, shard), turn) =
            (covering.shard(self.shared, &self.other), covering.turn_of(&self.other));
        // The first state has its turn alone, and is in no list.
        let is_maximal = covering.turn == 0 || shard[&key].iter().any(|it| it.1 == number);
        let is_now = covering.turn == 0 || turn <= covering.turn;
        self.put_off.extend((is_maximal && !is_now).then_some((turn, number)));
        is_maximal && is_now
    }

    /// Stores `state`, which is also given `packed`, unless a stored one covers it.
    pub fn insert(
        &mut self,
        covering: &Covering,
        stored @ (_, store): (&Layout, &Store),
        (state, packed): (&[u32], &[u64]),
        (parent, ids): (u32, &mut IdAllocator),
    ) -> Flow {
        let hash = store.hash(packed);
        if store.find(packed, hash).is_some() {
            return Ok(());
        }
        let (fields, mut own) = (&self.shared.fields, Signature::default());
        for link in fields.links().filter(|&link| fields.is_busy(state[link])) {
            self.learn(link, state[link]);
            for &message in &self.messages[link][state[link] as usize] {
                own[message as usize / 64 % 2] |= 1 << (message % 64);
            }
        }
        let may_cover =
            |more: Signature, fewer: Signature| fewer[0] & !more[0] | fewer[1] & !more[1] == 0;
        let (key, mut shard) = covering.shard(self.shared, state);
        let maximal = shard.entry(key).or_default();
        for &(_, number) in maximal.iter().filter(|it| may_cover(it.0, own)) {
            if self.compare(stored, number, state, true) {
                return Ok(());
            }
        }
        if store.insert(packed, hash, parent, ids)? {
            maximal.retain(|it| !may_cover(own, it.0) || !self.compare(stored, it.1, state, false));
            maximal.push((own, ids.last()));
            self.put_off.push((covering.turn_of(state).max(covering.turn + 1), ids.last()));
        }
        Ok(())
    }

    fn read(&mut self, (layout, store): (&Layout, &Store), number: u32) {
        self.packed.resize(store.words, 0);
        store.read(number, &mut self.packed);
        layout.unpack(&self.packed, &mut self.other);
    }

    /// Whether the state with this `number` covers `state` or, unless it `is_above`, the reverse.
    fn compare(
        &mut self,
        stored: (&Layout, &Store),
        number: u32,
        state: &[u32],
        is_above: bool,
    ) -> bool {
        self.read(stored, number);
        let fields = &self.shared.fields;
        (0..state.len()).all(|field| {
            let mut both = [state[field], self.other[field]];
            both.rotate_left(usize::from(is_above));
            let [more, fewer] = both;
            more == fewer
                || fields.links().contains(&field)
                    && fields.is_busy(more)
                    && (fewer == 0
                        || fields.is_busy(fewer) && {
                            both.into_iter().for_each(|queue| self.learn(field, queue));
                            includes(
                                &self.messages[field][more as usize],
                                &self.messages[field][fewer as usize],
                            )
                        })
        })
    }

    #[inline]
    fn learn(&mut self, link: usize, queue: u32) {
        let known = &mut self.messages[link];
        if known.get(queue as usize).is_none_or(SmallVec::is_empty) {
            known.resize(known.len().max(queue as usize + 1), SmallVec::new());
            known[queue as usize] = self.shared.table().messages(link, queue).collect();
        }
    }
}

/// Whether one sorted multiset includes another.
pub fn includes(more: &[u32], fewer: &[u32]) -> bool {
    let mut more = more.iter();
    fewer.iter().all(|needed| more.any(|it| it == needed))
}
