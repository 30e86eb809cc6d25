//! Broadcast that survives crashes: an item reaches all living nodes or none.

mod problem;
pub mod reliable;
pub mod uniform;

pub use crate::order::{Indication, Indication::Deliver};
pub use problem::{AGREEMENT, Broadcast, INTEGRITY, Request, UNIFORM};
pub use problem::{UNIFORM_AGREEMENT, VALIDITY};

use crate::quorum::PEERS;
use jeton_core::{Ending, Entry, Initiators, Needs};
use serde::{Deserialize, Serialize};

/// An item on its way, from its sender or from a node that relays it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Data {
    /// The rank of the node that broadcast it.
    pub from: usize,
    /// The item.
    pub item: u64,
}

/// What the entries of both algorithms share.
const BROADCAST: Entry = Entry {
    source: "Cachin, Guerraoui and Rodrigues, Reliable and Secure Distributed Programming, 2011",
    needs: Needs { initiators: Initiators::None, ..PEERS },
    ending: Ending::FallsSilent,
    tolerates_crashes: true,
    example: "complete:3 --crashes 1",
    ..Entry::BLANK
};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<reliable::ReliableBroadcast>();
    catalogue.algorithm::<uniform::UniformBroadcast>();
}
