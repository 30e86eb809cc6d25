//! The cuts and partitions of a run, as its trace records them.

use crate::faults::FaultPlan;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A period in which some links lose every message. It tells a reader why they were lost; a replay
/// needs only the losses. The period is in the events' times or, if they have none, counts events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disconnection {
    /// Which links.
    #[serde(flatten)]
    pub links: Severed,
    /// When it begins.
    pub start: f64,
    /// When it heals, if it does.
    pub end: Option<f64>,
}

/// The links of a [`Disconnection`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severed {
    /// That from the first node to the second.
    Cut(usize, usize),
    /// Those between these groups of nodes. The nodes not named form one more group.
    Partition(Vec<Vec<usize>>),
}

impl Disconnection {
    /// Those of `plan`.
    pub fn all(plan: &FaultPlan) -> Vec<Self> {
        let new = |links, &Range { start, end }: &Range<f64>| Self {
            links,
            start,
            end: end.is_finite().then_some(end),
        };
        let cuts = plan.cuts.iter().map(|cut| new(Severed::Cut(cut.from, cut.to), &cut.during));
        let partitions = plan.partitions.iter().map(|partition| {
            let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
            for (&node, group) in &partition.groups {
                groups.entry(group).or_default().push(node);
            }
            new(Severed::Partition(groups.into_values().collect()), &partition.during)
        });
        cuts.chain(partitions).collect()
    }
}
