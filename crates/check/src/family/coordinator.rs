//! Coordinating a family whose instances are checked in any order and on any machine: what is
//! handed out, what is saved and what it adds up to.

use super::Family;
use super::part::{Answer, End, Part, Sum};
use super::searcher::Searcher;
use crate::budget::in_parallel;
use crate::{CheckReport, JournalFile, Limits, Options};
use foldhash::quality::FixedState;
use jeton_core::schedule::InOrder;
use jeton_core::{Error, Result, refuse};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// What a [`Coordinator`] is asked to keep.
#[derive(Clone, Copy, Default)]
pub struct Keeping<'a> {
    /// The file that keeps finished instances.
    pub journal: Option<&'a Path>,
    /// Tells this version of the algorithm from others, whose lines in the journal do not count.
    pub build: &'a str,
    /// Whether the run that costs most is wanted, which takes a second search of its instance.
    pub dearest: bool,
    /// Gets the error of a failed write to the journal. The check goes on without the journal.
    pub unsaved: Option<&'a std::sync::OnceLock<Error>>,
}

#[derive(Serialize, Deserialize)]
struct Line<P> {
    family: u64,
    held: P,
}

/// Cuts a family into jobs, and merges their answers as [`Family::judge`] would.
pub struct Coordinator<'a> {
    family: &'a Family,
    options: &'a Options,
    keeping: Keeping<'a>,
    started: Instant,
    journal: Option<(JournalFile, u64)>,
    /// The ends of the ranges that the journal holds, by their starts.
    saved: BTreeMap<u64, u64>,
    /// How many instances that is.
    resumed: u64,
    /// The instances still to hand out, with the saved ones among them.
    unsent: Range<u64>,
    job_size: u64,
    /// Answers that wait for earlier ones.
    early: InOrder<(Part, Option<End>)>,
    sum: Sum,
    /// The instance at which the check ends, if it ends early.
    end: Option<(u64, End)>,
    /// What stopped the check as a whole.
    stopped: Option<String>,
}

impl Family {
    /// [`judge`](Self::judge) with a journal. Also tells how many instances came from that.
    pub fn judge_keeping(&self, options: &Options, keeping: Keeping) -> Result<(CheckReport, u64)> {
        let coordinator = Mutex::new(Coordinator::new(self, options, keeping)?);
        let locked = || coordinator.lock().expect("no thread panics while it coordinates");
        let searcher = Searcher::new(self, options, 1);
        let work = |_: &mut ()| {
            let next = || locked().next(searcher.lanes() as u64);
            while let Some(job) = next() {
                let answer = searcher.answer(job);
                let goes_on = locked().receive(Some(answer));
                if goes_on != Ok(true) {
                    searcher.dismissed.store(true, Relaxed);
                    return goes_on.map(drop);
                }
            }
            Ok(())
        };
        in_parallel(&mut vec![(); searcher.lanes()], work).into_iter().collect::<Result<()>>()?;
        coordinator.into_inner().expect("no thread panics while it coordinates").conclude()
    }

    /// Tells this check from any other that could give another result. It is the same in every
    /// process of one build.
    pub fn fingerprint(&self, options: &Options) -> u64 {
        let Options { reduction, safety_only, costs, prefix, .. } = options;
        let search = (options.scope(), reduction, safety_only, costs, prefix);
        let asked = format!("{:?}", self.varying);
        FixedState::default().hash_one((self.program.name(), &self.scenarios, search, asked))
    }
}

impl<'a> Coordinator<'a> {
    /// Begins, with all that the journal holds of this check.
    pub fn new(family: &'a Family, options: &'a Options, keeping: Keeping<'a>) -> Result<Self> {
        let mut coordinator = Self {
            family,
            options,
            keeping,
            started: Instant::now(),
            journal: None,
            saved: BTreeMap::new(),
            resumed: 0,
            unsent: 0..family.len(),
            job_size: 1,
            early: InOrder::new(0),
            sum: Sum::default(),
            end: None,
            stopped: None,
        };
        if let Some(path) = keeping.journal {
            let own = FixedState::default().hash_one((family.fingerprint(options), keeping.build));
            let journal = JournalFile::open(path, |Line::<Part> { family, held }| {
                if family == own && !held.indices.is_empty() {
                    coordinator.saved.insert(held.indices.start, held.indices.end);
                    coordinator.resumed += held.indices.end - held.indices.start;
                    coordinator.add(held, None);
                }
            })?;
            coordinator.journal = Some((journal, own));
        }
        Ok(coordinator)
    }

    /// At most so many instances are still to be handed out.
    pub fn left(&self) -> u64 {
        self.unsent.end.saturating_sub(self.unsent.start)
    }

    /// The instances for the next of so many `threads` that is free.
    pub fn next(&mut self, threads: u64) -> Option<Range<u64>> {
        while let Some(end) = self.saved.remove(&self.unsent.start) {
            self.unsent.start = end;
        }
        // Jobs shrink with what is left, so that all threads finish together.
        let size = self.job_size.min(self.left() / (8 * threads)).max(1);
        let start = self.unsent.start;
        let next_saved = self.saved.range(start..).next().map_or(u64::MAX, |(&start, _)| start);
        let end = (start + size).min(next_saved).min(self.unsent.end);
        self.unsent.start = start.max(end);
        (start < end).then_some(start..end)
    }

    /// Takes an `answer`, or `None` while there is none. False if no more are wanted.
    pub fn receive(&mut self, answer: Option<Answer>) -> Result<bool> {
        if let Some(Answer { held, end, seconds }) = answer {
            self.size_jobs(held.indices.end - held.indices.start, seconds);
            if let Some((journal, family)) = &mut self.journal
                && !held.indices.is_empty()
                && let Err(cause) = journal.append(&Line { family: *family, held: &held })
            {
                self.journal = None;
                self.keeping.unsaved.ok_or_else(|| cause.clone())?.get_or_init(|| cause);
            }
            self.add(held, end);
        }
        if self.end.is_some() || self.early.merged() == self.family.len() {
            return Ok(false);
        }
        self.stopped = self.options.cut_short(self.started);
        Ok(self.stopped.is_none())
    }

    fn add(&mut self, held: Part, end: Option<End>) {
        if end.is_some() {
            self.unsent.end = self.unsent.end.min(held.indices.end);
        }
        self.early.push(held.indices.clone(), (held, end));
        while self.end.is_none()
            && let Some((held, end)) = self.early.pop()
        {
            self.sum.merge(held.sum(&self.family.program));
            self.end = end.map(|end| (self.early.merged(), end));
        }
        self.options.progress.instances.store(self.early.merged(), Relaxed);
        self.options.progress.states.fetch_max(self.sum.tally.checked.states, Relaxed);
    }

    /// Instances take from microseconds to hours, so jobs are cut by time. They grow with the
    /// check's age, which keeps the answers few and the journal short.
    fn size_jobs(&mut self, instances: u64, seconds: f64) {
        let aim_seconds = (self.started.elapsed().as_secs_f64() / 200.0).clamp(0.02, 5.0);
        let growth = (aim_seconds / seconds).min(4.0);
        self.job_size = ((instances as f64 * growth) as u64).max(1);
    }

    /// The first instance known to break a property, even if earlier ones are undecided.
    fn violated(&self) -> Option<u64> {
        let merged = self.end.iter().map(|(index, end)| (*index, end));
        let early = self.early.waiting().filter(|_| self.end.is_none());
        let early = early.filter_map(|(held, end)| Some((held.indices.end, end.as_ref()?)));
        merged.chain(early).find(|(_, end)| matches!(end, End::Violated)).map(|(index, _)| index)
    }

    /// The verdict, and how many instances came from the journal.
    pub fn conclude(self) -> Result<(CheckReport, u64)> {
        let violated = self.violated();
        let Self { family, options, mut sum, .. } = self;
        // A run refers to its program, so no answer holds one. Its instance is searched again.
        let unhurried =
            Options { limits: Limits { seconds: None, ..options.limits }, ..options.clone() };
        let again = |index: u64| family.check(index..index + 1, &unhurried);
        match (violated, self.end) {
            (Some(index), _) => {
                let found = again(index)?;
                if found.last.is_none() {
                    refuse!(
                        "instance {index} broke a property once, and held when it was repeated"
                    );
                }
                sum.tally.merge(found);
            }
            (None, Some((_, End::Refused(cause)))) => return Err(Error(cause)),
            (None, Some((_, End::Stopped(limit, begun)))) => {
                sum.merge(begun.sum(&family.program));
                sum.tally.checked.stopped = self.stopped.or(Some(limit));
            }
            _ if self.early.merged() == family.len() => {
                if let Some((costs, index)) = sum.tally.checked.costs.as_mut().zip(sum.dearest)
                    && self.keeping.dearest
                {
                    costs.dearest = again(index)?.checked.costs.and_then(|costs| costs.dearest);
                }
            }
            _ if self.stopped.is_some() => sum.tally.checked.stopped = self.stopped,
            _ => refuse!("the journal is damaged: its instances overlap; name another"),
        }
        let seconds = self.started.elapsed().as_secs_f64();
        Ok((CheckReport::new(family, options, sum.tally, seconds)?, self.resumed))
    }
}
