//! What ranks send each other during a run.

use super::log::LogBatch;
use jeton_core::report::{Count, Finish};
use jeton_core::{AnyValue, Kind, Port};
use serde::{Deserialize, Serialize};

/// What went between the ranks during a run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Traffic {
    /// The algorithm's messages that went from one rank to another.
    pub crossed: u64,
    /// The batches that carried them.
    pub batches: u64,
    /// The size of those batches.
    pub bytes: u64,
    /// The messages of the termination detector.
    pub signals: u64,
    /// The reports to rank 0 of what the problem must see, its own included.
    pub reports: u64,
    /// The size of what they told.
    pub log_bytes: u64,
}

impl Traffic {
    pub(super) fn add(&mut self, other: Self) {
        self.crossed += other.crossed;
        self.batches += other.batches;
        self.bytes += other.bytes;
        self.signals += other.signals;
        self.reports += other.reports;
        self.log_bytes += other.log_bytes;
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum Letter {
    /// Messages for the receiver's nodes, sent when so many log batches were `written` and so
    /// many `rounds` computed.
    Batch {
        written: u64,
        rounds: u64,
        #[serde(with = "serde_bytes")]
        messages: Vec<u8>,
    },
    /// A message of the detector, and the port of the ring that it arrives on.
    Signal(Port, AnyValue),
    /// To rank 0.
    LogBatch(LogBatch),
    /// From rank 0: it has read so many of the receiver's log batches.
    Read(u64),
    /// To rank 0: the sender's detector has found that all ranks rest.
    Rested,
    /// From rank 0, once all have rested: the application at this node makes this request.
    Call(usize, AnyValue),
    /// From rank 0, once all have rested: so many rounds are to have been computed.
    Rounds(u64),
    /// From rank 0: the run is over.
    Halt,
    /// A rank's last letter.
    Summary(Summary),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    /// Why this rank ended the run early, if it did.
    pub finish: Option<Finish>,
    /// Why the run is incomplete even if it came to rest.
    pub waiting: Option<Finish>,
    pub sent: Vec<Sent>,
    pub events: u64,
    pub traffic: Traffic,
}

/// A [`Count`] that can travel.
#[derive(Serialize, Deserialize)]
pub(super) struct Sent {
    index: u32,
    name: String,
    part: String,
    sent: u64,
}

impl From<Count> for Sent {
    fn from(Count { kind, sent }: Count) -> Self {
        Self { index: kind.index, name: kind.name.into(), part: kind.part.into(), sent }
    }
}

impl Sent {
    pub(super) fn add_to(self, counts: &mut Vec<Count>) {
        let Self { index, name, part, sent } = self;
        match counts.iter_mut().find(|count| count.kind.name == name && count.kind.part == part) {
            Some(count) => count.sent += sent,
            // Kinds are few, and their names last as long as the program.
            None => {
                let kind = Kind { index, name: name.leak(), part: part.leak() };
                counts.push(Count { kind, sent });
            }
        }
    }
}
