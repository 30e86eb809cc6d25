//! The user's own algorithm, loaded again whenever its file or a module of it has changed.

use jeton_core::{Catalogue, Error};
use jeton_workbench::Workbench;
use std::sync::{Arc, Mutex, MutexGuard};

/// The catalogue, with the user's file as it once stood.
pub struct Code {
    pub workbench: Workbench,
    /// The file's name, and why it does not load.
    pub failure: Option<(String, Error)>,
    fingerprint: u64,
}

impl Code {
    /// Differs from that of any other code. A file that does not load has no steady fingerprint.
    pub fn version(&self) -> String {
        match &self.failure {
            Some((_, cause)) => cause.to_string(),
            None => self.fingerprint.to_string(),
        }
    }
}

pub struct Watch<'a> {
    catalogue: &'a Workbench,
    pub file: Option<String>,
    code: Mutex<Arc<Code>>,
}

impl<'a> Watch<'a> {
    /// Loads `algorithm` if it names a file.
    pub fn new(catalogue: &'a Workbench, algorithm: Option<&str>) -> Self {
        let file = algorithm.filter(|name| jeton_foreign::is_file_name(name)).map(str::to_owned);
        let code = Code { workbench: catalogue.clone(), failure: None, fingerprint: 0 };
        let watch = Self { catalogue, file, code: Mutex::new(Arc::new(code)) };
        watch.fresh();
        watch
    }

    fn held(&self) -> MutexGuard<'_, Arc<Code>> {
        self.code.lock().expect("nothing panics while it is held")
    }

    /// The code as last loaded. Looking at the file starts a process, which is too slow for a move.
    pub fn last(&self) -> Arc<Code> {
        self.held().clone()
    }

    /// The code as it is now.
    pub fn fresh(&self) -> Arc<Code> {
        let Some(file) = &self.file else { return self.last() };
        // Taken before loading, so that a change in between is seen next time.
        let fingerprint = jeton_foreign::fingerprint(file);
        let mut code = self.held();
        if code.fingerprint != fingerprint || code.failure.is_some() {
            let mut workbench = self.catalogue.clone();
            let loaded = workbench.load_file(file);
            let failure = loaded.map(|program| workbench.program(program)).err();
            let failure = failure.map(|cause| (file.clone(), cause));
            *code = Arc::new(Code { workbench, failure, fingerprint });
        }
        code.clone()
    }
}
