//! Generators, readers and writers, through the public API.

mod generators;
mod measures;
