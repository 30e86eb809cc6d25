//! The properties and requests that one file states, beside an algorithm or by themselves.

use crate::application::{Application, Requests};
use crate::formula::Stated;
use crate::launch::{Launch, Options, Purpose, is_python};
use crate::oracle::Oracle;
use crate::protocol::Declaration;
use jeton_core::{Error, Json, Problem, Program, Result, refuse};
use std::sync::Arc;

/// A file of properties, running in a process of its own.
#[derive(Clone)]
pub struct Properties {
    oracle: Arc<Oracle>,
    stated: Arc<[Stated]>,
    requests: Option<Arc<Requests>>,
    /// Whether the file is not the algorithm's own.
    is_separate: bool,
}

impl Properties {
    /// Starts the Python file or executable at `path`, with the user's rights.
    pub fn load(path: &str, options: Options) -> Result<Self> {
        let started = || {
            if !crate::is_file_name(path) {
                refuse!("a file of properties ends in .py, or is an executable such as ./{path}");
            }
            let launch = Launch::new(path, options, Purpose::Properties, Json::Null)?;
            let (oracle, declaration) = Oracle::start(launch)?;
            if declaration.properties.is_empty() && declaration.requests.is_empty() {
                refuse!("it states no property; write one as a function of world under @always");
            }
            Ok(Self { is_separate: true, ..Self::beside(&Arc::new(oracle), &declaration)? })
        };
        started().map_err(|Error(cause)| Error(format!("{path}: {cause}")))
    }

    /// Those that an algorithm's own `declaration` states.
    pub(crate) fn beside(oracle: &Arc<Oracle>, declaration: &Declaration) -> Result<Self> {
        let stated = declaration.properties.iter().map(|property| Stated::new(oracle, property));
        Ok(Self {
            oracle: oracle.clone(),
            stated: stated.collect(),
            requests: Requests::new(oracle, &declaration.requests)?.map(Arc::new),
            is_separate: false,
        })
    }

    /// The file.
    pub fn path(&self) -> &str {
        &self.oracle.launch.path
    }

    pub(crate) fn application(&self) -> Option<&Arc<Requests>> {
        self.requests.as_ref()
    }

    pub(crate) fn cannot_drive(&self, problem: &str) -> Error {
        let path = self.path();
        Error(format!(
            "{path} defines requests, so it is for a file that names no problem, not for {problem}"
        ))
    }

    /// `program`, also judged by these properties.
    pub fn add_to(&self, mut program: Program) -> Program {
        if self.requests.is_some() && program.problem != Application::NAME {
            let misfit = self.cannot_drive(program.problem);
            return program.with_formulas(move |_| Err(misfit.clone()));
        }
        if !self.stated.is_empty() {
            let (stated, of_python) = (self.stated.clone(), is_python(program.entry.name));
            program = program.with_formulas(move |scenario| {
                Ok(stated.iter().map(|it| it.formula(scenario, of_python)).collect())
            });
        }
        if self.is_separate {
            program.properties_file = Some(self.path().to_owned());
        }
        let Self { oracle, requests, .. } = self.clone();
        program.audited_by(move || {
            requests.as_ref().map_or(Ok(()), |requests| requests.soundness())?;
            oracle.verify()
        })
    }
}
