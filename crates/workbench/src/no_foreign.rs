//! Stands in for `jeton_foreign` without the feature `python`: an algorithm's file is refused.

use jeton_core::{Error, Program, Result};

/// Whether `name` stands for a file, and so for no entry of the catalogue.
pub fn is_file_name(name: &str) -> bool {
    name.ends_with(".py") || name.contains(std::path::is_separator)
}

pub(crate) fn load_with(path: &str, _options: (), _: Option<&Properties>) -> Result<Program> {
    Err(Error::left_out(&format!("running the file {path}"), "python"))
}

#[derive(Clone)]
pub(crate) enum Properties {}

impl Properties {
    pub fn load(path: &str, _options: ()) -> Result<Self> {
        Err(Error::left_out(&format!("running the file {path}"), "python"))
    }

    pub fn path(&self) -> &str {
        match *self {}
    }

    pub fn add_to(&self, _: Program) -> Program {
        match *self {}
    }
}

pub(crate) fn explain_divergence(_: &Program, cause: Error) -> Error {
    cause
}
