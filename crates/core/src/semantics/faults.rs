//! What may go wrong: as a budget for a check, and as a plan for a run. Nodes are positions, and
//! times are in largest delays.

use crate::{Result, Scenario, refuse};
use serde::{Deserialize, Serialize};

/// The most faults of each kind that one run may have, anywhere. Each count may be
/// [`FOREVER`](Self::FOREVER).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Faults {
    /// Messages lost, beyond those that a crash loses.
    #[serde(serialize_with = "count")]
    pub losses: u32,
    /// Messages doubled.
    #[serde(serialize_with = "count")]
    pub duplicates: u32,
    /// Nodes that crash for good.
    pub crashes: u32,
    /// Crashes that a node comes back from.
    #[serde(serialize_with = "count")]
    pub restarts: u32,
    /// Suspicions of a living neighbour, by an eventually perfect detector.
    pub mistakes: u32,
}

impl Faults {
    /// Any number.
    pub const FOREVER: u32 = u32::MAX;

    /// Whether any fault is allowed.
    pub fn any(self) -> bool {
        self != Self::default()
    }

    /// Refuses faults that make no sense in `scenario`.
    pub fn check(self, scenario: &Scenario) -> Result<()> {
        if self.restarts > 0 && scenario.timing() == crate::Timing::Rounds {
            refuse!(
                "a node cannot restart in rounds, since it would not know the round; crash it for good"
            );
        }
        Ok(())
    }
}

fn count<S: serde::Serializer>(count: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    match *count {
        Faults::FOREVER => serializer.serialize_str("forever"),
        count => serializer.serialize_u32(count),
    }
}

/// A node stops.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crash {
    /// Which.
    pub node: usize,
    /// When. At 0 it does not even start.
    pub time: f64,
    /// When it comes back, unless it stops for good.
    pub restart: Option<f64>,
}

/// Messages from one node to another are lost if they would arrive in some period.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// The sender.
    pub from: usize,
    /// The receiver.
    pub to: usize,
    /// The period; it ends at infinity if the cut never heals.
    pub during: std::ops::Range<f64>,
}

/// Messages between nodes of different groups are lost if they would arrive in some period.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partition {
    /// The group of each node that is named. The others form one more.
    pub groups: std::collections::BTreeMap<usize, usize>,
    /// The period; it ends at infinity if the partition never heals.
    pub during: std::ops::Range<f64>,
}

/// The faults of one run; none by default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FaultPlan {
    /// The probability that a message is lost.
    pub loss: f64,
    /// The probability that a message is delivered twice.
    pub duplicate: f64,
    /// Crashes.
    pub crashes: Vec<Crash>,
    /// Cuts, each one way.
    pub cuts: Vec<Cut>,
    /// Partitions.
    pub partitions: Vec<Partition>,
}

impl FaultPlan {
    /// Whether anything can go wrong.
    pub fn any(&self) -> bool {
        *self != Self::default()
    }

    /// Whether anything can befall a message between two living nodes.
    pub fn affects_links(&self) -> bool {
        self.loss > 0.0
            || self.duplicate > 0.0
            || !self.cuts.is_empty()
            || !self.partitions.is_empty()
    }

    /// A budget that has room for every run of this plan.
    pub fn budget(&self) -> Faults {
        let most = |is_possible: bool| if is_possible { Faults::FOREVER } else { 0 };
        let restarts = self.crashes.iter().filter(|crash| crash.restart.is_some()).count() as u32;
        let loses = self.loss > 0.0 || !self.cuts.is_empty() || !self.partitions.is_empty();
        let (losses, duplicates) = (most(loses), most(self.duplicate > 0.0));
        Faults {
            losses,
            duplicates,
            crashes: self.crashes.len() as u32 - restarts,
            restarts,
            mistakes: 0,
        }
    }

    /// Refuses faults that make no sense in `scenario`.
    pub fn check(&self, scenario: &Scenario) -> Result<()> {
        for (name, probability) in [("loss", self.loss), ("duplicate", self.duplicate)] {
            if !(0.0..=1.0).contains(&probability) {
                refuse!("--{name} is a probability between 0 and 1, not {probability}");
            }
        }
        let ends = self.cuts.iter().flat_map(|cut| [cut.from, cut.to]);
        if let Some(node) = ends
            .chain(self.crashes.iter().map(|crash| crash.node))
            .find(|&node| node >= scenario.nodes())
        {
            refuse!("a fault names position {node}, beyond the {} nodes", scenario.nodes());
        }
        for (index, crash) in self.crashes.iter().enumerate() {
            let end = |crash: &Crash| crash.restart.unwrap_or(f64::INFINITY);
            let overlaps =
                |it: &Crash| it.node == crash.node && it.time < end(crash) && crash.time < end(it);
            let mut earlier = self.crashes[..index].iter();
            if earlier.any(|it| overlaps(it) && it.restart.or(crash.restart).is_some()) {
                refuse!("--crash: {} would crash while it is down", scenario.ids[crash.node]);
            }
        }
        self.budget().check(scenario)?;
        for &Cut { from, to, .. } in &self.cuts {
            if scenario.network.port_to(from, to).is_none() {
                refuse!(
                    "--cut: there is no link between {} and {}",
                    scenario.ids[from],
                    scenario.ids[to]
                );
            }
        }
        Ok(())
    }

    /// The crashes by time, so that a node that restarts may crash again in the same instant.
    pub fn crashes_in_order(&self) -> Vec<Crash> {
        let mut crashes = self.crashes.clone();
        crashes.sort_by(|a, b| a.time.total_cmp(&b.time));
        crashes
    }

    /// When the last fault with a time begins or ends. A run goes on until then, even if its
    /// workload is served.
    pub fn last_change(&self) -> Option<f64> {
        let crashes = self.crashes.iter().map(|crash| crash.restart.unwrap_or(crash.time));
        let periods = self.periods().flat_map(|during| [during.start, during.end]);
        crashes.chain(periods).filter(|time| time.is_finite()).reduce(f64::max)
    }

    fn periods(&self) -> impl Iterator<Item = &std::ops::Range<f64>> {
        self.cuts.iter().map(|it| &it.during).chain(self.partitions.iter().map(|it| &it.during))
    }

    /// Whether some link is cut at this `time`.
    pub fn has_cut(&self, time: f64) -> bool {
        self.periods().any(|during| during.contains(&time))
    }

    /// Whether a message `from` one node `to` another is lost if it arrives at this `time`.
    pub fn is_cut(&self, from: usize, to: usize, time: f64) -> bool {
        let parts = |it: &Partition| {
            it.during.contains(&time) && it.groups.get(&from) != it.groups.get(&to)
        };
        self.cuts.iter().any(|cut| (cut.from, cut.to) == (from, to) && cut.during.contains(&time))
            || self.partitions.iter().any(parts)
    }
}
