//! The formulas that measurements are set beside.

use crate::Tally;
use crate::plan::Cell;
use jeton_core::network::Shape;
use jeton_core::report::number;
use jeton_core::{Facts, Initiators, Measure, Relation, Topology};
use serde::Serialize;

/// How a formula stands to a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    /// No algorithm for the problem does better on all inputs. It judges no run.
    LowerBound,
    /// It is proved of this algorithm.
    #[serde(untagged)]
    Proved(Relation),
}

impl Standing {
    /// It in words.
    pub fn describe(self) -> &'static str {
        match self {
            Standing::LowerBound => "lower bound",
            Standing::Proved(relation) => relation.describe(),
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
    /// Which way.
    pub relation: Standing,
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
        let (relation, value) = (Standing::Proved(bound.relation), values.summary().mean);
        Some(Claim { measure: measure.into(), of, relation, formula: bound.formula, value })
    });
    proved.chain(lower_bound(cell)).collect()
}

/// What electing, or building one tree, takes when every node starts.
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
        // Knowing the shape of the network beats both.
        Topology::Tree | Topology::Grid | Topology::Star | Topology::Complete => return None,
    };
    let (of, relation) = (program.problem, Standing::LowerBound);
    Some(Claim { measure: "messages".into(), of, relation, formula, value })
}
