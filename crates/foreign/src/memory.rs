//! The answers that a file has given, which also shows whether it is a pure function.

use crate::protocol::{Answer, Outcome, Question};
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

const IMPURE: &str = "asked twice, it gave two answers; a handler may not use randomness, the \
                      clock, an address or anything that nodes share";

#[derive(Default)]
pub(crate) struct Memory {
    known: HashMap<Question, Known>,
    bytes: usize,
}

/// An answer is trusted only once it has been given twice, or memory would hide an impure handler.
struct Known {
    answer: Arc<Answer>,
    is_confirmed: bool,
    /// It was asked ahead, so its first use stands for that asking.
    is_unused: bool,
}

impl Memory {
    /// A run with a clock in its state never repeats a step, so memory is emptied at this size.
    const MOST_BYTES: usize = 1 << 26;
    const ENTRY_BYTES: usize = 400;

    /// Whether [`recall`](Self::recall) has an answer.
    pub fn has(&self, question: &Question) -> bool {
        self.known.get(question).is_some_and(|known| known.is_confirmed || known.is_unused)
    }

    pub fn recall(&mut self, question: &Question) -> Option<Arc<Answer>> {
        let known = self.known.get_mut(question)?;
        (known.is_confirmed || std::mem::take(&mut known.is_unused)).then(|| known.answer.clone())
    }

    /// Remembers `answer`, and gives it back unless it contradicts an earlier one.
    pub fn keep(
        &mut self,
        question: Question,
        answer: Arc<Answer>,
        is_unused: bool,
    ) -> Arc<Answer> {
        if self.bytes > Self::MOST_BYTES && !self.known.contains_key(&question) {
            // Unconfirmed answers go too; the checker compares its own two runs in any case.
            self.known.clear();
            self.bytes = 0;
        }
        let known = match self.known.entry(question) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                self.bytes += Self::ENTRY_BYTES + answer.bytes;
                let is_confirmed = answer.is_refusal();
                return room.insert(Known { answer, is_confirmed, is_unused }).answer.clone();
            }
        };
        match (&known.answer.outcome, &answer.outcome) {
            (Outcome::Refused(_), _) => {}
            (_, Outcome::Refused(_)) => known.answer = answer,
            // The text of a failure may hold an address.
            (Outcome::Failed(_), Outcome::Failed(_)) => {}
            (first, second) if first == second => {}
            _ => known.answer = Arc::new(Answer::refusal(IMPURE)),
        }
        known.is_confirmed = true;
        known.answer.clone()
    }
}
