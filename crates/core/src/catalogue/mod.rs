//! What is declared beside an algorithm: its name, assumptions, settings and costs.

mod bound;
mod needs;
mod program;
mod topology;

pub use bound::{Bound, Facts, Measure, Relation};
pub use needs::{Initiators, Knows, Needs};
pub use program::Program;
pub use topology::Topology;

use crate::network::End;
use crate::{AnyNode, Layer, Node, Property, Result, Scenario, Temporal};

/// A node with a catalogue entry, which is all that an engine needs.
pub trait Algorithm: Node {
    /// Its entry.
    const ENTRY: Entry;
    /// What it claims of its own states, beyond its problem's properties. They are unjudged
    /// under a layer, which holds messages that they cannot see.
    const INVARIANTS: &'static [Invariant<Self>] = &[];

    /// Its temporal properties.
    const PROPERTIES: &'static [Temporal<Self>] = &[];

    /// Its problem in `scenario`.
    fn problem(scenario: &Scenario) -> Result<Self::Problem>;
}

/// Whoever reads a list of algorithms. A trait, so that each keeps its type for the hot loops.
pub trait Catalogue {
    /// Adds an algorithm.
    fn algorithm<A: Algorithm>(&mut self);
    /// Adds a program that needs no hot loop of its own, such as a wrong version.
    fn program(&mut self, program: Program);
    /// Adds a layer.
    fn layer<L: Layer<AnyNode>>(&mut self);

    /// Adds a version that is wrong on purpose.
    fn erratum<A: Algorithm>(&mut self) {
        self.program(Program::of::<A>());
    }

    /// Adds a layer that is wrong on purpose.
    fn wrong_layer<L: Layer<AnyNode>>(&mut self) {
        self.layer::<L>();
    }
}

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
    /// Under rounds, their numbers count modulo this, which keeps an endless algorithm finite.
    pub period: Option<u64>,
    /// The failure detector that it uses.
    pub detector: Option<Detector>,
    /// Whether it goes on when a neighbour is lost, in place of stopping.
    pub tolerates_crashes: bool,
    /// Whether it must work from any first state, which [`Node::init`] chooses.
    pub any_first_state: bool,
    /// The properties that a check with faults leaves unjudged, unless `--only` names them.
    pub fault_free: &'static [&'static str],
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

/// How an algorithm's runs end, the strongest promise first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// Every node halts.
    Halts,
    /// The links empty, though nodes need not know it.
    FallsSilent,
    /// Messages may flow for ever, as with a circulating token.
    Forever,
}

/// What is assumed of time.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Timing {
    /// A message takes any time, and a timer may fire at any moment.
    #[default]
    Asynchronous,
    /// A message takes from 0 to 1 delay, a timer fires on time, and initiators start at 0.
    Bounded,
    /// Lock step: see [`Node::round`].
    Rounds,
}

/// A failure detector (Chandra and Toueg 1996).
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detector {
    /// It suspects a neighbour some time after that has crashed, and never before.
    Perfect,
    /// It may also suspect a living neighbour, finitely often, and then restores it.
    EventuallyPerfect,
}

/// A setting that `--param NAME=VALUE` changes.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Param {
    /// What users type.
    pub name: &'static str,
    /// What it means.
    pub about: &'static str,
    /// Its value unless given.
    pub default: Option<&'static str>,
    /// Its value in a check unless given, where that must be smaller.
    pub check_default: Option<&'static str>,
}

impl Param {
    /// A setting with the same default in every engine.
    pub const fn new(name: &'static str, default: &'static str, about: &'static str) -> Self {
        Self { default: Some(default), ..Self::optional(name, about) }
    }

    /// A setting with no default.
    pub const fn optional(name: &'static str, about: &'static str) -> Self {
        Self { name, about, default: None, check_default: None }
    }
}

/// An algorithm's settings, as its nodes read them.
pub trait Params: Clone + Send + Sync + 'static {
    /// Reads them with [`Scenario::param`], or refuses the scenario.
    fn read(scenario: &Scenario) -> Result<Self>;
}

impl Params for () {
    fn read(_: &Scenario) -> Result<Self> {
        Ok(())
    }
}

impl<A: Params, B: Params> Params for (A, B) {
    fn read(scenario: &Scenario) -> Result<Self> {
        Ok((A::read(scenario)?, B::read(scenario)?))
    }
}

/// A claim about every global state of an algorithm `N`.
pub struct Invariant<N: Node> {
    /// What it says.
    pub property: Property,
    /// Says what is wrong with a state that breaks it.
    pub check: fn(&Snapshot<N>) -> Result<(), String>,
}

/// A global state, between two events.
pub struct Snapshot<'a, N: Node> {
    /// The scenario.
    pub scenario: &'a Scenario,
    /// The algorithm's settings.
    pub params: &'a N::Params,
    /// Every node, by position.
    pub nodes: Vec<&'a N>,
    /// Every message in transit, in no particular order.
    pub in_transit: Vec<Transit<&'a N::Message>>,
}

/// A message on its way.
#[derive(Clone, Debug)]
pub struct Transit<M> {
    /// Where it will arrive.
    pub to: End,
    /// The message.
    pub message: M,
}
