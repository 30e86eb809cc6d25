//! The settings that `--param` gives.

use crate::{Result, Scenario};

/// A setting that `--param NAME=VALUE` changes.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Param {
    /// What users type.
    pub name: &'static str,
    /// What it means.
    pub about: &'static str,
    /// Its value unless given.
    pub default: Option<&'static str>,
    /// Its value in a check unless given, where that must be smaller.
    pub check_default: Option<&'static str>,
}

impl Param {
    /// A setting with the same default in every engine.
    pub const fn new(name: &'static str, default: &'static str, about: &'static str) -> Self {
        Self { default: Some(default), ..Self::optional(name, about) }
    }

    /// A setting with no default.
    pub const fn optional(name: &'static str, about: &'static str) -> Self {
        Self { name, about, default: None, check_default: None }
    }
}

/// An algorithm's settings, as its nodes read them.
pub trait Params: Clone + Send + Sync + 'static {
    /// Reads them with [`Scenario::param`], or refuses the scenario.
    fn read(scenario: &Scenario) -> Result<Self>;
}

impl Params for () {
    fn read(_: &Scenario) -> Result<Self> {
        Ok(())
    }
}

impl<A: Params, B: Params> Params for (A, B) {
    fn read(scenario: &Scenario) -> Result<Self> {
        Ok((A::read(scenario)?, B::read(scenario)?))
    }
}
