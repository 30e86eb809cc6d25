//! A register that all nodes share, and that behaves like a single copy.

pub mod abd;
mod history;
mod problem;

pub use problem::Indication::{Read, Written};
pub use problem::{ALL_RETURN, Indication, LINEARIZABLE, Register, Request};

pub(crate) fn register(catalogue: &mut impl jeton_core::Catalogue) {
    catalogue.algorithm::<abd::Abd>();
}
