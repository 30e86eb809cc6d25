//! What may go wrong: as a budget for a check, and as a plan for a run. Nodes are positions, and
//! times are in largest delays.

use crate::{Result, Scenario, refuse};

/// The most faults of each kind that one run may have, anywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize)]
pub struct Faults {
    /// Messages lost.
    pub losses: u32,
    /// Messages doubled.
    pub duplicates: u32,
    /// Nodes that crash.
    pub crashes: u32,
}

impl Faults {
    /// Whether any fault is allowed.
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// A node stops for good.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crash {
    /// Which.
    pub node: usize,
    /// When. At 0 it does not even start.
    pub time: f64,
}

/// Messages from one node to another are lost if they would arrive in some period.
#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    /// The sender.
    pub from: usize,
    /// The receiver.
    pub to: usize,
    /// The period; it ends at infinity if the cut never heals.
    pub during: std::ops::Range<f64>,
}

/// The faults of one run; none by default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FaultPlan {
    /// The probability that a message is lost.
    pub loss: f64,
    /// The probability that a message is delivered twice.
    pub duplicate: f64,
    /// Crashes.
    pub crashes: Vec<Crash>,
    /// Cuts, each one way.
    pub cuts: Vec<Cut>,
}

impl FaultPlan {
    /// Whether anything can go wrong.
    pub fn any(&self) -> bool {
        *self != Self::default()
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

    /// Whether a message `from` one node `to` another is lost if it arrives at this `time`.
    pub fn is_cut(&self, from: usize, to: usize, time: f64) -> bool {
        self.cuts.iter().any(|cut| (cut.from, cut.to) == (from, to) && cut.during.contains(&time))
    }
}
