//! Answers questions about one file: from memory if it can, or else from one of its processes.

use crate::declaration::Declaration;
use crate::launch::Launch;
use crate::protocol::{Answer, Outcome, Question};
use crate::text::{Text, lasting};
use crate::worker::Worker;
use foldhash::HashMap;
use jeton_core::{Error, Kind, Result};
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};

const IMPURE: &str = "asked twice, it gave two answers; a handler may not use randomness, the \
                      clock, an address or anything that nodes share";

pub(crate) struct Oracle {
    pub launch: Launch,
    /// There are as many processes as threads have asked at once.
    idle: Mutex<Vec<Worker>>,
    memory: Mutex<Memory>,
    kinds: Mutex<Vec<&'static str>>,
    last_printer: Mutex<Option<Question>>,
}

#[derive(Default)]
struct Memory {
    known: HashMap<Question, Known>,
    bytes: usize,
    asked: usize,
}

/// An answer is trusted only once it has been given twice, or memory would hide an impure handler.
struct Known {
    answer: Arc<Answer>,
    is_confirmed: bool,
    /// It was asked ahead, so its first use stands for that asking.
    is_unused: bool,
}

pub(crate) fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it is held")
}

impl Oracle {
    /// A run with a clock in its state never repeats a step, so memory is emptied at this size.
    const MOST_BYTES: usize = 1 << 26;
    const ENTRY_BYTES: usize = 400;
    /// A check asks everything twice and a run need not, so the first few are doubled for it.
    const DOUBLED: usize = 256;
    /// Any more are data that happens to be text, and are counted together.
    const MOST_KINDS: usize = 64;

    pub fn start(launch: Launch) -> Result<(Self, Declaration)> {
        let (worker, declaration) = Worker::start(&launch)?;
        let oracle = Self {
            launch,
            idle: Mutex::new(vec![worker]),
            memory: Mutex::default(),
            kinds: Mutex::new(vec!["Message"]),
            last_printer: Mutex::default(),
        };
        oracle.print("", declaration.printed.as_deref().unwrap_or_default());
        Ok((oracle, declaration))
    }

    /// The answer to `question`. If that takes a round trip, the `guesses` go along.
    pub fn answer(
        &self,
        question: &Question,
        guesses: impl FnOnce() -> Vec<Question>,
    ) -> Arc<Answer> {
        if let Some(answer) = held(&self.memory).trusted(question) {
            return answer;
        }
        let mut guesses = guesses();
        guesses.retain(|guess| guess != question && !held(&self.memory).known.contains_key(guess));
        let answer = self.ask(&[question].into_iter().chain(&guesses).collect::<Vec<_>>());
        let mut memory = held(&self.memory);
        for guess in &guesses {
            if let Some(known) = memory.known.get_mut(guess) {
                known.is_unused = true;
            }
        }
        answer[0].clone()
    }

    /// The answers to `questions` in few round trips, up to the first refusal.
    pub fn answer_all(&self, questions: &[Question]) -> Vec<Arc<Answer>> {
        let trusted: Vec<_> = questions.iter().map(|q| held(&self.memory).trusted(q)).collect();
        let open = questions.iter().zip(&trusted).filter(|(_, answer)| answer.is_none());
        let mut fresh = self.ask(&open.map(|(q, _)| q).collect::<Vec<_>>()).into_iter();
        trusted.into_iter().map_while(|answer| answer.or_else(|| fresh.next())).collect()
    }

    fn ask(&self, questions: &[&Question]) -> Vec<Arc<Answer>> {
        let doubled = Self::DOUBLED.saturating_sub(held(&self.memory).asked).min(questions.len());
        let all = [questions, &questions[..doubled]].concat();
        let answers = self.ask_process(&all);
        let mut memory = held(&self.memory);
        memory.asked += questions.len();
        let mut kept: Vec<_> = all.iter().zip(answers).map(|(q, a)| memory.keep(q, a)).collect();
        for (index, again) in
            kept.split_off(questions.len().min(kept.len())).into_iter().enumerate()
        {
            kept[index] = again;
        }
        kept
    }

    fn ask_process(&self, questions: &[&Question]) -> Vec<Answer> {
        let mut answers = Vec::with_capacity(questions.len());
        if questions.is_empty() {
            return answers;
        }
        let idle = held(&self.idle).pop();
        match idle.map_or_else(|| Worker::start(&self.launch).map(|(worker, _)| worker), Ok) {
            Ok(mut worker) => {
                if worker.ask(questions, &mut answers) {
                    held(&self.idle).push(worker);
                }
            }
            Err(Error(cause)) => answers.push(Answer::refusal(cause)),
        }
        answers
    }

    /// Shows what the step for `question` printed, unless an engine is only repeating that step.
    pub fn show_printed(&self, question: &Question, node: jeton_core::Id, printed: &str) {
        if held(&self.last_printer).replace(question.clone()).as_ref() != Some(question) {
            self.print(&format!("[{node}] "), printed);
        }
    }

    fn print(&self, prefix: &str, printed: &str) {
        if self.launch.options.shows_prints {
            let lines: String = printed.lines().map(|line| format!("{prefix}{line}\n")).collect();
            // With standard error closed, there is nobody to tell.
            let _ = std::io::stderr().write_all(lines.as_bytes());
        }
    }

    /// What `message` is counted as.
    pub fn kind(&self, message: &Text) -> Kind {
        let mut kinds = held(&self.kinds);
        let index = message.first_word().and_then(|word| {
            kinds.iter().position(|kind| *kind == word).or_else(|| {
                let name = (kinds.len() < Self::MOST_KINDS).then(|| lasting(word).ok())??;
                kinds.push(name);
                Some(kinds.len() - 1)
            })
        });
        let index = index.unwrap_or(0);
        Kind { index: index as u32, name: kinds[index], part: "" }
    }
}

impl Memory {
    fn trusted(&mut self, question: &Question) -> Option<Arc<Answer>> {
        let known = self.known.get_mut(question)?;
        (known.is_confirmed || std::mem::take(&mut known.is_unused)).then(|| known.answer.clone())
    }

    /// Remembers `answer`, and gives it back unless it contradicts an earlier one.
    fn keep(&mut self, question: &Question, answer: Answer) -> Arc<Answer> {
        let is_refusal = matches!(answer.outcome, Outcome::Refused(_));
        if let Some(known) = self.known.get_mut(question) {
            match (&known.answer.outcome, &answer.outcome) {
                (Outcome::Refused(_), _) => {}
                (_, Outcome::Refused(_)) => known.answer = Arc::new(answer),
                // The text of a failure may hold an address.
                (Outcome::Failed(_), Outcome::Failed(_)) => {}
                (first, second) if first == second => {}
                _ => known.answer = Arc::new(Answer::refusal(IMPURE)),
            }
            known.is_confirmed = true;
            return known.answer.clone();
        }
        if self.bytes > Oracle::MOST_BYTES {
            // Unconfirmed answers go too; the checker compares its own two runs in any case.
            self.known.clear();
            self.bytes = 0;
        }
        self.bytes += Oracle::ENTRY_BYTES + answer.bytes;
        let answer = Arc::new(answer);
        let known = Known { answer: answer.clone(), is_confirmed: is_refusal, is_unused: false };
        self.known.insert(question.clone(), known);
        answer
    }
}
