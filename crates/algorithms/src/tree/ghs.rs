//! Gallager-Humblet-Spira: fragments of the minimum tree merge along their lightest outgoing links.

use super::elected::conclude;
use super::{ElectedTree, Joined, MinimumTree};
use crate::election::Winner;
use crate::weight::Weight;
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::property::NO_MESSAGE_LEFT;
use jeton_core::{Algorithm, Bound, Context, Entry, Id, Knows, Needs, Node, Place, Port, PortSet};
use jeton_core::{Result, Scenario, refuse};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::{cmp::Reverse, mem::take};

/// A link's weight, then the smaller and the larger id at its ends. No two links have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub Weight, pub Id, pub Id);

impl Key {
    /// Whether it comes before `other`, where none stands for infinity.
    fn beats(self, other: Option<Key>) -> bool {
        other.is_none_or(|other| self < other)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
enum State {
    #[default]
    Sleeping,
    Finding,
    Found,
    Halted,
}

/// A node of any network. Aligned, it fills three cache lines and not four, which saves an
/// eighth of the cache misses of a large run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[repr(align(64))]
pub struct Ghs {
    /// A copy, since reading it from the context is a cache miss on a large network.
    #[serde(skip)]
    id: Id,
    state: State,
    level: u8,
    /// The larger id on its fragment's core link, which names the fragment as well as the link's
    /// key would: fragments share no node.
    fragment: Id,
    /// The way to the core.
    parent: Option<Port>,
    branches: PortSet,
    rejected: PortSet,
    /// Its ports, heaviest first. Those that are no longer basic are dropped as they come up.
    untried: SmallVec<[Port; 10]>,
    testing: Option<Port>,
    /// Children that have not reported yet.
    pending: u32,
    /// The lightest outgoing link found so far, and the way to it.
    best: Option<Key>,
    best_port: Option<Port>,
    /// Messages that came too early, oldest first.
    deferred: SmallVec<[(Port, Message); 1]>,
    /// Whether this event has changed what they wait for. That happens at most three times on
    /// each level, so a long backlog is not searched for each message.
    #[serde(skip)]
    unblocked: bool,
}

/// What fragments and their members say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Message {
    /// This is the lightest link out of my fragment.
    Connect { level: u8 },
    /// You are in this fragment, which may be looking for its lightest outgoing link.
    Initiate { level: u8, fragment: Id, finding: bool },
    /// Are you in another fragment than this?
    Test { level: u8, fragment: Id },
    /// I am, and this is my id.
    Accept(Id),
    /// I am not.
    Reject,
    /// The lightest link out of my subtree, if there is one.
    Report(Option<Key>),
    /// Connect over the link that you reported.
    ChangeRoot,
    /// The tree is complete, with this root.
    Halt(Id),
}

impl Ghs {
    fn is_basic(&self, port: Port) -> bool {
        !self.branches.contains(port) && !self.rejected.contains(port)
    }

    fn lightest_basic(&mut self) -> Option<Port> {
        while !self.is_basic(*self.untried.last()?) {
            self.untried.pop();
        }
        self.untried.last().copied()
    }

    fn handle(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        let finding = self.state == State::Finding;
        match message {
            Message::Connect { level } if level < self.level => {
                self.branches.insert(port);
                self.pending += u32::from(finding);
                let (level, fragment) = (self.level, self.fragment);
                ctx.send(port, Message::Initiate { level, fragment, finding });
            }
            Message::Connect { .. } if self.is_basic(port) => self.deferred.push((port, message)),
            // Both fragments chose this link, which is the core of their union.
            Message::Connect { .. } => {
                let (level, fragment) = (self.level + 1, self.id.max(ctx.neighbour_id(port)));
                ctx.send(port, Message::Initiate { level, fragment, finding: true });
            }
            Message::Initiate { level, fragment, finding } => {
                self.state = if finding { State::Finding } else { State::Found };
                (self.level, self.fragment, self.parent) = (level, fragment, Some(port));
                (self.best, self.best_port, self.unblocked) = (None, None, true);
                for child in self.branches.iter().filter(|&branch| branch != port) {
                    ctx.send(child, message);
                    self.pending += u32::from(finding);
                }
                if finding {
                    self.test(ctx);
                }
            }
            // This node may be in that fragment and not know it yet.
            Message::Test { level, .. } if level > self.level => {
                self.deferred.push((port, message));
            }
            Message::Test { fragment, .. } if fragment != self.fragment => {
                ctx.send(port, Message::Accept(self.id));
            }
            // Two tests that cross reject each other.
            Message::Test { .. } if self.testing != Some(port) => {
                self.rejected.insert(port);
                ctx.send(port, Message::Reject);
            }
            Message::Test { .. } | Message::Reject => {
                self.rejected.insert(port);
                self.test(ctx);
            }
            Message::Accept(other) => {
                self.testing = None;
                let link = Key(ctx.weight(port).into(), self.id.min(other), self.id.max(other));
                self.consider(Some(link), port, ctx);
            }
            Message::Report(best) if Some(port) != self.parent => {
                self.pending -= 1;
                self.consider(best, port, ctx);
            }
            // From here on, the report is that of the other half of the fragment.
            Message::Report(_) if finding => self.deferred.push((port, message)),
            Message::Report(best) if self.best.is_some_and(|own| own.beats(best)) => {
                self.change_root(ctx);
            }
            Message::Report(Some(_)) => {}
            Message::Report(None) => {
                self.parent.take_if(|_| self.fragment == self.id);
                self.finish(self.fragment, Some(port), ctx);
            }
            Message::ChangeRoot => self.change_root(ctx),
            Message::Halt(leader) => self.finish(leader, Some(port), ctx),
        }
    }

    fn test(&mut self, ctx: &mut impl Context<Self>) {
        self.testing = self.lightest_basic();
        match self.testing {
            Some(port) => {
                ctx.send(port, Message::Test { level: self.level, fragment: self.fragment });
            }
            None => self.report(ctx),
        }
    }

    fn consider(&mut self, link: Option<Key>, port: Port, ctx: &mut impl Context<Self>) {
        if link.is_some_and(|link| link.beats(self.best)) {
            (self.best, self.best_port) = (link, Some(port));
        }
        self.report(ctx);
    }

    fn report(&mut self, ctx: &mut impl Context<Self>) {
        if self.pending == 0 && self.testing.is_none() {
            (self.state, self.unblocked) = (State::Found, true);
            ctx.send(self.parent.expect("a search has a core"), Message::Report(self.best));
        }
    }

    fn change_root(&mut self, ctx: &mut impl Context<Self>) {
        let port = self.best_port.expect("the best link lies this way");
        if self.branches.insert(port) {
            self.unblocked = true;
            ctx.send(port, Message::Connect { level: self.level });
        } else {
            ctx.send(port, Message::ChangeRoot);
        }
    }

    /// Halts, and tells every branch but the one that `knows`.
    fn finish(&mut self, leader: Id, knows: Option<Port>, ctx: &mut impl Context<Self>) {
        (self.state, self.unblocked) = (State::Halted, true);
        for child in self.branches.iter().filter(|&branch| Some(branch) != knows) {
            ctx.send(child, Message::Halt(leader));
        }
        let children = self.branches.iter().filter(|&branch| Some(branch) != self.parent).collect();
        conclude(leader, Joined { parent: self.parent, children }, ctx);
    }

    /// Offers the deferred messages again, from the oldest each time that something changes.
    fn retry(&mut self, ctx: &mut impl Context<Self>) {
        while take(&mut self.unblocked) && !self.deferred.is_empty() {
            if self.state == State::Halted {
                let detail = format!("node {} halts with {:?} deferred", self.id, self.deferred);
                return ctx.violate(NO_MESSAGE_LEFT.broken(detail));
            }
            let mut backlog = take(&mut self.deferred).into_iter();
            while !self.unblocked
                && let Some((port, message)) = backlog.next()
            {
                self.handle(port, message, ctx);
            }
            self.deferred.extend(backlog);
        }
    }
}

impl Node for Ghs {
    type Problem = ElectedTree<MinimumTree>;
    type Message = Message;
    type Params = ();

    fn new(place: &Place, _: &()) -> Self {
        let mut links: SmallVec<[_; 32]> =
            place.ports().map(|port| (Weight::from(place.weight(port)), port)).collect();
        links.sort_unstable_by_key(|&(weight, _)| Reverse(weight));
        // Among one node's links of equal weight, the keys are in the order of the neighbours' ids.
        for equals in links.chunk_by_mut(|a, b| a.0 == b.0) {
            equals.sort_by_key(|&(_, port)| Reverse(place.neighbour_id(port)));
        }
        let untried = links.iter().map(|&(_, port)| port).collect();
        Self { id: place.id(), untried, ..Self::default() }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        if self.state == State::Sleeping {
            self.state = State::Found;
            let Some(port) = self.lightest_basic() else { return self.finish(self.id, None, ctx) };
            self.branches.insert(port);
            ctx.send(port, Message::Connect { level: 0 });
        }
    }

    fn receive(&mut self, port: Port, message: Message, ctx: &mut impl Context<Self>) {
        self.start(ctx);
        self.handle(port, message, ctx);
        self.retry(ctx);
    }
}

impl Algorithm for Ghs {
    const ENTRY: Entry = Entry {
        name: "ghs",
        idea: "Fragments of the minimum tree merge along their lightest outgoing links. A fragment \
               is absorbed by one of a higher level; two of one level that choose the same link \
               go up a level, so there are at most log₂n. Equal weights are ordered by the ids at \
               the two ends. The larger end of the last core link is the root and the leader.",
        source: "Gallager, Humblet and Spira, ACM TOPLAS 5(1), 1983 [GaHS83]",
        needs: Needs {
            fifo: true,
            knows: Knows::WEIGHTS.union(Knows::NEIGHBOURS),
            ..Needs::NOTHING
        },
        bounds: &[
            Bound::messages(AtMost, "2m + 5n·log₂n + n - 2", |f| {
                Some(2.0 * f.m + 5.0 * f.n * f.n.log2() + (f.n - 2.0).max(0.0))
            }),
            Bound::kind("Halt", Exactly, "n - 2", |f| (f.n > 1.0).then_some(f.n - 2.0)),
        ],
        example: "all:3 --draw-weights all --initiators any",
        ..Entry::BLANK
    };

    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        // Only a layer that needs a ring brings these about.
        if scenario.nodes() <= 2 && scenario.network.links() >= scenario.nodes() as u64 {
            refuse!("ghs cannot order a loop or two parallel links; use a ring of three or more");
        }
        Ok(ElectedTree::rooted_at(Winner::Any, MinimumTree::default()))
    }
}
