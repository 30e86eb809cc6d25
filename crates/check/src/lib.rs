//! Every schedule of a system, explored and judged. Knows no algorithm and no other engine, and
//! prints nothing.
//!
//! [`check`] takes one system, and [`Family::judge`] many. Each module below uses only those
//! listed before it:
//!
//! 1. `table`: local states, messages and link contents under small numbers, and each local step,
//!    run once and then looked up. A global state is a vector of those numbers.
//! 2. `store`: the visited set, of states packed into a few words.
//! 3. `reduction`: which transitions and states may stand for others.
//! 4. `search`: breadth first, on every thread.
//! 5. `analysis`: liveness and costs, on the graph of a complete search.
//!
//! `instance` runs them on one system. `family` shares many out, and keeps their journal.

mod analysis;
mod budget;
mod family;
mod graph;
mod instance;
mod options;
mod reduction;
mod search;
mod store;
mod table;

#[cfg(feature = "journal")]
pub use family::JournalFile;
#[cfg(feature = "journal")]
pub use family::{Answer, Coordinator, Keeping, Searcher};
pub use family::{CheckReport, CostReport, Counterexample, Coverage, Span};
pub use family::{Family, Tally, Varying, connected_graphs, placings};
pub use instance::{Checked, Costs, check};
pub use jeton_core::faults::Faults;
pub use jeton_core::schedule::{Schedule, Told};
pub use options::{Limits, Options, Progress};
pub use search::Reduction;
