//! One rank's share of a run, from the roll call to the report.

use super::block::Hosted;
use super::exchange::Exchange;
use super::judge::Judge;
use super::letter::Traffic;
use super::monitor::AnyMonitor;
use super::world::Blocks;
use crate::{Ranks, fingerprint};
use jeton_core::report::{Conditions, Finish, Report, Run};
use jeton_core::{Ending, Error, Result, System};
use jeton_sim::{Limiter, Options};
use jeton_topology::ensure_fits;
use std::time::Instant;

pub(super) type Ran = Result<Option<(Report, Traffic)>>;

/// One rank's share of a run.
#[derive(Clone, Copy)]
pub(super) struct Share<'a> {
    pub ranks: &'a Ranks,
    pub system: &'a System,
    pub options: &'a Options,
}

impl<'a> Share<'a> {
    /// The events that a rank handles between two exchanges with the others: enough to batch its
    /// messages, and few enough that no other rank waits long.
    const EVENTS_PER_SLICE: u64 = 2048;
    /// The same for an algorithm that never ends. It runs on until the next exchange after its
    /// workload is served, so a short slice keeps the surplus small.
    const EVENTS_PER_RESTLESS_SLICE: u64 = 32;

    pub fn blocks(self) -> Blocks {
        Blocks { nodes: self.system.scenario.nodes(), ranks: self.ranks.count() }
    }

    /// Waits for all ranks and starts the clock, unless nodes of so many bytes cannot fit.
    pub fn begin(self, node_bytes: usize) -> Result<Instant> {
        let Self { ranks, system, .. } = self;
        let here = self.blocks().nodes_of(0).len() * ranks.on_this_machine();
        ensure_fits("this machine's share of the run", here as u128 * node_bytes as u128)?;
        ranks.roll_call(fingerprint::of((system.program.name(), &system.scenario)), 1)?;
        Ok(Instant::now())
    }

    /// Runs this rank's `block`. Rank 0 has the `monitor`.
    pub fn conduct(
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
        let unjudged = [system.unjudged(), unjudged].concat();
        let conditions = Conditions { early_starts: true, ..Conditions::default() };
        let run = Run { finish, counts, events, time: 0.0, outcome, conditions, rounds, unjudged };
        let seconds = started.elapsed().as_secs_f64();
        Ok(Some((Report { seconds, ..Report::new(system, &run)? }, traffic)))
    }
}
