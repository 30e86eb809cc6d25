//! The answers that a file has given, in the order given.

use crate::protocol::{Answer, Question};
use indexmap::IndexMap;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Cache {
    answers: IndexMap<Question, Cached, foldhash::fast::RandomState>,
    /// How many of the first have been handed to the audit.
    audited: usize,
    bytes: usize,
}

#[derive(Clone)]
pub(crate) struct Cached {
    pub answer: Arc<Answer>,
    /// How often an engine has been given it.
    pub uses: u32,
}

impl Cache {
    /// A run with a counter in its state never repeats a step, so the cache is emptied at this size.
    const MOST_BYTES: usize = 1 << 26;
    const ENTRY_BYTES: usize = 400;

    pub fn is_full(&self) -> bool {
        self.bytes > Self::MOST_BYTES
    }

    pub fn has(&self, question: &Question) -> bool {
        self.answers.contains_key(question)
    }

    pub fn get(&mut self, question: &Question) -> Option<Arc<Answer>> {
        self.answers.get_mut(question).map(Cached::used)
    }

    /// Keeps `answer`, unless another thread's came first, and gives the one that is kept.
    pub fn insert(&mut self, question: Question, answer: Arc<Answer>) -> &mut Cached {
        self.answers.entry(question).or_insert_with(|| {
            self.bytes += Self::ENTRY_BYTES + answer.bytes;
            Cached { answer, uses: 0 }
        })
    }

    /// The steps that are new since the last call. A full cache is emptied only here, so that no
    /// answer escapes the audit.
    pub fn take_unaudited(&mut self) -> Vec<(Question, Cached)> {
        let steps = self.steps_from(self.audited);
        self.audited = self.answers.len();
        if self.is_full() {
            *self = Self::default();
        }
        steps
    }

    /// The steps from the one numbered `first` on, except those that were refused.
    pub fn steps_from(&self, first: usize) -> Vec<(Question, Cached)> {
        let steps = self.answers[first..].iter().filter(|(_, kept)| !kept.answer.is_refusal());
        steps.map(|(question, kept)| (question.clone(), kept.clone())).collect()
    }
}

impl Cached {
    pub fn used(&mut self) -> Arc<Answer> {
        self.uses = self.uses.saturating_add(1);
        self.answer.clone()
    }
}
