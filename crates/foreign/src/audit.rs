//! Tests that a file's handlers are pure functions, without looking for where state might hide.
//!
//! The answer of a handler that keeps anything outside its node's state depends on which steps its
//! process has taken before. So a second process is asked every step again, after other histories,
//! and any difference is a refusal:
//!
//! 1. In reverse order, from a fresh start. Of any two steps, each has now come before the other.
//! 2. Once more, after all the others and after itself, if an engine used the answer twice.
//! 3. Alone, from a fresh start, for one step of each shape. This finds a flag that many steps set,
//!    and that is therefore set both before and after the step that reads it.
//! 4. Along the [`Histories`] that each node could have, each from a fresh start. This finds state
//!    that shows only after several steps in one particular order.
//!
//! This is a test, not a proof: hidden state that changes no answer in these histories passes.

use crate::histories::{Histories, Step};
use crate::launch::{Launch, Role};
use crate::process::Process;
use crate::protocol::{Answer, Declaration, Effect, Event, Outcome, Question};
use jeton_core::{Error, Json, Result, refuse};
use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) struct Auditor {
    launch: Arc<Launch>,
    process: Option<Process>,
    /// Whether the process has been asked anything.
    is_used: bool,
    audits: u64,
    shapes: HashSet<Shape>,
    /// The first step of each of those shapes.
    samples: Vec<Step>,
    /// A file that has failed one audit fails all later ones.
    failure: Option<Error>,
}

/// Steps of one shape have probably taken the same path through their handler.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    event: Discriminant<Event>,
    word: Option<String>,
    changes_state: bool,
    effects: Vec<Discriminant<Effect>>,
}

impl Auditor {
    /// Each sample costs a reset, or else a whole new process.
    const MOST_SAMPLES: usize = 32;
    const MOST_SAMPLES_WITHOUT_RESETS: usize = 4;
    /// So does each history. These are all the orders of four, five and three steps.
    const HISTORIES: usize = 24;
    const HISTORIES_IF_IT_REMEMBERS: usize = 120;
    const HISTORIES_WITHOUT_RESETS: usize = 6;
    /// A hidden counter may change an answer only when it is high. So the first audit goes round
    /// its steps until it has asked this many, or has spent that long.
    const REPEATS: usize = 1 << 11;
    const REPEAT_TIME: Duration = Duration::from_millis(200);

    pub fn new(launch: Arc<Launch>) -> Self {
        let (shapes, samples) = Default::default();
        Self { launch, process: None, is_used: false, audits: 0, shapes, samples, failure: None }
    }

    /// Its process, which is started if there is none.
    pub fn process(&mut self) -> Result<&mut Process> {
        match &mut self.process {
            Some(process) => Ok(process),
            none => Ok(none.insert(Process::spawn(&self.launch, Role::Auditor)?)),
        }
    }

    /// Asks `steps` again, which are in the order first asked.
    pub fn audit(&mut self, steps: &[Step]) -> Result<()> {
        if self.failure.is_none() && !steps.is_empty() {
            self.failure = self.ask_in_other_orders(steps).err();
        }
        self.failure.clone().map_or(Ok(()), |failure| {
            self.process = None;
            Err(failure)
        })
    }

    fn ask_in_other_orders(&mut self, steps: &[Step]) -> Result<()> {
        self.audits += 1;
        let Declaration { resets, remembers, .. } = self.process()?.declaration()?;
        // A sweep has an audit for each job, and cannot wait for so many new processes.
        if resets || self.audits.is_power_of_two() {
            self.start_afresh(resets)?;
        }
        self.compare(steps.iter().rev())?;

        // The samples of earlier audits stand for the old steps, which have not met the new ones.
        let samples = self.samples.clone();
        self.compare(steps.iter().filter(|(_, first)| first.uses > 1).chain(&samples))?;
        let (started, rounds) = (Instant::now(), Self::REPEATS / steps.len());
        for _ in 0..if self.audits == 1 { rounds } else { 0 } {
            self.compare(steps.iter())?;
            if started.elapsed() > Self::REPEAT_TIME {
                break;
            }
        }

        let most = if resets { Self::MOST_SAMPLES } else { Self::MOST_SAMPLES_WITHOUT_RESETS };
        // The later a step, the more history it had.
        for step in steps.iter().rev().filter(|(question, _)| question.event != Event::New) {
            if self.samples.len() < most && self.shapes.insert(Shape::of(step)) {
                self.samples.push(step.clone());
                self.start_afresh(resets)?;
                self.compare([step].into_iter())?;
            }
        }

        if self.audits == 1 || resets && self.audits.is_power_of_two() {
            let most = match (resets, remembers) {
                (true, true) => Self::HISTORIES_IF_IT_REMEMBERS,
                (true, false) => Self::HISTORIES,
                (false, _) => Self::HISTORIES_WITHOUT_RESETS,
            };
            let repeating = remembers.then(|| Histories::new(steps, most, true));
            for history in Histories::new(steps, most, false).chain(repeating.into_iter().flatten())
            {
                self.start_afresh(resets)?;
                self.compare(history.into_iter())?;
            }
        }
        Ok(())
    }

    fn start_afresh(&mut self, resets: bool) -> Result<()> {
        if resets {
            return self.process()?.reset();
        }
        if std::mem::take(&mut self.is_used) {
            self.process = None;
        }
        Ok(())
    }

    fn compare<'a>(&mut self, steps: impl Iterator<Item = &'a Step> + Clone) -> Result<()> {
        self.is_used = true;
        let (process, mut unposted) = (self.process()?, steps.clone());
        for (question, first) in steps {
            while process.has_room()
                && let Some((next, _)) = unposted.next()
            {
                process.post(next.clone());
            }
            agree(question, &first.answer, &process.next().1)?;
        }
        Ok(())
    }
}

impl Shape {
    fn of((question, first): &Step) -> Self {
        let word = match &question.event {
            Event::Receive(_, text) | Event::Request(text) => text.first_word(),
            Event::Timer(name) | Event::Property(name) => Some(*name),
            _ => None,
        };
        let (changes_state, mut effects) = match &first.answer.outcome {
            Outcome::Done(state, effects) => {
                (question.state.as_ref() != Some(state), effects.iter().map(discriminant).collect())
            }
            _ => (false, Vec::new()),
        };
        effects.dedup();
        let (event, word) = (discriminant(&question.event), word.map(str::to_owned));
        Self { event, word, changes_state, effects }
    }
}

fn agree(question: &Question, first: &Answer, second: &Answer) -> Result<()> {
    let is_assumed_alike = first.is_assumed == second.is_assumed;
    let is_step = !matches!(question.event, Event::Property(_) | Event::Requests);
    match (&first.outcome, &second.outcome) {
        // The text of a failure may hold an address.
        (Outcome::Failed(_), Outcome::Failed(_)) if is_assumed_alike => Ok(()),
        (first, second) if first == second && is_assumed_alike => Ok(()),
        (_, Outcome::Refused(cause)) => refuse!("when {} again, {cause}", describe(question)),
        (first, second) if !is_step => refuse!(
            "{} gives two answers for one state, so it is not a pure function\n  \
             at first: {}\n  in another process, after other states: {}\n\
             It may read only its arguments. Look for a cache, a global or an iterator that \
             remembers earlier states.",
            question.event,
            shortened(first.to_string()),
            shortened(second.to_string()),
        ),
        (first, second) => refuse!(
            "when {}, it gives two answers, so the handler is not a pure function\n  \
             at first: {}\n  in another process, after other steps: {}\n\
             A handler may read only its node's state, its arguments and its context. Look for a \
             cache, a global, an iterator or a library that remembers earlier steps, and for a loop \
             over a set whose order depends on addresses.",
            describe(question),
            shortened(first.to_string()),
            shortened(second.to_string()),
        ),
    }
}

fn describe(Question { place, state, event, .. }: &Question) -> String {
    let place: Json = serde_json::from_str(place.as_str()).expect("Jeton wrote it");
    let id = &place["id"];
    match state {
        _ if id.is_null() => format!("{event} is asked for"),
        None => format!("{id} is built"),
        Some(state) => {
            let (event, state) = (shortened(event.to_string()), shortened(format!("{state:?}")));
            format!("{id} handles {event} in the state {state}")
        }
    }
}

fn shortened(text: String) -> String {
    const MOST_CHARACTERS: usize = 300;
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
