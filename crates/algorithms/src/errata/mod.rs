//! Versions that are wrong on purpose: as the lectures print them, or designs that they reject.
//!
//! Each reuses the right algorithm and replaces only the faulty handler.

pub(crate) fn register(_catalogue: &mut impl jeton_core::Catalogue) {}
