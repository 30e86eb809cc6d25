//! Judges what others wrote: a class's submissions, or another program's log. It has no property
//! of its own, and reads no file but the submissions.

mod grade;
mod log;

pub use grade::{Exercise, Grade, Mark, Standing, csv, junit};
pub use log::{Log, Merged};
