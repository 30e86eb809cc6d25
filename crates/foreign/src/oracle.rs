//! Answers questions about one file: from the cache if it can, or else from one of its processes.

use crate::audit::Auditor;
use crate::cache::Cache;
use crate::launch::{Launch, Role};
use crate::pool::{Pool, lock};
use crate::process::Process;
use crate::protocol::{Answer, Declaration, Event, Question};
use crate::text::{Text, intern};
use jeton_core::{Error, Kind, Result};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Instant;

/// Gives questions that are likely to be asked soon, one at a time.
pub(crate) type Guess<'a> = &'a mut dyn FnMut() -> Option<Question>;

pub(crate) struct Oracle {
    pub launch: Arc<Launch>,
    pool: Pool,
    cache: Mutex<Cache>,
    auditor: Arc<Mutex<Auditor>>,
    /// The audit of the last full cache, which goes on beside the engine.
    background_audit: Mutex<Option<JoinHandle<()>>>,
    /// How often an engine has had to wait for a handler.
    misses: AtomicUsize,
    kinds: Mutex<Vec<&'static str>>,
    last_printer: Mutex<Option<Question>>,
}

impl Oracle {
    /// After so many misses there is an early audit of the first steps, since hidden state can make
    /// a search endless. A shorter job would spend most of its time waiting for that.
    const EARLY_AUDIT: usize = 1 << 16;
    const EARLY_STEPS: usize = 1 << 11;
    /// Any more kinds of message are data that happens to be text, and are counted together.
    const MOST_KINDS: usize = 64;

    pub fn start(launch: Arc<Launch>) -> Result<(Self, Declaration)> {
        let (started, mut process) = (Instant::now(), Process::spawn(&launch, Role::Worker)?);
        // Both load at once, since starting a process takes most of a small run's time.
        let mut auditor = Auditor::new(launch.clone());
        auditor.process()?;
        let declaration = process.declaration()?;
        let oracle = Self {
            pool: Pool::new(process, started.elapsed()),
            cache: Mutex::default(),
            auditor: Arc::new(Mutex::new(auditor)),
            background_audit: Mutex::default(),
            misses: AtomicUsize::new(0),
            kinds: Mutex::new(vec!["Message"]),
            last_printer: Mutex::default(),
            launch,
        };
        oracle.print("", declaration.printed.as_deref().unwrap_or_default());
        Ok((oracle, declaration))
    }

    /// Verifies every answer given so far. If another thread is doing so, this waits for it.
    pub fn verify(&self) -> Result<()> {
        self.audit(false).map_err(|cause| Error(format!("{}: {cause}", self.launch.path)))
    }

    /// Audits the answers that are new, once all earlier ones have passed. If that is done
    /// `in_background`, the next audit reports its failure.
    fn audit(&self, in_background: bool) -> Result<()> {
        let mut background = lock(&self.background_audit);
        if let Some(earlier) = background.take() {
            earlier.join().expect("an audit does not panic");
        }
        let steps = lock(&self.cache).take_unaudited();
        lock(&self.auditor).audit(if in_background { &[] } else { &steps })?;
        if in_background {
            let auditor = self.auditor.clone();
            let audit = thread::Builder::new().spawn(move || _ = lock(&auditor).audit(&steps));
            *background = Some(audit.expect("the system starts a thread"));
        }
        Ok(())
    }

    /// The answer to `question`. If that takes a process, it is kept busy with guesses too.
    pub fn answer(&self, question: &Question, guess: Guess) -> Arc<Answer> {
        loop {
            if let Some(answer) = lock(&self.cache).get(question) {
                return answer;
            }
            match self.audit_if_due(question).and_then(|()| self.ask(question, guess)) {
                Ok(Some(answer)) => return answer,
                Ok(None) => {}
                Err(Error(cause)) => return Arc::new(Answer::refusal(cause)),
            }
        }
    }

    fn audit_if_due(&self, question: &Question) -> Result<()> {
        let is_full = lock(&self.cache).is_full();
        let misses = (question.event != Event::New).then(|| self.misses.fetch_add(1, Relaxed));
        let audited = match misses {
            _ if is_full => self.audit(true),
            Some(Self::EARLY_AUDIT) => {
                // These steps stay unaudited, so that they are compared with the later ones too.
                let mut steps = lock(&self.cache).steps_from(0);
                steps.truncate(Self::EARLY_STEPS);
                lock(&self.auditor).audit(&steps)
            }
            _ => Ok(()),
        };
        audited.map_err(|cause| Error(format!("an earlier step turns out to be at fault: {cause}")))
    }

    /// Gives none if a guess was refused first, which ends the process.
    fn ask(&self, question: &Question, guess: Guess) -> Result<Option<Arc<Answer>>> {
        self.launch.keep_deadline()?;
        self.pool.lend(&self.launch, |mut process| {
            if !process.awaits(question) {
                process.post(question.clone());
            }
            loop {
                while process.has_room()
                    && let Some(guess) = guess()
                {
                    if guess != *question && !lock(&self.cache).has(&guess) {
                        process.post(guess);
                    }
                }
                let (asked, answer) = process.next();
                let (is_wanted, is_refusal) = (asked == *question, answer.is_refusal());
                let wanted = {
                    let mut cache = lock(&self.cache);
                    let kept = cache.insert(asked, answer);
                    is_wanted.then(|| kept.used())
                };
                if is_refusal || is_wanted {
                    return (wanted, (!is_refusal).then_some(process));
                }
            }
        })
    }

    /// Shows what the step for `question` printed, unless an engine is only repeating that step.
    pub fn show_printed(&self, question: &Question, node: jeton_core::Id, printed: &str) {
        if lock(&self.last_printer).replace(question.clone()).as_ref() != Some(question) {
            self.print(&format!("[{node}] "), printed);
        }
    }

    /// Shows `printed`, with `prefix` before each line.
    pub fn print(&self, prefix: &str, printed: &str) {
        if self.launch.options.shows_prints {
            let lines: String = printed.lines().map(|line| format!("{prefix}{line}\n")).collect();
            // With standard error closed, there is nobody to tell.
            let _ = std::io::stderr().write_all(jeton_core::text::printable(&lines).as_bytes());
        }
    }

    /// What `message` is counted as.
    pub fn kind(&self, message: &Text) -> Kind {
        let mut kinds = lock(&self.kinds);
        let index = message.first_word().and_then(|word| {
            kinds.iter().position(|kind| *kind == word).or_else(|| {
                let name = (kinds.len() < Self::MOST_KINDS).then(|| intern(word).ok())??;
                kinds.push(name);
                Some(kinds.len() - 1)
            })
        });
        let index = index.unwrap_or(0);
        Kind { index: index as u32, name: kinds[index], part: "" }
    }
}
