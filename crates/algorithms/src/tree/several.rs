//! The problem: every initiator is the root of a spanning tree of its own.

use super::{Branch, Joined, ONE_TREE, SpanningTree};
use crate::application::blame;
use jeton_core::{
    Activity, Debts, Id, Judged, NoRequest, Observation, Outcome, Place, Port, PortSet,
};
use jeton_core::{Problem, Property, Result, Scenario, View};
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
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self);
    type Request = NoRequest;
    type Indication = JoinedOne;
    type Record = BTreeMap<Id, Branch>;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        SpanningTree.properties()
    }

    fn note(&self, place: &Place, seen: Observation<Self>, trees: &mut Self::Record) -> Judged {
        if let Observation::Did(Activity::Restarted) = seen {
            trees.clear();
        }
        if let Observation::Did(crash @ Activity::Crashed) = seen {
            let leave = |branch| SpanningTree.note(place, Observation::Did(crash), branch);
            return trees.values_mut().try_for_each(leave);
        }
        let Observation::Indicated(JoinedOne { root, parent, children }) = seen else {
            return Ok(());
        };
        // Only one node may be the root of each tree, so no monitor need compare roots.
        let Scenario { initiators, anonymous, .. } = place.scenario();
        let is_only_bearer = !anonymous || initiators.len() == 1;
        if parent.is_none() && !(place.is_initiator() && *root == place.id() && is_only_bearer) {
            let what = format!("has no parent in the tree whose root is {root}");
            return blame(place, ONE_TREE, what);
        }
        let joined = Joined { parent: *parent, children: children.clone() };
        SpanningTree.note(place, Observation::Indicated(&joined), trees.entry(*root).or_default())
    }

    fn cross_check<'a>(
        &self,
        place: &Place,
        told: Option<&JoinedOne>,
        records: &dyn Fn(usize) -> &'a Self::Record,
    ) -> Judged {
        let outside = Branch::default();
        let judge = |root: &Id| {
            SpanningTree
                .cross_check(place, None, &|node| records(node).get(root).unwrap_or(&outside))
        };
        match told {
            Some(joined) => judge(&joined.root),
            None => records(place.position()).keys().try_for_each(judge),
        }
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
    let View { scenario, statuses, .. } = *view;
    let (root, outside) = (scenario.visible_id(initiator as usize), Branch::default());
    let records = &|node| view.record(node).get(&root).unwrap_or(&outside);
    then(&View { scenario, statuses, monitor: &None, records })
}
