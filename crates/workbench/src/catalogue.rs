//! From names to programs.

use jeton_core::report::Run;
use jeton_core::trace::Header;
use jeton_core::{
    Algorithm, AnyNode, Catalogue, Entry, Error, Layer, Problem, Program, Result, System, refuse,
};
use jeton_foreign::is_file_name;
use jeton_sim::{Options, Watchers, simulate};
use std::collections::BTreeMap;

type Simulate = fn(&System, &Options, Watchers) -> Result<Run>;

#[derive(Clone)]
struct ListedLayer {
    entry: Entry,
    problem: &'static str,
    wrap: fn(&Program) -> Result<Program>,
}

/// A catalogue, with the engines to run it. Add to it through [`Catalogue`].
#[derive(Clone)]
pub struct Workbench {
    programs: Vec<Program>,
    layers: Vec<ListedLayer>,
    /// The simulator compiled for one algorithm, by its name.
    tuned: BTreeMap<&'static str, Simulate>,
}

impl Catalogue for Workbench {
    fn algorithm<A: Algorithm>(&mut self) {
        self.program(Program::of::<A>());
        self.tuned.insert(A::ENTRY.name, |system, options, watchers| match system.typed::<A>() {
            Some(typed) => simulate(&typed, options, watchers),
            None => simulate_erased(system, options, watchers),
        });
    }

    /// A later program replaces an earlier one of the same name.
    fn program(&mut self, program: Program) {
        self.programs.retain(|other| other.entry.name != program.entry.name);
        self.programs.push(program);
    }

    fn layer<L: Layer<AnyNode>>(&mut self) {
        self.layers.retain(|other| other.entry.name != L::ENTRY.name);
        self.layers.push(ListedLayer {
            entry: L::ENTRY,
            problem: L::Problem::NAME,
            wrap: Program::with::<L>,
        });
    }
}

/// Adds algorithms without a simulator each, which would more than double a debug build. Runs are
/// the same, only slower.
#[cfg(debug_assertions)]
struct Untuned<'a>(&'a mut Workbench);

#[cfg(debug_assertions)]
impl Catalogue for Untuned<'_> {
    fn algorithm<A: Algorithm>(&mut self) {
        self.0.program(Program::of::<A>());
    }

    fn program(&mut self, program: Program) {
        self.0.program(program);
    }

    fn layer<L: Layer<AnyNode>>(&mut self) {
        self.0.layer::<L>();
    }
}

fn simulate_erased(system: &System, options: &Options, watchers: Watchers) -> Result<Run> {
    simulate(system, options, watchers)
}

impl Default for Workbench {
    fn default() -> Self {
        Self::new()
    }
}

impl Workbench {
    /// Jeton's own catalogue.
    pub fn new() -> Self {
        let mut workbench =
            Self { programs: Vec::new(), layers: Vec::new(), tuned: BTreeMap::new() };
        #[cfg(debug_assertions)]
        jeton_algorithms::register(&mut Untuned(&mut workbench));
        #[cfg(not(debug_assertions))]
        jeton_algorithms::register(&mut workbench);
        workbench
    }

    /// Every algorithm, the wrong ones included.
    pub fn programs(&self) -> &[Program] {
        &self.programs
    }

    /// Every layer.
    pub fn layers(&self) -> impl Iterator<Item = &Entry> {
        self.layers.iter().map(|layer| &layer.entry)
    }

    /// The name of the problem that the layer called `name` solves; empty if there is no such layer.
    pub fn layer_problem(&self, name: &str) -> &'static str {
        self.layers.iter().find(|layer| layer.entry.name == name).map_or("", |layer| layer.problem)
    }

    /// This catalogue and, if the user has named a file as the `algorithm`, the one in that file.
    /// Only then may a trace or the studio run it.
    pub fn with_file(&self, algorithm: Option<&str>) -> Result<Self> {
        let mut workbench = self.clone();
        if let Some(file) = algorithm.filter(|name| is_file_name(name)) {
            workbench.program(self.resolve(file, &[])?);
        }
        Ok(workbench)
    }

    /// The algorithm called `name` under these layers, innermost first. The name of a Python file
    /// or of an executable runs that file, so it must come from the user.
    pub fn resolve(&self, name: &str, layers: &[String]) -> Result<Program> {
        let Some(program) = self.programs.iter().find(|program| program.entry.name == name) else {
            if is_file_name(name) {
                return self.stack(jeton_foreign::load(name, Default::default())?, layers);
            }
            if self.layers().any(|layer| layer.name == name) {
                refuse!("{name} is a layer: name an algorithm, and add --with {name}");
            }
            let programs = self.programs.iter().map(|program| program.entry.name);
            return Err(Error::unknown(
                "algorithm",
                name,
                programs.chain(self.layers().map(|layer| layer.name)),
            ));
        };
        self.stack(program.clone(), layers)
    }

    /// Like [`resolve`](Self::resolve) for a `name` that was read from a file, so that it starts
    /// nothing. The file given to [`with_file`](Self::with_file) stands in for any that is named.
    pub fn resolve_stored(&self, name: &str, layers: &[String]) -> Result<Program> {
        if !is_file_name(name) {
            return self.resolve(name, layers);
        }
        match self.programs.iter().rfind(|program| is_file_name(program.entry.name)) {
            Some(named) => self.stack(named.clone(), layers),
            None => refuse!(
                "its algorithm is the file {name:?}, which is run only if you name it with --algorithm"
            ),
        }
    }

    /// `program` under these layers, innermost first.
    pub fn stack(&self, program: Program, layers: &[String]) -> Result<Program> {
        layers.iter().try_fold(program, |program, name| {
            match self.layers.iter().find(|layer| layer.entry.name == name) {
                Some(layer) => (layer.wrap)(&program),
                None => Err(Error::unknown("layer", name, self.layers().map(|layer| layer.name))),
            }
        })
    }

    /// The system that a trace with `header` is a run of. It starts no file that the trace names.
    pub fn system_of(&self, header: &Header) -> Result<System> {
        let scenario =
            header.scenario().map_err(|cause| Error(format!("the trace is damaged: {cause}")))?;
        System::new(&self.resolve_stored(&header.algorithm, &header.layers)?, scenario)
    }

    /// Simulates `system` on the fastest path that there is for it.
    pub fn simulate(&self, system: &System, options: &Options, watchers: Watchers) -> Result<Run> {
        let tuned = self.tuned.get(system.program.entry.name).copied();
        tuned.unwrap_or(simulate_erased)(system, options, watchers)
    }
}
