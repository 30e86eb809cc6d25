//! One network on many ranks.
//!
//! A rank holds the states, records and messages of one block of consecutive nodes. Every rank
//! holds the whole scenario, and at the end rank 0 holds every node's record, to judge the run.

mod block;
mod detector;
mod exchange;
mod judge;
mod tuned;

use crate::{Ranks, fingerprint};
use block::Block;
use exchange::{Exchange, Gathered};
use jeton_core::report::{Conditions, Count, Finish, Report, Run};
use jeton_core::{AnyValue, Ending, Error, Kind, Node, Outcome, Port, Result, System};
use jeton_core::{Violation, refuse};
use jeton_sim::{Options, Warden};
use judge::Chapter;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{ops::Range, time::Instant};

/// What went between the ranks during a run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Traffic {
    /// The algorithm's messages that went from one rank to another.
    pub crossed: u64,
    /// The batches that carried them.
    pub batches: u64,
    /// The size of those batches.
    pub bytes: u64,
    /// The messages of the termination detector.
    pub signals: u64,
}

impl Traffic {
    fn add(&mut self, other: Self) {
        self.crossed += other.crossed;
        self.batches += other.batches;
        self.bytes += other.bytes;
        self.signals += other.signals;
    }
}

/// Runs `system` over all ranks, with the seed and limits of `options`. Rank 0 gets the report.
pub fn run(ranks: &Ranks, system: &System, options: &Options) -> Result<Option<(Report, Traffic)>> {
    let (program, name) = (&system.program, system.program.name());
    if program.has_application || program.ending == Ending::Forever {
        refuse!("{name} serves requests, which takes a clock; ranks run what ends by itself");
    }
    if system.invariants.is_some() {
        refuse!("{name} has invariants over all nodes at once, which no rank can judge");
    }
    if options.faults.any() {
        refuse!("a run over ranks has no faults; simulate them without mpirun");
    }
    ranks.roll_call(fingerprint::of_system(program, &system.scenario), 1)?;
    let started = Instant::now();
    let Some((run, traffic)) = tuned::fastest(system)(ranks, system, options)? else {
        return Ok(None);
    };
    let seconds = started.elapsed().as_secs_f64();
    Ok(Some((Report { seconds, ..Report::new(system, &run)? }, traffic)))
}

type Ran = Result<Option<(Run, Traffic)>>;
type Judge<'a> = &'a dyn Fn(Vec<Chapter>, &[bool], Option<Finish>) -> Result<(Finish, Outcome)>;

fn run_as<N: Node>(ranks: &Ranks, system: &System<N>, options: &Options) -> Ran {
    let warden = Warden::new(options.limits, &system.scenario);
    let blocks = Blocks { nodes: system.scenario.nodes(), ranks: ranks.count() };
    let block = Box::new(Block::start(system, blocks, ranks.rank(), options.seed));
    conduct(ranks, block, warden, &|chapters, halted, early| {
        judge::judge(system, chapters, halted, early)
    })
}

fn conduct(ranks: &Ranks, mut block: Box<dyn Hosted + '_>, warden: Warden, judge: Judge) -> Ran {
    let mut exchange = Exchange::new(ranks)?;
    let own = exchange.run(&mut *block, warden)?;
    // Judging needs memory of its own.
    drop(block);
    let Some(Gathered { summaries, chapters }) = exchange.gather(own)? else { return Ok(None) };
    let (mut counts, mut events, mut traffic) = (Vec::new(), 0, Traffic::default());
    let (mut halted, mut early, mut waiting) = (Vec::new(), Vec::new(), None);
    for summary in summaries {
        summary.sent.into_iter().for_each(|sent| sent.add_to(&mut counts));
        events += summary.events;
        traffic.add(summary.traffic);
        halted.extend(summary.halted);
        early.extend(summary.finish);
        waiting = waiting.or(summary.waiting);
    }
    let early = early.into_iter().min_by_key(|finish| finish.violations().is_empty());
    let (finish, outcome) = judge(chapters, &halted, early.or(waiting))?;
    let conditions = Conditions { early_starts: true, ..Conditions::default() };
    Ok(Some((Run { finish, counts, events, time: 0.0, outcome, conditions }, traffic)))
}

/// A rank's nodes, whatever their algorithm.
trait Hosted {
    /// Handles at most so many `events`. False if nothing is left to do.
    fn advance(&mut self, events: u64) -> bool;
    /// Takes messages from another rank's outbox.
    fn accept(&mut self, batch: &[u8]) -> Result<()>;
    fn outboxes(&mut self) -> &mut [Vec<u8>];
    fn log(&mut self) -> &mut Vec<u8>;
    fn events(&self) -> u64;
    fn violation(&self) -> Option<&Violation>;
    fn summarise(&mut self, finish: Option<Finish>) -> Summary;
}

/// The nodes, cut into one block of consecutive positions for each rank.
#[derive(Clone, Copy)]
struct Blocks {
    nodes: usize,
    ranks: usize,
}

impl Blocks {
    fn nodes_of(self, rank: usize) -> Range<usize> {
        let first = |rank: usize| (rank * self.nodes).div_ceil(self.ranks);
        first(rank)..first(rank + 1)
    }

    #[inline]
    fn rank_of(self, node: usize) -> usize {
        node * self.ranks / self.nodes
    }
}

#[derive(Serialize, Deserialize)]
enum Letter {
    /// Messages for the receiver's nodes.
    Batch {
        clock: u64,
        messages: Vec<u8>,
    },
    /// A message of the detector, and the port of the ring that it arrives on.
    Signal(Port, AnyValue),
    /// From rank 0: some rank has ended the run early.
    Halt,
    Chapters(Vec<Chapter>),
    /// A rank's last letter.
    Summary(Summary),
}

#[derive(Serialize, Deserialize)]
struct Summary {
    /// Why this rank ended the run early, if it did.
    finish: Option<Finish>,
    /// Why the run is incomplete even if it came to rest.
    waiting: Option<Finish>,
    sent: Vec<Sent>,
    events: u64,
    halted: Vec<bool>,
    traffic: Traffic,
}

/// A [`Count`] that can travel.
#[derive(Serialize, Deserialize)]
struct Sent {
    index: u32,
    name: String,
    part: String,
    sent: u64,
}

impl From<Count> for Sent {
    fn from(Count { kind, sent }: Count) -> Self {
        Self { index: kind.index, name: kind.name.into(), part: kind.part.into(), sent }
    }
}

impl Sent {
    fn add_to(self, counts: &mut Vec<Count>) {
        let Self { index, name, part, sent } = self;
        match counts.iter_mut().find(|count| count.kind.name == name && count.kind.part == part) {
            Some(count) => count.sent += sent,
            // Kinds are few, and their names last as long as the program.
            None => {
                let kind = Kind { index, name: name.leak(), part: part.leak() };
                counts.push(Count { kind, sent });
            }
        }
    }
}

fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("a message can be encoded");
}

fn read<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|cause| {
        Error(format!("cannot decode a {}: {cause}", std::any::type_name::<T>()))
    })?;
    *bytes = rest;
    Ok(value)
}
