//! The algorithms, compiled: each as a program, with a simulator of its own. It knows no option
//! and no other engine, so that this, the slowest part of a build, is seldom built again.

use jeton_core::report::Run;
use jeton_core::{Algorithm, AnyNode, Catalogue, Entry, Layer, Problem, Program, Result};
use jeton_core::{Node, Rounds, Stack, System, Timing};
use jeton_sim::{Options, Watchers, simulate, simulate_bare};
use std::any::TypeId;
use std::collections::BTreeMap;

type Simulate = fn(&System, &Options, Watchers) -> Result<Run>;

/// A layer, ready to wrap any program.
#[derive(Clone)]
pub struct ListedLayer {
    /// Its entry.
    pub entry: Entry,
    /// The name of the problem that it solves.
    pub problem: &'static str,
    /// Puts it round a program.
    pub wrap: fn(&Program) -> Result<Program>,
}

/// Programs and layers. A later one replaces an earlier one of the same name.
#[derive(Clone, Default)]
pub struct Compiled {
    /// Every algorithm, the wrong ones included.
    pub programs: Vec<Program>,
    /// Every layer.
    pub layers: Vec<ListedLayer>,
    /// The names of Jeton's own algorithms, if this build has not compiled them.
    pub left_out: Vec<&'static str>,
    /// By [`System::node_type`].
    simulators: BTreeMap<TypeId, Simulate>,
}

const KEYED: &str = "a simulator is listed under the type of its nodes";

impl Catalogue for Compiled {
    fn algorithm<A: Algorithm>(&mut self) {
        self.program(Program::of::<A>());
        if const { matches!(A::ENTRY.timing, Timing::Rounds) } {
            self.compile::<Rounds<A>>();
        } else {
            self.simulators.insert(TypeId::of::<A>(), |system, options, watchers| {
                simulate_bare(&system.typed::<A>().expect(KEYED), options, watchers)
            });
        }
    }

    fn program(&mut self, program: Program) {
        self.programs.retain(|other| other.entry.name != program.entry.name);
        self.programs.push(program);
    }

    fn layer<L: Layer<AnyNode>>(&mut self) {
        Untuned(self).layer::<L>();
        self.compile::<Stack<L, AnyNode>>();
    }

    fn wrong_layer<L: Layer<AnyNode>>(&mut self) {
        Untuned(self).layer::<L>();
    }
}

/// Adds algorithms and layers without a simulator each. Their runs are the same, only slower.
struct Untuned<'a>(&'a mut Compiled);

impl Catalogue for Untuned<'_> {
    fn algorithm<A: Algorithm>(&mut self) {
        self.program(Program::of::<A>());
    }

    fn program(&mut self, program: Program) {
        self.0.program(program);
    }

    fn layer<L: Layer<AnyNode>>(&mut self) {
        let (entry, problem) = (L::ENTRY, L::Problem::NAME);
        self.0.list(ListedLayer { entry, problem, wrap: Program::with::<L> });
    }
}

/// Adds the layers, and only notes the names of the algorithms.
#[cfg(not(feature = "algorithms"))]
struct LayersOnly<'a>(&'a mut Compiled);

#[cfg(not(feature = "algorithms"))]
impl Catalogue for LayersOnly<'_> {
    fn algorithm<A: Algorithm>(&mut self) {
        self.0.left_out.push(const { A::ENTRY.name });
    }

    fn program(&mut self, program: Program) {
        self.0.left_out.push(program.entry.name);
    }

    fn layer<L: Layer<AnyNode>>(&mut self) {
        Untuned(self.0).layer::<L>();
    }

    fn erratum<A: Algorithm>(&mut self) {
        self.algorithm::<A>();
    }

    fn variant<A: Algorithm>(&mut self, entry: Entry, _: impl jeton_core::Handler<A>) {
        self.0.left_out.push(entry.name);
    }

    fn wrong_layer<L: Layer<AnyNode>>(&mut self) {
        self.0.left_out.push(const { L::ENTRY.name });
    }
}

impl Compiled {
    /// Jeton's own algorithms and layers.
    pub fn standard() -> Self {
        let mut compiled = Self::default();
        // The simulators would double the time of a debug build.
        #[cfg(all(feature = "algorithms", debug_assertions))]
        jeton_algorithms::register(&mut Untuned(&mut compiled));
        #[cfg(not(feature = "algorithms"))]
        jeton_algorithms::register(&mut LayersOnly(&mut compiled));
        #[cfg(all(feature = "algorithms", not(debug_assertions)))]
        jeton_algorithms::register(&mut compiled);
        compiled
    }

    fn compile<N: Node>(&mut self) {
        self.simulators.insert(TypeId::of::<N>(), |system, options, watchers| {
            simulate(&system.typed::<N>().expect(KEYED), options, watchers)
        });
    }

    fn list(&mut self, layer: ListedLayer) {
        self.layers.retain(|other| other.entry.name != layer.entry.name);
        self.layers.push(layer);
    }

    /// Simulates `system` on the fastest path that there is for it.
    pub fn simulate(&self, system: &System, options: &Options, watchers: Watchers) -> Result<Run> {
        match system.node_type().and_then(|node| self.simulators.get(&node)) {
            Some(own) => own(system, options, watchers),
            None => simulate(system, options, watchers),
        }
    }
}
