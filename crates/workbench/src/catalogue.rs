//! From names to programs.

use crate::Setup;
use crate::foreign::{self, Properties, is_file_name};
use jeton_catalogue::Compiled;
use jeton_core::report::Run;
use jeton_core::trace::Header;
use jeton_core::{Algorithm, AnyNode, Catalogue, Entry, Error, Layer, Program, Result};
use jeton_core::{System, refuse};
use jeton_sim::{Options, Watchers};

/// A catalogue, with the engines to run it. Add to it through [`Catalogue`]: a later entry replaces
/// an earlier one of the same name.
#[derive(Clone)]
pub struct Workbench {
    compiled: Compiled,
    /// The file given to `--properties`.
    properties: Option<Properties>,
}

impl Catalogue for Workbench {
    fn algorithm<A: Algorithm>(&mut self) {
        self.compiled.algorithm::<A>();
    }

    fn program(&mut self, program: Program) {
        self.compiled.program(program);
    }

    fn layer<L: Layer<AnyNode>>(&mut self) {
        self.compiled.layer::<L>();
    }
}

impl Default for Workbench {
    fn default() -> Self {
        Self::new()
    }
}

impl Workbench {
    /// Jeton's own catalogue.
    pub fn new() -> Self {
        Self { compiled: Compiled::standard(), properties: None }
    }

    /// Every algorithm, the wrong ones included.
    pub fn programs(&self) -> &[Program] {
        &self.compiled.programs
    }

    /// Every layer.
    pub fn layers(&self) -> impl Iterator<Item = &Entry> {
        self.compiled.layers.iter().map(|layer| &layer.entry)
    }

    /// The name of the problem that the layer called `name` solves; empty if there is no such layer.
    pub fn layer_problem(&self, name: &str) -> &'static str {
        self.compiled
            .layers
            .iter()
            .find(|layer| layer.entry.name == name)
            .map_or("", |layer| layer.problem)
    }

    /// This catalogue with every algorithm also judged by the `file` of properties, if the user has
    /// named one. That runs the file. Call this before [`with_file`](Self::with_file).
    pub fn with_properties(&self, file: Option<&str>) -> Result<Self> {
        let mut workbench = self.clone();
        let loaded = self.properties.as_ref().map(Properties::path);
        if let Some(file) = file.filter(|&file| Some(file) != loaded) {
            let properties = Properties::load(file, Default::default())?;
            for program in &mut workbench.compiled.programs {
                *program = properties.add_to(program.clone());
            }
            workbench.properties = Some(properties);
        }
        Ok(workbench)
    }

    /// The algorithm called `name`, with the layers and the properties of `setup`.
    pub fn program_for(&self, name: &str, setup: &Setup) -> Result<Program> {
        match setup.properties.as_deref() {
            None => self.resolve(name, &setup.layers),
            file => self.with_properties(file)?.resolve(name, &setup.layers),
        }
    }

    /// This catalogue and, if the user has named a file as the `algorithm`, the one in that file.
    /// Only then may a trace or the studio run it.
    pub fn with_file(&self, algorithm: Option<&str>) -> Result<Self> {
        let mut workbench = self.clone();
        let is_new = |name| self.compiled.programs.iter().all(|known| known.entry.name != name);
        if let Some(file) = algorithm.filter(|name| is_file_name(name) && is_new(*name)) {
            workbench.program(self.load_file(file)?);
        }
        Ok(workbench)
    }

    /// Runs the algorithm's `file` as it is now, under this catalogue's file of properties.
    pub fn load_file(&self, file: &str) -> Result<Program> {
        foreign::load_with(file, Default::default(), self.properties.as_ref())
    }

    /// The algorithm called `name` under these layers, innermost first. The name of a Python file
    /// or of an executable runs that file, so it must come from the user.
    pub fn resolve(&self, name: &str, layers: &[String]) -> Result<Program> {
        let Some(program) =
            self.compiled.programs.iter().find(|program| program.entry.name == name)
        else {
            if is_file_name(name) {
                return self.stack(self.load_file(name)?, layers);
            }
            if self.compiled.left_out.contains(&name) {
                return Err(Error::left_out(name, "catalogue"));
            }
            if self.layers().any(|layer| layer.name == name) {
                refuse!("{name} is a layer: name an algorithm, and add --with {name}");
            }
            if self.compiled.programs.iter().any(|program| program.problem == name) {
                refuse!("{name} is a problem; `jeton list {name}` names its algorithms");
            }
            let programs = self.compiled.programs.iter().map(|program| program.entry.name);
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
        match self.compiled.programs.iter().rfind(|program| is_file_name(program.entry.name)) {
            Some(named) => self.stack(named.clone(), layers),
            None => refuse!(
                "its algorithm is the file {name:?}, which is run only if you name it with --algorithm"
            ),
        }
    }

    /// `program` under these layers, innermost first.
    pub fn stack(&self, program: Program, layers: &[String]) -> Result<Program> {
        layers.iter().try_fold(program, |program, name| {
            match self.compiled.layers.iter().find(|layer| layer.entry.name == name) {
                Some(layer) => (layer.wrap)(&program),
                None => Err(Error::unknown("layer", name, self.layers().map(|layer| layer.name))),
            }
        })
    }

    /// The system that a trace with `header` is a run of. It starts no file that the trace names.
    pub fn system_of(&self, header: &Header) -> Result<System> {
        if let (Some(file), None) = (&header.properties, &self.properties) {
            refuse!(
                "it was judged by the file {file:?}, which is run only if you name it with --properties"
            );
        }
        let scenario =
            header.scenario().map_err(|cause| Error(format!("the trace is damaged: {cause}")))?;
        System::new(&self.resolve_stored(&header.algorithm, &header.layers)?, scenario)
    }

    /// Simulates `system` on the fastest path that there is for it.
    pub fn simulate(&self, system: &System, options: &Options, watchers: Watchers) -> Result<Run> {
        self.compiled.simulate(system, options, watchers)
    }
}
