//! Stating a temporal property in Rust, beside the node.

use super::{Atom, Form, Formula, State};
use crate::{Id, Node, Property};
use crate::{Scenario, Transit, Value};

/// A global state of the algorithm `N`. Nodes are named by rank.
pub struct World<'w, 'a, N: Node> {
    state: &'w State<'a>,
    /// The algorithm's settings.
    pub params: &'w N::Params,
}

impl<'a, N: Node> World<'_, 'a, N> {
    /// The number of nodes.
    pub fn n(&self) -> usize {
        self.state.scenario.nodes()
    }

    /// Each node's id.
    pub fn ids(&self) -> &'a [Id] {
        &self.state.scenario.ids
    }

    /// The neighbours of the node at `rank`.
    pub fn neighbours(&self, rank: usize) -> impl Iterator<Item = usize> {
        self.state.scenario.network.neighbours(rank)
    }

    /// The node at `rank`. A dead node shows its last state.
    pub fn node(&self, rank: usize) -> &'a N {
        self.state.node(rank).get()
    }

    /// Every node.
    pub fn nodes(&self) -> impl Iterator<Item = &'a N> + Clone {
        (0..self.n()).map(|rank| self.node(rank))
    }

    /// The nodes that are up, halted ones included.
    pub fn alive(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.n()).filter(|&rank| !self.state.status(rank).is_crashed())
    }

    /// For each node, the values that it has output as `name`, which must be `T`s.
    pub fn outputs<T: Value>(&self, name: &str) -> Vec<Vec<&'a T>> {
        let all = self.state.outputs(name).into_iter();
        all.map(|values| values.into_iter().map(|value| value.get()).collect()).collect()
    }

    /// Those outputs in the order made, each with its node. Reading it multiplies a check's states.
    pub fn history<T: Value>(&self, name: &str) -> Vec<(usize, &'a T)> {
        self.state.history(&[name]).into_iter().map(|it| (it.node, it.value.get())).collect()
    }

    /// The sender, the receiver and the contents of each message in transit.
    pub fn in_transit(&self) -> Vec<(usize, usize, &'a N::Message)> {
        let named = |Transit { to, message }: Transit<&'a dyn crate::Data>| {
            let from = self.state.scenario.network.far_end(to.node as usize, to.port);
            (from.node as usize, to.node as usize, message.get())
        };
        self.state.in_transit().into_iter().map(named).collect()
    }
}

type Condition<N> = fn(&World<N>) -> bool;
type NodeCondition<N> = fn(&World<N>, usize) -> bool;

enum Conditions<N: Node> {
    Whole(Form, Condition<N>),
    LeadsTo(NodeCondition<N>, NodeCondition<N>),
}

/// A temporal property of the algorithm `N`, for [`Algorithm::PROPERTIES`](crate::Algorithm). Each
/// constructor takes a name, a statement, and a condition, which may also fail an `assert!`.
pub struct Temporal<N: Node> {
    words: (&'static str, &'static str),
    conditions: Conditions<N>,
}

macro_rules! constructors {
    ($($name:ident $form:ident)*) => {$(
        #[doc = concat!("See [`Form::", stringify!($form), "`].")]
        pub const fn $name(name: &'static str, statement: &'static str, condition: Condition<N>) -> Self {
            Self { words: (name, statement), conditions: Conditions::Whole(Form::$form, condition) }
        }
    )*};
}

impl<N: Node> Temporal<N> {
    constructors! {
        always Always eventually Eventually always_eventually AlwaysEventually
        eventually_always EventuallyAlways reachable Reachable
    }

    /// See [`Form::LeadsTo`]. Both conditions are given the node's rank.
    pub const fn leads_to(
        name: &'static str,
        statement: &'static str,
        premise: NodeCondition<N>,
        goal: NodeCondition<N>,
    ) -> Self {
        Self { words: (name, statement), conditions: Conditions::LeadsTo(premise, goal) }
    }

    pub(crate) fn formula(&'static self, params: N::Params) -> Formula {
        let form =
            if let Conditions::Whole(form, _) = self.conditions { form } else { Form::LeadsTo };
        Formula::new(self.words, form, move |state, atom| {
            let world = &World { state, params: &params };
            let is_true = match (&self.conditions, atom) {
                (Conditions::Whole(_, condition), _) => condition(world),
                (Conditions::LeadsTo(premise, _), Atom::Premise(rank)) => premise(world, rank),
                (Conditions::LeadsTo(_, goal), Atom::Goal(rank)) => goal(world, rank),
                (Conditions::LeadsTo(..), Atom::Whole) => unreachable!("it is asked for each node"),
            };
            Ok(if is_true { Ok(()) } else { Err(String::new()) })
        })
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

impl<N: Node> Invariant<N> {
    pub(crate) fn formula(&'static self, params: N::Params) -> Formula {
        let Property { name, statement, .. } = self.property;
        Formula::new((name, statement), Form::Always, move |state, _| {
            let in_transit = state.in_transit().into_iter();
            Ok((self.check)(&Snapshot {
                scenario: state.scenario,
                params: &params,
                nodes: (0..state.scenario.nodes()).map(|rank| state.node(rank).get()).collect(),
                in_transit: in_transit
                    .map(|it| Transit { to: it.to, message: it.message.get() })
                    .collect(),
            }))
        })
    }
}
