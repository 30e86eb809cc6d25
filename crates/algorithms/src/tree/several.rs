//! The problem: every initiator is the root of a spanning tree of its own.

use super::{Branch, Joined, ONE_TREE, SpanningTree};
use jeton_core::{Debts, Id, Judged, NoRequest, Observation, Outcome, Place, Port, PortSet};
use jeton_core::{Problem, Property, View};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A node's final place in one of several trees.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JoinedOne {
    /// The id of the tree's root.
    pub root: Id,
    /// The port to its parent; none at the root.
    pub parent: Option<Port>,
    /// The ports to its children.
    pub children: PortSet,
}

/// Building one spanning tree for each initiator. Each is judged as a [`SpanningTree`].
#[derive(Clone, Debug)]
pub struct TreePerInitiator;

impl Problem for TreePerInitiator {
    const NAME: &'static str = SpanningTree::NAME;
    type Request = NoRequest;
    type Indication = JoinedOne;
    type Record = BTreeMap<Id, Branch>;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        SpanningTree.properties()
    }

    fn note(&self, place: &Place, seen: Observation<Self>, trees: &mut Self::Record) -> Judged {
        let Observation::Indicated(JoinedOne { root, parent, children }) = seen else {
            return Ok(());
        };
        if parent.is_none() && !(place.is_initiator() && *root == place.id()) {
            let id = place.scenario().ids[place.position()];
            return Err(ONE_TREE.broken(format!("{id} is a root in the tree of {root}")));
        }
        let joined = Joined { parent: *parent, children: children.clone() };
        SpanningTree.note(place, Observation::Indicated(&joined), trees.entry(*root).or_default())
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        for &initiator in &view.scenario.initiators {
            viewing_tree_of(initiator, view, |tree| SpanningTree.debts(tree, debts));
        }
    }

    /// That of the first initiator's tree, with the number of trees.
    fn outcome(&self, view: &View<Self>) -> Outcome {
        let first = view.scenario.initiators[0];
        let mut outcome = viewing_tree_of(first, view, |tree| SpanningTree.outcome(tree));
        let branches = (0..view.scenario.nodes()).flat_map(|node| view.record(node).values());
        let trees = branches.filter(|branch| branch.parent.is_none()).count();
        outcome.insert("trees".to_owned(), trees.into());
        outcome
    }
}

fn viewing_tree_of<T>(
    initiator: u32,
    view: &View<TreePerInitiator>,
    then: impl FnOnce(&View<SpanningTree>) -> T,
) -> T {
    let View { scenario, statuses, monitor, .. } = *view;
    let (root, outside) = (scenario.visible_id(initiator as usize), Branch::default());
    let records = &|node| view.record(node).get(&root).unwrap_or(&outside);
    then(&View { scenario, statuses, monitor, records })
}
