//! Choosing which properties are judged.

use crate::property::{NO_FAILURE, Unjudged};
use crate::{Error, Property, Result, refuse};
use serde::{Deserialize, Serialize};

/// The names given to `--only` and `--except`. Case is ignored, and a dash or an underscore may
/// stand for a space.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// If any are given, no others are judged. One of these that cannot be judged makes the result
    /// inconclusive.
    pub only: Vec<String>,
    /// These are not judged.
    pub except: Vec<String>,
    /// Nor are these, unless `only` names them, since faults make them impossible to keep.
    pub fault_free: Vec<String>,
}

fn lists(names: &[String], property: &str) -> bool {
    let plain = |name: &str| name.trim().to_lowercase().replace(['_', '-'], " ");
    names.iter().any(|name| plain(name) == plain(property))
}

impl Selection {
    /// Whether it leaves nothing out.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether the property called `name` was asked for by name.
    pub fn requires(&self, name: &str) -> bool {
        lists(&self.only, name)
    }

    /// Those of `properties` that it leaves out, unless it names an unknown one.
    pub(crate) fn left_out(&self, properties: &[Property]) -> Result<Vec<Unjudged>> {
        for name in self.only.iter().chain(&self.except) {
            let named = std::slice::from_ref(name);
            if !properties.iter().any(|property| lists(named, property.name)) {
                return Err(Error::unknown("property", name, properties.iter().map(|it| it.name)));
            }
            if lists(&self.only, name) && lists(&self.except, name) {
                refuse!("--only and --except both name {name:?}");
            }
        }
        if lists(&self.except, NO_FAILURE.name) {
            refuse!(
                "--except cannot leave out {:?}: a handler that fails ends the run",
                NO_FAILURE.name
            );
        }
        let reason = |name| match self.requires(name) || name == NO_FAILURE.name {
            true => None,
            false if !self.only.is_empty() => Some("--only leaves it out"),
            false if lists(&self.except, name) => Some("--except leaves it out"),
            false => lists(&self.fault_free, name)
                .then_some("it is not promised under faults; --only judges it"),
        };
        Ok(properties.iter().filter_map(|it| Some(it.unjudged(reason(it.name)?))).collect())
    }
}
