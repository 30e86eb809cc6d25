//! The catalogue and the engines, driven by the names and options that users type. It prints nothing.
//!
//! ```
//! let report = jeton_workbench::Workbench::new().run(&"echo grid:4x3".parse()?)?;
//! assert_eq!(report.messages, 34);
//! # Ok::<(), jeton_core::Error>(())
//! ```

mod catalogue;
mod check;
mod faults;
#[cfg(not(feature = "python"))]
#[path = "no_foreign.rs"]
pub mod foreign;
mod run;
mod setup;
mod spreadsheet;
mod words;

pub use catalogue::Workbench;
pub use check::{CheckOptions, CheckSpec, PreparedCheck, Starts, add_check_defaults};
pub use faults::{FaultLimits, FaultOptions};
#[cfg(feature = "python")]
pub use jeton_foreign as foreign;
pub use run::{Prepared, RunOptions, RunSpec};
pub use setup::{DrawWeights, Ids, Ports, Requests, Setup, Starters, name_and_value};
pub use spreadsheet::spreadsheet_text;
pub use words::{one_line, parse_words};
