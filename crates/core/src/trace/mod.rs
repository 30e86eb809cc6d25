//! The record of a run, as JSON lines: a [`Header`], one [`Event`] a line, and an end.
//!
//! Nodes are named by position, and messages by a number that counts from 0 in sending order.

mod causality;
mod disconnection;
mod header;
mod pipeline;
mod reader;
mod replay;
mod writer;

pub use crate::semantics::{Event, Sent};
pub use causality::Causality;
pub use disconnection::{Disconnection, Severed};
pub use header::{Header, Wiring};
pub use reader::Reader;
pub use replay::{Replay, replay};
pub use writer::{Recorder, Writer};

use crate::Json;
use crate::report::Finish;
use serde::{Deserialize, Serialize};

/// A line after the header.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(clippy::large_enum_variant, reason = "nearly every line is an event")]
pub enum Line<B = Json> {
    /// The events from here to the end repeat for ever. It holds how many came before.
    Loop(u64),
    /// The last line.
    End(Finish),
    /// A step.
    #[serde(untagged)]
    Event(Event<B>),
}
