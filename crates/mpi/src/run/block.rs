//! The nodes of one rank, and the order in which they act.
//!
//! A rank keeps a time of its own, by which its timers and its applications' calls fall due. In
//! one largest delay it delivers the messages that were waiting, and with none it skips ahead.
//! Where nodes set timers it first waits a moment, or they would time out on every message that
//! is on its way from another rank.

use super::letter::{Sent, Summary, Traffic};
use super::log::{LogBatch, Step, read};
use super::world::{Blocks, TICKS_PER_DELAY, World};
use jeton_core::network::End;
use jeton_core::prefetch;
use jeton_core::report::Finish;
use jeton_core::step::step;
use jeton_core::{
    AnyValue, Application, Input, Node, Problem, Request, Result, Rng, Status, System,
};
use jeton_core::{Transit, Violation};
use jeton_sim::{CALL, Pending};
use std::time::{Duration, Instant};

/// How long an idle rank with timers waits before it skips one largest delay, and at most.
const WAIT_PER_DELAY: Duration = Duration::from_millis(1);
const LONGEST_WAIT: Duration = Duration::from_millis(100);

/// A rank's nodes, whatever their algorithm.
pub(super) trait Hosted {
    /// Starts the initiators and the applications.
    fn start(&mut self);
    /// Lets every living node compute its next round.
    fn compute_round(&mut self);
    /// Handles at most so many `events`. False if nothing is left to do.
    fn advance(&mut self, events: u64) -> bool;
    /// Takes messages from another rank's outbox.
    fn accept(&mut self, batch: &[u8]) -> Result<()>;
    /// Has the application at `node` make `request` now.
    fn call(&mut self, node: usize, request: &AnyValue);
    fn outboxes(&mut self) -> &mut [Vec<u8>];
    /// Takes what has happened since the last log batch.
    fn take_log(&mut self) -> LogBatch;
    fn events(&self) -> u64;
    fn violation(&self) -> Option<&Violation>;
    fn summarise(&mut self, finish: Option<Finish>) -> Summary;
}

pub(super) struct Block<'a, N: Node> {
    system: &'a System<N>,
    nodes: Vec<N>,
    statuses: Vec<Status>,
    world: World<'a, N>,
    events: u64,
    /// How many messages are still to arrive before time passes.
    arriving: usize,
    /// Since when it has waited to skip ahead.
    idle_since: Option<Instant>,
    /// By node; none if the problem has no application.
    applications: Vec<Application<N::Problem>>,
    application_rng: Rng,
    /// The steps since the last log batch, if rank 0 repeats them.
    steps: Option<Vec<u8>>,
}

impl<'a, N: Node> Block<'a, N> {
    /// Builds the nodes of `rank`, which choose their first states if they do so.
    pub fn new(system: &'a System<N>, blocks: Blocks, rank: usize, seed: u64) -> Self {
        let own = blocks.nodes_of(rank);
        let callers = 0..if system.program.has_application { own.len() } else { 0 };
        let mut block = Self {
            system,
            nodes: Vec::with_capacity(own.len()),
            statuses: Vec::with_capacity(own.len()),
            world: World::new(system, blocks, rank, seed),
            events: 0,
            arriving: 0,
            idle_since: None,
            applications: callers.map(|_| Application::default()).collect(),
            application_rng: Rng::new(seed, &format!("applications of rank {rank}")),
            steps: (!system.formulas.is_empty()).then(Vec::new),
        };
        let World { place, records, violation, .. } = &mut block.world;
        for node in own.clone() {
            place.move_to(node);
            records.push(system.problem.new_record(place));
            block.statuses.push(Status::initial(place));
            match system.new_node(place) {
                Ok(node) => block.nodes.push(node),
                Err(broken) => _ = violation.get_or_insert(broken),
            }
        }
        if system.any_first_state {
            block.handle_all(|| Input::Init, Status::is_live);
        }
        block
    }

    /// Gives `input` to each node whose status is `wanted`.
    fn handle_all(&mut self, input: impl Fn() -> Input<N>, wanted: impl Fn(Status) -> bool) {
        for index in 0..self.nodes.len() {
            if self.world.violation.is_none() && wanted(self.statuses[index]) {
                self.handle(self.world.first + index, input());
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, node: usize, input: Input<N>) {
        let index = node - self.world.first;
        self.events += 1;
        self.world.place.move_to(node);
        step(&mut self.nodes[index], &mut self.statuses[index], input, &mut self.world);
    }

    /// A [`step`](Self::step) with all that may follow from it.
    #[inline(never)]
    fn handle(&mut self, node: usize, input: Input<N>) {
        let kind = self.steps.is_some().then(|| input.logged(&self.system.problem));
        self.world.choices.clear();
        self.step(node, input);
        if let Some((steps, kind)) = self.steps.as_mut().zip(kind) {
            let step = Step { node, kind, choices: self.world.choices.clone() };
            serde_json::to_writer(steps, &step).expect("a step is plain data");
        }
        if std::mem::take(&mut self.world.application_heard) && !self.applications.is_empty() {
            self.plan_call(node);
        }
    }

    /// A large block outgrows the cache, so a node is fetched some messages before its turn.
    #[inline(always)]
    fn fetch_ahead(&self) {
        const MESSAGES_AHEAD: usize = 16;
        if let Some(coming) = self.world.queue.get(MESSAGES_AHEAD) {
            let index = coming.to.node as usize - self.world.first;
            prefetch(&self.nodes, index..index + 1);
            prefetch(&self.statuses, index..index + 1);
            prefetch(&self.world.records, index..index + 1);
        }
    }

    fn plan_call(&mut self, node: usize) {
        let index = node - self.world.first;
        let World { place, records, .. } = &mut self.world;
        place.move_to(node);
        let (caller, rng) =
            ((&*place, &records[index], self.statuses[index]), &mut self.application_rng);
        if let Some(wait) = self.applications[index].plan(&self.system.problem, caller, rng) {
            self.world.pending.add(self.world.tick_after(wait), node, CALL);
        }
    }

    /// Handles a timer or call that is due, or lets time pass. False if there is nothing to do now.
    #[inline(never)]
    fn pass_time(&mut self) -> bool {
        let World { pending, queue, now, has_timers, .. } = &mut self.world;
        if let Some(tick) = pending.next_tick().filter(|_| *has_timers && queue.is_empty()) {
            let delays = tick.saturating_sub(*now) as f64 / TICKS_PER_DELAY as f64;
            let wait = WAIT_PER_DELAY.mul_f64(delays).min(LONGEST_WAIT);
            if self.idle_since.get_or_insert_with(Instant::now).elapsed() < wait {
                std::thread::yield_now();
                return false;
            }
        }
        self.idle_since = None;
        match pending.next_tick() {
            Some(tick) if tick <= *now || queue.is_empty() => {
                *now = tick.max(*now);
                let (node, due) = pending.pop().expect("it has a tick");
                self.handle_pending(node, due);
            }
            _ if queue.is_empty() => return false,
            _ => (*now, self.arriving) = (*now + TICKS_PER_DELAY, queue.len()),
        }
        true
    }

    fn handle_pending(&mut self, node: usize, due: Pending) {
        let index = node - self.world.first;
        if let Pending::Timer { timer } = due {
            if self.statuses[index].is_live() {
                self.handle(node, Input::Timer(timer));
            }
            return;
        }
        let (World { place, records, .. }, application) =
            (&mut self.world, &mut self.applications[index]);
        place.move_to(node);
        if application.confirm(&self.system.problem, place, &records[index])
            && let Some(request) = application.planned.take()
        {
            return self.handle(node, Input::Request(request));
        }
        // Counted, so that an application that only plans refused calls meets the limit.
        self.events += 1;
        self.plan_call(node);
    }
}

impl<N: Node> Hosted for Block<'_, N> {
    fn start(&mut self) {
        self.handle_all(|| Input::Start, |status| status == Status::StartDue);
        (self.world.first..).take(self.applications.len()).for_each(|node| self.plan_call(node));
    }

    fn compute_round(&mut self) {
        self.handle_all(|| Input::Round, Status::is_live);
    }

    fn advance(&mut self, events: u64) -> bool {
        let end = self.events + events;
        let is_plain = self.steps.is_none() && self.applications.is_empty();
        while self.events < end && self.world.violation.is_none() {
            if self.arriving == 0 {
                if self.pass_time() {
                    continue;
                }
                break;
            }
            self.arriving -= 1;
            self.fetch_ahead();
            let Transit { to, message } = self.world.queue.pop_front().expect("it was counted");
            if is_plain {
                self.step(to.node as usize, Input::Receive(to.port, message));
            } else {
                self.handle(to.node as usize, Input::Receive(to.port, message));
            }
        }
        !self.world.queue.is_empty() || self.world.pending.next_tick().is_some()
    }

    fn accept(&mut self, mut batch: &[u8]) -> Result<()> {
        while !batch.is_empty() {
            let (to, message): (End, N::Message) = read(&mut batch)?;
            self.world.queue.push_back(Transit { to, message });
        }
        Ok(())
    }

    fn call(&mut self, node: usize, request: &AnyValue) {
        self.applications[node - self.world.first].planned =
            Some(request.decoded::<Request<N>>().into_owned());
        self.world.pending.add(self.world.now, node, CALL);
    }

    fn outboxes(&mut self) -> &mut [Vec<u8>] {
        &mut self.world.outboxes
    }

    fn take_log(&mut self) -> LogBatch {
        self.world.choices.clear();
        let steps = self.steps.as_mut().map(std::mem::take).unwrap_or_default();
        LogBatch { after: Vec::new(), log: std::mem::take(&mut self.world.log.bytes), steps }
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
            traffic: Traffic { crossed: *crossed, ..Traffic::default() },
        }
    }
}
