//! The hot loop, compiled for each algorithm of the catalogue.

use super::block::Block;
use super::monitor::{AnyMonitor, TypedMonitor};
use super::share::{Ran, Share};
use jeton_core::{
    Algorithm, AnyNode, Catalogue, Layer, Node, Problem, Program, Record, Rounds, Timing,
};
use jeton_core::{Status, System};

type Runner = fn(Share) -> Ran;

/// The fastest way to run `system`.
pub(super) fn fastest(system: &System) -> Runner {
    let mut search = Search { system, found: |share| run_as(share, share.system) };
    // The loops take a while to compile, and only an optimised build with MPI gains from them.
    if cfg!(all(feature = "mpi", not(debug_assertions))) {
        jeton_algorithms::register(&mut search);
    }
    search.found
}

fn run_as<N: Node>(share: Share, system: &System<N>) -> Ran {
    let (ranks, seed) = (share.ranks, share.options.seed);
    let started = share.begin(size_of::<N>() + size_of::<Record<N>>() + size_of::<Status>())?;
    let monitor = || -> Box<dyn AnyMonitor> {
        Box::new(TypedMonitor::new(share.system, system.problem.clone(), ranks.count(), seed))
    };
    let block = Box::new(Block::new(system, share.blocks(), ranks.rank(), seed));
    share.conduct(started, block, ranks.leads().then(monitor))
}

struct Search<'a> {
    system: &'a System,
    found: Runner,
}

impl Search<'_> {
    fn consider<N: Node>(&mut self) {
        if self.system.typed::<N>().is_some() {
            self.found = |share| run_as(share, &share.system.typed::<N>().expect("it was before"));
        }
    }
}

impl Catalogue for Search<'_> {
    fn algorithm<A: Algorithm>(&mut self) {
        if const { !<A::Problem as Problem>::HAS_APPLICATION } {
            if const { matches!(A::ENTRY.timing, Timing::Rounds) } {
                self.consider::<Rounds<A>>();
            } else {
                self.consider::<A>();
            }
        }
    }

    fn program(&mut self, _: Program) {}

    fn layer<L: Layer<AnyNode>>(&mut self) {}
}
