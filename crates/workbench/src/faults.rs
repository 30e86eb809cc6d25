//! The faults of a run, as users write them.

use crate::setup::parse_id;
use crate::words::non_negative;
use jeton_core::faults::{Crash, Cut, FaultPlan, Faults, Partition};
use jeton_core::{Detector, Error, Program, Result, Scenario, refuse};

/// The options for faults in a run. Nodes are ids, and times are in largest delays.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Faults", about = None, long_about = None)]
pub struct FaultOptions {
    /// Lose each message with this probability
    #[arg(long, value_name = "P", default_value_t = 0.0, allow_negative_numbers = true)]
    pub loss: f64,
    /// Deliver each message twice with this probability
    #[arg(long, value_name = "P", default_value_t = 0.0, allow_negative_numbers = true)]
    pub duplicate: f64,
    /// Crash a node from the outset (7), at a time (7@2.5), or until it restarts (7@2.5..4); may be
    /// repeated
    #[arg(
        long,
        value_name = "ID[@TIME[..TIME]]",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    pub crash: Vec<String>,
    /// Cut a link both ways (3-5) or one way (3to5), from a time (3-5@2) or for a period
    /// (3-5@2..8); may be repeated
    #[arg(
        long,
        value_name = "LINK[@FROM[..TO]]",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    pub cut: Vec<String>,
    /// Lose the messages between groups of nodes (1,2/3,4,5), from a time (@2) or for a period
    /// (@2..8); the nodes not named form one more group; may be repeated
    #[arg(long, value_name = "GROUPS[@FROM[..TO]]", allow_hyphen_values = true)]
    pub partition: Vec<String>,
}

impl FaultOptions {
    /// These faults in `scenario`.
    pub fn faults(&self, scenario: &Scenario) -> Result<FaultPlan> {
        Ok(FaultPlan {
            loss: self.loss,
            duplicate: self.duplicate,
            crashes: each("--crash", &self.crash, |text| crash(text, scenario))?,
            cuts: each("--cut", &self.cut, |text| cuts(text, scenario))?.concat(),
            partitions: each("--partition", &self.partition, |text| partition(text, scenario))?,
        })
    }
}

/// What `read` makes of each of the `texts` given to `option`.
fn each<T>(option: &str, texts: &[String], read: impl Fn(&str) -> Result<T>) -> Result<Vec<T>> {
    let blamed = |text, cause| Error(format!("{option} {text}: {cause}"));
    texts.iter().map(|text| read(text).map_err(|cause| blamed(text, cause))).collect()
}

/// What comes before the `@` of `text`, and the period after it.
fn during(text: &str) -> Result<(&str, std::ops::Range<f64>)> {
    let (what, period) = text.split_once('@').unwrap_or((text, "0"));
    let (from, until) = period.split_once("..").unwrap_or((period, "inf"));
    let during = non_negative(from)?..non_negative(until)?;
    if during.is_empty() && period.contains("..") {
        refuse!("it ends before it begins");
    }
    Ok((what, during))
}

fn crash(text: &str, scenario: &Scenario) -> Result<Crash> {
    let (id, down) = during(text)?;
    let restart = down.end.is_finite().then_some(down.end);
    Ok(Crash { node: scenario.position_of(parse_id(id)?)?, time: down.start, restart })
}

fn partition(text: &str, scenario: &Scenario) -> Result<Partition> {
    let (listed, during) = during(text)?;
    let mut groups = std::collections::BTreeMap::new();
    for (group, ids) in listed.split('/').enumerate() {
        for id in ids.split(',') {
            if groups.insert(scenario.position_of(parse_id(id)?)?, group).is_some() {
                refuse!("it names {} twice", id.trim());
            }
        }
    }
    Ok(Partition { groups, during })
}

fn cuts(text: &str, scenario: &Scenario) -> Result<Vec<Cut>> {
    let (link, during) = during(text)?;
    let one_way = link.split_once("to").or_else(|| link.split_once('>'));
    // A dash at the very start is an id's sign.
    let dash = link.match_indices('-').map(|(at, _)| at).find(|&at| at > 0);
    let Some((a, b)) = one_way.or(dash.map(|at| (&link[..at], &link[at + 1..]))) else {
        refuse!("write two ids, as 3-5 for both ways or 3to5 for one");
    };
    let (a, b) = (scenario.position_of(parse_id(a)?)?, scenario.position_of(parse_id(b)?)?);
    let ways = [(a, b), (b, a)].into_iter().take(if one_way.is_some() { 1 } else { 2 });
    Ok(ways.map(|(from, to)| Cut { from, to, during: during.clone() }).collect())
}

/// The options that say how much may go wrong in a run, anywhere.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct FaultLimits {
    /// Lose at most so many messages, or any number with forever
    #[arg(long, value_name = "K", default_value_t = 0, value_parser = count)]
    pub losses: u32,
    /// Double at most so many messages, or any number with forever
    #[arg(long, value_name = "K", default_value_t = 0, value_parser = count)]
    pub duplicates: u32,
    /// Crash at most so many nodes for good, at any moment
    #[arg(long, value_name = "K", default_value_t = 0)]
    pub crashes: u32,
    /// Crash and restart nodes at most so often, or any number of times with forever
    #[arg(long, value_name = "K", default_value_t = 0, value_parser = count)]
    pub restarts: u32,
    /// Let an eventually perfect detector suspect living nodes at most so often [default: 1]
    #[arg(long, value_name = "K")]
    pub mistakes: Option<u32>,
}

fn count(text: &str) -> Result<u32> {
    match text {
        "forever" => Ok(Faults::FOREVER),
        _ => text.parse().map_err(|_| Error("write a whole number, or forever".to_owned())),
    }
}

impl FaultLimits {
    /// Whether any fault is asked for.
    pub fn any(self) -> bool {
        [self.losses, self.duplicates, self.crashes, self.restarts, self.mistakes.unwrap_or(0)]
            != [0; 5]
    }

    /// These limits for `program`.
    pub fn for_program(self, program: &Program) -> Result<Faults> {
        let Self { losses, duplicates, crashes, restarts, mistakes } = self;
        let may_err = program.entry.detector == Some(Detector::EventuallyPerfect);
        if !may_err && mistakes > Some(0) {
            refuse!(
                "--mistakes is for an eventually perfect detector, and {} has none",
                program.name()
            );
        }
        Ok(Faults {
            losses,
            duplicates,
            crashes,
            restarts,
            mistakes: mistakes.unwrap_or(may_err.into()),
        })
    }
}
