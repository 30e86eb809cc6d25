//! What is declared beside an algorithm: its name, assumptions, settings and costs.

pub(crate) mod bound;

pub use bound::{Bound, Facts, Measure, Relation};

use crate::{Detector, Ending, Needs, Param, Timing};

/// The description of an algorithm or a layer.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// What users type.
    pub name: &'static str,
    /// How it works. The first sentence serves as a summary.
    pub idea: &'static str,
    /// Who published it.
    pub source: &'static str,
    /// What it assumes.
    pub needs: Needs,
    /// How its runs end.
    pub ending: Ending,
    /// What it assumes of time.
    pub timing: Timing,
    /// Round numbers count modulo this, which keeps an endless algorithm finite.
    pub period: Option<u64>,
    /// The failure detector that it uses.
    pub detector: Option<Detector>,
    /// Whether it goes on when a neighbour is lost, in place of stopping.
    pub tolerates_crashes: bool,
    /// Whether it must work from any first state, which [`Node::init`](crate::Node::init) chooses.
    pub any_first_state: bool,
    /// The properties that a check with faults leaves unjudged, unless `--only` names them.
    pub fault_free: &'static [&'static str],
    /// Outputs that it may make. A property that reads another is unjudged until a step makes it.
    pub outputs: &'static [&'static str],
    /// Its own settings.
    pub params: &'static [Param],
    /// Its proved costs.
    pub bounds: &'static [Bound],
    /// The requests that a check allows each node by default; `None` if its states stay finite
    /// however many there are.
    pub check_requests: Option<u32>,
    /// What is wrong with it, if it is wrong on purpose.
    pub fault: Option<&'static str>,
    /// What to type after `jeton check NAME` to see it hold or, if it is wrong, fail. A layer's
    /// example is all that comes between `jeton check` and `--with NAME`.
    pub example: &'static str,
}

impl Entry {
    /// The entry that assumes and claims nothing, to fill in with `..Entry::BLANK`.
    pub const BLANK: Entry = Entry {
        name: "",
        idea: "",
        source: "",
        needs: Needs::NOTHING,
        ending: Ending::Halts,
        timing: Timing::Asynchronous,
        period: None,
        detector: None,
        tolerates_crashes: false,
        any_first_state: false,
        fault_free: &[],
        outputs: &[],
        params: &[],
        bounds: &[],
        check_requests: Some(1),
        fault: None,
        example: "ring:3",
    };

    /// The first sentence of its idea.
    pub fn summary(&self) -> &'static str {
        self.idea.find(". ").map_or(self.idea, |end| &self.idea[..=end])
    }
}
