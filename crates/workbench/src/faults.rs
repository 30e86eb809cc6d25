//! The faults of a run, as users write them.

use crate::setup::parse_id;
use crate::words::non_negative;
use jeton_core::faults::{Crash, Cut, FaultPlan};
use jeton_core::{Error, Result, Scenario, refuse};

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
    /// Crash a node, from the outset or at a time: 7, or 7@2.5; may be repeated
    #[arg(long, value_name = "ID[@TIME]", value_delimiter = ',', allow_hyphen_values = true)]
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
}

impl FaultOptions {
    /// These faults in `scenario`.
    pub fn faults(&self, scenario: &Scenario) -> Result<FaultPlan> {
        let mut faults =
            FaultPlan { loss: self.loss, duplicate: self.duplicate, ..FaultPlan::default() };
        for text in &self.crash {
            faults.crashes.push(
                crash(text, scenario).map_err(|cause| Error(format!("--crash {text}: {cause}")))?,
            );
        }
        for text in &self.cut {
            faults.cuts.extend(
                cuts(text, scenario).map_err(|cause| Error(format!("--cut {text}: {cause}")))?,
            );
        }
        Ok(faults)
    }
}

fn crash(text: &str, scenario: &Scenario) -> Result<Crash> {
    let (id, time) = text.split_once('@').unwrap_or((text, "0"));
    Ok(Crash { node: scenario.position_of(parse_id(id)?)?, time: non_negative(time)? })
}

fn cuts(text: &str, scenario: &Scenario) -> Result<Vec<Cut>> {
    let (link, period) = text.split_once('@').unwrap_or((text, "0"));
    let (from, until) = period.split_once("..").unwrap_or((period, "inf"));
    let during = non_negative(from)?..non_negative(until)?;
    if during.is_empty() {
        refuse!("it heals before it begins");
    }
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
