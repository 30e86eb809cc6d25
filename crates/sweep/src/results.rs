//! What a sweep found.

use crate::plan::Cell;
use crate::statistics::Moments;
use crate::tally::{Failed, Samples};
use crate::theory::claims;
use crate::{Claim, Fit, Plan, Summary, Tally};
use indexmap::{IndexMap, IndexSet};
use jeton_core::{Error, Result, Verdict};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// The rows of a sweep.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Results {
    /// The command that makes it.
    pub command: String,
    /// The worst verdict of any run.
    pub verdict: Verdict,
    /// One for each algorithm, varied value and network, in that order.
    pub rows: Vec<Row>,
    /// How messages and time grow along each series of sizes.
    pub growth: Vec<Growth>,
    /// What the user should know about the networks, a line each.
    pub notes: Vec<String>,
}

/// The runs of one algorithm on one network with one set of options.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    /// The algorithm's name.
    pub algorithm: &'static str,
    /// Its layers, innermost first.
    pub layers: Vec<&'static str>,
    /// The network's name.
    pub network: String,
    /// Its family, if it was drawn from one.
    pub family: Option<&'static str>,
    /// n.
    pub nodes: usize,
    /// m, as the algorithm uses the network.
    pub links: u64,
    /// The value of each varied option.
    pub varied: BTreeMap<String, String>,
    /// How many runs were made.
    pub runs: u64,
    /// The worst verdict of any.
    pub verdict: Verdict,
    /// All messages; `None` if every run broke a property or met a limit.
    pub messages: Option<Summary>,
    /// The instant of the last delivery, in largest delays.
    pub time: Option<Summary>,
    /// Messages by kind.
    pub messages_by_kind: BTreeMap<String, Summary>,
    /// Messages by stage and layer, if there are any.
    pub messages_by_part: BTreeMap<String, Summary>,
    /// The numbers that the problem reports.
    pub outcome: BTreeMap<String, Summary>,
    /// The formulas that apply.
    pub bounds: Vec<Claim>,
    /// The command that repeats the run with the most messages.
    pub costliest: Option<String>,
    /// The runs that broke a property.
    pub violated: Option<Failure>,
    /// The runs that met a limit.
    pub inconclusive: Option<Failure>,
    /// The properties that some run left unjudged.
    pub unjudged: Vec<jeton_core::property::Unjudged>,
}

/// The runs of a row that failed in one way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// How many.
    pub runs: u64,
    /// What went wrong in the first.
    pub cause: String,
    /// The command that repeats it.
    pub command: String,
}

/// How one measure grows with the number of nodes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Growth {
    /// The algorithm's name.
    pub algorithm: &'static str,
    /// That name, with whatever else tells its rows from others.
    pub series: String,
    /// The measure.
    pub measure: String,
    /// The rate that fits its means best.
    #[serde(flatten)]
    pub fit: Fit,
}

impl Row {
    pub(crate) fn new(cell: &Cell, tally: &Tally) -> Self {
        let failure = |Failed { runs, seed, cause }: &Failed| Failure {
            runs: *runs,
            cause: cause.clone(),
            command: cell.command(*seed),
        };
        let summaries = |samples: &Samples<String>, runs: u64| {
            let summary = |mut moments: Moments| {
                if moments.count < runs {
                    moments.merge(&Moments::of(0.0, runs - moments.count));
                }
                moments.summary()
            };
            samples.0.iter().map(|(name, moments)| (name.clone(), summary(*moments))).collect()
        };
        // A run with no message of a kind sent 0 of them, but a missing outcome is just missing.
        let measured = tally.messages.map_or(0, |messages| messages.count);
        Self {
            algorithm: cell.program.entry.name,
            layers: cell.program.layers.iter().map(|layer| layer.name).collect(),
            network: cell.run.network.clone(),
            family: cell.family,
            nodes: cell.fitted.0,
            links: cell.fitted.1,
            varied: cell.varied.iter().cloned().collect(),
            runs: tally.runs,
            verdict: match (&tally.violated, &tally.inconclusive) {
                (Some(_), _) => Verdict::Violated,
                (None, Some(_)) => Verdict::Inconclusive,
                (None, None) => Verdict::Holds,
            },
            messages: tally.messages.map(|messages| messages.summary()),
            time: tally.time.map(|time| time.summary()),
            messages_by_kind: summaries(&tally.kinds, measured),
            messages_by_part: summaries(&tally.parts, measured),
            outcome: summaries(&tally.outcome, 0),
            bounds: claims(cell, tally),
            costliest: tally.messages.map(|_| cell.command(tally.costliest)),
            violated: tally.violated.as_ref().map(failure),
            unjudged: tally.unjudged.clone(),
            inconclusive: tally.inconclusive.as_ref().map(failure),
        }
    }

    /// Every measure with its name: `messages`, `time`, the outcome, the parts and the kinds.
    pub fn measures(&self) -> impl Iterator<Item = (&str, &Summary)> {
        let main = [("messages", &self.messages), ("time", &self.time)].into_iter();
        let others = [&self.outcome, &self.messages_by_part, &self.messages_by_kind].into_iter();
        main.filter_map(|(name, summary)| Some((name, summary.as_ref()?)))
            .chain(others.flatten().map(|(name, summary)| (name.as_str(), summary)))
    }

    /// The measure called `name`.
    pub fn measure(&self, name: &str) -> Option<&Summary> {
        self.measures().find_map(|(known, summary)| (known == name).then_some(summary))
    }

    /// The formulas about `measure`. Those on messages also serve for messages per entry or item.
    pub fn claims(&self, measure: &str) -> Vec<Claim> {
        let about = |measure| self.bounds.iter().filter(move |claim| claim.measure == measure);
        let (Some(unit), Some(each), Some(all)) =
            (measure.strip_prefix("messages_per_"), self.measure(measure), self.messages)
        else {
            return about(measure).cloned().collect();
        };
        let share = if all.mean > 0.0 { each.mean / all.mean } else { 0.0 };
        let for_each = about("messages").filter(|claim| claim.formula.contains(unit));
        for_each.map(|claim| Claim { value: claim.value * share, ..claim.clone() }).collect()
    }

    /// The value of `axis`, which is `nodes`, `links` or a varied option, if that is a number.
    pub fn position(&self, axis: &str) -> Option<f64> {
        match axis {
            "nodes" => Some(self.nodes as f64),
            "links" => Some(self.links as f64),
            _ => self.varied.get(axis)?.parse().ok().filter(|value: &f64| value.is_finite()),
        }
    }

    /// The generator of its network, such as `ring`; none for a file.
    pub fn generator(&self) -> Option<&'static str> {
        jeton_topology::family(self.network.split_once(':')?.0)
    }

    /// Whether the `rows` of a series lie on one curve along `axis`. Files have nothing in common
    /// but the algorithm, and nor have two networks of one size.
    pub(crate) fn form_a_curve(rows: &[&Row], axis: &str) -> bool {
        let places = rows.iter().filter_map(|row| row.position(axis));
        let are_distinct = BTreeSet::from_iter(places.map(f64::to_bits)).len() == rows.len();
        are_distinct && (!is_size(axis) || rows.iter().all(|row| row.generator().is_some()))
    }

    /// Its runs that did not hold.
    pub fn failures(&self) -> impl Iterator<Item = (Verdict, &Failure)> {
        let ways =
            [(Verdict::Violated, &self.violated), (Verdict::Inconclusive, &self.inconclusive)];
        ways.into_iter().filter_map(|(verdict, failure)| Some((verdict, failure.as_ref()?)))
    }
}

fn is_size(axis: &str) -> bool {
    matches!(axis, "nodes" | "links")
}

impl Results {
    pub(crate) fn new(plan: &Plan, rows: Vec<Row>) -> Self {
        let is_whole = rows.len() == plan.cells.len();
        let at_best = if is_whole { Verdict::Holds } else { Verdict::Inconclusive };
        let verdict = rows.iter().map(|row| row.verdict).fold(at_best, Verdict::max);
        let (command, notes) = (plan.spec.command(), plan.notes.iter().cloned().collect());
        let mut results = Self { command, verdict, rows, growth: Vec::new(), notes };
        results.growth =
            results.usual_measures().iter().flat_map(|m| results.growth_of(m)).collect();
        results
    }

    /// The name of every measure of any row.
    pub fn measures(&self) -> Vec<&str> {
        let of_rows = self.rows.iter().flat_map(Row::measures).map(|(name, _)| name);
        let names: IndexSet<_> = ["messages", "time"].into_iter().chain(of_rows).collect();
        names.into_iter().collect()
    }

    /// The measures that are shown unless others are asked for.
    pub fn usual_measures(&self) -> Vec<String> {
        let all = self.measures().into_iter();
        let for_each = all.filter(|name| name.starts_with("messages_per_"));
        for_each.chain(["messages", "time"]).map(str::to_owned).collect()
    }

    /// Refuses `name` unless some row has such a measure.
    pub fn check_measure(&self, name: &str) -> Result<()> {
        let known = self.measures();
        if known.contains(&name) { Ok(()) } else { Err(Error::unknown("measure", name, known)) }
    }

    /// The rows in groups that differ only along `axis`, each with a name.
    pub fn series(&self, axis: &str) -> Vec<(String, Vec<&Row>)> {
        let place = |row: &Row| {
            if is_size(axis) {
                row.generator().unwrap_or("files").into()
            } else {
                row.network.clone()
            }
        };
        let places_differ = self.rows.windows(2).any(|pair| place(&pair[0]) != place(&pair[1]));
        let mut series = IndexMap::<String, Vec<&Row>>::new();
        for row in &self.rows {
            let mut name = row.algorithm.to_owned();
            if !row.varied.contains_key("with") {
                name.extend(row.layers.iter().map(|layer| format!(" with {layer}")));
            }
            name.extend(places_differ.then(|| format!(" on {}", place(row))));
            let others = row.varied.iter().filter(|(option, _)| *option != axis);
            name.extend(others.map(|(option, value)| format!(", {option} {value}")));
            series.entry(name).or_default().push(row);
        }
        series.into_iter().collect()
    }

    /// How `measure` grows along each series of one generator that has three sizes or more.
    pub fn growth_of(&self, measure: &str) -> Vec<Growth> {
        let growth = |(series, rows): (String, Vec<&Row>)| {
            let point = |row: &&Row| Some((row.nodes as f64, row.measure(measure)?.mean));
            let fit = Fit::of(&rows.iter().filter_map(point).collect::<Vec<_>>())?;
            Some(Growth { algorithm: rows[0].algorithm, series, measure: measure.into(), fit })
        };
        let series = self.series("nodes").into_iter();
        series.filter(|(_, rows)| Row::form_a_curve(rows, "nodes")).filter_map(growth).collect()
    }
}
