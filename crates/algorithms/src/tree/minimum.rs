//! The problem: the spanning tree is the lightest.

use super::{Branch, Joined, SpanningTree};
use crate::weight::Weight;
use jeton_core::{
    Debts, Interest, Judged, NoRequest, Observation, Outcome, Place, PortSet, Problem,
};
use jeton_core::{Property, Result, Scenario, View};
use std::sync::{Arc, OnceLock};

/// The tree is the one that a sequential algorithm finds.
pub const LIGHTEST_TREE: Property = Property::safety(
    "the minimum tree",
    "The tree is Kruskal's, with links ordered by weight, then smaller id, then larger id.",
);

/// Building the minimum spanning tree.
#[derive(Clone, Debug, Default)]
pub struct MinimumTree {
    /// Each node's ports in Kruskal's tree, found once for all the states of a check.
    expected: Arc<OnceLock<Vec<PortSet>>>,
}

fn kruskal(scenario: &Scenario) -> Vec<PortSet> {
    let ids = &scenario.ids;
    let mut ports = vec![PortSet::default(); ids.len()];
    let links = scenario.network.minimum_tree(|a, b| (ids[a].min(ids[b]), ids[a].max(ids[b])));
    for end in links.into_iter().flat_map(|(a, b)| [a, b]) {
        ports[end.node as usize].insert(end.port);
    }
    ports
}

#[inline(always)]
fn seen_by_spanning(seen: Observation<MinimumTree>) -> Observation<SpanningTree> {
    match seen {
        Observation::Requested(request) => Observation::Requested(request),
        Observation::Indicated(joined) => Observation::Indicated(joined),
        Observation::Did(activity) => Observation::Did(activity),
        Observation::WrappedDid(activity) => Observation::WrappedDid(activity),
    }
}

fn as_spanning<'a>(view: &View<'a, MinimumTree>) -> View<'a, SpanningTree> {
    let View { scenario, records, statuses, monitor } = *view;
    View { scenario, records, statuses, monitor }
}

impl MinimumTree {
    /// Looks for a link left out, not for one too many: when a node crashes, the minimum tree of
    /// the others gains links but loses none between them.
    fn judge_links<'a>(
        &self,
        scenario: &Scenario,
        me: usize,
        records: &dyn Fn(usize) -> &'a Branch,
    ) -> Judged {
        let leaves_out = |node, port| {
            let branch = records(node);
            branch.stands() && branch.parent != Some(port) && !branch.children.contains(port)
        };
        for port in self.expected.get_or_init(|| kruskal(scenario))[me].iter() {
            let far = scenario.network.far_end(me, port);
            if leaves_out(me, port) && leaves_out(far.node as usize, far.port) {
                let (weight, other) = (scenario.network.weight(me, port), far.node as usize);
                let (a, b) = (scenario.ids[me.min(other)], scenario.ids[me.max(other)]);
                let detail =
                    format!("the link of weight {weight} between nodes {a} and {b} is left out");
                return Err(LIGHTEST_TREE.broken(detail));
            }
        }
        Ok(())
    }
}

impl Problem for MinimumTree {
    const NAME: &'static str = "minimum-tree";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self::default());
    const CROSS_CHECKS_IN_BULK: bool = true;
    type Request = NoRequest;
    type Indication = Joined;
    type Record = Branch;
    type Monitor = <SpanningTree as Problem>::Monitor;

    fn properties(&self) -> Vec<Property> {
        [SpanningTree.properties(), vec![LIGHTEST_TREE]].concat()
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, branch: &mut Branch) -> Judged {
        SpanningTree.note(place, seen_by_spanning(seen), branch)
    }

    #[inline(always)]
    fn watch(&self, place: &Place, seen: Observation<Self>, root: &mut Self::Monitor) -> Judged {
        SpanningTree.watch(place, seen_by_spanning(seen), root)
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        SpanningTree.interest(seen_by_spanning(seen))
    }

    fn cross_check<'a>(
        &self,
        place: &Place,
        told: Option<&Joined>,
        records: &dyn Fn(usize) -> &'a Branch,
    ) -> Judged {
        SpanningTree.cross_check(place, told, records)?;
        self.judge_links(place.scenario(), place.position(), records)
    }

    #[inline(always)]
    fn passes_cross_checks<'a>(
        &self,
        place: &mut Place,
        records: &dyn Fn(usize) -> &'a Branch,
    ) -> bool {
        let nodes = place.scenario().nodes();
        SpanningTree.passes_cross_checks(place, records)
            && (0..nodes).all(|node| self.judge_links(place.scenario(), node, records).is_ok())
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        SpanningTree.debts(&as_spanning(view), debts);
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
