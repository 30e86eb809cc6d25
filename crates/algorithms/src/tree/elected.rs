//! The problem of a tree whose root every node knows as the leader.

use super::{Branch, Joined, SpanningTree};
use crate::both::{Both, Either, OneShot, Tie};
use crate::election::{Ballot, Elected, Election, Winner};
use jeton_core::{Context, Id, Judged, Node, Place, Property};

/// The election and the tree agree.
pub const LEADER_IS_ROOT: Property =
    Property::safety("the leader is the root", "The root of the tree is the node that is elected.");

/// Building the tree `T` and electing its root.
pub type ElectedTree<T = SpanningTree> = Both<Election, T>;

impl<T: OneShot<Record = Branch>> ElectedTree<T> {
    /// The problem `tree`, with `winner` at the root.
    pub fn rooted_at(winner: Winner, tree: T) -> Self {
        let tie = Tie { property: LEADER_IS_ROOT, judge: root_names_itself };
        Both::new(Election { winner }, tree).tied_by(tie)
    }
}

fn root_names_itself(place: &Place, ballot: &Ballot, branch: &Branch) -> Judged {
    match ballot.leader {
        Some(leader) if branch.joined && branch.parent.is_none() && leader != place.id() => {
            Err(LEADER_IS_ROOT
                .broken(format!("node {} is the root, but names {leader} as leader", place.id())))
        }
        Some(leader) if branch.parent.is_some() && leader == place.id() => {
            Err(LEADER_IS_ROOT.broken(format!("node {leader} is the leader, but has a parent")))
        }
        _ => Ok(()),
    }
}

/// Tells the application the leader and the node's place, and halts.
pub(super) fn conclude<N, T>(leader: Id, place: Joined, ctx: &mut impl Context<N>)
where
    N: Node<Problem = ElectedTree<T>>,
    T: OneShot<Indication = Joined>,
{
    ctx.indicate(Either::First(Elected(leader)));
    ctx.indicate(Either::Second(place));
    ctx.halt();
}
