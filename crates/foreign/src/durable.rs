//! The part of a state that survives a restart: some members of its JSON object.

use crate::text::Text;
use indexmap::{IndexMap, IndexSet};
use jeton_core::{Error, Result, refuse};
use serde_json::value::RawValue;

/// The names of those members.
pub(crate) struct Durable(pub Vec<String>);

impl Durable {
    /// Refuses a name that none of the `first` states has, since nothing would be saved under it.
    pub fn check<'a>(&self, first: impl Iterator<Item = &'a Text>) -> Result<()> {
        let mut known = IndexSet::new();
        for state in first {
            if self.0.iter().all(|name| known.contains(name)) {
                break;
            }
            known.extend(state.members().unwrap_or_default().into_keys());
        }
        let Some(name) = self.0.iter().find(|&name| !known.contains(name)) else { return Ok(()) };
        let unknown = Error::unknown("attribute", name, known.iter().map(String::as_str));
        refuse!("durable names what no node has when it is built: {unknown}")
    }

    /// Those members of `state`, as a JSON object; none if nothing is durable.
    pub fn save(&self, state: &Text) -> Option<Vec<u8>> {
        if self.0.is_empty() {
            return None;
        }
        let mut members = state.members().unwrap_or_default();
        members.retain(|name, _| self.0.contains(name));
        members.sort_keys();
        Some(serde_json::to_vec(&members).expect("it is JSON already"))
    }

    /// The `fresh` state with the members that were `saved` in place of its own.
    pub fn load(&self, fresh: &Text, saved: &[u8]) -> Result<Text> {
        let kept = serde_json::from_slice::<IndexMap<String, &RawValue>>(saved).ok();
        // Jeton never writes these, and they would break a line of the protocol.
        let Some(kept) = kept.filter(|_| !saved.iter().any(|byte| b"\t\r\n".contains(byte))) else {
            refuse!("the saved state is not this algorithm's");
        };
        if let Some(name) = kept.keys().find(|name| !self.0.contains(name)) {
            refuse!("the saved state has the attribute {name:?}, which is not durable");
        }
        let mut members = fresh.members().unwrap_or_default();
        members.retain(|name, _| !self.0.contains(name) || kept.contains_key(name));
        members.extend(kept);
        Ok(Text::new(&serde_json::to_string(&members).expect("it is JSON already")))
    }
}
