//! The problem: the nodes' parents form one spanning tree.

use crate::application::{blame, id_at, owe_each};
use jeton_core::{Activity, Debts, Interest, Judged, NoRequest, Observation, Outcome, Place, Port};
use jeton_core::{Network, PortSet, Problem, Property, Result, Scenario, View};
use serde::{Deserialize, Serialize};

/// The links chosen can be part of one rooted tree.
pub const ONE_TREE: Property = Property::safety(
    "one spanning tree",
    "No node takes its place twice, no two nodes are roots, and no chain of parents is a cycle.",
);
/// Parents and children mirror each other.
pub const BOTH_ENDS_AGREE: Property =
    Property::safety("both ends agree", "A node's children are the nodes whose parent it is.");
/// The tree spans the network.
pub const ALL_JOIN: Property =
    Property::new("every node joins", "In the end every node has taken its place in the tree.");

/// A node's final place in the tree, which it tells its application once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Joined {
    /// The port to its parent; none at the root.
    pub parent: Option<Port>,
    /// The ports to its children.
    pub children: PortSet,
}

/// What the problem remembers of a node. Flat, since an `Option<Joined>` is a third larger.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Branch {
    /// Whether it has taken its place.
    pub joined: bool,
    /// The port to its parent.
    pub parent: Option<Port>,
    /// The ports to its children.
    pub children: PortSet,
    crashed: bool,
}

impl Branch {
    /// Whether the node is in the tree now. One that crashes leaves it.
    #[inline]
    pub(super) fn stands(&self) -> bool {
        self.joined && !self.crashed
    }
}

/// Building a rooted spanning tree.
#[derive(Clone, Debug)]
pub struct SpanningTree;

impl Problem for SpanningTree {
    const NAME: &'static str = "spanning-tree";
    const SET_UP: fn(&Scenario) -> Result<Self> = |_| Ok(Self);
    const CROSS_CHECKS_IN_BULK: bool = true;
    type Request = NoRequest;
    type Indication = Joined;
    type Record = Branch;
    /// The position of the living root.
    type Monitor = Option<usize>;

    fn properties(&self) -> Vec<Property> {
        vec![ONE_TREE, BOTH_ENDS_AGREE, ALL_JOIN]
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, branch: &mut Branch) -> Judged {
        match seen {
            Observation::Did(Activity::Crashed) => branch.crashed = true,
            // It left the tree when it crashed, so it must join again.
            Observation::Did(Activity::Restarted) => *branch = Branch::default(),
            _ => {}
        }
        let Observation::Indicated(Joined { parent, children }) = seen else { return Ok(()) };
        if branch.joined {
            return blame(place, ONE_TREE, "takes its place twice");
        }
        if let Some(port) =
            children.last().max(*parent).filter(|port| port.index() >= place.degree())
        {
            return blame(place, ONE_TREE, format!("names port {port}, which it does not have"));
        }
        *branch =
            Branch { joined: true, parent: *parent, children: children.clone(), crashed: false };
        Ok(())
    }

    #[inline(always)]
    fn watch(&self, place: &Place, seen: Observation<Self>, root: &mut Option<usize>) -> Judged {
        match seen {
            Observation::Indicated(Joined { parent: None, .. }) => {
                let me = place.position();
                if let Some(other) = root.replace(me).filter(|&other| other != me) {
                    let [one, other] = [other, me].map(|node| id_at(place, node));
                    return Err(ONE_TREE.broken(format!("nodes {one} and {other} are both roots")));
                }
            }
            Observation::Did(Activity::Crashed) => {
                _ = root.take_if(|root| *root == place.position())
            }
            _ => {}
        }
        Ok(())
    }

    fn interest(&self, seen: Observation<Self>) -> Interest {
        match seen {
            Observation::Indicated(Joined { parent: None, .. }) => Interest::MayHasten,
            Observation::Did(Activity::Crashed) => Interest::Ordered,
            _ => Interest::None,
        }
    }

    #[inline(always)]
    fn cross_check<'a>(
        &self,
        place: &Place,
        _: Option<&Joined>,
        records: &dyn Fn(usize) -> &'a Branch,
    ) -> Judged {
        let (network, me) = (&*place.scenario().network, place.position());
        let branch = records(me);
        if !branch.stands() {
            return Ok(());
        }
        let (mut is_below, mut is_above) = (false, false);
        for port in place.ports() {
            let far = network.far_end(me, port);
            let (other, theirs) = (far.node as usize, records(far.node as usize));
            if theirs.stands() {
                let (is_parent, is_child) =
                    (branch.parent == Some(port), theirs.parent == Some(far.port));
                judge_link(place, (me, is_parent), (other, theirs.children.contains(far.port)))?;
                judge_link(place, (other, is_child), (me, branch.children.contains(port)))?;
                is_below |= is_parent;
                is_above |= is_child;
            }
        }
        if is_below && is_above && is_on_a_cycle(network, me, records) {
            let id = id_at(place, me);
            return Err(ONE_TREE.broken(format!("the parents of node {id} go round a cycle")));
        }
        Ok(())
    }

    /// If each parent lists the nodes that name it, equal counts leave it no child to spare.
    #[inline(always)]
    fn passes_cross_checks<'a>(
        &self,
        place: &mut Place,
        records: &dyn Fn(usize) -> &'a Branch,
    ) -> bool {
        let network = &*place.scenario().network;
        let (nodes, mut parents) = (0..network.nodes(), vec![NO_PARENT; network.nodes()]);
        let (mut all_agree, mut all_stand, mut named, mut listed) = (true, true, 0, 0);
        for node in nodes.clone() {
            let branch = records(node);
            all_stand &= branch.stands();
            listed += branch.children.len();
            if let Some(far) = branch.parent.map(|port| network.far_end(node, port)) {
                let parent = records(far.node as usize);
                all_agree &= parent.children.contains(far.port) | !parent.stands();
                (parents[node], named) = (far.node, named + 1);
            }
        }
        let has_no_child_to_spare = |node| {
            let mut children =
                records(node).children.iter().map(|port| network.far_end(node, port));
            children.all(|far| {
                let child = records(far.node as usize);
                child.parent == Some(far.port) || !child.stands()
            })
        };
        all_agree
            && if all_stand { named == listed } else { nodes.clone().all(has_no_child_to_spare) }
            && is_forest(&parents)
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    #[inline(always)]
    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        owe_each(view, debts, ALL_JOIN, "never takes its place in the tree", |it| !it.joined);
    }

    #[inline(always)]
    fn outcome(&self, view: &View<Self>) -> Outcome {
        let (mut root, mut links) = (None, 0);
        for node in 0..view.scenario.nodes() {
            match view.record(node) {
                Branch { parent: Some(_), .. } => links += 1,
                Branch { joined: true, .. } => root = root.or(Some(view.scenario.ids[node])),
                Branch { .. } => {}
            }
        }
        let mut outcome = Outcome::from_iter([
            ("root".to_owned(), root.into()),
            ("tree_links".to_owned(), links.into()),
        ]);
        if view.scenario.lists_parents {
            let port = |node| view.record(node).parent.map(Port::index);
            outcome.insert("parent_ports".into(), (0..view.scenario.nodes()).map(port).collect());
        }
        outcome
    }
}

/// Whether `child` names `parent` exactly if `parent` names `child`.
#[inline]
fn judge_link(
    place: &Place,
    (child, names_parent): (usize, bool),
    (parent, names_child): (usize, bool),
) -> Judged {
    if names_parent == names_child {
        Ok(())
    } else {
        disagreement(place, [child, parent], names_parent)
    }
}

#[cold]
fn disagreement(place: &Place, ends: [usize; 2], names_parent: bool) -> Judged {
    let [child, parent] = ends.map(|node| id_at(place, node));
    Err(BOTH_ENDS_AGREE.broken(if names_parent {
        format!("node {child} has node {parent} as its parent, but is not among its children")
    } else {
        format!("node {parent} has node {child} as a child, but is not its parent")
    }))
}

const NO_PARENT: u32 = u32::MAX;

/// Whether `parents` go round no cycle: taking away leaf after leaf then leaves nothing (Kahn 1962).
fn is_forest(parents: &[u32]) -> bool {
    // The last count stands for all missing parents.
    let mut children = vec![0u32; parents.len() + 1];
    let parent_of = |node: usize| (parents[node] as usize).min(parents.len());
    (0..parents.len()).for_each(|node| children[parent_of(node)] += 1);
    children[parents.len()] += 1;
    // Whether a node has become a leaf cannot be predicted, so nothing branches on it.
    let (mut leaves, mut found, mut taken) = (vec![0; parents.len() + 1], 0, 0);
    for (node, &count) in children[..parents.len()].iter().enumerate() {
        leaves[found] = node as u32;
        found += usize::from(count == 0);
    }
    while taken < found {
        let parent = parent_of(leaves[taken] as usize);
        children[parent] -= 1;
        leaves[found] = parent as u32;
        (found, taken) = (found + usize::from(children[parent] == 0), taken + 1);
    }
    taken == parents.len()
}

/// Whether the chain of parents from `start` comes back to it.
///
/// All of such a cycle descends from `start`, so the search climbs one link for each descendant
/// and stops when either runs out. Joining two parts of a tree thus costs the smaller of them, and
/// a whole tree n log n in any order of joining.
fn is_on_a_cycle<'a>(
    network: &Network,
    start: usize,
    records: &dyn Fn(usize) -> &'a Branch,
) -> bool {
    let parent_of = |node: usize| {
        let branch = records(node);
        Some(network.far_end(node, branch.parent.filter(|_| branch.stands())?).node as usize)
    };
    let (mut ancestor, mut descendants) = (start, vec![start]);
    while let Some(node) = descendants.pop() {
        match parent_of(ancestor) {
            None => return false,
            Some(parent) if parent == start => return true,
            Some(parent) => ancestor = parent,
        }
        let children = records(node).children.iter();
        let children = children.map(|port| network.far_end(node, port).node as usize);
        descendants.extend(children.filter(|&child| parent_of(child) == Some(node)));
    }
    false
}
