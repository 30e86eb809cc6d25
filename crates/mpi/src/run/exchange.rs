//! One rank's loop: a slice of events, then its letters. It is the same for every algorithm.

use super::block::Hosted;
use super::detector::Detector;
use super::judge::Judge;
use super::letter::{Letter, Summary, Traffic};
use super::log::LogBatch;
use super::world::Blocks;
use crate::Ranks;
use jeton_core::Result;
use jeton_core::report::Finish;
use jeton_sim::Limiter;

/// A rank that is so many log batches ahead of the judge waits, so that they cannot pile up.
const MOST_LOGS_AHEAD: u64 = 64;
/// Rank 0 tells a rank how far it has read after so many.
const LOGS_PER_RECEIPT: u64 = 16;

pub(super) struct Exchange<'a> {
    ranks: &'a Ranks,
    blocks: Blocks,
    /// A lone rank needs none.
    detector: Option<Detector<'a>>,
    /// How many log batches this rank has written, and how many it knows to be read.
    written: u64,
    read: u64,
    /// See [`LogBatch::after`].
    after: Vec<(usize, u64)>,
    /// How many rounds this rank has computed.
    rounds: u64,
    traffic: Traffic,
    is_halted: bool,
    /// The rest is for rank 0 alone.
    judge: Option<Judge<'a>>,
    /// For each rank, whether it knows that all rest.
    rested: Vec<bool>,
    summaries: Vec<(usize, Summary)>,
}

impl<'a> Exchange<'a> {
    pub fn new(ranks: &'a Ranks, blocks: Blocks, judge: Option<Judge<'a>>) -> Result<Self> {
        Ok(Self {
            ranks,
            blocks,
            detector: (ranks.count() > 1).then(|| Detector::new(ranks)).transpose()?,
            written: 0,
            read: 0,
            after: Vec::new(),
            rounds: 0,
            traffic: Traffic::default(),
            is_halted: false,
            judge,
            rested: vec![false; ranks.count()],
            summaries: Vec::new(),
        })
    }

    /// Reports the first states of `block`, to be read in the order of the ranks and before all else.
    pub fn report_first_states(&mut self, block: &mut dyn Hosted) -> Result<()> {
        let rank = self.ranks.rank();
        self.after.push(rank.checked_sub(1).map_or((0, 0), |previous| (previous, 1)));
        self.close_slice(block)?;
        self.after.push((self.ranks.count() - 1, 1));
        Ok(())
    }

    /// Runs `block`, in slices of so many events, until the whole run is over or ends early.
    pub fn run(
        &mut self,
        block: &mut dyn Hosted,
        slice: u64,
        mut limiter: Limiter,
    ) -> Result<Summary> {
        let finish = loop {
            let allowed = limiter.next_inspection.saturating_sub(block.events()).clamp(1, slice);
            let is_ahead = !self.ranks.leads() && self.written - self.read >= MOST_LOGS_AHEAD;
            let is_idle = !is_ahead && !block.advance(allowed);
            self.close_slice(block)?;
            if let Some(violation) = block.violation() {
                break Some(Finish::Broke(violation.clone()));
            }
            let must_wait = is_ahead || (is_idle && self.rest(block));
            if self.judge.as_ref().is_some_and(Judge::has_seen_enough) {
                self.halt();
            }
            if self.is_halted {
                break None;
            }
            // After every slice, since one of a single event may have waited long for its letter.
            if let Some(limit) = limiter.inspect(block.events()) {
                break Some(Finish::Stopped(limit));
            }
            let mut letter =
                if must_wait { Some(self.ranks.wait()?) } else { self.ranks.receive()? };
            while let Some((from, contents)) = letter {
                self.open(from, contents, Some(&mut *block))?;
                letter = self.ranks.receive()?;
            }
        };
        let mut summary = block.summarise(finish);
        self.traffic.signals = self.detector.as_ref().map_or(0, |detector| detector.signals);
        summary.traffic.add(self.traffic);
        Ok(summary)
    }

    /// Sends the slice's log batch, then its batches: so every log batch that one waits for will come.
    fn close_slice(&mut self, block: &mut dyn Hosted) -> Result<()> {
        let logged = block.take_log();
        // Even an empty log batch passes on what its batches come after.
        if !(logged.log.is_empty() && logged.steps.is_empty() && self.after.is_empty()) {
            let logged = LogBatch { after: std::mem::take(&mut self.after), ..logged };
            self.written += 1;
            self.traffic.reports += 1;
            self.traffic.log_bytes += logged.log.len() as u64;
            if self.ranks.leads() {
                self.judge(0, logged)?;
            } else {
                self.ranks.send(0, &Letter::LogBatch(logged));
            }
        }
        for (rank, outbox) in block.outboxes().iter_mut().enumerate() {
            if !outbox.is_empty() {
                self.traffic.batches += 1;
                self.traffic.bytes += outbox.len() as u64;
                let messages = std::mem::take(outbox);
                let (written, rounds) = (self.written, self.rounds);
                self.wake(rank, &Letter::Batch { written, rounds, messages });
            }
        }
        Ok(())
    }

    /// Sends a `letter` that gives `rank` work, which the detector must count.
    fn wake(&mut self, rank: usize, letter: &Letter) {
        self.detector.iter_mut().for_each(Detector::batch_sent);
        self.ranks.send(rank, letter);
    }

    fn judge(&mut self, from: usize, logged: LogBatch) -> Result<()> {
        let judge = self.judge.as_mut().expect("logs go to rank 0");
        judge.take(from, logged, |rank, read| {
            if rank > 0 && read.is_multiple_of(LOGS_PER_RECEIPT) {
                self.ranks.send(rank, &Letter::Read(read));
            }
        })
    }

    /// This rank has nothing to do. Tells whether only a letter can change that.
    ///
    /// Once all ranks rest, the next round may be due, or an application may still call. So each
    /// begins a new detection, and rank 0 stays active in that until it has heard from all. That
    /// makes the detector a synchroniser: no round begins while a message of the last is in transit.
    fn rest(&mut self, block: &mut dyn Hosted) -> bool {
        if !self.rested[0] && self.detector.as_mut().is_none_or(Detector::rest) {
            if self.ranks.leads() {
                self.rested[0] = true;
            } else {
                self.ranks.send(0, &Letter::Rested);
            }
        }
        if self.rested.contains(&false) {
            return true;
        }
        self.rested.fill(false);
        if self.judge.as_mut().is_some_and(Judge::begin_round) {
            let rounds = self.rounds + 1;
            (1..self.ranks.count()).for_each(|rank| self.wake(rank, &Letter::Rounds(rounds)));
            self.catch_up(rounds, block);
            return false;
        }
        match self.judge.as_mut().and_then(Judge::call_at_rest) {
            None => self.halt(),
            Some((node, request)) => match self.blocks.rank_of(node) {
                0 => block.call(node, &request),
                rank => self.wake(rank, &Letter::Call(node, request)),
            },
        }
        false
    }

    /// Computes the next round, unless so many `rounds` are computed. Another rank's messages of a
    /// round may come before rank 0's word of it.
    fn catch_up(&mut self, rounds: u64, block: &mut dyn Hosted) {
        if self.rounds < rounds {
            self.rounds = rounds;
            block.compute_round();
        }
    }

    fn halt(&mut self) {
        if !std::mem::replace(&mut self.is_halted, true) {
            self.ranks.send_to_others(&Letter::Halt);
        }
    }

    /// Without a `block`, this rank has finished.
    fn open(&mut self, from: usize, letter: Letter, block: Option<&mut dyn Hosted>) -> Result<()> {
        match (letter, block.zip(self.detector.as_mut())) {
            (Letter::Batch { written, rounds, messages }, Some((block, detector))) => {
                self.after.push((from, written));
                detector.batch_received();
                self.catch_up(rounds, block);
                block.accept(&messages)?;
            }
            (Letter::Rounds(rounds), Some((block, detector))) => {
                detector.batch_received();
                self.catch_up(rounds, block);
            }
            (Letter::Call(node, request), Some((block, detector))) => {
                detector.batch_received();
                block.call(node, &request);
            }
            (Letter::Signal(port, message), Some((_, detector))) => detector.signal(port, message),
            (
                Letter::Batch { .. } | Letter::Call(..) | Letter::Rounds(_) | Letter::Signal(..),
                None,
            ) => {}
            (Letter::LogBatch(logged), _) => self.judge(from, logged)?,
            (Letter::Read(read), _) => self.read = read,
            (Letter::Rested, _) => self.rested[from] = true,
            (Letter::Halt, _) => self.is_halted = true,
            (Letter::Summary(summary), _) => {
                self.halt();
                self.summaries.push((from, summary));
            }
        }
        Ok(())
    }

    /// Ends this rank's share with its `own` summary. Rank 0 gets those of all ranks, in order, and
    /// the judge that has read all their log batches.
    pub fn gather(mut self, own: Summary) -> Result<Option<(Vec<Summary>, Judge<'a>)>> {
        if !self.ranks.leads() {
            self.ranks.send(0, &Letter::Summary(own));
            return Ok(None);
        }
        self.open(0, Letter::Summary(own), None)?;
        while self.summaries.len() < self.ranks.count() {
            let (from, letter) = self.ranks.wait()?;
            self.open(from, letter, None)?;
        }
        self.summaries.sort_unstable_by_key(|(rank, _)| *rank);
        let summaries = self.summaries.into_iter().map(|(_, summary)| summary).collect();
        Ok(self.judge.map(|judge| (summaries, judge)))
    }
}
