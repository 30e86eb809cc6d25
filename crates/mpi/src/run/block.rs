//! The nodes of one rank, and everything round them.

use super::judge::Seen;
use super::{Blocks, Hosted, Sent, Summary, append, read};
use jeton_core::network::{End, Network};
use jeton_core::report::{Counter, Finish};
use jeton_core::step::{Host, step};
use jeton_core::{Activity, Indication, Input, Interest, Node, Observation, Place, Port, Problem};
use jeton_core::{Record, Request, Result, Rng, Status, System, Timer, Transit, Violation};
use std::collections::{BTreeSet, VecDeque};
use std::ops::Bound::{Excluded, Unbounded};

pub(super) struct Block<'a, N: Node> {
    system: &'a System<N>,
    nodes: Vec<N>,
    statuses: Vec<Status>,
    world: World<'a, N>,
    events: u64,
    last_fired: Option<(usize, Timer)>,
}

struct World<'a, N: Node> {
    system: &'a System<N>,
    network: &'a Network,
    /// The node whose handler runs.
    place: Place,
    blocks: Blocks,
    /// The position of this rank's first node.
    first: usize,
    records: Vec<Record<N>>,
    queue: VecDeque<Transit<N::Message>>,
    /// Encoded messages for each other rank.
    outboxes: Vec<Vec<u8>>,
    crossed: u64,
    /// Encoded observations, for rank 0 to judge.
    log: Vec<u8>,
    timers: BTreeSet<(usize, Timer)>,
    /// Timers that wait for a silent link. No link loses anything here, so they never fire.
    retransmissions: BTreeSet<(usize, Timer)>,
    counter: Counter,
    rng: Rng,
    violation: Option<Violation>,
}

impl<'a, N: Node> Block<'a, N> {
    /// Builds the nodes of `rank`, and starts those that are initiators.
    pub fn start(system: &'a System<N>, blocks: Blocks, rank: usize, seed: u64) -> Self {
        let (own, mut place) = (blocks.nodes_of(rank), system.place(0));
        let mut nodes = Vec::with_capacity(own.len());
        let mut statuses = Vec::with_capacity(own.len());
        let (mut records, mut violation) = (Vec::with_capacity(own.len()), None);
        for node in own.clone() {
            place.move_to(node);
            records.push(system.problem.new_record(&place));
            statuses.push(Status::initial(&place));
            match system.new_node(&place) {
                Ok(node) => nodes.push(node),
                Err(broken) => _ = violation.get_or_insert(broken),
            }
        }
        let world = World {
            system,
            network: &system.scenario.network,
            place,
            blocks,
            first: own.start,
            records,
            queue: VecDeque::new(),
            outboxes: vec![Vec::new(); blocks.ranks],
            crossed: 0,
            log: Vec::new(),
            timers: BTreeSet::new(),
            retransmissions: BTreeSet::new(),
            counter: Counter::default(),
            rng: Rng::new(seed, &format!("choices of rank {rank}")),
            violation,
        };
        let mut block = Self { system, nodes, statuses, world, events: 0, last_fired: None };
        for node in system.scenario.initiators.iter().map(|&node| node as usize) {
            if own.contains(&node) && block.world.violation.is_none() {
                block.handle(node, Input::Start);
            }
        }
        block
    }

    /// Timers take turns, so that one that sets itself again starves no other.
    fn next_timer(&mut self) -> Option<(usize, Timer)> {
        let timers = &mut self.world.timers;
        loop {
            let later =
                self.last_fired.and_then(|last| timers.range((Excluded(last), Unbounded)).next());
            let next = *later.or(timers.first())?;
            self.last_fired = Some(next);
            if self.statuses[next.0 - self.world.first].is_live() {
                return Some(next);
            }
            timers.remove(&next);
        }
    }

    #[inline(always)]
    fn handle(&mut self, node: usize, input: Input<N>) {
        let index = node - self.world.first;
        self.events += 1;
        self.world.place.move_to(node);
        step(&mut self.nodes[index], &mut self.statuses[index], input, &mut self.world);
    }
}

impl<N: Node> Hosted for Block<'_, N> {
    fn advance(&mut self, events: u64) -> bool {
        let end = self.events + events;
        while self.events < end && self.world.violation.is_none() {
            let (node, input) = match self.world.queue.pop_front() {
                Some(Transit { to, message }) => {
                    (to.node as usize, Input::Receive(to.port, message))
                }
                None => match self.next_timer() {
                    Some((node, timer)) => (node, Input::Timer(timer)),
                    None => return false,
                },
            };
            self.handle(node, input);
        }
        true
    }

    fn accept(&mut self, mut batch: &[u8]) -> Result<()> {
        while !batch.is_empty() {
            let (to, message): (End, N::Message) = read(&mut batch)?;
            self.world.queue.push_back(Transit { to, message });
        }
        Ok(())
    }

    fn outboxes(&mut self) -> &mut [Vec<u8>] {
        &mut self.world.outboxes
    }

    fn log(&mut self) -> &mut Vec<u8> {
        &mut self.world.log
    }

    fn events(&self) -> u64 {
        self.events
    }

    fn violation(&self) -> Option<&Violation> {
        self.world.violation.as_ref()
    }

    fn summarise(&mut self, finish: Option<Finish>) -> Summary {
        let World { first, retransmissions, counter, crossed, .. } = &self.world;
        let waiting =
            retransmissions.iter().find(|(node, _)| self.statuses[node - first].is_live());
        let waiting = waiting.map(|&(node, timer)| {
            let id = self.system.scenario.ids[node];
            Finish::Stopped(format!("{id} waits for its timer {timer}, and ranks have no clock"))
        });
        Summary {
            finish,
            waiting,
            sent: counter.counts().into_iter().map(Sent::from).collect(),
            events: self.events,
            halted: self.statuses.iter().map(|&status| status == Status::Halted).collect(),
            traffic: super::Traffic { crossed: *crossed, ..Default::default() },
        }
    }
}

impl<N: Node> World<'_, N> {
    /// Shows the node's record `seen`, and tells whether rank 0 must see it too.
    #[inline(always)]
    fn observe(&mut self, seen: Observation<N::Problem>) -> bool {
        let (problem, record) =
            (&self.system.problem, &mut self.records[self.place.position() - self.first]);
        // Most activities change nothing, and need not travel.
        let before = matches!(seen, Observation::Did(_)).then(|| record.clone());
        if let Err(violation) = problem.note(&self.place, seen, record) {
            self.violation.get_or_insert(violation);
        }
        before.as_ref() != Some(&*record) || problem.interest(seen) != Interest::None
    }

    fn keep(&mut self, seen: Seen<&Indication<N>>) {
        append(&mut self.log, &(self.place.position(), seen));
    }

    fn timers_like(&mut self, timer: Timer) -> &mut BTreeSet<(usize, Timer)> {
        if timer.port.is_some() { &mut self.retransmissions } else { &mut self.timers }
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

    fn requested(&mut self, _: &Request<N>) {
        unreachable!("no application runs over ranks");
    }

    fn indicated(&mut self, indication: Indication<N>) {
        self.observe(Observation::Indicated(&indication));
        self.keep(Seen::Indicated(&indication));
    }

    #[inline(always)]
    fn did(&mut self, activity: Activity) {
        if self.observe(Observation::Did(activity)) {
            self.keep(Seen::Did(activity));
        }
    }

    fn arm(&mut self, timer: Timer, _: f64) -> bool {
        let node = self.place.position();
        self.timers_like(timer).insert((node, timer))
    }

    fn disarm(&mut self, timer: Timer) -> bool {
        let node = self.place.position();
        self.timers_like(timer).remove(&(node, timer))
    }

    fn choose(&mut self, count: usize) -> usize {
        self.rng.below(count as u64) as usize
    }

    #[cold]
    fn violate(&mut self, violation: Violation) {
        self.violation.get_or_insert(violation);
    }
}
