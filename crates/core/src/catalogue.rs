//! Listing algorithms and layers.

use crate::{Algorithm, AnyNode, Entry, Handler, Layer, Program};

/// Whoever reads a list of algorithms. A trait, so that each keeps its type for the hot loops.
pub trait Catalogue {
    /// Adds an algorithm.
    fn algorithm<A: Algorithm>(&mut self);
    /// Adds a program that needs no hot loop of its own, such as a wrong version.
    fn program(&mut self, program: Program);
    /// Adds a layer.
    fn layer<L: Layer<AnyNode>>(&mut self);

    /// Adds a version that is wrong on purpose.
    fn erratum<A: Algorithm>(&mut self) {
        self.program(Program::of::<A>());
    }

    /// Adds a [variant](Program::variant) of `A` that is wrong on purpose.
    fn variant<A: Algorithm>(&mut self, entry: Entry, handler: impl Handler<A>) {
        self.program(Program::variant(entry, handler));
    }

    /// Adds a layer that is wrong on purpose.
    fn wrong_layer<L: Layer<AnyNode>>(&mut self) {
        self.layer::<L>();
    }
}
