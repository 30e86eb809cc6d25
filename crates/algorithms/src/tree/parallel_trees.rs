//! Parallel trees: every initiator runs its own copy of AC1.

use super::ac1_lean::{self, Ac1Lean};
use super::{Joined, JoinedOne, TreePerInitiator};
use crate::both::run_stage;
use jeton_core::Relation::{AtMost, Exactly};
use jeton_core::{Algorithm, Bound, Context, Ending, Entry, Id, Input, Kind, Node, Place};
use jeton_core::{Port, Wrapped};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A node's part in each tree that has reached it, by the id of the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct ParallelTrees(BTreeMap<Id, Wrapped<Ac1Lean>>);

/// A message of one of the copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tagged {
    /// The id of that copy's initiator.
    pub root: Id,
    /// What it sends.
    pub message: ac1_lean::Message,
}

impl ParallelTrees {
    fn run<C: Context<Self>>(&mut self, root: Id, input: Input<Ac1Lean>, ctx: &mut C) {
        let copy = self.0.entry(root).or_insert_with(|| Wrapped::stage(1, ctx, &()));
        if input == Input::Start {
            copy.allow_start();
        }
        let tag = |message| Tagged { root, message };
        let told = |Joined { parent, children }, ctx: &mut C| {
            ctx.indicate(JoinedOne { root, parent, children })
        };
        run_stage(copy, input, ctx, |it| it, tag, told);
    }
}

impl Node for ParallelTrees {
    type Problem = TreePerInitiator;
    type Message = Tagged;
    type Params = ();

    fn new(_: &Place, _: &()) -> Self {
        Self::default()
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.run(ctx.id(), Input::Start, ctx);
    }

    fn receive(&mut self, port: Port, tagged: Tagged, ctx: &mut impl Context<Self>) {
        self.run(tagged.root, Input::Receive(port, tagged.message), ctx);
    }

    fn kind(tagged: &Tagged, _: &()) -> Kind {
        Kind::of(&tagged.message)
    }
}

impl Algorithm for ParallelTrees {
    const ENTRY: Entry = Entry {
        name: "parallel-trees",
        idea: "Every initiator runs its own copy of ac1-lean, tagged with its id. That gives k \
               independent trees. No node knows k, so none can halt.",
        source: "Butelle, Algorithmes distribués, 2022",
        ending: Ending::FallsSilent,
        bounds: &[
            Bound::messages(Exactly, "2mk", |f| Some(2.0 * f.m * f.k)),
            // D lies between ecc and 2·ecc, and ecc takes one search to find.
            Bound::time(AtMost, "2·ecc + 1", |f| Some(2.0 * f.eccentricity() + 1.0)),
        ],
        example: "all:3 --initiators any",
        ..Entry::BLANK
    };
}
