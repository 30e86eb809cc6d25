//! One rank's loop: a slice of events, then its letters. It is the same for every algorithm.

use super::detector::Detector;
use super::judge::Chapter;
use super::{Hosted, Letter, Summary, Traffic};
use crate::Ranks;
use jeton_core::Result;
use jeton_core::report::Finish;
use jeton_sim::Warden;

/// Long enough that letters are few, and short enough that no neighbour waits long.
const EVENTS_PER_SLICE: u64 = 2048;
/// Keeps a letter far below MPI's limit of 2 GB.
const CHAPTERS_PER_LETTER: usize = 256;

/// What all ranks saw.
pub(super) struct Gathered {
    /// By rank.
    pub summaries: Vec<Summary>,
    /// In the order of their clocks.
    pub chapters: Vec<Chapter>,
}

pub(super) struct Exchange<'a> {
    ranks: &'a Ranks,
    /// A lone rank needs none.
    detector: Option<Detector<'a>>,
    clock: u64,
    traffic: Traffic,
    is_halted: bool,
    /// This rank's own and, at rank 0, those that have come.
    chapters: Vec<Chapter>,
    summaries: Vec<(usize, Summary)>,
}

impl<'a> Exchange<'a> {
    pub fn new(ranks: &'a Ranks) -> Result<Self> {
        Ok(Self {
            ranks,
            detector: (ranks.count() > 1).then(|| Detector::new(ranks)).transpose()?,
            clock: 0,
            traffic: Traffic::default(),
            is_halted: false,
            chapters: Vec::new(),
            summaries: Vec::new(),
        })
    }

    /// Runs `block` until the whole run is over, or some rank ends it early.
    pub fn run(&mut self, block: &mut dyn Hosted, mut warden: Warden) -> Result<Summary> {
        let finish = loop {
            let allowed = warden.next_inspection.saturating_sub(block.events());
            let has_more = block.advance(allowed.clamp(1, EVENTS_PER_SLICE));
            self.close_slice(block);
            if let Some(violation) = block.violation() {
                break Some(Finish::Broke(violation.clone()));
            }
            if !has_more {
                let Some(detector) = &mut self.detector else { break None };
                detector.rest();
            }
            if block.events() >= warden.next_inspection
                && let Some(limit) = warden.inspect(block.events())
            {
                break Some(Finish::Stopped(limit));
            }
            let mut letter = self.ranks.receive()?;
            if letter.is_none() && !has_more && !self.is_over() {
                letter = Some(self.ranks.wait()?);
            }
            while let Some((from, contents)) = letter {
                self.open(from, contents, Some(&mut *block))?;
                letter = self.ranks.receive()?;
            }
            if self.is_over() {
                break None;
            }
        };
        let mut summary = block.summarise(finish);
        self.traffic.signals = self.detector.as_ref().map_or(0, |detector| detector.signals);
        summary.traffic.add(self.traffic);
        Ok(summary)
    }

    fn is_over(&self) -> bool {
        self.is_halted || self.detector.as_ref().is_some_and(Detector::is_over)
    }

    fn close_slice(&mut self, block: &mut dyn Hosted) {
        self.clock += 1;
        if !block.log().is_empty() {
            // Copied, so that a chapter takes no more room than it needs.
            self.chapters.push(Chapter { clock: self.clock, log: block.log().clone() });
            block.log().clear();
        }
        for (rank, outbox) in block.outboxes().iter_mut().enumerate() {
            if !outbox.is_empty() {
                self.traffic.batches += 1;
                self.traffic.bytes += outbox.len() as u64;
                self.detector.iter_mut().for_each(Detector::batch_sent);
                let messages = std::mem::take(outbox);
                self.ranks.send(rank, &Letter::Batch { clock: self.clock, messages });
            }
        }
    }

    /// Without a `block`, this rank has finished.
    fn open(&mut self, from: usize, letter: Letter, block: Option<&mut dyn Hosted>) -> Result<()> {
        match (letter, block.zip(self.detector.as_mut())) {
            (Letter::Batch { clock, messages }, Some((block, detector))) => {
                self.clock = self.clock.max(clock);
                detector.batch_received();
                block.accept(&messages)?;
            }
            (Letter::Signal(port, message), Some((_, detector))) => detector.signal(port, message),
            (Letter::Batch { .. } | Letter::Signal(..), None) => {}
            (Letter::Halt, _) => self.is_halted = true,
            (Letter::Chapters(chapters), _) => self.chapters.extend(chapters),
            (Letter::Summary(summary), _) => self.take(from, summary),
        }
        Ok(())
    }

    fn take(&mut self, from: usize, summary: Summary) {
        if summary.finish.is_some() && !std::mem::replace(&mut self.is_halted, true) {
            self.ranks.send_to_others(&Letter::Halt);
        }
        self.summaries.push((from, summary));
    }

    /// Brings what every rank saw to rank 0, which alone gets it.
    pub fn gather(mut self, own: Summary) -> Result<Option<Gathered>> {
        if !self.ranks.leads() {
            let mut chapters = self.chapters.into_iter().peekable();
            while chapters.peek().is_some() {
                let some = chapters.by_ref().take(CHAPTERS_PER_LETTER).collect();
                self.ranks.send(0, &Letter::Chapters(some));
            }
            self.ranks.send(0, &Letter::Summary(own));
            return Ok(None);
        }
        self.take(0, own);
        while self.summaries.len() < self.ranks.count() {
            let (from, letter) = self.ranks.wait()?;
            self.open(from, letter, None)?;
        }
        self.summaries.sort_unstable_by_key(|(rank, _)| *rank);
        self.chapters.sort_by_key(|chapter| chapter.clock);
        let summaries = self.summaries.into_iter().map(|(_, summary)| summary).collect();
        Ok(Some(Gathered { summaries, chapters: self.chapters }))
    }
}
