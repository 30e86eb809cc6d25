//! What a sweep covers, as users write it.

use crate::TypedOptions;
use jeton_core::{Error, Result, refuse};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// The most rows of one sweep: far more than a table or a plot can show.
pub(crate) const MAX_ROWS: usize = 10_000;
/// The most runs of one row, which keeps the seeds of different sweeps apart.
const MAX_RUNS: u64 = 1 << 32;

/// What `jeton sweep` takes. It parses from the same words: `"echo grid --sizes 9,16".parse()`.
#[derive(Clone, Debug, PartialEq, clap::Args, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
pub struct SweepSpec {
    /// Algorithms from `jeton list`, with commas between
    pub algorithms: String,
    /// Families (ring, path, star, tree, complete, grid, torus, hypercube, random), files, or
    /// networks such as grid:4x3
    #[arg(required = true, value_name = "NETWORK")]
    pub networks: Vec<String>,
    /// A family's numbers of nodes: 8,64,512, or 8..512 (doubling), 10..1000x10 or 10..50+10
    /// [default: 8..256]
    #[arg(long, allow_hyphen_values = true)]
    pub sizes: Option<Sizes>,
    /// Runs for each row, each with its own seed
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=MAX_RUNS))]
    pub runs: u64,
    /// Give a run option or a parameter each of these values, as in loss=0,0.1 or load=1,2,4; may
    /// be repeated
    #[arg(long, value_name = "NAME=VALUES")]
    pub vary: Vec<Varied>,
    /// The mean number of neighbours in the family random
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u32).range(2..))]
    pub degree: u32,
    /// The options that all runs share.
    #[command(flatten)]
    pub options: TypedOptions,
}

impl FromStr for SweepSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        jeton_workbench::parse_words(text.split_whitespace())
    }
}

impl SweepSpec {
    /// Each of its algorithms, once.
    pub fn algorithm_names(&self) -> Vec<&str> {
        items(&self.algorithms, &[','])
    }

    /// Those, and every file of properties that judges them.
    pub fn programs(&self) -> Vec<&str> {
        let varied = self.vary.iter().filter(|varied| varied.name == "properties");
        let files = varied.flat_map(|varied| varied.values.iter().map(String::as_str));
        self.algorithm_names().into_iter().chain(self.options.properties()).chain(files).collect()
    }

    /// The command that makes this sweep.
    pub fn command(&self) -> String {
        let mut words = vec!["jeton".to_owned(), "sweep".to_owned(), self.algorithms.clone()];
        words.extend(self.networks.iter().cloned());
        if let Some(Sizes(sizes)) = &self.sizes {
            let sizes: Vec<String> = sizes.iter().map(u64::to_string).collect();
            words.extend(["--sizes".to_owned(), sizes.join(",")]);
        }
        words.extend(["--runs".to_owned(), self.runs.to_string()]);
        for Varied { name, values } in &self.vary {
            let separator = if values.iter().any(|value| value.contains(',')) { ";" } else { "," };
            words.extend(["--vary".to_owned(), format!("{name}={}", values.join(separator))]);
        }
        if self.networks.iter().any(|network| network.eq_ignore_ascii_case("random")) {
            words.extend(["--degree".to_owned(), self.degree.to_string()]);
        }
        shell_words::join(words.into_iter().chain(self.options.words()))
    }
}

/// Numbers of nodes, in increasing order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes(pub Vec<u64>);

impl Default for Sizes {
    fn default() -> Self {
        Self((3..=8).map(|power| 1 << power).collect())
    }
}

impl FromStr for Sizes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut sizes = Vec::new();
        for item in items(text, &[',', ' ']) {
            sizes.extend(range(item)?.take(MAX_ROWS + 1));
            if sizes.len() > MAX_ROWS {
                refuse!("a sweep has at most {MAX_ROWS} rows");
            }
        }
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.is_empty() {
            refuse!("give numbers of nodes, such as 8,64,512");
        }
        Ok(Self(sizes))
    }
}

fn range(text: &str) -> Result<impl Iterator<Item = u64>> {
    let number = |text: &str| {
        let number = text.replace('_', "").parse().ok().filter(|&number: &u64| number > 0);
        number.ok_or_else(|| Error(format!("{text:?} is not a whole number above 0")))
    };
    let (first, rest) = text.split_once("..").unwrap_or((text, text));
    let (last, factor, step) = match (rest.split_once('x'), rest.split_once('+')) {
        (Some((last, factor)), _) => (last, number(factor)?, 0),
        (_, Some((last, step))) => (last, 1, number(step)?),
        _ => (rest, 2, 0),
    };
    let (first, last) = (number(first)?, number(last)?);
    if first > last || (factor, step) == (1, 0) {
        refuse!("{text} does not rise from its first size to its last");
    }
    let next = move |size: &u64| size.checked_mul(factor)?.checked_add(step);
    let below = std::iter::successors(Some(first), next).take_while(move |&size| size < last);
    Ok(below.chain([last]))
}

/// An option or a parameter, with the values that it takes in turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Varied {
    /// Its name, without dashes.
    pub name: String,
    /// Its values; `none` leaves it out.
    pub values: Vec<String>,
}

impl FromStr for Varied {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, values) = text.split_once('=').unwrap_or((text, ""));
        let separator = if values.contains(';') { ';' } else { ',' };
        let (name, values) = (name.trim(), items(values, &[separator]));
        if name.is_empty() || values.is_empty() {
            refuse!("write NAME=VALUES, as in loss=0,0.1,0.2");
        }
        Ok(Self { name: name.into(), values: values.into_iter().map(str::to_owned).collect() })
    }
}

/// The distinct items of a list, in order.
pub(crate) fn items<'a>(list: &'a str, separators: &[char]) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    let items = list.split(separators).map(str::trim);
    items.filter(|item| !item.is_empty() && seen.insert(*item)).collect()
}
