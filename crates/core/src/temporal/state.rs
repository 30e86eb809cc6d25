//! A global state as a formula sees it, whichever engine holds it.

use crate::{AnyValue, Data, Scenario, Status, Transit};
use std::cell::RefCell;

/// A value that a node gave to [`Context::output`](crate::Context::output).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Output {
    /// The node's position.
    pub node: usize,
    /// What it was given as.
    pub name: &'static str,
    /// The value.
    pub value: AnyValue,
}

/// What formulas have read. The checker keeps no output that none reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// Some node's state.
    pub nodes: bool,
    /// Some node's status.
    pub statuses: bool,
    /// The messages in transit.
    pub in_transit: bool,
    /// The names of outputs, each with whether their order among nodes matters.
    pub outputs: Vec<(String, bool)>,
}

impl Reads {
    /// Adds `other`, and tells whether that has more outputs.
    pub fn add(&mut self, other: &Reads) -> bool {
        let before = self.outputs.len();
        self.nodes |= other.nodes;
        self.statuses |= other.statuses;
        self.in_transit |= other.in_transit;
        other.outputs.iter().for_each(|(name, is_ordered)| self.note(name, *is_ordered));
        self.outputs.len() > before
    }

    /// `None` if the outputs called `name` are not read, and otherwise whether their order is.
    pub fn order_of(&self, name: &str) -> Option<bool> {
        self.outputs.iter().filter(|it| it.0 == name).map(|it| it.1).max()
    }

    fn note(&mut self, name: &str, is_ordered: bool) {
        if self.order_of(name) < Some(is_ordered) {
            self.outputs.push((name.to_owned(), is_ordered));
        }
    }
}

pub(crate) type Messages<'a> = dyn Fn() -> Vec<Transit<&'a dyn Data>> + 'a;

/// A global state, between two events. It notes what is read of it.
pub struct State<'a> {
    /// The scenario.
    pub scenario: &'a Scenario,
    nodes: &'a dyn Fn(usize) -> (&'a dyn Data, Status),
    /// `None` under a layer, which holds messages that no formula can see.
    in_transit: Option<&'a Messages<'a>>,
    outputs: &'a [Output],
    pub(super) reads: RefCell<Reads>,
}

impl<'a> State<'a> {
    /// Why a formula that reads the messages in transit is not judged under a layer.
    pub const HIDDEN: &'static str = "it cannot see the messages that a layer holds";

    /// The state with these nodes, messages and outputs.
    #[inline]
    pub(crate) fn new(
        scenario: &'a Scenario,
        nodes: &'a dyn Fn(usize) -> (&'a dyn Data, Status),
        in_transit: Option<&'a Messages<'a>>,
        outputs: &'a [Output],
    ) -> Self {
        Self { scenario, nodes, in_transit, outputs, reads: RefCell::default() }
    }

    /// The algorithm's state at `rank`, without its layers. A dead node shows its last.
    #[inline]
    pub fn node(&self, rank: usize) -> &'a dyn Data {
        self.reads.borrow_mut().nodes = true;
        (self.nodes)(rank).0
    }

    /// The status of the node at `rank`.
    #[inline]
    pub fn status(&self, rank: usize) -> Status {
        self.reads.borrow_mut().statuses = true;
        (self.nodes)(rank).1
    }

    /// The messages in transit, in no particular order, except those for a node that is dead for good.
    pub fn in_transit(&self) -> Vec<Transit<&'a dyn Data>> {
        self.reads.borrow_mut().in_transit = true;
        let mut all = self.in_transit.map(|list| list()).unwrap_or_default();
        all.retain(|it| (self.nodes)(it.to.node as usize).1.may_receive());
        all
    }

    /// By rank, the values that each node has output as `name`.
    pub fn outputs(&self, name: &str) -> Vec<Vec<&'a AnyValue>> {
        self.reads.borrow_mut().note(name, false);
        let mut all = vec![Vec::new(); self.scenario.nodes()];
        self.outputs
            .iter()
            .filter(|it| it.name == name)
            .for_each(|it| all[it.node].push(&it.value));
        all
    }

    pub(super) fn has_output(&self, name: &str) -> bool {
        self.outputs.iter().any(|it| it.name == name)
    }

    /// The outputs with any of these `names`, in the order made.
    pub fn history(&self, names: &[&str]) -> Vec<&'a Output> {
        names.iter().for_each(|name| self.reads.borrow_mut().note(name, true));
        self.outputs.iter().filter(|it| names.contains(&it.name)).collect()
    }

    /// What has been read since the last call.
    #[inline]
    pub fn take_reads(&self) -> Reads {
        self.reads.take()
    }

    /// Whether `reads` include something that this state cannot show.
    pub fn hides(&self, reads: &Reads) -> bool {
        reads.in_transit && self.in_transit.is_none()
    }
}
