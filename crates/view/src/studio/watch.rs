//! The user's own algorithm and properties, loaded again whenever a file of theirs has changed.

use super::form::Options;
use jeton_core::{Catalogue, Error};
use jeton_workbench::Workbench;
use std::sync::{Arc, Mutex, MutexGuard};

/// The catalogue, with the user's files as they once stood.
pub struct Code {
    pub workbench: Workbench,
    failure: Option<Failure>,
    fingerprints: Vec<u64>,
}

/// Why a file does not load.
struct Failure {
    /// The one algorithm that this concerns. Properties concern all.
    algorithm: Option<String>,
    cause: Error,
}

impl Code {
    /// Differs from that of any other code. A file that does not load has no steady fingerprint.
    pub fn version(&self) -> String {
        match &self.failure {
            Some(failure) => failure.cause.to_string(),
            None => format!("{:?}", self.fingerprints),
        }
    }

    /// Refuses an `algorithm` whose file, or whose properties, do not load.
    pub fn admit(&self, algorithm: &str) -> Result<(), Error> {
        let concerns = |it: &&Failure| it.algorithm.as_ref().is_none_or(|name| name == algorithm);
        self.failure.as_ref().filter(concerns).map_or(Ok(()), |it| Err(it.cause.clone()))
    }
}

pub struct Watch<'a> {
    catalogue: &'a Workbench,
    algorithm: Option<String>,
    properties: Option<String>,
    code: Mutex<Arc<Code>>,
}

impl<'a> Watch<'a> {
    /// Loads the files of code that `options` names.
    pub fn new(catalogue: &'a Workbench, options: &Options) -> Self {
        let code = Code { workbench: catalogue.clone(), failure: None, fingerprints: Vec::new() };
        let watch = Self {
            catalogue,
            algorithm: options.algorithm.clone().filter(|name| jeton_foreign::is_file_name(name)),
            properties: options.properties.clone(),
            code: Mutex::new(Arc::new(code)),
        };
        watch.fresh();
        watch
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.algorithm.iter().chain(&self.properties).map(String::as_str)
    }

    fn held(&self) -> MutexGuard<'_, Arc<Code>> {
        self.code.lock().expect("nothing panics while it is held")
    }

    /// The code as last loaded. Looking at a file starts a process, which is too slow for a move.
    pub fn last(&self) -> Arc<Code> {
        self.held().clone()
    }

    /// The code as it is now.
    pub fn fresh(&self) -> Arc<Code> {
        // Taken before loading, so that a change in between is seen next time.
        let fingerprints = Vec::from_iter(self.files().map(jeton_foreign::fingerprint));
        let mut code = self.held();
        if code.fingerprints != fingerprints || code.failure.is_some() {
            let mut workbench = self.catalogue.clone();
            let failure = self.load(&mut workbench).err();
            *code = Arc::new(Code { workbench, failure, fingerprints });
        }
        code.clone()
    }

    fn load(&self, workbench: &mut Workbench) -> Result<(), Failure> {
        let judged = workbench.with_properties(self.properties.as_deref());
        *workbench = judged.map_err(|cause| Failure { algorithm: None, cause })?;
        let Some(file) = &self.algorithm else { return Ok(()) };
        let loaded = workbench.load_file(file).map(|program| workbench.program(program));
        loaded.map_err(|cause| Failure { algorithm: Some(file.clone()), cause })
    }
}
