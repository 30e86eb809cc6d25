//! Answers questions about one file: from memory if it can, or else from one of its processes.

use crate::declaration::Declaration;
use crate::launch::Launch;
use crate::memory::Memory;
use crate::protocol::{Answer, Event, Question};
use crate::text::{Text, lasting};
use crate::worker::Worker;
use jeton_core::{Error, Kind, Result, refuse};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::Instant;

/// Gives likely questions, one at a time.
pub(crate) type Guess<'a> = &'a mut dyn FnMut() -> Option<Question>;

pub(crate) struct Oracle {
    pub launch: Launch,
    /// There are as many processes as threads have asked at once. Each is at work on the guesses
    /// of the thread that used it last.
    idle: Mutex<Vec<(ThreadId, Box<Worker>)>>,
    memory: Mutex<Memory>,
    /// How many steps of handlers, and how many new nodes, have been asked about twice.
    doubled: [AtomicUsize; 2],
    kinds: Mutex<Vec<&'static str>>,
    last_printer: Mutex<Option<Question>>,
}

pub(crate) fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics while it is held")
}

impl Oracle {
    /// A check asks everything twice and a run need not, so the first few are doubled for it.
    const DOUBLED: usize = 256;
    /// Any more are data that happens to be text, and are counted together.
    const MOST_KINDS: usize = 64;

    pub fn start(launch: Launch) -> Result<(Self, Declaration)> {
        let (worker, declaration) = Worker::start(&launch)?;
        let oracle = Self {
            launch,
            idle: Mutex::new(vec![(thread::current().id(), Box::new(worker))]),
            doubled: Default::default(),
            memory: Mutex::default(),
            kinds: Mutex::new(vec!["Message"]),
            last_printer: Mutex::default(),
        };
        oracle.print("", declaration.printed.as_deref().unwrap_or_default());
        Ok((oracle, declaration))
    }

    /// The answer to `question`. If that takes the process, it is kept busy with guesses too.
    pub fn answer(&self, question: &Question, guess: Guess) -> Arc<Answer> {
        loop {
            if let Some(answer) = held(&self.memory).recall(question) {
                return answer;
            }
            match self.ask(question, guess) {
                Ok(Some(answer)) => return answer,
                Ok(None) => {}
                Err(Error(cause)) => return Arc::new(Answer::refusal(cause)),
            }
        }
    }

    /// Gives none if a refusal came first. That ends the process, and is remembered.
    fn ask(&self, question: &Question, guess: Guess) -> Result<Option<Arc<Answer>>> {
        let thread = thread::current().id();
        let mut worker = self.borrow_worker(thread)?;
        if !worker.awaits(question) {
            self.post(&mut worker, question.clone());
        }
        loop {
            if self.launch.options.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                refuse!("its time has run out");
            }
            while worker.has_room()
                && let Some(guess) = guess()
            {
                if guess != *question && !held(&self.memory).has(&guess) {
                    self.post(&mut worker, guess);
                }
            }
            let (asked, answer) = worker.next();
            let is_refusal = answer.is_refusal();
            let is_wanted = (is_refusal || !asked.is_rehearsal) && asked.question == *question;
            let is_unused = !asked.is_rehearsal && !is_wanted;
            let answer = held(&self.memory).keep(asked.question, answer, is_unused);
            if is_refusal {
                return Ok(is_wanted.then_some(answer));
            } else if is_wanted {
                held(&self.idle).push((thread, worker));
                return Ok(Some(answer));
            }
        }
    }

    fn borrow_worker(&self, thread: ThreadId) -> Result<Box<Worker>> {
        let mut idle = held(&self.idle);
        if !idle.is_empty() {
            let own = idle.iter().position(|(last, _)| *last == thread);
            return Ok(idle.swap_remove(own.unwrap_or(0)).1);
        }
        drop(idle);
        Ok(Box::new(Worker::start(&self.launch)?.0))
    }

    fn post(&self, worker: &mut Worker, question: Question) {
        let doubled = &self.doubled[usize::from(question.event == Event::New)];
        if doubled.load(Relaxed) < Self::DOUBLED {
            doubled.fetch_add(1, Relaxed);
            worker.post(question.clone(), true);
        }
        worker.post(question, false);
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
            let _ = std::io::stderr().write_all(jeton_core::text::printable(&lines).as_bytes());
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
