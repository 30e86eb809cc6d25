//! The problem: the nodes' parents form one spanning tree.

use jeton_core::{Debts, Judged, NoRequest, Observation, Outcome, Place, Port, PortSet, Problem};
use jeton_core::{Property, View};
use serde::{Deserialize, Serialize};

/// The links chosen are a spanning tree.
pub const ONE_TREE: Property = Property::new(
    "one spanning tree",
    "Every node takes its place once, there is one root, and every chain of parents reaches it.",
);
/// Parents and children mirror each other.
pub const BOTH_ENDS_AGREE: Property =
    Property::new("both ends agree", "A node's children are the nodes whose parent it is.");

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
}

/// Building a rooted spanning tree.
#[derive(Clone, Debug)]
pub struct SpanningTree;

impl Problem for SpanningTree {
    const NAME: &'static str = "spanning-tree";
    type Request = NoRequest;
    type Indication = Joined;
    type Record = Branch;
    type Monitor = ();

    fn properties(&self) -> Vec<Property> {
        vec![ONE_TREE, BOTH_ENDS_AGREE]
    }

    #[inline(always)]
    fn note(&self, place: &Place, seen: Observation<Self>, branch: &mut Branch) -> Judged {
        let Observation::Indicated(Joined { parent, children }) = seen else { return Ok(()) };
        let id = || place.scenario().ids[place.position()];
        if branch.joined {
            return Err(ONE_TREE.broken(format!("{} takes its place twice", id())));
        }
        if let Some(port) =
            children.last().max(*parent).filter(|port| port.index() >= place.degree())
        {
            return Err(
                ONE_TREE.broken(format!("{} names port {port}, which it does not have", id()))
            );
        }
        *branch = Branch { joined: true, parent: *parent, children: children.clone() };
        Ok(())
    }

    fn heeds_only_indications(&self) -> bool {
        true
    }

    #[inline(always)]
    fn debts(&self, view: &View<Self>, debts: &mut Debts) {
        let (network, ids) = (&*view.scenario.network, &view.scenario.ids);
        let mut parents: Vec<u32> = (0..network.nodes() as u32).collect();
        let (mut root, mut mirrored, mut children) = (None, 0, 0);
        for (node, branch) in view.survivors() {
            children += branch.children.len();
            match branch.parent {
                _ if !branch.joined => debts.owe(ONE_TREE, node, || {
                    format!("{} never takes its place in the tree", ids[node])
                }),
                None => {
                    if let Some(other) = root.replace(node) {
                        debts.owe(ONE_TREE, node, || {
                            format!("{} and {} are both roots", ids[other], ids[node])
                        });
                    }
                }
                Some(port) => {
                    let far = network.far_end(node, port);
                    let (parent, above) = (far.node as usize, view.record(far.node as usize));
                    parents[node] = far.node;
                    if above.children.contains(far.port) {
                        mirrored += usize::from(!view.status(parent).is_crashed());
                    } else if above.joined {
                        debts.owe(BOTH_ENDS_AGREE, node, || {
                            format!("{} is not a child of its parent {}", ids[node], ids[parent])
                        });
                    }
                }
            }
        }
        if mirrored != children {
            owe_false_children(view, debts);
        }
        if let Some(node) = on_a_cycle(parents) {
            debts.owe(ONE_TREE, node, || format!("the parents of {} go round a cycle", ids[node]));
        }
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

fn owe_false_children(view: &View<SpanningTree>, debts: &mut Debts) {
    let ids = &view.scenario.ids;
    for (node, branch) in view.survivors() {
        for far in branch.children.iter().map(|port| view.scenario.network.far_end(node, port)) {
            let (child, below) = (far.node as usize, view.record(far.node as usize));
            if below.joined && below.parent != Some(far.port) {
                debts.owe(BOTH_ENDS_AGREE, child, || {
                    format!("{} is not the parent of its child {}", ids[node], ids[child])
                });
            }
        }
    }
}

/// A node on a cycle of `parents`, in which a node without a parent points to itself.
fn on_a_cycle(mut parents: Vec<u32>) -> Option<usize> {
    // Each walk is followed by a second that cuts its nodes loose, so no link is taken thrice.
    for first in 0..parents.len() {
        let (mut node, mut hops) = (first, 0);
        while parents[node] as usize != node {
            node = parents[node] as usize;
            hops += 1;
            if hops > parents.len() {
                return Some(node);
            }
        }
        node = first;
        for _ in 0..hops {
            node = std::mem::replace(&mut parents[node], node as u32) as usize;
        }
    }
    None
}
