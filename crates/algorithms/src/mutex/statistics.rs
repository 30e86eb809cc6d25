//! What a run measures. Its size does not grow with the number of requests.

use crate::application::ratio;
use jeton_core::{Outcome, Place};

#[derive(Clone, Copy, Debug, Default)]
struct Durations {
    count: u64,
    sum: f64,
    longest: f64,
}

impl Durations {
    #[inline]
    fn add(&mut self, duration: f64) {
        self.count += 1;
        self.sum += duration;
        self.longest = self.longest.max(duration);
    }

    fn report(&self, name: &str, outcome: &mut Outcome) {
        if self.count > 0 {
            outcome.insert(format!("{name}_mean"), ratio(self.sum, self.count as f64));
            outcome.insert(format!("{name}_max"), ratio(self.longest, 1.0));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Statistics {
    pub messages: u64,
    pub releases: u64,
    requests: u64,
    /// Whether time has passed. It never does in the replay of a counterexample.
    timed: bool,
    /// When each node last asked. Empty until one does, so that the problem is cheap to copy.
    asked_at: Vec<f64>,
    waits: Durations,
    /// When the section was left, if someone was waiting for it then and nobody has entered since.
    vacated_at: Option<f64>,
    hand_offs: Durations,
    /// For a listed order, how many messages came before each request.
    sent_before: Option<Vec<u64>>,
}

impl Statistics {
    pub fn new(itemised: bool) -> Self {
        Self { sent_before: itemised.then(Vec::new), ..Self::default() }
    }

    #[inline]
    pub fn asked(&mut self, place: &Place, time: f64) {
        self.requests += 1;
        self.asked_at.resize(place.scenario().nodes(), 0.0);
        self.asked_at[place.position()] = time;
        if let Some(sent_before) = &mut self.sent_before {
            sent_before.push(self.messages);
        }
    }

    #[inline]
    pub fn entered(&mut self, place: &Place, time: f64) {
        self.timed |= time > 0.0;
        self.waits.add(time - self.asked_at.get(place.position()).unwrap_or(&time));
        if let Some(vacated_at) = self.vacated_at.take() {
            self.hand_offs.add(time - vacated_at);
        }
    }

    #[inline]
    pub fn left(&mut self, time: f64) {
        self.releases += 1;
        self.vacated_at = (self.requests > self.waits.count).then_some(time);
    }

    pub fn outcome(&self) -> Outcome {
        let entries = self.waits.count;
        let mut outcome = Outcome::from_iter([("entries".to_owned(), entries.into())]);
        if entries > 0 {
            let per_entry = ratio(self.messages as f64, entries as f64);
            outcome.insert("messages_per_entry".to_owned(), per_entry);
        }
        if let Some(sent_before) = &self.sent_before {
            let sent_after = sent_before.iter().skip(1).chain([&self.messages]);
            let costs = sent_before.iter().zip(sent_after).map(|(before, after)| after - before);
            outcome.insert("messages_by_entry".to_owned(), costs.collect());
        }
        if self.timed {
            self.waits.report("waiting_time", &mut outcome);
            self.hand_offs.report("hand_off_delay", &mut outcome);
        }
        outcome
    }
}
