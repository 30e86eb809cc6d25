//! Working with orders of events, whichever engine made them.

pub mod merge;
