//! Every schedule of a system, explored and judged. Knows no algorithm and no other engine, and
//! prints nothing.
//!
//! [`check`] takes one system, and [`Family::judge`] many. A global state is a vector of small
//! numbers, one for each node and link. Each local step runs the algorithm only when it is first
//! met, so the search itself is table look-ups.

mod costs;
mod expander;
mod fairness;
mod family;
mod graph;
mod instance;
mod ledger;
mod liveness;
mod model;
mod options;
mod passes;
mod recurrence;
mod reduction;
mod report;
mod schedule;
mod search;
mod shared;
mod story;
mod walker;

pub use family::{Answer, Family, Gathering, Keeping, Searcher, Tally, Varying, connected_graphs};
pub use instance::{Checked, Costs, check};
pub use ledger::Ledger;
pub use options::{Faults, Limits, Options, Progress};
pub use report::{CheckReport, CostReport, Counterexample, Coverage, Span};
pub use schedule::Schedule;
pub use story::Told;
