//! One network on many ranks.
//!
//! A rank holds the states, records and messages of one block of consecutive nodes. It tells
//! rank 0 what the problem must see of them, and rank 0 judges the run as it goes.

mod block;
mod detector;
mod exchange;
mod judge;
mod log;
mod monitor;
mod tuned;
mod world;

use crate::{Ranks, fingerprint};
use exchange::Exchange;
use jeton_core::report::{Conditions, Count, Finish, Report, Run};
use jeton_core::{AnyValue, Ending, Error, Kind, Port, Result, System, Timing, Violation, refuse};
use jeton_sim::{Limiter, Options};
use jeton_topology::ensure_fits;
use judge::Judge;
use log::LogBatch;
use monitor::AnyMonitor;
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
    /// The reports to rank 0 of what the problem must see, its own included.
    pub reports: u64,
    /// The size of what they told.
    pub log_bytes: u64,
}

impl Traffic {
    fn add(&mut self, other: Self) {
        self.crossed += other.crossed;
        self.batches += other.batches;
        self.bytes += other.bytes;
        self.signals += other.signals;
        self.reports += other.reports;
        self.log_bytes += other.log_bytes;
    }
}

/// Runs `system` over all ranks, with the seed and limits of `options`. Rank 0 gets the report.
pub fn run(ranks: &Ranks, system: &System, options: &Options) -> Ran {
    if options.faults.any() {
        refuse!("a run over ranks has no faults; simulate them without mpirun");
    }
    if system.scenario.timing() == Timing::Bounded {
        refuse!("ranks have no common clock for bounded timing; simulate it without mpirun");
    }
    tuned::fastest(system)(Share { ranks, system, options })
}

type Ran = Result<Option<(Report, Traffic)>>;

/// One rank's share of a run.
#[derive(Clone, Copy)]
struct Share<'a> {
    ranks: &'a Ranks,
    system: &'a System,
    options: &'a Options,
}

impl<'a> Share<'a> {
    /// Long enough that letters are few, and short enough that no neighbour waits long.
    const EVENTS_PER_SLICE: u64 = 2048;
    /// Nodes that never rest go on to the end of the slice in which their workload is served.
    const EVENTS_PER_RESTLESS_SLICE: u64 = 32;

    fn blocks(self) -> Blocks {
        Blocks { nodes: self.system.scenario.nodes(), ranks: self.ranks.count() }
    }

    /// Waits for all ranks and starts the clock, unless nodes of so many bytes cannot fit.
    fn begin(self, node_bytes: usize) -> Result<Instant> {
        let Self { ranks, system, .. } = self;
        let here = self.blocks().nodes_of(0).len() * ranks.on_this_machine();
        ensure_fits("this machine's share of the run", here as u128 * node_bytes as u128)?;
        ranks.roll_call(fingerprint::of((system.program.name(), &system.scenario)), 1)?;
        Ok(Instant::now())
    }

    /// Runs this rank's `block`. Rank 0 has the `monitor`.
    fn conduct(
        self,
        started: Instant,
        mut block: Box<dyn Hosted + 'a>,
        monitor: Option<Box<dyn AnyMonitor + 'a>>,
    ) -> Ran {
        let Self { ranks, system, options } = self;
        let judge = monitor.map(|monitor| Judge::new(system, monitor, ranks.count()));
        let mut exchange = Exchange::new(ranks, self.blocks(), judge)?;
        if system.any_first_state {
            exchange.report_first_states(&mut *block)?;
        }
        block.start();
        let slice = match system.program.ending {
            Ending::Forever => Self::EVENTS_PER_RESTLESS_SLICE,
            Ending::Halts | Ending::FallsSilent => Self::EVENTS_PER_SLICE,
        };
        let mut own =
            exchange.run(&mut *block, slice, Limiter::new(options.limits, &system.scenario))?;
        if let Err(Error(cause)) = system.program.audit() {
            own.finish = Some(Finish::Broke(jeton_core::property::JUDGEABLE.broken(cause)));
        }
        // Judging the end needs memory of its own.
        drop(block);
        let Some((summaries, judge)) = exchange.gather(own)? else { return Ok(None) };
        let (mut counts, mut events, mut traffic) = (Vec::new(), 0, Traffic::default());
        let (mut early, mut waiting) = (Vec::new(), None);
        for summary in summaries {
            summary.sent.into_iter().for_each(|sent| sent.add_to(&mut counts));
            events += summary.events;
            traffic.add(summary.traffic);
            early.extend(summary.finish);
            waiting = waiting.or(summary.waiting);
        }
        early.extend(waiting);
        let rounds = judge.last_round();
        let (finish, outcome, unjudged) = judge.conclude(early);
        let conditions = Conditions { early_starts: true, ..Conditions::default() };
        let run = Run { finish, counts, events, time: 0.0, outcome, conditions, rounds, unjudged };
        let seconds = started.elapsed().as_secs_f64();
        Ok(Some((Report { seconds, ..Report::new(system, &run)? }, traffic)))
    }
}

/// A rank's nodes, whatever their algorithm.
trait Hosted {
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
    /// Messages for the receiver's nodes, sent when so many log batches were `written` and so
    /// many `rounds` computed.
    Batch {
        written: u64,
        rounds: u64,
        #[serde(with = "serde_bytes")]
        messages: Vec<u8>,
    },
    /// A message of the detector, and the port of the ring that it arrives on.
    Signal(Port, AnyValue),
    /// To rank 0.
    LogBatch(LogBatch),
    /// From rank 0: it has read so many of the receiver's log batches.
    Read(u64),
    /// To rank 0: the sender's detector has found that all ranks rest.
    Rested,
    /// From rank 0, once all have rested: the application at this node makes this request.
    Call(usize, AnyValue),
    /// From rank 0, once all have rested: so many rounds are to have been computed.
    Rounds(u64),
    /// From rank 0: the run is over.
    Halt,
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

#[inline]
fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("a message can be encoded");
}

#[inline]
fn read<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).map_err(|cause| {
        Error(format!("cannot decode a {}: {cause}", std::any::type_name::<T>()))
    })?;
    *bytes = rest;
    Ok(value)
}
