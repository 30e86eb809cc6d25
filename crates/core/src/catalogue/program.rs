//! An algorithm and its layers, as a value.

use super::{Algorithm, Bound, Ending, Entry, Needs, Param, Params};
use crate::{AnyNode, Layer, Layered, Parts, Problem, Result, Scenario, Stack, refuse};
use crate::{Formula, Rounds, Timing};
use std::{any::TypeId, sync::Arc};

type MakeFormulas = dyn Fn(&Scenario) -> Result<Vec<Formula>> + Send + Sync;
type Build = dyn Fn(&Scenario) -> Result<Parts> + Send + Sync;

/// What runs at every node, before a scenario is chosen.
#[derive(Clone)]
pub struct Program {
    /// The algorithm's entry.
    pub entry: Entry,
    /// The entries of its layers, innermost first.
    pub layers: Vec<Entry>,
    /// The name of the algorithm's problem.
    pub problem: &'static str,
    /// Whether an application makes requests.
    pub has_application: bool,
    /// What the whole assumes.
    pub needs: Needs,
    /// How the whole ends.
    pub ending: Ending,
    /// See [`Entry::check_requests`].
    pub check_requests: Option<u32>,
    /// The settings of the algorithm, its problem and its layers.
    pub params: Vec<Param>,
    /// Whether it has temporal properties, which can tell the nodes apart by rank.
    pub has_formulas: bool,
    /// The file that `--properties` has added to it.
    pub properties_file: Option<String>,
    pub(crate) added_formulas: Vec<Arc<MakeFormulas>>,
    pub(crate) node: Option<TypeId>,
    pub(crate) build: Arc<Build>,
    audit: Option<Arc<dyn Fn() -> Result<()> + Send + Sync>>,
}

impl Program {
    /// The most layers that one program may have.
    pub const MAX_LAYERS: usize = 8;

    /// The algorithm `A` alone.
    pub fn of<A: Algorithm>() -> Self {
        let program = Self::new::<A::Problem>(A::ENTRY, Parts::of::<A>);
        let in_rounds = A::ENTRY.timing == Timing::Rounds;
        let node = Some(if in_rounds { TypeId::of::<Rounds<A>>() } else { TypeId::of::<A>() });
        Self { node, has_formulas: !A::PROPERTIES.is_empty(), ..program }
    }

    /// An algorithm for the problem `P` that is put together at run time, by `build`.
    pub fn new<P: Problem>(
        entry: Entry,
        build: impl Fn(&Scenario) -> Result<Parts> + Send + Sync + 'static,
    ) -> Self {
        Self::posing(entry, (P::NAME, P::HAS_APPLICATION, P::PARAMS), Arc::new(build))
    }

    // This and `stacked` take no type, so that they are compiled once.
    fn posing(
        entry: Entry,
        (problem, has_application, problem_params): (&'static str, bool, &[Param]),
        build: Arc<Build>,
    ) -> Self {
        Self {
            entry,
            layers: Vec::new(),
            problem,
            has_application,
            needs: entry.needs,
            ending: entry.ending,
            check_requests: entry.check_requests,
            params: [entry.params, problem_params].concat(),
            has_formulas: false,
            properties_file: None,
            added_formulas: Vec::new(),
            node: None,
            build,
            audit: None,
        }
    }

    /// This program, also judged by the formulas that `make` gives for a scenario.
    pub fn with_formulas(
        mut self,
        make: impl Fn(&Scenario) -> Result<Vec<Formula>> + Send + Sync + 'static,
    ) -> Self {
        self.added_formulas.push(Arc::new(make));
        Self { has_formulas: true, ..self }
    }

    /// This program under the layer `L`.
    pub fn with<L: Layer<AnyNode>>(&self) -> Result<Self> {
        let (inner, inner_halts) = (self.build.clone(), self.ending == Ending::Halts);
        let build = move |scenario: &Scenario| {
            let inner = inner(scenario)?;
            let problem = Layered { own: L::problem(scenario)?, inner: inner.problem, inner_halts };
            let params = (L::Params::read(scenario)?, inner.params);
            let mut parts = Parts::new::<Stack<L, AnyNode>>(params, problem);
            (parts.formulas, parts.any_first_state) = (inner.formulas, inner.any_first_state);
            Ok(parts)
        };
        let mut stacked = self.stacked(L::ENTRY, L::Problem::PARAMS, Arc::new(build))?;
        stacked.node = Some(TypeId::of::<Stack<L, AnyNode>>());
        L::adapt(self, &mut stacked)?;
        Ok(stacked)
    }

    fn stacked(&self, layer: Entry, problem_params: &[Param], build: Arc<Build>) -> Result<Self> {
        if self.layers.iter().any(|other| other.name == layer.name) {
            refuse!("--with {} is given twice", layer.name);
        }
        if self.entry.timing == Timing::Rounds {
            refuse!("{} works in rounds, so no layer can wrap it", self.name());
        }
        if self.layers.len() == Self::MAX_LAYERS {
            refuse!("a program has at most {} layers", Self::MAX_LAYERS);
        }
        let Some(needs) = self.needs.and(layer.needs) else {
            let (outer, inner) = (layer.needs.topology.describe(), self.needs.topology.describe());
            refuse!("{} needs {outer}, but {} needs {inner}", layer.name, self.name());
        };
        Ok(Self {
            layers: [&self.layers[..], &[layer]].concat(),
            needs,
            ending: if self.ending == Ending::Forever { Ending::Forever } else { layer.ending },
            check_requests: self.check_requests.or(layer.check_requests),
            params: [&self.params, layer.params, problem_params].concat(),
            build,
            ..self.clone()
        })
    }

    /// This program with one more test that the handlers called so far are pure functions.
    pub fn audited_by(self, audit: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        let earlier = self.clone();
        Self { audit: Some(Arc::new(move || earlier.audit().and_then(|()| audit()))), ..self }
    }

    /// Runs that test, if it has one. No verdict is given or stored before it has passed.
    pub fn audit(&self) -> Result<()> {
        self.audit.as_ref().map_or(Ok(()), |audit| audit())
    }

    /// The algorithm's entry, then those of its layers.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        std::iter::once(&self.entry).chain(&self.layers)
    }

    /// Every bound, with the name of the algorithm or layer that claims it.
    pub fn bounds(&self) -> impl Iterator<Item = (&'static str, &'static Bound)> {
        self.entries().flat_map(|entry| entry.bounds.iter().map(|bound| (entry.name, bound)))
    }

    /// The algorithm's name, with those of its layers.
    pub fn name(&self) -> String {
        let layers: Vec<_> = self.layers.iter().map(|layer| layer.name).collect();
        Self::name_of(self.entry.name, &layers)
    }

    /// The [`name`](Self::name) of `algorithm` under these `layers`.
    pub fn name_of(algorithm: &str, layers: &[&str]) -> String {
        [&[algorithm], layers].concat().join(" with ")
    }
}
