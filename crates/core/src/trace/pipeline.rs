//! Batches of lines that a second thread writes or parses while this one makes the steps.

use crate::Result;
use std::collections::VecDeque;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

/// Some lines of a trace. A batch is used again and again, so that it keeps its buffers.
pub(super) trait Batch: Default + Send + 'static {
    /// The text that is worth handing over, and still fits a core's cache.
    const BYTES: usize = 1 << 16;

    /// Does the part that needs no earlier line.
    fn work(&mut self);
}

/// Gives its batches back in order, each after its work. A short trace starts no thread.
#[derive(Default)]
pub(super) struct Pipeline<B> {
    pub filling: B,
    sent: VecDeque<Job<B>>,
    helper: Option<Sender<Job<B>>>,
}

/// A batch, and whether its work is done. Whichever thread comes first does it, so a helper that is
/// slow, or could not be started, holds nothing up.
type Job<B> = Arc<Mutex<(B, bool)>>;

fn completed<B: Batch, T>(job: &Job<B>, then: impl FnOnce(&mut B) -> T) -> T {
    let (batch, is_done) = &mut *job.lock().expect("writing a value of the algorithm panicked");
    if !std::mem::replace(is_done, true) {
        batch.work();
    }
    then(batch)
}

impl<B: Batch> Pipeline<B> {
    const MOST_SENT: usize = 4;
    /// As much as the first thread has, since values may nest deeply.
    const STACK_BYTES: usize = 8 << 20;

    /// Sends off the batch that is filling. If too many are away, `empty` gets the oldest.
    pub fn send(&mut self, empty: impl FnOnce(&mut B) -> Result<()>) -> Result<()> {
        let job = Arc::new(Mutex::new((std::mem::take(&mut self.filling), false)));
        let helper = self.helper.get_or_insert_with(|| {
            let (sender, jobs) = channel();
            let help = || jobs.into_iter().for_each(|job| completed(&job, |_| ()));
            _ = std::thread::Builder::new().stack_size(Self::STACK_BYTES).spawn(help);
            sender
        });
        // If the helper is still at the oldest, this thread has time for the newest.
        match self.sent.len() == Self::MOST_SENT && self.sent[0].try_lock().is_err() {
            true => completed(&job, |_| ()),
            false => _ = helper.send(job.clone()),
        }
        self.sent.push_back(job);
        if self.sent.len() > Self::MOST_SENT {
            self.filling =
                completed(&self.sent.pop_front().expect("some are away"), std::mem::take);
            empty(&mut self.filling)?;
        }
        Ok(())
    }

    /// Lets `empty` have every batch.
    pub fn finish(&mut self, mut empty: impl FnMut(&mut B) -> Result<()>) -> Result<()> {
        self.filling.work();
        self.sent.drain(..).try_for_each(|job| completed(&job, &mut empty))?;
        empty(&mut self.filling)
    }
}
