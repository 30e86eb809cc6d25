//! The statistics that a job keeps of its runs.

use crate::statistics::Moments;
use jeton_core::property::Unjudged;
use jeton_core::report::{Count, Finish, Report, Run, for_each_bound};
use jeton_core::{Bound, Kind, Result, System, Verdict};
use serde::{Deserialize, Serialize};

/// Outcomes that name a node, and so have no mean.
const NAMES_OF_NODES: [&str; 2] = ["leader", "root"];

/// The result of one job. Its size does not grow with the number of runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub(crate) runs: u64,
    pub(crate) violated: Option<Failed>,
    pub(crate) inconclusive: Option<Failed>,
    pub(crate) unjudged: Vec<Unjudged>,
    pub(crate) messages: Option<Moments>,
    pub(crate) time: Option<Moments>,
    /// The first seed that sent the most messages.
    pub(crate) costliest: u64,
    pub(crate) kinds: Samples<String>,
    pub(crate) parts: Samples<String>,
    pub(crate) outcome: Samples<String>,
    /// The values of the bounds, by their place among all those of the program.
    pub(crate) bounds: Samples<usize>,
}

/// How many runs failed in one way, and the first of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failed {
    pub runs: u64,
    pub seed: u64,
    pub cause: String,
}

/// A few samples by name, in order of first appearance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Samples<K>(pub Vec<(K, Moments)>);

impl<K> Samples<K> {
    #[inline]
    fn merge<Q>(&mut self, key: &Q, moments: Moments)
    where
        Q: ToOwned<Owned = K> + PartialEq + ?Sized,
        K: std::borrow::Borrow<Q>,
    {
        match self.0.iter_mut().find(|(known, _)| known.borrow() == key) {
            Some((_, known)) => known.merge(&moments),
            None => self.0.push((key.to_owned(), moments)),
        }
    }
}

impl Samples<String> {
    /// Adds the messages of `run`, summed by the `name` of their kind.
    #[inline]
    fn count(&mut self, run: &Run, name: impl Fn(Kind) -> &'static str) {
        for (index, count) in run.counts.iter().enumerate() {
            let is_alike = |other: &&Count| name(other.kind) == name(count.kind);
            if !run.counts[..index].iter().any(|other| is_alike(&other)) {
                let later = run.counts[index + 1..].iter().filter(is_alike);
                let sent = count.sent + later.map(|other| other.sent).sum::<u64>();
                self.merge(name(count.kind), Moments::of(sent as f64, 1));
            }
        }
    }
}

impl Tally {
    /// Judges and measures `run`. One that broke a property or met a limit was cut short, so its
    /// cost is left out; one that only exceeds a bound is measured.
    pub(crate) fn add(&mut self, system: &System, run: &Run, seed: u64) -> Result<()> {
        self.runs += 1;
        let misses_one =
            run.unjudged.iter().any(|it| system.scenario.selection.requires(&it.property));
        self.note_unjudged(run.unjudged.iter().cloned());
        if is_sound(run) && self.measure(system, run, seed) && !misses_one {
            return Ok(());
        }
        let report = Report::new(system, run)?;
        let failed = match report.verdict {
            Verdict::Holds => return Ok(()),
            Verdict::Violated => &mut self.violated,
            Verdict::Inconclusive | Verdict::Unjudged => &mut self.inconclusive,
        };
        failed.get_or_insert_with(|| Failed { runs: 0, seed, cause: cause(&report) }).runs += 1;
        Ok(())
    }

    fn note_unjudged(&mut self, more: impl IntoIterator<Item = Unjudged>) {
        for one in more {
            let is_new = self.unjudged.iter().all(|known| known.property != one.property);
            self.unjudged.extend(is_new.then_some(one));
        }
    }

    /// Tells whether `run` meets its bounds.
    fn measure(&mut self, system: &System, run: &Run, seed: u64) -> bool {
        let program = &system.program;
        let messages = run.counts.iter().map(|count| count.sent).sum::<u64>();
        self.merge_messages(Moments::of(messages as f64, 1), seed);
        merge(&mut self.time, Moments::of(run.time, 1));
        self.kinds.count(run, |kind| kind.name);
        if run.counts.iter().any(|count| !count.kind.part.is_empty()) || !program.layers.is_empty()
        {
            self.parts.count(run, |kind| kind.charged_to(program.entry.name).part);
        }
        for (name, value) in &run.outcome {
            if let Some(value) = value.as_f64().filter(|_| !NAMES_OF_NODES.contains(&&**name)) {
                self.outcome.merge(name, Moments::of(value, 1));
            }
        }
        let mut are_met = true;
        for_each_bound(program, &system.scenario, run, |entry, bound, value, measured| {
            are_met &= bound.relation.admits(measured, value);
            let is_it =
                |(of, other): (&str, &Bound)| std::ptr::eq(other, bound) && of == entry.name;
            if let Some(place) = program.bounds().position(is_it).filter(|_| value.is_finite()) {
                self.bounds.merge(&place, Moments::of(value, 1));
            }
        });
        are_met
    }

    fn merge_messages(&mut self, messages: Moments, costliest: u64) {
        if self.messages.is_none_or(|ours| messages.max > ours.max) {
            self.costliest = costliest;
        }
        merge(&mut self.messages, messages);
    }

    /// Takes in the runs that come next.
    pub(crate) fn merge(&mut self, later: Tally) {
        self.runs += later.runs;
        self.note_unjudged(later.unjudged);
        let failures =
            [(&mut self.violated, later.violated), (&mut self.inconclusive, later.inconclusive)];
        for (ours, theirs) in failures {
            if let Some(theirs) = theirs {
                let runs = theirs.runs;
                ours.get_or_insert(Failed { runs: 0, ..theirs }).runs += runs;
            }
        }
        if let Some((messages, time)) = later.messages.zip(later.time) {
            self.merge_messages(messages, later.costliest);
            merge(&mut self.time, time);
        }
        for (ours, theirs) in [
            (&mut self.kinds, later.kinds),
            (&mut self.parts, later.parts),
            (&mut self.outcome, later.outcome),
        ] {
            theirs.0.into_iter().for_each(|(name, moments)| ours.merge(&name, moments));
        }
        later.bounds.0.into_iter().for_each(|(place, values)| self.bounds.merge(&place, values));
    }
}

fn merge(sample: &mut Option<Moments>, more: Moments) {
    match sample {
        Some(sample) => sample.merge(&more),
        None => *sample = Some(more),
    }
}

/// Whether `run` ended by itself with every liveness property met.
pub(crate) fn is_sound(run: &Run) -> bool {
    matches!(&run.finish, Finish::Completed(unpaid) if unpaid.is_empty())
}

/// Why the run of `report` does not hold.
fn cause(report: &Report) -> String {
    let mut broken = report.properties.iter().filter_map(|property| {
        property.detail.as_ref().map(|detail| format!("{}: {detail}", property.name))
    });
    broken.next().or_else(|| report.stopped.clone()).unwrap_or_default()
}
