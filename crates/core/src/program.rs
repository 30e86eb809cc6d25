//! An algorithm and its layers, as a value.

use crate::{AnyParams, AnyProblem, Bound, Ending, Entry, Formula, Invariant, Needs, Node, Param};
use crate::{Handler, Params, Problem, Result, Rounds, Scenario, Temporal, Timing, refuse};
use std::{any::TypeId, sync::Arc};

/// A node with a catalogue entry, which is all that an engine needs.
pub trait Algorithm: Node {
    /// Its entry.
    const ENTRY: Entry;
    /// What it claims of its own states, beyond its problem's properties. They are unjudged
    /// under a layer, which holds messages that they cannot see.
    const INVARIANTS: &'static [Invariant<Self>] = &[];

    /// Its temporal properties.
    const PROPERTIES: &'static [Temporal<Self>] = &[];

    /// Its problem in `scenario`, by default [as that sets itself up](Problem::SET_UP).
    fn problem(scenario: &Scenario) -> Result<Self::Problem> {
        Self::Problem::SET_UP(scenario)
    }
}

/// What a [`Program`] builds for a scenario.
pub struct Parts {
    /// The node's settings and handlers.
    pub params: AnyParams,
    /// Its problem.
    pub problem: AnyProblem,
    /// Its temporal properties.
    pub formulas: Vec<Formula>,
    /// See [`Entry::any_first_state`](crate::Entry), for a program that finds out only now.
    pub any_first_state: bool,
}

impl Parts {
    /// The node `N` with these settings and this problem.
    pub fn new<N: Node>(params: N::Params, problem: N::Problem) -> Self {
        let (params, problem) = (AnyParams::new::<N>(params), AnyProblem::new(problem));
        Self { params, problem, formulas: Vec::new(), any_first_state: false }
    }

    /// The algorithm `A` in `scenario`, with its own properties.
    pub fn of<A: Algorithm>(scenario: &Scenario) -> Result<Self> {
        let (params, problem, mut formulas) =
            (A::Params::read(scenario)?, A::problem(scenario)?, Vec::new());
        // Constant conditions, so that nothing is compiled for an algorithm that has no use for it.
        if const { !A::INVARIANTS.is_empty() } {
            formulas.extend(A::INVARIANTS.iter().map(|it| it.formula(params.clone())));
        }
        if const { !A::PROPERTIES.is_empty() } {
            formulas.extend(A::PROPERTIES.iter().map(|it| it.formula(params.clone())));
        }
        let parts = if const { matches!(A::ENTRY.timing, Timing::Rounds) } {
            Self::new::<Rounds<A>>(params, problem)
        } else {
            Self::new::<A>(params, problem)
        };
        Ok(Self { formulas, ..parts })
    }
}

pub(crate) const MOST_SENDS: Param = Param {
    check_default: Some("8"),
    ..Param::optional("most-sends", "a check leaves out a step by which a node would send more")
};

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
    /// Whether a handler runs in another process, and so takes far longer than looking up its result.
    pub has_slow_steps: bool,
    /// The file that `--properties` has added to it.
    pub properties_file: Option<String>,
    has_roles: bool,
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

    /// A variant of `A` with the same states and messages, whose events all go to `handler`. It is
    /// judged by the problem of `A`, but not by the invariants and properties of `A`.
    pub fn variant<A: Algorithm>(entry: Entry, handler: impl Handler<A>) -> Self {
        const { assert!(!matches!(A::ENTRY.timing, Timing::Rounds), "a round is no input") };
        Self::new::<A::Problem>(entry, move |scenario| {
            let parts = Parts::new::<A>(A::Params::read(scenario)?, A::problem(scenario)?);
            Ok(Parts { params: parts.params.handled_by(handler), ..parts })
        })
    }

    /// An algorithm for the problem `P` that is put together at run time, by `build`.
    pub fn new<P: Problem>(
        entry: Entry,
        build: impl Fn(&Scenario) -> Result<Parts> + Send + Sync + 'static,
    ) -> Self {
        Self::for_problem(
            entry,
            (P::NAME, P::HAS_APPLICATION, P::HAS_ROLES, P::PARAMS),
            Arc::new(build),
        )
    }

    // Not generic, like `stacked`, so that it is compiled once and not for each algorithm.
    fn for_problem(
        entry: Entry,
        (problem, has_application, has_roles, problem_params): (&'static str, bool, bool, &[Param]),
        build: Arc<Build>,
    ) -> Self {
        Self {
            entry,
            layers: Vec::new(),
            problem,
            has_application,
            has_roles,
            needs: entry.needs,
            ending: entry.ending,
            check_requests: entry.check_requests,
            params: [entry.params, problem_params].concat(),
            has_formulas: false,
            has_slow_steps: false,
            properties_file: None,
            added_formulas: Vec::new(),
            node: None,
            build,
            audit: None,
        }
    }

    /// Whether its verdict may depend on which node has which rank. A round is taken in order of rank.
    pub fn tells_ranks(&self) -> bool {
        self.needs.knows.contains(crate::Knows::RANK)
            || self.has_formulas
            || self.has_roles
            || self.entry.timing == Timing::Rounds
    }

    /// This program, also judged by the formulas that `make` gives for a scenario.
    pub fn with_formulas(
        mut self,
        make: impl Fn(&Scenario) -> Result<Vec<Formula>> + Send + Sync + 'static,
    ) -> Self {
        self.added_formulas.push(Arc::new(make));
        Self { has_formulas: true, ..self }
    }

    pub(crate) fn stacked(
        &self,
        layer: Entry,
        (has_roles, problem_params): (bool, &[Param]),
        build: Arc<Build>,
    ) -> Result<Self> {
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
            has_roles: self.has_roles || has_roles,
            ending: if self.ending == Ending::Forever { Ending::Forever } else { layer.ending },
            check_requests: self.check_requests.or(layer.check_requests),
            params: [&self.params, layer.params, problem_params].concat(),
            build,
            ..self.clone()
        })
    }

    /// Bounds its checks, if it never ends and a layer counts its messages or events: by the laps
    /// of its token, or else by the messages that a node sends.
    pub fn bound_counters(&mut self) {
        let is_bound =
            |it: &&mut Param| ["laps", MOST_SENDS.name].contains(&it.name) && it.default.is_none();
        match self.params.iter_mut().find(is_bound) {
            Some(bound) => _ = bound.check_default.get_or_insert("2"),
            None => self.params.extend((self.ending == Ending::Forever).then_some(MOST_SENDS)),
        }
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
