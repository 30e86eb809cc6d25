//! The hot loop, compiled for each algorithm of the catalogue.

use super::{Ran, run_as};
use crate::Ranks;
use jeton_core::{Algorithm, AnyNode, Catalogue, Layer, Problem, Program, System};
use jeton_sim::Options;

type Runner = fn(&Ranks, &System, &Options) -> Ran;

/// The fastest way to run `system`.
pub(super) fn fastest(system: &System) -> Runner {
    let mut search = Search { system, found: run_as::<AnyNode> };
    // Without MPI nobody needs the loops, and they take a while to compile.
    if cfg!(feature = "mpi") {
        jeton_algorithms::register(&mut search);
    }
    search.found
}

struct Search<'a> {
    system: &'a System,
    found: Runner,
}

impl Catalogue for Search<'_> {
    fn algorithm<A: Algorithm>(&mut self) {
        if const { !<A::Problem as Problem>::HAS_APPLICATION } && self.system.typed::<A>().is_some()
        {
            self.found = |ranks, system, options| {
                run_as(ranks, &system.typed::<A>().expect("it was typed before"), options)
            };
        }
    }

    fn program(&mut self, _: Program) {}

    fn layer<L: Layer<AnyNode>>(&mut self) {}
}
