//! The ways to store fewer states. Each has its proof beside it, assumes only what the table can
//! verify, and is chosen in `search/passes.rs`.
//!
//! | rule | where | keeps |
//! |---|---|---|
//! | persistent sets | [`persistent`] | everything, if there is no cycle and no formula |
//! | dead messages | `table/dead_messages.rs` | everything |
//! | symmetry | `table/symmetry.rs`, [`renaming`] | everything, up to renaming |
//! | late steps | [`late`] | safety, and states at rest if asked to |
//! | covered states | [`covering`] | safety |
//!
//! The last four work together. With symmetry or late steps, a stored state stands for many, and [`Images`]
//! shows each of those to the properties.

mod commute;
mod covering;
mod images;
mod independence;
mod late;
mod persistent;
mod renaming;

pub use covering::{Coverer, Covering};
pub use images::Images;
pub use late::{Late, Lateness};
pub use persistent::{Reducer, SharedIndependence, UNSETTLED, used_links};
pub use renaming::Renamer;
