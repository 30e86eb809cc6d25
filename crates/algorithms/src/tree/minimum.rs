//! The problem: the spanning tree is the lightest.

use super::{Branch, Joined, SpanningTree};
use crate::weight::Weight;
use jeton_core::network::End;
use jeton_core::{Debts, Judged, NoRequest, Observation, Outcome, Place, Problem, Property, View};
use std::sync::{Arc, OnceLock};

/// The tree is the one that a sequential algorithm finds.
pub const LIGHTEST_TREE: Property = Property::new(
    "the minimum tree",
    "The tree is Kruskal's, with links ordered by weight, then smaller id, then larger id.",
);

/// Building the minimum spanning tree.
#[derive(Clone, Debug, Default)]
pub struct MinimumTree {
    /// Kruskal's links, found once for all the final states of a check.
    expected: Arc<OnceLock<Vec<(End, End)>>>,
}

fn as_spanning<'a>(view: &View<'a, MinimumTree>) -> View<'a, SpanningTree> {
    let View { scenario, records, statuses, monitor } = *view;
    View { scenario, records, statuses, monitor }
}

impl Problem for MinimumTree {
    const NAME: &'static str = "minimum-tree";
    type Request = NoRequest;
    type Indication = Joined;
    type Record = Branch;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        [SpanningTree.properties(), vec![LIGHTEST_TREE]].concat()
    }

    #[inline]
    fn note(&self, place: &Place, seen: Observation<Self>, branch: &mut Branch) -> Judged {
        let Observation::Indicated(joined) = seen else { return Ok(()) };
        SpanningTree.note(place, Observation::Indicated(joined), branch)
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        SpanningTree.debts(&as_spanning(view), debts);
        let (network, ids) = (&view.scenario.network, &view.scenario.ids);
        let by_ids = |a: usize, b: usize| (ids[a].min(ids[b]), ids[a].max(ids[b]));
        let leaves_out = |end: &End| {
            let branch = view.record(end.node as usize);
            branch.joined && branch.parent != Some(end.port)
        };
        let expected = self.expected.get_or_init(|| network.minimum_tree(by_ids));
        if let Some((a, b)) = expected.iter().find(|(a, b)| leaves_out(a) && leaves_out(b)) {
            let (weight, a, b) = (network.weight(a.node as usize, a.port), a.node, b.node);
            debts.owe(LIGHTEST_TREE, 0, || {
                let (a, b) = (ids[a as usize], ids[b as usize]);
                format!("the link of weight {weight} between {a} and {b} is left out")
            });
        }
    }

    fn outcome(&self, view: &View<Self>) -> Outcome {
        let network = &view.scenario.network;
        let to_parent = |node| Some(network.weight(node, view.record(node).parent?).into());
        let mut weights: Vec<Weight> = (0..network.nodes()).filter_map(to_parent).collect();
        // Lightest first, so that rounding does not depend on where the root is.
        weights.sort_unstable();
        let total =
            Weight::from(jeton_core::Network::total_weight(weights.into_iter().map(f64::from)));
        let mut outcome = SpanningTree.outcome(&as_spanning(view));
        outcome.insert("tree_weight".to_owned(), total.into());
        outcome
    }
}
