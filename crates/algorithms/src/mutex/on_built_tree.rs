//! Naimi-Trehel from a spanning tree that the nodes build first. The root gets the token.

use super::naimi_trehel::{self, FirstTree, NaimiTrehel, Rank};
use super::{MutualExclusion, Request, per_entry};
use crate::both::{Either, run_stage};
use crate::tree::{Joined, dfs::Dfs, echo::Echo, ghs::Ghs};
use jeton_core::{Algorithm, Bound, Context, Entry, Input, Kind, Knows};
use jeton_core::{Needs, Node, Place, Port, Problem, Relation, Timer, Topology, Wrapped};
use serde::Serialize;

/// An algorithm that leaves each node with its place in a rooted spanning tree.
pub trait TreeBuilder: Algorithm<Problem: Problem<Indication: Into<Option<Joined>>>> {
    /// The name of Naimi-Trehel on its tree.
    const NAME: &'static str;
    /// The idea of that composition.
    const IDEA: &'static str;
}

impl TreeBuilder for Echo {
    const NAME: &'static str = "naimi-trehel-on-echo";
    const IDEA: &'static str = "Naimi-Trehel from the tree that echo builds.";
}

impl TreeBuilder for Dfs {
    const NAME: &'static str = "naimi-trehel-on-dfs";
    const IDEA: &'static str = "Naimi-Trehel from a depth-first tree, which here is a path.";
}

impl TreeBuilder for Ghs {
    const NAME: &'static str = "naimi-trehel-on-ghs";
    const IDEA: &'static str = "Naimi-Trehel from the minimum tree that GHS builds.";
}

/// The node's place in the tree, if `indication` tells it.
impl<A> From<Either<A, Joined>> for Option<Joined> {
    fn from(indication: Either<A, Joined>) -> Self {
        match indication {
            Either::First(_) => None,
            Either::Second(joined) => Some(joined),
        }
    }
}

/// A node that runs `T`, and Naimi-Trehel from the moment that it knows its parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct OnBuiltTree<T> {
    builder: Wrapped<T>,
    lock: Wrapped<NaimiTrehel>,
    /// What waits for the parent to be known; `None` once it is.
    held: Option<Held>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
struct Held {
    asked: bool,
    messages: Vec<(Port, naimi_trehel::Message)>,
}

const LOCK: &str = NaimiTrehel::ENTRY.name;

impl<T: TreeBuilder> OnBuiltTree<T> {
    fn run_builder<C: Context<Self>>(&mut self, input: Input<T>, ctx: &mut C) {
        let mut joined = None;
        let told =
            |result, _: &mut C| joined = Into::<Option<Joined>>::into(result).or(joined.take());
        run_stage(&mut self.builder, input, ctx, |it| &it.0, Either::First, told);
        if let Some(Joined { parent, .. }) = joined
            && let Some(held) = self.held.take()
        {
            self.lock.node = NaimiTrehel::under(parent.map(|up| ctx.neighbour_rank(up) as Rank));
            if held.asked {
                self.run_lock(Input::Request(Request::Acquire), ctx);
            }
            for (port, message) in held.messages {
                self.run_lock(Input::Receive(port, message), ctx);
            }
        }
    }

    fn run_lock<C: Context<Self>>(&mut self, input: Input<NaimiTrehel>, ctx: &mut C) {
        let told = |enter, ctx: &mut C| ctx.indicate(enter);
        run_stage(&mut self.lock, input, ctx, |it| &it.1, Either::Second, told);
    }
}

impl<T: TreeBuilder> Node for OnBuiltTree<T> {
    type Problem = MutualExclusion;
    type Message = Either<T::Message, naimi_trehel::Message>;
    type Params = (T::Params, FirstTree);

    fn new(place: &Place, (builder, lock): &Self::Params) -> Self {
        let (builder, lock) = (Wrapped::new(place, builder), Wrapped::stage(1, place, lock));
        Self { builder, lock, held: Some(Held::default()) }
    }

    fn start(&mut self, ctx: &mut impl Context<Self>) {
        self.run_builder(Input::Start, ctx);
    }

    fn request(&mut self, request: Request, ctx: &mut impl Context<Self>) {
        match &mut self.held {
            Some(held) => held.asked = true,
            None => self.run_lock(Input::Request(request), ctx),
        }
    }

    fn receive(&mut self, port: Port, message: Self::Message, ctx: &mut impl Context<Self>) {
        match (message, &mut self.held) {
            (Either::First(message), _) => self.run_builder(Input::Receive(port, message), ctx),
            (Either::Second(message), Some(held)) => held.messages.push((port, message)),
            (Either::Second(message), None) => self.run_lock(Input::Receive(port, message), ctx),
        }
    }

    fn timer(&mut self, timer: Timer, ctx: &mut impl Context<Self>) {
        if let Some(timer) = self.builder.claim(timer) {
            self.run_builder(Input::Timer(timer), ctx);
        }
    }

    fn kind(message: &Self::Message, (builder, _): &Self::Params) -> Kind {
        match message {
            Either::First(sent) => T::kind(sent, builder).within(0, 2).charged_to(T::ENTRY.name),
            Either::Second(sent) => Kind::of(sent).within(1, 2).charged_to(LOCK),
        }
    }
}

impl<T: TreeBuilder> Algorithm for OnBuiltTree<T> {
    const ENTRY: Entry = Entry {
        name: T::NAME,
        idea: T::IDEA,
        needs: Needs {
            topology: Topology::Complete,
            knows: T::ENTRY.needs.knows.union(Knows::RANK),
            ..T::ENTRY.needs
        },
        params: T::ENTRY.params,
        bounds: &[Bound::part(LOCK, Relation::AtMost, "n per entry", |f| per_entry(f, f.n))],
        example: "complete:3",
        ..NaimiTrehel::ENTRY
    };
}
