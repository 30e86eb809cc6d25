//! Everything round the nodes of one rank: links, timers and records. Handlers act on it directly.

use super::log::{Log, append};
use jeton_core::network::Network;
use jeton_core::report::Counter;
use jeton_core::step::Host;
use jeton_core::{Activity, Indication, Node, Observation, Place, Port, Problem, Record, Request};
use jeton_core::{Rng, System, Timer, Transit, Violation};
use jeton_sim::EventQueue;
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

/// The nodes, cut into one block of consecutive positions for each rank.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub nodes: usize,
    pub ranks: usize,
}

impl Blocks {
    pub fn nodes_of(self, rank: usize) -> Range<usize> {
        let first = |rank: usize| (rank * self.nodes).div_ceil(self.ranks);
        first(rank)..first(rank + 1)
    }

    #[inline]
    pub fn rank_of(self, node: usize) -> usize {
        node * self.ranks / self.nodes
    }
}

/// How finely a rank's own time is counted.
pub(super) const TICKS_PER_DELAY: u64 = 100;

pub(super) struct World<'a, N: Node> {
    system: &'a System<N>,
    network: &'a Network,
    /// The node whose handler runs.
    pub place: Place,
    blocks: Blocks,
    /// The position of this rank's first node.
    pub first: usize,
    pub records: Vec<Record<N>>,
    pub queue: VecDeque<Transit<N::Message>>,
    /// Encoded messages for each other rank.
    pub outboxes: Vec<Vec<u8>>,
    pub crossed: u64,
    pub log: Log<N::Problem>,
    pub now: u64,
    pub pending: EventQueue,
    /// Whether a timer has ever been put in `pending`.
    pub has_timers: bool,
    /// Timers that wait for a silent link. No link loses anything here, so they never fire.
    pub retransmissions: BTreeSet<(usize, Timer)>,
    pub counter: Counter,
    rng: Rng,
    /// The latest choices.
    pub choices: Vec<usize>,
    /// Whether the latest step had a request or an indication.
    pub application_heard: bool,
    pub violation: Option<Violation>,
}

impl<'a, N: Node> World<'a, N> {
    /// The world of `rank`, with no record yet.
    pub fn new(system: &'a System<N>, blocks: Blocks, rank: usize, seed: u64) -> Self {
        let own = blocks.nodes_of(rank);
        Self {
            system,
            network: &system.scenario.network,
            place: system.place(0),
            blocks,
            first: own.start,
            records: Vec::with_capacity(own.len()),
            queue: VecDeque::new(),
            outboxes: vec![Vec::new(); blocks.ranks],
            crossed: 0,
            log: Log::new(&system.problem),
            now: 0,
            pending: EventQueue::default(),
            has_timers: false,
            retransmissions: BTreeSet::new(),
            counter: Counter::default(),
            rng: Rng::new(seed, &format!("choices of rank {rank}")),
            choices: Vec::new(),
            application_heard: false,
            violation: None,
        }
    }

    /// The tick that lies so many largest `delays` ahead.
    pub fn tick_after(&self, delays: f64) -> u64 {
        // Far enough that nothing else matters, and near enough that ticks cannot overflow.
        const FARTHEST: u64 = 1 << 40;
        self.now + ((delays * TICKS_PER_DELAY as f64).round() as u64).min(FARTHEST)
    }

    #[inline(always)]
    fn note(&mut self, seen: Observation<N::Problem>) {
        // Indexing could panic, which would keep the compiler from removing this code when the
        // problem ignores `seen`.
        if let Some(record) = self.records.get_mut(self.place.position() - self.first)
            && let Err(violation) = self.system.problem.note(&self.place, seen, record)
        {
            self.violate(violation);
        }
    }
}

impl<N: Node> Host<N> for World<'_, N> {
    #[inline(always)]
    fn place(&self) -> &Place {
        &self.place
    }

    #[inline(always)]
    fn params(&self) -> &N::Params {
        &self.system.params
    }

    #[inline]
    fn send(&mut self, port: Port, message: N::Message) {
        self.counter.count(N::kind(&message, &self.system.params));
        let to = self.network.far_end(self.place.position(), port);
        if (to.node as usize).wrapping_sub(self.first) < self.records.len() {
            self.queue.push_back(Transit { to, message });
        } else {
            self.crossed += 1;
            append(&mut self.outboxes[self.blocks.rank_of(to.node as usize)], &(to, message));
        }
    }

    fn requested(&mut self, request: &Request<N>) {
        self.application_heard = true;
        self.note(Observation::Requested(request));
        self.log.request(self.place.position(), request);
    }

    fn indicated(&mut self, indication: Indication<N>) {
        self.application_heard = true;
        self.note(Observation::Indicated(&indication));
        let node = self.place.position();
        self.log.indication(node, &indication, &self.records[node - self.first]);
    }

    #[inline(always)]
    fn did(&mut self, activity: Activity) {
        self.note(Observation::Did(activity));
        self.log.activity(self.place.position(), activity);
    }

    fn arm(&mut self, timer: Timer, delays: f64) -> bool {
        let node = self.place.position();
        if timer.port.is_some() {
            return self.retransmissions.insert((node, timer));
        }
        self.has_timers = true;
        // Time must pass, or a timer that sets itself again would hold up every message.
        self.pending.arm(self.tick_after(delays).max(self.now + 1), node, timer)
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        let node = self.place.position();
        self.retransmissions.remove(&(node, timer)) || self.pending.disarm(node, timer)
    }

    fn choose(&mut self, count: usize) -> usize {
        let picked = self.rng.below(count as u64) as usize;
        self.choices.push(picked);
        picked
    }

    #[cold]
    fn violate(&mut self, violation: Violation) {
        self.violation.get_or_insert(violation);
    }
}
