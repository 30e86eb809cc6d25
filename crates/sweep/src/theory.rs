//! The formulas that measurements are set beside.

use crate::Tally;
use crate::plan::Cell;
use jeton_core::network::Shape;
use jeton_core::report::number;
use jeton_core::{Facts, Initiators, Measure, Relation, Topology};
use serde::Serialize;

/// What a formula claims about a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClaimKind {
    /// No algorithm for the problem does better on all inputs. It judges no run.
    LowerBound,
    /// It is proved of this algorithm.
    #[serde(untagged)]
    Proved(Relation),
}

impl ClaimKind {
    /// The claim in words, such as "at most".
    pub fn describe(self) -> &'static str {
        match self {
            ClaimKind::LowerBound => "lower bound",
            ClaimKind::Proved(relation) => relation.describe(),
        }
    }
}

/// A formula and its value for one row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Claim {
    /// The measure that it is about.
    pub measure: String,
    /// The algorithm, layer or problem that it is about.
    pub of: &'static str,
    /// Whether it is a lower bound, an upper bound, an exact value or a mean.
    pub relation: ClaimKind,
    /// The formula.
    pub formula: &'static str,
    /// Its mean over the row's runs.
    #[serde(serialize_with = "number")]
    pub value: f64,
}

/// The formulas that apply to every measured run of a row.
pub(crate) fn claims(cell: &Cell, tally: &Tally) -> Vec<Claim> {
    let measured = tally.messages.map_or(0, |messages| messages.count);
    let proved = cell.program.bounds().enumerate().filter_map(|(place, (of, bound))| {
        let mut values = tally.bounds.0.iter();
        let (_, values) = values.find(|(at, values)| *at == place && values.count == measured)?;
        let measure = match bound.measure {
            Measure::Messages if !cell.program.layers.is_empty() => of,
            Measure::Messages => "messages",
            Measure::Time => "time",
            Measure::Kind(name) | Measure::Part(name) => name,
        };
        let (relation, value) = (ClaimKind::Proved(bound.relation), values.summary().mean);
        Some(Claim { measure: measure.into(), of, relation, formula: bound.formula, value })
    });
    proved.chain(lower_bound(cell)).collect()
}

/// The lower bound on messages for an election or a spanning tree, when every node starts.
fn lower_bound(cell: &Cell) -> Option<Claim> {
    let (program, (nodes, links, shape)) = (&cell.program, cell.fitted);
    let (n, m) = (nodes as f64, links as f64);
    let breaks_symmetry = program.problem == "election" || program.problem.ends_with("tree");
    if !breaks_symmetry || program.needs.initiators != Initiators::Any || !cell.all_start {
        return None;
    }
    let (formula, value) = match program.needs.topology {
        Topology::Any if shape != Shape::Ring => ("Ω(m + n·log₂n)", m + n * n.log2()),
        Topology::Any | Topology::Ring | Topology::OrientedRing | Topology::OneWayRing => {
            ("n·H(n) (mean, one-way rings)", n * Facts::harmonic(n))
        }
        // Neither lower bound applies to an algorithm that knows the shape of the network.
        Topology::Tree | Topology::Grid | Topology::Star | Topology::Complete => return None,
    };
    let (of, relation) = (program.problem, ClaimKind::LowerBound);
    Some(Claim { measure: "messages".into(), of, relation, formula, value })
}
