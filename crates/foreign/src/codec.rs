//! A problem's requests and indications as the protocol writes them.
//!
//! Handlers call nodes by rank, as in Rust. The JSON that a problem writes for reports has ids.

use crate::text::Text;
use jeton_core::{AnyValue, Error, Json, NoProblem, Passage, Place, Problem, Result, refuse};
use serde::Deserialize;

/// The fields of indications that name a node.
const RANKS: [&str; 4] = ["from", "partner", "producer", "author"];

#[derive(Clone, Copy)]
pub(crate) struct Codec {
    problem: &'static str,
    pub write_request: fn(&AnyValue) -> String,
    /// What the problem makes of a message that arrives.
    pub read_message: fn(&Place, &Text) -> Vec<AnyValue>,
    parse_indication: fn(&Json) -> serde_json::Result<AnyValue>,
}

impl Codec {
    pub const fn of<P: Problem>() -> Self {
        Self {
            problem: P::NAME,
            write_request: |request| serde_json::json!(request.decoded::<P::Request>()).to_string(),
            read_message: |place, message| match const { P::READS_MESSAGES } {
                true => P::read_message(place, Passage::Received, message)
                    .into_iter()
                    .map(AnyValue::new)
                    .collect(),
                false => Vec::new(),
            },
            parse_indication: |json| P::Indication::deserialize(json).map(AnyValue::new),
        }
    }

    /// The indication that a handler wrote as `json`, on a network of so many `nodes`.
    pub fn read_indication(&self, json: &Json, nodes: usize) -> Result<AnyValue> {
        let indication = (self.parse_indication)(json).map_err(|cause| {
            Error(match self.problem {
                NoProblem::NAME => "it names no problem".to_owned(),
                problem => format!("that is no indication of {problem}: {cause}"),
            })
        })?;
        let fields = json.as_object().into_iter().flat_map(|variant| variant.values());
        for (name, rank) in fields.filter_map(Json::as_object).flatten() {
            if RANKS.contains(&name.as_str()) && rank.as_u64() >= Some(nodes as u64) {
                refuse!("no node has the rank {rank}; ranks count from 0, and are not ids");
            }
        }
        Ok(indication)
    }
}
